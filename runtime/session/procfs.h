/* The files of procfs probes: FIFOs in the run's directory. */
#pragma once

#include "runtime/session/feed.h"
#include "runtime/session/run_directory.h"

struct procfs_file {
    const char *path;
    const struct event *event; /* of its first probe */
    struct feed *feed;         /* holds its hooks; has a descriptor if users write the file */
};

/* A zeroed procfs has no files. */
struct procfs {
    VECTOR(struct procfs_file) files;
    struct run_directory directory;
    const struct hook *reply;
};

/* Returns false after reporting a failure. Either way, procfs_close removes what was made. */
bool procfs_open(struct procfs *procfs, struct arena *arena, struct diagnostics *diagnostics,
                 const struct program *program);
void procfs_close(struct procfs *procfs);

/* Answers each process that has opened a file to read it. Nothing signals such an open, so call this at each
 * tick. */
void procfs_serve_readers(struct procfs *procfs, struct diagnostics *diagnostics,
                          const struct hook_runner *runner);
