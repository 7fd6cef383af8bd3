/* A window of text at the bottom of a terminal, below the script's output.
 *
 * The cursor stays at the end of the output, and the panel is erased before more output is written. So output
 * scrolls and is kept just as it would be without a panel, and the terminal is in no special mode. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Erases the rows below the cursor's. Erasing from the cursor itself would not do: in the top left corner,
 * some terminals take that for clearing the screen, and save the panel in their history. */
#define PANEL_ERASE "\033D\0337\r\033[J\0338\033[A"

/* Set `fd` and zero the rest. */
struct panel {
    int fd;
    bool is_drawn;
    size_t body_rows; /* as last drawn */
};

struct panel_content {
    const char *title, *footer;
    const char *body; /* lines of any bytes */
    size_t body_size;
    size_t *scroll;   /* how many lines are out of sight; drawing limits it to those that there are */
    bool is_from_end; /* those lines are the last ones, not the first */
};

void panel_draw(struct panel *panel, const struct panel_content *content);
void panel_erase(struct panel *panel);
