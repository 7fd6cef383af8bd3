/* Finds a function's arguments in the registers at the start of its part, which takes only those that it
 * needs.
 *
 * An argument is in a register if the head has it there as it hands over, and if the part takes that register
 * as a parameter: then every other caller must fill it too. One path through the code is proof of either. */
#include "compiler/target/decoder.h"
#include "compiler/target/split_functions.h"
#include "compiler/target/symbol_roles.h"

#include <string.h>

enum {
    REGISTERS = 16,
    STACK_SLOTS = 16,
    NOWHERE = REGISTERS + STACK_SLOTS,
    MOST_STEPS = 1000,
};

static const ZydisRegister argument_registers[ARGUMENT_REGISTERS] = {
    ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDX,
    ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R9,
};

struct path {
    uint64_t next;
    /* For each register, then each four bytes above the stack pointer, and last for anywhere else: the number
     * from 1 of the argument register whose first value it holds, or 0. */
    uint8_t holds[NOWHERE + 1];
};

struct walk {
    struct arena *arena;
    const struct split_function *function;
    bool takes_narrow_copies;
    VECTOR(struct path) waiting;
    VECTOR(uint64_t) seen;
    struct path path;     /* as it is before the instruction */
    struct cursor cursor; /* at that instruction */
};

static unsigned register_index(ZydisRegister name) {
    unsigned index = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_RAX;
    return index < REGISTERS ? index : NOWHERE;
}

static unsigned index_of(const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return register_index(operand->reg.value);
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base != ZYDIS_REGISTER_RSP ||
        operand->mem.index)
        return NOWHERE;
    uint64_t slot = (uint64_t)operand->mem.disp.value / sizeof(uint32_t);
    return slot < STACK_SLOTS && operand->mem.disp.value % sizeof(uint32_t) == 0 ? REGISTERS + slot : NOWHERE;
}

static void start_walk(struct walk *walk, uint64_t address) {
    struct path first = {.next = address};
    for (unsigned i = 0; i < ARGUMENT_REGISTERS; i++)
        first.holds[register_index(argument_registers[i])] = i + 1;
    walk->waiting.count = walk->seen.count = 0;
    vector_push(walk->arena, &walk->waiting, first);
}

static bool is_new(struct walk *walk, uint64_t address) {
    vector_each (seen, &walk->seen)
        if (*seen == address)
            return false;
    vector_push(walk->arena, &walk->seen, address);
    return true;
}

static bool take_step(struct walk *walk) {
    while (walk->waiting.count && walk->seen.count < MOST_STEPS) {
        walk->path = walk->waiting.items[--walk->waiting.count];
        walk->cursor.next = walk->path.next;
        if (is_new(walk, walk->path.next) && advance_in_pieces(walk->function, &walk->cursor))
            return true;
    }
    return false;
}

static void forget_overwritten(struct walk *walk) {
    const struct cursor *cursor = &walk->cursor;
    for (unsigned i = 0; i < cursor->instruction.operand_count && !is_call(cursor); i++) {
        unsigned index = index_of(&cursor->operands[i]);
        if (!(cursor->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        walk->path.holds[index] = 0;
        if (index == register_index(ZYDIS_REGISTER_RSP))
            memset(walk->path.holds + REGISTERS, 0, STACK_SLOTS);
    }
}

static void queue_successors(struct walk *walk) {
    const struct cursor *cursor = &walk->cursor;
    ZydisMnemonic mnemonic = cursor->instruction.mnemonic;
    struct path path = walk->path;
    if (is_jump(cursor) && (path.next = branch_target(cursor)))
        vector_push(walk->arena, &walk->waiting, path);
    path.next = cursor->next;
    if (mnemonic != ZYDIS_MNEMONIC_JMP && mnemonic != ZYDIS_MNEMONIC_RET && mnemonic != ZYDIS_MNEMONIC_INT3 &&
        mnemonic != ZYDIS_MNEMONIC_UD2)
        vector_push(walk->arena, &walk->waiting, path);
}

/* Such as "xor edi, edi", "or edi, -1", or a push that only aligns the stack. */
static bool ignores_its_operands(const struct cursor *cursor) {
    const ZydisDecodedOperand *left = &cursor->operands[0], *right = &cursor->operands[1];
    switch (cursor->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_SBB:
        return left->type == ZYDIS_OPERAND_TYPE_REGISTER && index_of(left) == index_of(right);
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_AND:
        return left->type == ZYDIS_OPERAND_TYPE_REGISTER && right->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    default:
        return cursor->instruction.mnemonic == ZYDIS_MNEMONIC_PUSH ||
               cursor->instruction.mnemonic == ZYDIS_MNEMONIC_NOP;
    }
}

static unsigned highest_read(const struct walk *walk, unsigned highest) {
    for (unsigned i = 0; i < walk->cursor.instruction.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &walk->cursor.operands[i];
        unsigned read[2] = {NOWHERE, NOWHERE};
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            read[0] = register_index(operand->mem.base);
            read[1] = register_index(operand->mem.index);
        } else if (operand->actions & ZYDIS_OPERAND_ACTION_READ) {
            read[0] = index_of(operand);
        }
        for (size_t j = 0; j < COUNT_OF(read); j++)
            highest = walk->path.holds[read[j]] > highest ? walk->path.holds[read[j]] : highest;
    }
    return highest;
}

/* At least this many registers are parameters, as the part reads the last of them before it sets it. */
static unsigned count_parameters(struct walk *walk, uint64_t part) {
    unsigned count = 0;
    for (start_walk(walk, part); take_step(walk); queue_successors(walk)) {
        if (!ignores_its_operands(&walk->cursor))
            count = highest_read(walk, count);
        forget_overwritten(walk);
        /* A call may set any of them, but for that of ftrace's hook, which comes first. */
        if (is_call(&walk->cursor) && walk->cursor.address != part)
            memset(walk->path.holds, 0, sizeof walk->path.holds);
    }
    return count;
}

static void follow_copy(struct walk *walk) {
    const struct cursor *cursor = &walk->cursor;
    ZydisMnemonic mnemonic = cursor->instruction.mnemonic;
    bool copies = (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
                   mnemonic == ZYDIS_MNEMONIC_MOVSX) &&
                  (walk->takes_narrow_copies || cursor->operands[1].size == 64);
    uint8_t value = copies ? walk->path.holds[index_of(&cursor->operands[1])] : 0;
    forget_overwritten(walk);
    if (value && index_of(&cursor->operands[0]) != NOWHERE)
        walk->path.holds[index_of(&cursor->operands[0])] = value;
    /* Whatever else a call overwrites, the head has to set again if the part needs it. */
    if (is_call(cursor))
        walk->path.holds[register_index(ZYDIS_REGISTER_RAX)] = 0;
}

static bool reaches_handover(struct walk *walk, uint64_t head, const struct function_part *part) {
    for (start_walk(walk, head); take_step(walk); queue_successors(walk)) {
        vector_each (handover, &part->handovers)
            if (handover->address == walk->cursor.address)
                return true;
        follow_copy(walk);
    }
    return false;
}

void trace_arguments(struct arena *arena, const struct split_function *function,
                     const struct function_code *head, struct function_part *part) {
    struct walk walk = {
        .arena = arena, .function = function, .takes_narrow_copies = !has_reshaped_values(part->symbol)};
    unsigned count = count_parameters(&walk, part->address);
    if (!reaches_handover(&walk, head->address, part))
        return;
    for (unsigned i = 0; i < count; i++) {
        unsigned argument = walk.path.holds[register_index(argument_registers[i])];
        if (argument)
            part->arguments[argument - 1] = argument_expression(i);
    }
}
