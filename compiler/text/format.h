/* Parses printf formats. */
#pragma once

#include "compiler/abi/program.h"

/* Returns NULL on success, or a message that says what is wrong with the format. */
const char *parse_format(struct arena *arena, const char *text, format_pieces *pieces);
