/* What only the kernel knows, by way of helpers that every kind of tracing program may call. BPF only. */
#include "runtime/lib/areas.h"
#include "runtime/lib/string_words.h"

#define HELPER_ROUTINE(name, helper)        \
    ROUTINE_FUNCTION word name(word slot) { \
        (void)slot;                         \
        return helper();                    \
    }

HELPER_ROUTINE(pid_and_tid, bpf_get_current_pid_tgid)
HELPER_ROUTINE(gid_and_uid, bpf_get_current_uid_gid)
HELPER_ROUTINE(current_task, bpf_get_current_task)
HELPER_ROUTINE(current_cpu, bpf_get_smp_processor_id)
HELPER_ROUTINE(monotonic_ns, bpf_ktime_get_ns)
HELPER_ROUTINE(boot_ns, bpf_ktime_get_boot_ns)
HELPER_ROUTINE(tai_ns, bpf_ktime_get_tai_ns)
HELPER_ROUTINE(current_jiffies, bpf_jiffies64)
HELPER_ROUTINE(random_u32, bpf_get_prandom_u32)
HELPER_ROUTINE(current_node, bpf_get_numa_node_id)

ROUTINE_FUNCTION word ancestor_cgroup(word slot, word level) {
    (void)slot;
    return bpf_get_current_ancestor_cgroup_id((int)level);
}

/* Returns a mask of the bytes of a little-endian word that come before its first NUL. It covers the low bits
 * of that NUL too. */
INLINE word mask_before_nul(word bytes) {
    word nuls = nul_marks(bytes);
    return (nuls - 1) & ~nuls;
}

INLINE word bytes_in_mask(word mask) {
    return (mask >> 7 & EACH_BYTE) * EACH_BYTE >> 56;
}

INLINE void store_name(word *string, word first, word second) {
    word mask = mask_before_nul(first);
    string[1] = first & mask;
    if (~mask) {
        string[0] = bytes_in_mask(mask);
        return;
    }
    /* A name that is being changed may lack its NUL. */
    second = second << 8 >> 8;
    mask = mask_before_nul(second);
    string[0] = sizeof(word) + bytes_in_mask(mask);
    string[2] = second & mask;
}

/* Two loads from the task take a fifth of the time of bpf_get_current_comm. */
INLINE const word *name_in_task(void) {
    return (const word *)((const char *)bpf_get_current_task_btf() + task_name_offset());
}

/* The sink is empty and has room for any name, as this routine is stable. */
ROUTINE_FUNCTION word current_name(word slot, word sink) {
    (void)slot;
    const word *name = name_in_task();
    store_name(HEAP_ALIGNED(word, sink), name[0], name[1]);
    return 0;
}

ROUTINE_FUNCTION word remember_name(word slot) {
    const word *name = name_in_task();
    struct task_name *memory = &SLOT(slot)->task_name;
    word first = name[0], second = name[1];
    memory->raw[0] = first;
    memory->raw[1] = second;
    store_name(memory->string, first, second);
    return 0;
}

ROUTINE_FUNCTION word load_kernel_word(word address) {
    return kernel_word(address);
}

INLINE word read_number(long (*read)(void *, __u32, const void *), word slot, word address, word size) {
    word *result = &HEAP(struct slot, slot)->result;
    *result = 0;
    return read(result, at_most(size, sizeof *result), (const void *)address);
}

ROUTINE_FUNCTION word read_kernel(word slot, word address, word size) {
    return read_number(bpf_probe_read_kernel, slot, address, size);
}

ROUTINE_FUNCTION word read_user(word slot, word address, word size) {
    return read_number(bpf_probe_read_user, slot, address, size);
}
