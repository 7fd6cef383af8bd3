/* Runs sema's passes in order. */
#include "compiler/sema/elaborate.h"

#include "compiler/sema/slips.h"

#include <string.h>

static void add_probes_of(struct sema *sema, const struct script *file) {
    vector_each (probe, &file->probes)
        add_handlers(sema, *probe);
}

/* If a handler from index `first` on uses the table of @entry values, this adds the tapset whose probe frees
 * those values. */
static void draw_in_entry_cleanup(struct sema *sema, size_t first) {
    for (size_t i = first; i < sema->model->handlers.count; i++)
        if (sema->model->handlers.items[i]->entry || sema->model->handlers.items[i]->notes_handovers) {
            use_file(sema,
                     library_find(sema->syntax->library, LIBRARY_FUNCTION, "__forget_calls_of").items[0]);
            return;
        }
}

/* Moves the tapsets' handlers, from index `first` on, before the script's own. So a tapset updates its state
 * before the script's handlers read it. */
static void move_to_front(struct arena *arena, struct model *model, size_t first) {
    size_t count = model->handlers.count;
    struct handler **before = arena_copy(arena, model->handlers.items, count * sizeof(struct handler *));
    for (size_t i = 0; i < count; i++)
        model->handlers.items[i] = before[(first + i) % count];
}

static void check_for_profile(struct sema *sema) {
    vector_each (function, &sema->model->functions)
        if ((*function)->name && strcmp((*function)->name, "profile_print") == 0 &&
            is_built_in((*function)->location))
            return;
    sema_fail(sema, (struct location){0},
              "call profile_add(stack_trace(), WEIGHT) in a probe, and profile_print() in probe end",
              "--format=pprof needs a script that makes a profile");
}

struct model *elaborate(struct syntax_context *syntax, struct probe_context *probes,
                        const struct script *script) {
    struct sema sema = {
        .arena = syntax->arena,
        .diagnostics = syntax->diagnostics,
        .options = syntax->options,
        .syntax = syntax,
        .probes = probes,
        .script = script,
        .model = arena_new(syntax->arena, struct model),
    };
    struct model *model = sema.model;
    probes->script = script;
    open_scope(&sema);
    check_size(&sema);
    add_probes_of(&sema, script);
    size_t own_handlers = model->handlers.count;
    if (!own_handlers && script->probes.count)
        fail_at(sema.diagnostics, script->probes.items[0]->location,
                "none of the script's probe points exists on this system");
    if (!own_handlers)
        fail_at(sema.diagnostics, (struct location){script->source, 0, 0}, "the script has no probes");
    /* The probes of one tapset may use further tapsets, so the list of files grows during this loop. */
    draw_in_entry_cleanup(&sema, 0);
    for (size_t i = 1; i < sema.files.count; i++) {
        size_t first = model->handlers.count;
        sema.file_use = sema.file_uses.items[i];
        add_probes_of(&sema, sema.files.items[i]);
        draw_in_entry_cleanup(&sema, first);
    }
    move_to_front(sema.arena, model, own_handlers);

    if (sema.options->format == FORMAT_PPROF)
        check_for_profile(&sema);
    number_counters(&sema);
    infer_types(&sema);
    collect_metrics(&sema);
    warn_of_slips(&sema);
    analyze_effects(&sema);
    choose_task_timers(&sema);
    bool prints_unread = !sema.options->hide_unread_globals && print_unread_globals(&sema);
    bool sends_percentiles = add_percentile_probes(&sema);
    add_reset_probe(&sema);
    if (add_snapshot_probe(&sema) || prints_unread || sends_percentiles) {
        infer_types(&sema);
        analyze_effects(&sema);
    }
    infer_bounds(&sema);
    for (size_t i = 0; i < model->handlers.count; i++)
        model->handlers.items[i]->index = (unsigned)i;
    return model;
}
