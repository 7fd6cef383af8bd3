#include "runtime/session/panel.h"

#include "compiler/base/diagnostics.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define MOVE_DOWN_OR_SCROLL "\033D"
#define MOVE_UP "\033[%zuA"
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define PLAIN "\033[m"
#define REVERSE "\033[7m"

enum {
    BORDER_ROWS = 2, /* the title and the footer */
    USUAL_ROWS = 24,
    USUAL_COLUMNS = 80,
};

static void send(const struct panel *panel, const char *bytes, size_t size) {
    ssize_t written;
    while (size && (written = TEMP_FAILURE_RETRY(write(panel->fd, bytes, size))) > 0) {
        bytes += written;
        size -= written;
    }
}

void panel_erase(struct panel *panel) {
    if (panel->is_drawn)
        send(panel, PANEL_ERASE, strlen(PANEL_ERASE));
    panel->is_drawn = false;
}

/* A line that wrapped would scroll the screen under the saved cursor. No character is wider than its bytes
 * are many, so cutting by bytes prevents that. */
static void put_row(FILE *screen, const char *style, const char *text, size_t length, size_t columns) {
    char *visible = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&visible, &size);
    if (!stream)
        return;
    print_visibly(stream, text, MIN(length, 2 * columns));
    fclose(stream);
    size_t shown = MIN(size, columns - 1);
    while (shown && (visible[shown] & 0xc0) == 0x80) /* within a character of UTF-8 */
        shown--;
    fprintf(screen, "\r\n%s", style);
    for (size_t i = 0; i < shown; i++)
        fputc(visible[i] == '\t' ? ' ' : visible[i], screen);
    fputs(PLAIN, screen);
    free(visible);
}

static const char *end_of_line(const char *line, const char *end) {
    const char *newline = memchr(line, '\n', end - line);
    return newline ? newline : end;
}

static void put_rows(FILE *screen, struct panel *panel, const struct panel_content *content,
                     struct winsize size) {
    const char *end = content->body + content->body_size;
    size_t count = 0;
    for (const char *line = content->body; line < end; line = end_of_line(line, end) + 1)
        count++;
    size_t rows = panel->body_rows = MIN(count, (size_t)size.ws_row * 2 / 3 - BORDER_ROWS);
    *content->scroll = MIN(*content->scroll, count - rows);
    size_t first = content->is_from_end ? count - rows - *content->scroll : *content->scroll;

    fputs(PANEL_ERASE, screen);
    for (size_t row = 0; row < rows + BORDER_ROWS; row++)
        fputs(MOVE_DOWN_OR_SCROLL, screen);
    fprintf(screen, MOVE_UP SAVE_CURSOR PLAIN, rows + BORDER_ROWS);
    put_row(screen, REVERSE, content->title, strlen(content->title), size.ws_col);
    const char *line = content->body;
    for (size_t number = 0; number < first + rows; number++, line = end_of_line(line, end) + 1)
        if (number >= first)
            put_row(screen, "", line, end_of_line(line, end) - line, size.ws_col);
    put_row(screen, REVERSE, content->footer, strlen(content->footer), size.ws_col);
    fputs(RESTORE_CURSOR, screen);
}

void panel_draw(struct panel *panel, const struct panel_content *content) {
    struct winsize size;
    if (ioctl(panel->fd, TIOCGWINSZ, &size) < 0 || !size.ws_row || !size.ws_col)
        size = (struct winsize){.ws_row = USUAL_ROWS, .ws_col = USUAL_COLUMNS};
    char *bytes = NULL;
    size_t length = 0;
    FILE *screen = size.ws_row > 2 * BORDER_ROWS ? open_memstream(&bytes, &length) : NULL;
    if (!screen)
        return;
    put_rows(screen, panel, content, size);
    fclose(screen);
    send(panel, bytes, length);
    free(bytes);
    panel->is_drawn = true;
}
