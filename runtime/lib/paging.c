/* Faults in user memory that is not resident (compiler/lower/paging.c, compiler/bpf/syscalls.c). BPF only. */
#include "compiler/abi/event.h"
#include "runtime/lib/string_words.h"

enum {
    PAGE_BYTES = 4096,
    PAGES_OF_A_STRING = MAX_EXCHANGE_LENGTH / PAGE_BYTES + 1,
    LONGEST_PATH = 4096,
    PIECE_BYTES = 256,
};

/* Returns whether a user string cannot be read. It reads into the slot's error text, which is in use only
 * while an error travels to its catch clause or its report. */
ROUTINE_FUNCTION word check_user_string(word slot, word address, word most) {
    void *scratch = heap_at(slot + CONTROL->error_text_offset + sizeof(struct string));
    word size = at_most(at_most(most, CONTROL->string_capacity), MAX_EXCHANGE_LENGTH);
    return bpf_probe_read_user_str(scratch, size, (const void *)address) < 0;
}

/* Faults in the first absent page from `address` on. That is the page at which a read failed, unless another
 * thread has faulted it in since. */
INLINE bool bring_in(word address) {
    char byte;
    for (int page = 0; page < PAGES_OF_A_STRING; page++, address += PAGE_BYTES)
        if (bpf_probe_read_user(&byte, sizeof byte, (const void *)address))
            return !bpf_copy_from_user(&byte, sizeof byte, (const void *)address);
    return true;
}

ROUTINE_FUNCTION word page_in(word progress, word address) {
    if (!bring_in(address))
        progress += (word)1 << 32;
    return (uint32_t)++progress < MOST_PAGE_INS ? progress : ~(word)0;
}

struct string_walk {
    word address;
    char piece[PIECE_BYTES];
};

static long string_step(word index, struct string_walk *walk) {
    (void)index;
    long size = bpf_probe_read_user_str(walk->piece, sizeof walk->piece, (const void *)walk->address);
    if (size < 0)
        return stop_if(!bring_in(walk->address));
    walk->address += sizeof walk->piece - 1;
    return stop_if(size < (long)sizeof walk->piece);
}

ROUTINE_FUNCTION word page_in_strings(word registers, word strings) {
    struct string_walk walk = {0};
    for (int i = 0; i < MOST_STRING_REGISTERS && strings; i++, strings >>= 8) {
        bpf_probe_read_kernel(&walk.address, sizeof walk.address,
                              (const void *)(registers + (uint8_t)strings / 2 * sizeof(word)));
        if (strings & STRING_REGISTER_IS_NARROW)
            walk.address = (uint32_t)walk.address;
        if (walk.address)
            bpf_loop(LONGEST_PATH / (PIECE_BYTES - 1) + PAGES_OF_A_STRING, string_step, &walk, 0);
    }
    return 0;
}
