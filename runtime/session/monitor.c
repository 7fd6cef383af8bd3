#include "runtime/session/monitor.h"

#include "runtime/kernel/clock.h"
#include "runtime/session/hits.h"
#include "runtime/session/panel.h"
#include "runtime/session/terminal.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEY_HELP "c reset  s sort  t toggle  p pause  r resume  x hide  Tab output  q quit"
/* While output keeps erasing the panel, it is drawn only this often. */
#define REDRAW_NS (100 * NS_PER_MS)

enum {
    HISTORY_BYTES = 256 * 1024,
    ESCAPE = '\033',
    DELETE = '\177',
};

enum column {
    BY_INDEX,
    BY_STATE,
    BY_HITS,
    BY_MINIMUM,
    BY_AVERAGE,
    BY_MAXIMUM,
    BY_NAME,
    COLUMN_COUNT,
};

struct monitor {
    struct output *output;
    int keyboard;
    struct panel panel;
    bool has_output_on_screen;
    FILE *messages;         /* the original diagnostics->stream */
    struct backlog history; /* the latest output and messages */

    struct arena status_arena;
    const char *title, *status;
    enum column order;
    bool is_hidden, shows_history, has_changed;
    size_t status_scroll, history_scroll;
    int64_t drawn_ns;

    bool asks_for_index;
    char index[8];    /* as typed so far */
    char sequence[8]; /* the escape sequence so far of a key such as an arrow */
};

bool monitor_can_take_keys(bool has_command) {
    const char *type = getenv("TERM");
    struct stat output;
    bool may_feed_pager =
        fstat(STDOUT_FILENO, &output) == 0 && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && !(type && strcmp(type, "dumb") == 0) && !may_feed_pager &&
           !(has_command && isatty(STDIN_FILENO));
}

static void note_output(void *data, const char *bytes, size_t size) {
    struct monitor *monitor = data;
    struct backlog *history = &monitor->history;
    if (monitor->has_output_on_screen)
        panel_erase(&monitor->panel);
    if (monitor->history_scroll) /* the lines in view stay there */
        for (size_t i = 0; i < size; i++)
            monitor->history_scroll += bytes[i] == '\n';
    if (backlog_add(history, bytes, size) && history->size > HISTORY_BYTES)
        backlog_remove(history, history->size - HISTORY_BYTES);
}

static ssize_t write_message(void *data, const char *bytes, size_t size) {
    struct monitor *monitor = data;
    panel_erase(&monitor->panel);
    note_output(monitor, bytes, size);
    fwrite(bytes, 1, size, monitor->messages);
    fflush(monitor->messages);
    return (ssize_t)size;
}

struct monitor *monitor_open(struct output *output) {
    struct monitor *monitor = arena_new(output->arena, struct monitor);
    /* A descriptor of its own can be non-blocking without affecting other processes. */
    int keyboard = open(_PATH_TTY, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    FILE *messages =
        keyboard < 0 ? NULL : fopencookie(monitor, "w", (cookie_io_functions_t){.write = write_message});
    if (!messages) {
        if (keyboard >= 0)
            close(keyboard);
        return NULL;
    }
    *monitor = (struct monitor){.output = output,
                                .keyboard = keyboard,
                                .panel.fd = STDERR_FILENO,
                                .messages = output->diagnostics->stream};
    monitor->has_output_on_screen = isatty(output->stream->fd);
    setvbuf(messages, NULL, _IOLBF, BUFSIZ);
    output->diagnostics->stream = messages;
    output->stream->before_write = note_output;
    output->stream->watcher = monitor;
    terminal_take(keyboard, PANEL_ERASE);
    return monitor;
}

void monitor_close(struct monitor *monitor) {
    struct output *output = monitor->output;
    fclose(output->diagnostics->stream);
    output->diagnostics->stream = monitor->messages;
    output->stream->before_write = NULL;
    terminal_give_back();
    close(monitor->keyboard);
    backlog_remove(&monitor->history, monitor->history.size);
    arena_free(&monitor->status_arena);
}

/* Sets the switch of the probe with that index, or of all probes if it is 0. */
static void switch_probes(const struct monitor *monitor, size_t index, enum probe_switch setting) {
    struct arena scratch = {0};
    probe_hits_list probes = switchable_probes(&scratch, monitor->output->program);
    for (size_t i = 0; i < probes.count; i++)
        if (!index || index == i + 1)
            switch_probe(monitor->output->program, &probes.items[i], setting);
    arena_free(&scratch);
}

static void take_index_key(struct monitor *monitor, char key) {
    size_t length = strlen(monitor->index);
    if (isdigit((unsigned char)key)) {
        if (length + 1 < sizeof monitor->index)
            monitor->index[length] = key;
    } else if (key == DELETE || key == '\b') {
        monitor->index[length ? length - 1 : 0] = '\0';
    } else {
        size_t index = strtoul(monitor->index, NULL, 10);
        if (index && (key == '\n' || key == '\r'))
            switch_probes(monitor, index, SWITCH_OVER);
        memset(monitor->index, 0, sizeof monitor->index);
        monitor->asks_for_index = false;
    }
}

/* A negative number of lines scrolls up. */
static void scroll(struct monitor *monitor, int64_t lines) {
    size_t *hidden = monitor->shows_history ? &monitor->history_scroll : &monitor->status_scroll;
    *hidden = MAX(0, (int64_t)*hidden + (monitor->shows_history ? -lines : lines));
}

/* Returns false for a key that is not part of an escape sequence. */
static bool take_sequence_key(struct monitor *monitor, char key) {
    char *sequence = monitor->sequence;
    size_t length = strlen(sequence);
    bool belongs = length == 1 ? key == '[' || key == 'O' : length && length + 1 < sizeof monitor->sequence;
    if (!belongs || key == ESCAPE) {
        memset(sequence, 0, sizeof monitor->sequence);
        sequence[0] = key == ESCAPE ? ESCAPE : '\0';
        return false;
    }
    sequence[length] = key;
    if (length == 1 || !(isalpha((unsigned char)key) || key == '~'))
        return true;
    const int64_t page = (int64_t)monitor->panel.body_rows;
    const struct {
        const char *ending;
        int64_t lines;
    } moves[] = {{"A", -1},        {"B", 1},          {"5~", -page},    {"6~", page},
                 {"H", INT32_MIN}, {"1~", INT32_MIN}, {"F", INT32_MAX}, {"4~", INT32_MAX}};
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (strcmp(sequence + 2, moves[i].ending) == 0)
            scroll(monitor, moves[i].lines);
    memset(sequence, 0, sizeof monitor->sequence);
    return true;
}

static enum monitor_request take_command_key(struct monitor *monitor, char key) {
    switch (key) {
    case 'c':
        return MONITOR_RESET;
    case 'q':
        return MONITOR_QUIT;
    case 's':
        monitor->order = (monitor->order + 1) % COLUMN_COUNT;
        break;
    case 't':
        monitor->asks_for_index = true;
        monitor->is_hidden = false;
        break;
    case 'p':
    case 'r':
        switch_probes(monitor, 0, key == 'p' ? SWITCH_OFF : SWITCH_ON);
        break;
    case 'x':
        monitor->is_hidden = !monitor->is_hidden;
        break;
    case '\t':
        monitor->shows_history = !monitor->shows_history;
        break;
    case 'j':
    case 'k':
        scroll(monitor, key == 'j' ? 1 : -1);
        break;
    default:
        break;
    }
    return MONITOR_NOTHING;
}

enum monitor_request monitor_read_keys(struct monitor *monitor) {
    enum monitor_request request = MONITOR_NOTHING;
    for (char key; !request && terminal_keep() && read(monitor->keyboard, &key, 1) == 1;) {
        monitor->has_changed = true;
        if (take_sequence_key(monitor, key))
            continue;
        if (monitor->asks_for_index)
            take_index_key(monitor, key);
        else
            request = take_command_key(monitor, key);
    }
    return request;
}

void monitor_set_status(struct monitor *monitor, const char *title, const char *text) {
    arena_free(&monitor->status_arena);
    monitor->title = arena_strdup(&monitor->status_arena, title);
    monitor->status = arena_strdup(&monitor->status_arena, text);
    monitor->has_changed = true;
}

struct row {
    int64_t numbers[BY_NAME]; /* by enum column */
    const char *name;
};

/* The greatest numbers come first, except for the index. */
static int compare_rows(const void *left, const void *right, void *order) {
    const struct row *a = left;
    const struct row *b = right;
    enum column column = *(const enum column *)order;
    if (column == BY_NAME && strcmp(a->name, b->name) != 0)
        return strcmp(a->name, b->name);
    if (column != BY_NAME && column != BY_INDEX && a->numbers[column] != b->numbers[column])
        return a->numbers[column] > b->numbers[column] ? -1 : 1;
    return a->numbers[BY_INDEX] < b->numbers[BY_INDEX] ? -1 : 1;
}

static const char *status_text(struct arena *arena, struct monitor *monitor) {
    static const char *const headings[COLUMN_COUNT] = {"index",  "state",  "hits", "min ns",
                                                       "avg ns", "max ns", "probe"};
    static const int widths[COLUMN_COUNT] = {6, 6, 12, 9, 9, 9, 0};
    probe_hits_list probes = switchable_probes(arena, monitor->output->program);
    struct row *rows = arena_array(arena, struct row, probes.count + 1);
    for (size_t i = 0; i < probes.count; i++) {
        const struct statistic *ns = &probes.items[i].handled;
        rows[i] = (struct row){{(int64_t)i + 1, !probes.items[i].is_off,
                                ns->count + (int64_t)probes.items[i].skipped, ns->min,
                                ns->count ? ns->sum / ns->count : 0, ns->max},
                               point_of_probe(arena, &probes.items[i])};
    }
    qsort_r(rows, probes.count, sizeof *rows, compare_rows, &monitor->order);

    const char *text = "";
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        text =
            arena_printf(arena, "%s%*s%c", text, widths[column],
                         arena_printf(arena, "%s%s", column == monitor->order ? "*" : "", headings[column]),
                         column == BY_NAME ? '\n' : ' ');
    for (const struct row *row = rows; row < rows + probes.count; row++) {
        const char *line = "";
        for (enum column column = 0; column < BY_NAME; column++)
            line =
                column == BY_STATE
                    ? arena_printf(arena, "%s%*s ", line, widths[column], row->numbers[column] ? "on" : "off")
                    : arena_printf(arena, "%s%*" PRId64 " ", line, widths[column], row->numbers[column]);
        text = arena_printf(arena, "%s%s%s\n", text, line, row->name);
    }
    return arena_printf(arena, "%s%s", text, monitor->status);
}

void monitor_draw(struct monitor *monitor, int64_t now_ns) {
    if (!terminal_keep()) { /* the shell has the screen */
        monitor->panel.is_drawn = false;
        return;
    }
    if (monitor->is_hidden || !monitor->title)
        return panel_erase(&monitor->panel);
    bool is_due =
        monitor->has_changed || (!monitor->panel.is_drawn && now_ns - monitor->drawn_ns >= REDRAW_NS);
    if (!is_due || monitor->output->stream->backlog.size) /* a backlog would be written over the panel */
        return;
    struct arena scratch = {0};
    const struct backlog *history = &monitor->history;
    struct panel_content content = {
        .title =
            arena_printf(&scratch, "%s%s", monitor->title, monitor->shows_history ? "; earlier output" : ""),
        .footer = monitor->asks_for_index
                      ? arena_printf(&scratch, "index of the probe to toggle: %s", monitor->index)
                      : KEY_HELP,
        .body = !monitor->shows_history ? status_text(&scratch, monitor)
                : history->size         ? history->memory + history->start
                                        : "",
        .scroll = monitor->shows_history ? &monitor->history_scroll : &monitor->status_scroll,
        .is_from_end = monitor->shows_history,
    };
    content.body_size = monitor->shows_history ? history->size : strlen(content.body);
    panel_draw(&monitor->panel, &content);
    arena_free(&scratch);
    monitor->has_changed = false;
    monitor->drawn_ns = now_ns;
}
