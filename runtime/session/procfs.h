/* The files of procfs probes: FIFOs in /var/tmp/systemtap-USER/tapster_PID. */
#pragma once

#include "runtime/session/feed.h"

struct procfs_file {
    const char *path;
    const struct event *event; /* of its first probe */
    struct feed *feed;         /* holds its hooks; has a descriptor if users write the file */
};

/* A zeroed procfs has no files. */
struct procfs {
    VECTOR(struct procfs_file) files;
    string_list created;    /* paths to remove, last first */
    const char *spare_path; /* where a FIFO is made, before it is moved into place */
    const struct hook *reply;
};

/* Returns false after reporting a failure. Either way, procfs_close removes what was made. */
bool procfs_open(struct procfs *procfs, struct arena *arena, struct diagnostics *diagnostics,
                 const struct program *program);
void procfs_close(struct procfs *procfs);

/* Answers whoever has opened a file to read it. Nothing signals that, so call it at each tick. */
void procfs_serve_readers(struct procfs *procfs, struct diagnostics *diagnostics,
                          const struct hook_runner *runner);
