/* Makes a terminal pass each key at once and without echo, and puts it back however the process ends or
 * stops. */
#pragma once

#include <stdbool.h>

/* Does nothing if `fd` is no terminal. `farewell` is written to the terminal whenever it is put back. One
 * terminal can be taken at a time. */
void terminal_take(int fd, const char *farewell);
/* Takes the terminal again after Ctrl-Z and fg. Returns false while this is a background job, which must
 * neither read the terminal nor draw on it. */
bool terminal_keep(void);
void terminal_give_back(void);
