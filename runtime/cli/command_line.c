/* One table of options gives getopt its input and --help its text. */
#include "runtime/cli/command_line.h"

#include "runtime/kernel/features.h"

#include "compiler/base/spelling.h"
#include "runtime/kernel/clock.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEGABYTE = 1 << 20,
    DEFAULT_RING_MEGABYTES = 8,
    MOST_RING_MEGABYTES = 2048,
    RUN_PASS = 5,
    LONGEST_TIMEOUT_SECONDS = 1000000000,
};

struct parser {
    struct arena *arena;
    struct diagnostics *diagnostics;
    struct command_line *line;
};

#define complain(parser, ...) report_error((parser)->diagnostics, (struct location){0}, __VA_ARGS__)

/* Returns `least` after complaining. */
static int64_t parse_number(struct parser *parser, const char *what, const char *text, int base,
                            int64_t least, int64_t most) {
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, base);
    if (!errno && end != text && !*end && number >= least && number <= most)
        return number;
    complain(parser, "%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'", what, least, most, text);
    return least;
}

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

static void set_command(struct parser *parser, const char *command) {
    if (parser->line->options.command)
        complain(parser, "-c can be given only once");
    else if (!command[strspn(command, " \t\n")])
        complain(parser, "-c needs a command");
    parser->line->options.command = command;
}

static void set_target(struct parser *parser, const char *pid) {
    parser->line->options.target_pid = (int)parse_number(parser, "-x", pid, 10, 0, INT_MAX);
}

static void set_timeout(struct parser *parser, const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    if (!*end && seconds >= 0.001 && seconds <= LONGEST_TIMEOUT_SECONDS)
        parser->line->timeout_ns = (int64_t)(seconds * 1000 + 0.5) * NS_PER_MS;
    else
        complain(parser, "-T takes a number of seconds from 0.001 to %d, not '%s'", LONGEST_TIMEOUT_SECONDS,
                 text);
}

static void set_output(struct parser *parser, const char *path) {
    parser->line->output_path = path;
}

static void set_ring_size(struct parser *parser, const char *text) {
    size_t wanted = (size_t)parse_number(parser, "-s", text, 10, 1, MOST_RING_MEGABYTES) * MEGABYTE;
    size_t size = MEGABYTE;
    while (size < wanted)
        size *= 2;
    parser->line->ring_size = size;
}

static void add_global_value(struct parser *parser, const char *assignment) {
    size_t length = name_length(assignment);
    if (!length || assignment[length] != '=')
        complain(parser, "-G takes NAME=VALUE, not '%s'", assignment);
    vector_push(parser->arena, &parser->line->options.global_values, assignment);
}

static const struct limit {
    const char *name;
    size_t offset;
    int64_t initial, least, most;
} limit_table[] = {
#define LIMIT_ROW(name, initial, least, most) {#name, offsetof(struct limits, name), initial, least, most},
    LIMITS(LIMIT_ROW)
#undef LIMIT_ROW
};

static int64_t *limit_field(struct command_line *line, const struct limit *limit) {
    return (int64_t *)((char *)&line->options.limits + limit->offset);
}

static void add_definition(struct parser *parser, const char *definition) {
    size_t length = name_length(definition);
    if (!length || (definition[length] && definition[length] != '=')) {
        complain(parser, "-D takes NAME or NAME=VALUE, not '%s'", definition);
        return;
    }
    const char *name = arena_strndup(parser->arena, definition, length);
    const char *value = definition[length] ? definition + length + 1 : "";
    for (const struct limit *limit = limit_table; limit < limit_table + COUNT_OF(limit_table); limit++) {
        if (strcmp(name, limit->name) == 0) {
            *limit_field(parser->line, limit) = parse_number(
                parser, arena_printf(parser->arena, "-D %s", name), value, 0, limit->least, limit->most);
            return;
        }
    }
    vector_push(parser->arena, &parser->line->options.definitions, definition);
}

static void add_include_directory(struct parser *parser, const char *directory) {
    vector_push(parser->arena, &parser->line->options.include_directories, directory);
}

static void set_last_pass(struct parser *parser, const char *text) {
    int pass = (int)parse_number(parser, "-p", text, 10, 1, RUN_PASS);
    parser->line->options.last_pass = pass == RUN_PASS ? 0 : pass;
}

static void raise_verbosity(struct parser *parser, const char *unused) {
    (void)unused;
    parser->line->options.verbosity++;
}

static void set_executor(struct parser *parser, const char *name) {
    if (strcmp(name, "bpf") == 0)
        parser->line->options.executor = EXECUTOR_BPF;
    else if (strcmp(name, "auto") == 0)
        parser->line->options.executor = EXECUTOR_BY_PLAN;
    else
        complain(parser, "--executor takes auto or bpf, not '%s'", name);
}

/* An option with neither `apply` nor `flag` is accepted and has no effect. */
static const struct option_row {
    char letter;
    const char *name, *argument, *help;
    void (*apply)(struct parser *parser, const char *argument);
    size_t flag; /* the offset of a bool in struct command_line */
} option_table[] = {
#define SETS(field) .flag = offsetof(struct command_line, field)
    {'e', NULL, "SCRIPT", "run SCRIPT instead of a file", .apply = set_script},
    {'c', NULL, "COMMAND", "start COMMAND as target(), and stop when it ends", .apply = set_command},
    {'x', NULL, "PID", "make PID the target()", .apply = set_target},
    {'T', NULL, "SECONDS", "stop after that long", .apply = set_timeout},
    {'o', NULL, "FILE", "write the script's output to FILE, a strftime format", .apply = set_output},
    {'G', NULL, "NAME=VALUE", "set a global of the script", .apply = add_global_value},
    {'D', NULL, "NAME[=VALUE]", "set a limit, or define a name for @const", .apply = add_definition},
    {'I', NULL, "DIRECTORY", "also look for tapsets in DIRECTORY", .apply = add_include_directory},
    {'s', NULL, "MEGABYTES", "the size of the output buffer; 8 by default", .apply = set_ring_size},
    {'p', NULL, "PASS", "print and stop: 1 tree, 2 elaborated script, 3 IR, 4 BPF", .apply = set_last_pass},
    {'v', NULL, NULL, "show each phase and its time; repeat for more", .apply = raise_verbosity},
    {'w', NULL, NULL, "hide warnings, except the counts of what was lost", SETS(hide_warnings)},
    {'g', NULL, NULL, "guru mode", SETS(options.guru_mode)},
    {'u', NULL, NULL, "do not optimise", SETS(options.unoptimized)},
    {0, "skip-badvars", NULL, "read an unavailable $variable as 0", SETS(options.skip_bad_variables)},
    {0, "suppress-handler-errors", NULL, "count run-time errors and go on",
     SETS(options.suppress_handler_errors)},
    {0, "executor", "auto|bpf", "with bpf, run begin, end and timers in the kernel too",
     .apply = set_executor},
    {'d', NULL, "MODULE", .help = "accepted: symbols are found without it"},
    {0, "ldd", NULL, .help = "likewise"},
    {0, "all-modules", NULL, .help = "likewise"},
    {'V', "version", NULL, "print the version", SETS(wants_version)},
    {'h', "help", NULL, "print this help", SETS(wants_help)},
#undef SETS
};

enum {
    OPTION_COUNT = COUNT_OF(option_table),
    OPERAND = 1, /* what getopt returns for a word that is no option */
    HELP_COLUMN = 30,
};

/* What getopt returns for a row. */
static int option_code(size_t row) {
    return option_table[row].letter ? option_table[row].letter : UCHAR_MAX + 1 + (int)row;
}

static const struct option_row *option_with_code(int code) {
    for (size_t row = 0; row < OPTION_COUNT; row++)
        if (option_code(row) == code)
            return &option_table[row];
    return NULL;
}

void print_help(FILE *stream) {
    fputs("Usage: tapster [OPTION...] FILE [ARGUMENT...]\n"
          "       tapster [OPTION...] -e SCRIPT [ARGUMENT...]\n"
          "Runs a SystemTap script on BPF. A FILE of - is standard input.\n\n",
          stream);
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        int width = fprintf(stream, "  ");
        if (row->letter)
            width += fprintf(stream, "-%c%s", row->letter, row->name ? ", " : "");
        if (row->name)
            width += fprintf(stream, "--%s", row->name);
        if (row->argument)
            width += fprintf(stream, "%c%s", row->name ? '=' : ' ', row->argument);
        fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", row->help);
    }
    fputs("\nLimits for -D:\n", stream);
    for (const struct limit *limit = limit_table; limit < limit_table + COUNT_OF(limit_table); limit++) {
        fprintf(stream, "  %-*s", HELP_COLUMN - 2, limit->name);
        if (limit->initial || strcmp(limit->name, "MAXERRORS") == 0)
            fprintf(stream, "%" PRId64 " by default\n", limit->initial);
        else
            fputs("chosen to suit the script by default\n", stream);
    }
}

/* `word` is the argument that getopt was reading. */
static void complain_of_option(struct parser *parser, int code, const char *word) {
    const struct option_row *row = option_with_code(optopt);
    bool is_long = strncmp(word, "--", 2) == 0;
    const char *spelling = is_long ? arena_strndup(parser->arena, word, strcspn(word, "="))
                                   : arena_printf(parser->arena, "-%c", optopt);
    if (row && code == ':') {
        complain(parser, "%s needs %s after it", spelling, row->argument);
        return;
    }
    if (row) {
        complain(parser, "%s takes no value", spelling);
        return;
    }

    complain(parser, "unknown option %s", spelling);
    struct near_matches matches = {.wanted = spelling};
    for (size_t i = 0; is_long && i < OPTION_COUNT; i++)
        if (option_table[i].name)
            near_matches_offer(&matches, arena_printf(parser->arena, "--%s", option_table[i].name));
    const char *hint = near_matches_hint(parser->arena, &matches);
    if (!is_long && isdigit(optopt))
        hint = "to pass the script a negative number, put -- before it";
    report_note(parser->diagnostics, (struct location){0}, "%s", hint ? hint : "--help lists the options");
}

/* Applies the options, wherever they stand, and returns the other words. */
static string_list read_options(struct parser *parser, int argc, char *const argv[]) {
    char letters[2 * OPTION_COUNT + 3] = "-:";
    struct option long_options[OPTION_COUNT + 1] = {0};
    char *letter = letters + strlen(letters);
    struct option *long_option = long_options;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct option_row *row = &option_table[i];
        if (row->letter)
            *letter++ = row->letter;
        if (row->letter && row->argument)
            *letter++ = ':';
        if (row->name)
            *long_option++ = (struct option){row->name, row->argument ? required_argument : no_argument, NULL,
                                             option_code(i)};
    }

    string_list operands = {0};
    optind = 0;
    for (int word = 1, code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;
         word = optind) {
        const struct option_row *row = option_with_code(code);
        if (code == OPERAND) {
            vector_push(parser->arena, &operands, optarg);
        } else if (!row) {
            complain_of_option(parser, code, argv[word]);
            return operands;
        } else if (row->apply) {
            row->apply(parser, optarg);
        } else if (row->flag) {
            *(bool *)((char *)parser->line + row->flag) = true;
        }
    }
    for (int word = optind; word < argc; word++)
        vector_push(parser->arena, &operands, argv[word]);
    return operands;
}

bool parse_command_line(struct arena *arena, struct diagnostics *diagnostics, int argc, char *const argv[],
                        struct command_line *line) {
    *line = (struct command_line){.ring_size = (size_t)DEFAULT_RING_MEGABYTES * MEGABYTE,
                                  .options.denies_trampoline = kernel_denies_trampoline};
    for (size_t i = 0; i < COUNT_OF(limit_table); i++)
        *limit_field(line, &limit_table[i]) = limit_table[i].initial;

    struct parser parser = {arena, diagnostics, line};
    unsigned errors_before = diagnostics->errors;
    string_list operands = read_options(&parser, argc, argv);
    if (diagnostics->errors != errors_before)
        return false;

    vector_each (operand, &operands) {
        if (line->script_text || line->script_path)
            vector_push(arena, &line->options.arguments, *operand);
        else
            line->script_path = *operand;
    }
    if (!line->script_text && !line->script_path && !line->wants_help && !line->wants_version)
        complain(&parser, "no script to run: name a file, or give one with -e (--help lists the options)");
    if (line->options.command && line->options.target_pid)
        complain(&parser, "-c and -x both set the target; give only one");
    return diagnostics->errors == errors_before;
}
