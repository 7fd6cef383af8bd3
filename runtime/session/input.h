/* Standard input, for input.char and input.line. */
#pragma once

#include "runtime/session/feed.h"

/* Returns NULL if the program has no input probe, or if reading would stop a background job.
 * For input.char, a terminal passes each key at once and without echo, until terminal_give_back. */
struct feed *input_open(struct arena *arena, const struct program *program);
