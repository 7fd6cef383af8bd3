/* Sorts hooks into groups that share one loaded program, and loads those programs on other threads. */
#pragma once

#include "runtime/attach/links.h"

/* A "batch" is a group attached through kprobe_multi or uprobe_multi. */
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

/* Fills attachments.groups and starts to load them. Until finish_loading(), other threads use the maps and
 * the groups, but nothing else. */
void start_loading(struct attachments *attachments, const struct program *program);
/* Waits for the loads, and leaves the programs to attachments.programs. It may be called again. */
void finish_loading(struct attachments *attachments);

/* Loads a group again, for its usual hooks, if a diversion or a session has failed. */
void load_undiverted(struct attachments *attachments, struct group *group);
