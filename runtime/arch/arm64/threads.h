/* What runtime/arch/threads.h describes, for arm64. */
#pragma once

/* A program sets the register itself, and the kernel saves it only when it switches tasks. */
#define THREAD_POINTER_MAY_BE_STALE true

static inline word variables_of_file(word pointer, word index, stack_reader *read) {
    return read(NULL, read(NULL, pointer) + DTV_ENTRY_BYTES * index);
}

/* The variables of the first file follow the two words at the thread pointer, at their alignment. */
static inline bool is_thread_pointer(word address, stack_reader *read) {
    const word largest_alignment = 4096;
    return variables_of_file(address, 1, read) - (address + 2 * sizeof(word)) < largest_alignment;
}

/* The relocation is a TLS descriptor. Its argument is the variable's distance from the thread pointer, or for
 * a library loaded by dlopen, the address of the file's index in the DTV. */
static inline word thread_variables(word pointer, word relocation, word offset, stack_reader *read) {
    const word longest_distance = 1 << 24;
    if (!relocation)
        return variables_of_file(pointer, 1, read);
    word argument = read(NULL, relocation + sizeof(word));
    return argument < longest_distance ? pointer + argument - offset
                                       : variables_of_file(pointer, read(NULL, argument), read);
}
