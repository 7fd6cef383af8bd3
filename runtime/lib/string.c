/* Copying, comparing and searching strings, and reading them from traced memory. */
#include "runtime/lib/field.h"
#include "runtime/lib/sink.h"

/* Lengthens the sink by `count` bytes, and returns their ref. The caller must call end_text after filling
 * them. */
INLINE word lengthen(word sink, word count) {
    word length = length_of(sink);
    HEAP_ALIGNED(struct string, SINK_REF(sink))->length = length + count;
    return text_of(sink) + length;
}

/* Zeroes the bytes after the text. It reloads the length, so that the verifier checks this once for all ways
 * of copying. */
INLINE void end_text(word sink) {
    FORGET_VALUES();
    *HEAP(unaligned_word, text_of(sink) + length_of(sink)) = 0;
}

ROUTINE_FUNCTION word put_bytes(word sink, word ref, word count) {
    word taken = at_most(count, room_in(sink)), to = lengthen(sink, taken), was_cut = taken != count;
    if (taken > SHORT_STRING_WORDS * sizeof(word)) {
        copy_block(to, ref, taken);
    } else {
        volatile unaligned_word *to_words = HEAP(unaligned_word, to);
        const unaligned_word *from_words = HEAP(unaligned_word, ref);
#pragma GCC unroll 8
        for (word index = 0; index < SHORT_STRING_WORDS; index++) {
            to_words[index] = from_words[index];
            if (taken <= (index + 1) * sizeof(word))
                break;
        }
    }
    end_text(sink);
    return was_cut;
}

ROUTINE_FUNCTION word put_packed(word sink, word bytes, word count) {
    word length = length_of(sink), taken = at_most(count, room_in(sink));
    *HEAP(unaligned_word, text_of(sink) + length) = bytes;
    set_length(sink, length + taken);
    return taken != count;
}

/* Fills `count` bytes with copies of their first word. `count` is more than a word and at most
 * MOST_FIELD_BYTES. */
INLINE void spread_word(word ref, word count) {
    word done = sizeof(word);
    KEEP_LOOP
    for (; done < MOST_FIELD_BYTES / 2 && 2 * done < count; done *= 2)
        copy_block(ref + done, ref, done);
    copy_block(ref + done, ref, count - done);
}

ROUTINE_FUNCTION word put_repeated(word sink, word byte, word count) {
    word room = room_in(sink), taken = at_most(count, room), to = lengthen(sink, taken);
    *HEAP(unaligned_word, to) = byte * EACH_BYTE;
    if (taken > sizeof(word))
        spread_word(to, taken);
    end_text(sink);
    return count > room;
}

ROUTINE_FUNCTION word string_assign(word slot, word sink, word string) {
    word length = length_of(string);
    if (length <= SINK_CAPACITY(sink)) {
        copy_string_words(SINK_REF(sink), string);
        return 0;
    }
    HEAP_ALIGNED(struct string, SINK_REF(sink))->length = 0;
    return count_if_cut(slot, put_bytes(sink, text_of(string), length));
}

ROUTINE_FUNCTION word string_append(word slot, word sink, word string) {
    const word *words = HEAP_ALIGNED(word, string);
    struct string *text = HEAP_ALIGNED(struct string, SINK_REF(sink));
    word count = words[0], length = text->length;
    /* Most pieces are a word at most. */
    if (count - 1 >= sizeof(word) || length + count > SINK_CAPACITY(sink))
        return count_if_cut(slot, put_bytes(sink, text_of(string), count));
    *HEAP(unaligned_word, text_of(sink) + length) = words[1];
    set_length(sink, length + count);
    return 0;
}

ROUTINE_FUNCTION word string_shorten(word slot, word sink, word length) {
    (void)slot;
    set_length(sink, length);
    return 0;
}

ROUTINE_FUNCTION word string_equal(word slot, word left, word right) {
    (void)slot;
    return equal_string_words(left, right);
}

/* `pair` holds one ref in each half. */
static long stop_at_unequal_word(word index, const word *pair) {
    word offset = index * sizeof(word);
    return stop_if(*HEAP(word, *pair + offset) != *HEAP(word, (*pair >> 32) + offset));
}

ROUTINE_FUNCTION word string_compare(word slot, word left, word right) {
    (void)slot;
    word shared_words = words_of(at_most(length_of(left), length_of(right)));
    word compared = repeat(shared_words, stop_at_unequal_word, text_of(left) | text_of(right) << 32);
    /* The last word compared; or, if a string is empty, the length. */
    word left_word = *HEAP_ALIGNED(word, left + compared * sizeof(word));
    word right_word = *HEAP_ALIGNED(word, right + compared * sizeof(word));
    if (left_word == right_word)
        return length_of(left) - length_of(right);
    return __builtin_bswap64(left_word) < __builtin_bswap64(right_word) ? -1 : 1;
}

ROUTINE_FUNCTION word string_slice(word slot, word sink, word string, word start, word count) {
    word length = length_of(string);
    if (start >= length || (int64_t)count <= 0)
        return 0;
    return count_if_cut(slot, put_bytes(sink, text_of(string) + start, at_most(count, length - start)));
}

ROUTINE_FUNCTION word string_byte(word slot, word string, word index) {
    (void)slot;
    return index < length_of(string) ? *HEAP(uint8_t, text_of(string) + index) : 0;
}

struct search {
    word candidate, last_candidate; /* refs within the text */
    word wanted, wanted_length;
    word agreed; /* how many bytes at the candidate are known to be the wanted ones */
};

static long search_step(word index, const word *slot) {
    (void)index;
    struct search *search = TEXT_WORK(struct search, *slot);
    word agreed = search->agreed, left = search->wanted_length - agreed;
    word difference =
        *HEAP(unaligned_word, search->candidate + agreed) ^ *HEAP(unaligned_word, search->wanted + agreed);
    if (left < sizeof(word))
        difference &= ((word)1 << left * 8) - 1;
    if (difference) {
        /* Eight candidates are skipped at once if none starts with the wanted byte. */
        word firsts = *HEAP(unaligned_word, search->candidate) ^ *HEAP(uint8_t, search->wanted) * EACH_BYTE;
        search->agreed = 0;
        search->candidate += nul_marks(firsts) ? 1 : sizeof(word);
        return stop_if(search->candidate > search->last_candidate);
    }
    search->agreed = agreed + sizeof(word);
    return stop_if(left <= sizeof(word));
}

ROUTINE_FUNCTION word string_find(word slot, word string, word wanted, word start) {
    word length = length_of(string), wanted_length = length_of(wanted);
    if ((int64_t)start < 0)
        start = 0;
    if (start + wanted_length > length)
        return -1;
    struct search *search = TEXT_WORK(struct search, slot);
    *search = (struct search){.candidate = text_of(string) + start,
                              .last_candidate = text_of(string) + length - wanted_length,
                              .wanted = text_of(wanted),
                              .wanted_length = wanted_length};
    repeat(MOST_REPEATS, search_step, slot);
    return search->candidate > search->last_candidate ? (word)-1 : search->candidate - text_of(string);
}

static long end_at_nul_step(word index, const word *string) {
    if (*HEAP(char, text_of(*string) + (uint32_t)index))
        return 0;
    set_length(*string, (uint32_t)index);
    return 1;
}

ROUTINE_FUNCTION word string_end_at_nul(word slot, word sink) {
    (void)slot;
    repeat(length_of(sink), end_at_nul_step, sink);
    return 0;
}

#ifdef __bpf__

INLINE word read_string(word slot, word sink, word address, word most, bool from_user) {
    word length = length_of(sink), room = room_in(sink);
    /* One byte more than fits shows whether the text is cut. */
    word wanted = at_most(at_most(most, room + 1), MOST_BLOCK_BYTES);
    if (!wanted)
        return 0;
    void *to = heap_at(text_of(sink) + length);
    long size = from_user ? bpf_probe_read_user_str(to, wanted + 1, (const void *)address)
                          : bpf_probe_read_kernel_str(to, wanted + 1, (const void *)address);
    /* The helper also reads the byte that it replaces with a NUL, which may lie in an absent page. */
    if (size < 0 && !from_user && bpf_probe_read_kernel(to, wanted, (const void *)address))
        return 1;
    if (size < 0 && from_user) {
        word copied = copy_user_memory(slot, text_of(sink) + length, address, wanted);
        size = (long)length_before_nul(text_of(sink) + length, copied) + 1;
        if ((word)size > copied && copied < wanted) {
            set_length(sink, length);
            return 1;
        }
    }
    /* The size includes the NUL, except that Linux 6.1 returns 0 for an empty user string. */
    word count = size > 0 ? size - 1 : size < 0 ? wanted : 0;
    set_length(sink, length + at_most(count, room));
    return count_if_cut(slot, count > room);
}

ROUTINE_FUNCTION word read_kernel_string(word slot, word sink, word address, word most) {
    return read_string(slot, sink, address, most, false);
}

ROUTINE_FUNCTION word read_user_string(word slot, word sink, word address, word most) {
    return read_string(slot, sink, address, most, true);
}

#endif
