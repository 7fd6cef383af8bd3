/* The ways to print a frame, and how a string refers to a stack that is too long to fit in it. */
#pragma once

enum {
    MOST_NAME_BYTES = 1024
};

#define CUT_FRAME_NAME "[truncated]"
#define INLINED_NAME_MARK "_[i]"
#define DOUBTFUL_NAME_MARK "_[?]"
#define C_FUNCTION_NAME "(C function)" /* for a method of Ruby's whose name was not found */

/* Changes to a text with handles, which user space applies once it has expanded them. */
enum text_change {
    CHANGE_TO_FOLDED,
    CHANGE_TO_HTML,
    CHANGE_TO_UNFOLDED,
    CHANGE_COUNT,
};

/* How to print a frame. This is the `id` of an ITEM_USER_FRAMES, whose body has two words for each frame: its
 * address, and its file address or 0. */
enum frame_style {
    STYLE_FULL,
    STYLE_BRIEF,
    STYLE_WITH_LINES,
    STYLE_LISTED, /* of print_usyms */
    STYLE_SHORT,  /* of sprint_ubacktrace */
    /* The following print only part of a line, and are used only in a NOTE_LATE_NAME. */
    STYLE_NAME,
    STYLE_DATA,
    STYLE_MODULE,
    STYLE_FILE_AND_LINE,
    STYLE_FILE,
    STYLE_LINE,
    STYLE_COUNT,
    STYLE_KERNEL,         /* of print_syms, for the "rest" of a kernel stack (frames.h) */
    STYLE_OF_RETURN = 16, /* a flag: the address is a return address */
};

/* A "handle" is an id between these braces. In a string it stands for a list of frames or a text, which was
 * sent in a note (stack_notes.h). User space replaces the handle when it prints the string. */
#define HANDLE_OPENING "{{"
#define HANDLE_CLOSING "}}"
/* A "late name" is a placeholder for a name that a handler could not look up, because the tables of the file
 * were not ready. It is spelled like a handle with this opening, and its id is that of a NOTE_LATE_NAME. */
#define LATE_NAME_OPENING "{\032"
enum {
    HANDLE_DIGITS = 15,
    HANDLE_LENGTH = HANDLE_DIGITS + 4,
};
