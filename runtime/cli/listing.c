/* -l, -L and the --dump options, in stap's formats. */
#include "compiler/base/progress.h"
#include "compiler/catalog.h"
#include "runtime/cli/actions.h"
#include "runtime/output/spinner.h"

#include <string.h>

static void print_point(const struct listed_point *point) {
    fputs(point->name, stdout);
    vector_each (variable, &point->variables)
        printf(" %s:%s", variable->name, value_type_name(variable->type));
    vector_each (variable, &point->target_variables)
        printf(" $%s:%s", variable->name, variable->type ? ctype_name(variable->type) : "string");
    putchar('\n');
}

static struct catalog *open_catalog(const struct invocation *invocation) {
    return catalog_open(invocation->arena, invocation->diagnostics, &invocation->line->options, "");
}

bool list_points(const struct invocation *invocation) {
    const struct command_line *line = invocation->line;
    listed_point_list points = {0};
    progress_note("resolving probe points");
    spinner_start();
    struct catalog *catalog = open_catalog(invocation);
    if (catalog)
        points = catalog_points(catalog, line->pattern, line->action == ACTION_LIST_VARIABLES);
    spinner_stop();
    vector_each (point, &points)
        print_point(point);
    if (!points.count && !line->pattern[strcspn(line->pattern, ".(\": ")])
        report_note(
            invocation->diagnostics, (struct location){0},
            "a name needs its family: try 'syscall.%s', 'kernel.trace(\"%s\")' or 'kernel.function(\"%s\")'",
            line->pattern, line->pattern, line->pattern);
    return points.count;
}

bool dump_library(const struct invocation *invocation) {
    static string_list (*const questions[])(struct catalog *) = {
        [ACTION_DUMP_FUNCTIONS] = catalog_functions,
        [ACTION_DUMP_ALIASES] = catalog_aliases,
        [ACTION_DUMP_TYPES] = catalog_probe_types,
    };
    struct catalog *catalog = open_catalog(invocation);
    string_list lines = catalog ? questions[invocation->line->action](catalog) : (string_list){0};
    vector_each (line, &lines)
        puts(*line);
    return lines.count;
}
