/* Rewrites bpftrace's options as tapster's own, so that one parser checks them and one runtime obeys them. */
#include "runtime/cli/bpftrace_options.h"

#include "runtime/cli/option_table.h"
#include "runtime/cli/parser.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

enum {
    OPERAND = 1,  /* what getopt returns for a word that is no option */
    UNSAFE = 'U', /* which is not among the letters */
};

static const char help[] =
    "Usage: bpftrace [OPTION...] FILE [-- PARAMETER...]\n"
    "       bpftrace [OPTION...] -e PROGRAM [-- PARAMETER...]\n"
    "       bpftrace -l[v] [PATTERN]\n"
    "This is tapster, which runs bpftrace's language. A FILE of - is standard input.\n\n"
    "  -e PROGRAM          run PROGRAM instead of a file\n"
    "  -l, --list          list the probes that match; with -v, their arguments too\n"
    "  -p, --pid=PID       trace only that process, and stop when it ends\n"
    "  -c, --cmd=COMMAND   start COMMAND as cpid, and stop when it ends\n"
    "  -o, --output=FILE   write the output to FILE\n"
    "  -f text|json        the format of the output\n"
    "  -q, --quiet         do not say how many probes are attached\n"
    "      --unsafe        allow system()\n"
    "  -V, --version       print tapster's version\n"
    "  -h, --help          print this help\n\n"
    "For what differs, see tapster-bpftrace(7).\n";

static const char letters[] = "-:e:lvp:c:o:f:qVh";
static const struct option long_options[] = {
    {"list", no_argument, NULL, 'l'},         {"verbose", no_argument, NULL, 'v'},
    {"pid", required_argument, NULL, 'p'},    {"cmd", required_argument, NULL, 'c'},
    {"output", required_argument, NULL, 'o'}, {"quiet", no_argument, NULL, 'q'},
    {"version", no_argument, NULL, 'V'},      {"help", no_argument, NULL, 'h'},
    {"unsafe", no_argument, NULL, UNSAFE},    {0},
};

/* The value of each option that was given, by its letter; "" if it takes none. */
struct request {
    const char *options[UCHAR_MAX + 1];
    string_list operands;
};

bool is_called_bpftrace(const char *program) {
    return program && strcmp(basename(program), "bpftrace") == 0;
}

static const char *remedy_for(const char *spelling) {
    static const char *const remedies[][2] = {
        {"--info", "tapster --doctor says what can be traced here"},
        {"--no-warnings", "tapster -w hides warnings"},
        {"--dry-run", "tapster -p4 compiles a script without running it"},
        {"-B", "output is written within about 20 ms, also to a pipe"},
        {"-I", "the kernel's types come from BTF, and no header is read"},
        {"--include", "the kernel's types come from BTF, and no header is read"},
    };
    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if (strcmp(spelling, remedies[i][0]) == 0)
            return remedies[i][1];
    return "--help lists the options; a script's own follow --, and tapster's need the name tapster";
}

/* `typed` is the argument that getopt was reading. */
static void refuse_option(struct parser *parser, int code, const char *typed) {
    bool is_long = strncmp(typed, "--", 2) == 0;
    const char *spelling = is_long ? arena_strndup(parser->arena, typed, strcspn(typed, "="))
                                   : arena_printf(parser->arena, "-%c", optopt);
    if (code == ':') {
        complain(parser, "%s needs a value after it", spelling);
    } else if (is_long && optopt) {
        complain(parser, "%s takes no value", spelling);
    } else {
        complain(parser, "the option %s is not supported", spelling);
        report_note(parser->diagnostics, (struct location){0}, "%s", remedy_for(spelling));
    }
}

static bool read_request(struct parser *parser, int argc, char *const argv[], struct request *request) {
    optind = 0;
    for (int at = 1, code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1; at = optind) {
        if (code == '?' || code == ':') {
            refuse_option(parser, code, argv[at]);
            return false;
        }
        if (code == OPERAND)
            vector_push(parser->arena, &request->operands, optarg);
        else if (optarg && request->options[code])
            complain(parser, "-%c can be given only once", code);
        else
            request->options[code] = optarg ? optarg : "";
    }
    for (int at = optind; at < argc; at++)
        vector_push(parser->arena, &request->operands, argv[at]);
    return true;
}

static void check_request(struct parser *parser, const struct request *request) {
    const char *const *given = request->options;
    if (given['p'])
        parse_number(parser, "-p", given['p'], 10, 1, INT_MAX);
    if (given['p'] && given['c'])
        complain(parser, "-c and -p both set the target; give only one");
    if (given['f'] && strcmp(given['f'], "text") != 0 && strcmp(given['f'], "json") != 0)
        complain(parser, "-f takes text or json, not '%s'", given['f']);
    if (given['v'] && !given['l'])
        complain(parser, "the option -v is supported only with -l");
    if (given['l'] && (given['e'] || request->operands.count > 1))
        complain(parser, "-l takes one pattern, in quotes, and no program");
}

/* tapster's -o takes a format of strftime. */
static const char *with_doubled_percents(struct arena *arena, const char *path) {
    char *doubled = arena_alloc(arena, 2 * strlen(path) + 1), *end = doubled;
    for (; *path; path++)
        end = *path == '%' ? stpcpy(end, "%%") : mempcpy(end, path, 1);
    return doubled;
}

static string_list tapster_words(struct arena *arena, const struct request *request) {
    const char *const *given = request->options;
    const char *pattern = request->operands.count ? request->operands.items[0] : "*";
    const struct {
        bool applies;
        const char *option, *value;
    } rewrites[] = {
        {true, "tapster", "--language=bpftrace"},
        {!given['q'], "--announce-probes", NULL},
        {given['f'] && strcmp(given['f'], "json") == 0, "--bpftrace-json", NULL},
        {given['e'], "-e", given['e']},
        {given['p'], "-x", given['p']},
        {given['c'], "-c", given['c']},
        {given['o'], "-o", given['o'] ? with_doubled_percents(arena, given['o']) : NULL},
        {given['l'], given['v'] ? "-L" : "-l", pattern},
        {given[UNSAFE], "-g", NULL},
        {given['V'], "-V", NULL},
        {true, "--", NULL},
    };
    string_list words = {0};
    for (size_t i = 0; i < COUNT_OF(rewrites); i++) {
        if (rewrites[i].applies)
            vector_push(arena, &words, rewrites[i].option);
        if (rewrites[i].applies && rewrites[i].value)
            vector_push(arena, &words, rewrites[i].value);
    }
    for (size_t i = 0; !given['l'] && i < request->operands.count; i++)
        vector_push(arena, &words, request->operands.items[i]);
    return words;
}

bool parse_bpftrace_command_line(struct arena *arena, struct diagnostics *diagnostics, int argc,
                                 char *const argv[], struct command_line *line) {
    struct parser parser = {.arena = arena, .diagnostics = diagnostics, .line = line};
    struct request request = {0};
    if (read_request(&parser, argc, argv, &request))
        check_request(&parser, &request);
    if (diagnostics->errors)
        return false;
    if (request.options['h']) {
        fputs(help, stdout);
        *line = (struct command_line){.action = ACTION_NOTHING};
        return true;
    }
    string_list words = tapster_words(arena, &request);
    return parse_command_line(arena, diagnostics, (int)words.count, (char *const *)words.items, line);
}
