/* Takes the frames of the tracing itself out of the stack that the kernel captured. BPF only.
 *
 * How many there are depends on the kernel, the kind of probe and its other users, so they go by name. */
#include "runtime/lib/field.h"
#include "runtime/lib/stack_work.h"

enum frame_role {
    ROLE_TRACED,
    ROLE_TRACING,    /* runs between a tracepoint and its handler */
    ROLE_TRAMPOLINE, /* of fentry or fexit; the next frame is the first instruction of the probed function */
    ROLE_MASK = 3,
};

enum {
    FRAMES_PER_STEP = 16
};

/* Global only so that the verifier checks it once. */
word role_of_frame(word slot, word address);

INLINE bool starts_with(const word *name, const char *prefix, word length) {
    word words[2] = {0};
    __builtin_memcpy(words, prefix, length);
    word second_mask = length >= 2 * sizeof(word) ? UINT64_MAX : (1UL << (length - sizeof(word)) * 8) - 1;
    return name[0] == words[0] && (name[1] & second_mask) == words[1];
}

/* For a literal of 8 to 16 bytes. */
#define STARTS_WITH(name, prefix) starts_with(name, prefix, sizeof(prefix) - 1)

ROUTINE_FUNCTION word role_of_frame(word slot, word address) {
    word fact = hash_word(0, address) & ~(word)ROLE_MASK;
    word remembered = *memory_of(fact) ^ fact;
    if (remembered <= ROLE_MASK)
        return remembered;

    word *name = stack_work(slot)->body;
    __u64 argument = address;
    word size =
        bpf_snprintf((char *)name, MOST_NAME_BYTES, kernel_formats.symbol, &argument, sizeof argument);
    /* A BPF program has no name if net.core.bpf_jit_kallsyms is off. */
    bool is_tracing = STARTS_WITH(name, "bpf_prog_") || STARTS_WITH(name, "0xffffff") ||
                      STARTS_WITH(name, "bpf_get_stack") || STARTS_WITH(name, "bpf_trace_run") ||
                      STARTS_WITH(name, "__bpf_trace_") || STARTS_WITH(name, "__traceiter_");
    word role = STARTS_WITH(name, "bpf_trampoline_") ? ROLE_TRAMPOLINE
                : is_tracing                         ? ROLE_TRACING
                                                     : ROLE_TRACED;
    *memory_of(fact) = fact | role;

    /* Other code has its owner behind its name, in brackets, unless BPF generated it. */
    bool is_core = size < MOST_NAME_BYTES && *HEAP(char, WORK_REF(slot, body) + size - 2) != ']' &&
                   role == ROLE_TRACED && (uint32_t)name[0] != (PACK('b', 'p') | PACK('f', '_') << 16);
    if (is_core && address > STACK_STATE->last_core_address)
        STACK_STATE->last_core_address = address;
    return role;
}

/* Copies some of `most` frames, as long as they cannot be trampolines, and returns how many. This spares the
 * search for a name: on x86-64, all generated code lies above the kernel's image. */
INLINE word copy_core_frames(const word *from, volatile word *to, word most) {
    word last_core_address = STACK_STATE->last_core_address;
#pragma unroll
    for (word index = 0; index < FRAMES_PER_STEP; index++) {
        if (index == most || from[index] > last_core_address)
            return index;
        to[index] = from[index];
    }
    return FRAMES_PER_STEP;
}

/* The frames from `source` to `position` are left. `outcome` is the enum capture_site, and `number` whether
 * to drop the next frame. */
static long copy_frames_step(word index, const word *slot) {
    (void)index;
    struct stack_work *work = stack_work(*slot);
    word list = WORK_REF(*slot, kernel), count = list_at(list)->count;
    bool may_drop = work->number || (!count && work->outcome != CAPTURED_AT_REGISTERS);
    word most = may_drop ? 0 : at_most((work->position - work->source) / sizeof(word), work->limit - count);
    work->digits = copy_core_frames(HEAP_ALIGNED(word, work->source), frame_at(list, count), most);
    FORGET_VALUES();
    list_at(list)->count += work->digits;
    work->source += work->digits * sizeof(word);
    if (work->source >= work->position || work->digits)
        return stop_if(work->source >= work->position);

    word address = *HEAP_ALIGNED(word, work->source);
    word role = role_of_frame(*slot, address);
    bool is_first = !list_at(list)->count;
    work->source += sizeof(word);
    bool is_dropped = work->number || role == ROLE_TRAMPOLINE ||
                      (role == ROLE_TRACING && is_first && work->outcome != CAPTURED_AT_REGISTERS);
    work->number = role == ROLE_TRAMPOLINE && !(is_first && work->outcome == CAPTURED_IN_HANDLER);
    if (is_dropped)
        return 0;
    if (list_at(list)->count >= work->limit) {
        cut_list(list, LOSS_CUT_STACK);
        return 1;
    }
    push_frame(list, address);
    return 0;
}

ROUTINE_FUNCTION word unwind_kernel(word slot, word capture, word limit, word site) {
    struct stack_work *work = stack_work(slot);
    word list = WORK_REF(slot, kernel);
    word count = (capture >> 32) / sizeof(word);
    work->tails[LIST_KERNEL].frame = 0;
    clear_list(list);
    /* The kernel takes no stack while it is taking another. */
    if ((int64_t)capture < 0) {
        cut_list(list, LOSS_BROKEN_STACK);
        return 0;
    }
    work->source = (uint32_t)capture;
    work->position = work->source + count * sizeof(word);
    work->limit = limit;
    work->outcome = site;
    work->number = false;
    repeat(at_most(count, MOST_KERNEL_FRAMES), copy_frames_step, slot);
    if (count >= at_most(frames_to_capture(limit), MOST_KERNEL_FRAMES - CONTROL->frames_withheld) &&
        !list_at(list)->loss)
        cut_list(list, LOSS_DEEP_STACK);
    return 0;
}
