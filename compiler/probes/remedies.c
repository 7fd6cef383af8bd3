/* Newcomers often know the right name, but not which family of probe points it belongs to, or they write
 * the family as another tracer does. */
#include "compiler/probes/remedies.h"

#include "compiler/probes/point_text.h"
#include "compiler/probes/registry.h"
#include "compiler/target/kernel.h"

#include <fnmatch.h>
#include <string.h>

/* The patterns are those of the shell, with ksh's @(this|that). */
static const struct {
    const char *pattern, *advice;
} remedies[] = {
    {"@(BEGIN|Begin|start|main)", "probe begin runs at the start"},
    {"@(END|End|exit|stop|finish)", "probe end runs at the end; syscall.exit_group sees a process exit"},
    {"kernel.trace.@(return|call)", "a tracepoint is one moment, and has no entry or return"},
    {"@(syscall|vfs|*function).?(*.)@(exit|ret|leave)", "write .return for the end of a call"},
    {"@(syscall|vfs|*function).?(*.)@(entry|enter)",
     "a probe is at the start of a call unless it says .return"},
    {"@(kretprobe|fexit)*", "write kernel.function(\"NAME\").return"},
    {"@(kprobe|kfunc|fentry|kernel)", "write kernel.function(\"NAME\")"},
    {"?(kernel.)tracepoint*", "write kernel.trace(\"NAME\")"},
    {"@(uprobe*|uretprobe*|process)", "write process(\"PATH\").function(\"NAME\")"},
    {"usdt*", "write process(\"PATH\").mark(\"NAME\")"},
    {"function", "write kernel.function(\"NAME\") or process(\"PATH\").function(\"NAME\")"},
    {"syscall?(s)", "write syscall.NAME, or syscall.* for all of them"},
    {"?(perf.)@(cycles|instructions)",
     "perf's events are written like perf.hw.cpu_cycles; -l 'perf.**' lists them"},
    {"profile*", "timer.profile samples every CPU"},
    {"@(timer|interval*|tick*|timer.@(second|milli|micro|min)*)",
     "write timer.s(N), timer.ms(N) or timer.us(N)"},
};

static const char library_functions[] =
    "@(malloc|calloc|realloc|free|fopen|fclose|fread|fwrite|printf|puts|"
    "sleep|usleep|system|popen|opendir|getaddrinfo|gethostbyname|pthread_*)";

static bool is_system_call(struct probe_context *context, const char *name) {
    const char *point = arena_printf(context->arena, "syscall.%s", name);
    string_list patterns = syscall_provider.list_patterns(context, "syscall");
    vector_each (pattern, &patterns)
        if (strcmp(*pattern, point) == 0)
            return true;
    return false;
}

/* The kernel names, or once named, a system call's functions and tracepoints with one of these prefixes. */
static const char *without_syscall_prefix(const char *name) {
    static const char *const prefixes[] = {"sys_enter_", "sys_exit_", "sys_", "SyS_", "SYSC_", "compat_sys_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

const char *remedy_for_event_name(struct probe_context *context, const char *name) {
    struct arena *arena = context->arena;
    if (has_wildcard(name))
        return NULL;
    const char *call = without_syscall_prefix(name);
    if (is_system_call(context, call))
        return arena_printf(arena, "%s is a system call: write syscall.%s%s", call, call,
                            fnmatch("sys_exit_*", name, 0) == 0 ? ".return" : "");
    if (fnmatch(library_functions, name, FNM_EXTMATCH) == 0)
        return arena_printf(arena,
                            "%s is a function of the C library: with -c or -x, write "
                            "process.library(\"libc.so*\").function(\"%s\")",
                            name, name);
    struct image *kernel = target_kernel(context->target);
    tracepoint_list tracepoints = {0};
    btf_find_tracepoints(kernel, name, &tracepoints);
    if (tracepoints.count)
        return arena_printf(arena, "%s is a tracepoint: write kernel.trace(\"%s\")", name, name);
    if (btf_function_id(kernel, name))
        return arena_printf(arena, "%s is a kernel function: write kernel.function(\"%s\")", name, name);
    return NULL;
}

const char *remedy_for_point(struct probe_context *context, const struct probe_point *point,
                             const char *dotted_name) {
    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if (fnmatch(remedies[i].pattern, dotted_name, FNM_EXTMATCH) == 0)
            return remedies[i].advice;
    const struct component *last = &vector_last(&point->components);
    if (last->argument)
        return NULL;
    if (fnmatch("process.!(*.*)", dotted_name, FNM_EXTMATCH) == 0 && point->components.items[0].argument &&
        strcmp(last->name, "main") == 0)
        return "a function's name is an argument, as in process(\"PATH\").function(\"main\")";
    bool may_end_in_name =
        fnmatch("?(syscall.|kernel.?(function.|trace.)|kprobe.)+([a-z0-9_])", dotted_name, FNM_EXTMATCH) == 0;
    return may_end_in_name ? remedy_for_event_name(context, last->name) : NULL;
}
