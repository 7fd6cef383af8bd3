/* Reads the arguments of system calls, and identifies the calls for which the number is not enough. BPF only.
 *
 * A multiplexer, such as socketcall, has the real call in an argument. A successful exec may return with a
 * different key than it entered with. So its entry stores the key in `exec_calls`, an array indexed by the
 * low bits of the process id, which is the one id that an exec keeps. */
#include "compiler/arch/syscalls.h"

#include "compiler/abi/event.h"
#include "runtime/lib/lib.h"

INLINE const word *saved_registers(void) {
    return (const word *)bpf_task_pt_regs(bpf_get_current_task_btf());
}

/* The verifier allows only constant offsets into a kernel structure, and assembly keeps them so. */
#define REGISTER_CASE(index)                                                               \
    case index:                                                                            \
        __asm__("%0 = *(u64 *)(%0 + %1)" : "+r"(registers) : "i"((index) * sizeof(word))); \
        return registers;

ROUTINE_FUNCTION word argument_register(word slot, word index) {
    (void)slot;
    word registers = (word)saved_registers();
    switch (index) {
        EACH_SYSCALL_REGISTER(REGISTER_CASE)
    default:
        return 0;
    }
}

INLINE uint16_t *exec_note(word exec_calls) {
    word process = bpf_get_current_pid_tgid() >> 32;
    return HEAP(uint16_t, exec_calls + process % EXEC_NOTES * sizeof(uint16_t));
}

ROUTINE_FUNCTION word identify_syscall(word key, word exec_calls) {
    if (exec_calls && is_exec(key))
        *exec_note(exec_calls) = key;
    return demultiplexed_key(key, saved_registers()[SAVED_MULTIPLEXED_CALL]);
}

ROUTINE_FUNCTION word identify_syscall_return(word key, word exec_calls, word result) {
    const word *registers = saved_registers();
    if (exec_calls && result == 0 && may_be_exec_return(key) && was_exec(registers)) {
        word noted = *exec_note(exec_calls);
        if (noted)
            return noted | SYSCALL_WAS_NOTED;
    }
    return demultiplexed_key(key, registers[SAVED_MULTIPLEXED_CALL]);
}
