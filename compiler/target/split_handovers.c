/* Finds the instructions by which a split function's head hands its call over to a part.
 *
 * Not every branch from the head to the part is a handover. A recursive function may have inlined its own
 * head, and then enters the part to begin a new call. GCC splits a function only where nothing but the return
 * follows, so a branch after which the head does more work is not a handover. If a recursive head has several
 * branches, they cannot all be handovers either. In both cases we cannot tell which branches are, so the
 * function gets an `obstacle`. */
#include "compiler/arch/idioms.h"
#include "compiler/target/split_functions.h"
#include "compiler/target/symbol_roles.h"

#include <string.h>

enum {
    LONGEST_EPILOGUE = 40
};

struct branch {
    const struct function_code *from; /* for a branch in a cold fragment, the piece that owns the fragment */
    const struct function_code *to;
    struct handover instruction;
    uint64_t next;
};

typedef VECTOR(struct branch) branch_list;

static struct cursor cursor_at(const struct function_code *code, uint64_t address) {
    return (struct cursor){
        .bytes = code->bytes, .start = code->address, .end = code->address + code->size, .next = address};
}

static const struct function_code *piece_holding(const struct split_function *function, uint64_t address) {
    vector_each (piece, &function->pieces)
        if (address - piece->address < piece->size)
            return piece;
    return NULL;
}

bool advance_in_pieces(const struct split_function *function, struct cursor *cursor) {
    const struct function_code *piece = piece_holding(function, cursor->next);
    if (piece)
        *cursor = cursor_at(piece, cursor->next);
    return piece && advance(cursor);
}

static bool jumps_into(const struct function_code *code, const struct function_code *fragment) {
    for (struct cursor cursor = cursor_at(code, code->address); advance(&cursor);)
        if (cursor.target - fragment->address < fragment->size)
            return true;
    return false;
}

/* Returns the piece that owns a cold fragment, or `code` itself. If several pieces have the same name, the
 * owner is the one that jumps into the fragment. */
static const struct function_code *owner_of(const struct split_function *function,
                                            const struct function_code *code) {
    const char *cold = strstr(code->symbol, ".cold");
    const struct function_code *owner = NULL;
    vector_each (piece, &function->pieces)
        if (cold && strncmp(piece->symbol, code->symbol, cold - code->symbol) == 0 &&
            !piece->symbol[cold - code->symbol] && (!owner || jumps_into(piece, code)))
            owner = piece;
    return owner ? owner : code;
}

static bool enters(const struct cursor *cursor, const struct function_code *code) {
    if (cursor->flow != FLOW_CALL)
        return cursor->target == code->address;
    return cursor->target - (code->address - code->padding) <= code->padding + LANDING_PAD_BYTES;
}

static struct handover handover_at(const struct cursor *cursor) {
    return (struct handover){cursor->address, cursor->flow == FLOW_CALL, cursor->condition};
}

static void add_branches(struct arena *arena, const struct split_function *function,
                         const struct function_code *code, branch_list *branches) {
    const struct function_code *owner = owner_of(function, code);
    struct cursor cursor = cursor_at(code, code->address);
    while (cursor.next < cursor.end && symbol_role(owner->symbol) != SYMBOL_FRAGMENT) {
        /* The kernel's code has traps that do not decode as instructions. */
        if (!advance(&cursor)) {
            cursor.next += INSTRUCTION_ALIGNMENT;
            continue;
        }
        vector_each (piece, &function->pieces)
            if (enters(&cursor, piece) && symbol_role(piece->symbol) != SYMBOL_FRAGMENT)
                vector_push(arena, branches,
                            (struct branch){owner, piece, handover_at(&cursor), cursor.next});
    }
}

/* What the head does after a branch to the part has returned. */
enum sequel {
    DOES_MORE,
    RETURNS_OWN_VALUE,
    RETURNS_RESULT,
};

static enum sequel sequel_of(const struct split_function *function, const struct branch *branch) {
    enum sequel sequel = RETURNS_RESULT;
    struct cursor cursor = {.next = branch->next};
    bool checks_canary = false;
    for (int i = 0; branch->instruction.is_call; i++) {
        if (i == LONGEST_EPILOGUE || !advance_in_pieces(function, &cursor) || cursor.flow == FLOW_CALL)
            return DOES_MORE;
        /* The kernel returns by a jump to a thunk. */
        if (cursor.flow == FLOW_RETURN ||
            (cursor.flow == FLOW_JUMP && !piece_holding(function, cursor.target)))
            break;
        if (cursor.flow == FLOW_JUMP)
            cursor.next = cursor.target;
        else if (is_jump(&cursor) && !checks_canary)
            return DOES_MORE;
        struct usage usage = usage_of(&cursor);
        bool changes_result = usage.writes & HOLDER(DWARF_RESULT);
        checks_canary |= usage.checks_canary;
        if (usage.stores || (changes_result && !usage.is_move && !checks_canary))
            return DOES_MORE;
        sequel = changes_result ? RETURNS_OWN_VALUE : sequel;
    }
    return sequel;
}

static bool is_part(const struct function_code *code) {
    return symbol_role(code->symbol) == SYMBOL_PART;
}

static bool is_loop(const struct branch *branch) {
    return branch->from == branch->to && !branch->instruction.is_call;
}

static bool is_doubtful(const branch_list *branches, const struct branch *branch) {
    bool recurses = false;
    size_t siblings = 0;
    vector_each (other, branches) {
        recurses |= !is_loop(other) && (is_part(other->from) || !is_part(other->to));
        siblings += other != branch && other->from == branch->from && !is_loop(other);
    }
    return recurses && siblings;
}

static void add_handover(struct arena *arena, struct split_function *function, const branch_list *branches,
                         const struct branch *branch, struct function_part *part) {
    vector_push(arena, &part->handovers, branch->instruction);
    if (is_loop(branch))
        return;
    enum sequel sequel = sequel_of(function, branch);
    if (sequel == DOES_MORE || is_doubtful(branches, branch))
        function->obstacle = "it may enter that part both to go on and to call itself";
    part->returns_result |= sequel == RETURNS_RESULT && !has_reshaped_values(branch->from->symbol);
}

void find_handovers(struct arena *arena, struct split_function *function) {
    branch_list branches = {0};
    vector_each (piece, &function->pieces)
        add_branches(arena, function, piece, &branches);
    vector_each (part, &function->parts) {
        vector_each (branch, &branches)
            if (branch->to->address == part->address && (!is_part(branch->from) || is_loop(branch)))
                add_handover(arena, function, &branches, branch, part);
        vector_each (piece, &function->pieces)
            if (symbol_role(piece->symbol) == SYMBOL_WHOLE)
                trace_arguments(arena, function, piece, part);
    }
}

handover_list find_jumps_to_start(struct arena *arena, const struct function_code *code) {
    handover_list jumps = {0};
    struct cursor first = cursor_at(code, code->address);
    /* No loop starts with a prologue, and this test avoids decoding most functions. */
    if (!advance(&first) || starts_prologue(&first))
        return jumps;
    for (struct cursor cursor = cursor_at(code, code->address); advance(&cursor);)
        if (is_jump(&cursor) && enters(&cursor, code))
            vector_push(arena, &jumps, handover_at(&cursor));
    return jumps;
}
