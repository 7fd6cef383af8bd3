/* Binds @const and embedded C. Most embedded C in real scripts only fetches a constant from a header, or
 * tests one against a parameter, and that needs no C compiler. */
#include "compiler/sema/c_expressions.h"
#include "compiler/sema/remedies.h"

#include <ctype.h>
#include <string.h>

static const char *hint_for_constant(struct sema *sema, const char *name) {
    struct near_matches near = {.wanted = name};
    target_offer_macro_names(sema->probes->target, &near);
    const char *hint = near_matches_hint(sema->arena, &near);
    return arena_printf(sema->arena, "%s%stapster reads no headers; -D %s=VALUE gives it a value",
                        hint ? hint : "", hint ? " " : "", name);
}

struct node *bind_const(struct binder *binder, struct node *node) {
    struct sema *sema = binder->sema;
    const char *text = without_c_comments(sema->arena, literal_argument(binder, node, 0));
    struct c_translation translation = translate_c(binder, text, node->location);
    if (translation.node)
        return translation.node;
    const char *name = translation.unknown_name;
    if (name)
        unresolved(binder, node->location, binder->probing ? NULL : hint_for_constant(sema, name),
                   arena_printf(sema->arena, "the constant %s is not known", name));
    else
        unresolved(binder, node->location,
                   "it can have numbers, constants, operators, casts, sizeof and offsetof",
                   "this is not an integer expression of C that tapster can work out");
    return node_number(sema->arena, node->location, 0);
}

/* Returns the C without its comments, and with today's names for those from before SystemTap 1.8. */
static const char *plain_text(struct arena *arena, const struct node *node) {
    static const char old_result[] = "THIS->__retvalue", old_parameter[] = "THIS->";
    VECTOR(char) text = {0};
    for (const char *at = without_c_comments(arena, node->text); *at;) {
        bool is_result = strncmp(at, old_result, strlen(old_result)) == 0;
        if (strncmp(at, old_parameter, strlen(old_parameter)) != 0) {
            vector_push(arena, &text, *at++);
            continue;
        }
        at += strlen(is_result ? old_result : old_parameter);
        for (const char *name = is_result ? "STAP_RETVALUE" : C_PARAMETER_PREFIX; *name; name++)
            vector_push(arena, &text, *name);
    }
    vector_push(arena, &text, '\0');
    return text.items;
}

static string_list words_in(struct arena *arena, const char *text) {
    string_list words = {0};
    for (size_t length; *text; text += length ? length : 1)
        if ((length = c_word_length(text)))
            vector_push(arena, &words, arena_strndup(arena, text, length));
    return words;
}

string_list embedded_parameters(struct arena *arena, const struct node *node) {
    string_list words = words_in(arena, plain_text(arena, node)), names = {0};
    vector_each (name, &words)
        if (strncmp(*name, C_PARAMETER_PREFIX, strlen(C_PARAMETER_PREFIX)) == 0)
            vector_push(arena, &names, *name + strlen(C_PARAMETER_PREFIX));
    return names;
}

static struct node *left_as_c(struct sema *sema, struct node *node, const char *unknown_name) {
    struct arena *arena = sema->arena;
    string_list words = words_in(arena, plain_text(arena, node));
    const char *advice = remedy_for_embedded_c(&words);
    bool is_constant =
        unknown_name && isupper((unsigned char)*unknown_name) && !strstr(unknown_name, "STAP_");
    if (!advice && is_constant)
        advice =
            arena_printf(arena, "%s is not known: %s", unknown_name, hint_for_constant(sema, unknown_name));
    meaning_of(arena, node)->advice =
        advice ? advice : "write it in the script language, with @cast and @const";
    return node;
}

struct node *bind_embedded_expression(struct binder *binder, struct node *node) {
    struct c_translation translation =
        translate_c(binder, plain_text(binder->sema->arena, node), node->location);
    return translation.node ? translation.node : left_as_c(binder->sema, node, translation.unknown_name);
}

static const char *after_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

/* Returns the expression of a body that is just "STAP_RETVALUE = EXPRESSION;" or "STAP_RETURN(EXPRESSION);".
 */
static const char *returned_expression(struct arena *arena, const char *body) {
    body = after_spaces(body);
    const char *first = arena_strndup(arena, body, c_word_length(body));
    const char *start = after_spaces(body + strlen(first)), *end = strchr(start, ';');
    bool assigns = strcmp(first, "STAP_RETVALUE") == 0 && *start == '=';
    if (!end || *after_spaces(end + 1) || (!assigns && strcmp(first, "STAP_RETURN") != 0))
        return NULL;
    return arena_strndup(arena, start + assigns, (size_t)(end - start) - assigns);
}

struct node *bind_embedded_body(struct binder *binder, struct node *node) {
    struct arena *arena = binder->sema->arena;
    const char *expression = returned_expression(arena, plain_text(arena, node));
    struct c_translation translation = {0};
    if (expression && binder->function->result.type != TYPE_STRING)
        translation = translate_c(binder, expression, node->location);
    if (!translation.node)
        return statement_of(arena, left_as_c(binder->sema, node, translation.unknown_name));
    struct node *statement = node_new(arena, NODE_RETURN, node->location);
    statement->left = translation.node;
    return statement;
}
