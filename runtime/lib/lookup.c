/* Looks up the kernel's symbols and tasks for the tapsets. BPF only. */
#include "runtime/lib/string_words.h"

enum {
    MOST_SYMBOL_BYTES = 1024,
    MOST_PID_LEVEL = 32,
};

struct upid {
    int number;
    const char *namespace;
};

ROUTINE_FUNCTION word symbol_text(word slot, word sink, word address, word with_offset) {
    struct string *string = HEAP(struct string, sink);
    word room = SINK_CAPACITY(sink) - string->length;
    word end = sink + sizeof *string + string->length;
    const char *format = with_offset ? kernel_formats.symbol_with_offset : kernel_formats.symbol;
    __u64 argument = address;

    long size =
        bpf_snprintf(heap_at(end), at_most(room + 1, MOST_SYMBOL_BYTES), format, &argument, sizeof argument);
    if (size <= 0)
        return 1;
    word length = size - 1;
    if (length > room) {
        length = room;
        count_loss(slot, LOSS_CUT_STRING);
    }
    *HEAP(word, end + length) = 0;
    string->length += length;
    return 0;
}

ROUTINE_FUNCTION word number_in_namespace(word slot, word numbers, word level, word inode_offset,
                                          word inode) {
    (void)slot;
    for (word index = 0; index <= MOST_PID_LEVEL && index <= level; index++) {
        struct upid upid;
        uint32_t found;
        bpf_probe_read_kernel(&upid, sizeof upid, (const struct upid *)numbers + index);
        bpf_probe_read_kernel(&found, sizeof found, upid.namespace + inode_offset);
        if (found == inode)
            return upid.number;
    }
    return 0;
}

ROUTINE_FUNCTION word user_registers(word slot) {
    /* A global function may return only a scalar, which is what a pointer becomes in the heap. */
    volatile word *result = &HEAP(struct slot, slot)->result;
    *result = bpf_task_pt_regs(bpf_get_current_task_btf());
    return *result;
}
