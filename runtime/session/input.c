#include "runtime/session/input.h"

#include <termios.h>
#include <unistd.h>

static struct termios saved_mode;
static bool has_changed_mode;

static void pass_keys_at_once(void) {
    if (tcgetattr(STDIN_FILENO, &saved_mode) < 0)
        return;
    struct termios mode = saved_mode;
    mode.c_lflag &= ~(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    has_changed_mode = tcsetattr(STDIN_FILENO, TCSANOW, &mode) == 0;
}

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
        pass_keys_at_once();
    return feed;
}

void input_close(void) {
    if (has_changed_mode)
        tcsetattr(STDIN_FILENO, TCSANOW, &saved_mode);
    has_changed_mode = false;
}
