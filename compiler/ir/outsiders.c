/* Proves that a handler does nothing in a process outside the target set, so that a program with many
 * handlers can test the process once, before anything else.
 *
 * The proof follows every path that such a process can take. It recognises the steps by which the tapset
 * looks up the process's bit in the set, and takes that bit to be 0. */
#include "compiler/ir/ir.h"

enum {
    MOST_STEPS = 256
};

enum meaning {
    UNKNOWN,
    ZERO,
    NOT_ZERO,
    IDS, /* the result of pid_and_tid() */
    PID,
    WORD_NUMBER, /* of the word of the set that has the process's bit */
    WORD_OFFSET,
    WORD_REF,
    SET_WORD,
    SHIFTED_WORD, /* which has that bit in its lowest place */
};

/* What a path has put in the registers, newest first. */
struct fact {
    const struct fact *earlier;
    unsigned number;
    enum meaning meaning;
};

struct proof {
    struct arena *arena;
    word set;
    unsigned steps;
};

static enum meaning meaning_of(const struct fact *facts, struct operand operand) {
    if (operand.kind == OPERAND_CONSTANT)
        return operand.value ? NOT_ZERO : ZERO;
    while (operand.kind == OPERAND_REGISTER && facts && facts->number != operand.value)
        facts = facts->earlier;
    return operand.kind == OPERAND_REGISTER && facts ? facts->meaning : UNKNOWN;
}

static enum meaning meaning_of_computing(const struct proof *proof, const struct fact *facts,
                                         const struct instruction *instruction) {
    const struct {
        enum meaning from;
        enum operation operation;
        word constant;
        enum meaning to;
    } steps[] = {
        {IDS, SHIFT_RIGHT_UNSIGNED, 32, PID},
        {PID, SHIFT_RIGHT_UNSIGNED, 6, WORD_NUMBER},
        {WORD_NUMBER, SHIFT_LEFT, 3, WORD_OFFSET},
        {WORD_OFFSET, ADD, proof->set, WORD_REF},
        {SHIFTED_WORD, AND, 1, ZERO},
    };
    enum meaning left = meaning_of(facts, instruction->operands[0]);
    struct operand right = instruction->operands[1];
    if (left == SET_WORD && instruction->operation == SHIFT_RIGHT_UNSIGNED && meaning_of(facts, right) == PID)
        return SHIFTED_WORD;
    for (size_t i = 0; right.kind == OPERAND_CONSTANT && i < COUNT_OF(steps); i++)
        if (steps[i].from == left && steps[i].operation == instruction->operation &&
            steps[i].constant == (word)right.value)
            return steps[i].to;
    return UNKNOWN;
}

static enum meaning meaning_of_result(const struct proof *proof, const struct fact *facts,
                                      const struct instruction *instruction) {
    struct operand first = instruction->operands[0];
    switch (instruction->opcode) {
    case IR_MOVE:
        return meaning_of(facts, first);
    case IR_COMPUTE:
        return meaning_of_computing(proof, facts, instruction);
    case IR_STABLE:
        return instruction->immediate == ROUTINE_pid_and_tid ? IDS : UNKNOWN;
    case IR_LOAD:
        if (instruction->size != sizeof(word))
            return UNKNOWN;
        if (first.kind == OPERAND_CONSTANT &&
            (word)(first.value + instruction->immediate) == HEAP_CONTROL + offsetof(struct control, target))
            return NOT_ZERO;
        return meaning_of(facts, first) == WORD_REF && !instruction->immediate ? SET_WORD : UNKNOWN;
    default:
        return UNKNOWN;
    }
}

static bool may_take(const struct fact *facts, const struct instruction *branch, size_t edge) {
    enum meaning left = meaning_of(facts, branch->operands[0]);
    if ((branch->operation != EQUAL && branch->operation != NOT_EQUAL) ||
        meaning_of(facts, branch->operands[1]) != ZERO || (left != ZERO && left != NOT_ZERO))
        return true;
    bool holds = (left == ZERO) == (branch->operation == EQUAL);
    return holds == (edge == 0);
}

static bool does_nothing_from(struct proof *proof, const struct block *block, const struct fact *facts) {
    vector_each (instruction, &block->instructions) {
        if (++proof->steps > MOST_STEPS)
            return false;
        if (instruction->opcode == IR_EXIT)
            return meaning_of(facts, instruction->operands[0]) == ZERO;
        if (instruction->opcode == IR_JUMP)
            return does_nothing_from(proof, block->next[0], facts);
        if (instruction->opcode == IR_BRANCH)
            return (!may_take(facts, instruction, 0) || does_nothing_from(proof, block->next[0], facts)) &&
                   (!may_take(facts, instruction, 1) || does_nothing_from(proof, block->next[1], facts));
        if (instruction->opcode == IR_REACH_STAGE)
            continue;
        if (!is_removable(instruction))
            return false;
        struct fact fact = {facts, instruction->result, meaning_of_result(proof, facts, instruction)};
        facts = arena_copy(proof->arena, &fact, sizeof fact);
    }
    return false;
}

bool ignores_outsiders(struct arena *arena, const struct ir_handler *handler, word target_set) {
    return does_nothing_from(&(struct proof){arena, target_set, 0}, handler->entry, NULL);
}
