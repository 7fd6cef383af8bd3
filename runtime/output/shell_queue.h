/* The commands of system(). They run through sh in the background, and start in the order of the calls.
 *
 * Each waits for the previous one to end, so that short commands take effect in order. The wait is brief, so
 * that a long command holds nothing up. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    MAX_WAITING_COMMANDS = 4096,
    MAX_RUNNING_COMMANDS = 64,
};

/* A zeroed queue is empty. */
struct shell_queue {
    char *waiting[MAX_WAITING_COMMANDS];
    size_t added, taken;
    pid_t running[MAX_RUNNING_COMMANDS];
    size_t running_count;
    pid_t latest; /* 0 once it has ended */
    int64_t latest_start_ns;
    uint64_t dropped; /* commands that never ran */
};

void shell_queue_add(struct shell_queue *queue, const char *command, size_t length);
/* Reaps the commands that have ended, and starts the next if its turn has come. */
void shell_queue_advance(struct shell_queue *queue);
bool shell_queue_is_idle(const struct shell_queue *queue);
/* Drops the commands that still wait, and leaves alone those that run. */
void shell_queue_abandon(struct shell_queue *queue);
