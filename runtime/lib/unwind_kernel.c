/* Takes the frames of the tracing itself out of the stack that the kernel captured. BPF only.
 *
 * How many there are depends on the kernel, the kind of probe and its other users, so they go by name. */
#include "runtime/lib/field.h"
#include "runtime/lib/stack_work.h"

enum frame_role {
    ROLE_TRACED,
    ROLE_TRACING,    /* runs between a tracepoint and its handler */
    ROLE_TRAMPOLINE, /* of fentry or fexit */
    ROLE_MASK = 3,
};

enum {
    FRAMES_PER_STEP = 16,
    FIRST_CALL_END = 9,   /* an endbr64 may come before it */
    LONGEST_SYMBOL = 512, /* KSYM_NAME_LEN */
};

/* Global only so that the verifier checks them once. */
word role_of_frame(word slot, word address);
word follows_first_call(word slot, word address);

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

/* A function calls its trampoline from its first instruction, which leaves a frame there. From Linux 6.19 it
 * jumps instead if the trampoline has a return probe. */
ROUTINE_FUNCTION word follows_first_call(word slot, word address) {
    word fact = hash_word(1, address) & ~1UL;
    word remembered = *memory_of(fact) ^ fact;
    if (remembered <= 1)
        return remembered;

    /* "name+0x5/0x100" */
    char *text = (char *)stack_work(slot)->body;
    __u64 argument = address;
    bpf_snprintf(text, MOST_NAME_BYTES, kernel_formats.symbol_with_offset, &argument, sizeof argument);
    word follows = false;
    for (int at = 0; at < LONGEST_SYMBOL && text[at]; at++)
        if (text[at] == '+') {
            follows = text[at + 3] <= '0' + FIRST_CALL_END && text[at + 4] == '/';
            break;
        }
    *memory_of(fact) = fact | follows;
    return follows;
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
 * a trampoline came last. */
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
    bool is_dropped = (work->number && follows_first_call(*slot, address)) || role == ROLE_TRAMPOLINE ||
                      (role == ROLE_TRACING && is_first && work->outcome != CAPTURED_AT_REGISTERS);
    work->number = role == ROLE_TRAMPOLINE && !(is_first && work->outcome == CAPTURED_IN_HANDLER);
    if (is_dropped)
        return 0;
    if (is_first && work->function && address - work->function > FIRST_CALL_END)
        push_frame(list, work->function + CALL_BYTES);
    if (list_at(list)->count >= work->limit) {
        cut_list(list, LOSS_CUT_STACK);
        return 1;
    }
    push_frame(list, address);
    return 0;
}

ROUTINE_FUNCTION word unwind_kernel(word slot, word capture, word limit, word site, word function) {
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
    work->function = function;
    work->number = false;
    repeat(at_most(count, MOST_KERNEL_FRAMES), copy_frames_step, slot);
    if (count >= at_most(frames_to_capture(limit), MOST_KERNEL_FRAMES - CONTROL->frames_withheld) &&
        !list_at(list)->loss)
        cut_list(list, LOSS_DEEP_STACK);
    return 0;
}
