/* Pretty-printing: $var$, $var$$, and groups such as $$parms and $$vars. Each becomes a generated call of
 * sprintf. */
#include "compiler/sema/sema.h"

#include <stdlib.h>
#include <string.h>

struct description {
    struct binder *binder;
    struct node *call; /* of sprintf; its format is filled in last */
    FILE *format;
    bool deep;
};

static void add_value(struct description *description, const char *conversion, struct node *value) {
    fputs(conversion, description->format);
    vector_push(description->binder->sema->arena, &description->call->list,
                node_clone(description->binder->sema->arena, value));
}

static void describe_text(struct description *description, struct cvalue value) {
    struct binder *binder = description->binder;
    struct arena *arena = binder->sema->arena;
    struct location location = description->call->location;
    uint64_t most = value.type->element_count ? value.type->element_count
                                              : (uint64_t)binder->sema->options->limits.MAXSTRINGLEN;
    /* A pointer in the kernel may point to kernel memory or to user memory, so both are tried. */
    static const char *const readers[] = {"__read_user_string", "__read_kernel_string"};
    struct node *text = node_string(arena, location, "<unknown>");
    bool is_user = image_is_user_space(value.type->image);
    for (size_t i = !is_user && value.type->kind == CTYPE_ARRAY; i <= !is_user; i++) {
        struct node *read = intrinsic_call(binder, readers[i], location, cvalue_read(binder, value),
                                           node_number(arena, location, (int64_t)most));
        text = intrinsic_call(binder, "__or_else", location, read, text);
    }
    add_value(description, "\"%s\"", text);
}

static void describe(struct description *description, struct cvalue value, bool is_outermost);

static void describe_members(struct description *description, struct cvalue object, bool *is_first) {
    cmember_list members = ctype_members(object.type);
    vector_each (member, &members) {
        /* Stop once further members could never fit in a string. */
        if (ftell(description->format) > 2 * description->binder->sema->options->limits.MAXSTRINGLEN)
            return;
        fputs(*is_first ? "" : ", ", description->format);
        *is_first = false;
        if (member->name[0])
            fprintf(description->format, ".%s=", member->name);
        else
            fputs(member->type->kind == CTYPE_UNION ? "<union>=" : "<class>=", description->format);
        describe(description, cvalue_member(description->binder, object, member), false);
    }
}

static void describe(struct description *description, struct cvalue value, bool is_outermost) {
    struct binder *binder = description->binder;
    const struct ctype *type = value.type;
    if (!value.expression) {
        fputc('?', description->format);
        return;
    }
    bool is_sequence = type->kind == CTYPE_POINTER || (type->kind == CTYPE_ARRAY && value.in_memory);
    if (is_sequence && ctype_target(type)->is_character) {
        describe_text(description, value);
    } else if (type->kind == CTYPE_POINTER) {
        enum ctype_kind target = ctype_target(type)->kind;
        if (is_outermost && target != CTYPE_VOID && target != CTYPE_FUNCTION && ctype_target(type)->size)
            describe(description, cvalue_target(binder, value), target != CTYPE_POINTER);
        else
            add_value(description, "%p", cvalue_read(binder, value));
    } else if (type->kind == CTYPE_INTEGER) {
        add_value(description,
                  type->is_character && !value.bit_size ? "'%#c'"
                  : type->is_signed                     ? "%i"
                                                        : "%u",
                  cvalue_read(binder, value));
    } else if (type->kind == CTYPE_ARRAY && (is_outermost || description->deep) && is_sequence) {
        fputc('[', description->format);
        describe(description, cvalue_target(binder, value), false);
        fputs(type->element_count == 1 ? "]" : ", ...]", description->format);
    } else if (type->kind == CTYPE_STRUCT || type->kind == CTYPE_UNION) {
        bool is_first = true;
        fputc('{', description->format);
        if (is_outermost || description->deep)
            describe_members(description, value, &is_first);
        else
            fputs("...", description->format);
        fputc('}', description->format);
    } else {
        fputs(type->kind == CTYPE_ARRAY ? "[...]" : "?", description->format);
    }
}

struct node *bind_pretty(struct binder *binder, struct node *node) {
    struct arena *arena = binder->sema->arena;
    struct node *group = expand_variable_group(binder, node->left, node->number);
    if (group)
        return bind_expression(binder, group);
    struct cvalue value = bind_cvalue(binder, node->left);
    if (value.expression && !value.type)
        value = unresolved(binder, node->left->location, NULL, "this value has no known C type");
    if (!value.expression)
        return node_string(arena, node->location, "");

    char *format = NULL;
    size_t size = 0;
    struct description description = {binder, node_new(arena, NODE_CALL, node->location),
                                      open_memstream(&format, &size), node->number > 1};
    description.call->text = "sprintf";
    vector_push(arena, &description.call->list, (struct node *)NULL);
    describe(&description, value, true);
    fclose(description.format);
    description.call->list.items[0] = node_string(arena, node->location, arena_strdup(arena, format));
    free(format);
    return intrinsic_call(binder, "__or_else", node->location, resolve_print(binder->sema, description.call),
                          node_string(arena, node->location, "ERROR"));
}

bool is_in_group(const char *group, const struct cvariable *variable) {
    if (strcmp(variable->name, "return") == 0)
        return strcmp(group, "$return") == 0;
    return strcmp(group, "$vars") == 0 || strcmp(group, variable->is_parameter ? "$parms" : "$locals") == 0;
}

bool is_plain_word(struct sema *sema, const struct site *site, const struct cvariable *variable) {
    return variable->expression && variable->type && !variable->in_memory && !variable->pieces.count &&
           (variable->type->kind == CTYPE_INTEGER || variable->type->kind == CTYPE_POINTER) &&
           (strcmp(variable->name, "return") == 0 || !entry_site_of(sema, site));
}

static const struct cvariable *member_of_group(struct sema *sema, const struct site *site, const char *group,
                                               size_t index) {
    cvariable_list variables = site_variables(sema, site);
    vector_each (variable, &variables)
        if (is_in_group(group, variable) && index-- == 0)
            return variable;
    return NULL;
}

/* Returns an expression for "name=value" that works at every site of the handler, because it takes the name
 * and the width from the site's attributes. Otherwise a wildcard would need a BPF program for each function
 * prototype. */
static const char *shared_text(struct binder *binder, const char *group, size_t index) {
    struct arena *arena = binder->sema->arena;
    const char *name = arena_printf(arena, "name of %s %zu", group, index);
    const char *mask = arena_printf(arena, "mask of %s %zu", group, index);
    const char *sign = arena_printf(arena, "sign of %s %zu", group, index);
    vector_each (expansion, &binder->handler->sites) {
        const struct cvariable *variable = member_of_group(binder->sema, expansion->site, group, index);
        uint64_t size = variable->type->size;
        word top_bit = (word)1 << (size && size < sizeof(word) ? 8 * size - 1 : 63);
        site_set_string(arena, expansion->site, name, variable->name);
        site_set_number(arena, expansion->site, mask, (int64_t)(top_bit | (top_bit - 1)));
        site_set_number(arena, expansion->site, sign, variable->type->is_signed ? (int64_t)top_bit : 0);
    }
    return arena_printf(
        arena,
        "__site_string(\"%s\") . \"=\" . __or_else(sprintf(\"%%#x\", "
        "(((%s) & __site_number(\"%s\")) ^ __site_number(\"%s\")) - __site_number(\"%s\")), \"?\")",
        name, member_of_group(binder->sema, binder_site(binder), group, index)->expression, mask, sign, sign);
}

static const char *variable_text(struct arena *arena, const struct cvariable *variable,
                                 int64_t pretty_depth) {
    if (!variable->expression || !variable->type)
        return "\"?\"";
    if (pretty_depth)
        return arena_printf(arena, "$%s%s", variable->name, pretty_depth > 1 ? "$$" : "$");
    if (variable->type->kind == CTYPE_STRUCT || variable->type->kind == CTYPE_UNION)
        return "\"{...}\"";
    if (variable->type->kind == CTYPE_ARRAY)
        return "\"[...]\"";
    return arena_printf(arena, "__or_else(sprintf(\"%%#x\", $%s), \"?\")", variable->name);
}

struct node *expand_variable_group(struct binder *binder, const struct node *variable, int64_t pretty_depth) {
    static const char *const groups[] = {"$vars", "$parms", "$locals", "$return"};
    struct sema *sema = binder->sema;
    const struct site *site = binder_site(binder);
    bool is_group = false;
    for (size_t i = 0; i < COUNT_OF(groups) && variable->kind == NODE_TARGET_VARIABLE; i++)
        is_group |= strcmp(variable->text, groups[i]) == 0;
    if (!is_group || !site || !site->provider->variables)
        return NULL;

    const struct site *entry = strcmp(variable->text, "$return") == 0 ? NULL : entry_site_of(sema, site);
    cvariable_list variables = site_variables(sema, entry && !site->is_within_call ? entry : site);
    const char *text = NULL, *prefix = site->provider->variable_prefix ? site->provider->variable_prefix : "";
    bool may_share = !pretty_depth && !entry && binder->handler->sites.count > 1;
    size_t index = 0;
    vector_each (member, &variables) {
        if (!is_in_group(variable->text, member))
            continue;
        const char *item = may_share && is_plain_word(sema, site, member)
                               ? shared_text(binder, variable->text, index)
                               : arena_printf(sema->arena, "\"%s=\" . %s", member->name,
                                              variable_text(sema->arena, member, pretty_depth));
        text = arena_printf(sema->arena, "%s . \"%s%s\" . %s", text ? text : "\"\"", text ? " " : "", prefix,
                            item);
        index++;
    }
    struct node *expression = provider_expression(sema, text ? text : "\"\"");
    relocate(expression, variable->location);
    return expression;
}
