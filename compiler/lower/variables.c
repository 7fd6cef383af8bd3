/* Lowers reading and assigning variables and elements. */
#include "compiler/lower/lowering.h"

struct local new_local(struct lowering *lowering, const struct variable *variable) {
    struct local local = {.number = new_register(lowering)};
    if (variable->type == TYPE_STRING)
        local.buffer = new_string_buffer(lowering, variable->bound);
    return local;
}

void *record_for(const struct lowering *lowering, struct dictionary *records, unsigned index, size_t size) {
    char key[sizeof "4294967295"];
    snprintf(key, sizeof key, "%u", index);
    void *record = dictionary_get(records, key);
    if (!record)
        dictionary_put(lowering->arena, records, arena_strdup(lowering->arena, key),
                       record = arena_alloc(lowering->arena, size));
    return record;
}

struct local *local_of(struct lowering *lowering, const struct variable *variable) {
    if (!variable->declaration)
        return &lowering->activation->locals[variable->index];
    return storage_of(lowering, variable)->class == STORAGE_PER_HIT
               ? record_for(lowering, &lowering->per_hit, variable->index, sizeof(struct local))
               : NULL;
}

struct operand initial_value(struct lowering *lowering, const struct variable *variable) {
    if (variable->type == TYPE_STRING)
        return lower_literal(lowering, variable->initial ? variable->initial->text : "");
    return constant(variable->initial ? variable->initial->number : 0);
}

struct operand read_variable(struct lowering *lowering, const struct node *node) {
    const struct variable *variable = variable_of(node);
    const struct local *local = local_of(lowering, variable);
    if (local)
        return local->known.kind ? local->known : in_register(local->number);
    if (storage_of(lowering, variable)->is_constant && !variable->key_count)
        return initial_value(lowering, variable);
    struct operand ref = find_value(lowering, node);
    return variable->type == TYPE_STRING ? ref : load(lowering, ref, 0);
}

static void store_value(struct lowering *lowering, const struct variable *variable, struct operand ref,
                        struct operand value) {
    if (variable->type == TYPE_STRING)
        RUN(lowering, string_assign, sink_at(lowering, ref, variable->bound), value);
    else
        store(lowering, ref, 0, value);
}

void assign_variable(struct lowering *lowering, const struct variable *variable, struct operand value) {
    const struct local *local = local_of(lowering, variable);
    if (!local) {
        note_change(lowering);
        store_value(lowering, variable, reach_global(lowering, variable), value);
        return;
    }
    move(lowering, local->number,
         variable->type == TYPE_STRING && !value.literal ? copy_text(lowering, local->buffer, value) : value);
}

/* Copies the text into the variable's buffer, unless an earlier append has put it there already. */
static struct operand bring_into_buffer(struct lowering *lowering, struct buffer buffer,
                                        struct operand text) {
    struct block *done = new_block(lowering);
    struct operand ref = buffer_ref(lowering, buffer);
    jump_if(lowering, EQUAL, text, ref, done);
    /* A variable is usually still empty at its first append. */
    store(lowering, ref, offsetof(struct string, length), constant(0));
    jump_if(lowering, EQUAL, load(lowering, text, offsetof(struct string, length)), constant(0), done);
    copy_text(lowering, buffer, text);
    continue_at(lowering, done);
    return ref;
}

static struct operand assign_local_text(struct lowering *lowering, const struct node *node,
                                        const struct local *local) {
    const struct variable *variable = variable_of(node->left);
    /* The text can be built directly in the variable's buffer only if the right side does not read the
     * variable, and an error half way would leave the function. */
    bool in_place = (makes_text(node->right) ||
                     (returns_into_sink(lowering, node->right) && !is_lasting_text(node->right)) ||
                     node->op != OP_NONE) &&
                    !variable->declaration && !lowering->activation->try_depth &&
                    !mentions_variable(node->right, variable);
    if (node->op == OP_NONE && in_place)
        return fill_buffer(lowering, local->buffer, node->right);
    struct operand text = in_place ? (struct operand){0} : lower_value(lowering, node->right);
    if (node->op == OP_NONE)
        return text.literal || is_lasting_text(node->right) ? text : copy_text(lowering, local->buffer, text);

    if (!in_place && (variable->declaration || mentions_variable(node->right, variable)))
        text = preserve(lowering, node->right, text);
    struct operand ref = bring_into_buffer(lowering, local->buffer, read_variable(lowering, node->left));
    struct operand sink = sink_at(lowering, ref, local->buffer.capacity);
    move(lowering, local->number, ref); /* first, so that no code need follow the append */
    if (in_place)
        append_text(lowering, node->right, sink);
    else
        RUN(lowering, string_append, sink, text);
    return in_register(local->number);
}

static struct operand lower_operand(struct lowering *lowering, const struct node *node) {
    struct operand value = node->right ? lower_value(lowering, node->right) : constant(1);
    check_divisor(lowering, node, value);
    return value;
}

static struct operand assign_local(struct lowering *lowering, const struct node *node, struct local *local) {
    const struct variable *variable = variable_of(node->left);
    struct operand value =
        node->type == TYPE_STRING ? assign_local_text(lowering, node, local) : lower_operand(lowering, node);
    struct operand old =
        node->kind == NODE_POSTFIX ? copy(lowering, read_variable(lowering, node->left)) : value;
    if (node->op != OP_NONE && node->type != TYPE_STRING)
        value = lower_arithmetic(lowering, node, read_variable(lowering, node->left), value);
    move(lowering, local->number, value);
    bool is_final =
        variable->assignments == 1 && !variable->declaration && !lowering->activation->branch_depth;
    if (is_final && value.kind != OPERAND_REGISTER)
        local->known = value;
    return node->kind == NODE_POSTFIX ? old : value;
}

static struct operand change_value(struct lowering *lowering, const struct node *node, struct operand ref,
                                   struct operand value) {
    const struct variable *global = variable_of(node->left);
    if (node->op == OP_ACCUMULATE) {
        add_to_statistic(lowering, node->left, ref, value);
        return value;
    }
    if (node->op == OP_CONCATENATE) {
        RUN(lowering, string_append, sink_at(lowering, ref, global->bound), value);
        return ref;
    }
    struct operand old = node->op == OP_NONE ? value : load(lowering, ref, 0);
    if (node->op != OP_NONE)
        value = lower_arithmetic(lowering, node, old, value);
    store_value(lowering, global, ref, value);
    return node->kind == NODE_POSTFIX ? old : value;
}

struct operand lower_assignment(struct lowering *lowering, const struct node *node) {
    const struct variable *variable = variable_of(node->left);
    struct local *local = local_of(lowering, variable);
    if (local)
        return assign_local(lowering, node, local);

    /* Making room in a wrapping array may evict the very text that is being stored. */
    bool may_evict = variable->declaration->wraps;
    const node_list *key_nodes = &node->left->list;
    struct operand *keys = lower_keys(lowering, node->left, may_evict);
    for (size_t i = 0; i < key_nodes->count && node->right && has_side_effects(node->right); i++)
        keys[i] = preserve(lowering, key_nodes->items[i], keys[i]);
    struct operand value = lower_operand(lowering, node);
    bool is_local_value =
        node->right && node->right->kind == NODE_NAME && local_of(lowering, variable_of(node->right));
    if (node->type == TYPE_STRING && (may_evict || node->op == OP_CONCATENATE) && !is_local_value)
        value = preserve(lowering, node->right, value);
    struct change change = begin_change(lowering, node->left, keys);
    value = change_value(lowering, node, change.ref, value);
    end_change(lowering, change);
    return value;
}
