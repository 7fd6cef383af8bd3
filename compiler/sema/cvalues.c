/* Turns $variables, @cast, @var, ->, [] and & into arithmetic and reads of memory. */
#include "compiler/base/spelling.h"
#include "compiler/sema/remedies.h"
#include "compiler/sema/traits.h"
#include "compiler/target/renamed.h"

#include <string.h>

static const struct cvalue no_value = {0};

struct cvalue unresolved(struct binder *binder, struct location location, const char *hint, const char *why) {
    if (binder->probing)
        binder->missing = true;
    else if (!binder->sema->options->skip_bad_variables)
        sema_fail(binder->sema, location, hint, "%s", why);
    else if (binder->sema->options->verbosity)
        sema_warn(binder->sema, location, NULL,
                  arena_printf(binder->sema->arena, "%s; it is taken as 0", why));
    return no_value;
}

const struct site *binder_site(const struct binder *binder) {
    return binder->handler ? binder->handler->sites.items[0].site : NULL;
}

cvariable_list site_variables(struct sema *sema, const struct site *site) {
    return site && site->provider->variables ? site->provider->variables(sema->probes, site)
                                             : (cvariable_list){0};
}

const struct cvariable *find_site_variable(struct sema *sema, const struct site *site, const char *name) {
    cvariable_list variables = site_variables(sema, site);
    vector_each (variable, &variables)
        if (strcmp(variable->name, name) == 0)
            return variable;
    return NULL;
}

static struct node *apply(struct binder *binder, enum operator_kind op, struct node *left, int64_t right) {
    struct arena *arena = binder->sema->arena;
    if (right == 0 && op != OP_BIT_AND && op != OP_MULTIPLY)
        return left;
    if (op == OP_ADD && left->kind == NODE_BINARY && left->op == OP_ADD && left->right->kind == NODE_NUMBER)
        return apply(binder, op, left->left, evaluate_operator(op, left->right->number, right));
    return fold_binary(arena, op, left, node_number(arena, left->location, right));
}

/* Returns the node with another C type. The node may be shared, so the type goes on a copy. */
static struct node *with_ctype(struct binder *binder, struct node *node, const struct ctype *ctype) {
    struct arena *arena = binder->sema->arena;
    if (ctype == ctype_of(node))
        return node;
    node = arena_copy(arena, node, sizeof *node);
    node->meaning = node->meaning ? arena_copy(arena, node->meaning, sizeof *node->meaning) : NULL;
    meaning_of(arena, node)->ctype = ctype;
    return node;
}

static struct node *extract_bits(struct binder *binder, struct node *word_read, unsigned offset,
                                 unsigned size, bool is_signed) {
    if (is_signed)
        return apply(binder, OP_SHIFT_RIGHT, apply(binder, OP_SHIFT_LEFT, word_read, 64 - offset - size),
                     64 - size);
    struct node *shifted = apply(binder, OP_SHIFT_RIGHT_UNSIGNED, word_read, offset);
    return offset + size < 64 ? apply(binder, OP_BIT_AND, shifted, (int64_t)(((word)1 << size) - 1))
                              : shifted;
}

struct node *cvalue_read(struct binder *binder, struct cvalue value) {
    const struct ctype *type = value.type;
    if (type->kind == CTYPE_ARRAY || type->kind == CTYPE_FUNCTION)
        return with_ctype(binder, value.expression,
                          type->kind == CTYPE_ARRAY ? ctype_pointer_to(ctype_target(type)) : NULL);
    unsigned bits =
        value.bit_size ? value.bit_size : 8 * (unsigned)(type->size && type->size < 8 ? type->size : 8);
    struct node *result = value.expression;
    unsigned bytes = 8;
    if (value.in_memory) {
        bytes = (value.bit_offset + bits + 7) / 8;
        struct node *size = node_number(binder->sema->arena, result->location, bytes);
        result = intrinsic_call(binder, image_is_user_space(type->image) ? "__read_user" : "__read_kernel",
                                result->location, result, size);
    }
    if (type->is_signed || bits != 8 * bytes)
        result = extract_bits(binder, result, value.bit_offset, bits, type->is_signed);
    return with_ctype(binder, result, type->kind == CTYPE_POINTER ? type : NULL);
}

/* Finds the definition of an incomplete struct. The kernel may only declare a struct that a module
 * defines. */
static const struct ctype *completed(struct binder *binder, const struct ctype *type) {
    if (type->kind != CTYPE_STRUCT || type->size || image_is_user_space(type->image))
        return type;
    const char *why = NULL;
    const struct ctype *definition =
        target_find_type(binder->sema->probes->target, NULL, ctype_name(type), "kernel", &why);
    return definition ? definition : type;
}

struct cvalue cvalue_target(struct binder *binder, struct cvalue pointer) {
    return (struct cvalue){.expression = cvalue_read(binder, pointer),
                           .type = completed(binder, ctype_target(pointer.type)),
                           .in_memory = true};
}

/* Finds a member of a variable that DWARF splits into pieces. A scalar member is read from the piece that
 * holds it, and does not resolve if no piece does. */
static struct cvalue find_in_pieces(struct binder *binder, struct cvalue part) {
    if (part.type->kind == CTYPE_STRUCT || part.type->kind == CTYPE_UNION)
        return part;
    uint64_t end = part.bit_offset + (part.bit_size ? part.bit_size : 8 * part.type->size);
    vector_each (piece, &part.pieces)
        if (8 * piece->offset <= part.bit_offset && end <= 8 * (piece->offset + piece->size) &&
            part.type->kind != CTYPE_ARRAY) {
            struct node *value =
                bind_expression(binder, provider_expression(binder->sema, piece->expression));
            relocate(value, part.expression->location);
            return (struct cvalue){.expression = value,
                                   .type = part.type,
                                   .bit_offset = part.bit_offset - 8 * piece->offset,
                                   .bit_size = part.bit_size};
        }
    return no_value;
}

struct cvalue cvalue_member(struct binder *binder, struct cvalue object, const struct cmember *member) {
    uint64_t bit_offset = object.bit_offset + member->bit_offset;
    if (object.in_memory) {
        object.expression = apply(binder, OP_ADD, object.expression, (int64_t)(bit_offset / 8));
        bit_offset %= 8;
    }
    struct cvalue part = {.expression = object.expression,
                          .type = member->type,
                          .in_memory = object.in_memory,
                          .bit_offset = (unsigned)bit_offset,
                          .bit_size = member->bit_size,
                          .pieces = object.pieces};
    return part.pieces.count ? find_in_pieces(binder, part) : part;
}

static struct cvalue value_of_variable(struct binder *binder, const struct cvariable *variable,
                                       struct location location) {
    struct sema *sema = binder->sema;
    if (!variable->expression)
        return unresolved(binder, location, variable->why_unavailable,
                          arena_printf(sema->arena, "$%s cannot be read at %s", variable->name,
                                       binder_site(binder) ? binder_site(binder)->point : "this probe"));
    struct node *expression = bind_expression(binder, provider_expression(sema, variable->expression));
    relocate(expression, location);
    return (struct cvalue){.expression = expression,
                           .type = variable->type,
                           .in_memory = variable->in_memory,
                           .pieces = variable->pieces};
}

static const char *suggest_variables(struct sema *sema, const struct site *site, const char *wanted) {
    struct near_matches near = {.wanted = arena_printf(sema->arena, "$%s", wanted)};
    const char *all = NULL;
    cvariable_list variables = site_variables(sema, site);
    const char *successor = hint_for_gone_variable(sema->probes->target, &variables, wanted);
    if (successor)
        return successor;
    vector_each (variable, &variables) {
        const char *name = arena_printf(sema->arena, "$%s", variable->name);
        near_matches_offer(&near, name);
        all = arena_printf(sema->arena, "%s %s", all ? all : "this probe has", name);
    }
    if (near.count)
        return near_matches_hint(sema->arena, &near);
    const char *more = site && site->provider->missing_variable_hint
                           ? site->provider->missing_variable_hint(sema->probes, site)
                           : NULL;
    return all && more ? arena_printf(sema->arena, "%s; %s", all, more) : all ? all : more;
}

/* $$name and $$provider are attributes of the site. */
static struct cvalue bind_site_attribute(struct binder *binder, const struct node *node) {
    const struct site *site = binder_site(binder);
    if (!site || !site_attribute(site, node->text + 1))
        return unresolved(binder, node->location, NULL,
                          arena_printf(binder->sema->arena, "this probe has no $%s", node->text));
    struct node *key = node_string(binder->sema->arena, node->location, node->text + 1);
    return (struct cvalue){.expression = intrinsic_call(binder, "__site_string", node->location, key, NULL)};
}

static struct cvalue bind_target_variable(struct binder *binder, struct node *node, const char *name,
                                          const char *where) {
    struct sema *sema = binder->sema;
    const struct site *site = binder_site(binder);
    const struct cvariable *local = where ? NULL : find_site_variable(sema, site, name);
    if (local)
        return value_of_variable(binder, local, node->location);
    struct cvariable global = {0};
    const char *why = NULL;
    bool is_explicit = node->kind == NODE_AT;
    /* The built-in tapsets test for parameters that some kernels lack. Those tests should not cost a search
     * of the global variables. */
    bool has_scope = site && site_attribute(site, "function") && !where && !is_built_in(node->location);
    bool has_own_scope = has_scope && site->provider->global;
    if ((has_own_scope && site->provider->global(sema->probes, site, name, &global)) ||
        ((is_explicit || (has_scope && !has_own_scope)) &&
         target_find_variable(sema->probes->target, site ? site->image : NULL, name, where, &global, &why)))
        return value_of_variable(binder, &global, node->location);
    if (is_explicit || binder->probing)
        return unresolved(binder, node->location, NULL, why);
    const char *hint = remedy_for_target_variable(binder, node);
    if (!hint)
        hint = suggest_variables(sema, site, name);
    return unresolved(
        binder, node->location, hint,
        arena_printf(sema->arena, "%s has no $%s", site ? site->point : "a function outside a probe", name));
}

static struct cvalue bind_cast(struct binder *binder, struct node *node) {
    const struct site *site = is_built_in(node->location) && binder->is_function ? NULL : binder_site(binder);
    const char *why = NULL;
    const struct ctype *type =
        target_find_type(binder->sema->probes->target, site ? site->image : NULL,
                         literal_argument(binder, node, 1), literal_argument(binder, node, 2), &why);
    if (!type)
        return unresolved(binder, node->list.items[1]->location, NULL, why);
    struct node *address = bind_expression(binder, node->list.items[0]);
    /* If the type is a pointer already, as a typedef can be, it is the type of the value itself, and not of
     * what the value points to. */
    if (type->kind == CTYPE_POINTER)
        return (struct cvalue){.expression = address, .type = type};
    return (struct cvalue){.expression = address, .type = ctype_pointer_to(type), .is_cast = true};
}

/* Binds the left side of -> or []. */
static struct cvalue bind_followed(struct binder *binder, struct node *node) {
    struct cvalue value = bind_cvalue(binder, node->left);
    if (!value.expression)
        return value;
    struct variable *variable = value.is_script_value ? variable_of(value.expression) : NULL;
    if (variable && value.type && !binder->probing)
        variable->followed_at = node->left->location;
    if (value.type)
        return value;
    const char *why = variable && variable->has_mixed_ctypes ? "holds pointers of different C types"
                                                             : "has no known C type";
    return unresolved(binder, node->left->location,
                      binder->probing ? NULL : remedy_for_untyped_pointer(binder, node),
                      arena_printf(binder->sema->arena, "this value %s", why));
}

static void offer_members(const struct ctype *type, struct near_matches *near) {
    cmember_list members = ctype_members(type);
    vector_each (member, &members) {
        if (member->name[0])
            near_matches_offer(near, member->name);
        else
            offer_members(member->type, near);
    }
}

static const char *suggest_member(struct sema *sema, const struct ctype *type, const char *wanted) {
    const char *successor = hint_for_gone_member(sema->probes->target, type, wanted);
    if (successor)
        return successor;
    struct near_matches near = {.wanted = wanted};
    offer_members(type, &near);
    return near_matches_hint(sema->arena, &near);
}

/* If the kernel has dropped the member `name` and a library function can compute it from a newer member, this
 * returns the newer member's name (tapsets/traits.stpm). Members that were only renamed get no such help,
 * because a script can use the new name. */
static const char *successor_of_member(struct sema *sema, const char *name) {
    return library_trait(sema->syntax->library, arena_printf(sema->arena, "__successor_of_%s", name));
}

static struct cvalue bind_dropped_member(struct binder *binder, struct node *unbound, const char *successor) {
    const char *function = arena_printf(binder->sema->arena, "__member_%s", unbound->text);
    unbound->text = successor;
    return bind_cvalue(binder, library_call(binder->sema->arena, function, unbound->location, unbound));
}

static struct cvalue bind_member(struct binder *binder, struct node *node) {
    struct arena *arena = binder->sema->arena;
    const char *successor = binder->probing ? NULL : successor_of_member(binder->sema, node->text);
    struct node *unbound = successor ? node_clone(arena, node) : NULL;
    struct cvalue object = bind_followed(binder, node);
    if (!object.expression)
        return object;
    if (object.type->kind == CTYPE_POINTER || object.type->kind == CTYPE_ARRAY)
        object = cvalue_target(binder, object);
    struct cmember member = {0};
    bool has_members = object.type->kind == CTYPE_STRUCT || object.type->kind == CTYPE_UNION;
    if (has_members && ctype_find_member(object.type, node->text, &member)) {
        object = cvalue_member(binder, object, &member);
        if (!object.expression)
            return unresolved(
                binder, node->location, "it is optimized away, or in a register that probes cannot read",
                arena_printf(arena, "the member '%s' cannot be read at this probe", node->text));
        object.expression = arena_copy(arena, object.expression, sizeof *object.expression);
        object.expression->location = node->location;
        return object;
    }
    if (successor && has_members && !image_is_user_space(object.type->image) &&
        ctype_find_member(object.type, successor, &member))
        return bind_dropped_member(binder, unbound, successor);
    const char *hint =
        has_members && !binder->probing ? suggest_member(binder->sema, object.type, node->text) : NULL;
    struct location name = node->location;
    size_t length = strlen(node->text);
    if (name.length > length &&
        strncmp(name.source->text + name.offset + name.length - length, node->text, length) == 0)
        name = (struct location){name.source, name.offset + name.length - (uint32_t)length, (uint32_t)length};
    return unresolved(binder, name, hint,
                      arena_printf(arena, "%s has no member '%s'", ctype_name(object.type), node->text));
}

static struct cvalue bind_subscript(struct binder *binder, struct node *node) {
    struct arena *arena = binder->sema->arena;
    struct cvalue array = bind_followed(binder, node);
    if (!array.expression)
        return array;
    bool is_sequence =
        array.type->kind == CTYPE_POINTER || (array.type->kind == CTYPE_ARRAY && array.in_memory);
    if (!is_sequence || ctype_target(array.type)->kind == CTYPE_VOID || node->list.count != 1)
        return unresolved(binder, node->location, NULL,
                          arena_printf(arena, "a %s cannot be indexed like this", ctype_name(array.type)));
    struct cvalue element = cvalue_target(binder, array);
    if (element.type->kind == CTYPE_STRUCT && !element.type->size)
        return unresolved(binder, node->location, "if a module defines it, load that first",
                          arena_printf(arena, "the size of %s is not known", ctype_name(element.type)));
    struct node *offset =
        apply(binder, OP_MULTIPLY, bind_expression(binder, node->list.items[0]), (int64_t)element.type->size);
    element.expression = fold_binary(arena, OP_ADD, element.expression, offset);
    element.expression->location = node->location;
    return element;
}

static struct cvalue bind_address(struct binder *binder, struct node *node) {
    struct cvalue object = bind_cvalue(binder, node->left);
    if (!object.expression || object.is_cast)
        return object;
    if (!object.in_memory || object.bit_size)
        return unresolved(binder, node->location, NULL, "this has no address");
    const struct ctype *type = object.type->kind == CTYPE_ARRAY ? ctype_target(object.type) : object.type;
    return (struct cvalue){.expression = object.expression, .type = ctype_pointer_to(type)};
}

static struct cvalue script_value(struct node *expression) {
    return (struct cvalue){.expression = expression, .type = ctype_of(expression), .is_script_value = true};
}

struct cvalue bind_cvalue(struct binder *binder, struct node *node) {
    node = choose_defined(binder, node);
    if (is_read_at_entry(binder, node))
        return binder->probing ? probe_at_entry(binder, node)
                               : script_value(bind_entry(binder, node, node->location));
    if (node->kind == NODE_TARGET_VARIABLE && node->text[0] == '$') {
        struct node *group = expand_variable_group(binder, node, 0);
        return group ? script_value(bind_expression(binder, group)) : bind_site_attribute(binder, node);
    }
    if (node->kind == NODE_TARGET_VARIABLE)
        return bind_target_variable(binder, node, node->text, NULL);
    if (node->kind == NODE_MEMBER)
        return bind_member(binder, node);
    if (node->kind == NODE_INDEX && !is_array_element(binder, node) && !names_histogram(node->left))
        return bind_subscript(binder, node);
    if (node->kind == NODE_ADDRESS)
        return bind_address(binder, node);
    if (node->kind == NODE_PRETTY)
        return script_value(bind_pretty(binder, node));
    if (node->kind == NODE_AT)
        check_operator(binder->sema, node);
    if (node->kind == NODE_AT && strcmp(node->text, "cast") == 0)
        return bind_cast(binder, node);
    if (node->kind == NODE_AT && strcmp(node->text, "var") == 0)
        return bind_target_variable(binder, node, literal_argument(binder, node, 0),
                                    literal_argument(binder, node, 1));
    return script_value(bind_expression(binder, node));
}

struct node *bind_target_expression(struct binder *binder, struct node *node) {
    struct arena *arena = binder->sema->arena;
    struct cvalue value = bind_cvalue(binder, node);
    if (value.expression && !value.type)
        return value.expression;
    /* A @cast to an integer type gives the integer that is stored at the address. */
    if (value.is_cast && node->kind == NODE_AT && ctype_target(value.type)->kind == CTYPE_INTEGER)
        value = cvalue_target(binder, value);
    if (value.expression && (value.type->kind == CTYPE_STRUCT || value.type->kind == CTYPE_UNION))
        value = unresolved(
            binder, node->location, "name one of its members with ->, or take its address with &",
            arena_printf(arena, "this is a whole %s, which a script cannot hold", ctype_name(value.type)));
    if (value.expression && value.type->kind == CTYPE_VOID)
        value = unresolved(binder, node->location,
                           "take its address with &, or install the debuginfo that has its type",
                           "only the address of this variable is known");
    return value.expression ? cvalue_read(binder, value) : node_number(arena, node->location, 0);
}
