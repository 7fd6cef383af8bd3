#include "runtime/cli/targets.h"

#include "compiler/base/spelling.h"
#include "runtime/kernel/processes.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct location nowhere;

static bool is_number(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

static bool read_numbered(const char *text, struct process_entry *entry) {
    long number = strtol(text, NULL, 10);
    return is_number(text) && number <= INT_MAX && read_process_entry((int)number, entry);
}

bool continues_targets(const struct parser *parser, const char *text) {
    struct process_entry last, next;
    return !parser->line->fleet.hosts.count && parser->target_words.count &&
           read_numbered(vector_last(&parser->target_words), &last) && read_numbered(text, &next) &&
           last.pid != next.pid && strcmp(last.name, next.name) == 0;
}

static void add_target(struct parser *parser, int pid) {
    pid_list *pids = &parser->line->options.target_pids;
    vector_each (known, pids)
        if (*known == pid)
            return;
    vector_push(parser->arena, pids, pid);
}

static bool is_outside_cgroup(const struct parser *parser, int pid) {
    const struct target_cgroup *cgroup = &parser->line->options.cgroup;
    vector_each (member, &cgroup->pids)
        if (*member == pid)
            return false;
    return cgroup->id;
}

static void add_numbered(struct parser *parser, const char *text) {
    int thread = (int)parse_number(parser, "-x", text, 10, 0, INT_MAX);
    if (!thread)
        return;
    int pid = process_of_thread(thread);
    if (!pid) {
        complain(parser, "-x %s: there is no such process", text);
        return;
    }
    if (is_outside_cgroup(parser, pid)) {
        complain(parser, "-x %s: that process is not in %s; give a name, or an id as ps shows it here", text,
                 parser->line->options.cgroup.description);
        return;
    }
    if (pid != thread)
        report_note(parser->diagnostics, nowhere, "%d is a thread of process %d, which is the target", thread,
                    pid);
    add_target(parser, pid);
}

/* The kernel keeps only the start of a long name, so the path of the executable is compared too. */
static bool has_name(struct arena *arena, const struct process_entry *process, const char *name) {
    char path[PATH_MAX] = "";
    if (readlink(arena_printf(arena, "/proc/%d/exe", process->pid), path, sizeof path - 1) < 0)
        path[0] = '\0';
    char *mark = strstr(path, " (deleted)");
    if (mark)
        *mark = '\0';
    return strcmp(process->name, name) == 0 || strcmp(basename(path), name) == 0 || strcmp(path, name) == 0;
}

/* Returns false if no process has the name. */
static bool add_named(struct parser *parser, const char *name, struct near_matches *matches) {
    process_table table = read_process_table(parser->arena);
    bool is_found = false;
    vector_each (process, &table) {
        if (is_outside_cgroup(parser, process->pid))
            continue;
        near_matches_offer(matches, process->name);
        if (process->pid == getpid() || !has_name(parser->arena, process, name))
            continue;
        add_target(parser, process->pid);
        is_found = true;
    }
    return is_found;
}

static void add_word(struct parser *parser, const char *text) {
    struct near_matches matches = {.wanted = text};
    if (text[strspn(text, "0123456789 ,\t\n")]) {
        if (add_named(parser, text, &matches))
            return;
        const char *place = parser->line->options.cgroup.description;
        complain(parser, "-x %s: no running process %s%s%shas that name", text, place ? "in " : "",
                 place ? place : "", place ? " " : "");
        const char *hint = near_matches_hint(parser->arena, &matches);
        report_note(parser->diagnostics, nowhere, "%s", hint ? hint : "-c starts a command as the target");
        return;
    }
    char *rest, *number = strtok_r(arena_strdup(parser->arena, text), " ,\t\n", &rest);
    if (!number)
        complain(parser, "-x needs a process id or a name; if pidof gave it, that program is not running");
    for (; number; number = strtok_r(NULL, " ,\t\n", &rest))
        add_numbered(parser, number);
}

void resolve_targets(struct parser *parser) {
    struct options *options = &parser->line->options;
    if (!parser->target_words.count || parser->line->fleet.hosts.count)
        return;
    options->target_pids = (pid_list){0};
    vector_each (text, &parser->target_words)
        add_word(parser, *text);
    options->target_pid = oldest_process(&options->target_pids);
}
