/* Picks the entry of a location list that applies at a point in the program.
 *
 * Optimization can leave several statements at one address, and a variable's location may differ between
 * them. GCC numbers those statements as "views". A list beside the location list gives the first and last
 * view of each entry. */
#include "compiler/target/dwarf.h"
#include "compiler/target/executable.h"

/* In a .dwo file of DWARF 5, offsets count from the end of the section's header. */
enum {
    LISTS_HEADER_BYTES = 12,
    LISTS_HEADER_BYTES_64 = 20
};

static struct bytes views_of(const struct program_point *point, Dwarf_Die *variable) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    Dwarf_Half version;
    uint8_t offset_size;
    Dwarf_Die unit;
    if (!point->view.is_known ||
        dwarf_formudata(dwarf_attr(variable, DW_AT_GNU_locviews, &attribute), &offset) != 0 ||
        !dwarf_cu_die(variable->cu, &unit, &version, NULL, NULL, &offset_size, NULL, NULL))
        return (struct bytes){0};
    Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(variable->cu));
    const Elf_Data *data = elf_section(elf, version < 5 ? ".debug_loc" : ".debug_loclists", NULL);
    /* In a package of .dwo files, the offset would be from the unit's own share of the section. */
    if (!data && !section_named(elf, ".debug_cu_index")) {
        data = elf_section(elf, version < 5 ? ".debug_loc.dwo" : ".debug_loclists.dwo", NULL);
        offset += version < 5                       ? 0
                  : offset_size == sizeof(uint32_t) ? LISTS_HEADER_BYTES
                                                    : LISTS_HEADER_BYTES_64;
    }
    return data && offset < data->d_size ? bytes_from(bytes_of(data), offset) : (struct bytes){0};
}

bool find_location(const struct program_point *point, Dwarf_Die *variable, Dwarf_Attribute *attribute,
                   Dwarf_Op **operations, size_t *count) {
    struct bytes views = views_of(point, variable);
    Dwarf_Addr base, start, end, address = point->address;
    bool is_start = point->instance && point->instance->entry == address, is_found = false;
    Dwarf_Op *own;
    size_t own_count;
    for (ptrdiff_t at = 0;
         (at = dwarf_getlocations(attribute, at, &base, &start, &end, &own, &own_count)) > 0;) {
        uint64_t first_view = take_variable(&views, false), end_view = take_variable(&views, false);
        bool holds_in_view = views.next &&
                             (start < address || (start == address && first_view <= point->view.number)) &&
                             (address < end || (address == end && point->view.number < end_view));
        /* Where an inlined call starts, its parameters may be known only for a range of no instructions. */
        bool holds_at_address =
            start <= address && (address < end || (is_start && start == end && end == address));
        if (holds_in_view || (holds_at_address && !is_found)) {
            *operations = own;
            *count = own_count;
            is_found = true;
        }
        if (holds_in_view || (is_found && !views.next))
            break;
    }
    return is_found;
}
