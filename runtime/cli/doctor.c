/* --doctor arms a probe of each kind, as a script would, so that what it says is what a script will meet.
 * The run ends in its begin probe, before any other handler can fire. */
#include "compiler/base/own_program.h"
#include "compiler/compile.h"
#include "compiler/front_end.h"
#include "compiler/target/debug_info.h"
#include "compiler/target/kernel.h"
#include "runtime/cli/actions.h"
#include "runtime/kernel/features.h"
#include "runtime/load/support.h"
#include "runtime/optional/debuginfod.h"
#include "runtime/optional/jansson.h"
#include "runtime/optional/libedit.h"
#include "runtime/optional/microhttpd.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    SMALL_RING_SIZE = 1 << 16
};

struct trial {
    const char *subject, *point;
    const char *remedy;
    enum event_kind kind; /* if set, the point must be served in this way */
};

static const struct trial trials[] = {
    {"tracepoints", "kernel.trace(\"sched_process_fork\")",
     .remedy = "boot a kernel with CONFIG_BPF_EVENTS=y"},
    {"system calls", "syscall.getsid", .remedy = "boot a kernel with CONFIG_FTRACE_SYSCALLS=y"},
    {"kernel functions by fentry", "kernel.function(\"vfs_truncate\")",
     "it takes CONFIG_FUNCTION_TRACER=y, and a policy that allows it; kprobes and tracepoints can stand in",
     EVENT_FENTRY},
    {"kernel functions by kprobes", "kprobe.function(\"vfs_truncate\")",
     "wide wildcards and statements need a kernel with CONFIG_KPROBE_EVENTS=y", EVENT_KPROBE},
    {"user-space functions", "process(@1).function(\"getsid\")",
     .remedy = "boot a kernel with CONFIG_UPROBE_EVENTS=y"},
    {"CPU sampling", "timer.profile", .remedy = "boot a kernel with CONFIG_PERF_EVENTS=y"},
    {"hardware counters", "perf.hw.cpu_cycles",
     .remedy = "a virtual machine must be given the PMU; timer.profile works without it"},
};

/* `problem` is NULL if there is none. */
static bool print_finding(const char *subject, const char *problem, const char *remedy) {
    printf("%-4s %s%s%s\n", problem ? "no" : "yes", subject, problem ? ": " : "", problem ? problem : "");
    if (problem && remedy)
        printf("     %s\n", remedy);
    return !problem;
}

struct first_error {
    struct arena *arena;
    const char *message;
};

static void keep_first_error(void *listener, const char *severity, struct location location,
                             const char *message) {
    struct first_error *first = listener;
    (void)location;
    if (!first->message && strcmp(severity, "note") != 0)
        first->message = arena_strdup(first->arena, message);
}

static bool has_hook(const struct program *program, enum event_kind kind) {
    vector_each (hook, &program->hooks)
        if (hook->event.kind == kind)
            return true;
    return false;
}

/* Returns what went wrong, or NULL. */
static const char *try_probe(const struct invocation *invocation, const struct trial *trial) {
    struct arena scratch = {0};
    struct first_error first = {.arena = invocation->arena};
    struct diagnostics diagnostics = {.listen = keep_first_error, .listener = &first};
    struct options options = invocation->line->options;
    Dl_info libc = {.dli_fname = OWN_PROGRAM_PATH};
    if (!is_statically_linked())
        dladdr((void *)getsid, &libc);
    options.command = NULL;
    options.last_pass = 0;
    options.may_preempt = NULL; /* or kprobes would stand in for fentry */
    options.arguments = (string_list){&libc.dli_fname, strchr(trial->point, '@') != NULL, 0};

    const char *text = arena_printf(&scratch, "probe begin { exit() } probe %s { print(1) }", trial->point);
    const struct program *program =
        compile(&scratch, &diagnostics, &options, source_of_text(&scratch, "<doctor>", text), NULL);
    struct run_options run = {.output = arena_new(&scratch, struct stream), .ring_size = SMALL_RING_SIZE};
    if (program && trial->kind && !has_hook(program, trial->kind))
        first.message = "this kernel does not offer that";
    else if (program && stream_open(run.output, &diagnostics))
        run_session(&scratch, &diagnostics, program, &options, &run);
    stream_close(run.output, &diagnostics);
    arena_free(&scratch);
    return first.message;
}

static void examine_symbols(const struct invocation *invocation) {
    struct diagnostics quiet = {0};
    jmp_buf on_stop;
    quiet.on_stop = &on_stop;
    if (setjmp(on_stop)) /* there is no BTF, which has been said */
        return;
    struct target *target = target_open(invocation->arena, &quiet, &invocation->line->options);
    print_finding("kernel symbols", target_symbol_address(target, "schedule") ? NULL : "addresses are hidden",
                  "run as root, with the sysctl kernel.kptr_restrict below 2");
    print_finding("kernel locals, lines and inlined functions",
                  image_has_dwarf(target_kernel(target)) ? NULL : "the kernel's DWARF is not installed",
                  kernel_debug_package_hint(target));
}

static void examine_libraries(const struct invocation *invocation) {
    const struct optional_library *const libraries[] = {&libedit_library, &jansson_library,
                                                        &microhttpd_library, &debuginfod_library};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        bool is_there = load_library(libraries[i], &(struct diagnostics){0});
        print_finding(libraries[i]->purpose, is_there ? NULL : "a library is missing",
                      library_remedy(invocation->arena, libraries[i]));
    }
}

bool examine_system(const struct invocation *invocation) {
    struct utsname system;
    uname(&system);
    printf("Linux %s on %s, as user %u\n", system.release, system.machine, geteuid());
    bool can_trace = print_finding("privileges and BTF", kernel_obstacle(),
                                   "until then, only scripts with begin, end and timer probes can run");
    const char *missing = can_trace ? missing_kernel_feature(NULL) : NULL;
    if (missing)
        print_finding("a recent kernel", arena_printf(invocation->arena, "this one lacks %s", missing),
                      "boot Linux 6.1 or later");
    bool any_works = false;
    for (const struct trial *trial = trials; can_trace && trial < trials + COUNT_OF(trials); trial++) {
        fflush(stdout);
        any_works |=
            print_finding(trial->subject, try_probe(invocation, trial), missing ? NULL : trial->remedy);
    }
    examine_symbols(invocation);
    examine_libraries(invocation);
    return any_works;
}
