/* A line on the terminal that shows compiler/base/progress.h, once work has taken more than a second. */
#pragma once

#include <stdio.h>

/* Returns the stream for messages: standard error, or if that is a terminal, a stream that takes the line
 * away before it writes there. Unless it is, the other functions do nothing. */
FILE *spinner_open(void);

/* Both may be repeated. */
void spinner_start(void);
void spinner_stop(void);
