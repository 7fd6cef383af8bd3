/* The ground that the translator stands on: its lines of output, names, types and values. */
#include "compiler/bpftrace/translator.h"

#include "compiler/syntax/library.h"
#include "compiler/syntax/limits.h"
#include "compiler/syntax/print.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_TEXT_BYTES = 64 * MAX_SCRIPT_BYTES, /* in all passes together */
    MOST_LEAVES = 1024,
    MOST_TYPE_DEPTH = 32,
};

const struct type unknown_type = {.kind = KIND_UNKNOWN, .size = 8, .is_signed = true, .is_flexible = true};
const struct type none_type = {.kind = KIND_NONE};
const struct type boolean_type = {.kind = KIND_BOOLEAN, .size = 1};
const struct type string_type = {.kind = KIND_STRING};
const struct type int64_type = {.kind = KIND_INTEGER, .size = 8, .is_signed = true};
const struct type uint64_type = {.kind = KIND_INTEGER, .size = 8};
const struct type uint32_type = {.kind = KIND_INTEGER, .size = 4};
const struct value no_value = {.type = &none_type, .text = "0"};

const char *text_of(struct translator *translator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(translator->arena, format, arguments);
    va_end(arguments);
    translator->text_bytes += strlen(text) + 1;
    if (translator->text_bytes > MOST_TEXT_BYTES)
        fail_at(translator->syntax->diagnostics, translator->statement,
                "the script is too large to translate");
    return text;
}

void add_line(struct translator *translator, const char *text) {
    vector_push(translator->arena, &translator->pass.lines, (struct line){text, translator->statement});
}

line_list take_lines(struct translator *translator, size_t start) {
    line_list *lines = &translator->pass.lines, taken = {0};
    for (size_t i = start; i < lines->count; i++)
        vector_push(translator->arena, &taken, lines->items[i]);
    translator->text_bytes += taken.count * sizeof(struct line);
    lines->count = start;
    return taken;
}

void add_lines(struct translator *translator, line_list lines) {
    vector_each (line, &lines)
        vector_push(translator->arena, &translator->pass.lines, *line);
}

struct value reject(struct translator *translator, struct location location, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!translator->pass.error.text)
        translator->pass.error =
            (struct line){arena_vprintf(translator->arena, format, arguments),
                          is_library_location(location) ? translator->statement : location};
    va_end(arguments);
    return typed(&unknown_type, "0");
}

/* Spaces separate the alternatives. */
bool is_one_of(const char *text, const char *alternatives) {
    for (size_t length; *alternatives; alternatives += length + (alternatives[length] == ' ')) {
        length = strcspn(alternatives, " ");
        if (strncmp(text, alternatives, length) == 0 && !text[length])
            return true;
    }
    return false;
}

static bool is_taken(struct translator *translator, const struct dictionary *names, const char *name) {
    return dictionary_get(names, name) || dictionary_get(&translator->global_names, name) ||
           is_one_of(name,
                     "break catch continue delete else for foreach function global if in limit next private "
                     "probe return try while") ||
           library_find(translator->syntax->library, LIBRARY_GLOBAL, name).count;
}

const char *new_name(struct translator *translator, struct dictionary *names, const char *wanted) {
    char *base = arena_alloc(translator->arena, strlen(wanted) + sizeof "map"), *end = base;
    for (wanted += strspn(wanted, "$@_0123456789"); *wanted; wanted++)
        if (*wanted != '_' || (wanted[1] && wanted[1] != '_'))
            *end++ = *wanted;
    if (end == base)
        memcpy(base, "map", sizeof "map");
    /* Each name has the count of those that were made from it, so that the next is found at once. */
    size_t *count = dictionary_get(names, base), own_count = 0;
    count = count ? count : &own_count;
    const char *name = base;
    while (is_taken(translator, names, name))
        name = TEXT("%s_%zu", base, ++*count + 1);
    dictionary_put(translator->arena, names, name, arena_new(translator->arena, size_t));
    return name;
}

const struct type *new_type(struct translator *translator, struct type type) {
    translator->text_bytes += sizeof type;
    return arena_copy(translator->arena, &type, sizeof type);
}

const struct type *integer_type(struct translator *translator, unsigned size, bool is_signed) {
    return new_type(translator, (struct type){.kind = KIND_INTEGER, .size = size, .is_signed = is_signed});
}

bool is_number(const struct type *type) {
    return type->kind <= KIND_POINTER;
}

bool is_text(const struct type *type) {
    return type->kind >= KIND_STRING && type->kind <= KIND_STACK;
}

bool has_parts(const struct type *type) {
    return type->kind >= KIND_TUPLE && type->kind <= KIND_ARRAY;
}

const char *type_name(struct translator *translator, const struct type *type) {
    static const char *const names[] = {[KIND_BOOLEAN] = "bool",
                                        [KIND_STRING] = "string",
                                        [KIND_BUFFER] = "buffer",
                                        [KIND_NONE] = "no value"};
    if (type->kind <= KIND_INTEGER)
        return TEXT("%sint%u", type->is_signed ? "" : "u", 8 * type->size);
    if (type->ctype)
        return TEXT("%s%s", ctype_name(type->ctype), type->kind == KIND_POINTER ? " *" : "");
    if (type->kind == KIND_FILTERED || type->kind == KIND_STACK)
        return type->detail;
    const char *parts = NULL;
    vector_each (part, &type->parts)
        parts = TEXT("%s%s%s", parts ? parts : "", parts ? ", " : "", type_name(translator, part->type));
    return has_parts(type) ? TEXT("(%s)", parts ? parts : "") : names[type->kind];
}

static bool is_same_text(const char *first, const char *second) {
    return first && second ? strcmp(first, second) == 0 : first == second;
}

static void join_integers(struct type *common, const struct type *first, const struct type *second) {
    const struct type *unsigned_one = first->is_signed ? second : first;
    common->is_flexible = first->is_flexible && second->is_flexible;
    common->is_signed = common->is_flexible || (first->is_signed && !first->is_flexible) ||
                        (second->is_signed && !second->is_flexible);
    if (common->is_signed && !unsigned_one->is_signed)
        common->size = MAX(common->size, MIN(8, 2 * unsigned_one->size));
    if (!is_same_text(first->detail, second->detail))
        common->detail = NULL;
}

const struct type *common_type(struct translator *translator, const struct type *first,
                               const struct type *second) {
    if (first == second || first->kind == KIND_UNKNOWN || second->kind == KIND_UNKNOWN)
        return second->kind == KIND_UNKNOWN ? first : second;
    /* Older releases had no type for truth values, and took 0 for a pointer. */
    if (first->kind != second->kind && is_number(first) && is_number(second))
        return first->kind == KIND_POINTER || second->kind == KIND_BOOLEAN ? first : second;
    if (first->kind != second->kind || first->parts.count != second->parts.count ||
        (first->ctype && strcmp(ctype_name(first->ctype), ctype_name(second->ctype)) != 0) ||
        (first->kind != KIND_INTEGER && !is_same_text(first->detail, second->detail)))
        return NULL;
    struct type common = *first;
    common.size = MAX(first->size, second->size);
    common.space = first->space == second->space ? first->space : SPACE_ANY;
    if (first->kind == KIND_INTEGER)
        join_integers(&common, first, second);
    bool is_first = common.size == first->size && common.space == first->space &&
                    common.detail == first->detail && common.is_signed == first->is_signed &&
                    common.is_flexible == first->is_flexible;
    common.parts.items = arena_array(translator->arena, struct type_part, common.parts.count + 1);
    for (size_t i = 0; i < common.parts.count; i++) {
        struct type_part own = first->parts.items[i], other = second->parts.items[i];
        common.parts.items[i] = (struct type_part){own.name, common_type(translator, own.type, other.type)};
        if (!common.parts.items[i].type || !is_same_text(own.name, other.name))
            return NULL;
        is_first &= common.parts.items[i].type == own.type;
    }
    return is_first ? first : new_type(translator, common);
}

void widen(struct translator *translator, struct slot_type *slot, const struct type *type,
           struct location location) {
    const struct type *common = common_type(translator, slot->type, type);
    if (type->kind == KIND_NONE)
        reject(translator, location, "this gives no value");
    else if (!common)
        reject(translator, location, "%s is %s here, but %s elsewhere", slot->name,
               type_name(translator, type), type_name(translator, slot->type));
    else if (slot->is_declared && type->kind == KIND_INTEGER &&
             type->size > slot->type->size << type->is_flexible)
        reject(translator, location, "%s does not fit in %s, which is %s", type_name(translator, type),
               slot->name, type_name(translator, slot->type));
    else if (!slot->is_declared && common != slot->type) {
        slot->type = common;
        translator->has_changed = true;
    }
}

struct value typed(const struct type *type, const char *text) {
    return (struct value){.type = type, .text = text};
}

struct value number_value(struct translator *translator, const struct type *type, int64_t number) {
    return (struct value){.type = type,
                          .text = number < 0 ? TEXT("(%" PRId64 ")", number) : TEXT("%" PRId64, number),
                          .is_constant = true,
                          .fits_int = number == (int32_t)number,
                          .number = number};
}

/* A literal has the smallest signed type that holds it. */
struct value literal_number(struct translator *translator, int64_t number, bool is_negative) {
    unsigned size = number == (int8_t)number    ? 1
                    : number == (int16_t)number ? 2
                    : number == (int32_t)number ? 4
                                                : 8;
    struct type type = {.kind = KIND_INTEGER, .size = size, .is_signed = true, .is_flexible = number >= 0};
    return number_value(translator, number < 0 && !is_negative ? &uint64_type : new_type(translator, type),
                        number);
}

struct value literal_string(struct translator *translator, const char *string) {
    translator->pass.longest_string = MAX(translator->pass.longest_string, (int64_t)strlen(string));
    return (struct value){.type =
                              new_type(translator, (struct type){KIND_STRING, .size = strlen(string) + 1}),
                          .text = TEXT("%s", quoted_text(translator->arena, string)),
                          .is_constant = true,
                          .string = string};
}

/* Counts each part once for every level that holds it, so the limit bounds the depth too. */
static size_t weight_of(const struct type *type, size_t depth) {
    size_t weight = depth > MOST_TYPE_DEPTH ? MOST_LEAVES + 1 : 1;
    vector_each (part, &type->parts)
        weight += weight > MOST_LEAVES ? 0 : weight_of(part->type, depth + 1);
    return weight;
}

struct value composite(struct translator *translator, enum type_kind kind, value_list parts,
                       const char **names) {
    struct type type = {.kind = kind};
    unsigned widest = 1;
    for (size_t i = 0; i < parts.count; i++) {
        const struct type *own = parts.items[i].type;
        unsigned alignment = is_text(own) || own->kind == KIND_NONE ? 1 : has_parts(own) ? 8 : own->size;
        alignment = kind == KIND_ARRAY ? 1 : MAX(alignment, 1);
        widest = MAX(widest, alignment);
        type.size = roundup(type.size, alignment) + own->size;
        vector_push(translator->arena, &type.parts, (struct type_part){names ? names[i] : NULL, own});
    }
    type.size = roundup(type.size, widest);
    if (weight_of(&type, 0) > MOST_LEAVES)
        return reject(translator, translator->statement, "a value can have at most %d parts, nested %d deep",
                      MOST_LEAVES, MOST_TYPE_DEPTH);
    return (struct value){.type = new_type(translator, type), .parts = parts};
}

struct value stored(struct translator *translator, const struct type *type, const char *name,
                    const char *keys) {
    struct value value = {.type = type, .text = has_parts(type) ? NULL : TEXT("%s%s", name, keys)};
    for (size_t i = 0; i < type->parts.count; i++)
        vector_push(translator->arena, &value.parts,
                    stored(translator, type->parts.items[i].type, TEXT("%s__%zu", name, i), keys));
    return value;
}

struct value zero_of(struct translator *translator, const struct type *type) {
    struct value value = {.type = type, .text = has_parts(type) ? NULL : is_text(type) ? "\"\"" : "0"};
    vector_each (part, &type->parts)
        vector_push(translator->arena, &value.parts, zero_of(translator, part->type));
    return value;
}

static void add_leaves(struct arena *arena, value_list *leaves, const struct value *value) {
    if (!has_parts(value->type))
        vector_push(arena, leaves, *value);
    vector_each (part, &value->parts)
        add_leaves(arena, leaves, part);
}

value_list leaves_of(struct translator *translator, struct value value) {
    value_list leaves = {0};
    add_leaves(translator->arena, &leaves, &value);
    translator->text_bytes += leaves.count * sizeof value;
    return leaves;
}

const char *joined_leaves(struct translator *translator, struct value value) {
    value_list leaves = leaves_of(translator, value);
    const char *text = "";
    vector_each (leaf, &leaves)
        text = TEXT("%s%s%s", text, *text ? ", " : "", leaf->text);
    return text;
}

void copy_value(struct translator *translator, struct value to, struct value from) {
    value_list targets = leaves_of(translator, to), sources = leaves_of(translator, from);
    for (size_t i = 0; i < targets.count && i < sources.count; i++)
        LINE("%s = %s;", targets.items[i].text, sources.items[i].text);
}

static bool is_cheap_and_steady(const char *text) {
    const char *end = text + strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$");
    return !*end || is_one_of(text, "tid() pid() cpu() execname() task_current()");
}

static struct value keep(struct translator *translator, struct value value, bool is_forced) {
    if (has_parts(value.type)) {
        value_list parts = {0};
        vector_each (part, &value.parts)
            vector_push(translator->arena, &parts, keep(translator, *part, is_forced));
        value.parts = parts;
    } else if (!value.is_constant && value.type->kind != KIND_NONE &&
               (is_forced || !is_cheap_and_steady(value.text))) {
        const char *name = new_name(translator, &translator->local_names, "value");
        LINE("%s = %s;", name, value.text);
        value.text = name;
        value.path = NULL;
    }
    return value;
}

struct value saved(struct translator *translator, struct value value) {
    return keep(translator, value, true);
}

struct value pinned(struct translator *translator, struct value value) {
    return keep(translator, value, false);
}

struct value narrowed(struct translator *translator, struct value value, const struct type *type) {
    const struct type *own = value.type;
    unsigned unused = 64 - 8 * type->size;
    if (type->size >= 8 && value.is_constant)
        return number_value(translator, type, value.number);
    if (value.is_constant) {
        uint64_t raised = (uint64_t)value.number << unused;
        return number_value(translator, type,
                            type->is_signed ? (int64_t)raised >> unused : (int64_t)(raised >> unused));
    }
    bool fits = type->size >= 8 ||
                (value.fits_int && type->size == 4 && (type->is_signed || !own->is_signed)) ||
                (own->is_signed == type->is_signed ? own->size <= type->size
                                                   : !own->is_signed && own->size < type->size);
    struct value result =
        typed(type, fits              ? value.text
                    : type->is_signed ? TEXT("bt_int%u(%s)", 8 * type->size, value.text)
                                      : TEXT("(%s & %" PRIu64 ")", value.text, UINT64_MAX >> unused));
    result.fits_int = fits && value.fits_int;
    return result;
}
