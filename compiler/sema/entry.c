/* Binds the values that a return handler needs from the start of the call: @entry expressions and parameters.
 *
 * A second handler evaluates them at the function's entry. Most of its hits are for calls that the return
 * handler will ignore. So an error at the entry is only recorded, and is raised where the return handler uses
 * the value. */
#include "compiler/sema/sema.h"
#include "compiler/sema/traits.h"

#include <string.h>

enum {
    MAX_ENTRY_VALUES = 64
}; /* the first is a bit mask of the values that failed */

const struct site *entry_site_of(struct sema *sema, const struct site *site) {
    if (!site || !site->provider->entry_site)
        return NULL;
    const char *key = pointer_key(sema->arena, site);
    struct site *entry = dictionary_get(&sema->entry_sites, key);
    if (!entry) {
        entry = site->provider->entry_site(sema->probes, site);
        dictionary_put(sema->arena, &sema->entry_sites, key, entry);
    }
    return entry;
}

/* Returns the $variable at the root of $a->b[1], &$a->b or $a$. Returns NULL for other expressions, and if an
 * index is not a literal. */
static const struct node *root_variable(const struct node *node) {
    while (node->kind == NODE_MEMBER || node->kind == NODE_ADDRESS || node->kind == NODE_PRETTY ||
           (node->kind == NODE_INDEX && node->list.items[0]->kind == NODE_NUMBER))
        node = node->left;
    return node->kind == NODE_TARGET_VARIABLE && node->text[0] != '$' ? node : NULL;
}

static bool survives_return(struct binder *binder, const struct node *node) {
    const struct cvariable *variable = node->kind == NODE_TARGET_VARIABLE
                                           ? find_site_variable(binder->sema, binder_site(binder), node->text)
                                           : NULL;
    return variable && variable->survives_return;
}

static bool calls_built_in(struct sema *sema, const struct node *node, const char *trait) {
    return node->kind == NODE_CALL && has_trait(sema->syntax->library, trait, node->text, node->list.count) &&
           !calls_own_function(sema, node);
}

/* Whether the expression only names an argument of the probed call, so that evaluating it again has no
 * effect. */
static bool is_call_argument(struct sema *sema, const struct node *node) {
    if (calls_built_in(sema, node, "__argument_functions"))
        return is_literal(node->list.items[0]);
    if (node->kind == NODE_AT && strcmp(node->text, "choose_defined") == 0 && node->list.count == 2)
        return is_call_argument(sema, node->list.items[0]) && is_call_argument(sema, node->list.items[1]);
    return root_variable(node);
}

/* Whether the expression reads a user string that can be read again at the return. If the string's page was
 * not resident at the entry, it is resident at the return, provided that the call has read the string. */
static bool can_read_again(struct binder *binder, const struct node *node) {
    bool can = calls_built_in(binder->sema, node, "__user_text_functions") &&
               handler_event(binder->handler)->kind != EVENT_URETPROBE;
    for (size_t i = 0; can && i < node->list.count; i++)
        can = is_call_argument(binder->sema, node->list.items[i]) || (i && is_literal(node->list.items[i]));
    return can;
}

static struct node *node_around(struct arena *arena, enum node_kind kind, const char *name,
                                struct node *inner) {
    struct node *node = node_new(arena, kind, inner->location);
    node->text = name;
    node->is_built_in = true;
    vector_push(arena, &node->list, inner);
    return node;
}

/* Returns a copy of the call for the return handler, with its arguments wrapped in @entry. */
static struct node *second_reading(struct sema *sema, const struct node *call) {
    struct arena *arena = sema->arena;
    struct node *again = node_clone(arena, call);
    vector_each (argument, &again->list)
        if (!is_literal(*argument))
            *argument = node_around(arena, NODE_AT, "entry", *argument);
    const struct node *address = call->list.items[0];
    if (address->kind == NODE_TARGET_VARIABLE &&
        strcmp(address->text, library_trait(sema->syntax->library, "__moved_by_exec")) == 0)
        again->list.items[0] =
            node_around(arena, NODE_CALL, "__syscall_path_at_return", again->list.items[0]);
    return again;
}

bool is_read_at_entry(struct binder *binder, const struct node *node) {
    const struct node *root = root_variable(node);
    const struct site *entry = root ? entry_site_of(binder->sema, binder_site(binder)) : NULL;
    return entry && strcmp(root->text, "return") != 0 && !survives_return(binder, node) &&
           find_site_variable(binder->sema, entry, root->text);
}

static struct binder *new_entry_binder(struct binder *binder) {
    struct sema *sema = binder->sema;
    struct handler *handler = arena_new(sema->arena, struct handler);
    vector_each (site, &binder->handler->sites) {
        vector_push(sema->arena, &handler->sites, *site);
        vector_last(&handler->sites).site = (struct site *)entry_site_of(sema, site->site);
    }
    struct binder *entry = arena_new(sema->arena, struct binder);
    handler->function =
        new_function(sema, handler->sites.items[0].site->point, binder->top->function->location);
    handler->function->body = node_new(sema->arena, NODE_BLOCK, handler->function->location);
    *entry = (struct binder){.sema = sema, .function = handler->function, .handler = handler, .top = entry};
    return entry;
}

struct cvalue probe_at_entry(struct binder *binder, struct node *expression) {
    struct binder *entry = new_entry_binder(binder);
    entry->probing = true;
    struct cvalue value = bind_cvalue(entry, expression);
    binder->missing |= entry->missing;
    return value;
}

/* Adds a variable for one value from the entry. It is a per-hit global, so that the functions that the return
 * handler calls see it too. */
static struct variable *add_entry_value(struct binder *top, struct location location) {
    struct sema *sema = top->sema;
    struct handler *handler = top->handler;
    if (handler->entry_values.count == MAX_ENTRY_VALUES)
        sema_fail(sema, location, NULL, "a probe can keep at most %d values from a call's entry",
                  MAX_ENTRY_VALUES - 1);
    struct global_declaration *declaration = arena_new(sema->arena, struct global_declaration);
    declaration->script = sema->script;
    declaration->name = arena_printf(sema->arena, "__hit_entry_%zu", sema->model->globals.count);
    struct variable *value = global_variable(sema, declaration);
    value->has_shape = true;
    vector_push(sema->arena, &handler->entry_values, value);
    handler->entry->entry_values = handler->entry_values;
    return value;
}

static void bind_frame_key(struct binder *binder) {
    const char *text = binder_site(binder)->frame_key;
    binder->handler->frame_key =
        bind_expression(binder, provider_expression(binder->sema, text ? text : "0"));
}

static void open_entry_handler(struct binder *top, struct location location) {
    top->entry = new_entry_binder(top);
    top->handler->entry = top->entry->handler;
    top->entry->handler->exit = top->handler;
    top->entry->handler->is_confined = top->handler->is_confined;
    vector_push(top->sema->arena, &top->entry->function->body->list, bind_guard(top->entry));
    bind_frame_key(top);
    bind_frame_key(top->entry);
    add_entry_value(top, location)->type = TYPE_LONG;
}

struct node *bind_entry(struct binder *binder, struct node *expression, struct location location) {
    struct sema *sema = binder->sema;
    struct arena *arena = sema->arena;
    if (!entry_site_of(sema, binder_site(binder))) {
        if (!binder->probing)
            sema_fail(sema, location,
                      "add .return to the probe point; @entry then gives a value from the start of the call",
                      "@entry works only in a .return probe");
        binder->missing = true;
        return node_number(arena, location, 0);
    }
    if (survives_return(binder, expression))
        return bind_expression(binder, expression);
    if (binder->probing) {
        struct cvalue value = probe_at_entry(binder, expression);
        struct node *stand_in = node_number(arena, location, 0);
        meaning_of(arena, stand_in)->ctype =
            value.type && value.type->kind == CTYPE_POINTER ? value.type : NULL;
        return stand_in;
    }

    struct binder *top = binder->top;
    if (!top->entry)
        open_entry_handler(top, location);
    struct variable *failures = top->handler->entry_values.items[0];
    struct node *bit = node_number(arena, location, (int64_t)((word)1 << top->handler->entry_values.count));
    struct variable *value = add_entry_value(top, location);
    struct node *retry = can_read_again(binder, expression) ? second_reading(sema, expression) : NULL;
    /* Most of these functions return a fallback text for an absent page. __readable_text() raises an error
     * instead, so that the return handler reads again. */
    if (retry && !calls_built_in(sema, expression, "__strict_user_text_functions"))
        expression->list.items[0] =
            node_around(arena, NODE_CALL, "__readable_text", expression->list.items[0]);
    expression = bind_expression(top->entry, expression);
    value->ctype = ctype_of(expression);

    struct node *save = node_new(arena, NODE_TRY, location);
    save->attempt = assignment_statement(arena, value, expression);
    save->recovery = assignment_statement(
        arena, failures, node_binary(arena, OP_BIT_OR, variable_node(arena, failures, location), bit));
    vector_push(arena, &top->entry->function->body->list, save);

    struct node *use = node_new(arena, NODE_CONDITIONAL, location);
    use->condition = node_binary(arena, OP_BIT_AND, variable_node(arena, failures, location), bit);
    use->then =
        retry
            ? bind_expression(binder, retry)
            : intrinsic_call(binder, "__raise", location,
                             node_string(arena, location, "this could not be evaluated at the call's entry"),
                             NULL);
    use->otherwise = variable_node(arena, value, location);
    meaning_of(arena, use)->ctype = value->ctype;
    return use;
}
