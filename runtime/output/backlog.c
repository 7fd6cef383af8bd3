#include "runtime/output/backlog.h"

#include <stdlib.h>
#include <string.h>

bool backlog_add(struct backlog *backlog, const char *bytes, size_t size) {
    if (!size)
        return true;
    if (backlog->start > backlog->size) {
        memmove(backlog->memory, backlog->memory + backlog->start, backlog->size);
        backlog->start = 0;
    }
    size_t end = backlog->start + backlog->size;
    if (end + size > backlog->capacity) {
        char *larger = realloc(backlog->memory, 2 * (end + size));
        if (!larger)
            return false;
        backlog->memory = larger;
        backlog->capacity = 2 * (end + size);
    }
    memcpy(backlog->memory + end, bytes, size);
    backlog->size += size;
    return true;
}

void backlog_remove(struct backlog *backlog, size_t size) {
    backlog->start += size;
    backlog->size -= size;
    if (backlog->size)
        return;
    free(backlog->memory);
    *backlog = (struct backlog){0};
}
