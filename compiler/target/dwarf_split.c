/* With -gsplit-dwarf, a program holds only a skeleton of each unit, and libdw looks for the rest in a .dwo
 * file. libdw does not say why that fails, so this file works out the reason. */
#include "compiler/target/dwarf.h"
#include "compiler/target/executable.h"

#include <string.h>
#include <unistd.h>

/* Whether the file has several sections of units with one name. GCC gives each type unit its own section, and
 * libdw reads only the first. */
static bool repeats_section(Elf *elf) {
    size_t names, count = 0;
    for (Elf_Scn *at = NULL; elf_getshdrstrndx(elf, &names) == 0 && (at = elf_nextscn(elf, at));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(at, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && (strcmp(name, ".debug_info.dwo") == 0 || strcmp(name, ".debug_types.dwo") == 0))
            count += at != section_named(elf, name);
    }
    return count;
}

static const char *split_file_of(struct arena *arena, Dwarf_Die *skeleton, const char *path) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute));
    name = name ? name : dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
    if (!name || *name == '/')
        return name ? name : "a .dwo file";
    const char *beside = arena_printf(arena, "%.*s%s", (int)(basename(path) - path), path, name);
    const char *built_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    return access(beside, F_OK) == 0 || !built_in ? beside : arena_printf(arena, "%s/%s", built_in, name);
}

static const char *remedy_for(struct image *image, Dwarf_Die *skeleton, const char *path) {
    struct arena *arena = image->target->arena;
    const char *file = split_file_of(arena, skeleton, path), *package = arena_printf(arena, "%s.dwp", path);
    Elf *elf = open_elf_file(&(struct debug_search){.arena = arena, .access = ELF_C_READ}, file).elf;
    if (!elf && access(package, F_OK) == 0)
        return arena_printf(arena, "restore %s (elfutils %s cannot read its DWARF from %s)", file,
                            dwfl_version(NULL), package);
    if (!elf)
        return arena_printf(arena, "restore %s (-gsplit-dwarf put DWARF of %s there)", file, image->name);
    if (repeats_section(elf))
        return arena_printf(arena,
                            "build %s without -fdebug-types-section (elfutils cannot read the many "
                            "sections that GCC then puts in %s)",
                            image->name, file);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (is_zstd_section(section))
            return arena_printf(arena,
                                "run objcopy --decompress-debug-sections on %s (elfutils %s cannot read "
                                "zstd in a .dwo file)",
                                file, dwfl_version(NULL));
    return arena_printf(arena, "build %s again (%s is from another build, or damaged)", image->name, file);
}

bool open_split_unit(Dwarf_Die *unit) {
    uint8_t type;
    Dwarf_Die split;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) != 0 || type != DW_UT_skeleton)
        return true;
    if (!split.addr || repeats_section(dwarf_getelf(dwarf_cu_getdwarf(split.cu))))
        return false;
    *unit = split;
    return true;
}

void check_split_units(struct image *image, const char *path) {
    struct debug_info *info = image->debug_info;
    size_t readable = 0;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf_get_units(info->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        if (open_split_unit(&unit))
            readable++;
        else if (!info->remedy)
            info->remedy = remedy_for(image, &unit, path);
    if (info->remedy && readable)
        report_warning(image->target->diagnostics, (struct location){0},
                       "part of the DWARF of %s cannot be read: %s", image->name, info->remedy);
    else if (info->remedy)
        info->dwarf = NULL;
}
