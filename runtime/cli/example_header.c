/* Reads the comment that an example starts with. Its "Usage:" line also decides which parameters the example
 * takes:
 * [-G top=ROWS] is a number that is not negative, [-G failed=1] is 0 or 1, and [-G format=text|flame] is one
 * of those words. A parameter whose default is a string takes any text. */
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

static bool declares_global(struct arena *arena, const char *text, const char *name) {
    for (const char *line = text; (line = strstr(line, "\nglobal "));) {
        line += strlen("\nglobal ");
        char *rest, *names = arena_strndup(arena, line, strcspn(line, "\n#"));
        for (char *found = strtok_r(names, " ,%", &rest); found; found = strtok_r(NULL, " ,%", &rest))
            if (strcmp(found, name) == 0)
                return true;
    }
    return false;
}

/* Returns what is wrong with NAME=VALUE, or NULL. */
static const char *check_parameter(struct arena *arena, const struct source *example,
                                   const char *assignment) {
    const char *usage = example_field(arena, example->text, "Usage:");
    const char *name = arena_strndup(arena, assignment, strcspn(assignment, "="));
    const char *value = assignment + strlen(name) + 1;
    const char *option = strstr(usage, arena_printf(arena, "-G %s=", name));
    if (!option) /* any other name may be a global of the library, which the compiler checks */
        return declares_global(arena, example->text, name)
                   ? arena_printf(arena, "'%s' is not a parameter of this example", name)
                   : NULL;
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
