/* The table of actions. */
#include "config.h"

#include "runtime/cli/actions.h"
#include "runtime/cli/parser.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool run(const struct invocation *invocation) {
    if (invocation->line->names_example && !invocation->line->script_path)
        return list_examples(invocation);
    const struct source *source = load_script(invocation);
    return source && run_source(invocation, source);
}

static bool help(const struct invocation *invocation) {
    if (invocation->line->names_example && invocation->line->script_path)
        return print_example_help(invocation);
    print_help(stdout);
    return true;
}

/* Wrapper scripts look for "version 4.8/" to learn which language they may use. */
static bool print_version(const struct invocation *invocation) {
    (void)invocation;
    puts(PACKAGE_STRING "\nRuns the language of SystemTap (version " SYSTEMTAP_VERSION "/bpf)");
    return true;
}

static bool start_shell(const struct invocation *invocation) {
    return invocation->run_shell(invocation);
}

static bool (*const actions[])(const struct invocation *) = {
    [ACTION_RUN] = run,
    [ACTION_HELP] = help,
    [ACTION_VERSION] = print_version,
    [ACTION_SHELL] = start_shell,
    [ACTION_LIST_POINTS] = list_points,
    [ACTION_LIST_VARIABLES] = list_points,
    [ACTION_DUMP_FUNCTIONS] = dump_library,
    [ACTION_DUMP_ALIASES] = dump_library,
    [ACTION_DUMP_TYPES] = dump_library,
    [ACTION_DOCTOR] = examine_system,
    [ACTION_NOTHING] = NULL,
};

static bool wants_colour(enum colour_choice choice) {
    if (choice != COLOUR_AUTO)
        return choice == COLOUR_ALWAYS;
    const char *veto = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(veto && *veto) && !(terminal && strcmp(terminal, "dumb") == 0) && isatty(STDERR_FILENO);
}

bool obey(const struct invocation *invocation) {
    const struct command_line *line = invocation->line;
    invocation->diagnostics->hide_warnings = line->hide_warnings;
    invocation->diagnostics->hides_built_in_text = line->options.verbosity < 2;
    invocation->diagnostics->has_colour = wants_colour(line->colour);
    bool succeeded = !actions[line->action] || actions[line->action](invocation);
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return succeeded;
    report_error(invocation->diagnostics, (struct location){0}, "cannot write to standard output: %s",
                 strerror(errno));
    return false;
}
