/* What the common A64 instructions read and write. */
#include "compiler/arch/arm64/encoding.h"

static const struct usage unknown_usage = {.writes = ALL_HOLDERS, .stores = true};

/* The set of holders for a register field in which 31 means the zero register. */
static uint64_t general(unsigned number) {
    return number == SP_OR_ZERO ? 0 : HOLDER(number);
}

static void add_copy(struct usage *usage, unsigned from, unsigned to, bool is_whole) {
    usage->copies[usage->copy_count++] = (struct holder_copy){from, to, is_whole};
}

/* uxtb, uxth, sxtb and sxth, and the "and" with 0xff or 0xffff that GCC writes for the first two. */
static bool is_extension(uint32_t instruction) {
    unsigned highest_bit = bits(instruction, 15, 10);
    bool is_mask = (instruction & 0xffc00000) == 0x12000000;
    bool is_field = (instruction & 0x3f800000) == 0x13000000;
    return (is_mask || is_field) && !bits(instruction, 21, 16) && (highest_bit == 7 || highest_bit == 15);
}

static struct usage of_immediate_operation(uint32_t instruction) {
    enum {
        ADDITION = 2,
        LOGICAL = 4,
        WIDE_MOVE = 5,
        EXTRACTION = 7,
    };
    unsigned kind = bits(instruction, 25, 23);
    if (kind < ADDITION || kind == WIDE_MOVE) /* adr, adrp, movz and the like */
        return (struct usage){.writes = general(rd(instruction)), .is_move = true};
    bool may_write_sp =
        kind == LOGICAL ? bits(instruction, 30, 29) != 3 : kind < LOGICAL && !bit(instruction, 29);
    struct usage usage = {.reads =
                              general(rn(instruction)) | (kind == EXTRACTION ? general(rm(instruction)) : 0),
                          .writes = may_write_sp ? HOLDER(rd(instruction)) : general(rd(instruction))};
    if (is_extension(instruction) && usage.reads && usage.writes)
        add_copy(&usage, rn(instruction), rd(instruction), false);
    return usage;
}

/* GCC compares the canary with "subs", and then clears the register that held its true value. */
static bool compares_canary(uint32_t instruction, uint32_t next) {
    return (instruction & 0xffe0fc00) == 0xeb000000 && rd(instruction) == rn(instruction) &&
           next == (0xd2800000 | rm(instruction));
}

static struct usage of_register_operation(uint32_t instruction, uint32_t next) {
    struct usage usage = {.reads = general(rn(instruction)), .writes = general(rd(instruction))};
    if ((instruction & 0x1fe00000) == 0x1a400000) /* ccmp, whose second operand may be a constant */
        return (struct usage){.reads = usage.reads | (bit(instruction, 11) ? 0 : general(rm(instruction)))};
    if ((instruction & 0x5fe00000) != 0x5ac00000) /* these have one operand */
        usage.reads |= general(rm(instruction));
    if ((instruction & 0x1f000000) == 0x1b000000) /* madd and the like have three */
        usage.reads |= general(rt2(instruction));
    if ((instruction & 0x3f200000) == 0x0b200000) /* add and sub of an extended register may write sp */
        usage.writes = HOLDER(rd(instruction));
    usage.is_move = (instruction & 0x7fe0ffe0) == 0x2a0003e0;
    if (usage.is_move && usage.reads && usage.writes)
        add_copy(&usage, rm(instruction), rd(instruction), bit(instruction, 31));
    usage.checks_canary = compares_canary(instruction, next);
    return usage;
}

static struct usage of_transfer(uint32_t instruction, const struct transfer *transfer) {
    unsigned base = rn(instruction), registers[] = {rd(instruction), rt2(instruction)};
    struct usage usage = {.reads = general(base),
                          .writes = transfer->base_change ? HOLDER(base) : 0,
                          .stores = !transfer->is_load,
                          .is_move = transfer->is_load};
    for (unsigned i = 0; i < 2 && i < transfer->count; i++) {
        int64_t offset = transfer->offset + (int64_t)i * transfer->size;
        uint64_t moved = transfer->is_vector ? 0 : general(registers[i]);
        usage.reads |= transfer->is_load ? 0 : moved;
        usage.writes |= transfer->is_load ? moved : 0;
        if (base != SP_OR_ZERO || transfer->base_change)
            continue;
        usage.writes |= transfer->is_load ? 0 : stack_slots_overlapping(offset, transfer->size);
        if (moved)
            add_copy(&usage, transfer->is_load ? stack_slot_at(offset) : registers[i],
                     transfer->is_load ? registers[i] : stack_slot_at(offset),
                     transfer->size == sizeof(uint64_t));
    }
    return usage;
}

static struct usage of_memory_access(uint32_t instruction) {
    struct transfer transfer;
    if (read_transfer(instruction, &transfer))
        return of_transfer(instruction, &transfer);
    uint64_t base = general(rn(instruction));
    uint64_t moved = bit(instruction, 26) ? 0 : general(rd(instruction));
    if (is_single_transfer(instruction) && bits(instruction, 11, 10) == 2) { /* with an index register */
        bool is_load = bit(instruction, 22) || (!bit(instruction, 26) && bit(instruction, 23));
        return (struct usage){.reads = base | general(rm(instruction)) | (is_load ? 0 : moved),
                              .writes = is_load ? moved : 0,
                              .stores = !is_load,
                              .is_move = is_load};
    }
    if (is_single_transfer(instruction) && bits(instruction, 11, 10) == 0 &&
        !bit(instruction, 15)) /* ldadd */
        return (struct usage){.reads = base | general(rm(instruction)), .writes = moved, .stores = true};
    if ((instruction & 0x3f200000) == 0x08000000) /* ldxr, stxr, ldar and stlr */
        return (struct usage){.reads = base,
                              .writes = bit(instruction, 22) ? moved : general(rm(instruction)),
                              .stores = !bit(instruction, 22)};
    return unknown_usage;
}

static struct usage of_control(const struct cursor *cursor, uint32_t instruction) {
    struct usage usage = {.writes = cursor->flow == FLOW_CALL ? HOLDER(0) | HOLDER(1) : 0};
    if ((instruction & 0x7c000000) == 0x34000000) /* cbz and tbz */
        usage.reads = general(rd(instruction));
    else if (cursor->flow != FLOW_ONWARD)
        usage.reads = cursor->target || cursor->flow == FLOW_TRAP ? 0 : general(rn(instruction));
    else if (is_hint(instruction)) /* it may sign or authenticate an address */
        usage.writes = HOLDER(17) | HOLDER(DWARF_RETURN_ADDRESS);
    else if ((instruction & 0xffe00000) == 0xd5200000) /* mrs */
        usage = (struct usage){.writes = general(rd(instruction)), .is_move = true};
    else if ((instruction & 0xffe00000) != 0xd5000000) /* msr and barriers */
        return unknown_usage;
    return usage;
}

/* Only conversions and the copying of an element may write to an integer register. */
static struct usage of_vector_operation(uint32_t instruction) {
    bool converts =
        (instruction & 0x5f000000) == 0x1e000000 && (!bit(instruction, 21) || !bits(instruction, 15, 10));
    bool copies_element = (instruction & 0xbfe0ec00) == 0x0e002c00;
    return (struct usage){.writes = converts || copies_element ? general(rd(instruction)) : 0};
}

struct usage usage_of(const struct cursor *cursor) {
    uint32_t instruction = instruction_after(cursor, 0);
    if (bits(instruction, 28, 26) == 4)
        return of_immediate_operation(instruction);
    if (bits(instruction, 28, 26) == 5)
        return of_control(cursor, instruction);
    if (bits(instruction, 27, 25) == 5)
        return of_register_operation(instruction, instruction_after(cursor, 1));
    if (bits(instruction, 27, 25) == 7)
        return of_vector_operation(instruction);
    return bit(instruction, 27) ? of_memory_access(instruction) : unknown_usage;
}
