/* Tests whether two paths name the same file. The answer is false if stat() fails on either. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

static inline bool is_same_file(const char *left, const char *right) {
    struct stat ours, theirs;
    return stat(left, &ours) == 0 && stat(right, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}
