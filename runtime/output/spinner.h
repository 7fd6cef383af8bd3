/* A line on the terminal that shows compiler/base/progress.h, once work has taken more than a second. */
#pragma once

#include <stdio.h>

/* Returns the stream for messages. If standard error is a terminal, the stream erases the progress line
 * before it writes there. Otherwise it is standard error itself, and the other functions do nothing. */
FILE *spinner_open(void);

/* Both may be repeated. */
void spinner_start(void);
void spinner_stop(void);
