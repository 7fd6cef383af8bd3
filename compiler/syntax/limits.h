/* How large a script may be. doc/reference/limits.md states the same figures. */
#pragma once

enum {
    MAX_SCRIPT_BYTES = 4 << 20,
    MAX_SCRIPT_TOKENS = 300000, /* with macros expanded */
    MAX_DECLARATIONS = 5000,    /* for each of the three: globals, functions and probes */
    MAX_NAMES_IN_BODY = 1000,
    MAX_OVERLOADS = 100,
    MAX_DEPTH_THROUGH_CALLS = 2500,
    MAX_REGEX_BYTES = 8 << 20, /* of the tables of all patterns */
    MAX_TREE_DEPTH = 2000,     /* later passes may recurse on trees without checking */
    MAX_MACRO_DEPTH = 200,
    MAX_MACRO_TOKENS = 1000000, /* that all expansions in one file give */
    MAX_BRACE_POINTS = 10000,   /* that the braces of one probe point give */
    MAX_POINT_PIECES = 1000000, /* components and condition nodes of one file's probe points */
    MAX_WILDCARD_BYTES = 1000,
    /* The verifier walks at most a million instructions. That count includes the routines, and some
     * instructions are walked several times. */
    MAX_HANDLER_INSTRUCTIONS = 100000,
    MAX_PROGRAM_FUNCTIONS = 256, /* the kernel's BPF_MAX_SUBPROGS */
};
