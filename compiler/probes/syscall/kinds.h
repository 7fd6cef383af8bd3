/* Kinds of system call arguments: how wide each is, and how argstr prints it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum argument_type {
    ARGUMENT_INT,
    ARGUMENT_UNSIGNED,
    ARGUMENT_SHORT,
    ARGUMENT_LONG,
    ARGUMENT_UNSIGNED_LONG,
    ARGUMENT_WIDE, /* 64 bits for every caller, so two words for a 32-bit one */
    ARGUMENT_POINTER,
    ARGUMENT_STRING,
    ARGUMENT_TYPE_COUNT,
};

struct argument_type_traits {
    const char *c_name;
    /* A script expression in which $w is the argument's word, $p the previous word and $n the next. */
    const char *value;
};

extern const struct argument_type_traits argument_types[ARGUMENT_TYPE_COUNT];

enum argument_style {
    STYLE_NUMBER,  /* `text` only prints the number, so the argument has no NAME_str */
    STYLE_DECODED, /* `text` decodes the value */
    STYLE_MEMORY,  /* `text` reads the caller's memory, and fails if it cannot */
    STYLE_RECORD,  /* `text` is a layout for __syscall_record */
    STYLE_FURTHER, /* `text` prints any number of arguments, each after its own ", " */
    STYLE_NAMED,   /* `choices` and `flags` name the value */
};

struct argument_kind {
    const char *name;
    enum argument_type type;
    enum argument_style style;
    /* A script expression that prints the argument, or NULL to leave it out of argstr. It may use $w, $p and
     * $n as above, $v for the value, and $u for the length of argstr so far. */
    const char *text;
    /* Lists of named numbers, in the syntax of compiler/text/names.h. `choices` names the values of the bits
     * in the mask `field`, or of the whole argument if `field` is 0. */
    const char *choices, *flags;
    uint32_t field;
    bool is_path;        /* return probes have its variables too */
    const char *pointee; /* the C type that a pointer's $variable points to, if not void */
};

extern const struct argument_kind argument_kinds[];
extern const size_t argument_kind_count;
