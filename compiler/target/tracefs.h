/* Opens the files of tracefs, whether or not it is mounted. */
#pragma once

#include <stdio.h>

/* Opens a file of tracefs for reading, or returns NULL. */
FILE *tracefs_open(const char *name);
/* Opens a file of debugfs for reading, or returns NULL. */
FILE *debugfs_open(const char *name);
/* Opens a file of tracefs for appending. Returns a descriptor, or -1. */
int tracefs_append(const char *name);
