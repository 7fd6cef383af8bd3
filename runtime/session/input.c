#include "runtime/session/input.h"

#include "runtime/session/terminal.h"

#include <unistd.h>

struct feed *input_open(struct arena *arena, const struct program *program) {
    struct feed *feed = arena_new(arena, struct feed);
    feed->fd = STDIN_FILENO;
    bool wants_keys = false;
    vector_each (hook, &program->hooks) {
        if (hook->event.kind == EVENT_INPUT_CHAR || hook->event.kind == EVENT_INPUT_LINE)
            vector_push(arena, &feed->hooks, hook);
        wants_keys |= hook->event.kind == EVENT_INPUT_CHAR;
    }
    if (!feed->hooks.count)
        return NULL;

    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return NULL;
    if (wants_keys)
        terminal_take(STDIN_FILENO, "");
    return feed;
}
