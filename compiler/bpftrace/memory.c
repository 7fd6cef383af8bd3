/* Members, elements, pointers and casts. A read that fails gives 0.
 *
 * A struct of the kernel is reached with @cast and ->, so that the translation is readable and holds no
 * offsets. Any other memory is read by its address. */
#include "compiler/bpftrace/translator.h"

#include "compiler/base/spelling.h"
#include "compiler/target/kernel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_LOADED_PARTS = 256
};

static const char *suffix_of(enum address_space space) {
    return space == SPACE_KERNEL ? "_kernel" : space == SPACE_USER ? "_user" : "";
}

/* What the kernel points to may be in a process, as a buffer is, so only structs are trusted to be its own.
 */
static enum address_space space_behind(const struct type *pointer) {
    bool is_struct =
        pointer->ctype && (pointer->ctype->kind == CTYPE_STRUCT || pointer->ctype->kind == CTYPE_UNION);
    return pointer->space == SPACE_KERNEL && pointer->kind != KIND_OBJECT && !is_struct ? SPACE_ANY
                                                                                        : pointer->space;
}

static const char *offset_by(struct translator *translator, const char *address, uint64_t offset) {
    return offset ? TEXT("(%s + %" PRIu64 ")", address, offset) : address;
}

const char *read_string(struct translator *translator, struct value address, const char *most) {
    return TEXT("bt_string%s(%s, %s)", suffix_of(space_behind(address.type)), address.text, most);
}

/* The value of `member` in the object at `address`. */
static struct value read_at(struct translator *translator, struct cmember member, const char *address,
                            enum address_space space, const char *path) {
    const struct type *type = type_of_c(translator, member.type, space);
    struct value value = {.type = type, .path = path};
    if (path) {
        value.text = TEXT("__or_else(%s%s, 0)", type->kind == KIND_OBJECT ? "&" : "", path);
        return value;
    }
    address = offset_by(translator, address, member.bit_offset / 8);
    if (type->kind == KIND_OBJECT)
        return typed(type, address);
    unsigned low = member.bit_offset % 8, bits = member.bit_size ? member.bit_size : 8 * type->size;
    const char *text = TEXT("bt_read%s(%s, %u)", suffix_of(space), address, MIN(8, (low + bits + 7) / 8));
    if (member.bit_size)
        return typed(
            type, TEXT("(%s << %u %s %u)", text, 64 - low - bits, type->is_signed ? ">>" : ">>>", 64 - bits));
    return type->is_signed ? narrowed(translator, typed(&uint64_type, text), type) : typed(type, text);
}

static const char *path_of(struct translator *translator, struct value base, const struct ctype *ctype) {
    if (base.path || base.type->space != SPACE_KERNEL || strchr(ctype_name(ctype), '{'))
        return base.path;
    const char *why, *name = ctype_name(ctype);
    bool is_kernel_type = strcmp(image_name(ctype->image), "kernel") == 0 || image_is_module(ctype->image);
    if (!is_kernel_type || target_find_type(translator->probes->target, NULL, name, "kernel", &why) != ctype)
        return NULL;
    return TEXT("@cast(%s, \"%s\"%s)", base.text, name,
                translator->variant && is_in_user_space(translator->variant->kind) ? ", \"kernel\"" : "");
}

static struct value read_member(struct translator *translator, struct value base, const struct ctype *ctype,
                                struct cmember member) {
    const char *path = path_of(translator, base, ctype);
    return read_at(translator, member, base.text, base.type->space,
                   path ? TEXT("%s->%s", path, member.name) : NULL);
}

static void offer_members(const struct ctype *ctype, struct near_matches *near) {
    cmember_list members = ctype_members(ctype);
    vector_each (member, &members)
        near_matches_offer(near, member->name);
}

static struct value part_of(struct translator *translator, struct value base, const struct term *term) {
    char *end;
    size_t position = strtoul(term->text, &end, 10);
    for (size_t i = 0; i < base.parts.count; i++) {
        const char *name = base.type->parts.items[i].name;
        if (name ? strcmp(name, term->text) == 0 : !*end && i == position)
            return base.parts.items[i];
    }
    return reject(translator, term->location, "%s has no part '%s'", type_name(translator, base.type),
                  term->text);
}

struct value member_of(struct translator *translator, struct value base, const struct term *term) {
    if (has_parts(base.type))
        return part_of(translator, base, term);
    while (base.type->kind == KIND_POINTER && base.type->ctype->kind == CTYPE_POINTER)
        base = dereferenced(translator, base, term->location);
    const struct ctype *ctype = base.type->ctype;
    if (!ctype || (ctype->kind != CTYPE_STRUCT && ctype->kind != CTYPE_UNION))
        return reject(translator, term->location,
                      "%s has no members; cast it, as in ((struct file *)arg0)->%s",
                      type_name(translator, base.type), term->text);
    if (!ctype->size && !image_is_user_space(ctype->image) && find_c_type(translator, ctype_name(ctype)))
        ctype = find_c_type(translator, ctype_name(ctype));
    struct cmember member;
    if (ctype_find_member(ctype, term->text, &member))
        return read_member(translator, base, ctype, member);
    struct near_matches near = {.wanted = term->text};
    offer_members(ctype, &near);
    const char *hint = near_matches_hint(translator->arena, &near);
    return reject(translator, term->location, "%s has no member '%s'%s%s", ctype_name(ctype), term->text,
                  hint ? "; " : "", hint ? hint : "");
}

static struct value element_of_parts(struct translator *translator, struct value base, struct value index,
                                     struct location location) {
    if (index.is_constant && (uint64_t)index.number < base.parts.count)
        return base.parts.items[index.number];
    if (index.is_constant)
        return reject(translator, location, "the index is out of bounds");
    if (base.type->kind != KIND_ARRAY || !base.parts.count || !is_number(base.parts.items->type))
        return reject(translator, location, "this index must be a literal");
    index = pinned(translator, index);
    const char *text = "0";
    for (size_t i = base.parts.count; i--;)
        text = TEXT("(%s == %zu ? %s : %s)", index.text, i, base.parts.items[i].text, text);
    return typed(base.parts.items->type, text);
}

struct value element_at(struct translator *translator, struct value base, struct value index,
                        struct location location) {
    if (has_parts(base.type))
        return element_of_parts(translator, base, index, location);
    if (base.type->kind == KIND_STRING)
        return typed(integer_type(translator, 1, false),
                     TEXT("__string_byte(%s, %s)", base.text, index.text));
    const struct ctype *ctype = base.type->ctype;
    bool is_array = base.type->kind == KIND_OBJECT && ctype->kind == CTYPE_ARRAY;
    struct cmember element = {.type = is_array ? ctype_target(ctype) : ctype};
    if ((!is_array && base.type->kind != KIND_POINTER) || !element.type->size)
        return reject(translator, location, "%s has no elements", type_name(translator, base.type));
    if (is_array && index.is_constant && ctype->element_count &&
        (uint64_t)index.number >= ctype->element_count)
        return reject(translator, location, "the index is out of bounds");
    const char *address = index.is_constant && index.number >= 0
                              ? offset_by(translator, base.text, (uint64_t)index.number * element.type->size)
                              : TEXT("(%s + %s * %" PRIu64 ")", base.text, index.text, element.type->size);
    return read_at(translator, element, address, space_behind(base.type),
                   is_array && base.path ? TEXT("%s[%s]", base.path, index.text) : NULL);
}

struct value dereferenced(struct translator *translator, struct value pointer, struct location location) {
    if (pointer.type->kind <= KIND_INTEGER)
        return typed(&uint64_type, TEXT("bt_read(%s, 8)", pointer.text));
    if (pointer.type->kind != KIND_POINTER && pointer.type->kind != KIND_OBJECT)
        return reject(translator, location, "%s is not a pointer", type_name(translator, pointer.type));
    return element_at(translator, pointer, literal_number(translator, 0, false), location);
}

struct value address_of(struct translator *translator, const struct term *term) {
    const struct term *place = PART(term, 0);
    struct value base = place->kind == TERM_MEMBER || place->kind == TERM_INDEX
                            ? value_of_term(translator, PART(place, 0))
                            : no_value;
    const struct ctype *ctype = base.type->ctype;
    struct cmember member = {0};
    if (ctype && place->kind == TERM_INDEX) {
        member.type =
            base.type->kind == KIND_OBJECT && ctype->kind == CTYPE_ARRAY ? ctype_target(ctype) : ctype;
        base.text = TEXT("(%s + %s * %" PRIu64 ")", base.text,
                         number_operand(translator, PART(place, 1)).text, member.type->size);
    } else if (!ctype || !ctype_find_member(ctype, place->text, &member) || member.bit_size) {
        return reject(translator, term->location,
                      "& is supported only for a member or an element that is in memory");
    }
    return typed(type_of_c(translator, ctype_pointer_to(member.type), base.type->space),
                 offset_by(translator, base.text, member.bit_offset / 8));
}

struct value as_string_if_text(struct translator *translator, struct value value) {
    const struct ctype *ctype = value.type->ctype;
    if (value.type->kind != KIND_OBJECT || ctype->kind != CTYPE_ARRAY ||
        strcmp(ctype_name(ctype_target(ctype)), "char") != 0)
        return value;
    uint64_t most = ctype->size ? ctype->size : (uint64_t)translator->settings.max_strlen - 1;
    translator->pass.longest_string = MAX(translator->pass.longest_string, (int64_t)most);
    return typed(
        new_type(translator, (struct type){KIND_STRING, .size = (unsigned)ctype->size}),
        TEXT("__bounded(%s, %" PRIu64 ")", read_string(translator, value, TEXT("%" PRIu64, most)), most));
}

static void load_members(struct translator *translator, struct value object, const struct ctype *ctype,
                         value_list *parts, string_list *names, struct location location) {
    cmember_list members = ctype_members(ctype);
    vector_each (member, &members) {
        struct cmember found;
        if (!*member->name)
            load_members(translator, object, member->type, parts, names, location);
        if (!*member->name || !ctype_find_member(object.type->ctype, member->name, &found))
            continue;
        vector_push(translator->arena, parts,
                    loaded(translator, read_member(translator, object, object.type->ctype, found), location));
        vector_push(translator->arena, names, member->name);
    }
}

struct value loaded(struct translator *translator, struct value value, struct location location) {
    value = as_string_if_text(translator, value);
    if (value.type->kind != KIND_OBJECT)
        return value;
    const struct ctype *ctype = value.type->ctype;
    if (ctype->size > sizeof(uint64_t) * MOST_LOADED_PARTS || ctype->element_count > MOST_LOADED_PARTS ||
        ctype->kind < CTYPE_ARRAY || ctype->kind > CTYPE_UNION)
        return reject(translator, location,
                      "%s cannot be used as a whole; use its members, or a pointer to it", ctype_name(ctype));
    value = pinned(translator, value);
    value_list parts = {0};
    string_list names = {0};
    for (uint64_t i = 0; i < ctype->element_count; i++)
        vector_push(
            translator->arena, &parts,
            loaded(translator,
                   element_at(translator, value, literal_number(translator, (int64_t)i, false), location),
                   location));
    if (ctype->kind != CTYPE_ARRAY)
        load_members(translator, value, ctype, &parts, &names, location);
    return composite(translator, ctype->kind == CTYPE_ARRAY ? KIND_ARRAY : KIND_RECORD, parts, names.items);
}

static const char *byte_of(struct translator *translator, struct value value, unsigned offset) {
    if (value.type->kind == KIND_STRING)
        return TEXT("__string_byte(%s, %u)", value.text, offset);
    if (!has_parts(value.type))
        return offset < 8 && is_number(value.type) ? TEXT("(%s >> %u & 255)", value.text, 8 * offset) : "0";
    unsigned size = value.parts.count ? value.parts.items->type->size : 0;
    return size && offset / size < value.parts.count
               ? byte_of(translator, value.parts.items[offset / size], offset % size)
               : "0";
}

const char *bytes_in(struct translator *translator, struct value value, unsigned offset, unsigned count) {
    if (value.type->kind == KIND_OBJECT)
        return TEXT("bt_read%s(%s, %u)", suffix_of(value.type->space),
                    offset_by(translator, value.text, offset), count);
    const char *text = byte_of(translator, value, offset);
    for (unsigned i = 1; i < count; i++)
        text = TEXT("(%s | %s << %u)", text, byte_of(translator, value, offset + i), 8 * i);
    return text;
}

static bool is_array(const struct type *type) {
    return type->kind == KIND_ARRAY || (type->kind == KIND_OBJECT && type->ctype->kind == CTYPE_ARRAY);
}

static struct value cast_to_array(struct translator *translator, struct value value,
                                  const struct ctype *array) {
    const struct type *element = type_of_c(translator, ctype_target(array), SPACE_ANY);
    value = pinned(translator, value);
    value_list parts = {0};
    for (unsigned i = 0; i < array->element_count; i++) {
        const char *bytes = bytes_in(translator, value, i * element->size, element->size);
        vector_push(translator->arena, &parts, narrowed(translator, typed(&uint64_type, bytes), element));
    }
    return composite(translator, KIND_ARRAY, parts, NULL);
}

/* A number is taken for an address in the memory that the probe is about. */
static enum address_space space_of_cast(const struct translator *translator, const struct type *from) {
    const struct variant *variant = translator->variant;
    if (from->space || !variant || from->kind == KIND_POINTER)
        return from->space;
    return variant->kind >= POINT_KPROBE && variant->kind <= POINT_FEXIT ? SPACE_KERNEL : SPACE_ANY;
}

struct value cast(struct translator *translator, const struct term *term) {
    struct value value = value_of_term(translator, PART(term, 1));
    const struct type *from = value.type, *to = type_named(translator, PART(term, 0), from->size);
    if (!to || from->kind == KIND_UNKNOWN)
        return typed(to && is_number(to) ? to : &unknown_type, to && is_number(from) ? value.text : "0");
    if (to->kind == KIND_BOOLEAN && (is_number(from) || from->kind == KIND_STRING))
        return apply_operator(translator, OP_NOT_EQUAL, value,
                              is_number(from) ? literal_number(translator, 0, false)
                                              : literal_string(translator, ""),
                              term->location);
    if (to->kind <= KIND_INTEGER && is_number(from))
        return narrowed(translator, value, to);
    if (to->kind == KIND_INTEGER && is_array(from) && from->size == to->size)
        return narrowed(translator,
                        typed(&uint64_type, bytes_in(translator, pinned(translator, value), 0, to->size)),
                        to);
    if (to->kind == KIND_POINTER && (is_number(from) || from->kind == KIND_OBJECT))
        return typed(type_of_c(translator, ctype_pointer_to(to->ctype), space_of_cast(translator, from)),
                     value.text);
    if (to->kind == KIND_OBJECT && is_array(to) && ctype_target(to->ctype)->kind == CTYPE_INTEGER &&
        ctype_target(to->ctype)->size <= 8 && to->ctype->element_count <= MOST_LOADED_PARTS &&
        (from->kind == KIND_STRING || ((is_number(from) || is_array(from)) && from->size <= to->size)))
        return cast_to_array(translator, value, to->ctype);
    if (to->kind == KIND_STRING && as_string_if_text(translator, value).type->kind == KIND_STRING)
        return as_string_if_text(translator, value);
    return reject(translator, term->location, "%s cannot be cast to %s", type_name(translator, from),
                  type_name(translator, to));
}

struct value value_of_field(struct translator *translator, const struct cvariable *field,
                            struct location location) {
    enum point_kind kind = translator->variant->kind;
    enum address_space space =
        is_in_user_space(kind) || translator->variant->is_system_call ? SPACE_USER : SPACE_KERNEL;
    const struct type *type = type_of_c(translator, field->type, space);
    if (!field->expression || (type->kind == KIND_OBJECT && !field->in_memory))
        return reject(translator, location, "'%s' cannot be read here: %s", field->name,
                      field->why_unavailable ? field->why_unavailable : "it is passed in registers");
    struct value value = typed(type, TEXT(type->kind == KIND_OBJECT ? "(&$%s)" : "$%s", field->name));
    if (is_in_user_space(kind) && strstr(field->expression, "__read"))
        value.text = TEXT("__or_else(%s, 0)", value.text);
    return value;
}
