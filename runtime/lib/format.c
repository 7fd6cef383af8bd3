/* sprintf's conversions: each lays out a field (field.h) in the slot, and appends it. */
#include "runtime/lib/digits.h"

INLINE struct field *field_of(word slot) {
    return SLOT_WORK(struct field, slot, field_work);
}

INLINE word put_padding(word sink, word byte, word count) {
    return count ? put_repeated(sink, byte, count) : 0;
}

INLINE word put_behind_body(word sink, const struct field *field) {
    word was_cut = put_padding(sink, field->padding_byte, field->right_padding);
    return was_cut | put_padding(sink, '\0', field->ends_in_nul);
}

ROUTINE_FUNCTION word put_number(word slot, word sink, word value, word conversion) {
    struct field *field = field_of(slot);
    lay_out_number(field, value, conversion);
    word was_cut = put_padding(sink, field->padding_byte, field->left_padding);
    if (field->prefix_length)
        was_cut |= put_packed(sink, field->prefix, field->prefix_length);
    was_cut |= put_padding(sink, '0', field->zeros);
    word digits_end =
        slot + offsetof(struct slot, field_work) + offsetof(struct field, digits) + sizeof(field->digits);
    was_cut |= put_bytes(sink, digits_end - field->body_length, field->body_length);
    return was_cut | put_padding(sink, field->padding_byte, field->right_padding);
}

ROUTINE_FUNCTION word format_number(word slot, word sink, word value, word conversion) {
    return count_if_cut(slot, put_number(slot, sink, value, conversion));
}

ROUTINE_FUNCTION word format_bare_number(word slot, word sink, word value, word conversion) {
    bool has_room = length_of(sink) + BARE_NUMBER_ROOM <= SINK_CAPACITY(sink);
    if (has_room && (conversion == 'p' || conversion == 'x'))
        put_hex(sink, value, conversion == 'p');
    else if (has_room && value < WORD_OF_DECIMALS * WORD_OF_DECIMALS)
        put_decimal(sink, value);
    else
        count_if_cut(slot, put_number(slot, sink, value, conversion));
    return 0;
}

ROUTINE_FUNCTION word format_string(word slot, word sink, word string, word conversion) {
    struct field *field = field_of(slot);
    lay_out_string(field, length_of(string), conversion);
    word was_cut = put_padding(sink, ' ', field->left_padding);
    was_cut |= put_bytes(sink, text_of(string), field->body_length);
    return count_if_cut(slot, was_cut | put_behind_body(sink, field));
}

ROUTINE_FUNCTION word conversion_with_width(word slot, word conversion, word width) {
    (void)slot;
    return with_width(conversion, width);
}

ROUTINE_FUNCTION word conversion_with_precision(word slot, word conversion, word precision) {
    (void)slot;
    return with_precision(conversion, precision);
}

static long literal_step(word index, const word *slot) {
    word *ref = TEXT_WORK(word, *slot);
    (void)index;
    if (*HEAP(char, *ref) == '%')
        return 1;
    ++*ref;
    return 0;
}

ROUTINE_FUNCTION word format_fault(word slot, word sink) {
    const struct fault *fault = &HEAP_ALIGNED(struct slot, slot)->fault;
    word start = text_of(fault->format), end = start + length_of(fault->format);
    *TEXT_WORK(word, slot) = start;
    repeat(end - start, literal_step, slot);
    word percent = *TEXT_WORK(word, slot), was_cut = put_bytes(sink, start, percent - start);
    char letter = *HEAP(char, percent + 1);
    if (percent == end || letter == ';')
        return count_if_cut(slot, was_cut);

    word error_text = slot + CONTROL->error_text_offset, rest = percent + (letter == '#' ? 3 : 2);
    if (letter == 's')
        was_cut |= put_bytes(sink, text_of(error_text), length_of(error_text));
    else
        was_cut |= put_number(slot, sink, fault->detail, letter == '#' ? 'x' | CONVERSION_ALTERNATE : 'd');
    return count_if_cut(slot, was_cut | put_bytes(sink, rest, excess_of(end, rest)));
}

#ifdef __bpf__

struct dump {
    word sink, address, from_user;
    word left; /* bytes still to read */
    uint32_t bytes;
};

static long hex_step(word index, const word *slot) {
    (void)index;
    struct dump *dump = TEXT_WORK(struct dump, *slot);
    word count = at_most(dump->left, sizeof(dump->bytes));
    if (read_memory(&dump->bytes, count, dump->address, dump->from_user))
        return 1;
    put_packed(dump->sink, packed_hex(__builtin_bswap32(dump->bytes), TO_LOWER_CASE), 2 * count);
    dump->address += count;
    dump->left -= count;
    return 0;
}

/* These two return whether the memory could be read. */
INLINE bool dump_hex(word slot, const struct dump *dump) {
    repeat((dump->left + sizeof(dump->bytes) - 1) / sizeof(dump->bytes), hex_step, slot);
    return !dump->left;
}

INLINE bool dump_raw(const struct dump *dump) {
    word length = length_of(dump->sink), count = at_most(dump->left, room_in(dump->sink));
    if (read_memory(heap_at(text_of(dump->sink) + length), at_most(count, MOST_MEMORY_BYTES), dump->address,
                    dump->from_user))
        return false;
    set_length(dump->sink, length + count);
    return true;
}

ROUTINE_FUNCTION word format_memory(word slot, word sink, word address, word conversion) {
    word count = CONVERSION_PRECISION(conversion) ? CONVERSION_PRECISION(conversion) : 1;
    if (count > MOST_MEMORY_BYTES)
        return 1;
    struct dump *dump = TEXT_WORK(struct dump, slot);
    *dump = (struct dump){sink, address, .from_user = conversion & CONVERSION_ALTERNATE, .left = count};
    struct field *field = field_of(slot);
    lay_out_bytes(field, CONVERSION_LETTER(conversion) == 'M' ? 2 * count : count, conversion);

    word old_length = length_of(sink);
    put_padding(sink, ' ', field->left_padding);
    word was_cut = field->body_length > room_in(sink);
    if (!(CONVERSION_LETTER(conversion) == 'M' ? dump_hex(slot, dump) : dump_raw(dump))) {
        set_length(sink, old_length);
        return 1;
    }
    return count_if_cut(slot, was_cut | put_behind_body(sink, field));
}

#endif
