/* Reads lists that only tracefs has, whether or not it is mounted. */
#pragma once

#include <stdio.h>

/* Opens a file of tracefs for reading, or returns NULL. */
FILE *tracefs_open(const char *name);
/* Likewise for debugfs. */
FILE *debugfs_open(const char *name);
