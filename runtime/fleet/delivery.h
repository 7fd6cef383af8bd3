/* Brings the static file to a host that has no tapster, over the connection that then runs it.
 *
 * The host's shell starts its own tapster if it has one. If not, it prints "TOKEN MACHINE" and skips its
 * input up to a line "TOKEN SIZE", which that many bytes follow. It stores them in a file that it has already
 * unlinked, so nothing is left behind however the run ends. */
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

/* What is sent to the hosts of one architecture that ask. */
struct parcel {
    struct bytes bytes;
    const char *problem; /* why it holds no program, or NULL */
};

/* The command for a host's login shell. `command` starts tapster there. It is returned as it is unless it
 * calls plain `tapster`, directly or through sudo or doas. */
const char *delivery_command(struct delivery *delivery, const char *command);
/* The answer to a line from the host; NULL if the line does not ask for the file. */
const struct parcel *delivery_answer(struct delivery *delivery, const char *line, size_t length);

const char *shell_quoted(struct arena *arena, const char *text);
