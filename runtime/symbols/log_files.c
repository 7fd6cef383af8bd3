/* Finds and opens the log in which a process lists its generated code. The process names the file by the pid
 * that it sees, in its own /tmp. Anyone may write there, so the file is checked before it is believed. */
#include "runtime/kernel/processes.h"
#include "runtime/symbols/jit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The time of a file lags behind the clock by up to a tick. */
#define FILE_TIME_SLACK_NS (20 * NS_PER_MS)

/* Both lines end with what is wanted: the pid in the innermost namespace, and the user who creates files. */
static void read_status(struct jit_process *process) {
    char path[MAPPING_PATH_BYTES], *line = NULL;
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/status", process->pid);
    FILE *stream = fopen(path, "re");
    for (size_t size = 0; stream && getline(&line, &size, stream) > 0;) {
        const char *last = strrchr(line, '\t');
        if (last && strncmp(line, "NStgid:", strlen("NStgid:")) == 0)
            process->own_pid = strtoull(last, NULL, 10);
        else if (last && strncmp(line, "Uid:", strlen("Uid:")) == 0)
            process->owner = (uid_t)strtoul(last, NULL, 10);
    }
    free(line);
    if (stream)
        fclose(stream);
}

static int open_tmp_of(word pid) {
    char path[MAPPING_PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/root", pid);
    int root = open(path, O_PATH | O_CLOEXEC);
    if (root < 0)
        return -1;
    struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int directory = (int)syscall(SYS_openat2, root, "tmp", &how, sizeof how);
    close(root);
    return directory;
}

void find_log_directory(struct symbols *symbols, struct jit_process *process) {
    struct process_entry entry;
    read_status(process);
    process->directory = open_tmp_of(process->pid);
    bool is_running = read_process_entry((int)process->pid, &entry) && !entry.has_exited;
    if (is_running) {
        process->start_time_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
                                 (int64_t)entry.start_ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
    } else if (process->directory < 0 && process->pid) {
        /* It has ended within moments of its first hit. A fresh map in tapster's own /tmp is probably its. */
        process->directory = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
        process->own_pid = process->pid;
        process->start_time_ns = symbols->jit.start_time_ns;
        process->log.is_unreliable = true;
    }
}

static int64_t modified_ns(const struct stat *status) {
    /* Some file systems keep only whole seconds. */
    return status->st_mtim.tv_sec * NS_PER_SECOND +
           (status->st_mtim.tv_nsec ? status->st_mtim.tv_nsec + FILE_TIME_SLACK_NS : NS_PER_SECOND);
}

/* A server may write its log as root and then become another user. But a second link could be that user's
 * way to have a file of root's shown. */
static const char *reason_to_refuse(const struct jit_process *process, const struct stat *status) {
    if (!S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (status->st_uid != process->owner && (status->st_uid || status->st_nlink > 1))
        return "it belongs to another user";
    return modified_ns(status) < process->start_time_ns ? "it is older than the process" : NULL;
}

/* O_PATH does not open the file itself, so a FIFO cannot block, and a device is not touched. */
static bool open_checked(struct symbols *symbols, struct jit_process *process, int directory,
                         const char *name, const char *shown_path) {
    int found = openat(directory, name, O_PATH | O_CLOEXEC | (directory == AT_FDCWD ? 0 : O_NOFOLLOW));
    if (found < 0)
        return false;
    struct code_log *log = &process->log;
    const char *refusal =
        fstat(found, &log->status) ? "it cannot be read" : reason_to_refuse(process, &log->status);
    char path[MAPPING_PATH_BYTES];
    snprintf(path, sizeof path, "/proc/self/fd/%d", found);
    log->fd = refusal ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    close(found);
    if (log->fd < 0) {
        process->refusal = refusal ? refusal : "it cannot be read";
        process->is_jitdump_refused = log->is_jitdump;
        return false;
    }
    log->path = copy_code_name(process, shown_path, strlen(shown_path));
    log->first_size = log->status.st_size;
    log->was_quiet = modified_ns(&log->status) < symbols->jit.start_time_ns;
    log->status.st_size = -1; /* so that it is read */
    return true;
}

static bool open_in_tmp(struct symbols *symbols, struct jit_process *process, bool is_jitdump) {
    char path[MAPPING_PATH_BYTES];
    snprintf(path, sizeof path, is_jitdump ? "/tmp/jit-%" PRIu64 ".dump" : "/tmp/perf-%" PRIu64 ".map",
             process->own_pid);
    process->log.is_jitdump = is_jitdump;
    return process->directory >= 0 &&
           open_checked(symbols, process, process->directory, basename(path), path);
}

/* A perf map comes first, since runtimes that write both write that one without delay. */
bool open_code_log(struct symbols *symbols, struct jit_process *process, const char *mapped_dump,
                   const char *dump_name) {
    if (open_in_tmp(symbols, process, false))
        return true;
    process->log.is_jitdump = true;
    return (mapped_dump && open_checked(symbols, process, AT_FDCWD, mapped_dump, dump_name)) ||
           open_in_tmp(symbols, process, true);
}
