/* --doctor arms a probe of each kind just as a script would, so its findings hold for real scripts. Each run
 * ends in its begin probe, before any other handler can fire. */
#include "compiler/base/own_program.h"
#include "compiler/compile.h"
#include "compiler/front_end.h"
#include "compiler/probes/kernel_site.h"
#include "compiler/target/debug_info.h"
#include "compiler/target/kernel.h"
#include "compiler/target/root.h"
#include "runtime/attach/attach.h"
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

/* Something that a script may need of this system. */
struct need {
    const char *subject;
    const char *cost; /* what is lost without it */
    const char *remedy;
};

struct trial {
    struct need need; /* its remedy is for a kernel that lacks this, not for one that denies it */
    const char *point;
    enum event_kind kind; /* if set, the point must resolve to this kind of event */
};

static const struct trial trials[] = {
    {{"tracepoints", "kernel.trace and most of the library's probes do not work",
      "boot a kernel with CONFIG_BPF_EVENTS=y"},
     .point = "kernel.trace(\"sched_process_fork\")"},
    {{"system calls", "syscall probes do not work", "boot a kernel with CONFIG_FTRACE_SYSCALLS=y"},
     .point = "syscall.getsid"},
    {{"kernel functions by fentry", "kernel.function uses kprobes, if there are any, and each hit costs more",
      "it takes CONFIG_FUNCTION_TRACER=y, and a policy that allows it"},
     "kernel.function(\"vfs_truncate\")",
     EVENT_FENTRY},
    {{"kernel functions by kprobes",
      "statements and inlined functions cannot be probed, and wide wildcards are slow to arm",
      "boot a kernel with CONFIG_KPROBE_EVENTS=y"},
     "kprobe.function(\"vfs_truncate\")",
     EVENT_KPROBE},
    {{"user-space functions", "process(...).function, .statement and .mark do not work",
      "boot a kernel with CONFIG_UPROBE_EVENTS=y"},
     .point = "process(@1).function(\"getsid\")"},
    {{"CPU sampling", "timer.profile and the CPU profiles do not work",
      "boot a kernel with CONFIG_PERF_EVENTS=y"},
     .point = "timer.profile"},
    {{"hardware counters", "perf.hw probes do not work; timer.profile does not need them",
      "a virtual machine must be given the PMU"},
     .point = "perf.hw.cpu_cycles"},
};

/* `problem` is NULL if there is none. */
static bool print_finding(struct need need, const char *problem) {
    printf("%-4s %s%s%s\n", problem ? "no" : "yes", need.subject, problem ? ": " : "",
           problem ? problem : "");
    if (problem && need.cost)
        printf("     cost: %s\n", need.cost);
    if (problem && need.remedy)
        printf("     remedy: %s\n", need.remedy);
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
    options.cgroup = (struct target_cgroup){0};
    use_root(NULL);
    options.last_pass = 0;
    options.may_preempt = NULL;    /* or the compiler could use kprobes instead of fentry */
    options.denies_kprobes = NULL; /* or it could use fentry instead of kprobes */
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
    if (setjmp(on_stop)) /* there is no BTF, which was reported already */
        return;
    struct target *target = target_open(invocation->arena, &quiet, &invocation->line->options);
    print_finding((struct need){"many kprobes in one link",
                                "a wide wildcard takes much longer to arm and to remove",
                                "boot a kernel with CONFIG_FPROBE=y"},
                  kernel_has_kprobe_batches(target) ? NULL : "this kernel lacks kprobe_multi");
    print_finding(
        (struct need){"kernel symbols", "split functions and functions that share a name cannot be probed",
                      "run as root or with CAP_SYSLOG, with the sysctl kernel.kptr_restrict below 2"},
        target_symbol_address(target, "schedule") ? NULL : "addresses are hidden");
    print_finding(
        (struct need){"the kernel's configuration",
                      "timer.jiffies does not work, and a script's tests of CONFIG_* find nothing set",
                      "make /boot or /proc/config.gz visible"},
        *target_config(target, "CONFIG_HZ") ? NULL : "it is not to be found");
    print_finding((struct need){"kernel locals, lines and inlined functions",
                                "only whole functions can be probed, with their parameters and results",
                                kernel_debug_package_hint(target)},
                  image_has_dwarf(target_kernel(target)) ? NULL : "the kernel's DWARF is not installed");
}

/* Features that scripts can do without, at some cost. */
static void examine_extras(void) {
    print_finding(
        (struct need){"reading kernel memory", "stacks, kprobes and most $variables do not work", NULL},
        kernel_lockdown());
    print_finding((struct need){"many uprobes in one link",
                                "each user-space site takes tens of milliseconds to remove", NULL},
                  kernel_has_uprobe_links() ? NULL : "this kernel lacks uprobe_multi");
    print_finding(
        (struct need){
            "paging in the strings of system calls",
            "a string that is in neither memory nor the page cache cannot be read, and is counted as lost",
            NULL},
        kernel_has_sleepable_tracepoints() ? NULL : "this kernel's tracepoints may not sleep");
}

static void examine_libraries(const struct invocation *invocation) {
    const struct optional_library *const libraries[] = {&libedit_library, &jansson_library,
                                                        &microhttpd_library, &debuginfod_library};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        bool is_there = load_library(libraries[i], &(struct diagnostics){0});
        const char *remedy = library_remedy(invocation->arena, libraries[i]);
        print_finding((struct need){libraries[i]->purpose, NULL, remedy},
                      is_there ? NULL : "a library is missing");
    }
}

bool examine_system(const struct invocation *invocation) {
    struct utsname system;
    uname(&system);
    printf("Linux %s on %s, as user %u\n", system.release, system.machine, geteuid());
    const char *little_runs = "only scripts with begin, end and timer probes can run";
    bool can_trace = print_finding((struct need){"privileges and BTF", little_runs, NULL}, kernel_obstacle());
    const char *missing = can_trace ? missing_kernel_feature(NULL) : NULL;
    if (missing)
        print_finding((struct need){"a recent kernel", "most scripts with kernel probes cannot run",
                                    "boot Linux 6.1 or later, or a kernel with its BPF features"},
                      arena_printf(invocation->arena, "this one lacks %s", missing));
    bool any_works = false;
    for (const struct trial *trial = trials; can_trace && trial < trials + COUNT_OF(trials); trial++) {
        fflush(stdout);
        struct need need = trial->need;
        if (missing || !is_unrestricted()) /* then the problem says what to do */
            need.remedy = NULL;
        any_works |= print_finding(need, try_probe(invocation, trial));
    }
    if (can_trace)
        examine_extras();
    examine_symbols(invocation);
    examine_libraries(invocation);
    return any_works;
}
