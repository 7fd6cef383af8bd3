/* Reads lines with libedit: editing keys, history, Tab and Ctrl-C. There can be only one editor. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/vector.h"

/* What Tab can make of the word before the cursor. */
struct completions {
    const char *partial;    /* that word so far */
    string_list candidates; /* those that do not start with it are ignored */
    bool adds_space;        /* after a word that is complete */
};

/* `line` ends at the cursor. */
typedef struct completions completer(const char *line);

/* Returns false after reporting. */
bool editor_open(struct arena *arena, struct diagnostics *diagnostics, completer *complete);

/* Returns the line without its newline; or NULL, at the end of the input or with `was_abandoned` set by
 * Ctrl-C. `prefill` is text that the line starts out with, or NULL. */
const char *editor_read(const char *prompt, const char *prefill, bool *was_abandoned);
