/* Prints the IR, for -p3. */
#include "compiler/ir/ir.h"
#include "compiler/sema/model.h"
#include "compiler/syntax/print.h"

static const char *const operation_names[] = {"+",  "-",  "*", "/u", "%u", "<<", ">>", ">>>", "&",  "|",  "^",
                                              "==", "!=", "<", ">=", ">",  "<=", "<u", ">=u", ">u", "<=u"};

static const char *const opcode_names[] = {
    [IR_MOVE] = "",
    [IR_SITE] = "site",
    [IR_CONTEXT] = "context",
    [IR_CONTEXT_ADDRESS] = "context_address",
    [IR_FUNCTION_ADDRESS] = "function_address",
    [IR_FAULTS_TO_PASS] = "faults_to_pass",
    [IR_KERNEL_STACK] = "kernel_stack ",
    [IR_HOLDS_LOCK] = "holds_lock",
    [IR_REACH_STAGE] = "reach_stage ",
    [IR_JUMP] = "",
    [IR_DEFER] = "defer",
    [IR_EXIT] = "exit ",
};

static const char *operand_text(struct arena *arena, struct operand operand) {
    if (operand.literal)
        return quoted_text(arena, operand.literal);
    if (operand.kind == OPERAND_CONSTANT || operand.kind == OPERAND_REGISTER)
        return arena_printf(arena, "%s%ld", operand.kind == OPERAND_REGISTER ? "v" : "", operand.value);
    const char *base = operand.kind == OPERAND_SLOT ? "slot" : "buffer";
    if (operand.value < 0) /* the deltas lie before the slot */
        return arena_printf(arena, "%s%ld", base, operand.value);
    const char *ref = arena_printf(arena, "%s+%u", base, SINK_REF(operand.value));
    return SINK_CAPACITY(operand.value) ? arena_printf(arena, "%s:%ld", ref, SINK_CAPACITY(operand.value))
                                        : ref;
}

static const char *instruction_text(struct arena *arena, const struct instruction *instruction) {
    const char *texts[MAX_OPERANDS] = {0};
    const char *all = "";
    for (size_t i = 0; i < MAX_OPERANDS && instruction->operands[i].kind; i++) {
        texts[i] = operand_text(arena, instruction->operands[i]);
        all = arena_printf(arena, "%s%s%s", all, i ? ", " : "", texts[i]);
    }
    switch (instruction->opcode) {
    case IR_COMPUTE:
    case IR_BRANCH:
        return arena_printf(arena, "%s%s %s %s", instruction->opcode == IR_BRANCH ? "if " : "", texts[0],
                            operation_names[instruction->operation], texts[1]);
    case IR_LOAD:
    case IR_STORE:
        return arena_printf(arena, "u%u[%s + %ld]%s%s", 8 * instruction->size, texts[0],
                            instruction->immediate, texts[1] ? " = " : "", texts[1] ? texts[1] : "");
    case IR_ROUTINE:
    case IR_STABLE:
        return arena_printf(arena, "%s(%s)", routines[instruction->immediate].name, all);
    case IR_READ:
        return arena_printf(arena, "%s(%s, %u)", routines[instruction->immediate].name, all,
                            instruction->size);
    case IR_CONTEXT:
        return arena_printf(arena, "context[%ld]", instruction->immediate);
    default:
        return arena_printf(arena, "%s%s", opcode_names[instruction->opcode], all);
    }
}

void print_ir(FILE *stream, const struct ir_handler *handler) {
    struct arena arena = {0};
    const expansion_list *sites = &handler->source->sites;
    fprintf(stream, "probe %s", sites->items[0].site->point);
    if (sites->count > 1)
        fprintf(stream, " and %zu more", sites->count - 1);
    vector_each (item, &handler->blocks) {
        const struct block *block = *item;
        fprintf(stream, "\nb%u:%s", block->index, block->is_loop_head ? " # loop" : "");
        vector_each (instruction, &block->instructions) {
            fputs(instruction->opcode == IR_JUMP ? "\n   " : "\n    ", stream);
            if (instruction->result)
                fprintf(stream, "v%u = ", instruction->result);
            fputs(instruction_text(&arena, instruction), stream);
        }
        for (size_t i = 0; i < 2 && block->next[i]; i++)
            fprintf(stream, " %s b%u", i ? "else" : "goto", block->next[i]->index);
    }
    fputs("\n\n", stream);
    arena_free(&arena);
}
