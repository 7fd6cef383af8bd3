/* Finds an element of an array by its keys.
 *
 * Routines can do that for any array. But in a kernel handler, the element nearly always exists and is the
 * root of its tree. If the keys are longs and short strings, that case gets inline code. */
#include "compiler/lower/lowering.h"

#include <string.h>

enum {
    MOST_INLINE_LOOKUPS = 16
}; /* in one handler: each costs the verifier some 80 instructions */

struct operand search_table(struct lowering *lowering, enum search search, struct table_at table,
                            const struct operand *keys) {
    static const enum routine_id by_kind[2][2][2] = {
        {{ROUTINE_table_find_long, ROUTINE_table_insert_long},
         {ROUTINE_table_find_string, ROUTINE_table_insert_string}},
        {{ROUTINE_table_find_longs, ROUTINE_table_insert_longs}, {ROUTINE_table_find, ROUTINE_table_insert}},
    };
    bool has_several = table.array->key_count > 1;
    struct instruction call = {.opcode = IR_ROUTINE,
                               .immediate =
                                   by_kind[has_several][table.shape.layout->string_keys != 0][search],
                               .operands = {constant((int64_t)table.shape.ref), table.ref}};
    for (size_t i = 0; has_several && i < table.array->key_count; i++)
        store(lowering, SLOT_FIELD(keys), i * sizeof(word), keys[i]);
    if (!has_several)
        call.operands[2] = keys[0];
    return emit_value(lowering, call);
}

bool may_inline_lookup(struct lowering *lowering) {
    return lowering->block && lowering->own_plan->is_kernel_event && !lowering->plan->options->unoptimized &&
           lowering->inline_lookups++ < MOST_INLINE_LOOKUPS;
}

/* Gives word `index` of a string's text, or 0 if the text ends before that word. The memory after a string's
 * last word may hold anything, so it is masked off. */
static struct operand word_of_text(struct lowering *lowering, struct operand text, struct operand length,
                                   size_t index) {
    if (text.literal) {
        int64_t words[SHORT_KEY_BYTES / sizeof(word)] = {0};
        memcpy(words, text.literal, strnlen(text.literal, sizeof words));
        return constant(words[index]);
    }
    struct operand bytes_short =
        compute(lowering, SUBTRACT, constant((int64_t)(index * sizeof(word))), length);
    struct operand mask = compute(lowering, SHIFT_RIGHT, bytes_short, constant(63));
    return compute(lowering, AND, mask, load(lowering, text, sizeof(struct string) + index * sizeof(word)));
}

struct key_words {
    struct operand values[2 * MAX_KEYS];
    size_t offsets[2 * MAX_KEYS]; /* in an entry */
    size_t count;
    struct operand hash;
};

static void add_key_word(struct key_words *words, struct operand value, size_t offset) {
    words->values[words->count] = value;
    words->offsets[words->count++] = offset;
}

static struct operand mix(struct lowering *lowering, struct operand hash, struct operand value) {
    return compute(lowering, MULTIPLY, compute(lowering, ADD, hash, value),
                   constant((int64_t)HASH_MULTIPLIER));
}

struct operand hash_of_long(struct lowering *lowering, struct operand key) {
    struct operand hash = mix(lowering, constant(0), key);
    return mix(lowering,
               compute(lowering, XOR, compute(lowering, SHIFT_RIGHT_UNSIGNED, hash, constant(32)), hash),
               constant(0));
}

/* Loads the words of the keys, and computes the same hash as runtime/lib/table.c. */
static void read_keys(struct lowering *lowering, const struct variable *array,
                      const struct table_shape *layout, const struct operand *keys, struct key_words *words) {
    struct operand hash = constant(0);
    for (size_t i = 0; i < array->key_count; i++) {
        if (array->keys[i].type != TYPE_STRING) {
            add_key_word(words, keys[i], layout->key_offset[i]);
            hash = mix(lowering, hash, keys[i]);
            continue;
        }
        struct operand length = load(lowering, keys[i], offsetof(struct string, length));
        for (size_t index = 0; index < SHORT_KEY_BYTES / sizeof(word); index++) {
            bool may_have_text = array->keys[i].bound > index * sizeof(word);
            struct operand value =
                may_have_text ? word_of_text(lowering, keys[i], length, index) : constant(0);
            if (may_have_text)
                add_key_word(words, value,
                             layout->key_offset[i] + sizeof(struct string) + index * sizeof(word));
            hash = mix(lowering, hash, value);
        }
    }
    hash = compute(lowering, XOR, compute(lowering, SHIFT_RIGHT_UNSIGNED, hash, constant(32)), hash);
    words->hash = compute(lowering, SHIFT_RIGHT_UNSIGNED, mix(lowering, hash, constant(0)), constant(32));
}

/* Jumps to `missed` if a key is longer than the array's bound, which covers only the keys that the array
 * stores. If that bound fills whole words, the compared words may hold no zero byte, and a longer key would
 * seem to match. */
static void miss_if_too_long(struct lowering *lowering, const struct variable *array,
                             const struct operand *keys, struct block *missed) {
    for (size_t i = 0; i < array->key_count; i++)
        if (array->keys[i].type == TYPE_STRING && array->keys[i].bound <= SHORT_KEY_BYTES &&
            array->keys[i].bound % sizeof(word) == 0)
            jump_if(lowering, ABOVE, load(lowering, keys[i], offsetof(struct string, length)),
                    constant(array->keys[i].bound), missed);
}

/* Jumps to `missed` unless the string keys are short. The compared words of a short key include its zero
 * byte, so it cannot match a longer key. */
static void miss_unless_short(struct lowering *lowering, const struct variable *array,
                              const struct operand *keys, struct block *missed) {
    for (size_t i = 0; i < array->key_count; i++)
        if (array->keys[i].type == TYPE_STRING && array->keys[i].bound > SHORT_KEY_BYTES)
            jump_if(lowering, ABOVE_EQUAL, load(lowering, keys[i], offsetof(struct string, length)),
                    constant(SHORT_KEY_BYTES), missed);
}

struct exit_edge try_root(struct lowering *lowering, struct table_at table, const struct operand *keys,
                          struct exit_edge *if_absent) {
    const struct variable *array = table.array;
    if (!may_inline_lookup(lowering))
        return (struct exit_edge){0};
    struct block *missed = new_block(lowering);
    miss_unless_short(lowering, array, keys, missed);
    struct key_words words = {0};
    read_keys(lowering, array, table.shape.layout, keys, &words);
    struct operand index = compute(lowering, AND, words.hash, constant(table.shape.layout->root_mask));
    struct operand root =
        compute(lowering, ADD, compute(lowering, SHIFT_LEFT, index, constant(2)), table.ref);
    struct operand entry = load_u32(lowering, root, offsetof(struct table, roots));

    struct block *empty = if_absent ? new_block(lowering) : missed;
    jump_if(lowering, EQUAL, entry, constant(0), empty);
    jump_if(lowering, ABOVE_EQUAL, entry, constant(POOL_FAR), missed);
    for (size_t i = 0; i < words.count; i++)
        jump_if(lowering, NOT_EQUAL, load(lowering, entry, words.offsets[i]), words.values[i], missed);
    if (if_absent)
        miss_if_too_long(lowering, array, keys, missed);
    struct exit_edge found = leave_with(lowering, add(lowering, entry, TABLE_VALUE));
    if (if_absent && continue_at(lowering, empty))
        *if_absent = leave_with(lowering, constant(0));
    continue_at(lowering, missed);
    return found;
}
