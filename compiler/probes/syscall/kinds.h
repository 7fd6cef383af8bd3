/* Kinds of system call arguments: how wide each is, and how it reads in argstr. */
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
    ARGUMENT_WIDE, /* 64 bits for every caller, so two words for some */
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
    STYLE_NUMBER,  /* `text` is no more than the number, so the argument has no NAME_str */
    STYLE_DECODED, /* by `text` */
    STYLE_MEMORY,  /* by `text`, which fails if the caller's memory cannot be read */
    STYLE_RECORD,  /* `text` is a layout for __syscall_record */
    STYLE_FURTHER, /* `text` gives any number of arguments, each behind its ", " */
    STYLE_NAMED,   /* by `choices` and `flags` */
};

struct argument_kind {
    const char *name;
    enum argument_type type;
    enum argument_style style;
    /* A script expression as above, with $v for the value and $u for the length of argstr so far;
     * NULL to leave it out of argstr. */
    const char *text;
    /* Listed as compiler/text/names.h says. The choices name the bits of `field`, or all if that is 0. */
    const char *choices, *flags;
    uint32_t field;
    bool is_path;        /* return probes have its variables too */
    const char *pointee; /* the C type that a pointer's $variable points to, if not void */
};

extern const struct argument_kind argument_kinds[];
extern const size_t argument_kind_count;
