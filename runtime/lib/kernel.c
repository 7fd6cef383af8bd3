/* What only the kernel knows, by way of helpers that every kind of tracing program may call. BPF only. */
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

ROUTINE_FUNCTION word ancestor_cgroup(word slot, word level) {
    (void)slot;
    return bpf_get_current_ancestor_cgroup_id((int)level);
}

/* Returns how many bytes of a little-endian word come before its first NUL. */
INLINE word bytes_before_nul(word bytes) {
    const word ones = 0x0101010101010101;
    word nuls = (bytes - ones) & ~bytes & ones << 7;
    return (((nuls - 1) & ~nuls) >> 7 & ones) * ones >> 56;
}

ROUTINE_FUNCTION word current_name(word slot, word sink) {
    (void)slot;
    word name[2];
    bpf_get_current_comm(name, sizeof name);
    word length = bytes_before_nul(name[0]);
    if (length == sizeof(word))
        length += bytes_before_nul(name[1]);

    struct string *string = HEAP(struct string, sink);
    word room = SINK_CAPACITY(sink) - string->length;
    if (length > room) {
        length = room;
        __sync_fetch_and_add(&CONTROL->losses[LOSS_CUT_STRING], 1);
    }

    word end = sink + sizeof *string + string->length;
    word *words = HEAP(word, end);
    words[0] = name[0];
    if (length > sizeof(word))
        words[1] = name[1];
    *HEAP(word, end + length) = 0;
    string->length += length;
    return 0;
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
