/* Finds the files and processes that the start of a probe point selects: process, process("path") or
 * process(PID), optionally followed by .library("path"). */
#pragma once

#include "compiler/probes/provider.h"
#include "compiler/target/executable.h"

/* For a provider's patterns. */
#define PROCESS_FORMS(rest) "process" rest, "process(S)" rest, "process(N)" rest
#define PROCESS_FILE_FORMS(rest) PROCESS_FORMS(rest), PROCESS_FORMS(".library(S)" rest)

struct process_scope {
    struct image *image;             /* the program or the library; NULL for any */
    int pid;                         /* from process(PID), or 0 */
    const char *exclusion;           /* a script condition that holds in processes left out; or NULL */
    const struct probe_point *point; /* with its paths in full */
};

typedef VECTOR(struct process_scope) process_scope_list;

/* For points that probe code in a file. On failure, sets the resolution's `why` and returns an empty list. */
process_scope_list find_code_scopes(struct probe_context *context, struct resolution *resolution);
/* For events that any process has, such as process.begin. Here `process` without an argument means all
 * processes. */
process_scope_list find_event_scopes(struct probe_context *context, struct resolution *resolution);

/* How an error names the files that were searched. */
const char *scopes_text(struct arena *arena, const process_scope_list *scopes);
/* Returns a statement that skips the hit if either condition holds. Either may be NULL; if both are, the
 * result is NULL. */
const char *skip_if_either(struct arena *arena, const char *first, const char *second);
