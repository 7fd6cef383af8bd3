/* Reads the comment that an example starts with. Its "Usage:" line also decides which parameters the example
 * takes:
 * [-G top=ROWS] is a number that is not negative, [-G failed=1] is 0 or 1, and [-G format=text|flame] is one
 * of those words. A parameter whose default is a string takes any text. */
#include "compiler/base/spelling.h"
#include "runtime/cli/actions.h"

#include <ctype.h>
#include <string.h>

static const struct location nowhere;

const char *example_field(struct arena *arena, const char *text, const char *label) {
    const char *start = arena_printf(arena, "\n# %s", label), *field = "";
    const char *at = strstr(text, start);
    for (at = at ? at + strlen(start) : NULL; at;) {
        at += strspn(at, " ");
        int length = (int)strcspn(at, "\n");
        field = arena_printf(arena, "%s%s%.*s", field, *field ? " " : "", length, at);
        at = strncmp(at + length, "\n#  ", strlen("\n#  ")) == 0 ? at + length + strlen("\n#") : NULL;
    }
    return field;
}

void note_example_usage(const struct invocation *invocation, const struct source *example) {
    const char *usage = example_field(invocation->arena, example->text, "Usage:");
    /* The line starts with the name of the example's file. */
    report_note(invocation->diagnostics, nowhere, "usage: tapster --example %.*s%s",
                (int)strcspn(usage, ". "), usage, usage + strcspn(usage, " "));
}

static const char *unknown_parameter(struct arena *arena, const char *usage, const char *name) {
    struct near_matches near = {.wanted = name};
    for (const char *at = usage; (at = strstr(at, "-G "));) {
        at += strlen("-G ");
        near_matches_offer(&near, arena_strndup(arena, at, strcspn(at, "=")));
    }
    const char *hint = near_matches_hint(arena, &near);
    return arena_printf(arena, "this example has no parameter '%s'%s%s", name, hint ? "; " : "",
                        hint ? hint : "");
}

/* Returns what is wrong with NAME=VALUE, or NULL. */
static const char *check_parameter(struct arena *arena, const struct source *example,
                                   const char *assignment) {
    const char *usage = example_field(arena, example->text, "Usage:");
    const char *name = arena_strndup(arena, assignment, strcspn(assignment, "="));
    const char *value = assignment + strlen(name) + 1;
    const char *option = strstr(usage, arena_printf(arena, "-G %s=", name));
    if (!option)
        return unknown_parameter(arena, usage, name);
    const char *form = strchr(option, '=') + 1;
    form = strncmp(form, "1]", strlen("1]")) == 0 ? "0|1" : arena_strndup(arena, form, strcspn(form, "] "));
    if (strchr(form, '|'))
        return !strchr(value, '|') &&
                       strstr(arena_printf(arena, "|%s|", form), arena_printf(arena, "|%s|", value))
                   ? NULL
                   : arena_printf(arena, "%s must be one of %s, not '%s'", name, form, value);
    bool is_text = strstr(example->text, arena_printf(arena, " %s = \"", name));
    if (is_text || (*value && !value[strspn(value, "0123456789")]))
        return NULL;
    char *unit = arena_strdup(arena, form);
    for (char *at = unit; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return arena_printf(arena, "%s must be a whole number of 0 or more (%s), not '%s'", name, unit, value);
}

bool check_example_parameters(const struct invocation *invocation, const struct source *example) {
    const struct options *options = &invocation->line->options;
    if (options->extra_scripts.count) /* those may have globals of their own */
        return true;
    vector_each (assignment, &options->global_values) {
        const char *mistake = check_parameter(invocation->arena, example, *assignment);
        if (mistake) {
            report_error(invocation->diagnostics, nowhere, "%s", mistake);
            note_example_usage(invocation, example);
            return false;
        }
    }
    return true;
}
