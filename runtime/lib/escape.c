/* Appends text with C escapes, taken from a string or from traced memory.
 *
 * Each step copies plain bytes or escapes one character. Valid UTF-8 becomes \u or \U, and other bytes become
 * octal. Quoted text that turns out too long is cut back to the last point that had room for a closing quote
 * and an ellipsis. */
#include "runtime/lib/field.h"
#include "runtime/lib/sink.h"

enum {
    LONGEST_CHARACTER = 4, /* in UTF-8 */
    LAST_CHARACTER = 0x10ffff,
    QUOTES_LENGTH = 2,
    ELLIPSIS_LENGTH = 3,
    SMALLEST_PAGE = 4096,
};

enum outcome {
    ESCAPED_ALL,
    ESCAPED_PART,
    MEMORY_FAULT,
};

struct escaping {
    word sink;
    word next, at_hand; /* the ref and count of input bytes in the heap */
    word input_left, ends_at_nul;
    word output_left;
    word length_for_ellipsis; /* the sink's length when an ellipsis last had room */
    word outcome, was_cut;

    word address, from_user; /* of the next input byte, if that is in traced memory */
    word character, character_size;
    char window[128];
};

#ifdef __bpf__
/* Reads the next input from traced memory. The text may end just before an absent page, so a failed read is
 * tried again up to the end of the page. */
INLINE bool fill_window(word slot, struct escaping *escaping) {
    word count = at_most(escaping->input_left, sizeof(escaping->window));
    if (read_memory(escaping->window, count, escaping->address, escaping->from_user)) {
        count = at_most(SMALLEST_PAGE - escaping->address % SMALLEST_PAGE, sizeof(escaping->window));
        if (read_memory(escaping->window, count, escaping->address, escaping->from_user))
            return false;
    }
    escaping->next = slot + offsetof(struct slot, text_work) + offsetof(struct escaping, window);
    escaping->at_hand = at_most(count, escaping->input_left);
    FORGET_VALUES();
    return true;
}
#endif

INLINE void advance(struct escaping *escaping, word size) {
    escaping->next += size;
    escaping->address += size;
    escaping->at_hand -= size;
    escaping->input_left -= size;
}

INLINE void decode_character(struct escaping *escaping) {
    const uint8_t *bytes = HEAP(uint8_t, escaping->next);
    escaping->character = bytes[0];
    escaping->character_size = 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return;
    word size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4, character = bytes[0] & 0x7f >> size;
    if (size > escaping->at_hand)
        return;
    for (word index = 1; index < size; index++) {
        if ((bytes[index] & 0xc0) != 0x80)
            return;
        character = character << 6 | (bytes[index] & 0x3f);
    }
    if (character < (size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000) || character > LAST_CHARACTER)
        return;
    escaping->character = character;
    escaping->character_size = size;
}

/* Appends the escape of the decoded character. Returns false, and appends nothing, if the escape is longer
 * than output_left. */
INLINE bool put_character(struct escaping *escaping) {
    word character = escaping->character, digits = 0, packed;
    if (escaping->character_size > 1) {
        digits = character > 0xffff ? 8 : 4;
        packed = PACK('\\', digits == 8 ? 'U' : 'u');
    } else {
        packed = character ? packed_escape(character, '"') : PACK('\\', '0');
    }
    word length = escape_length(packed);
    if (length + digits > escaping->output_left)
        return false;
    escaping->output_left -= length + digits;
    escaping->was_cut |= put_packed(escaping->sink, packed, length);
    if (digits)
        escaping->was_cut |=
            put_packed(escaping->sink, packed_hex(character, TO_UPPER_CASE) >> (8 - digits) * 8, digits);
    return true;
}

/* How many of the 8 packed bytes come before the first that needs an escape. */
INLINE word count_plain(word bytes) {
    /* Each addition sets the top bit of exactly those bytes that pass its test. */
    word low = bytes & 0x7f * EACH_BYTE;
    word is_printable = ~bytes & (low + (0x80 - ' ') * EACH_BYTE) & ~(low + EACH_BYTE);
    word is_no_quote = (low ^ '"' * EACH_BYTE) + 0x7f * EACH_BYTE;
    word is_no_backslash = (low ^ '\\' * EACH_BYTE) + 0x7f * EACH_BYTE;
    word special = ~(is_printable & is_no_quote & is_no_backslash) & 0x80 * EACH_BYTE;
    return (((special - 1) & ~special) >> 7 & EACH_BYTE) * EACH_BYTE >> 56;
}

/* Copies bytes that need no escape, leaving room for an ellipsis. Returns whether it copied any. */
INLINE bool put_plain_bytes(struct escaping *escaping) {
    word bytes = *HEAP(unaligned_word, escaping->next);
    word count = at_most(at_most(count_plain(bytes), escaping->at_hand),
                         excess_of(escaping->output_left, ELLIPSIS_LENGTH));
    if (!count)
        return false;
    escaping->was_cut |= put_packed(escaping->sink, bytes, count);
    escaping->output_left -= count;
    advance(escaping, count);
    return true;
}

static long escape_step(word index, const word *slot) {
    (void)index;
    struct escaping *escaping = TEXT_WORK(struct escaping, *slot);
    if (escaping->output_left >= ELLIPSIS_LENGTH)
        escaping->length_for_ellipsis = length_of(escaping->sink);
    if (!escaping->input_left)
        return 1;
#ifdef __bpf__
    if (escaping->at_hand < at_most(escaping->input_left, LONGEST_CHARACTER) &&
        !fill_window(*slot, escaping)) {
        escaping->outcome = MEMORY_FAULT;
        return 1;
    }
#endif
    if (put_plain_bytes(escaping))
        return 0;
    if (escaping->ends_at_nul && !*HEAP(char, escaping->next))
        return 1;
    decode_character(escaping);
    FORGET_VALUES();
    if (!put_character(escaping)) {
        escaping->outcome = ESCAPED_PART;
        return 1;
    }
    advance(escaping, escaping->character_size);
    return 0;
}

/* Escapes the input that the slot's struct escaping describes. Returns non-zero for a fault. */
word escape_input(word slot, word sink, word most, word quoted);

ROUTINE_FUNCTION word escape_input(word slot, word sink, word most, word quoted) {
    struct escaping *escaping = TEXT_WORK(struct escaping, slot);
    word old_length = length_of(sink), limit = at_most(most - 1, CONTROL->string_capacity - 1) + 1;
    escaping->sink = sink;
    escaping->outcome = ESCAPED_ALL;
    escaping->output_left = limit;
    escaping->was_cut = 0;
    if (quoted) {
        escaping->output_left = excess_of(limit, QUOTES_LENGTH + ELLIPSIS_LENGTH) + ELLIPSIS_LENGTH;
        put_packed(sink, '"', 1);
    }
    repeat(MOST_REPEATS, escape_step, slot);

    if (escaping->outcome == MEMORY_FAULT) {
        set_length(sink, old_length);
        return 1;
    }
    if (!quoted) /* without quotes, no ellipsis shows that MAXSTRINGLEN cut the text */
        return count_if_cut(slot, escaping->was_cut || (escaping->outcome == ESCAPED_PART && limit != most));
    if (escaping->outcome == ESCAPED_ALL)
        return count_if_cut(slot, put_packed(sink, '"', 1));
    set_length(sink, escaping->length_for_ellipsis);
    return count_if_cut(slot, put_packed(sink, PACK('"', '.') | PACK('.', '.') << 16, 1 + ELLIPSIS_LENGTH));
}

ROUTINE_FUNCTION word escape_text(word slot, word sink, word string, word most, word quoted) {
    struct escaping *escaping = TEXT_WORK(struct escaping, slot);
    escaping->next = text_of(string);
    escaping->at_hand = escaping->input_left = length_of(string);
    escaping->ends_at_nul = false;
    return escape_input(slot, sink, most, quoted);
}

#ifdef __bpf__

INLINE word most_input(int64_t count) {
    return count < 0 ? -2 - count : count; /* -1 stays -1, which is no limit */
}

INLINE struct escaping *aim_at_memory(word slot, word address, int64_t count, bool from_user) {
    struct escaping *escaping = TEXT_WORK(struct escaping, slot);
    escaping->address = address;
    escaping->from_user = from_user;
    escaping->at_hand = 0;
    escaping->ends_at_nul = count < 0;
    escaping->input_left = most_input(count);
    return escaping;
}

ROUTINE_FUNCTION word read_kernel_quoted(word slot, word sink, word address, word count, word most) {
    aim_at_memory(slot, address, count, false);
    return escape_input(slot, sink, most, true);
}

/* If the direct read faults, this starts again from a copy made by copy_user_memory. The copy goes into the
 * slot's error text, which is in use only while an error travels to its catch clause or its report. A
 * string's capacity is enough for the copy, as no more input can appear in the output. */
ROUTINE_FUNCTION word read_user_quoted(word slot, word sink, word address, word count, word most) {
    aim_at_memory(slot, address, count, true);
    if (!escape_input(slot, sink, most, true))
        return 0;
    word wanted = at_most(most_input(count), CONTROL->string_capacity);
    word copy = text_of(slot + CONTROL->error_text_offset);
    word copied = copy_user_memory(slot, copy, address, wanted);
    struct escaping *escaping = aim_at_memory(slot, address, count, true);
    word length = escaping->ends_at_nul ? length_before_nul(copy, copied) : copied;
    escaping->next = copy;
    escaping->at_hand = length;
    escaping->input_left = length < copied ? length : wanted;
    return escape_input(slot, sink, most, true);
}

#endif
