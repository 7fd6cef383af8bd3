/* What runtime/arch/threads.h describes, for x86-64. */
#pragma once

#define THREAD_POINTER_MAY_BE_STALE false

static inline bool is_thread_pointer(word address, stack_reader *read) {
    return read(NULL, address) == address;
}

/* The relocation holds the file's index in the DTV. */
static inline word thread_variables(word pointer, word relocation, word offset, stack_reader *read) {
    (void)offset;
    word vector = read(NULL, pointer + sizeof(word));
    return read(NULL, vector + DTV_ENTRY_BYTES * (relocation ? read(NULL, relocation) : 1));
}
