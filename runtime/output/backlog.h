/* Output that could not be written yet, in order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A zeroed backlog is empty. */
struct backlog {
    char *memory;
    size_t start, size, capacity; /* the bytes are at memory + start */
};

/* Returns false for lack of memory. */
bool backlog_add(struct backlog *backlog, const char *bytes, size_t size);
/* Removes the oldest bytes. A backlog that is left empty holds no memory. */
void backlog_remove(struct backlog *backlog, size_t size);
