/* Valid after load_library(&readline_library). */
#pragma once

#include "runtime/optional/library.h"

#include <readline/history.h>
#include <readline/readline.h>

#define READLINE_SYMBOLS(SYMBOL)             \
    SYMBOL(add_history)                      \
    SYMBOL(append_history)                   \
    SYMBOL(history_truncate_file)            \
    SYMBOL(read_history)                     \
    SYMBOL(readline)                         \
    SYMBOL(rl_attempted_completion_function) \
    SYMBOL(rl_attempted_completion_over)     \
    SYMBOL(rl_completion_word_break_hook)    \
    SYMBOL(rl_completion_append_character)   \
    SYMBOL(rl_completion_matches)            \
    SYMBOL(rl_crlf)                          \
    SYMBOL(rl_basic_quote_characters)        \
    SYMBOL(rl_event_hook)                    \
    SYMBOL(rl_point)                         \
    SYMBOL(rl_insert_text)                   \
    SYMBOL(rl_line_buffer)                   \
    SYMBOL(rl_on_new_line)                   \
    SYMBOL(rl_readline_name)                 \
    SYMBOL(rl_redisplay)                     \
    SYMBOL(rl_replace_line)                  \
    SYMBOL(rl_set_prompt)                    \
    SYMBOL(rl_signal_event_hook)             \
    SYMBOL(rl_startup_hook)                  \
    SYMBOL(write_history)

extern struct readline_symbols { READLINE_SYMBOLS(SYMBOL_POINTER) } line_editor;
extern const struct optional_library readline_library;
