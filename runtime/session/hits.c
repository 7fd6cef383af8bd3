#include "runtime/session/hits.h"

#include "compiler/abi/tally.h"
#include "runtime/kernel/clock.h"
#include "runtime/lib/table.h"
#include "runtime/optional/jansson.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_handler_of(const struct probe_hits *probe, const struct counted_handler *handler) {
    return probe->location.source == handler->location.source &&
           probe->location.offset == handler->location.offset && probe->is_auxiliary == handler->is_auxiliary;
}

static struct probe_hits *entry_for(struct arena *arena, probe_hits_list *probes,
                                    const struct counted_handler *handler) {
    vector_each (probe, probes)
        if (is_handler_of(probe, handler))
            return probe;
    vector_push(arena, probes,
                (struct probe_hits){.location = handler->location, .is_auxiliary = handler->is_auxiliary});
    return &vector_last(probes);
}

static void add_handler(struct arena *arena, probe_hits_list *probes, const struct counted_handler *handler,
                        bool was_timed) {
    const struct tally *tally = HEAP(struct tally, handler->tally);
    struct probe_hits *probe = entry_for(arena, probes, handler);
    probe->is_off = tally->is_off;
    probe->skipped += tally->skipped;
    probe->metered_hits += tally->metered_hits;
    probe->metered_ns += tally->metered_ns;
    for (word slot = 0; was_timed && slot <= CONTROL->slot_count; slot++)
        merge_statistics(&probe->handled, &tally->handled[slot]);
}

static probe_hits_list gather(const struct output *output, bool were_timed) {
    probe_hits_list probes = {0};
    vector_each (handler, &output->program->counted_handlers) {
        const struct tally *tally = HEAP(struct tally, handler->tally);
        if (were_timed || tally->skipped || tally->metered_hits)
            add_handler(output->arena, &probes, handler, were_timed);
    }
    return probes;
}

probe_hits_list switchable_probes(struct arena *arena, const struct program *program) {
    probe_hits_list probes = {0};
    vector_each (handler, &program->counted_handlers)
        if (handler->has_switch)
            add_handler(arena, &probes, handler, true);
    return probes;
}

void switch_probe(const struct program *program, const struct probe_hits *probe, enum probe_switch setting) {
    vector_each (handler, &program->counted_handlers)
        if (handler->has_switch && is_handler_of(probe, handler))
            HEAP(struct tally, handler->tally)->is_off =
                setting == SWITCH_OVER ? !probe->is_off : setting == SWITCH_OFF;
}

const char *point_of_probe(struct arena *arena, const struct probe_hits *probe) {
    const struct location *location = &probe->location;
    return arena_printf(arena, "%.*s%s", (int)location->length, location->source->text + location->offset,
                        probe->is_auxiliary ? " (entry)" : "");
}

static void write_hits(struct output *output, const struct probe_hits *probe, bool were_timed) {
    const struct location *location = &probe->location;
    const struct statistic *ns = &probe->handled;
    const char *point = point_of_probe(output->arena, probe);
    unsigned line, column;
    location_line_and_column(*location, &line, &column);
    if (output->json) {
        json_t *record = jansson.json_pack(
            "{ss so so si si sI}", "type", "probe", "point", json_of_text(point, strlen(point)), "file",
            json_of_text(location->source->name, strlen(location->source->name)), "line", line, "column",
            column, "skipped", (json_int_t)probe->skipped);
        if (were_timed)
            jansson.json_object_set_new(record, "handled",
                                        jansson.json_pack("{sI sI sI sI}", "count", (json_int_t)ns->count,
                                                          "sum_ns", (json_int_t)ns->sum, "min_ns",
                                                          (json_int_t)ns->min, "max_ns",
                                                          (json_int_t)ns->max));
        json_lines_write(output->json, record);
    } else if (were_timed) {
        fprintf(output_text_file(output),
                "%s, (%s:%u:%u), hits: %" PRIu64 ", handled: %" PRId64 ", skipped: %" PRIu64 ", ns: %" PRId64
                "min/%" PRId64 "avg/%" PRId64 "max\n",
                point, location->source->name, line, column, (uint64_t)ns->count + probe->skipped, ns->count,
                probe->skipped, ns->min, ns->count ? ns->sum / ns->count : 0, ns->max);
    } else {
        fprintf(output->diagnostics->stream, "%s:%u:%u: note: %s skipped %" PRIu64 " of its hits\n",
                location->source->name, line, column, point, probe->skipped);
    }
}

void report_hits(struct output *output, bool were_timed) {
    probe_hits_list probes = gather(output, were_timed);
    if (were_timed && !output->json)
        fputs("----- probe hit report:\n", output_text_file(output));
    vector_each (probe, &probes)
        if (were_timed || probe->skipped)
            write_hits(output, probe, were_timed);
    output_flush(output);
}

static int costliest_first(const void *left, const void *right) {
    uint64_t a = ((const struct probe_hits *)left)->metered_ns;
    uint64_t b = ((const struct probe_hits *)right)->metered_ns;
    return a > b ? -1 : a < b;
}

void report_overload(struct output *output) {
    enum {
        MOST_PROBES_NAMED = 5
    };
    const struct control *control = CONTROL;
    if (!control->overload.elapsed_ns)
        return;
    probe_hits_list probes = gather(output, false);
    uint64_t all_ns = 0;
    vector_each (probe, &probes)
        all_ns += probe->metered_ns;
    if (probes.count)
        qsort(probes.items, probes.count, sizeof *probes.items, costliest_first);
    report_error(output->diagnostics, probes.count ? probes.items[0].location : (struct location){0},
                 "probe overhead exceeded threshold: handlers took %.0f%% of CPU %" PRIu64
                 " for %.1f s, and the limit is %.3g%%; the run was stopped",
                 100.0 * (double)control->overload.spent_ns / (double)control->overload.elapsed_ns,
                 control->overload.cpu, (double)control->overload.elapsed_ns / NS_PER_SECOND,
                 100.0 * (double)control->overload_threshold_ns / (double)control->overload_interval_ns);
    for (size_t i = 0; i < probes.count && i < MOST_PROBES_NAMED && probes.items[i].metered_ns; i++) {
        const struct probe_hits *probe = &probes.items[i];
        report_note(output->diagnostics, (struct location){0},
                    "%s had %.0f%% of that time, with %.1f microseconds for a hit",
                    point_of_probe(output->arena, probe), 100.0 * (double)probe->metered_ns / (double)all_ns,
                    (double)probe->metered_ns / (double)probe->metered_hits / 1000);
    }
    report_note(output->diagnostics, (struct location){0},
                "filter earlier or do less for each hit; -D STP_OVERLOAD_THRESHOLD=NANOSECONDS raises the "
                "limit, and -D STP_NO_OVERLOAD lifts it");
}
