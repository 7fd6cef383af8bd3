#include "runtime/session/silence.h"

#include "runtime/kernel/clock.h"
#include "runtime/lib/lib.h"
#include "runtime/session/cgroup_fate.h"
#include "runtime/session/silence_causes.h"

enum {
    MOST_PROBES_NAMED = 3
};

void silence_start(struct silence *silence) {
    silence->items_at_start = silence->output->items_shown;
    silence->cpu_ns_at_start = cpu_time_of_target(silence);
    if (silence->options->cgroup.id)
        silence->cgroup_ns_at_start = cgroup_cpu_ns(&silence->options->cgroup);
    silence->start_ns = clock_ns(CLOCK_MONOTONIC);
}

void silence_stop(struct silence *silence) {
    if (!silence->start_ns)
        return;
    silence->duration_ns = clock_ns(CLOCK_MONOTONIC) - silence->start_ns;
    silence->target_cpu_ns = cpu_time_of_target(silence) - silence->cpu_ns_at_start;
    if (silence->options->cgroup.id)
        silence->cgroup_cpu_ns = cgroup_cpu_ns(&silence->options->cgroup) - silence->cgroup_ns_at_start;
}

static bool has_reached(const struct watched_probe *probe, enum hit_stage stage) {
    for (word later = stage; later < HIT_STAGE_COUNT; later++)
        if (*HEAP(uint8_t, probe->stages + later))
            return true;
    return false;
}

static bool has_done_its_work(const struct watched_probe *probe) {
    return has_reached(probe, probe->can_act && !probe->may_act_unseen ? HIT_ACTED : HIT_FIRED);
}

static bool traces_events(const struct program *program) {
    vector_each (probe, &program->watched_probes)
        if (!(*probe)->is_timer)
            return true;
    return false;
}

static bool were_all_probes_idle(const struct program *program) {
    vector_each (probe, &program->watched_probes)
        if (!(*probe)->is_timer && has_done_its_work(*probe))
            return false;
    return traces_events(program);
}

static bool has_printed_nothing(const struct silence *silence) {
    const struct output *output = silence->output;
    return output->program->formats.count && output->items_shown == silence->items_at_start &&
           !silence->has_observers;
}

/* A hit that failed or was skipped may have recorded no stage, and has a report of its own. */
static bool has_lost_hits(void) {
    static const enum loss causes[] = {LOSS_NO_SLOT,   LOSS_LOCK_TIMEOUT, LOSS_LOCK_NESTED,
                                       LOSS_NO_MEMORY, LOSS_ENTRY_VALUES, LOSS_LATE_NAME};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (CONTROL->losses[causes[i]])
            return true;
    return CONTROL->errors;
}

static struct silent_probes find_silent_probes(struct arena *arena, const struct silence *silence) {
    const struct program *program = silence->output->program;
    struct silent_probes silent = {.is_answer_empty =
                                       were_all_probes_idle(program) || has_printed_nothing(silence)};
    vector_each (item, &program->watched_probes) {
        const struct watched_probe *probe = *item;
        if (probe->is_timer) {
            if (probe->can_act && !has_reached(probe, HIT_FIRED) && has_printed_nothing(silence))
                vector_push(arena, &silent.unfired, probe);
        } else if (!has_reached(probe, HIT_FIRED)) {
            if (silent.is_answer_empty || !probe->is_optional)
                vector_push(arena, &silent.unfired, probe);
            silent.has_fired_elsewhere |= has_reached(probe, HIT_IN_ANY_PROCESS);
        } else if (silent.is_answer_empty && !has_done_its_work(probe)) {
            vector_push(arena, &silent.filtered, probe);
        }
    }
    return silent;
}

static const char *names_of(struct arena *arena, const watched_probe_list *probes) {
    const char *text = "";
    for (size_t i = 0; i < probes->count && i < MOST_PROBES_NAMED; i++) {
        unsigned line, column;
        location_line_and_column(probes->items[i]->location, &line, &column);
        const char *joint = i == 0 ? "" : i + 1 == probes->count ? " and " : ", ";
        text = arena_printf(arena, "%s%s%s (line %u)", text, joint, probes->items[i]->name, line);
    }
    return probes->count > MOST_PROBES_NAMED
               ? arena_printf(arena, "%s and %zu more", text, probes->count - MOST_PROBES_NAMED)
               : text;
}

/* Each of these returns NULL if there is nothing to say. */
static const char *finding_for_script(struct arena *arena, const struct program *program,
                                      const struct silent_probes *silent) {
    const char *where = "";
    vector_each (probe, &silent->unfired)
        where = (*probe)->skips_outsiders ? " in the target or its descendants" : where;
    const char *unfired = arena_printf(arena, "%s never fired%s", names_of(arena, &silent->unfired), where);
    const char *filtered = arena_printf(arena, "%s fired, but no hit met the script's conditions",
                                        names_of(arena, &silent->filtered));
    if (silent->unfired.count && silent->filtered.count)
        return arena_printf(arena, "%s; %s", unfired, filtered);
    if (silent->unfired.count || silent->filtered.count)
        return silent->unfired.count ? unfired : filtered;
    return silent->is_answer_empty && traces_events(program)
               ? "the probes fired, but the script printed nothing"
               : NULL;
}

static bool has_thread_visit(const struct program *program) {
    vector_each (hook, &program->hooks)
        if (visits_threads(hook->event.kind))
            return true;
    return false;
}

/* A bundled example may print its headings in any case, so only numbers count as an answer. If its probes
 * were idle, any numbers are totals of nothing, unless they come from a visit of the threads. */
static const char *finding_for_tool(const struct silence *silence) {
    const struct program *program = silence->output->program;
    bool has_answered = silence->output->has_shown_figures || silence->has_observers;
    bool had_no_data = were_all_probes_idle(program) && !has_thread_visit(program);
    return has_answered && !had_no_data ? NULL : "there was nothing to report";
}

void report_silence(const struct silence *silence) {
    if (!silence->start_ns)
        return;
    const struct program *program = silence->output->program;
    struct diagnostics *diagnostics = silence->output->diagnostics;
    struct arena arena = {0};
    /* A restart explains an empty answer, and makes any other answer incomplete. */
    const char *replacement = cgroup_replacement(&arena, &silence->options->cgroup);
    if (replacement)
        report_warning(diagnostics, (struct location){0}, "%s", replacement);
    if (replacement || diagnostics->hide_warnings || has_lost_hits()) {
        arena_free(&arena);
        return;
    }
    struct silent_probes silent = find_silent_probes(&arena, silence);
    const char *finding = were_all_probes_idle(program) && sampling_period_ns(program)
                              ? "the profile has no samples"
                          : silence->is_bundled_tool ? finding_for_tool(silence)
                                                     : finding_for_script(&arena, program, &silent);
    silent.is_answer_empty |= silence->is_bundled_tool;
    const char *cause = finding ? cause_of_silence(&arena, silence, &silent) : NULL;
    if (finding)
        report_warning(diagnostics, (struct location){0}, "%s%s%s", finding, cause ? ": " : "",
                       cause ? cause : "");
    arena_free(&arena);
}
