/* Turns each map into the globals that a script of tapster's own would use, so that the compiler can give
 * them the cheapest storage.
 *
 * A count or a sum is a number that handlers only add to, and the other aggregations are statistics. A tuple
 * has one key, or one array of values, for each part. A map without keys is a scalar, and __writes_NAME says
 * whether it has a value. A statistic cannot be empty, so __zeroed_NAME holds the keys that zero() has left.
 */
#include "compiler/bpftrace/translator.h"

#include "compiler/abi/table.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_HIST_BITS = 5,
    MOST_LHIST_BUCKETS = 1000
};

struct map *map_named(struct translator *translator, const char *name, struct location location) {
    struct map *map = look_up(translator->scope, name);
    if (map || (map = dictionary_get(&translator->maps_by_name, name)))
        return map;
    map = arena_new(translator->arena, struct map);
    *map = (struct map){.name = name,
                        .global = new_name(translator, &translator->global_names, name),
                        .location = location,
                        .key = {TEXT("the key of %s", name), &unknown_type},
                        .value = {name, &unknown_type}};
    dictionary_put(translator->arena, &translator->maps_by_name, name, map);
    vector_push(translator->arena, &translator->maps, map);
    translator->has_changed = true;
    return map;
}

struct map *whole_map(struct translator *translator, const struct term *term) {
    struct scope *own = translator->scope;
    for (const struct argument *argument;
         term->kind == TERM_NAME && (argument = look_up(translator->scope, term->text));) {
        term = argument->term;
        translator->scope = argument->scope;
    }
    struct map *map = term->kind == TERM_MAP && !term->parts.count
                          ? map_named(translator, term->text, term->location)
                          : NULL;
    translator->scope = own;
    if (map && !map->is_assigned)
        reject(translator, term->location, "%s is never assigned", map->name);
    return map;
}

static void raise_flag(struct translator *translator, bool *flag) {
    translator->has_changed |= !*flag;
    *flag = true;
}

struct element_of_map element_with_keys(struct translator *translator, struct map *map, const term_list *keys,
                                        struct location location, bool is_used_twice) {
    if (keys->count ? map->has_no_keys : map->has_keys)
        reject(translator, location, "%s is used both with and without keys", map->name);
    else
        raise_flag(translator, keys->count ? &map->has_keys : &map->has_no_keys);
    if (!keys->count)
        return (struct element_of_map){map, ""};
    value_list parts = operands(translator, keys, 0);
    vector_each (part, &parts)
        *part = loaded(translator, *part, location);
    struct value key = parts.count == 1 ? parts.items[0] : composite(translator, KIND_TUPLE, parts, NULL);
    widen(translator, &map->key, key.type, location);
    size_t count = leaves_of(translator, key).count;
    if (!count || count > MAX_KEYS)
        reject(translator, location, "a key can have from 1 to %d numbers and strings", MAX_KEYS);
    return (struct element_of_map){
        map, TEXT("[%s]", joined_leaves(translator, is_used_twice ? pinned(translator, key) : key))};
}

static bool has_zeroed_keys(const struct map *map) {
    return map->is_zeroed &&
           (map->aggregation >= HOLDS_MIN || (map->aggregation == HOLDS_COUNT && !map->has_keys));
}

static bool counts_writes(const struct map *map) {
    return !map->has_keys && (map->aggregation == HOLDS_PLAIN || map->aggregation == HOLDS_SUM);
}

string_list globals_of(struct translator *translator, const struct map *map) {
    string_list names = {0};
    value_list leaves = leaves_of(translator, stored(translator, map->value.type, map->global, ""));
    vector_each (leaf, &leaves)
        vector_push(translator->arena, &names, leaf->text);
    if (!leaves.count)
        vector_push(translator->arena, &names, map->global);
    if (counts_writes(map) || has_zeroed_keys(map))
        vector_push(translator->arena, &names,
                    TEXT(counts_writes(map) ? "__writes_%s" : "__zeroed_%s", map->global));
    return names;
}

/* Statistics and sorting take numbers as signed. Flipping the top bit makes that order the unsigned one. */
static bool needs_flip(const struct map *map) {
    return map->value.type->size == 8 && !map->value.type->is_signed && map->value.type->kind == KIND_INTEGER;
}

static struct value total_of(struct translator *translator, struct element_of_map element) {
    const char *own = TEXT("%s%s", element.map->global, element.keys);
    return typed(element.map->value.type, TEXT("(@count(%s) ? @__wrapped_sum(%s) : 0)", own, own));
}

static struct value average_of(struct translator *translator, struct element_of_map element) {
    struct value total = total_of(translator, element);
    return typed(total.type, TEXT("bt_%saverage(%s, @count(%s%s))", total.type->is_signed ? "" : "unsigned_",
                                  total.text, element.map->global, element.keys));
}

struct value element_value(struct translator *translator, struct element_of_map element) {
    const struct map *map = element.map;
    const struct type *type = map->value.type;
    if (map->aggregation < HOLDS_MIN)
        return stored(translator, type, map->global, element.keys);
    const char *own = TEXT("%s%s", map->global, element.keys), *count = TEXT("@count(%s)", own);
    if (map->aggregation == HOLDS_MIN || map->aggregation == HOLDS_MAX) {
        const char *extreme = TEXT("@%s(%s)", map->aggregation == HOLDS_MIN ? "min" : "max", own);
        return typed(type,
                     TEXT("(%s ? %s : 0)", count, needs_flip(map) ? TEXT("bt_flip(%s)", extreme) : extreme));
    }
    if (map->aggregation == HOLDS_AVG)
        return average_of(translator, element);
    struct value parts[] = {typed(&uint64_type, count), average_of(translator, element),
                            total_of(translator, element)};
    return composite(translator, KIND_RECORD,
                     (value_list){arena_copy(translator->arena, parts, sizeof parts), 3, 3},
                     (const char *[]){"count", "average", "total"});
}

struct value read_element(struct translator *translator, struct element_of_map element,
                          struct location location) {
    if (element.map->aggregation > HOLDS_AVG)
        return reject(translator, location, "the values of %s can only be printed, with print(%s)",
                      element.map->name, element.map->name);
    return element_value(translator, element);
}

static void note_assignment(struct translator *translator, struct map *map, enum aggregation aggregation,
                            const int64_t shape[3], struct location location) {
    if (!map->is_assigned) {
        map->aggregation = aggregation;
        memcpy(map->shape, shape, sizeof map->shape);
    }
    raise_flag(translator, &map->is_assigned);
    if (map->aggregation != aggregation || memcmp(map->shape, shape, sizeof map->shape) != 0)
        reject(translator, location, "%s is given another kind of value elsewhere", map->name);
    map->changes++;
    if (counts_writes(map))
        LINE("__writes_%s++;", map->global);
}

void write_element(struct translator *translator, struct element_of_map element, struct value value,
                   struct location location) {
    widen(translator, &element.map->value, value.type, location);
    copy_value(translator, stored(translator, element.map->value.type, element.map->global, element.keys),
               value);
    note_assignment(translator, element.map, HOLDS_PLAIN, (int64_t[3]){0}, location);
}

void add_to_element(struct translator *translator, struct element_of_map element, enum operator_kind op,
                    struct value amount, struct location location) {
    struct map *map = element.map;
    /* The operator is applied to 0, which scales the amount if the map holds pointers. */
    struct value before =
        is_number(map->value.type) ? typed(map->value.type, "0") : zero_of(translator, map->value.type);
    struct value change = apply_operator(translator, op, before, amount, location);
    widen(translator, &map->value, change.type, location);
    if (change.type->kind == KIND_POINTER)
        LINE("%s%s += %s;", map->global, element.keys, change.text);
    else if (is_number(amount.type))
        LINE("%s%s %s= %s;", map->global, element.keys, operator_text(op), amount.text);
    note_assignment(translator, map, HOLDS_PLAIN, (int64_t[3]){0}, location);
}

static const char *mistake_in_shape(enum aggregation aggregation, const int64_t shape[3]) {
    if (aggregation == HOLDS_HIST && (shape[0] < 0 || shape[0] > MOST_HIST_BITS))
        return "the second argument of hist is from 0 to 5";
    if (aggregation != HOLDS_LHIST)
        return NULL;
    if (shape[0] < 0 || shape[2] < 1 || shape[1] < shape[0] || shape[2] > shape[1] - shape[0])
        return "lhist needs a range that starts at 0 or above, and a step from 1 to the size of the range";
    return (shape[1] - shape[0]) / shape[2] > MOST_LHIST_BUCKETS ? "lhist can have at most 1000 buckets"
                                                                 : NULL;
}

static const struct {
    const char *name;
    size_t least, most; /* arguments */
} map_functions[] = {
    [HOLDS_COUNT] = {"count", 0, 0}, [HOLDS_SUM] = {"sum", 1, 1},     [HOLDS_MIN] = {"min", 1, 1},
    [HOLDS_MAX] = {"max", 1, 1},     [HOLDS_AVG] = {"avg", 1, 1},     [HOLDS_STATS] = {"stats", 1, 1},
    [HOLDS_HIST] = {"hist", 1, 2},   [HOLDS_LHIST] = {"lhist", 4, 4},
};

enum aggregation aggregation_of(const struct translator *translator, const struct term *call) {
    if (call->kind != TERM_CALL || dictionary_get(&translator->macros, call->text))
        return HOLDS_PLAIN;
    enum aggregation aggregation = HOLDS_LHIST;
    while (aggregation && strcmp(call->text, map_functions[aggregation].name) != 0)
        aggregation--;
    return aggregation;
}

void aggregate(struct translator *translator, const struct term *target, const struct term *call) {
    enum aggregation aggregation = aggregation_of(translator, call);
    size_t count = call->parts.count;
    bool suits = count >= map_functions[aggregation].least && count <= map_functions[aggregation].most;
    int64_t shape[3] = {0};
    for (size_t i = 1; suits && i < count; i++)
        shape[i - 1] = constant_number(translator, PART(call, i));
    const char *mistake =
        suits ? mistake_in_shape(aggregation, shape)
              : TEXT("%s cannot take %zu argument%s", call->text, count, count == 1 ? "" : "s");
    if (mistake) {
        reject(translator, call->location, "%s", mistake);
        return;
    }

    struct map *map = map_named(translator, target->text, target->location);
    struct value sample =
        call->parts.count ? number_operand(translator, PART(call, 0)) : typed(&uint64_type, "1");
    const char *keys = element_with_keys(translator, map, &target->parts, target->location, false).keys;
    struct type type = {KIND_INTEGER, 8, .is_signed = sample.type->is_signed,
                        .is_flexible = sample.type->is_flexible};
    widen(translator, &map->value, new_type(translator, type), call->location);
    if ((aggregation == HOLDS_MIN || aggregation == HOLDS_MAX) && needs_flip(map))
        sample.text = TEXT("bt_flip(%s)", sample.text);
    if (aggregation == HOLDS_HIST && shape[0])
        sample.text = TEXT("bt_fine_bucket(%s, %" PRId64 ")", sample.text, shape[0]);
    if (aggregation == HOLDS_COUNT)
        LINE("%s%s++;", map->global, keys);
    else
        LINE("%s%s %s %s;", map->global, keys, aggregation == HOLDS_SUM ? "+=" : "<<<", sample.text);
    note_assignment(translator, map, aggregation, shape, call->location);
}

const char *element_exists(struct translator *translator, struct element_of_map element) {
    const struct map *map = element.map;
    string_list globals = globals_of(translator, map);
    if (counts_writes(map))
        return TEXT("(%s != 0)", vector_last(&globals));
    const char *text = NULL;
    for (size_t i = 0; i < globals.count && (!i || has_zeroed_keys(map)); i++) {
        const char *own = map->has_keys ? TEXT("%s in %s", element.keys, globals.items[i])
                          : !i && map->aggregation >= HOLDS_MIN ? TEXT("@count(%s) != 0", map->global)
                                                                : TEXT("%s != 0", globals.items[i]);
        text = text ? TEXT("%s || %s", text, own) : own;
    }
    return TEXT("(%s)", text);
}

void delete_element(struct translator *translator, struct element_of_map element) {
    string_list globals = globals_of(translator, element.map);
    vector_each (global, &globals)
        LINE("delete %s%s;", *global, element.keys);
    element.map->changes++;
}

bool is_new_helper(struct translator *translator, const char *name) {
    if (dictionary_get(&translator->pass.helper_names, name))
        return false;
    dictionary_put(translator->arena, &translator->pass.helper_names, name, translator);
    return true;
}

struct value new_key(struct translator *translator, const struct map *map, struct element_of_map *element) {
    struct value key =
        stored(translator, map->key.type, new_name(translator, &translator->local_names, "key"), "");
    *element = (struct element_of_map){(struct map *)map,
                                       map->has_keys ? TEXT("[%s]", joined_leaves(translator, key)) : ""};
    return key;
}

/* Returns a new array, which is empty at this point of the handler. */
static const char *new_scratch_array(struct translator *translator, const struct map *map) {
    const char *name = TEXT("%s__keys_%zu", map->global, translator->pass.helper_names.count);
    is_new_helper(translator, name);
    vector_push(translator->arena, &translator->pass.helpers,
                (struct line){TEXT("private %s", name), map->location});
    LINE("delete %s;", name);
    return name;
}

static const char *keys_sorted_by(struct translator *translator, const value_list *leaves, size_t column) {
    const char *text = "";
    for (size_t i = 0; i < leaves->count; i++)
        text = TEXT("%s%s%s%s", text, i ? ", " : "", leaves->items[i].text, i == column ? "+" : "");
    return TEXT("[%s]", text);
}

/* A foreach sorts by one column, and keeps ties in their order. So sorting by each key in turn, from the last
 * to the first, sorts by all of them. */
static void open_walk_by_keys(struct translator *translator, const struct map *map, struct value key,
                              const char *array) {
    value_list leaves = leaves_of(translator, key);
    for (size_t column = leaves.count; column-- > 1;) {
        const char *sorted = new_scratch_array(translator, map);
        LINE("foreach (%s in %s) %s[%s] = 1;", keys_sorted_by(translator, &leaves, column), array, sorted,
             joined_leaves(translator, key));
        array = sorted;
    }
    LINE("foreach (%s in %s) {", keys_sorted_by(translator, &leaves, 0), array);
}

void open_walk(struct translator *translator, struct map *map, struct value key, enum walk_order order) {
    static const char *const extractors[] = {
        [HOLDS_MIN] = " @min",   [HOLDS_MAX] = " @max",    [HOLDS_AVG] = " @avg",
        [HOLDS_STATS] = " @avg", [HOLDS_HIST] = " @count", [HOLDS_LHIST] = " @count"};
    string_list globals = globals_of(translator, map);
    struct element_of_map element = {map, TEXT("[%s]", joined_leaves(translator, key))};
    translator->pass.has_loop |= translator->variant && translator->variant->kind > POINT_INTERVAL;
    if (order == WALK_SORTED && !is_number(map->value.type))
        return open_walk_by_keys(translator, map, key, globals.items[0]);
    bool is_one_number = map->aggregation == HOLDS_PLAIN || map->aggregation == HOLDS_SUM;
    bool flips = order == WALK_SORTED && is_one_number && needs_flip(map);
    if (order != WALK_COPY && !has_zeroed_keys(map) && !flips) {
        const char *extractor = extractors[map->aggregation];
        LINE("foreach (%s in %s%s) {", element.keys, globals.items[0],
             order == WALK_SORTED ? TEXT("%s+", extractor ? extractor : "") : "");
        return;
    }
    const char *copy = new_scratch_array(translator, map), *rank = "0";
    if (order == WALK_SORTED && map->aggregation >= HOLDS_HIST)
        rank = TEXT("@count(%s%s)", map->global, element.keys);
    else if (order == WALK_SORTED)
        rank = map->aggregation == HOLDS_STATS ? average_of(translator, element).text
                                               : element_value(translator, element).text;
    for (size_t i = 0; i < globals.count && (!i || has_zeroed_keys(map)); i++)
        LINE("foreach (%s in %s) %s%s = %s;", element.keys, globals.items[i], copy, element.keys,
             order == WALK_SORTED && needs_flip(map) ? TEXT("bt_flip(%s)", rank) : rank);
    LINE("foreach (%s in %s%s) {", element.keys, copy, order == WALK_SORTED ? "+" : "");
}

void zero_map(struct translator *translator, struct map *map) {
    raise_flag(translator, &map->is_zeroed);
    struct element_of_map element;
    struct value key = new_key(translator, map, &element);
    if (!has_zeroed_keys(map)) {
        if (map->has_keys)
            open_walk(translator, map, key, WALK_COPY);
        copy_value(translator, stored(translator, map->value.type, map->global, element.keys),
                   zero_of(translator, map->value.type));
        add_line(translator, map->has_keys ? "}" : "");
    } else if (map->has_keys) {
        LINE("foreach (%s in %s) __zeroed_%s%s = 1; delete %s;", element.keys, map->global, map->global,
             element.keys, map->global);
    } else {
        LINE("__zeroed_%s = %s; delete %s;", map->global, element_exists(translator, element), map->global);
    }
    map->changes++;
}
