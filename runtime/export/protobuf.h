/* Writes the wire format of Protocol Buffers, which pprof and Perfetto read. Two kinds of field are enough
 * for both, so this takes the place of a library and its generated code. */
#pragma once

#include "runtime/export/escapes.h"

#include <stdint.h>
#include <stdio.h>

/* The encoded fields of a message. Set `arena` and zero the rest. */
struct message {
    struct arena *arena;
    byte_list bytes;
};

/* For every type of field that is a varint. A negative number is passed as it is. */
void message_add_number(struct message *message, unsigned field, uint64_t number);
/* Bytes that are not valid UTF-8 are escaped, as in JSON. */
void message_add_text(struct message *message, unsigned field, const char *text, size_t length);
void message_add_message(struct message *message, unsigned field, const struct message *inner);
/* Writes the fields so far, and empties the message. A reader takes all that is written as one message. */
void message_write(struct message *message, FILE *file);
