#include "runtime/export/protobuf.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_SIZED = 2,
};

static void add_varint(struct message *message, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        vector_push(message->arena, &message->bytes, (char)(number | 0x80));
    vector_push(message->arena, &message->bytes, (char)number);
}

static void add_sized(struct message *message, unsigned field, byte_list bytes) {
    add_varint(message, field << 3 | WIRE_SIZED);
    add_varint(message, bytes.count);
    vector_each (byte, &bytes)
        vector_push(message->arena, &message->bytes, *byte);
}

void message_add_number(struct message *message, unsigned field, uint64_t number) {
    add_varint(message, field << 3 | WIRE_VARINT);
    add_varint(message, number);
}

void message_add_text(struct message *message, unsigned field, const char *text, size_t length) {
    add_sized(message, field, to_valid_utf8(message->arena, text, length));
}

void message_add_message(struct message *message, unsigned field, const struct message *inner) {
    add_sized(message, field, inner->bytes);
}

void message_write(struct message *message, FILE *file) {
    if (message->bytes.count)
        fwrite(message->bytes.items, 1, message->bytes.count, file);
    message->bytes.count = 0;
}
