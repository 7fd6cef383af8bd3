/* tapster never runs code from a traced file, so it reads the resolver's choice from a process that has
 * already made it. That is a process given with -x, or else another process that is sure to have made the
 * same choice. */
#include "compiler/target/indirect_functions.h"

#include "compiler/arch/machine.h"
#include "compiler/base/own_program.h"
#include "compiler/base/same_file.h"
#include "compiler/target/image.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Sets `bias` to how far the process has moved the file's addresses. Returns its mapping of the code, or
 * NULL. */
static const struct mapped_file *find_mapping(struct image *image, int pid, uint64_t address,
                                              uint64_t *bias) {
    uint64_t offset;
    mapped_file_list files = target_process_files(image->target, pid);
    if (!image_file_offset(image, address, &offset))
        return NULL;
    vector_each (file, &files) {
        if (offset - file->offset >= file->end - file->start ||
            !is_same_file(file->path, image->executable->path))
            continue;
        *bias = file->start + (offset - file->offset) - address;
        return file;
    }
    return NULL;
}

/* The address at which the dynamic linker stores the resolver's result for the file's own calls, or 0. */
static uint64_t result_slot(struct image *image, uint64_t resolver) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->executable->elf, section));) {
        Elf_Data *data =
            gelf_getshdr(section, &header) && header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
        GElf_Rela relocation;
        for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
            if (GELF_R_TYPE(relocation.r_info) == RELOCATION_INDIRECT_FUNCTION &&
                (uint64_t)relocation.r_addend == resolver)
                return relocation.r_offset;
    }
    return 0;
}

static uint64_t read_process_word(struct arena *arena, int pid, uint64_t address) {
    uint64_t value = 0;
    int fd = open(arena_printf(arena, "/proc/%d/mem", pid), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    bool is_whole = pread(fd, &value, sizeof value, (off_t)address) == sizeof value;
    close(fd);
    return is_whole ? value : 0;
}

static uint64_t own_choice(const struct mapped_file *file, const char *name) {
    void *library = dlopen(file->path, RTLD_LAZY | RTLD_NOLOAD);
    void *version = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return (uintptr_t)version;
}

static uint64_t choice_of(struct image *image, const struct code_symbol *resolver, int pid) {
    uint64_t bias, slot = result_slot(image, resolver->address);
    const struct mapped_file *file = find_mapping(image, pid, resolver->address, &bias);
    if (!file)
        return 0;
    uint64_t version = slot              ? read_process_word(image->target->arena, pid, slot + bias)
                       : pid == getpid() ? own_choice(file, resolver->name)
                                         : 0;
    return version >= file->start && version < file->end ? version - bias : 0;
}

/* This environment variable can hide features of the processor from the resolvers. */
#define TUNABLES "GLIBC_TUNABLES="

static bool has_tunables(struct arena *arena, int pid) {
    FILE *stream = fopen(arena_printf(arena, "/proc/%d/environ", pid), "re");
    if (!stream)
        return false;
    char *variable = NULL;
    bool is_set = false;
    for (size_t size = 0; !is_set && getdelim(&variable, &size, '\0', stream) > 0;)
        is_set = strncmp(variable, TUNABLES, strlen(TUNABLES)) == 0;
    free(variable);
    fclose(stream);
    return is_set;
}

/* Finds a process whose resolvers choose as the traced process's do. There is none if GLIBC_TUNABLES may
 * differ between them. The command of -c inherits tapster's environment. */
static pid_list find_reference_processes(struct arena *arena, const struct options *options) {
    pid_list pids = {0};
    if (options->command && strstr(options->command, TUNABLES))
        return pids;
    vector_each (pid, &options->target_pids)
        if (has_tunables(arena, *pid))
            return pids;
    int host = process_with_host_libc();
    if ((options->command && host == getpid()) ||
        (!has_tunables(arena, getpid()) && !has_tunables(arena, host)))
        vector_push(arena, &pids, host);
    return pids;
}

static void add_choices(struct image *image, const struct code_symbol *resolver, const pid_list *pids,
                        version_list *versions) {
    vector_each (pid, pids) {
        uint64_t version = choice_of(image, resolver, *pid);
        vector_each (known, versions)
            version = *known == version ? 0 : version;
        if (version)
            vector_push(image->target->arena, versions, version);
    }
}

version_list chosen_versions(struct image *image, const struct code_symbol *resolver) {
    struct target *target = image->target;
    version_list versions = {0};
    pid_list traced = processes_to_search(target->options);
    add_choices(image, resolver, &traced, &versions);
    if (versions.count)
        return versions;
    pid_list *reference_pids = target_memory(target, "stand-ins for resolvers", sizeof *reference_pids);
    if (!reference_pids->count)
        *reference_pids = find_reference_processes(target->arena, target->options);
    add_choices(image, resolver, reference_pids, &versions);
    return versions;
}

static bool has_chosen(struct image *image, const struct code_symbol *resolver, uint64_t version) {
    version_list versions = chosen_versions(image, resolver);
    vector_each (each, &versions)
        if (*each == version)
            return true;
    return false;
}

const char *function_sharing_version(struct image *image, const struct code_symbol *resolver,
                                     uint64_t version) {
    code_symbol_list symbols = image_functions(image);
    vector_each (other, &symbols)
        if (other->is_indirect && other->is_global && other->address != resolver->address &&
            other->name[0] != '_' && has_chosen(image, other, version))
            return other->name;
    return NULL;
}
