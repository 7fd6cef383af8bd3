/* What handlers and runtime/symbols share in order to put the frames of Python and Ruby into user stacks.
 *
 * User space recognises an interpreter's file, and stores its struct language_facts as the file's
 * TABLE_LANGUAGE. A handler walks the interpreter's own stack with those offsets. It copies the name, the
 * file and the line table of each function into a NOTE_CODE, which is sent once, and lists the frame as a
 * FRAME_INTERPRETED. So a frame keeps its name after its process has ended.
 *
 * An interpreter's "loop" is the C function that runs bytecode. One call of the loop runs a series of
 * interpreted frames, which are listed as the callers of that call's native frame. */
#pragma once

#include "compiler/abi/frames.h"

enum language {
    LANGUAGE_NONE,
    LANGUAGE_PYTHON,
    LANGUAGE_RUBY,
    LANGUAGE_COUNT,
};

enum line_format {
    LINES_RESOLVED, /* there is no table: a frame's position is its line */
    LINES_OF_PYTHON_3_9,
    LINES_OF_PYTHON_3_10,
    LINES_OF_PYTHON_3_11,
};

/* Offsets of members, unless a comment says otherwise. Those that a version lacks are 0. */
struct python_layout {
    uint16_t first_interpreter;                                     /* in _PyRuntime */
    uint16_t next_interpreter, first_thread;                        /* in PyInterpreterState */
    uint16_t previous_thread, next_thread, thread_id, thread_frame; /* in PyThreadState */
    uint16_t thread_base_frame;                                     /* a dummy below the outermost frame */
    /* If set, thread_frame leads to the _PyCFrame of the innermost call of the loop, which has the frame. */
    uint16_t cframe_previous;
    uint16_t cframe_frame;

    uint16_t frame_previous, frame_code, frame_owner;
    uint16_t frame_variables, code_variable_names; /* a frame's array of values, and a tuple of their names */
    uint16_t frame_instruction; /* an address if the version has code_instructions, and otherwise an index */
    /* What ends the frames of one call of the loop: a flag in the last one, or a dummy with this owner.
     * Versions with neither call the loop once for each frame. */
    uint16_t frame_is_entry, entry_owner;
    uint16_t generator_owner;               /* a value of frame_owner */
    uint16_t frame_copy_index, code_copies; /* without the GIL, each thread runs a copy of the bytecode */

    uint16_t code_name, code_file, code_first_line, code_lines, code_instructions, code_first_traceable;
    uint16_t code_size;   /* what PyCode_Type says of itself, if this is the right layout */
    uint16_t line_format; /* enum line_format */

    uint16_t object_type, type_name, type_instance_size, bytes_size, bytes_data, tuple_items;
    uint16_t
        has_tagged_size; /* an int has its sign in the low bits of its size, and not as that number's sign */
    uint16_t string_length, string_state, ascii_data, compact_data;
    uint16_t kind_bit, compact_bit, ascii_bit; /* in string_state */
};

/* For tapsets/python.stp, which gets these fields from the routine python_offset. */
#define PYTHON_FIELD(name) (offsetof(struct python_layout, name) / sizeof(uint16_t))
enum python_field {
    PYTHON_FRAME_CODE = PYTHON_FIELD(frame_code),
    PYTHON_FRAME_VARIABLES = PYTHON_FIELD(frame_variables),
    PYTHON_CODE_NAME = PYTHON_FIELD(code_name),
    PYTHON_CODE_FIRST_LINE = PYTHON_FIELD(code_first_line),
    PYTHON_CODE_VARIABLE_NAMES = PYTHON_FIELD(code_variable_names),
    PYTHON_OBJECT_TYPE = PYTHON_FIELD(object_type),
    PYTHON_TYPE_NAME = PYTHON_FIELD(type_name),
    PYTHON_BYTES_SIZE = PYTHON_FIELD(bytes_size),
    PYTHON_TUPLE_ITEMS = PYTHON_FIELD(tuple_items),
    PYTHON_HAS_TAGGED_SIZE = PYTHON_FIELD(has_tagged_size),
};

struct ruby_layout {
    uint16_t context_stack, context_stack_size, context_frame, context_thread; /* in rb_execution_context_t */
    uint16_t thread_context;                                                   /* in rb_thread_t */
    uint16_t frame_size, frame_pc, frame_iseq, frame_environment;              /* rb_control_frame_t */
    uint16_t iseq_body;
    uint16_t body_code_size, body_code, body_path, body_label, body_lines, body_line_count, body_line_index;
    uint16_t line_size; /* of one entry of body_lines */
    uint16_t method_definition, definition_id;
    uint16_t array_embedded, array_items, string_embedded, string_bytes, string_length;
    uint16_t embedded_length_bit; /* if set, a short string has its length in its flags, from this bit on */
    uint16_t last_operator_id;
    uint16_t initial_id; /* the first member of ruby_global_symbols, as the file has it */
};

/* An exported variable of a library may have been moved into the program, so it is found as the library
 * itself finds it. */
struct exported_variable {
    word address;
    word is_indirect; /* `address` is that of a pointer to the variable */
};

enum {
    MOST_LOOP_PARTS = 4 /* compilers split a function into parts, by how often each runs */
};

struct language_loop {
    struct {
        word start, size;
    } parts[MOST_LOOP_PARTS];
    word bias; /* what the process adds to the addresses in the file; filled in by the handler */
};

/* Returns 0 or 1, without a branch for the verifier to follow. Addresses and sizes are below 2^63. */
static inline word is_in_loop(const struct language_loop *loop, word address) {
    word is_within = 0;
    for (int i = 0; i < MOST_LOOP_PARTS; i++) {
        word offset = address - loop->bias - loop->parts[i].start;
        is_within |= ~offset & (offset - loop->parts[i].size);
    }
    return is_within >> 63;
}

/* All addresses are as the file was linked. */
struct language_facts {
    word language;
    word is_known; /* if not, or if the loop was not found, the row's text says why */
    struct language_loop loop;
    union {
        struct {
            struct exported_variable runtime, code_type;
            struct python_layout layout;
        } python;
        struct {
            /* The thread-local variables that may be ruby_current_ec, which newer versions do not export. */
            word first_variable, variable_count;
            /* For thread_variables() in runtime/arch/threads.h. */
            word relocation, relocated_offset;
            word symbols; /* ruby_global_symbols, or 0 */
            struct ruby_layout layout;
        } ruby;
    };
};

/* A FRAME_INTERPRETED has the id of a NOTE_CODE in its upper bits. The rest is the position in that code: a
 * line, or 1 + the index of an instruction. */
#define POSITION_MASK (((word)1 << 20) - 1)
#define UNKNOWN_POSITION POSITION_MASK
#define CODE_KEY(id) FRAME(FRAME_INTERPRETED, (id) & ~POSITION_MASK)
/* Until it is woven in, this flag marks the outermost frame of each call of the loop. If that frame is not to
 * be shown, the flag stands alone. */
#define ENDS_CALL ((word)1 << 63)

enum {
    MOST_CODE_TEXT_BYTES = 2048,
    FIRST_LINE_BYTES =
        128, /* of a line table. They are part of the code's id; the others follow in pieces. */
    MOST_LINE_BYTES = 256 * 1024,
    /* A stack of MOST_USER_FRAMES loses native frames first, but keeps room for the innermost ones. */
    MOST_WOVEN_FRAMES = MOST_USER_FRAMES - 100,
};

struct code_text {
    uint32_t size;  /* in bytes */
    uint32_t width; /* of each code point; 0 if the bytes are to be shown as they are */
};

/* The name, the file and the first bytes of the line table follow, each padded to whole words. */
struct code_note {
    uint16_t language, line_format;
    int32_t first_line;
    struct code_text name, file; /* a function written in C has no file */
    word line_bytes;
    word lines_address; /* tells apart long tables that start alike; 0 for a short one */
};

struct lines_note {
    word offset, size;
    uint8_t bytes[];
};

/* The interpreted frames that belong among the native frames of a FRAME_DEFERRED. */
struct woven_note {
    struct language_loop loop;
    word count;
    word frames[];
};

/* The result of one step through an interpreter's stack. */
enum walk_step {
    WALK_ENDED,
    WALK_TORN,   /* the stack is being changed, or is not in memory */
    WALK_HIDDEN, /* the frame is one that the language does not show */
    WALK_FRAME,
};

/* For the routine walked_fact. */
enum walked_fact {
    WALKED_NAME,
    WALKED_NAME_SIZE,
    WALKED_FILE,
    WALKED_FILE_SIZE,
    WALKED_LINE,
    WALKED_NAME_WIDTH,
};

/* The part of struct stack_work for all this. */
struct language_work {
    word space, address; /* the last address in an interpreter's code that `locate` saw, and its process */
    word file_address;
    word thread_pointer;
    struct language_facts facts;

    word frame, end_frame; /* the next frame of the walk, and where it ends */
    word interpreter, thread, cframe;
    word is_in_prologue; /* the thread may be just starting a call of the loop */

    /* The frame that the last step found. */
    struct code_note code;
    word name, file, lines; /* addresses in the process */
    word position, ends_call;

    /* The state of weaving. */
    word limit, loss;
    word calls, frames, taken;    /* of the interpreter's frames, which wait in LIST_SCRATCH */
    word next_native, native_end; /* indexes into LIST_USER */
    word loop_frames,
        is_innermost_loop; /* how many native frames are in the loop, and whether one of the first is */
    word calls_due, extra_calls, skipped_loops, is_deferred;
};
