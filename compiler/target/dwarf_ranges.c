/* Picks the entry of a location list that holds at a point.
 *
 * Optimization leaves several statements at one address, and a variable may differ between them. GCC numbers
 * those "views", and gives the first and last view of each entry in a list beside the locations. */
#include "compiler/target/dwarf.h"

struct view_list {
    const uint8_t *at, *end;
};

static struct view_list views_of(const struct program_point *point, Dwarf_Die *variable) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    Dwarf_Half version;
    Dwarf_Die unit;
    if (!point->view.is_known ||
        dwarf_formudata(dwarf_attr(variable, DW_AT_GNU_locviews, &attribute), &offset) != 0 ||
        !dwarf_cu_die(variable->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL))
        return (struct view_list){0};
    const Elf_Data *data = elf_section(dwarf_getelf(dwarf_cu_getdwarf(variable->cu)),
                                       version < 5 ? ".debug_loc" : ".debug_loclists", NULL);
    const uint8_t *bytes = data && offset < data->d_size ? data->d_buf : NULL;
    return bytes ? (struct view_list){bytes + offset, bytes + data->d_size} : (struct view_list){0};
}

/* In LEB128. */
static uint64_t take_view(struct view_list *views) {
    uint64_t number = 0;
    for (unsigned shift = 0; views->at < views->end && shift < 64; shift += 7) {
        number |= (uint64_t)(*views->at & 0x7f) << shift;
        if (!(*views->at++ & 0x80))
            break;
    }
    return number;
}

bool find_location(const struct program_point *point, Dwarf_Die *variable, Dwarf_Attribute *attribute,
                   Dwarf_Op **operations, size_t *count) {
    struct view_list views = views_of(point, variable);
    Dwarf_Addr base, start, end, address = point->address;
    bool is_start = point->instance && point->instance->entry == address, is_found = false;
    Dwarf_Op *own;
    size_t own_count;
    for (ptrdiff_t at = 0;
         (at = dwarf_getlocations(attribute, at, &base, &start, &end, &own, &own_count)) > 0;) {
        uint64_t first_view = take_view(&views), end_view = take_view(&views);
        bool holds_in_view = views.at &&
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
        if (holds_in_view || (is_found && !views.at))
            break;
    }
    return is_found;
}
