/* The options that --help lists, and what each does to struct command_line. */
#include "runtime/cli/option_table.h"
#include "runtime/kernel/clock.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEGABYTE = 1 << 20,
    MOST_RING_MEGABYTES = 2048,
    RUN_PASS = 5,
    LONGEST_TIMEOUT_SECONDS = 1000000000,
};

/* The length of the identifier that `text` starts with. */
static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '$')
        length++;
    return isdigit((unsigned char)*text) ? 0 : length;
}

static void set_script(struct parser *parser, const char *text) {
    if (parser->line->script_text)
        complain(parser, "-e can be given only once");
    parser->line->script_text = text;
}

/* With --triage, the name of the file can ask for a page. A -G format before or after it wins. */
static void choose_page_for_triage(struct parser *parser) {
    struct command_line *line = parser->line;
    if (!line->script_path || strcmp(line->script_path, "triage") != 0 || !line->output_path ||
        fnmatch("*.html", line->output_path, FNM_CASEFOLD) != 0)
        return;
    vector_each (assignment, &line->options.global_values)
        if (strncmp(*assignment, "format=", strlen("format=")) == 0)
            return;
    vector_push(parser->arena, &line->options.global_values, "format=html");
    vector_push(parser->arena, &line->fleet.arguments, "-Gformat=html");
}

static void choose_triage(struct parser *parser, const char *unused) {
    (void)unused;
    parser->line->script_path = "triage";
    choose_page_for_triage(parser);
}

static void set_command(struct parser *parser, const char *command) {
    if (parser->line->options.command)
        complain(parser, "-c can be given only once");
    else if (!command[strspn(command, " \t\n")])
        complain(parser, "-c needs a command");
    parser->line->options.command = command;
}

static void add_target(struct parser *parser, const char *text) {
    vector_push(parser->arena, &parser->target_words, text);
}

static void set_cgroup(struct parser *parser, const char *path) {
    if (parser->line->cgroup)
        complain(parser, "--cgroup can be given only once; name a cgroup that holds both");
    parser->line->cgroup = path;
}

static void set_container(struct parser *parser, const char *name) {
    if (parser->line->container)
        complain(parser, "--container can be given only once; --cgroup can name a cgroup that holds both");
    parser->line->container = name;
}

static void set_namespaces(struct parser *parser, const char *pid) {
    parser->line->namespaces_of = (int)parse_number(parser, "--target-namespaces", pid, 10, 1, INT_MAX);
}

static void set_sysroot(struct parser *parser, const char *directory) {
    parser->line->sysroot = directory;
}

static int64_t parse_seconds(struct parser *parser, const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    if (!*end && seconds >= 0.001 && seconds <= LONGEST_TIMEOUT_SECONDS)
        return (int64_t)(seconds * 1000 + 0.5) * NS_PER_MS;
    complain(parser, "%s takes a number of seconds from 0.001 to %d, not '%s'",
             option_spelling(parser->arena, parser->row), LONGEST_TIMEOUT_SECONDS, text);
    return 0;
}

static void set_timeout(struct parser *parser, const char *text) {
    parser->line->run.timeout_ns = parse_seconds(parser, text);
}

static void add_extra_script(struct parser *parser, const char *text) {
    vector_push(parser->arena, &parser->line->options.extra_scripts, text);
}

static void set_pattern(struct parser *parser, const char *pattern) {
    if (parser->line->pattern)
        complain(parser, "-l and -L can be given only once");
    parser->line->pattern = pattern;
}

static void set_file_limits(struct parser *parser, const char *text) {
    const char *comma = strchrnul(text, ',');
    const char *size = arena_strndup(parser->arena, text, comma - text);
    parser->line->file_size = (size_t)parse_number(parser, "-S", size, 10, 1, INT_MAX) * MEGABYTE;
    parser->line->file_count =
        *comma ? parse_number(parser, "-S, after its comma,", comma + 1, 10, 1, MOST_KEPT_FILES) : 0;
}

/* `words` are separated by |. Returns the position of `given` among them, or 0 after complaining. */
static int choose(struct parser *parser, const char *given, const char *words) {
    char *rest = arena_strdup(parser->arena, words);
    for (int position = 0; rest; position++)
        if (strcmp(strsep(&rest, "|"), given) == 0)
            return position;
    complain(parser, "%s takes %s, not '%s'", option_spelling(parser->arena, parser->row), words, given);
    return 0;
}

static void set_colour(struct parser *parser, const char *when) {
    parser->line->colour = when ? choose(parser, when, "auto|always|never") : COLOUR_ALWAYS;
}

static void set_format(struct parser *parser, const char *name) {
    parser->line->options.format = choose(parser, name, "text|json|pprof|perfetto");
}

static void set_metrics_address(struct parser *parser, const char *address) {
    parser->line->options.serves_metrics = true;
    parser->line->run.metrics_address = address;
}

static void set_monitor(struct parser *parser, const char *seconds) {
    parser->line->options.is_monitored = true;
    parser->line->run.monitor_interval_ns = seconds ? parse_seconds(parser, seconds) : NS_PER_SECOND;
}

static void add_host(struct parser *parser, const char *host) {
    vector_push(parser->arena, &parser->line->fleet.hosts, host);
}

static void set_remote_program(struct parser *parser, const char *command) {
    parser->line->fleet.program = command;
}

static void set_lifeline(struct parser *parser, const char *seconds) {
    parser->line->lifeline_ns = parse_seconds(parser, seconds);
}

static void set_output(struct parser *parser, const char *path) {
    parser->line->output_path = path;
    choose_page_for_triage(parser);
}

static void set_ring_size(struct parser *parser, const char *text) {
    size_t wanted = (size_t)parse_number(parser, "-s", text, 10, 1, MOST_RING_MEGABYTES) * MEGABYTE;
    size_t size = MEGABYTE;
    while (size < wanted)
        size *= 2;
    parser->line->run.ring_size = size;
}

static void add_global_value(struct parser *parser, const char *assignment) {
    size_t length = name_length(assignment);
    if (!length || assignment[length] != '=')
        complain(parser, "-G takes NAME=VALUE, not '%s'", assignment);
    vector_push(parser->arena, &parser->line->options.global_values, assignment);
}

const struct limit limit_table[] = {
#define LIMIT_ROW(name, initial, least, most) \
    {#name, offsetof(struct limits, name), offsetof(struct given_limits, name), initial, least, most},
    LIMITS(LIMIT_ROW)
#undef LIMIT_ROW
        {0},
};

int64_t *limit_field(struct command_line *line, const struct limit *limit) {
    return (int64_t *)((char *)&line->options.limits + limit->offset);
}

/* stap hands the value to a C compiler, so its users write 800000000LL. */
static const char *without_c_suffix(struct arena *arena, const char *number) {
    size_t length = strcspn(number, "uUlL");
    return number[length + strspn(number + length, "uUlL")] ? number : arena_strndup(arena, number, length);
}

static void add_definition(struct parser *parser, const char *definition) {
    size_t length = name_length(definition);
    if (!length || (definition[length] && definition[length] != '=')) {
        complain(parser, "-D takes NAME or NAME=VALUE, not '%s'", definition);
        return;
    }
    const char *name = arena_strndup(parser->arena, definition, length);
    const char *value = without_c_suffix(parser->arena, definition[length] ? definition + length + 1 : "");
    for (const struct limit *limit = limit_table; limit->name; limit++) {
        if (strcmp(name, limit->name) == 0) {
            *limit_field(parser->line, limit) = parse_number(
                parser, arena_printf(parser->arena, "-D %s", name), value, 0, limit->least, limit->most);
            *(bool *)((char *)&parser->line->options.given + limit->given_offset) = true;
            return;
        }
    }
    parser->line->options.allows_overload |= strcmp(name, "STP_NO_OVERLOAD") == 0;
    vector_push(parser->arena, &parser->line->options.definitions, definition);
}

static void add_include_directory(struct parser *parser, const char *directory) {
    vector_push(parser->arena, &parser->line->options.include_directories, directory);
}

static void set_last_pass(struct parser *parser, const char *text) {
    int pass = (int)parse_number(parser, "-p", text, 10, 1, RUN_PASS);
    if (strtol(text, NULL, 10) > RUN_PASS)
        report_note(parser->diagnostics, (struct location){0}, "to trace a running process, write -x %s",
                    text);
    parser->line->options.last_pass = pass == RUN_PASS ? 0 : pass;
}

static void raise_verbosity(struct parser *parser, const char *unused) {
    (void)unused;
    parser->line->options.verbosity++;
}

static void set_executor(struct parser *parser, const char *name) {
    parser->line->options.executor = choose(parser, name, "auto|bpf");
}

static void set_language(struct parser *parser, const char *name) {
    parser->line->options.language = choose(parser, name, "auto|systemtap|bpftrace");
}

static void choose_translation(struct parser *parser, const char *unused) {
    (void)unused;
    parser->line->options.last_pass = 1;
}

const struct option_row main_options[] = {
    {'e', NULL, "SCRIPT", "run SCRIPT instead of a file", .apply = set_script, .is_local = true},
    {'E', NULL, "SCRIPT", "add SCRIPT to the main one; may be repeated", .apply = add_extra_script},
    {0, "language", "NAME", "systemtap or bpftrace; by default, the script shows which",
     .apply = set_language},
    {0, "translate", NULL, "print a bpftrace script in tapster's own language", .apply = choose_translation},
    {0, "bpftrace-json", NULL, "have a bpftrace script print as with bpftrace -f json",
     SETS(options.bpftrace_json)},
    {0, "announce-probes", NULL, "have a bpftrace script say how many probes it has attached",
     SETS(options.announces_probes)},
    {0, "example", NULL, "run the bundled tool named instead of FILE; list or search them",
     SETS(names_example), .is_local = true},
    {0, "triage", NULL, "watch for ten seconds, and rank where time is lost", choose_triage,
     SETS(names_example), .is_local = true},
    {'i', "interactive", NULL, "build and run a script in a shell", .action = ACTION_SHELL, .is_local = true},
    {'c', NULL, "COMMAND", "start COMMAND as target(), and stop when it ends", .apply = set_command},
    {'x', NULL, "PIDS|NAME", "make running processes the target", .apply = add_target},
    {0, "container", "NAME|ID", "see only the events of that container or systemd unit",
     .apply = set_container},
    {0, "cgroup", "PATH", "see only the events of that cgroup and those below it", .apply = set_cgroup},
    {0, "target-namespaces", "PID", "take programs, ns_pid() and ns_uid() as PID sees them",
     .apply = set_namespaces},
    {0, "sysroot", "DIRECTORY", "look for programs and libraries under DIRECTORY", .apply = set_sysroot},
    {'T', NULL, "SECONDS", "stop after that long", .apply = set_timeout},
    {'G', NULL, "NAME=VALUE", "set a global of the script", .apply = add_global_value},
    {'D', NULL, "NAME[=VALUE]", "set a limit, or define a name for @const", .apply = add_definition},
    {'I', NULL, "DIRECTORY", "also look for tapsets in DIRECTORY", .apply = add_include_directory},
    {0, "debuginfod", NULL, "download missing debuginfo from $DEBUGINFOD_URLS", SETS(wants_downloads)},

    {0, "remote", "[USER@]HOST", "run there over ssh, and merge the results; may be repeated", add_host,
     .is_local = true},
    {0, "remote-command", "COMMAND", "how to start tapster there, such as 'sudo tapster'", set_remote_program,
     .is_local = true},
    {0, "remote-prefix", NULL, "start lines with the host's position, not its name",
     SETS(fleet.numbers_hosts), .is_local = true},
    {0, "lifeline", "SECONDS", .apply = set_lifeline},

    {'l', NULL, "POINT", "list the probe points that match", set_pattern, .action = ACTION_LIST_POINTS},
    {'L', NULL, "POINT", "list them with their variables", set_pattern, .action = ACTION_LIST_VARIABLES},
    {0, "dump-functions", NULL, "list the library's functions", .action = ACTION_DUMP_FUNCTIONS},
    {0, "dump-probe-aliases", NULL, "list the library's probe aliases", .action = ACTION_DUMP_ALIASES},
    {0, "dump-probe-types", NULL, "list the forms of probe points", .action = ACTION_DUMP_TYPES},
    {0, "doctor", NULL, "say what can be traced here, and how to get the rest", .action = ACTION_DOCTOR},

    {'o', NULL, "FILE", "write the script's output to FILE, a strftime format", .apply = set_output,
     .is_local = true},
    {0, "format", "FORMAT", "text, json, pprof for a profile, or perfetto for a timeline",
     .apply = set_format, .is_local = true},
    {0, "metrics", "ADDRESS:PORT", "serve Prometheus; PORT alone means loopback",
     .apply = set_metrics_address},
    {0, "monitor", "[SECONDS]", "show the globals each second; on a terminal, take keys too",
     .apply = set_monitor},
    {'S', NULL, "MEGABYTES[,COUNT]", "with -o, start a new file at that size, and keep COUNT",
     .apply = set_file_limits, .is_local = true},
    {'F', NULL, NULL, "run in the background; without -o, as a flight recorder", SETS(in_background),
     .is_local = true},
    {'s', NULL, "MEGABYTES", "the size of the output buffer; 8 by default", .apply = set_ring_size},
    {0, "color", "[WHEN]", "colour messages: auto, always or never", .apply = set_colour},
    {0, "colour", "[WHEN]", .apply = set_colour},
    {'v', NULL, NULL, "show each phase and its time; repeat for more", .apply = raise_verbosity},
    {'w', NULL, NULL, "hide warnings, except the counts of what was lost", SETS(hide_warnings)},
    {'W', NULL, NULL, "do not run a script that has warnings", SETS(warnings_are_errors)},

    {'g', NULL, NULL, "guru mode", SETS(options.guru_mode)},
    {0, "skip-badvars", NULL, "read an unavailable $variable as 0", SETS(options.skip_bad_variables)},
    {0, "suppress-handler-errors", NULL, "count run-time errors and go on",
     SETS(options.suppress_handler_errors)},
    {0, "suppress-time-limits", NULL, "with -g, lift MAXACTION and allow overload", SETS(lifts_time_limits)},
    {0, "no-global-var-display", NULL, "do not print unread globals at the end",
     SETS(options.hide_unread_globals)},
    {'p', NULL, "PASS", "print and stop: 1 tree, 2 elaborated script, 3 IR, 4 BPF", .apply = set_last_pass},
    {'t', NULL, NULL, "report each probe's hits and cost at exit", SETS(options.times_handlers)},
    {'u', NULL, NULL, "do not optimise", SETS(options.unoptimized)},
    {0, "executor", "auto|bpf", "with bpf, run begin, end and timers in the kernel too",
     .apply = set_executor},
    {'V', "version", NULL, "print the version", .action = ACTION_VERSION},
    {'h', "help", NULL, "print this help, or with --example that of the example", .action = ACTION_HELP},
    {0},
};
