/* Generates the entry function of a program for sys_enter or sys_exit, which finds a call's handlers by its
 * number.
 *
 * A table maps each number to two rows, one for 64-bit callers and one for 32-bit callers. So a call that
 * nothing probes costs one load. Column n of a row has the n-th handler to run, and its site.
 *
 * A return probe must not see calls that were under way when the run began, because scripts pair each return
 * with an entry. So sys_enter sets a bit for its thread in `entered_threads`, and sys_exit tests that bit.
 *
 * A few numbers do not identify their call, such as that of socketcall. They are flagged in the table, and
 * routines in runtime/lib/syscalls.c identify the call.
 *
 * On some kernels the runtime attaches to the perf events of these tracepoints, which pass a record instead
 * of the raw arguments. A second entry function takes that record, and rebuilds the arguments only for a call
 * that is probed. */
#include "compiler/arch/syscalls.h"

#include "compiler/bpf/assembler.h"
#include "compiler/bpf/generate.h"
#include "compiler/plan/watched_probes.h"
#include "compiler/target/kernel.h"

enum {
    CONTEXT = BPF_REG_6,
    ROW = BPF_REG_7,
    HAS_ENTERED = BPF_REG_8,
    NUMBER = BPF_REG_8,
    TASK = BPF_REG_9,
    ROW_BITS = 16,
    IS_AMBIGUOUS = 1 << (ROW_BITS - 1), /* added to a row in the table */
    HANDLER_BITS = 8, /* a cell's low bits: 1 + the handler's index; the site is above them */
    ID_BITMAP_SIZE = PID_LIMIT / 8,
    STACK_ARGUMENTS = -2 * (int)sizeof(word),
    UNKNOWN_NUMBER = SYSCALL_NUMBERS - 1,
};

typedef VECTOR(uint32_t) cell_list;

struct dispatch {
    struct plan *plan;
    struct assembler code;
    ir_handler_list handlers;
    size_t *functions; /* by handler */
    uint16_t *rows_by_key;
    VECTOR(cell_list) rows; /* row 0 stays empty */
    size_t column_count;
    struct syscall_notes notes;
    bool skips_outsiders; /* no handler does anything outside the target set */
    struct syscall_record {
        bool is_context;
        uint64_t number, second_argument; /* offsets */
    } record;
    word row_table;
    bool has_ambiguous[2]; /* by whether the caller is a 32-bit program */
    VECTOR(word) column_tables;
    unsigned columns, done; /* labels */
};

static bool has_exec_site(const struct handler *handler) {
    vector_each (site, &handler->sites) {
        int key = site->site->event.syscall.key;
        if (key >= 0 && (is_exec(key) || may_be_exec_return(key)))
            return true;
    }
    return false;
}

bool needs_entered_threads(const struct handler *handler) {
    if (handler_event(handler)->syscall.key == EVERY_SYSCALL || handler->entry)
        return false;
    vector_each (site, &handler->sites)
        if (!site->site->event.syscall.sees_earlier_calls)
            return true;
    return has_exec_site(handler); /* only sys_enter can tell which kind of exec it was */
}

struct syscall_notes add_syscall_notes(struct plan *plan, ir_handler_list exits) {
    struct syscall_notes notes = {0};
    vector_each (handler, &exits) {
        if (!notes.entered_threads && needs_entered_threads((*handler)->source))
            notes.entered_threads = heap_add_zeroes(&plan->heap, ID_BITMAP_SIZE);
        if (!notes.exec_calls && has_exec_site((*handler)->source))
            notes.exec_calls = heap_add_zeroes(&plan->heap, EXEC_NOTES * sizeof(uint16_t));
    }
    return notes;
}

static void add_cell(struct dispatch *dispatch, int key, uint32_t cell) {
    struct arena *arena = dispatch->plan->arena;
    if (key < 0)
        return;
    uint16_t *row = &dispatch->rows_by_key[key];
    if (!*row) {
        *row = (uint16_t)dispatch->rows.count;
        vector_push(arena, &dispatch->rows, (cell_list){0});
    }
    cell_list *cells = &dispatch->rows.items[*row];
    if (cell)
        vector_push(arena, cells, cell);
    if (cells->count > dispatch->column_count)
        dispatch->column_count = cells->count;
}

static uint32_t cell_for(size_t handler, size_t site) {
    return (uint32_t)(site << HANDLER_BITS | (handler + 1));
}

/* Adds the handlers' sites to the table. Without `are_run`, they get a row but no cell: sys_enter then only
 * marks the thread for those return handlers. */
static void add_sites(struct dispatch *dispatch, ir_handler_list handlers, bool are_run) {
    for (size_t index = 0; index < handlers.count; index++) {
        const expansion_list *sites = &handlers.items[index]->source->sites;
        for (size_t site = 0; site < sites->count; site++) {
            const struct event *event = &sites->items[site].site->event;
            uint32_t cell = are_run ? cell_for(index, site) : 0;
            add_cell(dispatch, event->syscall.key, cell);
            for (int key = 0; event->syscall.key == EVERY_SYSCALL && key < SYSCALL_KEYS; key++)
                add_cell(dispatch, key, cell);
        }
    }
}

static bool is_ambiguous(const struct dispatch *dispatch, unsigned key, bool is_exit) {
    if (dispatch->notes.exec_calls && (is_exit ? may_be_exec_return(key) : is_exec(key)))
        return true;
    for (int call = 0; call < MOST_MULTIPLEXED_CALLS && demultiplexed_key(key, call) != key; call++)
        if (dispatch->rows_by_key[demultiplexed_key(key, call)])
            return true;
    return false;
}

/* Loads a 32-bit element of the array at the ref `table`. The register `index` must hold an index within that
 * array. */
static void put_lookup(struct assembler *code, int destination, word table, int index) {
    put(code, insn_alu(BPF_MOV, BPF_REG_1, index));
    put(code, insn_alu_immediate(BPF_LSH, BPF_REG_1, 2));
    put(code, insn_alu_immediate(BPF_ADD, BPF_REG_1, (int32_t)table));
    put_heap_pointer(code, destination, BPF_REG_1);
    put(code, insn_load(BPF_W, destination, destination, 0));
}

static void put_task(struct assembler *code) {
    put(code, insn_call_helper(BPF_FUNC_get_current_task_btf));
    put(code, insn_alu(BPF_MOV, TASK, BPF_REG_0));
}

static void put_registers(struct assembler *code) {
    put(code, insn_alu(BPF_MOV, BPF_REG_1, TASK));
    put(code, insn_call_helper(BPF_FUNC_task_pt_regs));
}

/* Replaces the record in CONTEXT with the arguments of the raw tracepoint. */
static void put_arguments(struct assembler *code, const struct syscall_record *record) {
    put_registers(code);
    put(code, insn_store(BPF_DW, BPF_REG_10, STACK_ARGUMENTS, BPF_REG_0));
    put(code, insn_load(BPF_DW, BPF_REG_0, CONTEXT, (int)record->second_argument));
    put(code, insn_store(BPF_DW, BPF_REG_10, STACK_ARGUMENTS + (int)sizeof(word), BPF_REG_0));
    put(code, insn_alu(BPF_MOV, CONTEXT, BPF_REG_10));
    put(code, insn_alu_immediate(BPF_ADD, CONTEXT, STACK_ARGUMENTS));
}

static void put_number(struct dispatch *dispatch, bool is_in_task) {
    struct assembler *code = &dispatch->code;
    if (is_in_task) {
        put_task(code);
        put_registers(code);
        put(code, insn_load(BPF_W, NUMBER, BPF_REG_0, SAVED_SYSCALL_NUMBER * sizeof(word)));
    } else if (dispatch->record.is_context) {
        put(code, insn_load(BPF_W, NUMBER, CONTEXT, (int)dispatch->record.number));
    } else {
        put(code, insn_load(BPF_DW, NUMBER, CONTEXT, sizeof(word)));
    }
    put(code, insn_branch_immediate(BPF_JLT, NUMBER, SYSCALL_FIRST_MULTIPLEXED, 1));
    put_constant(code, NUMBER, UNKNOWN_NUMBER);
}

/* If ROW is flagged as ambiguous, this replaces it with the row of the call that is really being made. */
static void put_identification(struct dispatch *dispatch, word table, bool is_compat, bool is_exit,
                               unsigned found) {
    struct assembler *code = &dispatch->code;
    put_jump(code, insn_branch_immediate(BPF_JLT, ROW, IS_AMBIGUOUS, 0), found);
    put(code, insn_alu(BPF_MOV, BPF_REG_1, NUMBER));
    put(code, insn_alu_immediate(BPF_LSH, BPF_REG_1, 1));
    put(code, insn_alu_immediate(BPF_ADD, BPF_REG_1, is_compat));
    put_constant(code, BPF_REG_2, (int64_t)dispatch->notes.exec_calls);
    if (is_exit)
        put(code, insn_load(BPF_DW, BPF_REG_3, CONTEXT, sizeof(word)));
    put(code, insn_call(is_exit ? ROUTINE_identify_syscall_return : ROUTINE_identify_syscall));

    put(code, insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_0));
    put(code, insn_alu_immediate(BPF_AND, BPF_REG_1, SYSCALL_KEYS - 1));
    put(code, insn_alu_immediate(BPF_LSH, BPF_REG_1, 1));
    put(code, insn_alu_immediate(BPF_ADD, BPF_REG_1, (int32_t)table));
    put_heap_pointer(code, ROW, BPF_REG_1);
    put(code, insn_load(BPF_H, ROW, ROW, 0));
    put(code, insn_alu_immediate(BPF_AND, ROW, IS_AMBIGUOUS - 1));
    if (is_exit) {
        /* An exec can change the thread's id, so its entry in `exec_calls` counts instead of the thread's
         * bit. */
        put_constant(code, HAS_ENTERED, 1);
        put_jump(code, insn_branch_immediate(BPF_JGE, BPF_REG_0, SYSCALL_WAS_NOTED, 0), dispatch->columns);
    }
}

/* In a confined run, a task outside the cgroup is not marked, and none of its pages is brought in. */
static void put_cgroup_test(struct dispatch *dispatch) {
    const struct target_cgroup *cgroup = &dispatch->plan->options->cgroup;
    struct assembler *code = &dispatch->code;
    if (!cgroup->id)
        return;
    put_constant(code, BPF_REG_1, cgroup->level);
    put(code, insn_call_helper(BPF_FUNC_get_current_ancestor_cgroup_id));
    put_constant(code, BPF_REG_1, (int64_t)cgroup->id);
    put_jump(code, insn_branch(BPF_JNE, BPF_REG_0, BPF_REG_1, 0), dispatch->done);
}

/* Leaves r2 pointing to a word of the bitmap, and the mask of a bit in r3. The id in the low half of r0
 * chooses the bit. */
static void put_bit(struct assembler *code, word bitmap) {
    put(code, insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_0));
    put(code, insn_alu_immediate(BPF_RSH, BPF_REG_1, 3));
    put(code, insn_alu_immediate(BPF_AND, BPF_REG_1, ID_BITMAP_SIZE - (int)sizeof(word)));
    put_wide(code, insn_map_value(BPF_REG_2, MAP_HEAP, (uint32_t)bitmap));
    put(code, insn_alu(BPF_ADD, BPF_REG_2, BPF_REG_1));
    put_constant(code, BPF_REG_3, 1);
    put(code, insn_alu(BPF_LSH, BPF_REG_3, BPF_REG_0));
}

static void put_process_tests(struct dispatch *dispatch) {
    struct assembler *code = &dispatch->code;
    put_cgroup_test(dispatch);
    if (!dispatch->skips_outsiders)
        return;
    put(code, insn_call_helper(BPF_FUNC_get_current_pid_tgid));
    put(code, insn_alu_immediate(BPF_RSH, BPF_REG_0, 32));
    put_bit(code, dispatch->plan->program->target_set);
    put(code, insn_load(BPF_DW, BPF_REG_0, BPF_REG_2, 0));
    put(code, insn_alu(BPF_AND, BPF_REG_0, BPF_REG_3));
    put_jump(code, insn_branch_immediate(BPF_JEQ, BPF_REG_0, 0, 0), dispatch->done);
}

static void add_row_table(struct dispatch *dispatch, bool is_exit) {
    for (unsigned key = 0; key < SYSCALL_KEYS; key++)
        if (is_ambiguous(dispatch, key, is_exit)) {
            dispatch->rows_by_key[key] |= IS_AMBIGUOUS;
            dispatch->has_ambiguous[key % 2] = true;
        }
    dispatch->row_table =
        heap_add_data(&dispatch->plan->heap, dispatch->rows_by_key, SYSCALL_KEYS * sizeof(uint16_t));
}

/* Loads the call's row into ROW. One load gives both the 64-bit and the 32-bit row, so the caller's word size
 * is tested only for a number that is probed. */
static void put_row(struct dispatch *dispatch, bool is_exit) {
    struct assembler *code = &dispatch->code;
    const bool *has_ambiguous = dispatch->has_ambiguous;
    word table = dispatch->row_table;
    /* The cheaper test comes first, and it takes two helpers to find the number in the task. */
    bool is_number_in_task = is_exit && !dispatch->record.is_context;
    if (is_number_in_task)
        put_process_tests(dispatch);
    put_number(dispatch, is_number_in_task);
    put_lookup(code, ROW, table, NUMBER);
    put_jump(code, insn_branch_immediate(BPF_JEQ, ROW, 0, 0), dispatch->done);
    if (!is_number_in_task) {
        put_process_tests(dispatch);
        put_task(code);
    }
    if (dispatch->record.is_context)
        put_arguments(code, &dispatch->record);

    unsigned is_native = new_label(code);
    unsigned found = new_label(code);
    put(code, insn_load(BPF_W, BPF_REG_0, TASK, COMPAT_FLAG_OFFSET));
    put(code, insn_alu_immediate(BPF_AND, BPF_REG_0, COMPAT_FLAG));
    put_jump(code, insn_branch_immediate(BPF_JEQ, BPF_REG_0, 0, 0), is_native);
    put(code, insn_alu_immediate(BPF_RSH, ROW, ROW_BITS));
    if (has_ambiguous[true])
        put_identification(dispatch, table, true, is_exit, found);
    put_jump(code, insn_jump(0), found);
    bind_label(code, is_native);
    put(code, insn_alu_immediate(BPF_AND, ROW, UINT16_MAX));
    if (has_ambiguous[false])
        put_identification(dispatch, table, false, is_exit, found);
    bind_label(code, found);
}

/* Leaves r2 pointing to the thread's word of the bitmap, and the mask of its bit in r3. HAS_ENTERED is
 * non-zero if that bit is set. */
static void put_thread_bit(struct assembler *code, word entered_threads) {
    put(code, insn_call_helper(BPF_FUNC_get_current_pid_tgid));
    put_bit(code, entered_threads);
    put(code, insn_load(BPF_DW, HAS_ENTERED, BPF_REG_2, 0));
    put(code, insn_alu(BPF_AND, HAS_ENTERED, BPF_REG_3));
}

static void put_marking(struct assembler *code, word entered_threads) {
    unsigned marked = new_label(code);
    put_thread_bit(code, entered_threads);
    put_jump(code, insn_branch_immediate(BPF_JNE, HAS_ENTERED, 0, 0), marked);
    put_heap_load(code, BPF_DW, BPF_REG_0, HEAP_CONTROL + offsetof(struct control, state));
    put_jump(code, insn_branch_immediate(BPF_JNE, BPF_REG_0, STATE_RUNNING, 0), marked);
    put(code, insn_atomic(BPF_OR, BPF_REG_2, 0, BPF_REG_3));
    bind_label(code, marked);
}

static void put_call(struct dispatch *dispatch, size_t handler) {
    put(&dispatch->code, insn_alu(BPF_MOV, BPF_REG_1, CONTEXT));
    put(&dispatch->code, insn_call(GENERATED_SYMBOL(dispatch->functions[handler])));
}

static void put_column(struct dispatch *dispatch, size_t column, bool is_exit) {
    struct arena *arena = dispatch->plan->arena;
    struct assembler *code = &dispatch->code;
    uint32_t *cells = arena_array(arena, uint32_t, dispatch->rows.count);
    unsigned *labels = arena_array(arena, unsigned, dispatch->handlers.count + 1);
    unsigned next = new_label(code);
    for (size_t row = 0; row < dispatch->rows.count; row++)
        if (column < dispatch->rows.items[row].count) {
            cells[row] = dispatch->rows.items[row].items[column];
            labels[cells[row] % (1U << HANDLER_BITS)] = new_label(code);
        }
    for (size_t id = 0; id <= dispatch->handlers.count; id++)
        labels[id] = labels[id] ? labels[id] : next;

    if (column == dispatch->column_tables.count)
        vector_push(arena, &dispatch->column_tables,
                    heap_add_data(&dispatch->plan->heap, cells, dispatch->rows.count * sizeof *cells));
    put_lookup(code, BPF_REG_2, dispatch->column_tables.items[column], ROW);
    put(code, insn_alu(BPF_MOV, BPF_REG_0, BPF_REG_2));
    put(code, insn_alu_immediate(BPF_AND, BPF_REG_0, (1 << HANDLER_BITS) - 1));
    put(code, insn_alu_immediate(BPF_RSH, BPF_REG_2, HANDLER_BITS));
    put_switch(code, BPF_REG_0, 0, labels, dispatch->handlers.count + 1);
    for (size_t handler = 0; handler < dispatch->handlers.count; handler++) {
        if (labels[handler + 1] == next)
            continue;
        bind_label(code, labels[handler + 1]);
        if (is_exit && needs_entered_threads(dispatch->handlers.items[handler]->source))
            put_jump(code, insn_branch_immediate(BPF_JEQ, HAS_ENTERED, 0, 0), next);
        put_call(dispatch, handler);
        put_jump(code, insn_jump(0), next);
    }
    bind_label(code, next);
}

static bool all_take_every_call(ir_handler_list handlers) {
    vector_each (handler, &handlers)
        if ((*handler)->source->sites.count > 1 ||
            handler_event((*handler)->source)->syscall.key != EVERY_SYSCALL)
            return false;
    return true;
}

static bool all_ignore_outsiders(const struct plan *plan, ir_handler_list handlers) {
    vector_each (handler, &handlers)
        if (!ignores_outsiders(plan->arena, *handler, plan->program->target_set))
            return false;
    return true;
}

static bool can_skip_outsiders(const struct dispatch *dispatch, ir_handler_list returns) {
    const struct plan *plan = dispatch->plan;
    return plan->program->target_set && (plan->options->target_pid || plan->options->command) &&
           !plan->options->unoptimized && all_ignore_outsiders(plan, dispatch->handlers) &&
           all_ignore_outsiders(plan, returns);
}

static void add_rows(struct dispatch *dispatch, ir_handler_list returns, bool is_exit) {
    dispatch->skips_outsiders = can_skip_outsiders(dispatch, returns);
    for (size_t i = 0; dispatch->skips_outsiders && i < dispatch->handlers.count; i++)
        note_early_filter(dispatch->plan, dispatch->handlers.items[i]->source);
    vector_push(dispatch->plan->arena, &dispatch->rows, (cell_list){0});
    add_sites(dispatch, dispatch->handlers, true);
    add_sites(dispatch, returns, false);
    add_row_table(dispatch, is_exit);
}

static void put_dispatch(struct dispatch *dispatch, ir_handler_list returns, bool is_exit) {
    struct assembler *code = &dispatch->code;
    word entered_threads = dispatch->notes.entered_threads;
    if (!dispatch->row_table) {
        for (size_t handler = 0; handler < dispatch->handlers.count; handler++) {
            put_constant(code, BPF_REG_2, 0);
            put_call(dispatch, handler);
        }
        return;
    }
    put_row(dispatch, is_exit);
    if (returns.count)
        put_marking(code, entered_threads);
    else if (is_exit && entered_threads)
        put_thread_bit(code, entered_threads);
    bind_label(code, dispatch->columns);
    for (size_t column = 0; column < dispatch->column_count; column++)
        put_column(dispatch, column, is_exit);
}

static void generate_entry(struct dispatch *dispatch, ir_handler_list returns,
                           struct unlinked_program *program, size_t entry) {
    struct assembler *code = &dispatch->code;
    *code = (struct assembler){.arena = dispatch->plan->arena};
    dispatch->columns = new_label(code);
    dispatch->done = new_label(code);
    put(code, insn_alu(BPF_MOV, CONTEXT, BPF_REG_1));
    put_dispatch(dispatch, returns, program->bytecode->kind == EVENT_SYSCALL_EXIT);
    bind_label(code, dispatch->done);
    /* A result of 0 would hide a perf event from everyone else who uses it. */
    put_return(code, dispatch->record.is_context);
    if (!assemble(code, program->functions.items[entry]))
        fail_at(dispatch->plan->diagnostics, program->bytecode->location,
                "the script has too many probes on the same system calls");
}

/* Only a kernel that can preempt its own code gives a reason to use the perf events. */
static bool find_record(const struct plan *plan, bool is_exit, struct syscall_record *record) {
    struct target *target = plan->program->target;
    const char *name = is_exit ? "trace_event_raw_sys_exit" : "trace_event_raw_sys_enter";
    record->is_context = plan->options->may_preempt && !plan->options->unoptimized &&
                         plan->options->may_preempt() &&
                         kernel_member_offset(target, name, "id", &record->number) &&
                         kernel_member_offset(target, name, is_exit ? "ret" : "id", &record->second_argument);
    return record->is_context;
}

void generate_syscall_dispatch(struct plan *plan, ir_handler_list handlers, ir_handler_list returns,
                               struct syscall_notes notes, struct unlinked_program *program) {
    if (!returns.count && handlers.count == 1 && all_take_every_call(handlers)) {
        generate_handler(plan, handlers.items[0], program);
        return;
    }
    struct dispatch dispatch = {
        .plan = plan,
        .handlers = handlers,
        .notes = notes,
        .functions = arena_array(plan->arena, size_t, handlers.count),
        .rows_by_key = arena_array(plan->arena, uint16_t, SYSCALL_KEYS),
    };
    size_t entry = add_generated_function(plan->arena, program, "dispatch", 1, false);
    for (size_t index = 0; index < handlers.count; index++)
        dispatch.functions[index] = generate_handler(plan, handlers.items[index], program);

    bool is_exit = program->bytecode->kind == EVENT_SYSCALL_EXIT;
    if (returns.count || !all_take_every_call(handlers))
        add_rows(&dispatch, returns, is_exit);
    generate_entry(&dispatch, returns, program, entry);
    if (dispatch.row_table && find_record(plan, is_exit, &dispatch.record)) {
        program->record_entry = add_generated_function(plan->arena, program, "dispatch", 1, false);
        generate_entry(&dispatch, returns, program, program->record_entry);
    }
}

static bool reads_user_text(const struct ir_handler *ir) {
    vector_each (block, &ir->blocks)
        vector_each (instruction, &(*block)->instructions)
            if (instruction->opcode == IR_ROUTINE && (instruction->immediate == ROUTINE_read_user_string ||
                                                      instruction->immediate == ROUTINE_read_user_quoted))
                return true;
    return false;
}

/* Gives a row to each of the handler's calls that has string arguments. The row's cells hold the call's
 * string_registers. */
static void add_string_calls(struct dispatch *dispatch, const struct handler *handler) {
    vector_each (site, &handler->sites) {
        const struct event *event = &site->site->event;
        if (event->syscall.string_registers)
            add_cell(dispatch, event->syscall.key, event->syscall.string_registers);
    }
}

void add_string_pager(struct plan *plan, ir_handler_list entries, unlinked_program_list *programs) {
    struct dispatch dispatch = {
        .plan = plan,
        .code.arena = plan->arena,
        .rows_by_key = arena_array(plan->arena, uint16_t, SYSCALL_KEYS),
    };
    vector_push(plan->arena, &dispatch.rows, (cell_list){0});
    vector_each (handler, &entries)
        if (reads_user_text(*handler))
            add_string_calls(&dispatch, (*handler)->source);
    if (!dispatch.column_count)
        return;

    struct assembler *code = &dispatch.code;
    dispatch.done = new_label(code);
    put(code, insn_alu(BPF_MOV, CONTEXT, BPF_REG_1));
    add_row_table(&dispatch, false);
    put_row(&dispatch, false);
    uint32_t *cells = arena_array(plan->arena, uint32_t, dispatch.rows.count);
    for (size_t row = 0; row < dispatch.rows.count; row++)
        cells[row] = dispatch.rows.items[row].count ? dispatch.rows.items[row].items[0] : 0;
    put_lookup(code, BPF_REG_2, heap_add_data(&plan->heap, cells, dispatch.rows.count * sizeof *cells), ROW);
    put(code, insn_load(BPF_DW, BPF_REG_1, CONTEXT, 0));
    put(code, insn_call(ROUTINE_page_in_strings));
    bind_label(code, dispatch.done);
    put_return(code, 0);

    struct unlinked_program pager = new_program(plan->arena, EVENT_SYSCALL_ENTER, (struct location){0});
    size_t entry = add_generated_function(plan->arena, &pager, "string_pager", 1, false);
    assemble(code, pager.functions.items[entry]);
    pager.bytecode->may_sleep = true;
    plan->program->string_pager = pager.bytecode;
    vector_push(plan->arena, programs, pager);
}
