/* JSON and Prometheus take only UTF-8, and traced text is any bytes. */
#pragma once

#include "compiler/base/vector.h"

typedef VECTOR(char) byte_list;

/* The text with each byte that is no part of a valid character written as \xNN. A NUL follows it. */
byte_list to_valid_utf8(struct arena *arena, const char *text, size_t length);
/* Likewise, but different keys stay different: a backslash that would read as such an escape becomes \x5c. */
const char *key_to_valid_utf8(struct arena *arena, const char *key);
