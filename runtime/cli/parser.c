#include "runtime/cli/parser.h"

#include "compiler/base/spelling.h"
#include "runtime/attach/attach.h"
#include "runtime/attach/preemption.h"
#include "runtime/cli/confinement.h"
#include "runtime/cli/downloads.h"
#include "runtime/cli/option_table.h"
#include "runtime/cli/targets.h"
#include "runtime/containers/containers.h"
#include "runtime/kernel/features.h"
#include "runtime/kernel/seccomp.h"
#include "runtime/kernel/symbol_lookup.h"
#include "runtime/session/monitor.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_RING_SIZE = 8 << 20,
    OPERAND = 1, /* what getopt returns for a word that is no option */
    HELP_COLUMN = 30,
};

static bool is_row(const struct option_row *row) {
    return row->letter || row->name;
}

/* Indexes both tables as one. Returns NULL after the last row. */
static const struct option_row *option_at(size_t index) {
    const struct option_row *const tables[] = {main_options, stap_options};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct option_row *row = tables[i]; is_row(row); row++)
            if (index-- == 0)
                return row;
    return NULL;
}

/* What getopt returns for a row. */
static int option_code(size_t index) {
    return option_at(index)->letter ? option_at(index)->letter : UCHAR_MAX + 1 + (int)index;
}

static const struct option_row *option_with_code(int code) {
    for (size_t index = 0; option_at(index); index++)
        if (option_code(index) == code)
            return option_at(index);
    return NULL;
}

static int argument_need(const struct option_row *row) {
    if (!row->argument)
        return no_argument;
    return row->argument[strlen(row->argument) - 1] == ']' && row->argument[0] == '[' ? optional_argument
                                                                                      : required_argument;
}

static void print_option(FILE *stream, const struct option_row *row) {
    int width = fprintf(stream, "  ");
    if (row->letter)
        width += fprintf(stream, "-%c%s", row->letter, row->name ? ", " : "");
    if (row->name)
        width += fprintf(stream, "--%s", row->name);
    if (argument_need(row) == optional_argument)
        width += fprintf(stream, "[=%s", row->argument + 1);
    else if (row->argument)
        width += fprintf(stream, "%c%s", row->name ? '=' : ' ', row->argument);
    fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", row->help);
}

void print_help(FILE *stream) {
    fputs("Usage: tapster [OPTION...] FILE [ARGUMENT...]\n"
          "       tapster [OPTION...] -e SCRIPT [ARGUMENT...]\n"
          "Runs a SystemTap script on BPF. A FILE of - is standard input.\n"
          "To begin, try --example, --doctor or -L 'syscall.open*'.\n\n",
          stream);
    for (const struct option_row *row = main_options; is_row(row); row++)
        if (row->help)
            print_option(stream, row);
    fputs("\nLimits for -D:\n", stream);
    for (const struct limit *limit = limit_table; limit->name; limit++) {
        fprintf(stream, "  %-*s", HELP_COLUMN - 2, limit->name);
        if (strstr("MAXMAPENTRIES MAXSKIPPED KRETACTIVE", limit->name))
            fputs("no limit by default\n", stream);
        else if (strcmp(limit->name, "MAXMEMORY") == 0)
            fputs("a quarter of the free memory by default\n", stream);
        else if (limit->initial || strcmp(limit->name, "MAXERRORS") == 0)
            fprintf(stream, "%" PRId64 " by default\n", limit->initial);
        else
            fputs("chosen to suit the script by default\n", stream);
    }
    fputs("\nFor stap's other options, see tapster-differences(7).\n", stream);
}

/* Options of strace, perf, bpftrace and DTrace that tapster spells in another way. */
static const char *remedy_for_option(const char *spelling) {
    static const char *const remedies[][2] = {
        {"--pid", "to trace a running process, write -x PID"},
        {"--duration", "-T SECONDS stops the run after that long"},
        {"--timeout", "-T SECONDS stops the run after that long"},
        {"--output", "-o FILE writes the output to a file"},
        {"--list", "-l POINT lists probe points, and --example the bundled examples"},
        {"--json", "write --format=json"},
        {"-n", "-e gives the script on the command line"},
        {"-f", "in a script, target_set_pid(pid()) is true of the target and its descendants"},
    };
    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if (strcmp(spelling, remedies[i][0]) == 0)
            return remedies[i][1];
    return NULL;
}

/* `typed` is the argument that getopt was reading. */
static void complain_of_option(struct parser *parser, int code, const char *typed) {
    const struct option_row *row = option_with_code(optopt);
    bool is_long = strncmp(typed, "--", 2) == 0;
    const char *spelling = is_long ? arena_strndup(parser->arena, typed, strcspn(typed, "="))
                                   : arena_printf(parser->arena, "-%c", optopt);
    if (row && code == ':') {
        complain(parser, "%s needs %s after it", spelling, row->argument);
        if (parser->line->options.command)
            report_note(parser->diagnostics, (struct location){0},
                        "a command with options goes in quotes, as in -c 'ls -l'");
        return;
    }
    if (row) {
        complain(parser, "%s takes no value", spelling);
        return;
    }

    complain(parser, "unknown option %s", spelling);
    struct near_matches matches = {.wanted = spelling};
    for (size_t i = 0; is_long && option_at(i); i++)
        if (option_at(i)->name)
            near_matches_offer(&matches, option_spelling(parser->arena, option_at(i)));
    const char *hint = remedy_for_option(spelling);
    if (!hint)
        hint = near_matches_hint(parser->arena, &matches);
    if (!is_long && isdigit(optopt))
        hint = "to pass the script a negative number, put -- before it";
    report_note(parser->diagnostics, (struct location){0}, "%s", hint ? hint : "--help lists the options");
}

static void keep_for_hosts(struct parser *parser, const struct option_row *row, const char *argument) {
    string_list *words = &parser->line->fleet.arguments;
    const char *spelling = option_spelling(parser->arena, row);
    vector_push(parser->arena, words,
                row->name && argument ? arena_printf(parser->arena, "%s=%s", spelling, argument) : spelling);
    if (!row->name && argument)
        vector_push(parser->arena, words, argument);
}

static void apply_option(struct parser *parser, const struct option_row *row, const char *argument) {
    struct command_line *line = parser->line;
    parser->row = row;
    if (row->refusal)
        complain(parser, "%s is not supported: %s", option_spelling(parser->arena, row), row->refusal);
    if (!row->is_local)
        keep_for_hosts(parser, row, argument);
    if (row->apply)
        row->apply(parser, argument);
    if (row->flag)
        *(bool *)((char *)line + row->flag) = true;
    if (row->action && line->action != ACTION_HELP)
        line->action = row->action;
}

struct getopt_tables {
    char *letters;
    struct option *long_options;
};

static struct getopt_tables make_getopt_tables(struct arena *arena) {
    size_t count = 0;
    while (option_at(count))
        count++;
    struct getopt_tables tables = {arena_alloc(arena, 2 * count + sizeof "-:"),
                                   arena_array(arena, struct option, count + 1)};
    char *letter = stpcpy(tables.letters, "-:");
    struct option *long_option = tables.long_options;
    for (size_t i = 0; i < count; i++) {
        const struct option_row *row = option_at(i);
        if (row->letter)
            *letter++ = row->letter;
        if (row->letter && row->argument)
            *letter++ = ':';
        if (row->name)
            *long_option++ = (struct option){row->name, argument_need(row), NULL, option_code(i)};
    }
    return tables;
}

/* Applies the options, wherever they stand, and returns the other words. */
static string_list read_options(struct parser *parser, int argc, char *const argv[]) {
    struct getopt_tables tables = make_getopt_tables(parser->arena);
    string_list operands = {0};
    optind = 0;
    for (int at = 1, code; (code = getopt_long(argc, argv, tables.letters, tables.long_options, NULL)) != -1;
         at = optind) {
        const struct option_row *row = code == OPERAND ? NULL : option_with_code(code);
        if (code == OPERAND && parser->row && parser->row->letter == 'x' &&
            continues_targets(parser, optarg)) {
            apply_option(parser, parser->row, optarg);
        } else if (code == OPERAND) {
            parser->row = NULL;
            vector_push(parser->arena, &operands, optarg);
        } else if (row) {
            apply_option(parser, row, optarg);
        } else {
            complain_of_option(parser, code, argv[at]);
            return operands;
        }
    }
    for (int at = optind; at < argc; at++)
        vector_push(parser->arena, &operands, argv[at]);
    return operands;
}

static void check_combinations(struct parser *parser) {
    const struct command_line *line = parser->line;
    const struct options *options = &line->options;
    bool has_script = line->script_text || line->script_path || line->lifeline_ns;
    bool records_flight = line->in_background && !line->output_path;
    bool is_binary = options->format == FORMAT_PPROF || options->format == FORMAT_PERFETTO;
    const struct {
        bool applies;
        const char *message;
    } mistakes[] = {
        {line->action == ACTION_RUN && !has_script && !line->names_example,
         "no script to run: name a file, or give one with -e (--help lists the options)"},
        {line->pattern && has_script, "-l and -L take one probe point, in quotes, and no script"},
        {line->names_example && line->script_text, "--example and -e both give the script; give only one"},
        {options->command && options->target_pid, "-c and -x both set the target; give only one"},
        {line->hide_warnings && line->warnings_are_errors, "-w hides the warnings that -W asks about"},
        {line->file_size && !line->output_path, "-S limits the file of -o, which is missing"},
        {records_flight && line->fleet.hosts.count,
         "-F with --remote needs -o; for a flight recorder, run tapster -F on each host"},
        {records_flight && options->format == FORMAT_PPROF,
         "-F with --format=pprof needs -o, since a part of a profile cannot be read"},
        {is_binary && line->file_size, "-S cannot divide a file of --format=pprof or --format=perfetto"},
        {is_binary && line->fleet.hosts.count, "--remote takes --format=text or --format=json"},
        {is_binary && line->action == ACTION_RUN && !options->last_pass && !line->output_path &&
             !line->in_background && isatty(STDOUT_FILENO),
         "that format is binary; name a file for it with -o"},
        {line->in_background && options->command, "-F cannot start a command; use -x"},
        {line->fleet.hosts.count && (options->last_pass || line->action > ACTION_SHELL),
         "--remote only runs scripts; for anything else, run tapster on that host"},
        {line->lifts_time_limits && !options->guru_mode, "--suppress-time-limits needs -g"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        if (mistakes[i].applies)
            complain(parser, "%s", mistakes[i].message);
}

bool parse_command_line(struct arena *arena, struct diagnostics *diagnostics, int argc, char *const argv[],
                        struct command_line *line) {
    *line = (struct command_line){.run.ring_size = DEFAULT_RING_SIZE,
                                  .options.denies_trampoline = kernel_denies_trampoline,
                                  .options.denies_kprobes = kernel_denies_kprobes,
                                  .options.filters_return_probes = seccomp_filters_return_probes,
                                  .options.look_up_address = look_up_address,
                                  .options.is_unique_symbol = is_unique_kernel_symbol,
                                  .options.read_kernel = read_kernel_memory,
                                  .options.name_containers = name_running_containers,
                                  .options.has_jit = kernel_has_jit(),
                                  .options.may_preempt = scheduler_may_preempt};
    for (const struct limit *limit = limit_table; limit->name; limit++)
        *limit_field(line, limit) = limit->initial;
    return extend_command_line(arena, diagnostics, argc, argv, line);
}

bool extend_command_line(struct arena *arena, struct diagnostics *diagnostics, int argc, char *const argv[],
                         struct command_line *line) {
    struct parser parser = {.arena = arena, .diagnostics = diagnostics, .line = line};
    unsigned errors_before = diagnostics->errors;
    string_list operands = read_options(&parser, argc, argv);
    if (diagnostics->errors == errors_before)
        resolve_confinement(&parser);
    if (diagnostics->errors == errors_before)
        resolve_targets(&parser);
    if (diagnostics->errors != errors_before)
        return false;

    vector_each (operand, &operands) {
        if (line->script_text || line->script_path || line->lifeline_ns)
            vector_push(arena, &line->options.arguments, *operand);
        else
            line->script_path = *operand;
    }
    line->fleet.script_arguments = &line->options.arguments;
    if (line->lifts_time_limits) {
        line->options.allows_overload = true;
        line->options.limits.MAXACTION = INT32_MAX;
        line->options.limits.MAXACTION_INTERRUPTIBLE = INT64_MAX;
    }
    line->options.has_monitor_keys =
        line->options.is_monitored && !line->in_background && monitor_can_take_keys(line->options.command);
    check_combinations(&parser);
    if (line->wants_downloads && !line->fleet.hosts.count)
        allow_downloads(&line->options, diagnostics);
    return diagnostics->errors == errors_before;
}
