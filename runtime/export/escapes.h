/* Escapes invalid UTF-8. JSON and Prometheus accept only UTF-8, whereas traced text can hold any bytes. */
#pragma once

#include "compiler/base/vector.h"

typedef VECTOR(char) byte_list;

/* Returns the text with each byte that is not part of a valid character written as \xNN. A NUL follows it. */
byte_list to_valid_utf8(struct arena *arena, const char *text, size_t length);
/* As to_valid_utf8, but different keys stay different: a backslash that would read as such an escape becomes
 * \x5c. */
const char *key_to_valid_utf8(struct arena *arena, const char *key);
