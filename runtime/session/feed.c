#include "runtime/session/feed.h"

#include "runtime/lib/lib.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

void exchange_put(const char *text, size_t length) {
    struct string *string = HEAP(struct string, HEAP_EXCHANGE);
    string->length = length;
    memcpy(string->text, text, length);
    memset(string->text + length, 0, sizeof(word));
}

/* Runs the hooks in the script's order: those of input.char if `character` is not NUL, and the others if the
 * line is complete. */
static void run_hooks(struct feed *feed, const struct hook_runner *runner, char character, bool ends_line) {
    bool gave_line = false;
    vector_each (hook, &feed->hooks) {
        bool wants_line = (*hook)->event.kind != EVENT_INPUT_CHAR;
        if (wants_line ? !ends_line : !character)
            continue;
        exchange_put(wants_line ? feed->line : &character, wants_line ? feed->line_length : 1);
        gave_line |= runner->run(runner->data, *hook) && wants_line;
    }
    if (gave_line && feed->is_line_cut)
        count_loss(0, LOSS_CUT_STRING);
    if (ends_line) {
        feed->line_length = 0;
        feed->is_line_cut = false;
    }
}

static bool has_paused(int fd) {
    int waiting = 0;
    return ioctl(fd, FIONREAD, &waiting) < 0 || waiting == 0;
}

void feed_serve(struct feed *feed, const struct hook_runner *runner) {
    char bytes[4096];
    ssize_t count = read(feed->fd, bytes, sizeof(bytes));
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    bool ends_line = count <= 0 || (feed->pause_ends_line && has_paused(feed->fd));
    if (count <= 0)
        feed->fd = -1;

    for (ssize_t i = 0; i < count; i++) {
        if (!bytes[i]) /* a string cannot hold it */
            continue;
        if (feed->line_length < CONTROL->string_capacity)
            feed->line[feed->line_length++] = bytes[i];
        else
            feed->is_line_cut = true;
        run_hooks(feed, runner, bytes[i], bytes[i] == '\n');
    }
    if (ends_line && feed->line_length)
        run_hooks(feed, runner, '\0', true);
}
