/* The kernel skips an fentry program only while that same program is running on the CPU. It skips a kprobe's
 * program while the program of any kprobe or perf event is running there, which happens when an interrupt
 * calls the probed function. So a kprobe loses nothing if only tasks call the function, or if the script has
 * no other kprobes or perf events.
 *
 * The kernel does not record which functions interrupts call, so we guess from names and parameter types. A
 * wrong guess loses hits, which are counted as lost. */
#include "compiler/probes/interrupts.h"

#include "compiler/probes/point_text.h"

#include <fnmatch.h>
#include <string.h>

static bool matches_any(const char *const *patterns, const char *name) {
    for (; name && *patterns; patterns++)
        if (fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}

bool only_tasks_pass(const char *type_name) {
    static const char *const types[] = {"struct file*",         "struct filename*",       "struct path*",
                                        "struct dentry*",       "struct iov_iter*",       "struct msghdr*",
                                        "struct linux_binprm*", "struct socket*",         "struct svc_rqst*",
                                        "struct vm_fault*",     "struct vm_area_struct*", NULL};
    for (const char *const *type = types; *type; type++)
        if (strcmp(type_name, *type) == 0)
            return true;
    return false;
}

static bool only_tasks_call(const struct kernel_place *place) {
    static const char *const functions[] = {"__*_sys_*",    "do_sys_*", "__sys_*", "ksys_*",
                                            "vfs_*",        "do_futex", "do_exit", "mutex_*",
                                            "kernel_clone", "nfs*",     "rpc_*",   NULL};
    static const char *const exceptions[] = {"fput", "rpc_wake_up*", NULL};
    bool has_sign = matches_any(functions, place->function);
    struct prototype prototype = btf_function_prototype(place->image, place->btf_id);
    vector_each (parameter, &prototype.parameters)
        has_sign |= only_tasks_pass(ctype_name(parameter->type));
    return has_sign && !matches_any(exceptions, place->function);
}

/* Whether the point may put a kprobe or a perf event on anything but `function`. Any alias is assumed to. */
static bool is_rival(const struct probe_point *point, const char *function) {
    static const char *const harmless[] = {"begin", "end",    "error", "never",      "oneshot",
                                           "timer", "procfs", "input", "prometheus", NULL};
    static const char *const in_kernel[] = {"kernel", "module", "kprobe", NULL};
    const char *family = point->components.items[0].name;
    if (strcmp(family, "process") == 0)
        return point_component(point, "syscall");
    if (!matches_any(in_kernel, family))
        return !matches_any(harmless, family) || point_component(point, "profile");
    const char *tracepoint = point_string(point, "trace"), *named = point_string(point, "function");
    if (tracepoint) /* perf events may serve the tracepoints of system calls */
        return has_wildcard(tracepoint) || strstr(tracepoint, "sys_e");
    return !named || strcmp(named, function) != 0;
}

static bool has_rivals(const struct script *script, const char *function) {
    vector_each (probe, &script->probes)
        vector_each (point, &(*probe)->points)
            if (is_rival(*point, function))
                return true;
    return false;
}

bool kprobe_may_miss_interrupts(const struct probe_context *context, const struct kernel_place *place) {
    return !only_tasks_call(place) && (!context->script || has_rivals(context->script, place->function));
}
