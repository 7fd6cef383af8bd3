/* Register allocation: the BPF registers are a cache of the IR's registers. To choose which one to evict, it
 * looks ahead as far as the end of the block. */
#include "compiler/bpf/generator.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>

enum {
    LATER_BLOCK = INT_MAX - 1,
    NEVER = INT_MAX
};

static int compare_numbers(const void *a, const void *b) {
    return (int)*(const unsigned *)a - (int)*(const unsigned *)b;
}

bool is_live_in(const struct block *block, unsigned number) {
    return block && block->live_in.count &&
           bsearch(&number, block->live_in.items, block->live_in.count, sizeof number, compare_numbers);
}

static bool reads(const struct instruction *instruction, unsigned number) {
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        if (instruction->operands[i].kind == OPERAND_REGISTER && instruction->operands[i].value == number)
            return true;
    return false;
}

static int next_use(const struct block *block, unsigned number, size_t from) {
    for (size_t at = from; at < block->instructions.count; at++) {
        if (reads(&block->instructions.items[at], number))
            return (int)at;
        if (block->instructions.items[at].result == number)
            return NEVER;
    }
    return is_live_in(block->next[0], number) || is_live_in(block->next[1], number) ? LATER_BLOCK : NEVER;
}

bool is_needed(const struct generator *generator, unsigned number, size_t from) {
    return next_use(generator->block, number, from) != NEVER;
}

void forget_unneeded(struct generator *generator, size_t from) {
    for (int holder = 0; holder < CACHE_REGISTERS; holder++) {
        struct holding *holding = &generator->machine.registers[holder];
        if (holding->number && !is_needed(generator, holding->number, from))
            *holding = (struct holding){0};
    }
}

static int find_holding(const struct machine *machine, unsigned number, bool is_pointer) {
    for (int holder = 0; holder < CACHE_REGISTERS; holder++)
        if (machine->registers[holder].number == number &&
            machine->registers[holder].is_pointer == is_pointer)
            return holder;
    return NO_REGISTER;
}

int holder_of(const struct machine *machine, unsigned number) {
    return find_holding(machine, number, false);
}

static int holder_of_operand(const struct generator *generator, struct operand operand) {
    return operand.kind == OPERAND_REGISTER ? holder_of(&generator->machine, (unsigned)operand.value)
                                            : NO_REGISTER;
}

static void write_home(struct generator *generator, int holder) {
    struct holding *holding = &generator->machine.registers[holder];
    if (!holding->is_dirty)
        return;
    assert(generator->machine.has_slot);
    put(&generator->code,
        insn_store(BPF_DW, SLOT_POINTER, (int)generator->ir->homes[holding->number], holder));
    holding->is_dirty = false;
}

static int pin(struct generator *generator, int holder) {
    generator->pinned |= 1U << holder;
    return holder;
}

/* Rates a BPF register for eviction. The higher the result, the less it costs to take the register. */
static int64_t dispensability(const struct generator *generator, int holder, bool prefers_saved) {
    const struct holding *holding = &generator->machine.registers[holder];
    if (generator->pinned & 1U << holder)
        return -1;
    if (!holding->number)
        return (int64_t)NEVER + 2 + ((holder >= FIRST_SAVED_REGISTER) == prefers_saved);
    return holding->is_pointer ? (int64_t)NEVER + 1
                               : next_use(generator->block, holding->number, generator->at);
}

static int take_register(struct generator *generator, bool prefers_saved) {
    int best = 0;
    for (int holder = 1; holder < CACHE_REGISTERS; holder++)
        if (dispensability(generator, holder, prefers_saved) > dispensability(generator, best, prefers_saved))
            best = holder;
    write_home(generator, best);
    generator->machine.registers[best] = (struct holding){0};
    return pin(generator, best);
}

int take_temporary(struct generator *generator) {
    return take_register(generator, false);
}

int take_for_result(struct generator *generator, unsigned number) {
    const struct block *block = generator->block;
    size_t call = generator->at + 1;
    while (call < block->instructions.count && !is_call(&block->instructions.items[call]))
        call++;
    return take_register(generator, is_needed(generator, number, call + 1));
}

void define(struct generator *generator, unsigned number, int holder) {
    struct holding *registers = generator->machine.registers;
    if (!number)
        return;
    for (int other = 0; other < CACHE_REGISTERS; other++)
        if (registers[other].number == number)
            registers[other] = (struct holding){0};
    registers[holder] = (struct holding){.number = number, .is_dirty = true};
}

static int64_t offset_in_slot(const struct generator *generator, struct operand operand) {
    return operand.value + (operand.kind == OPERAND_BUFFER ? (int64_t)generator->ir->buffers_offset : 0);
}

static void load_slot_ref(struct generator *generator, int destination, int64_t offset) {
    struct assembler *code = &generator->code;
    if (fits_immediate(offset)) {
        put(code, insn_load(BPF_DW, destination, BPF_REG_10, STACK_SLOT_REF));
        if (offset)
            put(code, insn_alu_immediate(BPF_ADD, destination, (int32_t)offset));
        return;
    }
    int slot = take_temporary(generator);
    put_constant(code, destination, offset);
    put(code, insn_load(BPF_DW, slot, BPF_REG_10, STACK_SLOT_REF));
    put(code, insn_alu(BPF_ADD, destination, slot));
    generator->pinned &= ~(1U << slot);
}

void load_operand(struct generator *generator, int destination, struct operand operand) {
    struct assembler *code = &generator->code;
    int holder = holder_of_operand(generator, operand);
    if (holder != NO_REGISTER) {
        if (holder != destination)
            put(code, insn_alu(BPF_MOV, destination, holder));
    } else if (operand.kind == OPERAND_REGISTER && generator->machine.has_slot) {
        put(code, insn_load(BPF_DW, destination, SLOT_POINTER, (int)generator->ir->homes[operand.value]));
    } else if (operand.kind == OPERAND_SLOT || operand.kind == OPERAND_BUFFER) {
        load_slot_ref(generator, destination, offset_in_slot(generator, operand));
    } else {
        /* An IR register that is not cached, while there is no slot, has not been set on this path. It reads
         * as 0. */
        put_constant(code, destination, operand.kind == OPERAND_CONSTANT ? operand.value : 0);
    }
}

int fetch(struct generator *generator, struct operand operand) {
    int holder = holder_of_operand(generator, operand);
    if (holder != NO_REGISTER)
        return pin(generator, holder);
    bool is_register = operand.kind == OPERAND_REGISTER;
    holder = is_register ? take_for_result(generator, (unsigned)operand.value) : take_temporary(generator);
    load_operand(generator, holder, operand);
    if (is_register)
        generator->machine.registers[holder] = (struct holding){.number = (unsigned)operand.value};
    return holder;
}

int fetch_for_update(struct generator *generator, struct operand operand, unsigned result) {
    int holder = holder_of_operand(generator, operand);
    if (holder != NO_REGISTER) {
        pin(generator, holder);
        if (operand.value == result || !is_needed(generator, (unsigned)operand.value, generator->at + 1))
            return holder;
    }
    int destination = take_for_result(generator, result);
    load_operand(generator, destination, operand);
    return destination;
}

int fetch_pointer(struct generator *generator, struct operand base, int64_t *offset) {
    struct assembler *code = &generator->code;
    int64_t address = offset_in_slot(generator, base) + *offset;
    if ((base.kind == OPERAND_SLOT || base.kind == OPERAND_BUFFER) && address >= 0 && address < INT16_MAX) {
        *offset = address;
        return SLOT_POINTER;
    }
    if (base.kind == OPERAND_CONSTANT && (word)address < generator->heap_end) {
        int pointer = take_temporary(generator);
        put_wide(code, insn_map_value(pointer, MAP_HEAP, (uint32_t)address));
        *offset = 0;
        return pointer;
    }
    bool is_register = base.kind == OPERAND_REGISTER;
    int pointer = is_register ? find_holding(&generator->machine, (unsigned)base.value, true) : NO_REGISTER;
    if (pointer != NO_REGISTER)
        return pin(generator, pointer);
    int ref = take_temporary(generator);
    load_operand(generator, ref, base);
    pointer = take_temporary(generator);
    put_heap_pointer(code, pointer, ref);
    if (is_register)
        generator->machine.registers[pointer] =
            (struct holding){.number = (unsigned)base.value, .is_pointer = true};
    return pointer;
}

static bool is_source(const int *sources, int holder) {
    for (int target = 0; target < CACHE_REGISTERS; target++)
        if (sources[target] == holder && target != holder)
            return true;
    return false;
}

/* Swapping by XOR needs no spare register. */
static void break_cycle(struct assembler *code, int *sources, int target) {
    int source = sources[target];
    put(code, insn_alu(BPF_XOR, target, source));
    put(code, insn_alu(BPF_XOR, source, target));
    put(code, insn_alu(BPF_XOR, target, source));
    for (int other = 0; other < CACHE_REGISTERS; other++)
        if (sources[other] == target)
            sources[other] = source;
    sources[target] = NO_REGISTER;
}

/* A parallel move: each register n gets the value that register sources[n] had at the start. */
static void move_together(struct assembler *code, int *sources) {
    for (;;) {
        int waiting = NO_REGISTER;
        bool has_moved = false;
        for (int target = 0; target < CACHE_REGISTERS; target++) {
            if (sources[target] == NO_REGISTER || sources[target] == target)
                continue;
            waiting = target;
            if (is_source(sources, target))
                continue;
            put(code, insn_alu(BPF_MOV, target, sources[target]));
            sources[target] = NO_REGISTER;
            has_moved = true;
        }
        if (waiting == NO_REGISTER)
            return;
        if (!has_moved)
            break_cycle(code, sources, waiting);
    }
}

static int free_saved_register(const struct machine *machine) {
    int found = NO_REGISTER;
    for (int holder = FIRST_SAVED_REGISTER; holder < CACHE_REGISTERS; holder++) {
        if (!machine->registers[holder].number)
            return holder;
        if (machine->registers[holder].is_pointer)
            found = holder;
    }
    return found;
}

static void save_along_with(struct generator *generator, int *sources) {
    struct holding *registers = generator->machine.registers;
    for (int holder = 0; holder < FIRST_SAVED_REGISTER; holder++) {
        int saved = registers[holder].number && !registers[holder].is_pointer
                        ? free_saved_register(&generator->machine)
                        : NO_REGISTER;
        if (saved == NO_REGISTER) {
            write_home(generator, holder);
        } else {
            sources[saved] = holder;
            registers[saved] = registers[holder];
        }
        registers[holder] = (struct holding){0};
    }
    move_together(&generator->code, sources);
}

static void clear_sources(int *sources) {
    for (int target = 0; target < CACHE_REGISTERS; target++)
        sources[target] = NO_REGISTER;
}

void save_from_call(struct generator *generator) {
    int sources[CACHE_REGISTERS];
    clear_sources(sources);
    save_along_with(generator, sources);
}

void prepare_call(struct generator *generator, const struct operand *arguments, size_t count) {
    int sources[CACHE_REGISTERS];
    bool is_cached[CACHE_REGISTERS];
    clear_sources(sources);
    for (size_t i = 0; i < count; i++) {
        sources[BPF_REG_1 + i] = holder_of_operand(generator, arguments[i]);
        is_cached[i] = sources[BPF_REG_1 + i] != NO_REGISTER;
    }
    forget_unneeded(generator, generator->at + 1);
    save_along_with(generator, sources);
    generator->pinned = ((1U << count) - 1) << BPF_REG_1;
    for (size_t i = 0; i < count; i++)
        if (arguments[i].kind && !is_cached[i])
            load_operand(generator, BPF_REG_1 + (int)i, arguments[i]);
}

void rearrange(struct generator *generator, const struct machine *wanted) {
    struct machine *machine = &generator->machine;
    int sources[CACHE_REGISTERS];
    bool is_missing[CACHE_REGISTERS];
    for (int holder = 0; holder < CACHE_REGISTERS; holder++) {
        int kept_in = holder_of(wanted, machine->registers[holder].number);
        if (kept_in == NO_REGISTER || !wanted->registers[kept_in].is_dirty)
            write_home(generator, holder);
        const struct holding *holding = &wanted->registers[holder];
        sources[holder] =
            holding->number ? find_holding(machine, holding->number, holding->is_pointer) : NO_REGISTER;
        is_missing[holder] = holding->number && sources[holder] == NO_REGISTER;
    }
    move_together(&generator->code, sources);
    for (int holder = 0; holder < CACHE_REGISTERS; holder++)
        if (is_missing[holder])
            load_operand(generator, holder, in_register(wanted->registers[holder].number));
    *machine = *wanted;
}
