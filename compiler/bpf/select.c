/* Chooses the BPF instructions for each instruction of the IR. */
#include "compiler/bpf/direct_loads.h"
#include "compiler/bpf/generator.h"
#include "compiler/target/kernel.h"

const struct machine empty_machine = {.has_slot = true, .saw_running = true, .variety = 1};

static const uint8_t bpf_operations[] = {
    [ADD] = BPF_ADD,
    [SUBTRACT] = BPF_SUB,
    [MULTIPLY] = BPF_MUL,
    [DIVIDE_UNSIGNED] = BPF_DIV,
    [REMAINDER_UNSIGNED] = BPF_MOD,
    [SHIFT_LEFT] = BPF_LSH,
    [SHIFT_RIGHT] = BPF_ARSH,
    [SHIFT_RIGHT_UNSIGNED] = BPF_RSH,
    [AND] = BPF_AND,
    [OR] = BPF_OR,
    [XOR] = BPF_XOR,
    [EQUAL] = BPF_JEQ,
    [NOT_EQUAL] = BPF_JNE,
    [LESS] = BPF_JSLT,
    [GREATER_EQUAL] = BPF_JSGE,
    [GREATER] = BPF_JSGT,
    [LESS_EQUAL] = BPF_JSLE,
    [BELOW] = BPF_JLT,
    [ABOVE_EQUAL] = BPF_JGE,
    [ABOVE] = BPF_JGT,
    [BELOW_EQUAL] = BPF_JLE,
};

/* Routines that are just one BPF helper. They are called directly, and need no slot. */
static const enum bpf_func_id bare_helpers[ROUTINE_COUNT] = {
    [ROUTINE_pid_and_tid] = BPF_FUNC_get_current_pid_tgid,
    [ROUTINE_gid_and_uid] = BPF_FUNC_get_current_uid_gid,
    [ROUTINE_current_task] = BPF_FUNC_get_current_task,
    [ROUTINE_current_cpu] = BPF_FUNC_get_smp_processor_id,
    [ROUTINE_ancestor_cgroup] = BPF_FUNC_get_current_ancestor_cgroup_id,
    [ROUTINE_monotonic_ns] = BPF_FUNC_ktime_get_ns,
    [ROUTINE_boot_ns] = BPF_FUNC_ktime_get_boot_ns,
    [ROUTINE_tai_ns] = BPF_FUNC_ktime_get_tai_ns,
    [ROUTINE_current_jiffies] = BPF_FUNC_jiffies64,
    [ROUTINE_random_u32] = BPF_FUNC_get_prandom_u32,
};

static bool calls_routine(const struct instruction *instruction) {
    return instruction->opcode == IR_ROUTINE || instruction->opcode == IR_STABLE;
}

bool is_call(const struct instruction *instruction) {
    return calls_routine(instruction) || instruction->opcode == IR_READ || instruction->opcode == IR_SITE ||
           instruction->opcode == IR_FUNCTION_ADDRESS || instruction->opcode == IR_KERNEL_STACK;
}

static bool needs_slot(const struct instruction *instruction) {
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        if (instruction->operands[i].kind == OPERAND_SLOT || instruction->operands[i].kind == OPERAND_BUFFER)
            return true;
    /* A hit that reaches HIT_ACTED needs the slot anyway. Claiming it first also tests control.state, which
     * saves a second test. */
    bool acts = instruction->opcode == IR_REACH_STAGE && instruction->immediate == HIT_ACTED;
    return instruction->opcode == IR_STORE || acts ||
           (calls_routine(instruction) && !bare_helpers[instruction->immediate]);
}

/* Whether more values are live than fit in the registers that calls preserve. That needs a slot, because the
 * homes are there. */
static bool outgrows_saved_registers(const struct generator *generator, unsigned result) {
    int values = result != 0;
    for (int holder = 0; holder < CACHE_REGISTERS; holder++) {
        const struct holding *holding = &generator->machine.registers[holder];
        values += holding->number && holding->number != result && !holding->is_pointer &&
                  is_needed(generator, holding->number, generator->at + 1);
    }
    return values > CACHE_REGISTERS - FIRST_SAVED_REGISTER;
}

void begin_instruction(struct generator *generator) {
    const struct instruction *instruction = &generator->block->instructions.items[generator->at];
    bool is_too_varied = generator->machine.variety > MOST_VARIETY;
    generator->pinned = 0;
    forget_unneeded(generator, generator->at);
    if (!generator->machine.has_slot && (is_too_varied || needs_slot(instruction) ||
                                         outgrows_saved_registers(generator, instruction->result)))
        claim_slot(generator);
    if (is_too_varied)
        rearrange(generator, &empty_machine);
}

static bool is_immediate(struct operand operand) {
    return operand.kind == OPERAND_CONSTANT && fits_immediate(operand.value);
}

struct bpf_insn select_comparison(struct generator *generator, enum operation comparison, struct operand a,
                                  struct operand b) {
    int left = fetch(generator, a);
    if (is_immediate(b))
        return insn_branch_immediate(bpf_operations[comparison], left, (int32_t)b.value, 0);
    return insn_branch(bpf_operations[comparison], left, fetch(generator, b), 0);
}

static int select_truth(struct generator *generator, const struct instruction *test) {
    struct bpf_insn branch =
        select_comparison(generator, test->operation, test->operands[0], test->operands[1]);
    int truth = take_for_result(generator, test->result);
    branch.off = 1;
    put_constant(&generator->code, truth, 1);
    put(&generator->code, branch);
    put_constant(&generator->code, truth, 0);
    generator->machine.variety *= 2;
    return truth;
}

/* Whether `b` can be the instruction's immediate. The verifier refuses a divisor of 0, and the linker would
 * change an AND that looks like a heap mask. */
static bool takes_immediate(enum operation operation, struct operand b) {
    if (operation == DIVIDE_UNSIGNED || operation == REMAINDER_UNSIGNED)
        return is_immediate(b) && b.value > 0;
    return is_immediate(b) &&
           (operation != AND || (b.value != UNLINKED_HEAP_MASK && b.value != UNLINKED_ALIGNED_HEAP_MASK));
}

/* BPF itself takes a shift count in a register modulo 64, so only a constant count is masked here. */
static int select_arithmetic(struct generator *generator, const struct instruction *instruction) {
    enum operation operation = instruction->operation;
    bool swaps = commutes(operation) && instruction->operands[0].kind == OPERAND_CONSTANT;
    struct operand a = instruction->operands[swaps];
    struct operand b = instruction->operands[!swaps];
    if (operation >= SHIFT_LEFT && operation <= SHIFT_RIGHT_UNSIGNED && b.kind == OPERAND_CONSTANT)
        b.value &= 63;
    int right = takes_immediate(operation, b) ? NO_REGISTER : fetch(generator, b);
    int result = fetch_for_update(generator, a, instruction->result);
    put(&generator->code, right == NO_REGISTER
                              ? insn_alu_immediate(bpf_operations[operation], result, (int32_t)b.value)
                              : insn_alu(bpf_operations[operation], result, right));
    return result;
}

static int size_code(unsigned bytes) {
    return bytes == 1 ? BPF_B : bytes == 2 ? BPF_H : bytes == 4 ? BPF_W : BPF_DW;
}

static int select_load(struct generator *generator, const struct instruction *load) {
    struct operand base = load->operands[0];
    /* The control block is ready before any probe is armed, but globals are ready only once the begin probes
     * have run. */
    if (base.kind != OPERAND_CONSTANT || (word)base.value >= HEAP_CONTROL + sizeof(struct control))
        return_unless_running(generator);
    int64_t offset = load->immediate;
    int pointer = fetch_pointer(generator, base, &offset);
    int result = take_for_result(generator, load->result);
    put(&generator->code, insn_load(size_code(load->size), result, pointer, (int)offset));
    return result;
}

static void select_store(struct generator *generator, unsigned size, struct operand base, int64_t offset,
                         struct operand value) {
    int pointer = fetch_pointer(generator, base, &offset);
    if (is_immediate(value))
        put(&generator->code,
            insn_store_immediate(size_code(size), pointer, (int)offset, (int32_t)value.value));
    else
        put(&generator->code, insn_store(size_code(size), pointer, (int)offset, fetch(generator, value)));
}

/* Sets the byte of a hit stage. Only the first hit writes it, so its cache line stays shared among the
 * CPUs. */
static void select_stage(struct generator *generator, word ref) {
    struct assembler *code = &generator->code;
    int scratch = take_temporary(generator);
    unsigned done = new_label(code);
    put_heap_load(code, BPF_B, scratch, ref);
    put_jump(code, insn_branch_immediate(BPF_JNE, scratch, 0, 0), done);
    if (!generator->machine.saw_running) {
        put_heap_load(code, BPF_DW, scratch, HEAP_CONTROL + offsetof(struct control, state));
        put_jump(code, insn_branch_immediate(BPF_JNE, scratch, STATE_RUNNING, 0), done);
    }
    put_wide(code, insn_map_value(scratch, MAP_HEAP, (uint32_t)ref));
    put(code, insn_store_immediate(BPF_B, scratch, 0, true));
    bind_label(code, done);
}

/* Copies slot.task_name to the string, after making sure that it is the current task's. Nearly every hit
 * has the same name as the one before it, and a comparison costs a quarter of finding the name's end. */
static int select_name(struct generator *generator, struct operand string) {
    struct assembler *code = &generator->code;
    int comm = (int)required_kernel_offset(generator->plan->program->target, "task_struct", "comm");
    const int raw = offsetof(struct slot, task_name.raw), copy = offsetof(struct slot, task_name.string);
    unsigned is_new = new_label(code), is_known = new_label(code);
    prepare_call(generator, NULL, 0);
    put(code, insn_call_helper(BPF_FUNC_get_current_task_btf));
    for (int at = 0; at < TASK_NAME_WORDS * (int)sizeof(word); at += sizeof(word)) {
        put(code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_0, comm + at));
        put(code, insn_load(BPF_DW, BPF_REG_2, SLOT_POINTER, raw + at));
        put_jump(code, insn_branch(BPF_JNE, BPF_REG_1, BPF_REG_2, 0), is_new);
    }
    bind_label(code, is_known);

    code->is_aside = true;
    bind_label(code, is_new);
    put(code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_10, STACK_SLOT_REF));
    put(code, insn_call(ROUTINE_remember_name));
    put_jump(code, insn_jump(0), is_known);
    code->is_aside = false;

    int64_t offset = 0;
    int pointer = fetch_pointer(generator, string, &offset), value = take_temporary(generator);
    for (int at = 0; at < (1 + TASK_NAME_WORDS) * (int)sizeof(word); at += sizeof(word)) {
        put(code, insn_load(BPF_DW, value, SLOT_POINTER, copy + at));
        put(code, insn_store(BPF_DW, pointer, (int)offset + at, value));
    }
    return value;
}

static int select_routine(struct generator *generator, const struct instruction *call) {
    enum routine_id id = (enum routine_id)call->immediate;
    struct operand arguments[1 + MAX_OPERANDS] = {{.kind = OPERAND_SLOT}};
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        arguments[1 + i] = call->operands[i];
    if (call->opcode == IR_STABLE && call->operands[0].kind) {
        struct operand string = {.kind = call->operands[0].kind, .value = SINK_REF(call->operands[0].value)};
        if (id == ROUTINE_current_name && !generator->code.is_aside && !generator->plan->options->unoptimized)
            return select_name(generator, string);

        select_store(generator, sizeof(word), string, offsetof(struct string, length), constant(0));
    }
    size_t first = bare_helpers[id] ? 1 : 0; /* a helper takes no slot */
    prepare_call(generator, arguments + first, routines[id].arity - first);
    put(&generator->code, bare_helpers[id] ? insn_call_helper(bare_helpers[id]) : insn_call(id));
    return BPF_REG_0;
}

static int fetch_from_stack(struct generator *generator, unsigned result, int offset) {
    int holder = take_for_result(generator, result);
    put(&generator->code, insn_load(BPF_DW, holder, BPF_REG_10, offset));
    return holder;
}

static int as_number(struct generator *generator, int holder) {
    put(&generator->code, insn_as_number(holder));
    return holder;
}

static int select_context(struct generator *generator, unsigned result, int64_t index) {
    int holder = fetch_from_stack(generator, result, STACK_CONTEXT);
    put(&generator->code, insn_load(BPF_DW, holder, holder, (int)(index * (int64_t)sizeof(word))));
    return as_number(generator, holder);
}

static int call_with_context(struct generator *generator, enum bpf_func_id helper) {
    prepare_call(generator, NULL, 0);
    put(&generator->code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_10, STACK_CONTEXT));
    put(&generator->code, insn_call_helper(helper));
    return BPF_REG_0;
}

static int select_site(struct generator *generator, unsigned result) {
    struct assembler *code = &generator->code;
    if (generator->site_source == SITE_FROM_SESSION)
        return select_context(generator, result, 0);
    if (generator->site_source == SITE_FROM_SYSCALL_NUMBER)
        return fetch_from_stack(generator, result, STACK_SITE);
    if (generator->site_source == SITE_FROM_PATCH) {
        int holder = take_for_result(generator, result);
        generator->site_patch = (int)next_index(code);
        put_constant(code, holder, 0);
        return holder;
    }
    return call_with_context(generator, BPF_FUNC_get_attach_cookie);
}

static int select_faults_to_pass(struct generator *generator, unsigned result) {
    int holder = take_for_result(generator, result);
    put_faults_to_pass(&generator->code, holder);
    return holder;
}

static int select_value(struct generator *generator, const struct instruction *instruction) {
    switch (instruction->opcode) {
    case IR_COMPUTE:
        return is_comparison(instruction->operation) ? select_truth(generator, instruction)
                                                     : select_arithmetic(generator, instruction);
    case IR_LOAD:
        return select_load(generator, instruction);
    case IR_ROUTINE:
    case IR_STABLE:
        return select_routine(generator, instruction);
    case IR_SITE:
        return select_site(generator, instruction->result);
    case IR_CONTEXT:
        return select_context(generator, instruction->result, instruction->immediate);
    case IR_CONTEXT_ADDRESS:
        return as_number(generator, fetch_from_stack(generator, instruction->result, STACK_CONTEXT));
    case IR_FUNCTION_ADDRESS:
        return call_with_context(generator, BPF_FUNC_get_func_ip);
    case IR_FAULTS_TO_PASS:
        return select_faults_to_pass(generator, instruction->result);
    case IR_KERNEL_STACK:
        return select_kernel_stack(generator, instruction);
    default: /* IR_MOVE */
        return fetch_for_update(generator, instruction->operands[0], instruction->result);
    }
}

void select_instruction(struct generator *generator, const struct instruction *instruction) {
    if (instruction->opcode == IR_STORE)
        select_store(generator, instruction->size, instruction->operands[0], instruction->immediate,
                     instruction->operands[1]);
    else if (instruction->opcode == IR_REACH_STAGE)
        select_stage(generator, (word)instruction->operands[0].value);
    else
        define(generator, instruction->result, select_value(generator, instruction));
}

/* Each direct load leaves the verifier a branch to come back to, and it has room for only so many. */
static bool reads_directly(struct generator *generator, const struct instruction *read) {
    enum {
        MOST_DIRECT_LOADS = 64
    };
    return read->immediate == ROUTINE_read_kernel && !(read->size & (read->size - 1)) &&
           generator->direct_loads++ < MOST_DIRECT_LOADS &&
           can_load_directly(generator->plan->program->target, generator->plan->options);
}

/* Expects the address in r3. */
static void put_read_call(struct assembler *code, const struct instruction *read) {
    if (read->size & (read->size - 1))
        put(code, insn_store_immediate(BPF_DW, BPF_REG_10, STACK_READ_BUFFER, 0));
    put(code, insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_10));
    put(code, insn_alu_immediate(BPF_ADD, BPF_REG_1, STACK_READ_BUFFER));
    put_constant(code, BPF_REG_2, read->size);
    put(code, insn_call_helper(read->immediate == ROUTINE_read_user ? BPF_FUNC_probe_read_user
                                                                    : BPF_FUNC_probe_read_kernel));
}

/* A direct load gives 0 for a fault too, so the helper has to confirm that value. Its path comes first: the
 * verifier knows less there, and so need not follow the other one. */
static void put_direct_read(struct generator *generator, const struct instruction *read) {
    struct assembler *code = &generator->code;
    unsigned is_loaded = new_label(code), done = new_label(code);
    put(code, insn_store(BPF_DW, BPF_REG_10, STACK_READ_BUFFER, BPF_REG_1));
    put_direct_load(code, generator->plan->program->target, size_code(read->size));
    put_jump(code, insn_branch_immediate(BPF_JNE, BPF_REG_0, 0, 0), is_loaded);
    put(code, insn_load(BPF_DW, BPF_REG_3, BPF_REG_10, STACK_READ_BUFFER));
    put_read_call(code, read);
    put_jump(code, insn_jump(0), done);
    bind_label(code, is_loaded);
    put(code, insn_store(BPF_DW, BPF_REG_10, STACK_READ_BUFFER, BPF_REG_0));
    put_constant(code, BPF_REG_0, 0);
    bind_label(code, done);
}

struct bpf_insn select_read(struct generator *generator, const struct instruction *read) {
    if (reads_directly(generator, read)) {
        prepare_call(generator, read->operands, 1);
        put_direct_read(generator, read);
    } else {
        const struct operand arguments[] = {{0}, {0}, read->operands[0]};
        prepare_call(generator, arguments, COUNT_OF(arguments));
        put_read_call(&generator->code, read);
    }
    return insn_branch_immediate(BPF_JNE, BPF_REG_0, 0, 0);
}

void take_read_result(struct generator *generator, const struct instruction *read) {
    int holder = take_for_result(generator, read->result);
    put(&generator->code, insn_load(size_code(read->size), holder, BPF_REG_10, STACK_READ_BUFFER));
    define(generator, read->result, holder);
}
