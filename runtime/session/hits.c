#include "runtime/session/hits.h"

#include "compiler/abi/tally.h"
#include "runtime/lib/lib.h"
#include "runtime/optional/jansson.h"
#include "runtime/store/deltas.h"

#include <inttypes.h>
#include <string.h>

/* One probe point as the script has it. A wildcard's sites may have several handlers. */
struct probe_hits {
    struct location location;
    bool is_auxiliary;
    uint64_t skipped;
    struct statistic handled;
};

typedef VECTOR(struct probe_hits) probe_hits_list;

static struct probe_hits *entry_for(struct arena *arena, probe_hits_list *probes,
                                    const struct counted_handler *handler) {
    vector_each (probe, probes)
        if (probe->location.source == handler->location.source &&
            probe->location.offset == handler->location.offset &&
            probe->is_auxiliary == handler->is_auxiliary)
            return probe;
    vector_push(arena, probes,
                (struct probe_hits){.location = handler->location, .is_auxiliary = handler->is_auxiliary});
    return &vector_last(probes);
}

static probe_hits_list gather(const struct output *output, bool were_timed) {
    probe_hits_list probes = {0};
    vector_each (handler, &output->program->counted_handlers) {
        const struct tally *tally = HEAP(struct tally, handler->tally);
        if (!were_timed && !tally->skipped)
            continue;
        struct probe_hits *probe = entry_for(output->arena, &probes, handler);
        probe->skipped += tally->skipped;
        for (word slot = 0; were_timed && slot <= CONTROL->cpu_count * SLOTS_PER_CPU; slot++)
            merge_statistics(&probe->handled, &tally->handled[slot]);
    }
    return probes;
}

static void write_hits(struct output *output, const struct probe_hits *probe, bool were_timed) {
    const struct location *location = &probe->location;
    const struct statistic *ns = &probe->handled;
    const char *point =
        arena_printf(output->arena, "%.*s%s", (int)location->length,
                     location->source->text + location->offset, probe->is_auxiliary ? " (entry)" : "");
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
        fprintf(output->stream->file,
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
        fputs("----- probe hit report:\n", output->stream->file);
    vector_each (probe, &probes)
        write_hits(output, probe, were_timed);
    output_flush(output);
}
