/* The table of actions. */
#include "config.h"

#include "runtime/cli/actions.h"
#include "runtime/cli/parser.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Words that name no example are a symptom, with or without quotes. */
static bool search_by_symptom(const struct invocation *invocation) {
    const struct command_line *line = invocation->line;
    string_list symptom = {0};
    vector_push(invocation->arena, &symptom, line->script_path);
    vector_each (argument, &line->options.arguments)
        vector_push(invocation->arena, &symptom, *argument);
    return search_examples(invocation->arena, &symptom);
}

/* Such a command line is meant to trace, so a wrong name must fail. */
static bool has_run_options(const struct command_line *line) {
    return line->options.command || line->options.target_pid || line->options.global_values.count ||
           line->options.last_pass || line->options.serves_metrics || line->options.format != FORMAT_TEXT ||
           line->output_path || line->cgroup || line->container || line->fleet.hosts.count;
}

static bool run(const struct invocation *invocation) {
    const struct command_line *line = invocation->line;
    if (line->names_example && !line->script_path)
        return list_examples(invocation);
    if (line->names_example && !has_example(invocation->arena, line->script_path) && !has_run_options(line) &&
        search_by_symptom(invocation))
        return true;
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

static bool list(const struct invocation *invocation) {
    bool is_bpftrace = invocation->line->options.language == SCRIPT_BPFTRACE;
    return is_bpftrace ? list_bpftrace_probes(invocation) : list_points(invocation);
}

static bool start_shell(const struct invocation *invocation) {
    return invocation->run_shell(invocation);
}

static bool (*const actions[])(const struct invocation *) = {
    [ACTION_RUN] = run,
    [ACTION_HELP] = help,
    [ACTION_VERSION] = print_version,
    [ACTION_SHELL] = start_shell,
    [ACTION_LIST_POINTS] = list,
    [ACTION_LIST_VARIABLES] = list,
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
