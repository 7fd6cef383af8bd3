/* Finds and opens an image's DWARF, and answers from the symbols and sections of the same file. */
#include "compiler/target/dwarf.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void end_session(void *dwfl) {
    dwfl_end(dwfl);
}

/* A module is relocated as the kernel did it, so that its DWARF has the addresses of the running code. */
static int open_reported_path(Dwfl_Module *module, void **path, const char *name, Dwarf_Addr base,
                              char **file_name, Elf **elf) {
    (void)module, (void)name, (void)base, (void)elf;
    *file_name = strdup(*path);
    return open(*path, O_RDONLY | O_CLOEXEC);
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
    static const Dwfl_Callbacks callbacks = {.find_elf = open_reported_path,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = find_loaded_section};
    Dwfl *dwfl = access(path, R_OK) == 0 ? dwfl_begin(&callbacks) : NULL;
    if (!dwfl)
        return NULL;
    arena_defer(image->target->arena, end_session, dwfl);
    Dwfl_Module *module = image->is_module ? dwfl_report_module(dwfl, image->name, 0, UINT64_MAX)
                                           : dwfl_report_elf(dwfl, image->name, path, -1, 0, true);
    void **user_data;
    if (module && dwfl_module_info(module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL))
        *user_data = (void *)path;
    dwfl_report_end(dwfl, NULL, NULL);
    Dwarf_Addr bias;
    return module && dwfl_module_getelf(module, &bias) ? module : NULL;
}

/* DWARF of another build would put probes in the middle of instructions. */
static bool is_running_build(struct image *image, Dwfl_Module *module) {
    const char *path = image->is_module ? arena_printf(image->target->arena,
                                                       "/sys/module/%s/notes/.note.gnu.build-id", image->name)
                                        : "/sys/kernel/notes";
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    char notes[4096];
    size_t size = fread(notes, 1, sizeof notes, stream);
    fclose(stream);

    const unsigned char *id;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &id, &address);
    return length > 0 && memmem(notes, size, id, length);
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
    if (!file)
        return NULL;
    const char *paths[] = {
        arena_printf(arena, "/usr/lib/debug/boot/%s-%s", file, release),
        arena_printf(arena, "/usr/lib/debug/lib/modules/%s/%s", release, file),
        arena_printf(arena, "/usr/lib/debug/lib/modules/%s/%s.debug", release, file),
        arena_printf(arena, "/lib/modules/%s/build/%s", release, file),
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Dwfl_Module *module = open_module(image, paths[i]);
        if (module && is_running_build(image, module))
            return module;
        if (module)
            report_warning(image->target->diagnostics, (struct location){0},
                           "%s is not from the build that is running, so it is ignored", paths[i]);
    }
    return NULL;
}

/* The kernel moves as a whole when it boots. */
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

/* sysfs then puts each section of a module at 0. */
static void ignore_if_hidden(struct image *module) {
    if (!target_why_hidden(module->target, "_stext"))
        return;
    report_warning(module->target->diagnostics, (struct location){0},
                   "the DWARF of %s is ignored, because the kernel hides where its modules lie",
                   module->name);
    module->debug_info->dwarf = NULL;
}

bool image_has_dwarf(struct image *image) {
    if (!image->debug_info_sought) {
        image->debug_info_sought = true;
        if (!image->debug_info) {
            image->debug_info = arena_new(image->target->arena, struct debug_info);
            image->debug_info->module = image->is_user_space ? NULL : find_kernel_file(image);
        }
        struct debug_info *info = image->debug_info;
        info->dwarf = info->module ? dwfl_module_getdwarf(info->module, &info->module_bias) : NULL;
        if (info->dwarf && image == image->target->kernel)
            find_kernel_shift(image);
        else if (info->dwarf && image->is_module)
            ignore_if_hidden(image);
    }
    return image->debug_info->dwarf;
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

static int compare_symbols(const void *a, const void *b) {
    Dwarf_Addr left = ((const struct function_symbol *)a)->address;
    Dwarf_Addr right = ((const struct function_symbol *)b)->address;
    return (left > right) - (left < right);
}

/* libdwfl would search the whole table for each address. */
const char *symbol_starting_at(struct image *image, Dwarf_Addr address) {
    struct debug_info *info = image->debug_info;
    if (!info->functions.count) {
        for (int i = 0, count = dwfl_module_getsymtab(info->module); i < count; i++) {
            GElf_Sym symbol;
            GElf_Addr start;
            const char *name = dwfl_module_getsym_info(info->module, i, &symbol, &start, NULL, NULL, NULL);
            if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                vector_push(image->target->arena, &info->functions,
                            (struct function_symbol){start - info->module_bias, name});
        }
        if (!info->functions.count)
            return "";
        qsort(info->functions.items, info->functions.count, sizeof *info->functions.items, compare_symbols);
    }
    const struct function_symbol *found =
        bsearch(&(struct function_symbol){.address = address}, info->functions.items, info->functions.count,
                sizeof *found, compare_symbols);
    return found ? found->name : "";
}

bool is_live_code(struct image *image, Dwarf_Addr address) {
    struct debug_info *info = image->debug_info;
    Dwarf_Addr offset = address + info->module_bias, bias;
    Elf_Scn *section = dwfl_module_address_section(info->module, &offset, &bias);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
        return false;
    if (image->is_user_space)
        return true;
    Elf *elf = dwarf_getelf(info->dwarf);
    size_t names;
    const char *name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header.sh_name) : NULL;
    return name && !strstr(name, ".init.") && !strstr(name, ".altinstr") &&
           (image->is_module || !strstr(name, ".exit."));
}
