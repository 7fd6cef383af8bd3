/* SystemTap's probe points that tapster cannot offer. They have no sites, so the error gives the reason, and
 * a script that marks them with ? or ! goes on without them. The manual lists the reasons too. */
#include "compiler/probes/registry.h"
#include "compiler/syntax/print.h"

#include <fnmatch.h>
#include <string.h>

/* A row stands for every PREFIX.ENDING. The items of both lists are separated by spaces. */
struct unavailable {
    const char *prefixes, *endings;
    const char *why;
};

#define SYSCALL_FAMILIES "syscall nd_syscall tp_syscall dw_syscall nd1_syscall nd2_syscall"
#define IS_GONE "no supported kernel has its function"

static const struct unavailable rows[] = {
    {"generic.fop", "read readv aio_read", IS_GONE "; use generic.fop.read_iter"},
    {"generic.fop", "write writev aio_write", IS_GONE "; use generic.fop.write_iter"},
    {"generic.fop", "sendfile", IS_GONE "; use generic.fop.splice_read"},
    {"vfs", "block_sync_page", IS_GONE},
    {"scsi.ioentry", "sd sr", IS_GONE "; use scsi.ioentry"},
    {SYSCALL_FAMILIES, "compat_rt_sigprocmask pipe32 sysctl32",
     IS_GONE "; the probe without compat_ or 32 in its name sees 32-bit callers too"},
    {SYSCALL_FAMILIES, "compat_pselect7 gethostname pselect7 timerfd tux vm86_warning",
     "no supported kernel has this system call"},
    {"kernel", "mark(S) mark(S).format(S)", "no supported kernel has markers; use kernel.trace"},
    {"process(S) process(N)", "insn insn.block", "it steps through the process, and tapster only observes"},
    {"netfilter", "hook(S).pf(S) hook(S).pf(S).priority(S) pf(S).hook(S) pf(S).hook(S).priority(S)",
     "it adds a hook to the firewall, and tapster only observes; use netfilter.ip.pre_routing or another "
     "alias "
     "of netfilter.ip"},
    {"module(S)",
     "function(N) function(N).call function(N).exported function(N).return.maxactive(N) statement(N) "
     "statement(N).nearest",
     "a module's file has no fixed addresses; name the function or the line, or use "
     "kernel.statement(ADDRESS).absolute"},
    {"java(S) java(N)", "class(S).method(S)", "it needs SystemTap's helper inside the JVM"},
    {"python2", "module(S).function(S) module(S).function(S).call",
     "it needs SystemTap's helper inside Python 2; use python.function.entry"},
    {"stap",
     "cache_add_mod cache_add_nss cache_add_src cache_clean cache_get pass0 pass0.end pass1a pass1b "
     "pass1.end pass2 "
     "pass2.end pass3 pass3.end pass4 pass4.end pass5 pass5.end pass6 pass6.end system system.spawn",
     "it is about SystemTap's own translator"},
    {"staprun", "insert_module remove_module send_control_message", "it is about SystemTap's own loader"},
    {"stapio", "receive_control_message", "it is about SystemTap's own loader"},
};

static string_list items_of(struct arena *arena, const char *list) {
    string_list items = {0};
    for (char *rest = arena_strdup(arena, list); rest;)
        vector_push(arena, &items, strsep(&rest, " "));
    return items;
}

/* Returns the row's patterns whose first name matches `first`, each with and without .return. */
static string_list patterns_of(struct arena *arena, const struct unavailable *row, const char *first) {
    string_list patterns = {0};
    string_list prefixes = items_of(arena, row->prefixes);
    vector_each (prefix, &prefixes) {
        if (fnmatch(first, arena_strndup(arena, *prefix, strcspn(*prefix, ".(")), 0) != 0)
            continue;
        string_list endings = items_of(arena, row->endings);
        vector_each (ending, &endings) {
            vector_push(arena, &patterns, arena_printf(arena, "%s.%s", *prefix, *ending));
            vector_push(arena, &patterns, arena_printf(arena, "%s.%s.return", *prefix, *ending));
        }
    }
    return patterns;
}

static string_list list_unavailable(struct probe_context *context, const char *first) {
    string_list all = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        string_list patterns = patterns_of(context->arena, &rows[i], first);
        vector_each (pattern, &patterns)
            vector_push(context->arena, &all, *pattern);
    }
    return all;
}

static const char *pattern_of_point(struct arena *arena, const struct probe_point *point) {
    const char *pattern = "";
    vector_each (component, &point->components) {
        const struct node *argument = component->argument;
        pattern = arena_printf(arena, "%s%s%s%s", pattern, *pattern ? "." : "", component->name,
                               !argument                       ? ""
                               : argument->kind == NODE_STRING ? "(S)"
                                                               : "(N)");
    }
    return pattern;
}

static void explain_unavailable(struct probe_context *context, struct resolution *resolution) {
    struct arena *arena = context->arena;
    const struct probe_point *point = resolution->point;
    const char *wanted = pattern_of_point(arena, point);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        string_list patterns = patterns_of(arena, &rows[i], point->components.items[0].name);
        vector_each (pattern, &patterns)
            if (strcmp(*pattern, wanted) == 0)
                resolution->why = arena_printf(arena, "%s is not available: %s",
                                               probe_point_text(arena, point), rows[i].why);
    }
}

const struct provider unavailable_provider = {
    .list_patterns = list_unavailable,
    .resolve = explain_unavailable,
    .only_refuses = true,
};
