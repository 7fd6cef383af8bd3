/* Lowers "subroutines", which are the functions that are not inlined: recursive ones, and large ones with
 * several callers.
 *
 * A call sets the parameters and a return address, which is the call's number, and jumps to the function. The
 * function has two exits, one for a result and one for an error. Each exit finds the caller by a binary
 * search on the return address.
 *
 * A subroutine has its own registers and buffers for the whole handler. A recursive one keeps its buffers in
 * a stack frame instead, and saves its live registers on a stack around each call. */
#include "compiler/ir/passes.h"
#include "compiler/lower/lowering.h"

#include <sys/param.h>

enum {
    MOST_INLINED_GROWTH = 500,
    ALWAYS_INLINED_WEIGHT = 60,
    RECURSION_ALLOWANCE = 10
};

struct call_site {
    const struct subroutine *caller; /* NULL unless the caller must save its registers */
    struct block *saving;
    struct block *restoring[2]; /* after a result, and after an error */
    struct block *onward[2];
};

struct subroutine {
    const struct function *function;
    struct block *entry, *exits[2];
    struct operand *parameters;
    unsigned return_address, result;
    VECTOR(struct call_site) calls;
};

/* How one handler uses a function. */
struct function_use {
    unsigned call_count;
    struct subroutine *subroutine;
};

struct subroutines {
    struct dictionary uses; /* by function index; a handler calls few of a large script's functions */
    VECTOR(struct subroutine *) all;
    const struct subroutine *current;
    VECTOR(const struct subroutine *) owners; /* by register: its subroutine, or NULL */
    struct block *setup;
    unsigned stack;
};

static struct function_use *use_of(const struct lowering *lowering, const struct function *function) {
    return record_for(lowering, &lowering->subroutines->uses, function->index, sizeof(struct function_use));
}

static void count_calls(const struct lowering *lowering, const struct function *caller) {
    vector_each (callee, &caller->callees)
        if (!use_of(lowering, *callee)->call_count++)
            count_calls(lowering, *callee);
}

void note_register(struct lowering *lowering) {
    vector_push(lowering->arena, &lowering->subroutines->owners, lowering->subroutines->current);
}

void open_subroutines(struct lowering *lowering) {
    struct subroutines *subroutines = lowering->subroutines = arena_new(lowering->arena, struct subroutines);
    count_calls(lowering, lowering->source->function);
    note_register(lowering); /* there is no register 0 */
    lowering->frame = new_register(lowering);
    lowering->depth = new_register(lowering);
    subroutines->stack = new_register(lowering);
    move(lowering, lowering->depth, constant(0));
    subroutines->setup = lowering->block;
    continue_at(lowering, new_block(lowering));
}

bool is_inlined(const struct lowering *lowering, const struct function *function) {
    unsigned calls = use_of(lowering, function)->call_count;
    bool is_cheap = function->weight <= ALWAYS_INLINED_WEIGHT || calls <= 1 ||
                    function->weight <= MOST_INLINED_GROWTH / (calls - 1);
    return !function->is_recursive && (is_cheap || (function->effects.traits & TRAIT_MAY_REFUSE));
}

int64_t nesting_limit(const struct lowering *lowering) {
    int64_t limit = lowering->plan->options->limits.MAXNESTING;
    return limit ? limit : lowering->source->function->call_depth + RECURSION_ALLOWANCE;
}

static struct subroutine *subroutine_for(struct lowering *lowering, const struct function *function) {
    struct subroutines *subroutines = lowering->subroutines;
    struct subroutine *subroutine = use_of(lowering, function)->subroutine;
    if (subroutine)
        return subroutine;
    const struct subroutine *caller = subroutines->current;
    subroutine = use_of(lowering, function)->subroutine = arena_new(lowering->arena, struct subroutine);
    *subroutine = (struct subroutine){
        .function = function,
        .entry = new_block(lowering),
        .exits = {new_block(lowering), new_block(lowering)},
        .parameters = arena_array(lowering->arena, struct operand, function->parameter_count),
    };
    subroutines->current = NULL;
    subroutine->result = new_register(lowering);
    subroutines->current = subroutine;
    subroutine->return_address = new_register(lowering);
    for (size_t i = 0; i < function->parameter_count; i++)
        subroutine->parameters[i] = in_register(new_register(lowering));
    subroutines->current = caller;
    vector_push(lowering->arena, &subroutines->all, subroutine);
    return subroutine;
}

static void adjust_frame(struct lowering *lowering, const struct function *callee, int direction) {
    if (lowering->in_frame)
        move(lowering, lowering->frame,
             add(lowering, in_register(lowering->frame), direction * (int64_t)lowering->buffers_top));
    if (callee->is_recursive)
        move(lowering, lowering->depth, add(lowering, in_register(lowering->depth), direction));
}

static void resume_after(struct lowering *lowering, struct call_site *site, const struct function *callee,
                         bool has_failed) {
    site->restoring[has_failed]->is_reached = true;
    continue_at(lowering, site->restoring[has_failed]);
    continue_at(lowering, site->onward[has_failed]);
    adjust_frame(lowering, callee, -1);
}

struct operand call_subroutine(struct lowering *lowering, const struct node *call,
                               const struct operand *arguments) {
    const struct function *function = call->meaning->function;
    struct subroutine *callee = subroutine_for(lowering, function);
    if (function->is_recursive) {
        charge_action(lowering, call->location);
        raise_if(lowering, GREATER_EQUAL, in_register(lowering->depth), constant(nesting_limit(lowering)),
                 call->location, "MAXNESTING exceeded%;raise it with -DMAXNESTING=N", (struct operand){0});
    }
    struct buffer text =
        call->type == TYPE_STRING ? new_string_buffer(lowering, bound_of(call)) : (struct buffer){0};
    struct operand *passed = arena_array(lowering->arena, struct operand, function->parameter_count);
    for (size_t i = 0; i < function->parameter_count; i++)
        passed[i] = copy(lowering, arguments[i]);

    struct call_site site = {lowering->in_frame ? lowering->subroutines->current : NULL,
                             new_block(lowering),
                             {new_block(lowering), new_block(lowering)},
                             {new_block(lowering), new_block(lowering)}};
    continue_at(lowering, site.saving);
    continue_at(lowering, new_block(lowering));
    for (size_t i = 0; i < function->parameter_count; i++)
        move(lowering, (unsigned)callee->parameters[i].value, passed[i]);
    move(lowering, callee->return_address, constant((int64_t)callee->calls.count));
    adjust_frame(lowering, function, 1);
    jump(lowering, callee->entry);
    vector_push(lowering->arena, &callee->calls, site);

    resume_after(lowering, &site, function, true);
    if (is_library_location(function->location) && !lowering->catcher.ignores_fault)
        store(lowering, SLOT_FIELD(fault.location), 0,
              constant(add_fault_location(lowering->plan, lowering->called_from)));
    jump(lowering, lowering->catcher.block);
    resume_after(lowering, &site, function, false);
    return call->type == TYPE_STRING ? copy_text(lowering, text, in_register(callee->result))
                                     : copy(lowering, in_register(callee->result));
}

static void lower_subroutine(struct lowering *lowering, const struct subroutine *subroutine) {
    lowering->subroutines->current = subroutine;
    lowering->catcher = (struct catcher){subroutine->exits[true], false};
    lowering->called_from = lowering->source->function->used_at;
    lowering->block = subroutine->entry;
    move(lowering, subroutine->result,
         lower_body(lowering, (struct activation){.function = subroutine->function}, subroutine->parameters));
    jump(lowering, subroutine->exits[false]);
}

static void search_return(struct lowering *lowering, const struct subroutine *subroutine, bool has_failed,
                          size_t first, size_t count) {
    if (count == 1) {
        jump(lowering, subroutine->calls.items[first].restoring[has_failed]);
        return;
    }
    struct block *upper = new_block(lowering);
    jump_if(lowering, GREATER_EQUAL, in_register(subroutine->return_address),
            constant((int64_t)(first + count / 2)), upper);
    search_return(lowering, subroutine, has_failed, first, count / 2);
    continue_at(lowering, upper);
    search_return(lowering, subroutine, has_failed, first + count / 2, count - count / 2);
}

/* Removes the jump that ends a block, and makes the block current so that code can be added. Returns the
 * jump's target. */
static struct block *reopen(struct lowering *lowering, struct block *block) {
    block->instructions.count--;
    lowering->block = block;
    return block->next[0];
}

/* Adds the code that saves and restores the caller's live registers around a call. Returns how many bytes
 * they take. */
static size_t save_registers(struct lowering *lowering, const struct call_site *site) {
    const struct subroutines *subroutines = lowering->subroutines;
    register_list saved = {0};
    for (int outcome = 0; outcome < 2; outcome++)
        vector_each (number, &site->onward[outcome]->live_in) {
            bool is_new = subroutines->owners.items[*number] == site->caller;
            vector_each (known, &saved)
                is_new &= *known != *number;
            if (is_new)
                vector_push(lowering->arena, &saved, *number);
        }
    struct operand stack = in_register(subroutines->stack);
    int64_t size = (int64_t)(saved.count * sizeof(word));
    struct block *onward = reopen(lowering, site->saving);
    for (size_t i = 0; i < saved.count; i++)
        store(lowering, stack, i * sizeof(word), in_register(saved.items[i]));
    move(lowering, subroutines->stack, add(lowering, stack, size));
    jump(lowering, onward);
    for (int outcome = 0; outcome < 2; outcome++) {
        onward = reopen(lowering, site->restoring[outcome]);
        move(lowering, subroutines->stack, add(lowering, stack, -size));
        for (size_t i = 0; i < saved.count; i++)
            move(lowering, saved.items[i], load(lowering, stack, i * sizeof(word)));
        jump(lowering, onward);
    }
    return (size_t)size;
}

static void add_recursion_stacks(struct lowering *lowering, size_t largest_frame) {
    struct subroutines *subroutines = lowering->subroutines;
    size_t largest_save = 0;
    order_blocks(lowering->arena, lowering->ir);
    find_liveness(lowering->arena, lowering->ir);
    vector_each (subroutine, &subroutines->all)
        vector_each (site, &(*subroutine)->calls)
            if (site->caller && site->saving->is_reached) {
                size_t size = save_registers(lowering, site);
                largest_save = MAX(largest_save, size);
            }
    size_t levels = (size_t)nesting_limit(lowering);
    struct block *onward = reopen(lowering, subroutines->setup);
    move(lowering, lowering->frame, buffer_ref(lowering, new_buffer(lowering, levels * largest_frame)));
    move(lowering, subroutines->stack, buffer_ref(lowering, new_buffer(lowering, levels * largest_save)));
    jump(lowering, onward);
}

void lower_subroutines(struct lowering *lowering) {
    struct subroutines *subroutines = lowering->subroutines;
    size_t used = lowering->buffers_peak;
    size_t largest_frame = 0;
    bool recurses = false;
    for (size_t i = 0; i < subroutines->all.count; i++) {
        lowering->in_frame = subroutines->all.items[i]->function->is_recursive;
        lowering->buffers_top = lowering->buffers_peak = lowering->in_frame ? 0 : used;
        lower_subroutine(lowering, subroutines->all.items[i]);
        largest_frame = MAX(largest_frame, lowering->in_frame ? lowering->buffers_peak : 0);
        used = MAX(used, lowering->in_frame ? 0 : lowering->buffers_peak);
        recurses |= lowering->in_frame;
    }
    subroutines->current = NULL;
    lowering->in_frame = false;
    lowering->buffers_top = lowering->buffers_peak = used;
    vector_each (subroutine, &subroutines->all)
        for (int outcome = 0; outcome < 2; outcome++)
            if (continue_at(lowering, (*subroutine)->exits[outcome]))
                search_return(lowering, *subroutine, outcome, 0, (*subroutine)->calls.count);
    if (recurses)
        add_recursion_stacks(lowering, largest_frame);
}
