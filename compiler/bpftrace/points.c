/* Turns attach points into probe points, and groups them into the variants of a probe.
 *
 * The points are resolved here already, since the types of `args` come from their sites. */
#include "compiler/bpftrace/translator.h"

#include "compiler/bpftrace/parse.h"
#include "compiler/probes/expand.h"
#include "compiler/probes/point_text.h"
#include "compiler/syntax/print.h"
#include "compiler/target/root_search.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct attach_point {
    struct location location;
    enum point_kind kind;
    const char *provider;
    string_list fields;  /* after the provider */
    string_list choices; /* probe points; unless `wants_all` is set, the first with a site is taken */
    bool wants_all;
    const char *name; /* an expression for the built-in `probe` */
};

/* What the body of a probe asks of its attach points. */
struct needs {
    struct dictionary members, macros_seen; /* the members are those of args */
    bool all_members, has_members, registers, numbered_arguments, name, result;
};

/* The first of each provider's names is its full one. */
static const char *const provider_names[] = {
    [POINT_BEGIN] = "begin",
    [POINT_END] = "end",
    [POINT_INTERVAL] = "interval i",
    [POINT_PROFILE] = "profile p",
    [POINT_SOFTWARE] = "software s",
    [POINT_HARDWARE] = "hardware h",
    [POINT_KPROBE] = "kprobe k",
    [POINT_KRETPROBE] = "kretprobe kr",
    [POINT_FENTRY] = "fentry f kfunc",
    [POINT_FEXIT] = "fexit fr kretfunc",
    [POINT_TRACEPOINT] = "tracepoint t",
    [POINT_RAW_TRACEPOINT] = "rawtracepoint rt",
    [POINT_UPROBE] = "uprobe u",
    [POINT_URETPROBE] = "uretprobe ur",
    [POINT_USDT] = "usdt",
};

static const struct counter {
    const char *names, *point;
    int64_t period;
} counters[] = {
    {"alignment-faults", "sw.alignment_faults", 1},
    {"context-switches cs", "sw.context_switches", 1000},
    {"cpu-clock cpu", "sw.cpu_clock", 1000000},
    {"cpu-migrations", "sw.cpu_migrations", 1},
    {"emulation-faults", "sw.emulation_faults", 1},
    {"major-faults", "sw.page_faults_maj", 1},
    {"minor-faults", "sw.page_faults_min", 100},
    {"page-faults faults", "sw.page_faults", 100},
    {"task-clock", "sw.task_clock", 1},
    {"backend-stalls", "hw.stalled_cycles_backend", 1000000},
    {"branch-instructions branches", "hw.branch_instructions", 100000},
    {"branch-misses", "hw.branch_misses", 100000},
    {"bus-cycles", "hw.bus_cycles", 100000},
    {"cache-misses", "hw.cache_misses", 1000000},
    {"cache-references", "hw.cache_references", 1000000},
    {"cpu-cycles cycles", "hw.cpu_cycles", 1000000},
    {"frontend-stalls", "hw.stalled_cycles_frontend", 1000000},
    {"instructions", "hw.instructions", 1000000},
    {"ref-cycles", "hw.ref_cpu_cycles", 1000000},
};

#define FAIL(point, ...) fail_at(translator->syntax->diagnostics, (point)->location, __VA_ARGS__)
#define QUOTED(text) quoted_text(translator->arena, text)
#define CHOICE(point, ...) vector_push(translator->arena, &(point)->choices, TEXT(__VA_ARGS__))

bool is_in_user_space(enum point_kind kind) {
    return kind >= POINT_UPROBE;
}

/* The terms wait in a list, since a chain of macros can be longer than the stack allows. */
static struct needs needs_of(struct translator *translator, const struct term *probe) {
    struct needs needs = {0};
    VECTOR(const struct term *) waiting = {0};
    vector_push(translator->arena, &waiting, probe);
    while (waiting.count) {
        const struct term *term = waiting.items[--waiting.count];
        const char *name = term && (term->kind == TERM_NAME || term->kind == TERM_CALL) ? term->text : "";
        if (term && term->kind == TERM_MEMBER && PART(term, 0)->kind == TERM_NAME &&
            strcmp(PART(term, 0)->text, "args") == 0) {
            dictionary_put(translator->arena, &needs.members, term->text, &needs);
            needs.has_members = true;
            continue;
        }
        needs.all_members |= strcmp(name, "args") == 0;
        needs.registers |= strcmp(name, "reg") == 0;
        needs.numbered_arguments |= fnmatch("arg[0-9]*", name, 0) == 0;
        needs.name |= strcmp(name, "probe") == 0;
        needs.result |= strcmp(name, "retval") == 0;
        term_list *macros =
            dictionary_get(&needs.macros_seen, name) ? NULL : dictionary_get(&translator->macros, name);
        if (macros) {
            dictionary_put(translator->arena, &needs.macros_seen, name, macros);
            vector_each (macro, macros)
                vector_push(translator->arena, &waiting, *macro);
        }
        for (size_t i = 0; term && i < term->parts.count; i++)
            vector_push(translator->arena, &waiting, PART(term, i));
    }
    needs.has_members |= needs.all_members;
    return needs;
}

/* Splits at the colons outside quotes, and puts in the positional parameters. */
static string_list split_fields(struct translator *translator, const char *text) {
    string_list fields = {0};
    vector_push(translator->arena, &fields, "");
    for (bool is_quoted = false; *text;) {
        const char **field = &vector_last(&fields);
        size_t length = strcspn(text + 1, "\":$") + 1;
        if (*text == '$' && isdigit((unsigned char)text[1])) {
            char *end;
            size_t index = strtoul(text + 1, &end, 10) - 1;
            *field = TEXT("%s%s", *field,
                          index < translator->positional.count ? translator->positional.items[index] : "");
            length = (size_t)(end - text);
        } else if (*text == '"' || (*text == ':' && !is_quoted)) {
            is_quoted ^= *text == '"';
            length = 1;
            if (*text == ':')
                vector_push(translator->arena, &fields, "");
        } else {
            *field = TEXT("%s%.*s", *field, (int)length, text);
        }
        text += length;
    }
    return fields;
}

static void expect_fields(struct translator *translator, const struct attach_point *point, size_t least,
                          size_t most, const char *form) {
    if (point->fields.count < least || point->fields.count > most || (least && !*vector_last(&point->fields)))
        FAIL(point, "this probe is written %s%s", point->provider, form);
}

static int64_t number_in(struct translator *translator, const struct attach_point *point, const char *text) {
    if (fnmatch("[0-9]*([0-9a-zA-Z_])", text, FNM_EXTMATCH) != 0)
        FAIL(point, "'%s' is not a number", text);
    translator->syntax->diagnostics->cause = point->location;
    int64_t number = bpftrace_parse_expression(translator->syntax, text)->number;
    translator->syntax->diagnostics->cause = (struct location){0};
    if (number <= 0)
        FAIL(point, "the number in this probe must be above 0");
    return number;
}

static void describe_timer(struct translator *translator, struct attach_point *point) {
    expect_fields(translator, point, 1, 2, ":s:1, with s, ms, us or hz");
    const char *unit = point->fields.count == 2 ? point->fields.items[0] : "us";
    int64_t count = number_in(translator, point, vector_last(&point->fields)) /
                    (point->fields.count == 2 ? 1 : 1000),
            period;
    if (!is_one_of(unit, "s ms us hz") || !count)
        FAIL(point, "this probe is written %s:s:1, with s, ms, us or hz", point->provider);
    point->name = QUOTED(TEXT("%s:%s:%" PRId64, point->provider, unit, count));
    if (point->kind == POINT_INTERVAL)
        CHOICE(point, "timer.%s(%" PRId64 ")", unit, count);
    else if (*unit == 'h')
        CHOICE(point, "perf.sw.cpu_clock.hz(%" PRId64 ")", count);
    else if (!__builtin_mul_overflow(count,
                                     *unit == 's'   ? 1000000000
                                     : *unit == 'm' ? 1000000
                                                    : 1000,
                                     &period))
        CHOICE(point, "perf.sw.cpu_clock.sample(%" PRId64 ")", period);
    else
        FAIL(point, "this period is too long");
}

static void describe_counter(struct translator *translator, struct attach_point *point) {
    point->fields.count -= point->fields.count == 2 && !*vector_last(&point->fields);
    expect_fields(translator, point, 1, 2, ":EVENT:COUNT");
    for (const struct counter *counter = counters; counter < counters + COUNT_OF(counters); counter++) {
        if (!is_one_of(point->fields.items[0], counter->names) || *counter->point != *point->provider)
            continue;
        int64_t period =
            point->fields.count == 2 ? number_in(translator, point, point->fields.items[1]) : counter->period;
        point->name = QUOTED(TEXT("%s:%s:%" PRId64, point->provider, point->fields.items[0], period));
        CHOICE(point, "perf.%s.sample(%" PRId64 ")", counter->point, period);
        return;
    }
    FAIL(point, "there is no %s event '%s'", point->provider, point->fields.items[0]);
}

/* A kprobe that needs no registers can be an fentry, which costs less. */
static void describe_function(struct translator *translator, struct attach_point *point,
                              const struct needs *needs) {
    expect_fields(translator, point, 1, 2, ":FUNCTION, or with :MODULE before the function");
    const char *module = point->fields.count == 2 ? point->fields.items[0] : NULL,
               *function = vector_last(&point->fields);
    if (strchr(function, '+') || isdigit((unsigned char)*function))
        FAIL(point, "a probe at an offset or an address is not supported");
    bool is_kprobe = point->kind <= POINT_KRETPROBE;
    bool needs_registers = is_kprobe && (needs->registers || needs->numbered_arguments);
    const char *end = TEXT("function(%s).%s", QUOTED(function),
                           point->kind == POINT_KPROBE || point->kind == POINT_FENTRY ? "call" : "return");
    if (module && strcmp(module, "vmlinux") != 0)
        CHOICE(point, "%smodule(%s).%s", needs_registers ? "kprobe." : "", QUOTED(module), end);
    else
        CHOICE(point, "%s.%s", needs_registers ? "kprobe" : "kernel", end);
    if (!module && !needs_registers)
        CHOICE(point, "module(\"*\").%s", end);
    point->wants_all = has_wildcard(function);
    point->name = is_kprobe ? TEXT("(\"%s:\" . %s)", point->provider,
                                   module ? "bt_module() . \":\" . ppfunc()" : "ppfunc()")
                            : TEXT("(\"%s:\" . bt_module() . \":\" . ppfunc())", point->provider);
}

/* The kernel makes the record of a tracepoint only for the probes that need it. That of raw_syscalls has what
 * the raw tracepoint passes. */
static void describe_tracepoint(struct translator *translator, struct attach_point *point,
                                const struct needs *needs) {
    expect_fields(translator, point, 2, 2, ":SYSTEM:NAME");
    const char *system = point->fields.items[0], *full = TEXT("%s:%s", system, point->fields.items[1]);
    const char *passed = strcmp(full, "raw_syscalls:sys_enter") == 0  ? "id"
                         : strcmp(full, "raw_syscalls:sys_exit") == 0 ? "ret"
                                                                      : "";
    bool needs_record =
        needs->all_members || needs->members.count > (dictionary_get(&needs->members, passed) != NULL);
    if (!needs_record && fnmatch(system, "syscalls", 0) != 0)
        CHOICE(point, "kernel.trace(%s)", QUOTED(full));
    CHOICE(point, "kernel.event(%s)", QUOTED(full));
    point->name = "(\"tracepoint:\" . bt_tracepoint())";
}

static void describe_raw_tracepoint(struct translator *translator, struct attach_point *point) {
    expect_fields(translator, point, 1, 2, ":NAME");
    const char *module = point->fields.items[0], *name = QUOTED(vector_last(&point->fields));
    if (point->fields.count == 1 || is_one_of(module, "vmlinux *"))
        CHOICE(point, "kernel.trace(%s)", name);
    else
        CHOICE(point, "module(%s).trace(%s)", QUOTED(module), name);
    point->name = "(\"rawtracepoint:\" . bt_module() . \":\" . bt_tracepoint_name())";
}

static void describe_user_point(struct translator *translator, struct attach_point *point) {
    bool is_mark = point->kind == POINT_USDT;
    expect_fields(translator, point, 1, 3, is_mark ? ":PATH:PROVIDER:NAME" : ":PATH:FUNCTION");
    const char *path = point->fields.count > 1 ? point->fields.items[0] : "",
               *name = vector_last(&point->fields);
    const char *middle = point->fields.count == 3 ? point->fields.items[1] : NULL;
    if (!is_mark &&
        ((middle && strcmp(middle, "cpp") != 0) || fnmatch("*+[0-9]*", name, 0) == 0 || strchr(name, '@')))
        FAIL(point, "a uprobe at an offset or a line is not supported; a name with colons goes in quotes");
    const char *library = find_library(translator->probes->target, path);
    const char *end =
        is_mark
            ? TEXT("%smark(%s)", middle && *middle ? TEXT("provider(%s).", QUOTED(middle)) : "", QUOTED(name))
            : TEXT("function(%s)%s",
                   isdigit((unsigned char)*name) ? TEXT("%" PRId64, number_in(translator, point, name))
                                                 : QUOTED(name),
                   point->kind == POINT_UPROBE ? ".call" : ".return");
    if (!*path || strcmp(path, "*") == 0) {
        CHOICE(point, "process.%s", end);
        CHOICE(point, "process.library(\"*\").%s", end);
        point->wants_all = true;
    } else {
        if (library && translator->options->target_pid)
            CHOICE(point, "process.library(%s).%s", QUOTED(path), end);
        CHOICE(point, "process(%s).%s", QUOTED(library ? library : path), end);
    }
    point->name = TEXT("(%s . %s)", QUOTED(TEXT("%s:%s:", point->provider, library ? library : path)),
                       is_mark ? "$$provider . \":\" . $$name" : "ppfunc()");
}

static struct attach_point read_point(struct translator *translator, const struct term *term,
                                      const struct needs *needs) {
    string_list fields = split_fields(translator, term->text);
    struct attach_point point = {.location = term->location,
                                 .fields = {fields.items + 1, fields.count - 1, 0}};
    char *provider =
        arena_strdup(translator->arena, strcmp(fields.items[0], "U") == 0 ? "usdt" : fields.items[0]);
    for (char *letter = provider; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    while (!is_one_of(provider, provider_names[point.kind]))
        if (++point.kind == COUNT_OF(provider_names))
            FAIL(&point,
                 is_one_of(provider, "watchpoint w asyncwatchpoint aw iter it self test bench") ||
                         has_wildcard(provider)
                     ? "%s probes are not supported"
                     : "there is no kind of probe called '%s'",
                 provider);
    point.provider = arena_strndup(translator->arena, provider_names[point.kind],
                                   strcspn(provider_names[point.kind], " "));
    if (point.kind <= POINT_END) {
        expect_fields(translator, &point, 0, 0, ", with nothing after it");
        CHOICE(&point, "%s", point.provider);
        point.name = QUOTED(point.provider);
    } else if (point.kind <= POINT_PROFILE) {
        describe_timer(translator, &point);
    } else if (point.kind <= POINT_HARDWARE) {
        describe_counter(translator, &point);
    } else if (point.kind <= POINT_FEXIT) {
        describe_function(translator, &point, needs);
    } else if (point.kind == POINT_TRACEPOINT) {
        describe_tracepoint(translator, &point, needs);
    } else if (point.kind == POINT_RAW_TRACEPOINT) {
        describe_raw_tracepoint(translator, &point);
    } else {
        describe_user_point(translator, &point);
    }
    return point;
}

/* Unless the point is optional, this stops the compilation if it has no site. Its warnings are left to the
 * compiler, which resolves the point again. */
static expansion_list sites_of(struct translator *translator, const char *text, struct location location,
                               bool is_optional) {
    struct diagnostics *diagnostics = translator->syntax->diagnostics;
    struct source *source = arena_new(translator->arena, struct source);
    *source = (struct source){"<generated>", text, strlen(text), true};
    const struct probe *probe = parse_points(translator->syntax, source);
    probe->points.items[0]->location = location;
    probe->points.items[0]->optional = is_optional;
    bool hides_warnings = diagnostics->hide_warnings;
    diagnostics->hide_warnings = true;
    expansion_list sites = expand_probe(
        &(struct expander){translator->probes, translator->syntax->library, &(struct script){0}}, probe);
    diagnostics->hide_warnings = hides_warnings;
    return sites;
}

static struct variant variant_at(struct translator *translator, const struct attach_point *point,
                                 const struct site *site, const struct needs *needs) {
    struct variant variant = {.kind = point->kind, .provider = point->provider, .name = point->name};
    variant.is_system_call =
        site->event.kind == EVENT_SYSCALL_ENTER || site->event.kind == EVENT_SYSCALL_EXIT;
    variant.signature = TEXT("%d %d %s", point->kind, variant.is_system_call, needs->name ? point->name : "");
    bool needs_all = needs->all_members || (point->kind == POINT_USDT && needs->numbered_arguments);
    bool needs_result = needs->result && point->kind == POINT_FEXIT;
    if (point->kind < POINT_FENTRY || point->kind == POINT_URETPROBE || !site->provider->variables ||
        !(needs_all || needs_result || needs->has_members))
        return variant;
    variant.fields = site->provider->variables(translator->probes, site);
    vector_each (field, &variant.fields)
        if (needs_all || dictionary_get(&needs->members, field->name) ||
            (needs_result && strcmp(field->name, "return") == 0))
            variant.signature = TEXT("%s;%s %s %d", variant.signature, field->name,
                                     field->type ? ctype_name(field->type) : "", !field->expression);
    return variant;
}

static void add_point(struct translator *translator, const struct term *probe, struct variant variant,
                      struct line point) {
    struct variant *found = NULL;
    for (size_t i = translator->variants.count; i-- && translator->variants.items[i]->probe == probe;)
        if (strcmp(translator->variants.items[i]->signature, variant.signature) == 0)
            found = translator->variants.items[i];
    if (!found) {
        variant.probe = probe;
        vector_push(translator->arena, &translator->variants,
                    found = arena_copy(translator->arena, &variant, sizeof variant));
    }
    vector_each (known, &found->points)
        if (variant.kind > POINT_END && strcmp(known->text, point.text) == 0)
            return;
    vector_push(translator->arena, &found->points, point);
}

/* A wildcard stays as it is if the body has one translation for all its sites. */
static void add_sites(struct translator *translator, const struct term *probe,
                      const struct attach_point *point, const char *text, expansion_list sites,
                      const struct needs *needs) {
    struct variant *variants = arena_array(translator->arena, struct variant, sites.count);
    bool is_uniform = true;
    for (size_t i = 0; i < sites.count; i++) {
        variants[i] = variant_at(translator, point, sites.items[i].site, needs);
        is_uniform &= strcmp(variants[i].signature, variants->signature) == 0;
    }
    const char *mark =
        is_one_of(translator->settings.missing_probes, "warn ignore") || !is_uniform ? " ?" : "";
    for (size_t i = 0; i < (is_uniform ? 1 : sites.count); i++)
        add_point(translator, probe, variants[i],
                  (struct line){TEXT("%s%s", is_uniform ? text : sites.items[i].site->point, mark),
                                point->location});
    translator->site_count += sites.count;
}

/* A probe on a function also fires in the compiler's clones of it, such as f.isra.0. */
static bool is_clone_of_listed(const struct term *probe, const struct term *term) {
    const char *dot = term->text[0] == 'k' ? strchr(term->text, '.') : NULL;
    for (size_t i = 2; dot && i < probe->parts.count; i++)
        if (strncmp(PART(probe, i)->text, term->text, dot - term->text) == 0 &&
            !PART(probe, i)->text[dot - term->text])
            return true;
    return false;
}

/* Unless the config says otherwise, a list may name points that are missing, as older releases allowed. */
void add_variants(struct translator *translator, const struct term *probe) {
    const char *policy = translator->settings.missing_probes;
    struct needs needs = needs_of(translator, probe);
    size_t sites_before = translator->site_count;
    VECTOR(struct attach_point) missing = {0};
    for (size_t i = 2; i < probe->parts.count; i++) {
        struct attach_point point = read_point(translator, PART(probe, i), &needs);
        size_t before = translator->site_count;
        if (is_clone_of_listed(probe, PART(probe, i)))
            continue;
        for (size_t k = 0; k < point.choices.count && (point.wants_all || translator->site_count == before);
             k++) {
            expansion_list sites = sites_of(translator, point.choices.items[k], point.location, true);
            if (sites.count)
                add_sites(translator, probe, &point, point.choices.items[k], sites, &needs);
        }
        if (translator->site_count == before)
            vector_push(translator->arena, &missing, point);
    }
    vector_each (point, &missing) {
        if (strcmp(policy, "error") == 0 || (!*policy && translator->site_count == sites_before))
            sites_of(translator, point->choices.items[0], point->location, false);
        if (strcmp(policy, "ignore") != 0)
            report_warning(translator->syntax->diagnostics, point->location,
                           "this is left out, as it matches nothing");
    }
}
