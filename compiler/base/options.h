/* What the command line asks of the compiler. */
#pragma once

#include "compiler/base/vector.h"

#include <stdbool.h>
#include <stdint.h>

/* The SystemTap release whose language tapster follows. */
#define SYSTEMTAP_VERSION "4.8"

/* Each row is LIMIT(name for -D, default, minimum, maximum). SystemTap counts the two STP_OVERLOAD limits in
 * cycles, and tapster in nanoseconds. */
#define LIMITS(LIMIT)                                                                              \
    LIMIT(MAXACTION, 1000, 1, INT32_MAX)                                                           \
    LIMIT(MAXACTION_INTERRUPTIBLE, 0, 0, INT64_MAX) /* 0 stands for ten times MAXACTION */         \
    LIMIT(MAXNESTING, 0, 0, 1000) /* 0 stands for what the script needs, plus 10 if it recurses */ \
    LIMIT(MAXSTRINGLEN, 512, 16, 8192)                                                             \
    LIMIT(MAXMAPENTRIES, 2048, 1, 1 << 24)                                                         \
    LIMIT(MAXBACKTRACE, 1000, 1, 1000)                                                             \
    LIMIT(MAXERRORS, 0, 0, INT32_MAX)                                                              \
    LIMIT(MAXSKIPPED, 100, 0, INT64_MAX)                                                           \
    LIMIT(MAXTRYLOCK, 1000, 1, INT32_MAX)                                                          \
    LIMIT(KRETACTIVE, 8192, 1, 1 << 20)                                                            \
    LIMIT(MAXMEMORY, 0, 1, INT32_MAX) /* in KiB */                                                 \
    LIMIT(STP_OVERLOAD_INTERVAL, 1000000000, 1, INT64_C(1) << 52)                                  \
    LIMIT(STP_OVERLOAD_THRESHOLD, 500000000, 1, INT64_C(1) << 52)

struct limits {
#define LIMIT_FIELD(name, initial, least, most) int64_t name;
    LIMITS(LIMIT_FIELD)
#undef LIMIT_FIELD
};

/* Which limits were set with -D. Some limits are enforced only then; without -D, their defaults serve only as
 * the values that @const reports. */
struct given_limits {
#define GIVEN_FIELD(name, initial, least, most) bool name;
    LIMITS(GIVEN_FIELD)
#undef GIVEN_FIELD
};

/* Who runs the handlers that could run either in the interpreter or as BPF: begin, end, error and timers. */
enum executor_choice {
    EXECUTOR_BY_PLAN,
    EXECUTOR_BPF,
};

enum output_format {
    FORMAT_TEXT,
    FORMAT_JSON, /* unread globals and printed histograms go out as data */
    FORMAT_PPROF,
    FORMAT_PERFETTO,
};

static inline const char *output_format_name(enum output_format format) {
    return (const char *const[]){"text", "json", "pprof", "perfetto"}[format];
}

enum script_language {
    SCRIPT_BY_TEXT, /* by the script's name, its first line and its first words */
    SCRIPT_SYSTEMTAP,
    SCRIPT_BPFTRACE,
};

typedef VECTOR(int) pid_list;

/* Sets `path` to a local copy of the debuginfo with that build id, or returns a negative errno value. */
typedef int debuginfo_downloader(struct arena *arena, const void *build_id, size_t length, const char **path);

/* The cgroup of --cgroup or --container. The run sees only its events, and those of the cgroups below it. */
struct target_cgroup {
    uint64_t id;             /* 0 if the run is not confined */
    unsigned level;          /* its distance from the root of the tree */
    const char *directory;   /* in the file system */
    const char *container;   /* the argument of --container, or NULL */
    const char *description; /* for messages: "the container web" */
    bool has_io_controller;
    uint64_t net_namespace; /* the inode number of a network namespace of its own, or 0 */
    pid_list pids;          /* its processes before the run */
    int main_pid;           /* the oldest of those, if they have one root directory; else 0 */
};

struct diagnostics;
struct target;

struct options {
    struct limits limits;
    struct given_limits given;
    string_list arguments;           /* $1, @1 ... */
    string_list extra_scripts;       /* -E */
    string_list include_directories; /* -I */
    string_list global_values;       /* -G, each NAME=VALUE */
    string_list definitions;         /* -D, each NAME or NAME=VALUE, for @const */
    string_list named_modules;       /* -d */
    const char *command;             /* -c, or NULL */
    const char *compatible_version;  /* what systemtap_v is compared with, or NULL */
    pid_list target_pids;            /* -x */
    int target_pid;                  /* the oldest of those processes, or 0 */
    int last_pass;                   /* -p1 to -p4 print that pass's result and stop; 0 runs the script */
    int verbosity;
    struct target_cgroup cgroup;
    int namespace_pid;      /* the process of --target-namespaces, or cgroup.main_pid */
    uint64_t pid_namespace; /* the inode number of that process's pid namespace, or 0 */
    bool guru_mode;
    bool skip_bad_variables;
    bool suppress_handler_errors;
    bool hide_unread_globals;
    bool times_handlers;  /* -t */
    bool allows_overload; /* -D STP_NO_OVERLOAD */
    bool serves_metrics, is_monitored;
    bool has_monitor_keys; /* so probes can be switched off, and the globals reset */
    enum output_format format;
    enum script_language language;
    bool bpftrace_json;    /* a bpftrace script prints the JSON of bpftrace -f json */
    bool announces_probes; /* a bpftrace script first says how many probes it has, as without bpftrace -q */
    bool unoptimized;      /* -u: no shards, no deltas and no optional IR pass */
    /* A foreach may take the elements of an array in shards in any order, so adding one reads no clock. */
    bool is_unordered;
    enum executor_choice executor;
    bool has_jit; /* the running kernel compiles BPF, without which it can call no kernel function */
    debuginfo_downloader *download_debuginfo; /* NULL without --debuginfod */
    /* Whether a seccomp filter can kill a process because a uretprobe has replaced a return address. May be
     * NULL. */
    bool (*filters_return_probes)(struct target *target);
    /* Whether the running kernel denies fentry on the function with this BTF id. May be NULL. */
    bool (*denies_trampoline)(uint32_t function_id);
    /* Whether the kernel denies this process the perf events that attach kprobes one at a time. May be
     * NULL. */
    bool (*denies_kprobes)(void);
    /* Whether the running kernel may preempt a task that is in kernel mode. May be NULL. */
    bool (*may_preempt)(void);
    /* Returns the address of a symbol of the running kernel, or 0, without reading /proc/kallsyms. May be
     * NULL. */
    uint64_t (*look_up_address)(struct target *target, const char *name);
    /* Whether the running kernel says that only one symbol has this name. May be NULL. */
    bool (*is_unique_symbol)(const char *name);
    /* Copies up to a page of the running kernel's memory. May be NULL. */
    bool (*read_kernel)(struct target *target, uint64_t address, void *buffer, size_t size);
    /* Lists the running containers as "NAME=ID NAME=ID", with the ids of their cgroups. May be NULL. */
    const char *(*name_containers)(struct arena *arena, struct diagnostics *diagnostics);
};

/* Whether the processes to trace are target() and its descendants. In a confined run the command of -c only
 * drives the cgroup's work from outside, and sets the length of the run. */
static inline bool traces_target_family(const struct options *options) {
    return options->target_pid || (options->command && !options->cgroup.id);
}
