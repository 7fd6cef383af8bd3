#include "runtime/session/silence_causes.h"

#include "compiler/base/command.h"
#include "runtime/containers/cgroups.h"
#include "runtime/kernel/clock.h"
#include "runtime/kernel/file_users.h"
#include "runtime/session/cgroup_fate.h"

#include <paths.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    /* The search for each file reads the mappings of every process. */
    MOST_FILES_SOUGHT = 4,
    /* With less CPU time than this many periods, it is no surprise that a target was never sampled. */
    FEW_SAMPLING_PERIODS = 10,
};

static int64_t cpu_time_of_process(int pid) {
    clockid_t clock;
    struct timespec used;
    return clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0
               ? used.tv_sec * NS_PER_SECOND + used.tv_nsec
               : 0;
}

static int64_t cpu_time_of_ended_children(void) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

/* Returns the processes of -x or -c and their descendants, or those of the cgroup, as far as they still
 * exist. */
static pid_list traced_processes(struct arena *arena, const struct silence *silence) {
    if (silence->options->cgroup.id && !silence->options->target_pid)
        return cgroup_processes(arena, silence->options->cgroup.directory);
    pid_list roots = silence->options->target_pids;
    if (silence->child->pid && !silence->child->has_ended)
        roots = (pid_list){arena_copy(arena, &silence->child->pid, sizeof(int)), 1, 1};
    return roots.count ? find_descendants(arena, &roots) : roots;
}

int64_t cpu_time_of_target(const struct silence *silence) {
    if (!silence->output->program->watched_probes.count || !traces_target_family(silence->options))
        return 0;
    if (silence->child->is_held)
        return cpu_time_of_ended_children() + cpu_time_of_process(silence->child->pid);
    struct arena scratch = {0};
    int64_t ns = silence->child->pid ? cpu_time_of_ended_children() : 0;
    pid_list processes = traced_processes(&scratch, silence);
    vector_each (pid, &processes)
        ns += cpu_time_of_process(*pid);
    arena_free(&scratch);
    return ns;
}

uint64_t sampling_period_ns(const struct program *program) {
    uint64_t period_ns = 0;
    vector_each (probe, &program->watched_probes)
        if (!(*probe)->is_timer && !(period_ns = (*probe)->sampling_period_ns))
            return 0;
    return period_ns;
}

static const char *duration_text(struct arena *arena, int64_t ns) {
    return ns < NS_PER_SECOND ? arena_printf(arena, "%.1f ms", (double)ns / NS_PER_MS)
                              : arena_printf(arena, "%.1f s", (double)ns / NS_PER_SECOND);
}

static const char *cause_in_file(struct arena *arena, const struct silence *silence,
                                 const struct probed_file *file) {
    struct stat status;
    if (stat(file->path, &status) == 0 && status.st_ino != file->inode)
        return arena_printf(arena, "%s was replaced during the run, and the probes are in the old file",
                            file->name);
    if (silence->child->pid && !silence->options->cgroup.id)
        return file->is_foreign_to_command
                   ? arena_printf(arena, "the command is not %s, and is not linked with it", file->name)
                   : NULL;

    pid_list traced = traced_processes(arena, silence);
    bool has_target = silence->options->target_pid || silence->options->cgroup.id;
    if (has_target && !traced.count)
        return NULL;
    struct file_users users = find_file_users(arena, file->name, file->inode, has_target ? &traced : NULL);
    if (users.of_deleted_copy)
        return arena_printf(arena,
                            "process %d still runs the %s that was replaced after it started; "
                            "-x %d probes that copy",
                            users.of_deleted_copy, file->name, users.of_deleted_copy);
    if (users.of_file)
        return NULL;
    if (users.of_other_copy)
        return arena_printf(arena, "process %d uses another %s, which is /proc/%d/root%s",
                            users.of_other_copy, basename(file->name), users.of_other_copy, users.other_name);
    return arena_printf(
        arena, has_target ? "the target has not loaded %s" : "no running process has loaded %s", file->name);
}

static const char *cause_in_probes(struct arena *arena, const struct silence *silence,
                                   const struct silent_probes *silent) {
    size_t files = 0;
    vector_each (probe, &silent->unfired) {
        const char *cause = (*probe)->likely_cause;
        if ((*probe)->file.name && files++ < MOST_FILES_SOUGHT)
            cause = cause_in_file(arena, silence, &(*probe)->file);
        if (cause)
            return cause;
    }
    vector_each (probe, &silent->filtered)
        if ((*probe)->likely_cause)
            return (*probe)->likely_cause;
    return NULL;
}

static const char *cause_in_comparison(struct arena *arena, const struct silence *silence) {
    const struct options *options = silence->options;
    if (!silence->output->program->compares_with_target)
        return NULL;
    if (options->command && options->cgroup.id)
        return arena_printf(arena, "target() is the command, which starts outside %s",
                            options->cgroup.description);
    if (options->command && strcmp(command_words(arena, options->command)[0], _PATH_BSHELL) == 0)
        return "target() is the shell that runs the command; target_set_pid(pid()) covers its children too";
    size_t count = traced_processes(arena, silence).count;
    return count > 1
               ? arena_printf(arena,
                              "target() is only one of %zu processes; target_set_pid(pid()) covers them all",
                              count)
               : NULL;
}

static bool has_target_exited(const struct options *options) {
    struct process_entry entry;
    vector_each (pid, &options->target_pids)
        if (read_process_entry(*pid, &entry) && !entry.has_exited)
            return false;
    return options->target_pid;
}

static const char *cause_in_target(struct arena *arena, const struct silence *silence) {
    const struct options *options = silence->options;
    const char *duration = duration_text(arena, silence->duration_ns);
    int64_t period_ns = (int64_t)sampling_period_ns(silence->output->program);
    if (has_target_exited(options))
        return "the target has exited";
    if (options->target_pid && silence->target_cpu_ns == 0)
        return arena_printf(arena, "the target was idle or blocked for all of the %s", duration);
    if (options->cgroup.id && silence->cgroup_cpu_ns > 0 &&
        silence->cgroup_cpu_ns < FEW_SAMPLING_PERIODS * period_ns)
        return arena_printf(arena, "%s used only %s of CPU time in %s", options->cgroup.description,
                            duration_text(arena, silence->cgroup_cpu_ns), duration);
    if (traces_target_family(options) && silence->target_cpu_ns >= 0 &&
        silence->target_cpu_ns < FEW_SAMPLING_PERIODS * period_ns)
        return arena_printf(arena, "the target used only %s of CPU time in %s",
                            duration_text(arena, silence->target_cpu_ns), duration);
    return NULL;
}

static const char *length_of_run(struct arena *arena, const struct silence *silence) {
    return arena_printf(arena, silence->child->has_ended ? "the command ended after %s" : "the run lasted %s",
                        duration_text(arena, silence->duration_ns));
}

static const char *possible_cause(const struct silence *silence, const struct silent_probes *silent) {
    bool has_target = silence->options->target_pid || silence->options->command;
    if (silent->is_answer_empty && symbols_found_no_ruby(silence->output->symbols))
        return has_target ? "the target was never seen running Ruby" : "no process was seen running Ruby";
    vector_each (probe, &silent->unfired)
        if ((*probe)->possible_cause && !silence->is_bundled_tool)
            return (*probe)->possible_cause;
    return NULL;
}

const char *cause_of_silence(struct arena *arena, const struct silence *silence,
                             const struct silent_probes *silent) {
    const struct program *program = silence->output->program;
    bool has_target = silence->options->target_pid || silence->options->command;
    const struct target_cgroup *cgroup = &silence->options->cgroup;
    if (silent->filtered.count && program->needs_target && !has_target &&
        (!cgroup->id || program->compares_with_target))
        return "target() is 0 without -x or -c";
    const char *cause = cgroup->id && silent->is_answer_empty && !silent->filtered.count
                            ? why_cgroup_was_quiet(arena, cgroup, silence->cgroup_cpu_ns)
                            : NULL;
    if (!cause)
        cause = cause_in_probes(arena, silence, silent);
    if (!cause && silent->filtered.count)
        cause = cause_in_comparison(arena, silence);
    if (!cause && silent->has_fired_elsewhere && cgroup->id && !silence->options->target_pid)
        cause = arena_printf(arena, "only processes outside %s ran that code", cgroup->description);
    if (!cause && silent->has_fired_elsewhere && has_target)
        cause = "only processes outside the target ran that code";
    if (!cause && silent->is_answer_empty)
        cause = cause_in_target(arena, silence);
    if (!cause)
        cause = possible_cause(silence, silent);
    return cause || !silent->is_answer_empty ? cause : length_of_run(arena, silence);
}
