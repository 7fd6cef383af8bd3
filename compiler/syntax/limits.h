/* How large a script may be. doc/language.md states the same figures. */
#pragma once

enum {
    MAX_SCRIPT_BYTES = 4 << 20,
    MAX_TREE_DEPTH = 2000, /* later passes may recurse on trees without checking */
    MAX_MACRO_DEPTH = 200,
    MAX_MACRO_TOKENS = 1000000, /* that all expansions in one file give */
    MAX_BRACE_POINTS = 10000,   /* that the braces of one probe point give */
    MAX_POINT_PIECES = 1000000, /* components and condition nodes of one file's probe points */
    MAX_WILDCARD_BYTES = 1000,
};
