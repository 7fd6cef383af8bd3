/* Lets a uprobe's handler read user memory that is not resident.
 *
 * The handler may sleep for a page, but not while it holds a slot or a lock, which other hits need. So a read
 * that faults abandons the hit, and the handler restarts once the page is in (bpf/paging.c).
 *
 * A restart is invisible only if the handler has had no effect yet. So before a handler changes a global, it
 * touches the addresses that later statements will read, as far as those are known by then. */
#include "compiler/lower/lowering.h"

enum {
    HAS_ACTED = 1 << 30, /* as a count of faults, it never equals IR_FAULTS_TO_PASS */
    DEEPEST_READER = 6,
};

void open_paging(struct lowering *lowering) {
    enum event_kind kind = handler_event(lowering->source)->kind;
    /* The kernel does not let a sleepable program read a perf event. */
    if ((kind != EVENT_UPROBE && kind != EVENT_URETPROBE) || lowering->source->reads_counters)
        return;
    lowering->restart = new_block(lowering);
    lowering->fault_address = new_register(lowering);
    lowering->faults = new_register(lowering);
    note_action(lowering);
}

void allow_restart(struct lowering *lowering) {
    if (lowering->faults)
        move(lowering, lowering->faults, constant(0));
}

void note_action(struct lowering *lowering) {
    if (lowering->faults)
        move(lowering, lowering->faults, constant(HAS_ACTED));
}

void restart_for_page(struct lowering *lowering, struct operand address) {
    if (!lowering->faults || !lowering->block)
        return;
    struct operand faults = in_register(lowering->faults);
    struct operand sent =
        compute(lowering, MULTIPLY, load(lowering, SLOT_FIELD(record_parts), 0), constant(HAS_ACTED));
    move(lowering, lowering->fault_address, address);
    jump_if(lowering, EQUAL, compute(lowering, ADD, faults, sent),
            emit_value(lowering, (struct instruction){.opcode = IR_FAULTS_TO_PASS}), lowering->restart);
    move(lowering, lowering->faults, add(lowering, faults, 1));
}

void add_restart(struct lowering *lowering) {
    if (!lowering->faults)
        return;
    lowering->block = lowering->restart; /* even if unreached so far: a subroutine may jump here */
    store(lowering, SLOT_FIELD(wanted_page), 0,
          compute(lowering, OR, in_register(lowering->fault_address), constant(1)));
    store(lowering, SLOT_FIELD(record_length), 0, constant(0));
    release_lock(lowering);
    put_back_entry_values(lowering);
    end_block(lowering, (struct instruction){.opcode = IR_EXIT, .operands = {constant(0)}}, NULL, NULL);
}

bool has_restart(const struct ir_handler *ir) {
    vector_each (block, &ir->blocks)
        vector_each (instruction, &(*block)->instructions)
            if (instruction->opcode == IR_FAULTS_TO_PASS)
                return true;
    return false;
}

enum reading {
    READS_NOTHING,
    READS_NUMBER,
    READS_TEXT
};

struct reader_search {
    const struct variable *parameter;
    unsigned depth;
    enum reading found;
};

static void find_reader(struct node **link, void *data);

/* Returns what a call reads from the user address in its argument `index`. */
static enum reading reading_of(const struct node *call, size_t index, unsigned depth) {
    struct function *function = call->meaning->function;
    if (function && depth < DEEPEST_READER) {
        struct reader_search search = {function->locals.items[index], depth + 1, READS_NOTHING};
        find_reader(&function->body, &search);
        return search.found;
    }
    if (call->meaning->builtin != BUILTIN_ROUTINE || index != 0)
        return READS_NOTHING;
    enum routine_id id = call->meaning->routine;
    if (id == ROUTINE_read_user_string || id == ROUTINE_read_user_quoted)
        return READS_TEXT;
    /* A read_user at depth 0 is that of a $variable, which is mostly on the stack and so is resident. */
    return id == ROUTINE_read_user && depth ? READS_NUMBER : READS_NOTHING;
}

static void find_reader(struct node **link, void *data) {
    struct reader_search *search = data;
    struct node *node = *link;
    for (size_t i = 0; node->kind == NODE_CALL && i < node->list.count && !search->found; i++)
        if (node->list.items[i]->kind == NODE_NAME && variable_of(node->list.items[i]) == search->parameter)
            search->found = reading_of(node, i, search->depth);
    node_each_child(node, find_reader, data);
}

static void find_change(struct node **link, void *found) {
    struct node *node = *link;
    bool changes = node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX || node->kind == NODE_DELETE;
    const struct variable *variable = changes ? variable_of(node->left) : NULL;
    const struct function *callee = node->kind == NODE_CALL ? node->meaning->function : NULL;
    if ((variable && variable->declaration && !variable->is_per_hit) ||
        (callee && (callee->effects.traits & TRAIT_CHANGES_GLOBALS)))
        *(bool *)found = true;
    node_each_child(node, find_change, found);
}

/* Looks for expressions that must not be evaluated an extra time: calls of the script's own functions, and
 * strings that are not literals. */
static void find_effect(struct node **link, void *found) {
    struct node *node = *link;
    const struct function *callee = node->kind == NODE_CALL ? node->meaning->function : NULL;
    if ((callee && !is_built_in(callee->location)) ||
        (node->type == TYPE_STRING && node->kind != NODE_STRING))
        *(bool *)found = true;
    node_each_child(node, find_effect, found);
}

struct lookahead {
    struct lowering *lowering;
    node_list assignments; /* that the look-ahead has passed, but that have not run yet */
};

static struct node *future_value(const struct lookahead *ahead, struct node *node) {
    for (size_t i = ahead->assignments.count; i-- > 0 && node->kind == NODE_NAME;)
        if (variable_of(ahead->assignments.items[i]->left) == variable_of(node))
            node = ahead->assignments.items[i]->right;
    return node;
}

static void try_address(struct lowering *lowering, struct node *node, enum reading reading) {
    bool has_effect = has_side_effects(node);
    find_effect(&node, &has_effect);
    if (has_effect)
        return;
    struct catcher outer = lowering->catcher;
    struct block *done = new_block(lowering);
    lowering->catcher = (struct catcher){done, true};
    lowering->activation->branch_depth++;
    jump_if(lowering, GREATER_EQUAL, in_register(lowering->faults), constant(HAS_ACTED), done);
    struct operand address = lower_value(lowering, node);
    jump_if(lowering, EQUAL, address, constant(0), done);
    struct operand most = constant(reading == READS_TEXT ? string_limit(lowering) : 1);
    jump_if(lowering, EQUAL, ASK(lowering, check_user_string, address, most), constant(0), done);
    restart_for_page(lowering, address);
    lowering->activation->branch_depth--;
    lowering->catcher = outer;
    continue_at(lowering, done);
}

static void try_reads(struct node **link, void *data) {
    struct lookahead *ahead = data;
    struct node *node = *link;
    node_each_child(node, try_reads, data);
    if (node->kind == NODE_ASSIGN && node->op == OP_NONE && node->left->kind == NODE_NAME)
        vector_push(ahead->lowering->arena, &ahead->assignments, node);
    if (node->kind != NODE_CALL || is_library_location(node->location))
        return;
    for (size_t i = 0; i < node->list.count && ahead->lowering->block; i++) {
        enum reading reading = reading_of(node, i, 0);
        if (reading)
            try_address(ahead->lowering, future_value(ahead, node->list.items[i]), reading);
    }
}

bool try_later_reads(struct lowering *lowering, struct node **statements, size_t count) {
    bool changes = false;
    if (lowering->faults && lowering->block && count > 1)
        find_change(statements, &changes);
    struct lookahead ahead = {.lowering = lowering};
    for (size_t i = 1; changes && i < count; i++)
        try_reads(&statements[i], &ahead);
    return changes;
}
