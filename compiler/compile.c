/* Runs the compiler's passes in order, and prints the result of one of them for -p1 to -p4. */
#include "compiler/compile.h"

#include "compiler/base/progress.h"
#include "compiler/bpf/direct_loads.h"
#include "compiler/front_end.h"
#include "compiler/hooks.h"
#include "compiler/lower/lower.h"
#include "compiler/plan/watched_probes.h"
#include "compiler/sema/elaborate.h"
#include "compiler/syntax/limits.h"
#include "compiler/syntax/print.h"

enum pass {
    PASS_PARSE = 1,
    PASS_ELABORATE,
    PASS_LOWER,
    PASS_GENERATE
};

static void run_passes(struct front_end *front_end, const struct source *source, FILE *listing,
                       struct program *program) {
    struct probe_context *probes = &front_end->probes;
    struct arena *arena = probes->arena;
    const struct options *options = probes->options;
    struct target *target = probes->target;
    const struct script *script = front_end_parse(front_end, source);
    if (options->last_pass == PASS_PARSE)
        return print_script(listing, script);

    progress_note("resolving probe points");
    const struct model *model = elaborate(&front_end->syntax, probes, script);
    if (options->last_pass == PASS_ELABORATE)
        return print_model(listing, arena, model);

    struct plan plan = {.arena = arena,
                        .diagnostics = probes->diagnostics,
                        .options = options,
                        .model = model,
                        .program = program,
                        .possible_cpus = target_possible_cpus(target),
                        .online_cpus = target_online_cpus(target)};
    program->target = target;
    program->metrics = model->metrics;
    progress_note("compiling");
    make_plan(&plan);
    check_late_names(&plan);
    note_use_of_target(&plan, script);
    ir_handler_list handlers = {0};
    vector_each (handler, &model->handlers)
        vector_push(arena, &handlers, lower_handler(&plan, *handler));
    if (options->last_pass == PASS_LOWER) {
        print_storage(listing, &plan);
        vector_each (handler, &handlers)
            print_ir(listing, *handler);
        return;
    }

    unlinked_program_list programs = make_hooks(&plan, handlers);
    program->needs_kernel = programs.count;
    finish_heap(&plan);
    struct link_constants constants = {
        .heap_size = program->heap_size,
        .string_capacity = (size_t)options->limits.MAXSTRINGLEN - 1,
        .target = target,
        .direct_loader = program->stack_needs ? direct_loader(arena, target, options) : NULL};
    vector_each (unlinked, &programs) {
        if (unlinked->record_entry) {
            struct bytecode *copy = arena_copy(arena, unlinked->bytecode, sizeof *copy);
            link_bytecode(arena, unlinked->functions, unlinked->record_entry, &constants, copy);
            unlinked->bytecode->for_record = copy;
        }
        link_bytecode(arena, unlinked->functions, 0, &constants, unlinked->bytecode);
        if (unlinked->bytecode->functions.count > MAX_PROGRAM_FUNCTIONS)
            refuse_large_handler(probes->diagnostics, unlinked->bytecode->location, "functions",
                                 unlinked->bytecode->functions.count, MAX_PROGRAM_FUNCTIONS);
        program->maps |= unlinked->bytecode->maps;
        if (options->last_pass == PASS_GENERATE)
            print_bytecode(listing, unlinked->bytecode);
    }
}

struct program *compile(struct arena *arena, struct diagnostics *diagnostics, const struct options *options,
                        const struct source *source, FILE *listing) {
    struct program *program = arena_new(arena, struct program);
    unsigned errors_before = diagnostics->errors;
    jmp_buf on_stop;
    diagnostics->on_stop = &on_stop;
    if (!setjmp(on_stop))
        run_passes(front_end_open(arena, diagnostics, options), source, listing, program);
    diagnostics->on_stop = NULL;
    return diagnostics->errors == errors_before ? program : NULL;
}
