/* Interval timers, which the session runs: timer.s(N), timer.ms(N), timer.hz(N) and so on. */
#include "compiler/probes/registry.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NS_PER_SECOND INT64_C(1000000000)
#define SHORTEST_PERIOD_NS INT64_C(100000)
#define LONGEST_PERIOD_NS (NS_PER_SECOND * 60 * 60 * 24)

enum {
    MOST_JIFFIES = 1000000
};

/* UNIT(name, nanoseconds) */
#define TIME_UNITS(UNIT)     \
    UNIT(s, NS_PER_SECOND)   \
    UNIT(sec, NS_PER_SECOND) \
    UNIT(ms, 1000000)        \
    UNIT(msec, 1000000)      \
    UNIT(us, 1000)           \
    UNIT(usec, 1000)         \
    UNIT(ns, 1)              \
    UNIT(nsec, 1)

#define UNIT_PATTERNS(name, ns) "timer." #name "(N)", "timer." #name "(N).randomize(N)",
static const char *const timer_patterns[] = {"timer.hz(N)", "timer.jiffies(N)",
                                             "timer.jiffies(N).randomize(N)", TIME_UNITS(UNIT_PATTERNS) NULL};

/* The length of a timer's unit, and the range of its argument. `ns` is 0 for timer.hz. */
struct unit {
    int64_t ns, least, most;
};

static int64_t jiffy_ns(struct probe_context *context, const struct probe_point *point) {
    long hz = strtol(target_config(context->target, "CONFIG_HZ"), NULL, 10);
    if (hz <= 0)
        fail_at(context->diagnostics, point->location,
                "cannot tell how long a jiffy is without the kernel's configuration; use timer.ms");
    return NS_PER_SECOND / hz;
}

static struct unit unit_named(struct probe_context *context, const struct probe_point *point,
                              const char *name) {
#define UNIT_ROW(name, ns) {#name, ns},
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {TIME_UNITS(UNIT_ROW)};

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        int64_t ns = units[i].ns;
        if (strcmp(name, units[i].name) == 0)
            return (struct unit){ns, (SHORTEST_PERIOD_NS + ns - 1) / ns, LONGEST_PERIOD_NS / ns};
    }
    if (strcmp(name, "jiffies") == 0)
        return (struct unit){jiffy_ns(context, point), 1, MOST_JIFFIES};
    return (struct unit){0, 1, NS_PER_SECOND / SHORTEST_PERIOD_NS};
}

static void resolve_timer(struct probe_context *context, struct resolution *resolution) {
    const struct component *interval = &resolution->point->components.items[1];
    const struct component *randomize = point_component(resolution->point, "randomize");
    int64_t count = interval->argument->number;
    int64_t jitter = randomize ? randomize->argument->number : 0;
    struct unit unit = unit_named(context, resolution->point, interval->name);

    if (count < unit.least || count > unit.most) {
        resolution->why = arena_printf(context->arena, "timer.%s takes a number from %" PRId64 " to %" PRId64,
                                       interval->name, unit.least, unit.most);
        return;
    }
    if (jitter < 0 || jitter > count) {
        resolution->why =
            arena_printf(context->arena, "randomize takes a number from 0 to the interval, %" PRId64, count);
        return;
    }
    struct event event = {.kind = EVENT_TIMER};
    event.timer.period_ns = unit.ns ? count * unit.ns : NS_PER_SECOND / count;
    event.timer.jitter_ns = jitter * unit.ns;
    add_site(context, resolution, &timer_provider, NULL, event);
}

const struct provider timer_provider = {
    .patterns = timer_patterns,
    .resolve = resolve_timer,
};
