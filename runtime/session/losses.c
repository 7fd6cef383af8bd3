#include "runtime/session/losses.h"

#include "runtime/optional/jansson.h"

#include <inttypes.h>

/* Each reads "<count> <thing>s <fate>; <advice>". */
static const struct loss_wording {
    const char *name; /* in JSON and metrics */
    const char *thing, *fate, *advice;
} wordings[SESSION_LOSS_COUNT] = {
    [LOSS_NO_SLOT] = {"no_slot", "hit", "skipped because too many handlers were under way on one CPU",
                      "probe fewer sites, or shorten the handlers"},
    [LOSS_LOCK_TIMEOUT] = {"lock_timeout", "hit",
                           "skipped because another CPU held the script's globals for too long",
                           "shorten the handlers, or raise -D MAXTRYLOCK"},
    [LOSS_LOCK_NESTED] =
        {"lock_nested", "hit", "skipped on interrupting a handler that held the same globals",
         "read kernel strings before the first use of a global, or use globals of their own"},
    [LOSS_NO_MEMORY] = {"no_memory", "hit", "skipped because arrays grew faster than memory could be added",
                        "use fewer keys, or delete those that are done with"},
    [LOSS_SEMAPHORE] = {"semaphores", "semaphore", "not raised in a new process, whose mark will not fire",
                        "start the process first"},
    [LOSS_NO_OWNER] = {"no_owner", "hit", "left out because the kernel does not say which cgroup they served",
                       "that is so for interrupts, flushes of a disk's cache, and packets without a socket"},
    [LOSS_ENTRY_VALUES] = {"entry_values", "return", "skipped for lack of room for values saved at entry",
                           "leave -D KRETACTIVE out, or raise -D MAXMEMORY"},
    [LOSS_RING_FULL] = {"buffer_full", "output record", "lost because the buffer was full",
                        "print less, write to a file with -o, or enlarge the buffer with -s"},
    [LOSS_CUT_STRING] = {"cut_strings", "string", "cut short", "raise -D MAXSTRINGLEN"},
    [LOSS_CUT_STACK] = {"cut_backtraces", "backtrace", "cut short", "raise -D MAXBACKTRACE"},
    [LOSS_USER_MEMORY] = {"user_memory", "value", "replaced because user memory was unreadable",
                          "if its page was not yet resident, read it in the .return probe"},
    [LOSS_DEEP_STACK] = {"deep_backtraces", "backtrace", "cut short at the greatest depth",
                         "that is 127 frames in the kernel, and 1000 in a program"},
    [LOSS_BROKEN_STACK] =
        {"broken_backtraces", "backtrace", "cut short where the caller could not be found",
         "the code has neither unwind tables nor frame pointers, or its stack could not be read"},
    [LOSS_32BIT_STACK] = {"arm32_backtraces", "backtrace",
                          "cut short after one frame in a 32-bit Arm program",
                          "tapster does not read the unwind tables of such programs (.ARM.exidx)"},
    [LOSS_TORN_STACK] = {"torn_backtraces", "backtrace", "torn in Python or Ruby",
                         "the interpreter was changing the stack, or it was not in memory"},
    [LOSS_EARLY_LOOKUP] = {"early_backtraces", "backtrace", "cut short in a file that was not read yet",
                           "name the file with -d"},
    [LOSS_LATE_NAME] = {"late_names", "hit",
                        "ended early for want of a name or a frame from a file not read yet",
                        "name the file with -d"},
    [LOSS_AMBIGUOUS_ADDRESS] = {"ambiguous_addresses", "look-up",
                                "failed because processes have different files at that address",
                                "look it up in the probe that got it, or use stack_trace()"},
    [LOSS_FILE_TABLE] = {"file_tables", "symbol or unwind table", "left out for lack of room",
                         "trace fewer programs"},
    [LOSS_NO_DESCRIPTOR] = {"no_descriptor", "file",
                            "not read for names and unwind tables because tapster ran out of descriptors",
                            "raise ulimit -Hn"},
    [LOSS_KERNEL_NESTED] =
        {"kernel_nested", "hit", "skipped by the kernel because a BPF program was running on the same CPU",
         "avoid probing code that interrupts or handlers themselves run; if a task was preempted "
         "in a handler, use kprobe.function"},
    [LOSS_KERNEL_RETURNS] = {"kernel_returns", "return",
                             "missed by the kernel because too many calls were under way",
                             "probe the return of a function that sleeps less, or nests less than 64 deep"},
    [LOSS_INCOMPLETE_OUTPUT] = {"incomplete_output", "hit",
                                "printed only in part because the buffer was full",
                                "enlarge the buffer with -s"},
    [LOSS_SAMPLING_PAUSES] =
        {"sampling_pauses", "pause", "in sampling, as the kernel throttled an event or shared its counter",
         "sample less often or fewer events, or raise kernel.perf_event_max_sample_rate"},
    [LOSS_SAMPLING_GAPS] = {"sampling_gaps", "gap", "in sampling, as a CPU came online",
                            "its events were opened a moment later"},
    [LOSS_UNSAMPLED_CPUS] = {"unsampled_cpus", "CPU", "not sampled since coming online",
                             "start the run again"},
    [LOSS_TIMER_TICKS] = {"timer_ticks", "timer tick", "left out because the timer fell behind",
                          "use a longer interval, or print less"},
    [LOSS_COMMANDS] = {"commands", "system() command", "not run", "call system() less often"},
    [LOSS_SUPPRESSED_ERRORS] = {"suppressed_errors", "handler error", "suppressed",
                                "run without --suppress-handler-errors to see the first"},
    [LOSS_ERROR_MESSAGES] = {"error_messages", "error message", "lost because the buffer was full",
                             "enlarge the buffer with -s"},
};

static const char *advice_for(const uint64_t counts[SESSION_LOSS_COUNT], size_t loss) {
    return loss == LOSS_BROKEN_STACK && counts[LOSS_NO_DESCRIPTOR]
               ? "the likely cause is the files that were not read"
               : wordings[loss].advice;
}

void report_losses(const struct diagnostics *diagnostics, const uint64_t counts[SESSION_LOSS_COUNT]) {
    struct diagnostics never_hidden = {.stream = diagnostics->stream, .has_colour = diagnostics->has_colour};
    for (size_t loss = 0; loss < SESSION_LOSS_COUNT; loss++)
        if (counts[loss])
            report_warning(&never_hidden, (struct location){0}, "%" PRIu64 " %s%s %s; %s", counts[loss],
                           wordings[loss].thing, counts[loss] == 1 ? "" : "s", wordings[loss].fate,
                           advice_for(counts, loss));
}

const char *loss_name(size_t loss) {
    return wordings[loss].name;
}

void write_json_losses(struct json_lines *json, const uint64_t counts[SESSION_LOSS_COUNT]) {
    json_t *causes = jansson.json_object();
    for (size_t loss = 0; loss < SESSION_LOSS_COUNT; loss++)
        jansson.json_object_set_new(causes, loss_name(loss), jansson.json_integer((json_int_t)counts[loss]));
    json_lines_write(json, jansson.json_pack("{ss so}", "type", "losses", "counts", causes));
}
