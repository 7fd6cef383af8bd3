/* Copies the static executable to a host that has no tapster, over the connection that then runs it.
 *
 * The host's shell starts its own tapster if it has one. If not, it prints "TOKEN MACHINE", and skips its
 * input up to a line "TOKEN SIZE", which is followed by SIZE bytes. It stores them in a file that it has
 * already unlinked, so nothing is left behind however the run ends. */
#pragma once

#include "compiler/base/dictionary.h"

struct bytes {
    const char *start;
    size_t size;
};

/* Set the first two fields, and zero the rest. */
struct delivery {
    struct arena *arena;
    struct bytes greeting; /* what tapster reads first once it runs */
    const char *token;
    struct dictionary parcels; /* by machine */
};

/* The bytes sent to each host of one architecture that asks for the executable. */
struct parcel {
    struct bytes bytes;
    const char *problem; /* why it holds no program, or NULL */
};

/* Returns the command for a host's login shell. `command` starts tapster there. If it calls plain `tapster`,
 * directly or through sudo or doas, it is wrapped in the script that can receive the executable; otherwise it
 * is returned unchanged. */
const char *delivery_command(struct delivery *delivery, const char *command);
/* Returns the answer to a line from the host, or NULL if the line does not ask for the executable. */
const struct parcel *delivery_answer(struct delivery *delivery, const char *line, size_t length);

const char *shell_quoted(struct arena *arena, const char *text);
