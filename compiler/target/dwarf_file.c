/* Finds and opens an image's DWARF, and looks up symbols and sections in the same file. */
#include "compiler/arch/machine.h"
#include "compiler/target/dwarf.h"
#include "compiler/target/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static void end_session(void *dwfl) {
    dwfl_end(dwfl);
}

/* What libdwfl hands to its callbacks. */
struct module_source {
    struct image *image;
    const char *path;
};

static struct debug_search search_for(struct image *image) {
    struct target *target = image->target;
    return (struct debug_search){target->arena, ELF_C_READ_MMAP, target->options->download_debuginfo,
                                 target->diagnostics};
}

static struct debug_file separate_file_of(struct image *image) {
    struct debug_info *info = image->debug_info;
    struct debug_search search = search_for(image);
    if (!info->is_separate_sought)
        info->separate =
            find_debug_file(&search, (struct debug_file){image->executable->elf, image->executable->path});
    info->is_separate_sought = true;
    return info->separate;
}

/* A module is relocated as the kernel did it, so that its DWARF has the addresses of the running code. */
static int open_kernel_module(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              char **file_name, Elf **elf) {
    (void)module, (void)name, (void)base;
    const struct module_source *source = *data;
    int fd = open(source->path, O_RDONLY | O_CLOEXEC);
    *file_name = strdup(source->path);
    *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    make_dwarf_readable(source->image->target->arena, *elf);
    return fd;
}

/* libdwfl calls this for the separate debuginfo file, from which it takes a stripped program's symbols. */
static int open_separate_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file_name, const char *link, GElf_Word checksum,
                              char **found_name) {
    (void)module, (void)name, (void)base, (void)file_name, (void)link, (void)checksum, (void)found_name;
    struct image *image = ((const struct module_source *)*data)->image;
    const char *path = image->executable ? separate_file_of(image).path : NULL;
    errno = 0; /* otherwise libdwfl would not fall back on the program's own symbols */
    return path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* libdwfl gives up on the whole module if the kernel has dropped a section that it does not expect, such as
 * __versions. */
static int find_loaded_section(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                               const char *section, GElf_Word index, const GElf_Shdr *header,
                               Dwarf_Addr *address) {
    if (dwfl_linux_kernel_module_section_address(module, data, name, base, section, index, header, address) !=
        DWARF_CB_OK)
        *address = (Dwarf_Addr)-1;
    return DWARF_CB_OK;
}

Dwfl_Module *open_module(struct image *image, const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_elf = open_kernel_module,
                                             .find_debuginfo = open_separate_file,
                                             .section_address = find_loaded_section};
    Dwfl *dwfl = access(path, R_OK) == 0 ? dwfl_begin(&callbacks) : NULL;
    if (!dwfl)
        return NULL;
    arena_defer(image->target->arena, end_session, dwfl);
    Dwfl_Module *module = image->is_module ? dwfl_report_module(dwfl, image->name, 0, UINT64_MAX)
                                           : dwfl_report_elf(dwfl, image->name, path, -1, 0, true);
    void **user_data;
    if (module && dwfl_module_info(module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL))
        *user_data = arena_copy(image->target->arena, &(struct module_source){image, path},
                                sizeof(struct module_source));
    dwfl_report_end(dwfl, NULL, NULL);
    Dwarf_Addr bias;
    return module && dwfl_module_getelf(module, &bias) ? module : NULL;
}

static struct build_id running_build_id(struct image *image) {
    struct arena *arena = image->target->arena;
    FILE *stream =
        fopen(image->is_module ? arena_printf(arena, "/sys/module/%s/notes/.note.gnu.build-id", image->name)
                               : "/sys/kernel/notes",
              "re");
    struct build_id id = {0};
    Elf64_Nhdr note;
    while (stream && !id.length && fread(&note, sizeof note, 1, stream) == 1) {
        char body[1024];
        size_t name_size = roundup((size_t)note.n_namesz, sizeof(uint32_t));
        size_t size = name_size + roundup((size_t)note.n_descsz, sizeof(uint32_t));
        if (size > sizeof body || fread(body, 1, size, stream) != size)
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(body, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            id = (struct build_id){arena_copy(arena, body + name_size, note.n_descsz), note.n_descsz};
    }
    if (stream)
        fclose(stream);
    return id;
}

/* DWARF of another build would put probes in the middle of instructions. */
static bool is_build(Dwfl_Module *module, struct build_id id) {
    const unsigned char *own;
    GElf_Addr address;
    return id.length > 0 && dwfl_module_build_id(module, &own, &address) == id.length &&
           memcmp(own, id.bytes, id.length) == 0;
}

/* Such as "kernel/fs/ext4/ext4.ko", without the suffix of any compression; or NULL. */
static const char *module_file(struct image *image) {
    struct target *target = image->target;
    FILE *stream = fopen(arena_printf(target->arena, "/lib/modules/%s/modules.dep", target->release), "re");
    if (!stream)
        return NULL;
    const char *found = NULL;
    char *line = NULL;
    size_t size = 0;
    while (!found && getline(&line, &size, stream) > 0) {
        line[strcspn(line, ":")] = '\0';
        image_list modules = target_modules_matching(target, line);
        if (modules.count && modules.items[0] == image && strstr(line, ".ko"))
            found = arena_strndup(target->arena, line, strstr(line, ".ko") + strlen(".ko") - line);
    }
    free(line);
    fclose(stream);
    return found;
}

static Dwfl_Module *find_kernel_file(struct image *image) {
    struct arena *arena = image->target->arena;
    const char *release = image->target->release;
    const char *file = image->is_module ? module_file(image) : "vmlinux";
    file = file ? file : arena_printf(arena, "%s.ko", image->name);
    struct build_id id = running_build_id(image);
    const char *paths[] = {
        arena_printf(arena, "/usr/lib/debug/boot/%s-%s", file, release),
        arena_printf(arena, "/usr/lib/debug/lib/modules/%s/%s", release, file),
        arena_printf(arena, "/usr/lib/debug/lib/modules/%s/%s.debug", release, file),
        arena_printf(arena, "/lib/modules/%s/build/%s", release, file),
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Dwfl_Module *module = open_module(image, paths[i]);
        if (module && is_build(module, id))
            return module;
        if (module)
            report_warning(image->target->diagnostics, (struct location){0},
                           "%s is not from the build that is running, so it is ignored", paths[i]);
    }
    struct debug_search search = search_for(image);
    const char *path = find_debug_file_by_id(&search, id).path;
    return path ? open_module(image, path) : NULL;
}

/* Finds how far the running kernel lies from its linked addresses. It moves as a whole when it boots. */
static void find_kernel_shift(struct image *image) {
    struct debug_info *info = image->debug_info;
    address_list linked = find_symbol_addresses(image, "_stext", true);
    uint64_t running = target_symbol_address(image->target, "_stext");
    if (linked.count && running) {
        info->lowest_shifted = linked.items[0];
        info->shift = running - linked.items[0];
    } else {
        report_warning(image->target->diagnostics, (struct location){0},
                       "the kernel's DWARF is ignored, because /proc/kallsyms hides where the kernel lies");
        info->dwarf = NULL;
    }
}

static const char *remedy_for_supplement(struct image *image, const char *path) {
    struct debug_search search = search_for(image);
    const char *missing = attach_supplement(&search, image->debug_info->dwarf, path);
    return missing
               ? arena_printf(search.arena, "restore %s (dwz moved DWARF of %s there)", missing, image->name)
               : NULL;
}

/* Drops a module's DWARF if the kernel hides addresses, since sysfs then shows every section at 0. */
static void ignore_if_hidden(struct image *module) {
    if (!target_why_hidden(module->target, "_stext"))
        return;
    report_warning(module->target->diagnostics, (struct location){0},
                   "the DWARF of %s is ignored, because the kernel hides where its modules lie",
                   module->name);
    module->debug_info->dwarf = NULL;
}

static void open_kernel_dwarf(struct image *image) {
    struct debug_info *info = image->debug_info = arena_new(image->target->arena, struct debug_info);
    if (!(info->module = find_kernel_file(image)))
        return;
    const char *path;
    dwfl_module_info(info->module, NULL, NULL, NULL, NULL, NULL, &path, NULL);
    if (!image->is_module)
        make_dwarf_readable(image->target->arena, dwfl_module_getelf(info->module, &info->module_bias));
    if (!(info->dwarf = dwfl_module_getdwarf(info->module, &info->module_bias)))
        return;
    if ((info->remedy = remedy_for_supplement(image, path))) {
        report_warning(image->target->diagnostics, (struct location){0}, "%s is ignored: %s", path,
                       info->remedy);
        info->dwarf = NULL;
    } else if (!image->is_module) {
        find_kernel_shift(image);
    } else {
        ignore_if_hidden(image);
    }
}

/* We open the file ourselves. If libdwfl did, we could not call make_dwarf_readable() on it first. */
static void open_program_dwarf(struct image *image) {
    struct debug_info *info = image->debug_info;
    struct debug_search search = search_for(image);
    struct debug_file file = holds_dwarf(image->executable->elf)
                                 ? open_elf_file(&search, image->executable->path)
                                 : separate_file_of(image);
    if (!holds_dwarf(file.elf))
        return;
    Dwarf_CU *first;
    info->dwarf = open_dwarf(search.arena, file.elf);
    if (dwarf_get_units(info->dwarf, NULL, &first, NULL, NULL, NULL, NULL) != 0)
        info->remedy = arena_printf(search.arena, "replace %s (its DWARF is damaged)", file.path);
    else
        info->remedy = remedy_for_supplement(image, file.path);
    if (info->remedy)
        info->dwarf = NULL;
    else
        check_split_units(image, file.path);
}

bool image_has_dwarf(struct image *image) {
    if (!image->debug_info_sought) {
        image->debug_info_sought = true;
        if (image->executable)
            open_program_dwarf(image);
        else if (!image->is_user_space)
            open_kernel_dwarf(image);
    }
    return image->debug_info && image->debug_info->dwarf;
}

const char *image_dwarf_remedy(struct image *image) {
    image_has_dwarf(image);
    return image->debug_info->remedy
               ? image->debug_info->remedy
               : arena_printf(image->target->arena, "install the debuginfo of %s", image->name);
}

address_list find_symbol_addresses(struct image *image, const char *name, bool only_global) {
    struct debug_info *info = image->debug_info;
    address_list addresses = {0};
    size_t length = strlen(name);
    int count = dwfl_module_getsymtab(info->module);
    for (int i = only_global ? dwfl_module_getsymtab_first_global(info->module) : 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *own = dwfl_module_getsym_info(info->module, i, &symbol, &address, NULL, NULL, NULL);
        if (own && strncmp(own, name, length) == 0 && strchr(".", own[length]) &&
            symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) != STT_TLS)
            vector_push(image->target->arena, &addresses, address - info->module_bias);
    }
    return addresses;
}

bool find_thread_local_symbol(struct image *image, const char *name, uint64_t *offset) {
    Dwfl_Module *module = image->debug_info->module;
    int matches = 0;
    for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *own = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (own && GELF_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_shndx != SHN_UNDEF &&
            strcmp(own, name) == 0) {
            *offset = symbol.st_value;
            matches++;
        }
    }
    return matches == 1;
}

static int compare_symbols(const void *a, const void *b) {
    Dwarf_Addr left = ((const struct function_symbol *)a)->address;
    Dwarf_Addr right = ((const struct function_symbol *)b)->address;
    return (left > right) - (left < right);
}

/* Keeps a sorted index, because libdwfl would search the whole symbol table for each address. */
static const struct function_symbol *function_symbol_for(struct image *image, Dwarf_Addr entry) {
    struct debug_info *info = image->debug_info;
    if (!info->functions.count) {
        for (int i = 0, count = dwfl_module_getsymtab(info->module); i < count; i++) {
            GElf_Sym symbol;
            GElf_Addr start;
            const char *name = dwfl_module_getsym_info(info->module, i, &symbol, &start, NULL, NULL, NULL);
            if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                vector_push(image->target->arena, &info->functions,
                            (struct function_symbol){start - info->module_bias, symbol.st_size, name});
        }
        if (!info->functions.count)
            return NULL;
        qsort(info->functions.items, info->functions.count, sizeof *info->functions.items, compare_symbols);
    }
    for (Dwarf_Addr before = 0; before <= MOST_BYTES_BEFORE_DWARF_ENTRY; before += INSTRUCTION_ALIGNMENT) {
        const struct function_symbol *found =
            bsearch(&(struct function_symbol){.address = entry - before}, info->functions.items,
                    info->functions.count, sizeof *found, compare_symbols);
        if (found)
            return !before || before < found->size ? found : NULL;
    }
    return NULL;
}

const char *symbol_starting_at(struct image *image, Dwarf_Addr address) {
    const struct function_symbol *symbol = function_symbol_for(image, address);
    return symbol ? symbol->name : "";
}

Dwarf_Addr called_address(struct image *image, Dwarf_Addr entry) {
    const struct function_symbol *symbol =
        MOST_BYTES_BEFORE_DWARF_ENTRY ? function_symbol_for(image, entry) : NULL;
    return symbol ? symbol->address : entry;
}

Dwarf_Addr described_address(const struct code_place *place) {
    return place->is_entry ? place->instance->entry : place->address - place->image->debug_info->shift;
}

/* libdwfl would decompress a program's DWARF a second time in order to find the section. */
static bool is_in_program_code(Elf *elf, Dwarf_Addr address) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            address - header.sh_addr < header.sh_size)
            return true;
    return false;
}

bool is_live_code(struct image *image, Dwarf_Addr address) {
    if (image->is_user_space)
        return is_in_program_code(dwarf_getelf(image->debug_info->dwarf), address);
    struct debug_info *info = image->debug_info;
    Dwarf_Addr offset = address + info->module_bias, bias;
    Elf_Scn *section = dwfl_module_address_section(info->module, &offset, &bias);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
        return false;
    Elf *elf = dwarf_getelf(info->dwarf);
    size_t names;
    const char *name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header.sh_name) : NULL;
    return name && !strstr(name, ".init.") && !strstr(name, ".altinstr") &&
           (image->is_module || !strstr(name, ".exit."));
}
