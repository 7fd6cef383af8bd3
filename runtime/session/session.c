/* A run arms every probe, runs the begin probes, releases the command of -c, and then serves records and
 * timers from one loop. To stop, it changes control.state, which every kernel handler checks, so all probes
 * stop at the same moment. Detaching is slow, and comes after the end probes. */
#include "runtime/session/session.h"

#include "compiler/base/progress.h"
#include "runtime/attach/attach.h"
#include "runtime/attach/off_switches.h"
#include "runtime/attach/task_timer.h"
#include "runtime/kernel/clock.h"
#include "runtime/kernel/features.h"
#include "runtime/kernel/memory.h"
#include "runtime/kernel/settings.h"
#include "runtime/lib/native.h"
#include "runtime/lib/pool.h"
#include "runtime/load/support.h"
#include "runtime/output/ring.h"
#include "runtime/output/spinner.h"
#include "runtime/session/child.h"
#include "runtime/session/executor.h"
#include "runtime/session/flight.h"
#include "runtime/session/hits.h"
#include "runtime/session/input.h"
#include "runtime/session/losses.h"
#include "runtime/session/observers.h"
#include "runtime/session/phases.h"
#include "runtime/session/procfs.h"
#include "runtime/session/signals.h"
#include "runtime/session/silence.h"
#include "runtime/session/slow_reader.h"
#include "runtime/session/target_set.h"
#include "runtime/session/terminal.h"
#include "runtime/session/timers.h"
#include "runtime/store/growth.h"
#include "runtime/store/run_state.h"
#include "runtime/store/store.h"
#include "runtime/visit/visit.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

/* Handlers seldom wake the reader, so this is how long output or exit() may go unnoticed. */
#define TICK_NS (20 * NS_PER_MS)
/* How often deltas are merged even if no handler reads them, which frees their tables and reveals a full
 * array. The empty shards of threads are freed equally often. */
#define COLLECTION_NS NS_PER_SECOND
/* Deltas are merged sooner once the pool has handed out this much, so that their entries can be reused. */
#define COLLECTION_BYTES ((word)8 << 20)
/* The size of a ring that carries only errors. It holds the largest record several times. */
#define QUIET_RING_SIZE ((size_t)4 * HEAP_SLACK)
/* The pause between checks of something that another CPU is about to finish. */
#define PAUSE_NS (NS_PER_MS / 10)
/* How long to wait for a lock, or for the last handlers to return. */
#define PATIENCE_NS (10 * NS_PER_SECOND)

static const struct location nowhere;

enum watch {
    WATCH_RING,
    WATCH_OUTPUT,
    WATCH_SERVER,
    WATCH_FEEDS, /* one for each, from here on */
};

struct session {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct program *program;
    const struct options *options;
    const struct run_options *run_options;

    struct maps maps;
    struct output output;
    struct reader reader;
    struct ring ring;
    struct slow_reader slow_reader;
    struct child child;
    struct executor executor;
    struct attachments *attachments;
    struct timers timers;
    struct procfs procfs;
    struct observers observers;
    struct flight flight;
    struct silence silence;
    VECTOR(struct feed *) feeds;
    struct pollfd *watched; /* by enum watch */
    struct kernel_misses misses;
    struct store store;
    int64_t collected_ns, swept_ns;
    /* A visit of threads ends when the state or the count of stop requests changes. */
    enum run_state visit_state;
    int visit_stop_requests;
    word collected_position; /* in the pool */
};

/* Only one interpreted handler runs at a time, so the parts of its record need joining only where a record is
 * kept or written as one unit. */
static int take_interpreted_record(void *data, void *record, size_t size) {
    struct session *session = data;
    if (session->output.stream->recorder || session->options->format == FORMAT_PERFETTO)
        reader_take(&session->reader, record, size);
    else
        output_items(&session->output, (struct record_header *)record + 1,
                     size - sizeof(struct record_header));
    return 0;
}

static void report_lack_of_memory(struct session *session, size_t ring_size,
                                  const struct free_memory *memory) {
    size_t needed = session->program->heap_size + ring_size;
    bool is_of_cgroup = memory->cgroup_limit != SIZE_MAX;
    const char *supply =
        is_of_cgroup
            ? arena_printf(session->arena, "tapster's cgroup has %.1f MiB left of its limit of %.0f MiB",
                           in_mebibytes(memory->cgroup_room), in_mebibytes(memory->cgroup_limit))
            : arena_printf(session->arena, "the kernel could not give that, with %.0f MiB free",
                           in_mebibytes(memory->bytes));
    report_error(session->diagnostics, nowhere, "the script needs %.1f MiB of memory to start, and %s",
                 in_mebibytes(needed), supply);
    if (in_mebibytes(ring_size) > 1)
        report_note(session->diagnostics, nowhere,
                    "%.0f MiB of that are the output buffer; -s 1 makes it 1 MiB", in_mebibytes(ring_size));
    if (is_of_cgroup)
        report_note(session->diagnostics, nowhere, "raise the cgroup's limit, or run tapster outside it");
}

static bool open_channels(struct session *session) {
    const struct program *program = session->program;
    bool sends_notes = program->stack_needs & (NEED_USER_FILES | NEED_HANDLES);
    size_t ring_size =
        program->prints_in_kernel || sends_notes ? session->run_options->ring_size : QUIET_RING_SIZE;
    const char *obstacle = program->needs_kernel ? kernel_obstacle() : NULL;
    if (obstacle) {
        report_error(session->diagnostics, nowhere, "%s", obstacle);
        return false;
    }

    /* To make room for maps that do not fit, the kernel might kill another process of the cgroup. */
    struct free_memory memory = program->needs_kernel ? find_free_memory() : (struct free_memory){0};
    bool fits = !program->needs_kernel || program->heap_size + ring_size <= memory.cgroup_room;
    int error = fits ? maps_open(&session->maps, program, ring_size) : -ENOMEM;
    if (!error)
        error = growth_open(&session->maps, program, session->options);
    if (!error && program->needs_kernel)
        error = ring_open(&session->ring, session->maps.fds[MAP_RING], ring_size, &session->reader);
    if (error == -ENOMEM && program->needs_kernel)
        report_lack_of_memory(session, ring_size, &memory);
    else if (error && !(program->needs_kernel && report_missing_feature(NULL, session->diagnostics)))
        report_error(session->diagnostics, nowhere, "cannot set up the script's memory: %s",
                     kernel_error_text(error));
    return !error;
}

static void fill_settings(const struct session *session) {
    CONTROL->target = session->child.pid ? session->child.pid : session->options->target_pid;
    CONTROL->own_pid = getpid();
    CONTROL->own_uid = geteuid();
    CONTROL->page_shift = __builtin_ctz(getpagesize());
    /* The first stack of a process, which holds this value, lies at the top of its address space. */
    CONTROL->user_address_mask = UINT64_MAX >> __builtin_clzl(getauxval(AT_RANDOM));
    if (session->program->stack_needs)
        CONTROL->frames_withheld =
            MAX(0, MOST_KERNEL_FRAMES -
                       kernel_setting("/proc/sys/kernel/perf_event_max_stack", MOST_KERNEL_FRAMES));
    int64_t tai_offset_ns = clock_ns(CLOCK_TAI) - clock_ns(CLOCK_REALTIME);
    CONTROL->tai_offset_ns = (tai_offset_ns + NS_PER_SECOND / 2) / NS_PER_SECOND * NS_PER_SECOND;
}

/* While the verifier checks the kernel handlers, this thread gets the session's own tools ready. */
static bool arm_probes(struct session *session, struct phase_clock *phases) {
    const struct program *program = session->program;
    int verbosity = session->options->verbosity;
    struct attachments *attachments =
        program->needs_kernel
            ? load_program(program, &session->maps, session->diagnostics, signals_stop_requests)
            : NULL;
    if (!executor_open(&session->executor, session->arena, session->diagnostics, program, &session->maps,
                       verbosity)) {
        detach_program(attachments);
        return false;
    }
    if (program->stack_needs) {
        session->output.symbols =
            symbols_open(session->arena, session->diagnostics, program, session->executor.interpreter.kernel,
                         session->options, session->maps.fds[MAP_PAGES]);
        phase_done(phases, "read the first programs' tables");
    }
    if (!attachments)
        return true;
    await_programs(attachments);
    /* If a signal ended the process at once, its exit would wait for the kernel to remove each probe. */
    signals_catch();
    if (attach_program(attachments, program, verbosity))
        session->attachments = attachments;
    signals_restore();
    if (signals_stop_requests()) {
        spinner_stop();
        signals_repeat_stop();
    }
    return session->attachments != NULL;
}

/* Keys of deltas may refer to texts whose notes are still in the ring. */
static void drain_ring(void *session) {
    ring_drain(&((struct session *)session)->ring);
}

/* Returns false if a handler was still adding to the deltas, which are then left for the next time. */
static bool collect_deltas(struct session *session, bool swaps) {
    bool is_collected = store_collect(&session->store, swaps, clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS);
    if (swaps) {
        session->collected_ns = clock_ns(CLOCK_MONOTONIC);
        session->collected_position = POOL->next;
    }
    return is_collected;
}

static void run_with_totals_as_they_are(struct session *session, const struct hook *hook) {
    ring_drain(&session->ring); /* what came before the handler is printed before its output */
    if (session->output.symbols && hook->bytecode)
        symbols_share_mappings(session->output.symbols);
    int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    /* A timer swaps the halves of the deltas as it closes the gate, and needs the other one empty. */
    while (!collect_deltas(session, false) || !executor_run(&session->executor, hook)) {
        if (clock_ns(CLOCK_MONOTONIC) > deadline_ns) {
            report_error(session->diagnostics, hook->location,
                         "other handlers never let this one have the script's globals");
            advance_run_state(STATE_FAILED);
            return;
        }
        sleep_ns(PAUSE_NS); /* a handler that it waited for may be waiting for this CPU */
        ring_drain(&session->ring);
    }
}

static void run_hook(struct session *session, const struct hook *hook) {
    while (hook->reads_totals && run_state() == STATE_RUNNING && !collect_deltas(session, true))
        if (signals_stop_requests())
            return;
    run_with_totals_as_they_are(session, hook);
}

/* All the handlers see the totals of one moment. */
static const char *take_snapshot(void *data, enum event_kind kind, struct snapshot *snapshot) {
    struct session *session = data;
    if (!collect_deltas(session, true))
        return "no snapshot: a handler is still running\n";
    ring_drain(&session->ring);
    word errors = CONTROL->errors;
    word lost_records = CONTROL->losses[LOSS_RING_FULL];
    session->output.snapshot = snapshot;
    bool used_ring = false;
    bool is_whole = true;
    vector_each (hook, &session->program->hooks) {
        if (hook->event.kind != kind)
            continue;
        used_ring |= hook->bytecode != NULL;
        run_with_totals_as_they_are(session, hook);
    }
    if (used_ring) { /* a record that another CPU is still writing would hold up those behind it */
        is_whole = await_running_handlers(clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS);
        ring_drain(&session->ring);
    }
    session->output.snapshot = NULL;
    if (!is_whole)
        return "no snapshot: a handler is still running\n";
    if (CONTROL->errors != errors || run_state() == STATE_FAILED)
        return "no snapshot: a handler failed\n";
    if (used_ring && CONTROL->losses[LOSS_RING_FULL] != lost_records)
        return "no snapshot: the output buffer was full; enlarge it with -s\n";
    return NULL;
}

static void flush_output(struct session *session) {
    ring_drain(&session->ring);
    output_flush(&session->output);
}

static int compare_by_sequence(const void *left, const void *right) {
    const struct hook *a = *(const struct hook *const *)left;
    const struct hook *b = *(const struct hook *const *)right;
    if (a->event.sequence != b->event.sequence)
        return a->event.sequence < b->event.sequence ? -1 : 1;
    return a < b ? -1 : a > b;
}

/* Runs the begin, end or error probes by sequence, for as long as the run stays in `state`. */
static void run_in_sequence(struct session *session, enum event_kind kind, enum run_state state) {
    VECTOR(const struct hook *) hooks = {0};
    vector_each (hook, &session->program->hooks)
        if (hook->event.kind == kind)
            vector_push(session->arena, &hooks, hook);
    if (hooks.count)
        qsort(hooks.items, hooks.count, sizeof(const struct hook *), compare_by_sequence);
    vector_each (hook, &hooks)
        if (run_state() == state)
            run_hook(session, *hook);
    flush_output(session);
}

static bool should_visit_go_on(void *data) {
    struct session *session = data;
    return run_state() == session->visit_state && signals_stop_requests() == session->visit_stop_requests &&
           !session->output.stream->error;
}

/* Until the run starts, the command of -c is only a copy of tapster that waits. */
static void visit_in_state(struct session *session, enum event_kind kind, enum run_state state) {
    session->visit_state = state;
    session->visit_stop_requests = signals_stop_requests();
    int error = visit_threads(&(struct visit){
        .services = {&session->executor.interpreter, session->output.symbols, drain_ring, session},
        .diagnostics = session->diagnostics,
        .options = session->options,
        .kind = kind,
        .ignored_pid = state == STATE_STARTING ? session->child.pid : 0,
        .should_go_on = should_visit_go_on,
    });
    if (error) {
        report_error(session->diagnostics, nowhere, "cannot visit threads with a BPF task iterator: %s",
                     kernel_error_text(error));
        advance_run_state(STATE_FAILED);
    }
}

static void watch_for_silence(struct session *session) {
    const struct run_options *run_options = session->run_options;
    session->silence = (struct silence){
        .output = &session->output,
        .options = session->options,
        .child = &session->child,
        .is_bundled_tool = run_options->is_bundled_tool,
        .has_observers =
            run_options->metrics_address || run_options->monitor_interval_ns || session->procfs.files.count,
    };
    silence_start(&session->silence);
}

static void start_running(struct session *session) {
    watch_for_silence(session);
    if (session->child.pid) {
        child_release(&session->child);
        /* Wait for the child to start the run. Without kernel handlers the heap is not shared with the child,
         * and it does not matter who starts the run. */
        while (session->program->needs_kernel && run_state() == STATE_STARTING && !signals_stop_requests() &&
               !child_has_ended(&session->child))
            sleep_ns(PAUSE_NS);
    }
    advance_run_state(STATE_RUNNING);
    /* Fill the set again, as no handler has seen the forks until now. */
    fill_target_set(session->program, session->options);
}

static bool should_go_on(struct session *session) {
    if (signals_take_child_event())
        child_has_ended(&session->child);
    return run_state() <= STATE_RUNNING && !signals_stop_requests() && !session->child.has_ended &&
           !session->output.stream->error;
}

static bool run_while_going(void *session, const struct hook *hook) {
    if (hook->event.kind != EVENT_FILE_REPLY && !should_go_on(session))
        return false;
    run_hook(session, hook);
    return true;
}

static void start_watching(struct session *session, int64_t start_ns) {
    struct feed *input = input_open(session->arena, session->program);
    if (input)
        vector_push(session->arena, &session->feeds, input);
    bool takes_keys = session->options->has_monitor_keys && !(input && isatty(STDIN_FILENO));
    observers_start(&session->observers, takes_keys ? &session->output : NULL, start_ns);
    vector_each (file, &session->procfs.files)
        vector_push(session->arena, &session->feeds, file->feed);

    session->watched = arena_array(session->arena, struct pollfd, WATCH_FEEDS + session->feeds.count);
    session->watched[WATCH_RING] =
        (struct pollfd){.fd = session->ring.buffer ? session->ring.wake_fd : -1, .events = POLLIN};
    session->watched[WATCH_SERVER] =
        (struct pollfd){.fd = session->observers.server.ready_fd, .events = POLLIN};
}

/* Ticks start short, so that the first events show at once. */
static int64_t next_tick_ns(int64_t start_ns, int64_t now_ns) {
    return now_ns + MIN(TICK_NS, NS_PER_MS + (now_ns - start_ns) / 4);
}

/* Waits until that time at most, and deals with the descriptors that are ready. */
static void serve_descriptors(struct session *session, int64_t until_ns, const struct hook_runner *runner) {
    struct pollfd *watched = session->watched;
    struct stream *stream = session->output.stream;
    watched[WATCH_OUTPUT] = (struct pollfd){.fd = stream->fd, .events = stream->backlog.size ? POLLOUT : 0};
    for (size_t i = 0; i < session->feeds.count; i++)
        watched[WATCH_FEEDS + i] = (struct pollfd){.fd = session->feeds.items[i]->fd, .events = POLLIN};
    struct timespec timeout = timespec_of_ns(MAX(0, until_ns - clock_ns(CLOCK_MONOTONIC)));
    if (ppoll(watched, WATCH_FEEDS + session->feeds.count, &timeout, NULL) <= 0)
        return;

    if (watched[WATCH_RING].revents)
        ring_acknowledge_wake(&session->ring);
    if (watched[WATCH_OUTPUT].revents & ~POLLOUT)
        stream->error = watched[WATCH_OUTPUT].revents & POLLNVAL ? EBADF : EPIPE;
    else if (watched[WATCH_OUTPUT].revents)
        stream_write_backlog(stream);
    for (size_t i = 0; i < session->feeds.count; i++)
        if (watched[WATCH_FEEDS + i].revents)
            feed_serve(session->feeds.items[i], runner);
}

static void tend_symbols(struct session *session) {
    struct symbols *symbols = session->output.symbols;
    if (!symbols)
        return;
    symbols_read_ahead(symbols);
    if (!symbols_should_collect(symbols) || !await_running_handlers(clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS))
        return;
    ring_drain(&session->ring);
    const struct heap_range ranges[] = {{0, session->program->heap_size},
                                        {POOL_FAR, MAX(POOL_FAR, MIN(POOL->next, POOL->limit))},
                                        {growth_private_start(), REF_SPACE}};
    symbols_collect(symbols, ranges, COUNT_OF(ranges));
}

/* The dump must hold all that handlers had sent when the signal came. */
static void take_dump_signal(struct session *session) {
    if (!flight_take_signal())
        return;
    ring_drain(&session->ring);
    session->output.stream->recorder->is_dump_requested = true;
}

static void tend_terminal(struct session *session, int64_t now_ns) {
    terminal_keep();
    if (session->observers.monitor)
        monitor_draw(session->observers.monitor, now_ns);
}

static void serve(struct session *session) {
    const struct hook_runner runner = {run_while_going, session};
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    int64_t timeout_ns = session->run_options->timeout_ns;
    int64_t end_ns = timeout_ns ? start_ns + timeout_ns : INT64_MAX;
    timers_start(&session->timers, session->arena, session->program, start_ns);
    start_watching(session, start_ns);
    slow_reader_defer(&session->slow_reader, session->run_options->ring_size, end_ns);
    session->collected_position = POOL->next;
    session->collected_ns = session->swept_ns = start_ns;

    for (int64_t now_ns = start_ns; now_ns < end_ns && should_go_on(session);) {
        if (session->attachments) {
            tend_task_timers(session->attachments);
            detach_switched_off_hook(session->attachments);
        }
        int64_t until_ns = next_tick_ns(start_ns, clock_ns(CLOCK_MONOTONIC));
        serve_descriptors(session, MIN(MIN(until_ns, end_ns), timers_next_due(&session->timers)), &runner);
        procfs_serve_readers(&session->procfs, session->diagnostics, &runner);
        now_ns = MIN(end_ns, clock_ns(CLOCK_MONOTONIC));
        const struct hook *hook;
        while (should_go_on(session) && (hook = timers_take_due(&session->timers, now_ns)))
            run_hook(session, hook);
        if (should_go_on(session))
            observers_serve(&session->observers, now_ns);
        if (now_ns - session->collected_ns > COLLECTION_NS ||
            POOL->next > session->collected_position + COLLECTION_BYTES)
            collect_deltas(session, true);
        if (now_ns - session->swept_ns > COLLECTION_NS) {
            session->swept_ns = now_ns;
            store_sweep(&session->store, now_ns + PATIENCE_NS);
        }
        take_dump_signal(session);
        flush_output(session);
        tend_terminal(session, now_ns);
        tend_symbols(session);
    }
    observers_stop(&session->observers);
    terminal_give_back();
}

static void stop_running(struct session *session) {
    advance_run_state(STATE_EXITING);
    silence_stop(&session->silence);
    if (session->attachments)
        session->misses = attachments_misses(session->attachments);
    slow_reader_stop_deferring(&session->slow_reader);
    if (!store_finish(&session->store, clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS))
        report_error(session->diagnostics, nowhere,
                     "a handler is still running, so the figures lack its work");
    ring_drain(&session->ring);
    reader_finish(&session->reader);
}

/* Another signal ends the wait. */
static void finish_commands(struct session *session) {
    struct shell_queue *commands = &session->output.commands;
    int stop_requests = signals_stop_requests();
    while (!shell_queue_is_idle(commands) && signals_stop_requests() == stop_requests) {
        sleep_ns(TICK_NS);
        shell_queue_advance(commands);
    }
    shell_queue_abandon(commands);
}

static void report_failures(struct session *session) {
    uint64_t skipped = CONTROL->losses[LOSS_NO_SLOT] + CONTROL->losses[LOSS_LOCK_TIMEOUT];
    if (run_state() == STATE_FAILED && skipped > CONTROL->max_skipped)
        report_error(session->diagnostics, nowhere,
                     "the run was stopped after more than %" PRIu64 " hits were skipped; "
                     "leave -D MAXSKIPPED out to go on regardless",
                     CONTROL->max_skipped);

    if (CONTROL->has_endless_hit)
        report_error(session->diagnostics, nowhere,
                     "a handler ran for 8 million steps, which is all that the kernel allows");
    report_overload(&session->output);
    growth_report(session->diagnostics);
    if (CONTROL->has_lost_fault)
        output_fault(&session->output, &CONTROL->lost_fault.fault,
                     (const struct string *)&CONTROL->lost_fault.length);
}

static void total_losses(void *data, uint64_t counts[SESSION_LOSS_COUNT]) {
    struct session *session = data;
    if (session->attachments && run_state() == STATE_RUNNING)
        session->misses = attachments_misses(session->attachments);
    const uint64_t own[SESSION_LOSS_COUNT] = {
        [LOSS_INCOMPLETE_OUTPUT] = session->reader.incomplete,
        [LOSS_SAMPLING_PAUSES] = session->misses.pauses,
        [LOSS_SAMPLING_GAPS] = session->misses.gaps,
        [LOSS_UNSAMPLED_CPUS] = session->misses.cpus,
        [LOSS_TIMER_TICKS] = session->timers.missed + session->misses.ticks,
        [LOSS_COMMANDS] = session->output.commands.dropped,
    };
    memcpy(counts, own, sizeof own);
    memcpy(counts, CONTROL->losses, sizeof(CONTROL->losses));
    counts[LOSS_RING_FULL] += session->output.records_dropped;
    counts[LOSS_KERNEL_NESTED] += session->misses.nested;
    counts[LOSS_KERNEL_RETURNS] += session->misses.returns;
    if (session->output.hide_faults)
        counts[LOSS_SUPPRESSED_ERRORS] = CONTROL->errors;
    else
        counts[LOSS_ERROR_MESSAGES] = CONTROL->errors - session->output.faults_received;
}

static void report_session_losses(struct session *session) {
    uint64_t counts[SESSION_LOSS_COUNT];
    total_losses(session, counts);
    report_losses(session->diagnostics, counts);
    const struct encoder *encoder = session->output.encoder;
    if (encoder && encoder->messages != session->diagnostics->stream)
        report_losses(&(struct diagnostics){.stream = encoder->messages}, counts);
    report_hits(&session->output, session->options->times_handlers);
    if (session->output.json)
        write_json_losses(session->output.json, counts);
}

static bool open_observers(struct session *session) {
    session->observers = (struct observers){
        .program = session->program,
        .diagnostics = session->diagnostics,
        .monitor_interval_ns = session->run_options->monitor_interval_ns,
        .take_snapshot = take_snapshot,
        .total_losses = total_losses,
        .session = session,
    };
    return observers_open(&session->observers, session->arena, session->run_options->metrics_address);
}

static void mark_output(const struct session *session, const char *type) {
    if (session->output.json)
        json_lines_mark(session->output.json, type);
}

/* Returns false if the script or its command failed. */
static bool run_script(struct session *session, struct phase_clock *phases) {
    fill_target_set(session->program, session->options);
    warn_of_ignored_targets(session->diagnostics, session->program, session->options);
    run_in_sequence(session, EVENT_BEGIN, STATE_STARTING);
    if (should_go_on(session))
        visit_in_state(session, EVENT_THREAD_AT_BEGIN, STATE_STARTING);
    phase_done(phases, "ran the begin probes");
    if (should_go_on(session)) {
        start_running(session);
        mark_output(session, "start");
        serve(session);
    }
    child_cancel(&session->child);
    stop_running(session);
    /* Ctrl-C reaches the command too, and is no failure of it. */
    bool was_interrupted = signals_stop_requests() || session->output.stream->error;
    phase_done(phases, "traced");
    mark_output(session, "stop");

    visit_in_state(session, EVENT_THREAD_AT_END, STATE_EXITING);
    run_in_sequence(session, EVENT_END, STATE_EXITING);
    run_in_sequence(session, EVENT_ERROR, STATE_FAILED);
    reader_finish(&session->reader);
    output_flush(&session->output);
    stream_write_backlog(session->output.stream);
    phase_done(phases, "ran the end probes");

    report_failures(session);
    bool command_failed = !was_interrupted && child_report_failure(&session->child, session->diagnostics);
    bool had_errors = CONTROL->errors && !session->output.hide_faults;
    if (run_state() != STATE_FAILED && !session->output.stream->error)
        report_silence(&session->silence);
    return !command_failed && !had_errors && run_state() != STATE_FAILED;
}

/* Runs with the heap mapped and the command held. */
static bool arm_and_run(struct session *session, struct phase_clock *phases) {
    fill_settings(session);
    session->store = (struct store){.program = session->program, .before_merge = drain_ring, .data = session};
    bool is_armed = arm_probes(session, phases);
    spinner_stop();
    if (!is_armed)
        return false;
    phase_done(phases, "armed the probes");

    signals_catch();
    session->flight = (struct flight){&session->output, total_losses, session};
    flight_open(&session->flight);
    stream_start(session->output.stream);
    slow_reader_open(&session->slow_reader, &session->reader);
    if (session->run_options->on_armed)
        session->run_options->on_armed(session->diagnostics, session->run_options);
    set_record_receiver(take_interpreted_record, session);
    bool succeeded = procfs_open(&session->procfs, session->arena, session->diagnostics, session->program) &&
                     run_script(session, phases);
    procfs_close(&session->procfs);
    set_record_receiver(NULL, NULL);

    progress_note("removing probes");
    spinner_start();
    detach_program(session->attachments);
    spinner_stop();
    phase_done(phases, "detached");
    finish_commands(session);
    if (session->output.symbols && session->options->verbosity)
        symbols_explain(session->output.symbols, session->diagnostics->stream);
    report_session_losses(session);
    succeeded = flight_close(&session->flight) && succeeded;
    slow_reader_close(&session->slow_reader);
    signals_restore();
    return succeeded;
}

bool run_session(struct arena *arena, struct diagnostics *diagnostics, const struct program *program,
                 const struct options *options, const struct run_options *run_options) {
    struct session *session = arena_new(arena, struct session);
    session->arena = session->output.arena = arena;
    session->diagnostics = session->output.diagnostics = diagnostics;
    session->program = session->output.program = program;
    session->options = options;
    session->run_options = run_options;
    session->output.stream = run_options->output;
    session->output.json = run_options->json;
    session->output.encoder = run_options->encoder;
    session->output.hide_faults = options->suppress_handler_errors;
    session->output.repeat_warnings = options->verbosity >= 2;
    session->reader = (struct reader){.output = &session->output, .most_backlog = SIZE_MAX};

    struct phase_clock phases = phase_clock_start(diagnostics->stream, options->verbosity);
    unsigned errors_before = diagnostics->errors;
    bool succeeded =
        open_channels(session) &&
        (!options->command || child_fork(&session->child, arena, diagnostics, options->command)) &&
        open_observers(session) && arm_and_run(session, &phases);

    child_cancel(&session->child);
    server_close(&session->observers.server);
    symbols_close(session->output.symbols);
    executor_close(&session->executor);
    ring_close(&session->ring);
    growth_close();
    if (session->maps.heap)
        maps_close(&session->maps);
    return succeeded && diagnostics->errors == errors_before;
}
