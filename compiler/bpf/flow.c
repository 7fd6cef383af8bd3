/* Lays out a handler's blocks as BPF functions, none of which contains a loop.
 *
 * Region 0 is the function that the event calls. The other regions form a state machine. Each of them is a
 * global BPF function, a "step", which the verifier checks only once. bpf_loop repeatedly calls the step for
 * slot.state. An edge that goes backwards or to another region sets slot.state and returns.
 *
 * If hits can be deferred to the handler's lock, the program also has the regions of those hits. They form a
 * second state machine, which the "runner" steps through. */
#include "compiler/bpf/generate.h"
#include "compiler/bpf/generator.h"
#include "compiler/syntax/limits.h"

/* An edge to a block that is yet to be generated. */
struct edge {
    struct machine machine;
    unsigned label; /* 0 if control falls through */
};

struct block_layout {
    VECTOR(struct edge) edges;
    unsigned state; /* 0 unless the state machine can resume here */
};

struct flow {
    struct plan *plan;
    const struct ir_handler *ir;
    struct unlinked_program *program;
    struct block_layout *blocks; /* by index */
    block_list *regions;
    struct generator generator;
    const struct block *following; /* the next to be generated */
    size_t instruction_count;      /* of the functions that are finished */
    unsigned run_machine;          /* a label in region 0; 0 until it is needed */
};

/* Whether the block is just an IR_EXIT. Each edge to such a block gets its own copy, so that a path without a
 * slot need not claim one. */
static bool only_exits(const struct block *block) {
    return block->instructions.items[0].opcode == IR_EXIT;
}

static bool resumes_by_state(const struct block *from, const struct block *to) {
    return !only_exits(to) && (to->region != from->region || to->index <= from->index);
}

static void keep_live(struct machine *machine, const struct block *block, bool keeps_pointers) {
    for (int holder = 0; holder < CACHE_REGISTERS; holder++) {
        struct holding *holding = &machine->registers[holder];
        if (!is_live_in(block, holding->number) || (holding->is_pointer && !keeps_pointers))
            *holding = (struct holding){0};
    }
}

static void conform(struct generator *generator, const struct machine *wanted) {
    generator->pinned = 0;
    if (wanted->has_slot)
        claim_slot(generator);
    rearrange(generator, wanted);
}

static void set_state(struct assembler *code, unsigned state) {
    put(code, insn_store_immediate(BPF_DW, SLOT_POINTER, offsetof(struct slot, state), (int32_t)state));
}

static void put_exit(struct generator *generator, const struct instruction *exit) {
    bool is_skipped = exit->operands[0].value;
    if (!generator->is_step) {
        put_release(generator, is_skipped);
        return;
    }
    set_state(&generator->code, is_skipped ? MACHINE_SKIPPED : MACHINE_DONE);
    put_return(&generator->code, 1);
}

static bool leaves_function(const struct flow *flow, const struct block *target) {
    return only_exits(target) || resumes_by_state(flow->generator.block, target);
}

static void leave_function(struct flow *flow, const struct block *target) {
    struct generator *generator = &flow->generator;
    struct assembler *code = &generator->code;
    if (only_exits(target)) {
        put_exit(generator, target->instructions.items);
        return;
    }
    keep_live(&generator->machine, target, false);
    conform(generator, &empty_machine);
    set_state(code, flow->blocks[target->index].state);
    if (generator->is_step) {
        put_return(code, 0);
        return;
    }
    if (!flow->run_machine)
        flow->run_machine = new_label(code);
    put_jump(code, insn_jump(0), flow->run_machine);
}

static void put_defer(struct flow *flow, const struct block *target) {
    struct generator *generator = &flow->generator;
    struct assembler *code = &generator->code;
    keep_live(&generator->machine, target, false);
    conform(generator, &empty_machine);
    put(code, insn_store_immediate(BPF_DW, SLOT_POINTER, offsetof(struct slot, deferral.state),
                                   (int32_t)flow->blocks[target->index].state));
    if (!generator->is_step) {
        put_deferral(generator);
        return;
    }
    set_state(code, MACHINE_DEFERRED);
    put_return(code, 1);
}

static void add_edge(struct flow *flow, const struct block *target, unsigned label) {
    struct edge edge = {flow->generator.machine, label};
    keep_live(&edge.machine, target, target->predecessors.count == 1);
    vector_push(flow->plan->arena, &flow->blocks[target->index].edges, edge);
}

static void branch_to(struct flow *flow, struct bpf_insn branch, const struct block *target) {
    struct generator *generator = &flow->generator;
    unsigned label = new_label(&generator->code);
    put_jump(&generator->code, branch, label);
    if (!leaves_function(flow, target)) {
        add_edge(flow, target, label);
        return;
    }
    struct machine untaken = generator->machine;
    generator->code.is_aside = true;
    bind_label(&generator->code, label);
    leave_function(flow, target);
    generator->code.is_aside = false;
    generator->machine = untaken;
}

static void go_to(struct flow *flow, const struct block *target) {
    if (leaves_function(flow, target))
        leave_function(flow, target);
    else if (target == flow->following)
        add_edge(flow, target, 0);
    else
        branch_to(flow, insn_jump(0), target);
}

static void end_block(struct flow *flow, const struct instruction *last) {
    struct generator *generator = &flow->generator;
    struct block *const *next = generator->block->next;
    if (last->opcode == IR_EXIT) {
        put_exit(generator, last);
    } else if (last->opcode == IR_DEFER) {
        put_defer(flow, next[0]);
    } else if (last->opcode == IR_JUMP) {
        go_to(flow, next[0]);
    } else if (last->opcode == IR_READ) {
        branch_to(flow, select_read(generator, last), next[1]);
        take_read_result(generator, last);
        go_to(flow, next[0]);
    } else {
        bool inverts = next[1] != flow->following;
        enum operation comparison = inverts ? opposite(last->operation) : last->operation;
        branch_to(flow, select_comparison(generator, comparison, last->operands[0], last->operands[1]),
                  next[inverts]);
        go_to(flow, next[!inverts]);
    }
}

/* Returns the state of the register cache where a block's edges join. Values stay in the BPF registers that
 * the leading edge has them in, and the other edges move theirs to match. */
static struct machine joined_machine(const struct block_layout *layout, const struct edge *leading) {
    struct machine joined = leading->machine;
    bool holds_any = false;
    joined.variety = 0;
    vector_each (edge, &layout->edges) {
        joined.has_slot |= edge->machine.has_slot;
        joined.saw_running &= edge->machine.saw_running;
        joined.variety += edge->machine.variety;
        for (int holder = 0; holder < CACHE_REGISTERS; holder++) {
            const struct holding *holding = &edge->machine.registers[holder];
            int kept_in = holding->is_dirty ? holder_of(&joined, holding->number) : NO_REGISTER;
            holds_any |= joined.registers[holder].number != 0;
            joined.has_slot |= holding->is_dirty && kept_in == NO_REGISTER;
            if (kept_in != NO_REGISTER)
                joined.registers[kept_in].is_dirty = true;
        }
    }
    joined.saw_running |= joined.has_slot;
    joined.variety = holds_any ? joined.variety : 1;
    return layout->state || joined.variety > MOST_VARIETY ? empty_machine : joined;
}

static void join_edges(struct generator *generator, const struct block_layout *layout) {
    struct assembler *code = &generator->code;
    const struct edge *leading = layout->edges.items;
    vector_each (edge, &layout->edges)
        leading = edge->label ? leading : edge;
    struct machine joined = joined_machine(layout, leading);
    if (leading->label)
        bind_label(code, leading->label);
    generator->machine = leading->machine;
    conform(generator, &joined);

    unsigned start = new_label(code);
    vector_each (edge, &layout->edges) {
        if (edge == leading)
            continue;
        code->is_aside = true;
        unsigned before = next_index(code);
        bind_label(code, edge->label);
        generator->machine = edge->machine;
        conform(generator, &joined);
        bool adapts = next_index(code) != before;
        if (adapts)
            put_jump(code, insn_jump(0), start);
        code->is_aside = false;
        if (!adapts)
            bind_label(code, edge->label);
    }
}

/* Returns an array with the list of blocks of each region. */
static block_list *blocks_by_region(struct arena *arena, const struct ir_handler *ir) {
    block_list *regions = arena_array(arena, block_list, ir->region_count);
    vector_each (block, &ir->blocks)
        if (*block == ir->entry || !only_exits(*block))
            vector_push(arena, &regions[(*block)->region], *block);
    return regions;
}

static void generate_blocks(struct flow *flow, block_list blocks) {
    struct generator *generator = &flow->generator;
    for (size_t i = 0; i < blocks.count; i++) {
        const struct block *block = generator->block = blocks.items[i];
        flow->following = i + 1 < blocks.count ? blocks.items[i + 1] : NULL;
        join_edges(generator, &flow->blocks[block->index]);
        for (generator->at = 0; generator->at < block->instructions.count; generator->at++) {
            const struct instruction *instruction = &block->instructions.items[generator->at];
            begin_instruction(generator);
            if (generator->at + 1 < block->instructions.count)
                select_instruction(generator, instruction);
            else
                end_block(flow, instruction);
        }
    }
}

static struct assembler *start_function(struct flow *flow, bool is_step) {
    flow->generator = (struct generator){
        .code.arena = flow->plan->arena,
        .plan = flow->plan,
        .ir = flow->ir,
        .site_source = event_traits[handler_event(flow->ir->source)->kind].site_source,
        .heap_end = flow->plan->heap.end,
        .is_step = is_step,
        .site_patch = -1,
    };
    return &flow->generator.code;
}

static void finish_function(struct flow *flow, size_t index) {
    if (!assemble(&flow->generator.code, flow->program->functions.items[index]))
        fail_at(flow->plan->diagnostics, flow->ir->source->function->location,
                "this handler has too many variables in use at once");
    flow->instruction_count += flow->program->functions.items[index]->instructions.count;
}

/* A region's function, and one more than its last state. */
struct step {
    size_t function;
    unsigned end_state;
};

typedef VECTOR(struct step) step_list;

static void generate_step(struct flow *flow, block_list blocks, step_list *steps) {
    struct arena *arena = flow->plan->arena;
    struct assembler *code = start_function(flow, true);
    register_list labels = {0};
    unsigned last_state = 0;
    vector_each (block, &blocks) {
        struct block_layout *layout = &flow->blocks[(*block)->index];
        if (!layout->state)
            continue;
        vector_push(arena, &labels, new_label(code));
        vector_push(arena, &layout->edges, (struct edge){empty_machine, vector_last(&labels)});
        last_state = layout->state;
    }
    point_to_slot(code, BPF_REG_1);
    put(code, insn_load(BPF_DW, BPF_REG_1, SLOT_POINTER, offsetof(struct slot, state)));
    put_switch(code, BPF_REG_1, (int32_t)(last_state + 1 - labels.count), labels.items, labels.count);
    generate_blocks(flow, blocks);
    vector_push(arena, steps,
                (struct step){add_generated_function(arena, flow->program, "step", 1, true), last_state + 1});
    finish_function(flow, vector_last(steps).function);
}

/* Calls the step for the state in r2, with the slot's ref in r1. The generated code returns the step's result
 * if `stops` is set, and otherwise 0. */
static void put_step_calls(struct assembler *code, step_list steps, bool stops) {
    vector_each (step, &steps) {
        unsigned later = new_label(code);
        if (step != &vector_last(&steps))
            put_jump(code, insn_branch_immediate(BPF_JGE, BPF_REG_2, (int32_t)step->end_state, 0), later);
        put(code, insn_call(GENERATED_SYMBOL(step->function)));
        put(code, insn_alu_immediate(BPF_AND, BPF_REG_0, stops));
        put(code, insn_exit());
        bind_label(code, later);
    }
}

static void put_state_load(struct assembler *code) {
    put_heap_pointer(code, BPF_REG_2, BPF_REG_1);
    put(code, insn_load(BPF_DW, BPF_REG_2, BPF_REG_2, offsetof(struct slot, state)));
}

/* Generates the callback for bpf_loop, which cannot call a global function directly. Returns the callback's
 * index. */
static size_t generate_stepper(struct flow *flow, step_list steps) {
    struct assembler *code = start_function(flow, true);
    put(code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_2, 0));
    if (steps.count > 1)
        put_state_load(code);
    put_step_calls(code, steps, true);
    size_t stepper = add_generated_function(flow->plan->arena, flow->program, "stepper", 2, false);
    finish_function(flow, stepper);
    return stepper;
}

/* Generates the bpf_loop callback that runs deferred hits, each on its own slot. Returns the callback's
 * index. */
static size_t generate_runner(struct flow *flow, step_list steps) {
    struct assembler *code = start_function(flow, true);
    put(code, insn_alu(BPF_MOV, BPF_REG_3, BPF_REG_1));
    put(code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_2, 0));
    put(code, insn_alu(BPF_MOV, BPF_REG_2, BPF_REG_3));
    put(code, insn_call(ROUTINE_deferred_next));
    put(code, insn_branch_immediate(BPF_JNE, BPF_REG_0, 0, 2));
    put_return(code, 1);
    put(code, insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_0));
    put_state_load(code);
    put(code, insn_branch_immediate(BPF_JGE, BPF_REG_2, MACHINE_FIRST_STATE, 2));
    put_return(code, 0);
    put_step_calls(code, steps, false);
    size_t runner = add_generated_function(flow->plan->arena, flow->program, "runner", 2, false);
    finish_function(flow, runner);
    return runner;
}

static void put_steps(struct assembler *code, size_t stepper) {
    put_loop(code, stepper);
    put(code, insn_load(BPF_DW, BPF_REG_0, SLOT_POINTER, offsetof(struct slot, state)));
}

static void put_machine_run(struct flow *flow, size_t stepper) {
    struct generator *generator = &flow->generator;
    struct assembler *code = &generator->code;
    unsigned ended = new_label(code);
    unsigned skipped = new_label(code);
    unsigned deferred = new_label(code);
    bool can_defer = flow->ir->region_count > flow->ir->own_region_count;
    bind_label(code, flow->run_machine);
    put_steps(code, stepper);
    if (has_loop(flow->ir)) {
        put_jump(code, insn_branch_immediate(BPF_JLT, BPF_REG_0, MACHINE_FIRST_STATE, 0), ended);
        set_state(code, flow->blocks[flow->ir->overrun->index].state);
        put_steps(code, stepper);
    }
    bind_label(code, ended);
    generator->machine = empty_machine;
    put_jump(code, insn_branch_immediate(BPF_JEQ, BPF_REG_0, MACHINE_SKIPPED, 0), skipped);
    if (can_defer)
        put_jump(code, insn_branch_immediate(BPF_JEQ, BPF_REG_0, MACHINE_DEFERRED, 0), deferred);
    put_release(generator, false);
    bind_label(code, skipped);
    put_release(generator, true);
    bind_label(code, deferred);
    if (can_defer)
        put_deferral(generator);
}

static bool uses_context(const struct ir_handler *ir) {
    vector_each (block, &ir->blocks)
        vector_each (instruction, &(*block)->instructions)
            if (instruction->opcode >= IR_SITE && instruction->opcode <= IR_KERNEL_STACK)
                return true;
    return false;
}

static void generate_head(struct flow *flow, size_t function, size_t stepper, size_t runner) {
    struct assembler *code = start_function(flow, false);
    flow->generator.runner = runner;
    if (flow->ir->can_restart) {
        put_attempt_start(code);
    } else if (uses_context(flow->ir)) {
        put(code, insn_store(BPF_DW, BPF_REG_10, STACK_CONTEXT, BPF_REG_1));
        if (function) /* the system call dispatcher passes the site */
            put(code, insn_store(BPF_DW, BPF_REG_10, STACK_SITE, BPF_REG_2));
    }
    vector_push(flow->plan->arena, &flow->blocks[0].edges, (struct edge){.machine.variety = 1});
    generate_blocks(flow, flow->regions[0]);
    if (flow->run_machine)
        put_machine_run(flow, stepper);
    put_early_returns(&flow->generator);
    finish_function(flow, function);
    flow->program->bytecode->site_patch = flow->generator.site_patch;
}

/* Gives a state to each block where the state machine can resume. A region's blocks are consecutive, so its
 * states are too. */
static void number_states(struct flow *flow) {
    unsigned next[2] = {MACHINE_FIRST_STATE, flow->ir->first_deferred_state};
    vector_each (block, &flow->ir->blocks) {
        bool resumes = *block == flow->ir->overrun;
        vector_each (predecessor, &(*block)->predecessors)
            resumes |= resumes_by_state(*predecessor, *block);
        if (resumes)
            flow->blocks[(*block)->index].state = next[(*block)->region >= flow->ir->own_region_count]++;
    }
}

static struct flow open_flow(struct plan *plan, const struct ir_handler *ir,
                             struct unlinked_program *program) {
    struct flow flow = {.plan = plan,
                        .ir = ir,
                        .program = program,
                        .regions = blocks_by_region(plan->arena, ir),
                        .blocks = arena_array(plan->arena, struct block_layout, ir->blocks.count)};
    number_states(&flow);
    return flow;
}

static void generate_steps(struct flow *flow, unsigned first_region, unsigned end_region, step_list *steps) {
    for (unsigned region = first_region; region < end_region; region++) {
        block_list blocks = flow->regions[region];
        if (blocks.count)
            generate_step(flow, blocks, steps);
    }
}

/* Returns the function that runs the hits that are deferred to this handler, or 0 if there can be none. The
 * handlers of one lock group share that function. */
static size_t runner_for(struct flow *flow) {
    struct plan *plan = flow->plan;
    const struct handler_plan *own = &plan->handlers[flow->ir->source->index];
    if (!own->group && own->locking != CLOSES_GATE)
        return 0;
    vector_each (known, &flow->program->runners)
        if (known->group == own->group)
            return known->function;
    step_list steps = {0};
    vector_each (ir, &plan->deferrable) {
        if (own->group && plan->handlers[(*ir)->source->index].group != own->group)
            continue;
        struct flow deferred = open_flow(plan, *ir, flow->program);
        generate_steps(&deferred, (*ir)->own_region_count, (*ir)->region_count, &steps);
    }
    size_t runner = steps.count ? generate_runner(flow, steps) : 0;
    vector_push(plan->arena, &flow->program->runners, (struct runner){own->group, runner});
    return runner;
}

size_t generate_handler(struct plan *plan, const struct ir_handler *ir, struct unlinked_program *program) {
    struct flow flow = open_flow(plan, ir, program);
    program->bytecode->may_sleep = ir->can_restart;
    if (ir->can_restart) {
        size_t entry = add_generated_function(plan->arena, program, "attempts", 1, false);
        put_attempts(start_function(&flow, false), entry + 1);
        finish_function(&flow, entry);
    }
    size_t head =
        add_generated_function(plan->arena, program, "handler", program->functions.count ? 2 : 1, false);
    step_list steps = {0};
    generate_steps(&flow, 1, ir->own_region_count, &steps);
    size_t stepper = steps.count ? generate_stepper(&flow, steps) : 0;
    generate_head(&flow, head, stepper, runner_for(&flow));
    if (flow.instruction_count > MAX_HANDLER_INSTRUCTIONS)
        refuse_large_handler(plan->diagnostics, ir->source->function->location, "instructions",
                             flow.instruction_count, MAX_HANDLER_INSTRUCTIONS);
    return head;
}
