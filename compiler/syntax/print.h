/* Prints syntax trees as script text that parses back to the same tree. */
#pragma once

#include "compiler/syntax/tree.h"

void print_script(FILE *stream, const struct script *script);
void print_expression(FILE *stream, const struct node *expression);
/* Starts at the current column and ends without a newline; `depth` indents the lines that follow. */
void print_statement(FILE *stream, const struct node *statement, int depth);

/* Returns the point's components without its ?, ! or condition, as in kernel.function("vfs_read").return. */
const char *probe_point_text(struct arena *arena, const struct probe_point *point);
/* Returns the text as a string literal, with quotes and escapes. */
const char *quoted_text(struct arena *arena, const char *text);
