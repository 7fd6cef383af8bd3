#include "runtime/output/shell_queue.h"

#include "runtime/kernel/clock.h"

#include <paths.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEAD_START_NS (250 * NS_PER_MS)

void shell_queue_add(struct shell_queue *queue, const char *command, size_t length) {
    char *copy = queue->added - queue->taken < MAX_WAITING_COMMANDS ? strndup(command, length) : NULL;
    if (copy)
        queue->waiting[queue->added++ % MAX_WAITING_COMMANDS] = copy;
    else
        queue->dropped++;
}

static char *take_command(struct shell_queue *queue) {
    return queue->waiting[queue->taken++ % MAX_WAITING_COMMANDS];
}

static void reap_commands(struct shell_queue *queue) {
    for (size_t i = queue->running_count; i-- > 0;) {
        if (waitpid(queue->running[i], NULL, WNOHANG) == 0)
            continue;
        if (queue->running[i] == queue->latest)
            queue->latest = 0;
        queue->running[i] = queue->running[--queue->running_count];
    }
}

void shell_queue_advance(struct shell_queue *queue) {
    reap_commands(queue);
    if (queue->taken == queue->added || queue->running_count == MAX_RUNNING_COMMANDS)
        return;
    if (queue->latest && clock_ns(CLOCK_MONOTONIC) - queue->latest_start_ns < HEAD_START_NS)
        return;

    char *command = take_command(queue);
    char *arguments[] = {(char[]){"sh"}, (char[]){"-c"}, (char[]){"--"}, command, NULL};
    pid_t pid;
    if (posix_spawn(&pid, _PATH_BSHELL, NULL, NULL, arguments, environ) == 0) {
        queue->running[queue->running_count++] = queue->latest = pid;
        queue->latest_start_ns = clock_ns(CLOCK_MONOTONIC);
    } else {
        queue->dropped++;
    }
    free(command);
}

bool shell_queue_is_idle(const struct shell_queue *queue) {
    return queue->taken == queue->added && queue->running_count == 0;
}

void shell_queue_abandon(struct shell_queue *queue) {
    for (; queue->taken < queue->added; queue->dropped++)
        free(take_command(queue));
}
