/* Steps through x86-64 machine code. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stdint.h>

struct cursor {
    const uint8_t *bytes;
    uint64_t start, end;
    uint64_t address, next; /* of the instruction last decoded, and of the one behind it */
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Fails at the end, and where the bytes are no instruction. */
static inline bool advance(struct cursor *cursor) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    cursor->address = cursor->next;
    if (!cursor->bytes || cursor->address >= cursor->end ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, cursor->bytes + (cursor->address - cursor->start),
                                           cursor->end - cursor->address, &cursor->instruction,
                                           cursor->operands)))
        return false;
    cursor->next += cursor->instruction.length;
    return true;
}

/* Where a direct jump goes, or where an indirect one finds that; 0 if it depends on a register. */
static inline uint64_t operand_address(const struct cursor *cursor) {
    ZyanU64 address = 0;
    ZydisCalcAbsoluteAddress(&cursor->instruction, cursor->operands, cursor->address, &address);
    return address;
}

static inline bool is_jump(const struct cursor *cursor) {
    return cursor->instruction.meta.category == ZYDIS_CATEGORY_COND_BR ||
           cursor->instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
}

static inline bool is_call(const struct cursor *cursor) {
    return cursor->instruction.mnemonic == ZYDIS_MNEMONIC_CALL;
}

/* Where a direct jump or call goes; 0 for any other instruction. */
static inline uint64_t branch_target(const struct cursor *cursor) {
    return (is_jump(cursor) || is_call(cursor)) && cursor->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE
               ? operand_address(cursor)
               : 0;
}
