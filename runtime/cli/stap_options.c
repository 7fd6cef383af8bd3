/* The rest of stap's options. Each works, has no meaning here, or is refused with the reason. */
#include "runtime/cli/option_table.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>

/* Reports the option as unsupported unless `is_so`, which says that it asks for what tapster does anyway. */
static void require(struct parser *parser, bool is_so, const char *argument, const char *reason) {
    if (!is_so)
        complain(parser, "%s %s is not supported: %s", option_spelling(parser->arena, parser->row), argument,
                 reason);
}

#define NO_CROSS_BUILDS "tapster compiles for the kernel that it runs on; to trace another host, use --remote"
#define NO_CONFINEMENT "tapster has no unprivileged mode; loading BPF takes root, or CAP_BPF and CAP_PERFMON"
#define NO_DYNINST "tapster runs every script on BPF, user-space probes too"
#define NO_SERVERS "tapster compiles by itself, and uses no compile server"

static void check_architecture(struct parser *parser, const char *name) {
    struct utsname system;
    const char *machine = strcmp(name, "arm64") == 0 ? "aarch64" : name;
    require(parser, uname(&system) == 0 && strcmp(machine, system.machine) == 0, name, NO_CROSS_BUILDS);
}

static void check_release(struct parser *parser, const char *release) {
    struct utsname system;
    uname(&system);
    const char *tree = arena_printf(parser->arena, "/lib/modules/%s/build", system.release);
    require(parser, strcmp(release, system.release) == 0 || strcmp(release, tree) == 0, release,
            NO_CROSS_BUILDS);
}

static void check_privilege(struct parser *parser, const char *level) {
    require(parser, !level || strcmp(level, "stapdev") == 0, level, NO_CONFINEMENT);
}

static void check_runtime(struct parser *parser, const char *name) {
    require(parser, strcmp(name, "kernel") == 0 || strcmp(name, "bpf") == 0, name, NO_DYNINST);
}

static void set_compatible_version(struct parser *parser, const char *version) {
    if (!*version || version[strspn(version, "0123456789.")])
        complain(parser, "--compatible takes a version such as 4.4, not '%s'", version);
    parser->line->options.compatible_version = version;
}

static void set_verbosity_by_pass(struct parser *parser, const char *digits) {
    int most = 0;
    if (!*digits || digits[strspn(digits, "0123456789")])
        complain(parser, "--vp takes a digit for each pass, not '%s'", digits);
    for (; *digits; digits++)
        most = *digits - '0' > most ? *digits - '0' : most;
    parser->line->options.verbosity += most;
}

static void add_named_module(struct parser *parser, const char *path) {
    vector_push(parser->arena, &parser->line->options.named_modules, path);
}

static void set_resource_limit(struct parser *parser, const char *text) {
    static const struct {
        const char *option;
        int resource;
    } resources[] = {
        {"rlimit-as", RLIMIT_AS},       {"rlimit-cpu", RLIMIT_CPU},     {"rlimit-nproc", RLIMIT_NPROC},
        {"rlimit-stack", RLIMIT_STACK}, {"rlimit-fsize", RLIMIT_FSIZE},
    };
    const char *spelling = option_spelling(parser->arena, parser->row);
    unsigned errors_before = parser->diagnostics->errors;
    rlim_t most = parse_number(parser, spelling, text, 0, 0, INT64_MAX);
    for (size_t i = 0; i < COUNT_OF(resources) && parser->diagnostics->errors == errors_before; i++)
        if (strcmp(resources[i].option, parser->row->name) == 0 &&
            setrlimit(resources[i].resource, &(struct rlimit){most, most}) < 0)
            complain(parser, "cannot set %s: %s", spelling, strerror(errno));
}

const struct option_row stap_options[] = {
    {.name = "compatible", "VERSION", .apply = set_compatible_version},
    {.name = "vp", "DIGITS", .apply = set_verbosity_by_pass},
    {.name = "rlimit-as", "BYTES", .apply = set_resource_limit},
    {.name = "rlimit-cpu", "SECONDS", .apply = set_resource_limit},
    {.name = "rlimit-nproc", "COUNT", .apply = set_resource_limit},
    {.name = "rlimit-stack", "BYTES", .apply = set_resource_limit},
    {.name = "rlimit-fsize", "BYTES", .apply = set_resource_limit},

    /* No module is built, signed or cached. */
    {.letter = 'k'},
    {.letter = 'm', .argument = "MODULE"},
    {.letter = 'B', .argument = "NAME=VALUE"},
    {.letter = 'R', .argument = "DIRECTORY"},
    {.name = "modinfo", "NAME=VALUE"},
    {.name = "tmpdir", "DIRECTORY"},
    {.name = "sign-module"},
    {.name = "save-uprobes"},
    {.name = "disable-cache"},
    {.name = "poison-cache"},
    {.name = "clean-cache", .action = ACTION_NOTHING},
    {.name = "use-server", "[SERVER]"},
    {.name = "use-server-on-error", "[yes|no]"},
    {.name = "check-version"},
    {.name = "bpf"},
    /* Symbols and parameters are found without being asked for, in what is installed. */
    {.letter = 'd', .argument = "MODULE", .apply = add_named_module},
    {.name = "ldd"},
    {.name = "all-modules"},
    {.letter = 'P'},
    {.name = "prologue-searching", "[WHEN]"},
    {.name = "download-debuginfo", "[WHEN]"},

    {.letter = 'a', .argument = "ARCHITECTURE", .apply = check_architecture},
    {.letter = 'r', .argument = "RELEASE", .apply = check_release},
    {.name = "privilege", "[LEVEL]", .apply = check_privilege},
    {.name = "runtime", "MODE", .apply = check_runtime},

    {.letter = 'b', .refusal = "all CPUs share one buffer, so there are no files to merge; use -o and -s"},
    {.name = "sysenv", "NAME=VALUE", .refusal = NO_CROSS_BUILDS},
    {.name = "unprivileged", .refusal = NO_CONFINEMENT},
    {.name = "dyninst", .refusal = NO_DYNINST},
    {.name = "list-servers", "[SERVERS]", .refusal = NO_SERVERS},
    {.name = "trust-servers", "[TRUST]", .refusal = NO_SERVERS},
    {0},
};
