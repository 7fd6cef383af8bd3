/* What a language supplies to have its frames woven into user stacks (compiler/abi/languages.h). */
#pragma once

#include "compiler/abi/languages.h"
#include "runtime/symbols/table_readers.h"

struct language_reader {
    const char *name;
    /* In lower case. The interpreter's program starts with this name, and its library with "lib" and this. */
    const char *short_name;
    /* Returns false unless the file is an interpreter of this language. Otherwise it fills in the facts, or
     * says in `problem` why it cannot. It sets `loop` to any address in the interpreter's loop. */
    bool (*read_facts)(const struct elf_file *file, struct language_facts *facts, word *loop,
                       const char **problem);
    /* Returns the line at a position in the code, or 0. NULL if the positions are lines. */
    int64_t (*find_line)(const struct code_note *code, struct bytes lines, word position);
};

extern const struct language_reader python_reader, ruby_reader;
