/* The probes that perf events fire on every CPU: timer.profile, perf.* and kernel.data watchpoints. */
#include "compiler/probes/point_text.h"
#include "compiler/probes/registry.h"
#include "compiler/syntax/print.h"
#include "compiler/target/architecture.h"
#include "compiler/target/root.h"

#include <fnmatch.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

enum {
    NS_PER_SECOND = 1000000000,
    DEFAULT_PERIOD = 1000000,
    DEFAULT_TICK_HZ = 250,
    MOST_HZ = 100000,
};

struct named_counter {
    const char *name;
    uint32_t type;
    uint64_t config;
};

#define HARDWARE(name, config) \
    { "perf.hw." name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config }
#define SOFTWARE(name, config) \
    { "perf.sw." name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config }
#define CACHE_RESULT(name, cache, operation, result)                                \
    {                                                                               \
        "perf.hw_cache." name, PERF_TYPE_HW_CACHE,                                  \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
                PERF_COUNT_HW_CACHE_RESULT_##result << 16                           \
    }
#define CACHE_OPERATION(name, cache, operation) \
    CACHE_RESULT(name ".access", cache, operation, ACCESS), CACHE_RESULT(name ".miss", cache, operation, MISS)
#define CACHE(name, cache)                                                                    \
    CACHE_OPERATION(name ".read", cache, READ), CACHE_OPERATION(name ".write", cache, WRITE), \
        CACHE_OPERATION(name ".prefetch", cache, PREFETCH)

static const struct named_counter named_counters[] = {
    HARDWARE("cpu_cycles", CPU_CYCLES),
    HARDWARE("instructions", INSTRUCTIONS),
    HARDWARE("cache_references", CACHE_REFERENCES),
    HARDWARE("cache_misses", CACHE_MISSES),
    HARDWARE("branch_instructions", BRANCH_INSTRUCTIONS),
    HARDWARE("branch_misses", BRANCH_MISSES),
    HARDWARE("bus_cycles", BUS_CYCLES),
    HARDWARE("stalled_cycles_frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled_cycles_backend", STALLED_CYCLES_BACKEND),
    HARDWARE("ref_cpu_cycles", REF_CPU_CYCLES),
    SOFTWARE("cpu_clock", CPU_CLOCK),
    SOFTWARE("task_clock", TASK_CLOCK),
    SOFTWARE("page_faults", PAGE_FAULTS),
    SOFTWARE("context_switches", CONTEXT_SWITCHES),
    SOFTWARE("cpu_migrations", CPU_MIGRATIONS),
    SOFTWARE("page_faults_min", PAGE_FAULTS_MIN),
    SOFTWARE("page_faults_maj", PAGE_FAULTS_MAJ),
    SOFTWARE("alignment_faults", ALIGNMENT_FAULTS),
    SOFTWARE("emulation_faults", EMULATION_FAULTS),
    CACHE("l1d", L1D),
    CACHE("l1i", L1I),
    CACHE("ll", LL),
    CACHE("dtlb", DTLB),
    CACHE("itlb", ITLB),
    CACHE("bpu", BPU),
    CACHE("node", NODE),
    CACHE_RESULT("ndoe.write.miss", NODE, WRITE, MISS), /* as SystemTap spells it */
};

static const char *const perf_patterns[] = {
    "timer.profile",
    "timer.profile.tick",
    "timer.profile.freq.hz(N)",
    "kernel.data(N).write",
    "kernel.data(N).rw",
    "kernel.data(N).length(N).write",
    "kernel.data(N).length(N).rw",
    "kernel.data(S).write",
    "kernel.data(S).rw",
    NULL,
};

static string_list list_counter_patterns(struct probe_context *context, const char *first) {
    static const char *const rates[] = {"", ".sample(N)", ".hz(N)"};
    static const char *const scopes[] = {"", ".process", ".process(S)"};
    string_list patterns = {0};
    for (size_t i = 0; fnmatch(first, "perf", 0) == 0 && i <= COUNT_OF(named_counters); i++) {
        const char *counter = i ? named_counters[i - 1].name : "perf.type(N).config(N)";
        for (size_t scope = 0; scope < COUNT_OF(scopes); scope++) {
            for (size_t rate = 0; rate < COUNT_OF(rates); rate++)
                vector_push(context->arena, &patterns,
                            arena_printf(context->arena, "%s%s%s", counter, rates[rate], scopes[scope]));
            vector_push(context->arena, &patterns,
                        arena_printf(context->arena, "%s%s.counter(S)", counter, scopes[scope]));
        }
    }
    return patterns;
}

static int64_t number_of(const struct probe_point *point, const char *name, int64_t otherwise) {
    const struct component *component = point_component(point, name);
    return component ? component->argument->number : otherwise;
}

static const char *check_frequency(struct probe_context *context, int64_t hz) {
    return hz < 1 || hz > MOST_HZ ? arena_printf(context->arena, "hz takes a number from 1 to %d", MOST_HZ)
                                  : NULL;
}

/* Each of the next three functions fills in the event and returns NULL, or returns an error message. */
static const char *describe_profile(struct probe_context *context, const struct probe_point *point,
                                    struct event *event) {
    long tick = strtol(target_config(context->target, "CONFIG_HZ"), NULL, 10);
    int64_t hz = number_of(point, "hz", tick > 0 ? tick : DEFAULT_TICK_HZ);
    event->perf.type = PERF_TYPE_SOFTWARE;
    event->perf.config = PERF_COUNT_SW_CPU_CLOCK;
    event->perf.period = hz > 0 ? NS_PER_SECOND / hz : 0;
    return check_frequency(context, hz);
}

static const char *describe_watchpoint(struct probe_context *context, const struct probe_point *point,
                                       struct event *event) {
    const char *symbol = point_string(point, "data");
    int64_t length = number_of(point, "length", 1);
    if (length < 1 || length > HW_BREAKPOINT_LEN_8)
        return "a watchpoint's length is from 1 to 8 bytes";
    while (length & (length - 1))
        length++;

    event->perf.type = PERF_TYPE_BREAKPOINT;
    event->perf.config =
        symbol ? target_symbol_address(context->target, symbol) : (uint64_t)number_of(point, "data", 0);
    event->perf.period = 1;
    event->perf.watched_length = length;
    event->perf.watched_access = point_component(point, "rw") ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
    const char *why_hidden = symbol ? target_why_hidden(context->target, symbol) : NULL;
    if (why_hidden)
        return why_hidden;
    if (symbol && !event->perf.config)
        return arena_printf(context->arena, "/proc/kallsyms gives no address for '%s'", symbol);
    return event->perf.config % length ? "a watchpoint's address must be a multiple of its length" : NULL;
}

static const char *describe_counter(struct probe_context *context, const struct probe_point *point,
                                    struct event *event) {
    event->perf.type = number_of(point, "type", 0);
    event->perf.config = number_of(point, "config", 0);
    const char *text = probe_point_text(context->arena, point);
    for (size_t i = 0; i < COUNT_OF(named_counters); i++) {
        size_t length = strlen(named_counters[i].name);
        if (strncmp(text, named_counters[i].name, length) == 0 && strchr(".", text[length])) {
            event->perf.type = named_counters[i].type;
            event->perf.config = named_counters[i].config;
        }
    }
    if (point_component(point, "counter")) {
        event->perf.only_counts = true;
        return *point_string(point, "counter") ? NULL : "a counter needs a name";
    }
    if (point_component(point, "hz")) {
        event->perf.frequency = number_of(point, "hz", 0);
        return check_frequency(context, number_of(point, "hz", 0));
    }
    event->perf.period = number_of(point, "sample", DEFAULT_PERIOD);
    return (int64_t)event->perf.period < 1 ? "sample takes a positive number" : NULL;
}

static void resolve_perf(struct probe_context *context, struct resolution *resolution) {
    const struct probe_point *point = resolution->point;
    if (resolution->from_wildcard && point_component(point, "ndoe"))
        return; /* the wildcard also matches this event under its correct name */
    struct event event = {.kind = EVENT_PERF, .context_words = REGISTER_WORDS};
    const char *why = point_component(point, "perf")   ? describe_counter(context, point, &event)
                      : point_component(point, "data") ? describe_watchpoint(context, point, &event)
                                                       : describe_profile(context, point, &event);
    const char *path = point_string(point, "process");
    bool is_in_root = path && is_meant_in_root(path);
    char *own_path = path && !is_in_root ? realpath(path, NULL) : NULL;
    const char *real_path = is_in_root ? find_in_root(context->arena, path).name : own_path;
    char *guard = NULL;
    if (real_path)
        guard = arena_printf(
            context->arena,
            "if (!@cast(task_current(), \"task_struct\")->mm || fullpath_struct_file(task_current(), "
            "@cast(task_current(), \"task_struct\")->mm->exe_file) != %s) next",
            quoted_text(context->arena, real_path));
    else if (path)
        why = arena_printf(context->arena, "there is no program '%s'", path);
    else if (point_component(point, "process") && !context->options->command && !context->options->target_pid)
        why = ".process without a path needs -c or -x";
    else if (point_component(point, "process"))
        guard = arena_strdup(context->arena, "if (pid() != target()) next");
    free(own_path);

    resolution->why = why;
    if (why)
        return;
    struct site *site = add_site(context, resolution, &perf_provider, NULL, event);
    site->data = event.perf.only_counts ? arena_strdup(context->arena, "next") : guard;
    if (event.perf.only_counts)
        site_set_string(context->arena, site, "counter", point_string(point, "counter"));
}

static const char *perf_guard(struct probe_context *context, const struct site *site) {
    (void)context;
    return site->data;
}

const struct provider perf_provider = {
    .patterns = perf_patterns,
    .resolve = resolve_perf,
    .guard = perf_guard,
};

const struct provider counter_provider = {
    .list_patterns = list_counter_patterns,
    .resolve = resolve_perf,
};
