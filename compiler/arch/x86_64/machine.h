/* The constants of x86-64. Every architecture defines these names, and the comments here explain them. */
#pragma once

#include <stdint.h>

#define MACHINE_NAME "x86-64"
#define DYNAMIC_LINKER "/lib64/ld-linux-x86-64.so.2"
/* What comes before "sys_read" in the name of the kernel's function for that system call. */
#define SYSCALL_SYMBOL_PREFIX "__x64_"
/* Where struct task_struct has the address from which a thread finds its thread-local variables. */
#define THREAD_POINTER_MEMBER "thread.fsbase"

/* These are names from <elf.h>. */
#define ELF_MACHINE EM_X86_64
#define RELOCATION_RELATIVE R_X86_64_RELATIVE
#define RELOCATION_GLOBAL_DATA R_X86_64_GLOB_DAT
#define RELOCATION_INDIRECT_FUNCTION R_X86_64_IRELATIVE
/* The relocation through which a library finds one of its own thread-local variables. */
#define RELOCATION_THREAD_LOCAL R_X86_64_DTPMOD64

/* Registers as DWARF numbers them. */
enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    RIP = 16,

    DWARF_STACK_POINTER = RSP,
    DWARF_FRAME_POINTER = RBP,
    DWARF_INSTRUCTION_POINTER = RIP,
    DWARF_RETURN_ADDRESS = RIP, /* its column in unwind tables */
    DWARF_RESULT = RAX,
    /* The function graph tracer identifies a call by what this register held at the function's start. */
    DWARF_GRAPH_FRAME = RSP,
};

/* The registers that pass integer arguments, in order. */
#define C_ARGUMENT_REGISTERS RDI, RSI, RDX, RCX, R8, R9
#define GO_ARGUMENT_REGISTERS RAX, RBX, RCX, RDI, RSI, R8, R9, R10, R11

enum {
    REGISTER_WORDS = 21, /* how much of struct pt_regs a probe can read */
    ARGUMENT_REGISTERS = 6,
    GO_FLOAT_REGISTERS = 15,
    CALL_PUSHED_BYTES = 8, /* by how much a call instruction lowers the stack pointer */

    INSTRUCTION_ALIGNMENT = 1,
    BREAKPOINT_BYTES = 1,
    CALL_BYTES = 5,
    LANDING_PAD_BYTES = 4, /* a function may start with an endbr64, which direct calls can skip */
    /* How far into a kernel function ftrace's call ends, if there is no landing pad. */
    FTRACE_CALL_END = CALL_BYTES,
    /* How far a function's symbol may start before the entry that DWARF gives. For arm64, GCC 12 leaves out
     * the nops of -fpatchable-function-entry, with which the kernel is built. */
    MOST_BYTES_BEFORE_DWARF_ENTRY = 0,

    /* Whether BPF programs and trampolines always have higher addresses than the kernel's own code. */
    GENERATED_CODE_LIES_ABOVE_KERNEL = 1,
    /* From Linux 6.11, the trampoline of a user return probe makes this system call. -1 if it makes none. */
    URETPROBE_SYSCALL = 335,
    /* Whether BPF can load from any address, without a helper. On arm64, the fault at a user address with a
     * tag would be handled as if the process had caused it. */
    GUARDS_ANY_DIRECT_LOAD = 1,
};

/* A register's index among the words of struct pt_regs, or -1 if it is not there. */
static inline int word_of_register(uint64_t dwarf_number) {
    static const uint8_t words[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
    return dwarf_number < sizeof words ? words[dwarf_number] : -1;
}

/* Where a program's own thread-local variables start, counted from the thread pointer. The arguments describe
 * its PT_TLS segment. On x86-64 the variables end at the thread pointer. */
static inline int64_t thread_local_block_offset(uint64_t address, uint64_t size, uint64_t alignment) {
    return -(int64_t)(size + (-(address + size) & (alignment - 1)));
}
