/* What the kinds of attachment share. Each kind is one file, and one row of the table in groups.c. */
#pragma once

#include "compiler/base/dictionary.h"
#include "runtime/attach/misses.h"
#include "runtime/load/load.h"

#include <pthread.h>

/* A descriptor that keeps hooks attached: one, or many for a kprobe_multi or uprobe_multi link. */
struct link {
    int fd; /* -1 once its off switch has closed it */
    enum event_kind kind;
    struct off_switch off_switch;
    bool is_session;
};

typedef VECTOR(struct group *) group_list;

struct attachments {
    struct arena arena;
    group_list groups;
    bool is_loading, has_loader;
    pthread_t loader;
    VECTOR(struct link) links;
    size_t switchable_count; /* of links that have an off switch */
    VECTOR(int) programs;
    struct sampling *sampling; /* NULL until a hook samples */
    VECTOR(struct armed_timer {
        const struct hook *hook;
        int program_fd;
        size_t link; /* index into `links` */
        uint64_t opened_ns;
    })
    task_timers;
    unsigned return_batch_count;
    bool has_return_pools;
    struct dictionary module_types; /* descriptors of BTF, as int *, by module */
    /* The functions that ftrace can reach. They are read once a kprobe_multi link fails. */
    struct dictionary traceable;
    /* Addresses of parts of split functions that must not be probed, as the probe that hands over to them
     * failed. */
    VECTOR(uint64_t) barred_parts;
    struct diagnostics *diagnostics;
    int (*stop_requests)(void);
    struct target *target;
    const struct maps *maps;
    enum {
        ROUTE_UNDECIDED,
        ROUTE_RAW,
        ROUTE_PERF
    } syscall_route; /* see syscall_events.c */
};

typedef VECTOR(const struct hook *) hook_list;

/* Failures are negative errno values. */
typedef VECTOR(struct failure {
    const struct hook *hook;
    int error;
}) failure_list;

/* Hooks that share one loaded program. A "batch" is a group attached through kprobe_multi or uprobe_multi. */
struct group {
    hook_list hooks;
    const struct attacher *attacher;
    bool is_batch;
    bool is_diverted;              /* see attacher.divert */
    struct group *session_returns; /* the group whose hooks this one serves too (sessions.h), or NULL */
    bool is_in_session;            /* another group serves these hooks */
    struct bytecode code;
    struct load_request request;
    bool is_prepared; /* if not, `fd` says why */
    int fd;           /* of the program, or a negative errno value */
};

struct attacher {
    struct load_request request;
    /* Whether the kernel runs the newest link on an event first. */
    bool newest_first;
    /* If set, may change the code and the request for a better way to attach, and returns whether it did.
     * If `attach_diverted` then returns false, the hook is loaded and attached in the usual way. */
    bool (*divert)(struct attachments *attachments, const struct hook *hook, struct bytecode *code,
                   struct load_request *request);
    bool (*attach_diverted)(struct attachments *attachments, const struct hook *hook, int program_fd);
    /* If set, returns the code to load instead of the hook's own. */
    struct bytecode (*adapt)(struct arena *arena, const struct bytecode *bytecode);
    /* If set, completes the request for one hook. */
    int (*prepare)(struct attachments *attachments, const struct hook *hook, struct load_request *request);
    int (*attach)(struct attachments *attachments, const struct hook *hook, int program_fd);
    /* If set, returns whether the hook is attached in a batch: one kprobe_multi or uprobe_multi link for many
     * hooks, whose program is loaded for `batch_type`. */
    bool (*is_batched)(const struct hook *hook);
    int batch_type;
    void (*attach_batch)(struct attachments *attachments, hook_list hooks, int program_fd,
                         failure_list *failed);
    /* If set, says what a failure means for this kind, or returns NULL. */
    const char *(*explain)(const struct hook *hook, int error);
};

extern const struct attacher tracepoint_attacher, trace_record_attacher, fentry_attacher, fexit_attacher,
    kprobe_attacher, kretprobe_attacher, perf_attacher, task_timer_attacher, uprobe_attacher;

bool divert_to_syscall_event(struct attachments *attachments, const struct hook *hook, struct bytecode *code,
                             struct load_request *request);
bool attach_syscall_event(struct attachments *attachments, const struct hook *hook, int program_fd);

/* Links the entries of the hooks, and their returns too. `type` is BPF_TRACE_KPROBE_SESSION. */
int link_session(struct attachments *attachments, hook_list hooks, int program_fd, enum bpf_attach_type type);

/* Returns the hits that a link's kprobes missed, on kernels that report them. */
uint64_t kprobe_link_misses(const struct link *link);

/* Keeps `fd` and returns 0, or returns `fd` if that is an error. */
static inline int keep_link(struct attachments *attachments, const struct hook *hook, int fd) {
    if (fd < 0)
        return fd;
    vector_push(&attachments->arena, &attachments->links,
                (struct link){fd, hook->event.kind, hook->off_switch, false});
    attachments->switchable_count += hook->off_switch.ref != 0;
    return 0;
}

struct perf_event_attr;
/* The type of a perf event that the kernel numbers at boot: "kprobe" or "uprobe". */
int perf_source_type(const char *name);
/* A pid or CPU of -1 means any. Returns the event's descriptor. */
int open_perf_event(struct perf_event_attr *attributes, int pid, int cpu);
/* Links the program to an event, with the site as cookie. Returns the link's descriptor. */
int open_perf_link(const struct hook *hook, int program_fd, int event_fd);
/* Opens the event, links the program to it, and keeps the link. */
int link_perf_event(struct attachments *attachments, const struct hook *hook, int program_fd,
                    struct perf_event_attr *attributes, int pid, int cpu);

void add_sampling_misses(struct sampling *sampling, struct kernel_misses *misses);
/* Leaves the links of the samplers to close_links. */
void stop_sampling(struct attachments *attachments);

/* Lets handlers read text whose page is not resident, as far as the kernel allows. Call it before any hook is
 * attached. */
void prepare_for_absent_pages(struct attachments *attachments, const struct program *program,
                              const struct maps *maps);

static inline bool is_on_tracepoint(const struct link *link) {
    return link->kind >= EVENT_TRACEPOINT && link->kind <= EVENT_SYSCALL_EXIT;
}

/* Returns 0 when all links are closed. If more than `earlier_requests` signals have asked to stop, it may
 * return sooner, with the number of links that another process is still closing. */
size_t close_links(struct attachments *attachments, int earlier_requests);
