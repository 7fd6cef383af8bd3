/* Refuses a script that is too large for the later passes. Some of those recurse through calls, and some take
 * time that is quadratic in the number of names. */
#include "compiler/sema/sema.h"
#include "compiler/syntax/limits.h"

struct measuring {
    struct sema *sema;
    struct dictionary *heights; /* an unsigned for each function: its depth, with callees */
    struct dictionary names;    /* used in the current body */
    unsigned depth, deepest;
};

static void check(struct sema *sema, size_t count, size_t limit, struct location location, const char *what) {
    if (count > limit)
        sema_fail(sema, location, NULL, "%s than the limit of %zu", what, limit);
}

static unsigned measure_body(struct sema *sema, struct dictionary *heights, struct node *body,
                             unsigned depth);

static void reach(struct measuring *measuring, unsigned depth, struct location location) {
    check(measuring->sema, depth, MAX_DEPTH_THROUGH_CALLS, location,
          "calls, with the statements around them, nest deeper");
    if (depth > measuring->deepest)
        measuring->deepest = depth;
}

static void measure_callees(struct measuring *measuring, const struct node *call) {
    struct sema *sema = measuring->sema;
    declaration_list callees = functions_of_call(sema, call);
    check(sema, callees.count, MAX_OVERLOADS, call->location, "this function has more overloads");
    vector_each (callee, &callees) {
        if (is_built_in((*callee)->location))
            continue;
        const char *key = pointer_key(sema->arena, *callee);
        unsigned *height = dictionary_get(measuring->heights, key);
        if (!height) {
            height = arena_new(sema->arena, unsigned);
            dictionary_put(sema->arena, measuring->heights, key, height);
            *height = measure_body(sema, measuring->heights, (*callee)->body, measuring->depth);
        }
        reach(measuring, measuring->depth + *height, call->location);
    }
}

static void measure(struct node **link, void *data) {
    struct measuring *measuring = data;
    struct node *node = *link;
    reach(measuring, ++measuring->depth, node->location);
    if (node->kind == NODE_NAME) {
        dictionary_put(measuring->sema->arena, &measuring->names, node->text, node);
        check(measuring->sema, measuring->names.count, MAX_NAMES_IN_BODY, node->location,
              "this handler or function has more variables");
    } else if (node->kind == NODE_CALL) {
        measure_callees(measuring, node);
    }
    node_each_child(node, measure, data);
    measuring->depth--;
}

static unsigned measure_body(struct sema *sema, struct dictionary *heights, struct node *body,
                             unsigned depth) {
    struct measuring measuring = {.sema = sema, .heights = heights, .depth = depth, .deepest = depth};
    if (body)
        measure(&body, &measuring);
    return measuring.deepest - depth;
}

void check_size(struct sema *sema) {
    const struct script *script = sema->script;
    struct dictionary heights = {0};
    for (size_t i = 0; i < script->globals.count; i++)
        check(sema, i + 1, MAX_DECLARATIONS, script->globals.items[i]->location,
              "the script has more globals");
    for (size_t i = 0; i < script->functions.count; i++)
        check(sema, i + 1, MAX_DECLARATIONS, script->functions.items[i]->location,
              "the script has more functions");
    for (size_t i = 0; i < script->probes.count; i++) {
        check(sema, i + 1, MAX_DECLARATIONS, script->probes.items[i]->location, "the script has more probes");
        measure_body(sema, &heights, script->probes.items[i]->body, 0);
    }
    vector_each (alias, &script->aliases) {
        measure_body(sema, &heights, (*alias)->prologue, 0);
        measure_body(sema, &heights, (*alias)->epilogue, 0);
    }
}
