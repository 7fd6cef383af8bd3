/* Opens and checks the file of a program or library, and reads its bytes. */
#include "compiler/target/executable.h"
#include "compiler/target/architecture.h"
#include "compiler/target/dwarf.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool lies_within(uint64_t offset, uint64_t size, uint64_t whole) {
    return offset <= whole && size <= whole - offset;
}

static bool is_whole(const struct executable *file) {
    const GElf_Ehdr *header = &file->header;
    if (!lies_within(header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize, file->size) ||
        !lies_within(header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize, file->size))
        return false;
    GElf_Shdr section;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(file->elf, at));)
        if (!gelf_getshdr(at, &section) ||
            (section.sh_type != SHT_NOBITS && !lies_within(section.sh_offset, section.sh_size, file->size)))
            return false;
    /* A debuginfo file lists segments that it does not hold, so only a file without sections is tested. */
    GElf_Phdr segment;
    for (int i = 0; !header->e_shnum && gelf_getphdr(file->elf, i, &segment); i++)
        if (!lies_within(segment.p_offset, segment.p_filesz, file->size))
            return false;
    return true;
}

static void end_elf(void *elf) {
    elf_end(elf);
}

/* Returns NULL, or what is wrong with the file, as the end of a sentence. */
static const char *read_elf(struct arena *arena, int fd, struct executable *file) {
    char magic[SELFMAG];
    if (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return "is not an ELF program or library";
    elf_version(EV_CURRENT);
    /* The kernel would put the breakpoints of other tracers into a mapping that is not writable. */
    file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    arena_defer(arena, end_elf, file->elf);
    if (!gelf_getehdr(file->elf, &file->header) || elf_cntl(file->elf, ELF_C_FDREAD) != 0)
        return "is truncated or damaged";
    if (file->header.e_machine != ELF_MACHINE || file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return "is not for " MACHINE_NAME;
    if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN)
        return "is neither a program nor a shared library";
    return is_whole(file) ? NULL : "is truncated or damaged";
}

static bool find_segment(const struct image *image, int *index, GElf_Phdr *segment) {
    while (gelf_getphdr(image->executable->elf, (*index)++, segment))
        if (segment->p_type == PT_LOAD)
            return true;
    return false;
}

/* A script expression for how far the file was moved when it was loaded. A probe in the file's own code
 * computes that from the instruction pointer. Any other probe has to search the process's mappings. */
static const char *load_bias_expression(const struct image *image) {
    const struct executable *file = image->executable;
    GElf_Phdr code = {0};
    for (int index = 0; find_segment(image, &index, &code) && !(code.p_flags & PF_X);)
        continue;
    return arena_printf(image->target->arena,
                        "(__site_number(\"runs_in_file\") == %u ? %s - __site_number(\"address\") "
                        ": __file_start(%#" PRIx64 ", %#" PRIx64 ") - %#" PRIx64 ")",
                        file->id, register_expression(DWARF_INSTRUCTION_POINTER), file->inode, file->size,
                        code.p_vaddr - code.p_offset);
}

static struct image *read_image(struct target *target, int fd, const struct stat *status,
                                const struct mapped_file *names, const char **why) {
    struct arena *arena = target->arena;
    struct image *image = image_new(target, names->name);
    struct executable *file = image->executable = arena_new(arena, struct executable);
    *file = (struct executable){.path = names->path,
                                .inode = status->st_ino,
                                .size = status->st_size,
                                .id = (unsigned)target->files.count + 1};
    image->is_user_space = true;
    image->debug_info = arena_new(arena, struct debug_info);
    const char *flaw = S_ISREG(status->st_mode) ? read_elf(arena, fd, file) : "is not a regular file";
    if (!flaw && !(image->debug_info->module = open_module(image, file->path)))
        flaw = "is truncated or damaged";
    if (flaw) {
        *why = arena_printf(arena, "%s %s", names->name, flaw);
        return NULL;
    }
    if (file->header.e_type == ET_DYN)
        image->load_bias = load_bias_expression(image);
    return image;
}

struct image *target_open_mapped(struct target *target, const struct mapped_file *file, const char **why) {
    struct stat status;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct image *image = NULL;
    if (fd < 0 || fstat(fd, &status) != 0) {
        *why = arena_printf(target->arena, "cannot read %s: %s", file->name, strerror(errno));
    } else {
        const char *key = arena_printf(target->arena, "%lx %lx", status.st_dev, status.st_ino);
        image = dictionary_get(&target->files, key);
        if (!image && (image = read_image(target, fd, &status, file, why)))
            dictionary_put(target->arena, &target->files, key, image);
    }
    if (fd >= 0)
        close(fd);
    return image;
}

const struct executable *image_executable(const struct image *image) {
    return image->executable;
}

bool image_file_offset(const struct image *image, uint64_t address, uint64_t *offset) {
    GElf_Phdr segment;
    for (int index = 0; find_segment(image, &index, &segment);)
        if (address - segment.p_vaddr < segment.p_filesz) {
            *offset = address - segment.p_vaddr + segment.p_offset;
            return *offset < image->executable->size;
        }
    return false;
}

bool image_address_of_offset(const struct image *image, uint64_t offset, uint64_t *address) {
    GElf_Phdr segment;
    for (int index = 0; find_segment(image, &index, &segment);)
        if (offset - segment.p_offset < segment.p_filesz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    return false;
}

static bool is_program(const struct executable *file) {
    Elf_Data *entries = elf_section(file->elf, ".dynamic", NULL);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry); i++)
        if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
            return true;
    return file->header.e_type == ET_EXEC;
}

bool find_thread_local_segment(const struct image *image, GElf_Phdr *segment) {
    for (int i = 0; gelf_getphdr(image->executable->elf, i, segment); i++)
        if (segment->p_type == PT_TLS && segment->p_align)
            return true;
    return false;
}

int64_t program_thread_local_offset(const struct image *image) {
    GElf_Phdr segment;
    return find_thread_local_segment(image, &segment) && is_program(image->executable)
               ? thread_local_block_offset(segment.p_vaddr, segment.p_memsz, segment.p_align)
               : 0;
}

const void *image_bytes(const struct image *image, uint64_t address, uint64_t size) {
    uint64_t offset;
    size_t file_size;
    const char *bytes = elf_rawfile(image->executable->elf, &file_size);
    return bytes && image_file_offset(image, address, &offset) && lies_within(offset, size, file_size)
               ? bytes + offset
               : NULL;
}
