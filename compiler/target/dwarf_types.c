/* Builds types from DWARF.
 *
 * Every unit has its own description of the types that it uses. So structs are identified by their tags,
 * which merges the descriptions into one type, and gives a unit that only declares a struct the definition
 * from another. For the kernel, the struct with the same tag in BTF is used instead. */
#include "compiler/target/btf.h"
#include "compiler/target/dwarf.h"

#include <string.h>

static const struct ctype *type_at(struct image *image, Dwarf_Die *die, unsigned depth);

static const struct ctype *type_within(struct image *image, Dwarf_Die *die, unsigned depth) {
    Dwarf_Die type;
    return depth < DEEPEST_DIE && die_reference(die, DW_AT_type, &type) ? type_at(image, &type, depth + 1)
                                                                        : basic_type(image, "void");
}

const struct ctype *dwarf_type_of(struct image *image, Dwarf_Die *die) {
    return ctype_completed(type_within(image, die, 0));
}

static uint64_t number_or_zero(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Word number;
    return die_number(die, attribute, &number) ? number : 0;
}

static bool find_member_offset(Dwarf_Die *die, struct cmember *member) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_attr(die, DW_AT_data_member_location, &attribute) &&
        dwarf_formudata(&attribute, &number) != 0) {
        if (dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 1 ||
            operations[0].atom != DW_OP_plus_uconst)
            return false; /* a virtual base */
        number = operations[0].number;
    }
    member->bit_offset = 8 * number + number_or_zero(die, DW_AT_data_bit_offset);

    /* Before DWARF 5, a bit field's offset counts from the top of its storage unit. */
    Dwarf_Sword from_top;
    if (dwarf_attr(die, DW_AT_bit_offset, &attribute)) {
        uint64_t unit = die_number(die, DW_AT_byte_size, &number) ? number : member->type->size;
        if (dwarf_formsdata(&attribute, &from_top) != 0)
            return false;
        member->bit_offset += 8 * unit - from_top - member->bit_size;
    }
    return true;
}

static cmember_list read_members(struct type_record *record) {
    struct image *image = record->type.image;
    cmember_list members = {0};
    if (!record->definition)
        return members;
    each_child (child, (Dwarf_Die *)record->definition) {
        int tag = dwarf_tag(child);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || die_flag(child, DW_AT_declaration))
            continue;
        const char *name = dwarf_diename(child);
        struct cmember member = {.name = name ? name : "",
                                 .type = dwarf_type_of(image, child),
                                 .bit_size = number_or_zero(child, DW_AT_bit_size)};
        if (member.type != &record->type && find_member_offset(child, &member))
            vector_push(image->target->arena, &members, member);
    }
    return members;
}

static void complete_struct(struct type_record *record) {
    if (!record->definition) /* the search fills in this record if it finds the definition */
        dwarf_find_type(record->type.image, record->type.kind == CTYPE_UNION ? TAG_UNION : TAG_STRUCT,
                        strchr(record->name, ' ') + 1);
}

static const struct type_reader dwarf_reader = {.members = read_members, .complete = complete_struct};

static const struct ctype *struct_from_btf(struct image *image, Dwarf_Die *die, enum type_tag tag) {
    const struct ctype *type = btf_find_definition(image, tag, dwarf_diename(die));
    if (!type || dwarf_hasattr(die, DW_AT_declaration))
        return type;
    /* Two source files may define different structs with the same tag, so compare the members and the
     * size. */
    struct cmember found;
    each_child (child, die)
        if (dwarf_diename(child) && !ctype_find_member(type, dwarf_diename(child), &found))
            return NULL;
    return type->size == number_or_zero(die, DW_AT_byte_size) ? type : NULL;
}

static const struct ctype *build_struct(struct image *image, Dwarf_Die *die) {
    struct arena *arena = image->target->arena;
    bool is_union = dwarf_tag(die) == DW_TAG_union_type;
    bool is_definition = !dwarf_hasattr(die, DW_AT_declaration);
    const char *tag = dwarf_diename(die);
    const struct ctype *known =
        tag && !image->is_user_space ? struct_from_btf(image, die, is_union ? TAG_UNION : TAG_STRUCT) : NULL;
    if (known)
        return known;

    const char *name = tagged_type_name(arena, is_union ? "union" : "struct", tag);
    struct type_record *record = tag ? dictionary_get(&image->debug_info->tagged_types, name) : NULL;
    bool is_namesake =
        record && record->definition && is_definition &&
        (record->type.size != number_or_zero(die, DW_AT_byte_size) ||
         number_or_zero(record->definition, DW_AT_decl_line) != number_or_zero(die, DW_AT_decl_line));
    if (!record || is_namesake) {
        record = type_record_new(image, is_union ? CTYPE_UNION : CTYPE_STRUCT, 0, name);
        record->reader = &dwarf_reader;
        if (tag && !is_namesake)
            dictionary_put(arena, &image->debug_info->tagged_types, name, record);
    }
    if (is_definition && !record->definition) {
        record->definition = arena_copy(arena, die, sizeof *die);
        record->type.size = number_or_zero(die, DW_AT_byte_size);
    }
    return &record->type;
}

/* One DIE holds all dimensions of an array, outermost first. */
static const struct ctype *build_array(struct image *image, Dwarf_Die *die, unsigned depth) {
    VECTOR(uint64_t) counts = {0};
    each_child (child, die) {
        Dwarf_Word bound;
        vector_push(image->target->arena, &counts,
                    die_number(child, DW_AT_upper_bound, &bound) ? bound + 1
                                                                 : number_or_zero(child, DW_AT_count));
    }
    const struct ctype *type = ctype_completed(type_within(image, die, depth));
    while (counts.count) {
        uint64_t count = counts.items[--counts.count];
        struct type_record *record = type_record_new(image, CTYPE_ARRAY, count * type->size, NULL);
        record->type.element_count = count;
        record->target = type;
        type = &record->type;
    }
    return type;
}

static const struct ctype *build_scalar(struct image *image, Dwarf_Die *die, unsigned depth) {
    const char *name = dwarf_diename(die);
    uint64_t encoding = number_or_zero(die, DW_AT_encoding);
    bool is_enum = dwarf_tag(die) == DW_TAG_enumeration_type;
    bool is_float = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
    struct type_record *record =
        type_record_new(image, is_float ? CTYPE_FLOAT : CTYPE_INTEGER, number_or_zero(die, DW_AT_byte_size),
                        is_enum ? tagged_type_name(image->target->arena, "enum", name)
                        : name  ? name
                                : "?");
    record->type.is_enum = is_enum;
    record->type.is_complex = encoding == DW_ATE_complex_float;
    record->type.is_character = encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char;
    record->type.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ||
                             (is_enum && type_within(image, die, depth)->is_signed);
    return &record->type;
}

static const struct ctype *build_type(struct image *image, Dwarf_Die *die, unsigned depth) {
    /* With -fdebug-types-section, the DIE may only refer to the definition in a type unit. */
    Dwarf_Attribute signature;
    Dwarf_Die definition;
    if (depth < DEEPEST_DIE && dwarf_formref_die(dwarf_attr(die, DW_AT_signature, &signature), &definition))
        return type_at(image, &definition, depth + 1);
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
        return build_scalar(image, die, depth);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return ctype_pointer_to(type_within(image, die, depth));
    case DW_TAG_array_type:
        return build_array(image, die, depth);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return build_struct(image, die);
    case DW_TAG_subroutine_type:
        if (dwarf_hasattr(die, DW_AT_byte_size)) /* a value of Go's func types is a pointer */
            return ctype_pointer_to(basic_type(image, "void"));
        __attribute__((fallthrough));
    case DW_TAG_ptr_to_member_type:
        return &type_record_new(image, CTYPE_FUNCTION, 0, "function")->type;
    case DW_TAG_typedef:
        return name_by_typedef(type_within(image, die, depth), dwarf_diename(die));
    default: /* qualifiers */
        return type_within(image, die, depth);
    }
}

static const struct ctype *type_at(struct image *image, Dwarf_Die *die, unsigned depth) {
    const char *key = arena_printf(image->target->arena, "%p", die->addr);
    const struct ctype *type = dictionary_get(&image->debug_info->types, key);
    if (!type) {
        type = build_type(image, die, depth);
        dictionary_put(image->target->arena, &image->debug_info->types, key, (void *)type);
    }
    return type;
}

struct type_search {
    enum type_tag tag;
    const char *name;
    Dwarf_Die found;
};

static bool take_if_wanted(Dwarf_Die *die, void *data) {
    struct type_search *search = data;
    int kind = dwarf_tag(die);
    enum type_tag tag = kind == DW_TAG_structure_type || kind == DW_TAG_class_type ? TAG_STRUCT
                        : kind == DW_TAG_union_type                                ? TAG_UNION
                        : kind == DW_TAG_enumeration_type                          ? TAG_ENUM
                                                                                   : TAG_ANY;
    if (tag == TAG_ANY && kind != DW_TAG_typedef && kind != DW_TAG_base_type)
        return false;
    search->found = *die;
    return (search->tag == TAG_ANY || search->tag == tag) && die_has_scoped_name(die, search->name) &&
           !dwarf_hasattr(die, DW_AT_declaration);
}

static bool search_unit(Dwarf_Die *unit, void *search) {
    return visit_declarations(unit, take_if_wanted, search);
}

const struct ctype *dwarf_find_type(struct image *image, enum type_tag tag, const char *name) {
    struct type_search search = {.tag = tag, .name = name};
    if (!image_has_dwarf(image) || !visit_units_mentioning(image, name, search_unit, &search))
        return NULL;
    return ctype_completed(type_at(image, &search.found, 0));
}
