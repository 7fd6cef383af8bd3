/* The ways to print a frame, and how a string refers to a stack that is too long to fit in it. */
#pragma once

enum {
    MOST_NAME_BYTES = 1024
};

#define CUT_FRAME_NAME "[truncated]"

enum text_change {
    CHANGE_TO_FOLDED,
    CHANGE_TO_HTML,
    CHANGE_TO_UNFOLDED,
    CHANGE_COUNT,
};

/* The `id` of an ITEM_USER_FRAMES, whose body is an address and its file address, or 0, for each frame. */
enum frame_style {
    STYLE_FULL,
    STYLE_BRIEF,
    STYLE_WITH_LINES,
    STYLE_LISTED, /* of print_usyms */
    STYLE_SHORT,  /* of sprint_ubacktrace */
    /* These are not whole lines, and only for a NOTE_LATE_NAME. */
    STYLE_NAME,
    STYLE_DATA,
    STYLE_MODULE,
    STYLE_FILE_AND_LINE,
    STYLE_FILE,
    STYLE_LINE,
    STYLE_COUNT,
    STYLE_KERNEL,         /* of print_syms, for a rest of kernel addresses */
    STYLE_OF_RETURN = 16, /* a flag: the address is behind a call */
};

/* In a string, a handle stands for a list of frames or a text. Printing puts that in its place. */
#define HANDLE_OPENING "{{"
#define HANDLE_CLOSING "}}"
/* A "late name" is spelled like a handle, but for this. It stands for a NOTE_LATE_NAME. */
#define LATE_NAME_OPENING "{\032"
enum {
    HANDLE_DIGITS = 15,
    HANDLE_LENGTH = HANDLE_DIGITS + 4,
};
