/* All A64 instructions have the same length, so decoding is a matter of masks. */
#include "compiler/arch/arm64/encoding.h"

static void set_direct(struct cursor *cursor, enum flow flow, int64_t distance) {
    cursor->flow = flow;
    cursor->target = cursor->address + distance * INSTRUCTION_BYTES;
}

/* br, blr and ret, also in the forms that authenticate the address. */
static enum flow flow_through_register(uint32_t instruction) {
    static const enum flow flows[] = {FLOW_JUMP, FLOW_CALL, FLOW_RETURN};
    unsigned operation = bits(instruction, 23, 21);
    return operation < sizeof flows / sizeof *flows ? flows[operation] : FLOW_TRAP;
}

bool advance(struct cursor *cursor) {
    cursor->address = cursor->next;
    if (!cursor->bytes || cursor->address % INSTRUCTION_BYTES || cursor->address >= cursor->end ||
        cursor->end - cursor->address < INSTRUCTION_BYTES)
        return false;
    cursor->next += INSTRUCTION_BYTES;
    uint32_t instruction = instruction_after(cursor, 0);
    cursor->flow = FLOW_ONWARD;
    cursor->target = 0;
    if ((instruction & 0x7c000000) == 0x14000000) /* b and bl */
        set_direct(cursor, bit(instruction, 31) ? FLOW_CALL : FLOW_JUMP, signed_bits(instruction, 25, 0));
    else if ((instruction & 0xff000000) == 0x54000000 || /* b.cond */
             (instruction & 0x7e000000) == 0x34000000)   /* cbz and cbnz */
        set_direct(cursor, FLOW_CONDITIONAL_JUMP, signed_bits(instruction, 23, 5));
    else if ((instruction & 0x7e000000) == 0x36000000) /* tbz and tbnz */
        set_direct(cursor, FLOW_CONDITIONAL_JUMP, signed_bits(instruction, 18, 5));
    else if ((instruction & 0xfe000000) == 0xd6000000)
        cursor->flow = flow_through_register(instruction);
    else if ((instruction & 0xffe0001f) == 0xd4200000 || !(instruction >> 16)) /* brk and udf */
        cursor->flow = FLOW_TRAP;
    cursor->condition = cursor->flow == FLOW_CONDITIONAL_JUMP ? (int64_t)instruction : UNCONDITIONAL;
    return true;
}

enum indexing {
    INDEXED_AFTER = 1,
    INDEXED_BEFORE = 3,
};

static void set_offset(struct transfer *transfer, unsigned indexing, int64_t offset) {
    transfer->offset = indexing == INDEXED_AFTER ? 0 : offset;
    transfer->base_change = indexing == INDEXED_AFTER || indexing == INDEXED_BEFORE ? offset : 0;
}

bool read_transfer(uint32_t instruction, struct transfer *transfer) {
    bool is_vector = bit(instruction, 26);
    unsigned size_field = bits(instruction, 31, 30);
    if (is_pair_transfer(instruction)) {
        *transfer = (struct transfer){.is_load = bit(instruction, 22),
                                      .is_vector = is_vector,
                                      .count = 2,
                                      .size = 4U << (is_vector ? size_field : size_field / 2)};
        set_offset(transfer, bits(instruction, 24, 23), signed_bits(instruction, 21, 15) * transfer->size);
        return true;
    }
    bool is_scaled = bit(instruction, 24);
    if (!is_single_transfer(instruction) || (!is_scaled && bit(instruction, 21)))
        return false;
    *transfer = (struct transfer){.is_load = bit(instruction, 22) || (!is_vector && bit(instruction, 23)),
                                  .is_vector = is_vector,
                                  .count = 1,
                                  .size = is_vector && bit(instruction, 23) ? 16 : 1U << size_field};
    if (is_scaled)
        transfer->offset = (int64_t)bits(instruction, 21, 10) * transfer->size;
    else
        set_offset(transfer, bits(instruction, 11, 10), signed_bits(instruction, 20, 12));
    return true;
}

bool read_addition(uint32_t instruction, int64_t *constant) {
    int64_t amount = (int64_t)bits(instruction, 21, 10) << (bit(instruction, 22) ? 12 : 0);
    *constant = bit(instruction, 30) ? -amount : amount;
    return (instruction & 0xbf800000) == 0x91000000;
}
