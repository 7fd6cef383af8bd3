/* compiler/arch/x86_64/machine.h explains these names. */
#pragma once

#include <stdint.h>

#define MACHINE_NAME "arm64"
#define DYNAMIC_LINKER "/lib/ld-linux-aarch64.so.1"
#define SYSCALL_SYMBOL_PREFIX "__arm64_"
#define THREAD_POINTER_MEMBER "thread.uw.tp_value"

#define ELF_MACHINE EM_AARCH64
#define RELOCATION_RELATIVE R_AARCH64_RELATIVE
#define RELOCATION_GLOBAL_DATA R_AARCH64_GLOB_DAT
#define RELOCATION_INDIRECT_FUNCTION R_AARCH64_IRELATIVE
#define RELOCATION_THREAD_LOCAL R_AARCH64_TLSDESC

/* DWARF numbers x0 to x30 from 0. */
enum {
    DWARF_RESULT = 0,
    DWARF_FRAME_POINTER = 29,
    DWARF_RETURN_ADDRESS = 30, /* the link register */
    DWARF_STACK_POINTER = 31,
    DWARF_INSTRUCTION_POINTER = 32,
    DWARF_GRAPH_FRAME = DWARF_FRAME_POINTER,
};

#define C_ARGUMENT_REGISTERS 0, 1, 2, 3, 4, 5, 6, 7
#define GO_ARGUMENT_REGISTERS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

enum {
    REGISTER_WORDS = 34,
    ARGUMENT_REGISTERS = 8,
    GO_FLOAT_REGISTERS = 16,
    CALL_PUSHED_BYTES = 0,

    INSTRUCTION_ALIGNMENT = 4,
    BREAKPOINT_BYTES = 4,
    CALL_BYTES = 4,
    LANDING_PAD_BYTES = 4,            /* "bti c" */
    FTRACE_CALL_END = 2 * CALL_BYTES, /* "mov x9, x30" comes first */
    MOST_BYTES_BEFORE_DWARF_ENTRY = 32,

    GENERATED_CODE_LIES_ABOVE_KERNEL = 0,
    URETPROBE_SYSCALL = -1,
    GUARDS_ANY_DIRECT_LOAD = 0,
};

/* struct pt_regs has the registers in DWARF's order. */
static inline int word_of_register(uint64_t dwarf_number) {
    return dwarf_number <= DWARF_INSTRUCTION_POINTER ? (int)dwarf_number : -1;
}

/* Thread-local variables follow a header of two words at the thread pointer. */
static inline int64_t thread_local_block_offset(uint64_t address, uint64_t size, uint64_t alignment) {
    const uint64_t header = 2 * sizeof(uint64_t);
    (void)size;
    return (int64_t)(header + ((address - header) & (alignment - 1)));
}
