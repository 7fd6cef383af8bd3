/* The types and constants of C: those that the script declares, and those of the kernel. */
#include "compiler/bpftrace/translator.h"

#include "compiler/bpftrace/parse.h"
#include "compiler/syntax/print.h"
#include "compiler/target/btf.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_TYPE_BYTES = 1 << 30,
    MOST_NESTED_TYPES = 64
};

/* What a name in `c_names` stands for. */
struct c_name {
    const struct ctype *type;
    struct value value;
    const char *enumerators; /* of the script's own enum */
};

static struct c_name *c_name(struct translator *translator, const char *name) {
    struct c_name *found = dictionary_get(&translator->c_names, name);
    if (!found)
        dictionary_put(translator->arena, &translator->c_names, name,
                       found = arena_new(translator->arena, struct c_name));
    return found;
}

static const struct ctype *no_type(struct translator *translator, struct location location, const char *why) {
    reject(translator, location, "%s", why);
    return NULL;
}

/* The types that need no BTF are made here, so that a script without kernel probes starts without reading it.
 */
static struct image *own_image(struct translator *translator) {
    struct image **image = target_memory(translator->probes->target, "bpftrace's types", sizeof *image);
    return *image ? *image : (*image = image_new(translator->probes->target, "the script"));
}

static const struct ctype *sized_integer(struct translator *translator, const char *name) {
    if (fnmatch("@(?(u)int|?(__)[us])@(8|16|32|64)?(_t)", name, FNM_EXTMATCH) != 0)
        return NULL;
    long bits = strtol(name + strcspn(name, "1368"), NULL, 10);
    const char *word = bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
    return basic_type(own_image(translator), TEXT("%s %s", strchr(name, 'u') ? "unsigned" : "signed", word));
}

const struct ctype *find_c_type(struct translator *translator, const char *name) {
    struct c_name *known = c_name(translator, name);
    const char *why;
    if (!known->type && !(known->type = sized_integer(translator, name)) &&
        !(known->type = basic_type(own_image(translator), name)))
        known->type = target_find_type(translator->probes->target, NULL, name, "kernel", &why);
    return known->type;
}

static uint64_t alignment_of(const struct ctype *type, unsigned depth) {
    if (type->kind == CTYPE_ARRAY)
        return alignment_of(ctype_target(type), depth);
    if (type->kind != CTYPE_STRUCT && type->kind != CTYPE_UNION)
        return MAX(type->size, 1);
    uint64_t widest = 1;
    cmember_list members = depth < MOST_NESTED_TYPES ? ctype_members(type) : (cmember_list){0};
    for (size_t i = 0; i < members.count && widest < sizeof(uint64_t); i++) {
        const struct cmember *member = &members.items[i];
        uint64_t own = alignment_of(member->type, depth + 1);
        if (type->size % own || (!member->bit_size && member->bit_offset % (8 * own)))
            return 1; /* it is packed */
        widest = MAX(widest, own);
    }
    return widest;
}

/* A struct is named before its members are read, so that they can point to it. */
static struct type_record *own_record(struct translator *translator, const char *name) {
    struct type_record *record =
        type_record_new(own_image(translator), *name == 'u' ? CTYPE_UNION : CTYPE_STRUCT, 0, name);
    if (strchr(name, ' '))
        c_name(translator, name)->type = &record->type;
    return record;
}

static const struct ctype *lay_out(struct translator *translator, const struct term *definition) {
    struct type_record *record = own_record(translator, definition->text);
    cmember_list members = {0};
    uint64_t end = 0, widest = 1; /* in bits and in bytes */
    vector_each (part, &definition->parts) {
        struct cmember member = {.name = (*part)->text, .type = c_type_of(translator, PART(*part, 0))};
        if (!member.type)
            return NULL;
        bool is_bit_field = PART(*part, 1);
        uint64_t bits =
            is_bit_field ? (uint64_t)constant_number(translator, PART(*part, 1)) : 8 * member.type->size;
        if (member.type == &record->type || bits > 8 * member.type->size || end / 8 > MOST_TYPE_BYTES ||
            (is_bit_field && member.type->kind != CTYPE_INTEGER))
            return no_type(translator, (*part)->location, "this member cannot be laid out");
        uint64_t alignment = definition->number ? 1 : alignment_of(member.type, 0), unit = 8 * alignment;
        bool stays = is_bit_field && bits && (definition->number || end / unit == (end + bits - 1) / unit);
        member.bit_offset = record->type.kind == CTYPE_UNION ? 0 : stays ? end : roundup(end, unit);
        member.bit_size = is_bit_field ? (unsigned)bits : 0;
        end = MAX(end, member.bit_offset + bits);
        if (is_bit_field && !*member.name)
            continue;
        widest = MAX(widest, alignment);
        vector_push(translator->arena, &members, member);
    }
    record->members = members;
    record->type.size = roundup(end, 8 * widest) / 8;
    return &record->type;
}

static const struct ctype *declare_enum(struct translator *translator, const struct term *definition) {
    struct type_record *record =
        type_record_new(own_image(translator), CTYPE_INTEGER, sizeof(int), definition->text);
    struct type *type = arena_copy(translator->arena, &uint64_type, sizeof *type);
    const char *list = "";
    int64_t number = 0;
    vector_each (part, &definition->parts) {
        number = PART(*part, 0) ? constant_number(translator, PART(*part, 0)) : number;
        record->type.is_signed |= number < 0;
        c_name(translator, (*part)->text)->value = number_value(translator, type, number);
        list = TEXT("%s %s=%" PRId64, list, (*part)->text, number);
        number = (int64_t)((uint64_t)number + 1);
    }
    type->is_signed = record->type.is_signed;
    type->detail = quoted_text(translator->arena, list + 1);
    record->type.is_enum = strchr(definition->text, ' ');
    *c_name(translator, definition->text) =
        (struct c_name){.type = &record->type, .enumerators = type->detail};
    return &record->type;
}

static const struct ctype *array_type(struct translator *translator, const struct term *term) {
    const struct ctype *element = c_type_of(translator, PART(term, 0));
    uint64_t count = PART(term, 1) ? (uint64_t)constant_number(translator, PART(term, 1)) : 0;
    if (!element)
        return NULL;
    if (count > MOST_TYPE_BYTES / MAX(element->size, 1))
        return no_type(translator, term->location, "this array is too large");
    struct type_record *array =
        type_record_new(own_image(translator), CTYPE_ARRAY, count * element->size, NULL);
    array->target = element;
    array->type.element_count = count;
    return &array->type;
}

static const struct ctype *c_type_of_value(struct translator *translator, const struct term *term) {
    const struct type *type = type_named(translator, term, 0);
    if (type && type->ctype)
        return type->kind == KIND_POINTER ? ctype_pointer_to(type->ctype) : type->ctype;
    if (type && is_number(type))
        return find_c_type(translator, type_name(translator, type));
    return no_type(translator, term->location, "this has no type of C");
}

const struct ctype *c_type_of(struct translator *translator, const struct term *term) {
    const struct argument *argument =
        term->kind == TERM_TYPE || term->kind == TERM_NAME ? look_up(translator->scope, term->text) : NULL;
    if (argument) {
        struct scope *own = translator->scope;
        translator->scope = argument->scope;
        const struct ctype *type = c_type_of(translator, argument->term);
        translator->scope = own;
        return type;
    }
    if (term->kind == TERM_STRUCT || term->kind == TERM_ENUM) {
        /* Each declarator refers to the same definition. */
        struct c_name *made = c_name(translator, TEXT("%p", (const void *)term));
        return made->type
                   ? made->type
                   : (made->type = (term->kind == TERM_ENUM ? declare_enum : lay_out)(translator, term));
    }
    if (term->kind == TERM_ARRAY_TYPE)
        return array_type(translator, term);
    if (term->kind == TERM_POINTER_TYPE) {
        /* A struct may point to one that is declared later, or never. */
        const struct term *target = PART(term, 0);
        if (!translator->scope && target->kind == TERM_TYPE &&
            strncmp(target->text, "struct ", strlen("struct ")) == 0 &&
            !find_c_type(translator, target->text))
            own_record(translator, target->text);
        const struct ctype *type = c_type_of(translator, target);
        return type ? ctype_pointer_to(type) : NULL;
    }
    if (term->kind != TERM_TYPE && term->kind != TERM_NAME)
        return c_type_of_value(translator, term);
    const char *why = NULL;
    const struct ctype *type = find_c_type(translator, term->text);
    if (!type && !translator->pass.error.text &&
        !target_find_type(translator->probes->target, NULL, term->text, "kernel", &why))
        reject(translator, term->location, "%s", why);
    return type;
}

void declare_c(struct translator *translator, const struct term *declaration) {
    if (declaration->kind == TERM_DECLARATION)
        c_name(translator, declaration->text)->type = c_type_of(translator, PART(declaration, 0));
    else
        c_type_of(translator, declaration);
}

static const char *enumerators_of(struct translator *translator, const char *name) {
    const char *own = c_name(translator, name)->enumerators;
    if (own || strncmp(name, "enum ", strlen("enum ")) != 0 || strchr(name, '{') || !name[strlen("enum ")])
        return own;
    return TEXT("__enumerators(\"%s\", \"\")", name + strlen("enum "));
}

const struct type *type_of_c(struct translator *translator, const struct ctype *ctype,
                             enum address_space space) {
    struct type type = {.kind = KIND_INTEGER, .size = (unsigned)ctype->size, .is_signed = ctype->is_signed};
    if (ctype->kind == CTYPE_POINTER) {
        /* A struct that was only declared may have got its definition since, in the script or in a module. */
        const struct ctype *target = ctype_target(ctype);
        const struct ctype *later =
            target->kind == CTYPE_STRUCT && !target->size && !image_is_user_space(target->image)
                ? c_name(translator, ctype_name(target))->type
                : NULL;
        type = (struct type){KIND_POINTER, 8, .space = space, .ctype = later ? later : target};
    } else if (ctype->kind != CTYPE_INTEGER || ctype->size > 8) {
        type = (struct type){KIND_OBJECT, type.size, .space = space, .ctype = ctype};
    } else if (is_one_of(ctype_name(ctype), "bool _Bool")) {
        return &boolean_type;
    } else if (ctype->is_enum && !image_is_user_space(ctype->image)) {
        type.detail = enumerators_of(translator, ctype_name(ctype));
    }
    return new_type(translator, type);
}

bool names_type(struct translator *translator, const struct term *term) {
    const struct argument *argument = term->kind == TERM_NAME ? look_up(translator->scope, term->text) : NULL;
    if (argument)
        return argument->term->kind >= TERM_TYPE;
    return term->kind >= TERM_TYPE || (term->kind == TERM_NAME && (c_name(translator, term->text)->type ||
                                                                   fnmatch("*_t", term->text, 0) == 0));
}

const struct type *type_named(struct translator *translator, const struct term *term, unsigned size) {
    if (term->kind == TERM_TYPEOF)
        return type_named(translator, PART(term, 0), size);
    if (!names_type(translator, term)) {
        size_t start = translator->pass.lines.count;
        const struct type *type = value_of_term(translator, term).type;
        take_lines(translator, start);
        return type;
    }
    const struct term *base = term->kind == TERM_ARRAY_TYPE ? PART(term, 0) : term;
    if (base->kind == TERM_TYPE && strcmp(base->text, "string") == 0)
        return &string_type;
    const struct ctype *ctype = c_type_of(translator, term);
    if (ctype && ctype->kind == CTYPE_ARRAY && !ctype->size && ctype_target(ctype)->size &&
        term->kind == TERM_ARRAY_TYPE) {
        struct type_record *array = (struct type_record *)ctype; /* array_type() has just made it */
        array->type.element_count = size / ctype_target(ctype)->size;
        array->type.size = size;
    }
    return ctype ? type_of_c(translator, ctype, SPACE_ANY) : NULL;
}

static struct value kernel_constant(struct translator *translator, const char *name) {
    struct target *target = translator->probes->target;
    const char *expansion = target_find_macro(target, name);
    if (expansion)
        return value_of_term(translator, bpftrace_parse_expression(translator->syntax, expansion));
    if (is_one_of(name, "HZ PAGE_MASK PAGE_SHIFT PAGE_SIZE"))
        return typed(&uint64_type, TEXT("@const(\"%s\")", name));
    int64_t number;
    const char *tag = btf_find_enumerator(target_kernel(target), name, &number);
    if (!tag && !target_find_enumerator(target, name, &number))
        return (struct value){0};
    struct type type = {KIND_INTEGER, 8, .is_signed = number < 0};
    type.detail = tag && *tag ? enumerators_of(translator, TEXT("enum %s", tag))
                              : TEXT("\"%s=%" PRId64 "\"", name, number);
    return number_value(translator, new_type(translator, type), number);
}

bool find_c_constant(struct translator *translator, const char *name, struct value *value) {
    struct c_name *known = c_name(translator, name);
    if (!known->value.type)
        known->value = kernel_constant(translator, name);
    if (!known->value.type)
        known->value = no_value;
    *value = known->value;
    return value->type != &none_type;
}
