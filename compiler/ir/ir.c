/* Evaluates and folds the IR's operations, and estimates what a handler costs. */
#include "compiler/ir/ir.h"

int64_t evaluate(enum operation operation, int64_t a, int64_t b) {
    word left = (word)a;
    word right = (word)b;
    switch (operation) {
    case ADD:
        return (int64_t)(left + right);
    case SUBTRACT:
        return (int64_t)(left - right);
    case MULTIPLY:
        return (int64_t)(left * right);
    case DIVIDE_UNSIGNED:
        return right ? (int64_t)(left / right) : 0;
    case REMAINDER_UNSIGNED:
        return right ? (int64_t)(left % right) : a;
    case SHIFT_LEFT:
        return (int64_t)(left << (right & 63));
    case SHIFT_RIGHT:
        return a >> (right & 63);
    case SHIFT_RIGHT_UNSIGNED:
        return (int64_t)(left >> (right & 63));
    case AND:
        return a & b;
    case OR:
        return a | b;
    case XOR:
        return a ^ b;
    case EQUAL:
        return a == b;
    case NOT_EQUAL:
        return a != b;
    case LESS:
        return a < b;
    case GREATER_EQUAL:
        return a >= b;
    case GREATER:
        return a > b;
    case LESS_EQUAL:
        return a <= b;
    case BELOW:
        return left < right;
    case ABOVE_EQUAL:
        return left >= right;
    case ABOVE:
        return left > right;
    case BELOW_EQUAL:
        return left <= right;
    }
    return 0;
}

struct operand fold(enum operation operation, struct operand a, struct operand b) {
    const struct operand unknown = {0};
    if (b.kind != OPERAND_CONSTANT) {
        return commutes(operation) && a.kind == OPERAND_CONSTANT ? fold(operation, b, a) : unknown;
    }
    if (a.kind == OPERAND_CONSTANT)
        return constant(evaluate(operation, a.value, b.value));
    if (operation == ADD && a.kind != OPERAND_REGISTER)
        return (struct operand){.kind = a.kind, .value = evaluate(ADD, a.value, b.value)};
    if (operation == MULTIPLY || operation == AND)
        return b.value == 0 ? b : b.value == (operation == AND ? -1 : 1) ? a : unknown;
    if (operation == DIVIDE_UNSIGNED || operation == REMAINDER_UNSIGNED || is_comparison(operation))
        return unknown;
    return b.value == 0 ? a : unknown;
}

bool is_removable(const struct instruction *instruction) {
    if (instruction->opcode == IR_ROUTINE)
        return instruction->result && (routines[instruction->immediate].flags & ROUTINE_PURE);
    bool fills_buffer = instruction->opcode == IR_KERNEL_STACK ||
                        (instruction->opcode == IR_STABLE && instruction->operands[0].kind);
    return instruction->result && instruction->opcode != IR_READ && !fills_buffer;
}

bool has_loop(const struct ir_handler *handler) {
    return handler->overrun->visit == handler->visits;
}

static size_t cost_of(const struct instruction *instruction) {
    enum {
        OF_A_CALL = 20,
        OF_A_LONG_CALL = 10000,
    };
    if (instruction->opcode == IR_KERNEL_STACK)
        return OF_A_LONG_CALL;
    if (instruction->opcode != IR_ROUTINE)
        return instruction->opcode == IR_READ ? OF_A_CALL : 1;
    enum routine_id id = (enum routine_id)instruction->immediate;
    bool is_long = NEEDS_OF_ROUTINE(routines[id].flags) || id == ROUTINE_table_sort ||
                   id == ROUTINE_table_clear || id == ROUTINE_regex_match || id == ROUTINE_regex_capture;
    return is_long ? OF_A_LONG_CALL : OF_A_CALL;
}

bool is_cheap(const struct ir_handler *handler) {
    enum {
        MOST_COST = 2000
    };
    size_t cost = 0;
    vector_each (block, &handler->blocks)
        vector_each (instruction, &(*block)->instructions)
            cost += cost_of(instruction);
    return !has_loop(handler) && cost <= MOST_COST;
}
