/* Removes the frames of the tracing machinery from the stack that the kernel captured. BPF only.
 *
 * Their number depends on the kernel, the kind of probe and other users of that probe, so they are recognised
 * by their symbol names. */
#include "runtime/arch/unwind.h"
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
    FIRST_CALL_END = LANDING_PAD_BYTES + FTRACE_CALL_END,
    HASHED_WORDS = 8, /* of a function's name */
};

/* Global only so that the verifier checks them once. */
word role_of_frame(word slot, word address);
word follows_first_call(word slot, word address);
word hash_of_function(word slot, word address);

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
    bool is_tracing = STARTS_WITH(name, "bpf_prog_") || (uint16_t)name[0] == PACK('0', 'x') ||
                      STARTS_WITH(name, "bpf_get_stack") || STARTS_WITH(name, "bpf_trace_run") ||
                      STARTS_WITH(name, "__bpf_trace_") || STARTS_WITH(name, "__traceiter_");
    word role = STARTS_WITH(name, "bpf_trampoline_") ? ROLE_TRAMPOLINE
                : is_tracing                         ? ROLE_TRACING
                                                     : ROLE_TRACED;
    *memory_of(fact) = fact | role;

    /* Code outside the kernel's image has its module in brackets after its name, unless BPF generated it. */
    bool is_core = size < MOST_NAME_BYTES && *HEAP(char, WORK_REF(slot, body) + size - 2) != ']' &&
                   role == ROLE_TRACED && (uint32_t)name[0] != (PACK('b', 'p') | PACK('f', '_') << 16);
    if (is_core && address > STACK_STATE->last_core_address)
        STACK_STATE->last_core_address = address;
    if (!GENERATED_CODE_LIES_ABOVE_KERNEL && is_core && address <= STACK_STATE->first_core_address - 1)
        STACK_STATE->first_core_address = address;
    return role;
}

INLINE word hash_of_name(word slot, word address) {
    word *name = stack_work(slot)->body;
    __u64 argument = address;
    __builtin_memset(name, 0, HASHED_WORDS * sizeof(word));
    bpf_snprintf((char *)name, HASHED_WORDS * sizeof(word), kernel_formats.symbol, &argument,
                 sizeof argument);
    word hash = 0;
    for (int i = 0; i < HASHED_WORDS; i++)
        hash = hash_word(hash, name[i]);
    return hash;
}

/* Returns whether the address follows the ftrace call at a function's start. That call to the trampoline
 * leaves a frame. From Linux 6.19 the function jumps instead if the trampoline has a return probe. */
ROUTINE_FUNCTION word follows_first_call(word slot, word address) {
    word fact = hash_word(1, address) & ~1UL;
    word remembered = *memory_of(fact) ^ fact;
    if (remembered <= 1)
        return remembered;

    word follows = hash_of_name(slot, address) != hash_of_name(slot, address - FIRST_CALL_END - 1);
    *memory_of(fact) = fact | follows;
    return follows;
}

/* Copies up to `most` frames while they lie within the kernel's image, and returns how many. No generated
 * code lies there, so these frames cannot be trampolines and need no symbol lookup. */
INLINE word copy_core_frames(const word *from, volatile word *to, word most) {
    word last_core_address = STACK_STATE->last_core_address;
    word before_core = GENERATED_CODE_LIES_ABOVE_KERNEL ? 0 : STACK_STATE->first_core_address - 1;
#pragma unroll
    for (word index = 0; index < FRAMES_PER_STEP; index++) {
        if (index == most || from[index] > last_core_address ||
            (!GENERATED_CODE_LIES_ABOVE_KERNEL && from[index] <= before_core))
            return index;
        to[index] = from[index];
    }
    return FRAMES_PER_STEP;
}

/* Copies or drops the next frames. Those from `source` to `position` remain. `outcome` is the enum
 * capture_site, and `number` says whether the previous frame was a trampoline. */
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
        push_frame(list, work->function + FTRACE_CALL_END);
    if (list_at(list)->count >= work->limit) {
        cut_list(list, LOSS_CUT_STACK);
        return 1;
    }
    push_frame(list, address);
    return 0;
}

/* A hash of the name of the function that holds the address. */
ROUTINE_FUNCTION word hash_of_function(word slot, word address) {
    enum {
        FACT_BITS = 40,
    };
    word fact = hash_word(2, address) >> (64 - FACT_BITS);
    word remembered = *memory_of(fact) ^ fact;
    if (!(remembered << (64 - FACT_BITS)))
        return remembered;

    word hash = hash_of_name(slot, address) >> FACT_BITS << FACT_BITS;
    *memory_of(fact) = fact | hash;
    return hash;
}

INLINE word read_kernel_word(const void *unused, word address) {
    (void)unused;
    return kernel_word(address);
}

/* The kernel follows frame pointers, and so skips the caller of a function that has no frame yet, or never
 * has one. That caller is in the link register, and this function adds it. Once the function has a frame, the
 * register either repeats the second address or is left over from one of the function's own calls. */
INLINE void add_caller_in_register(word slot, word link, word count) {
    struct stack_work *work = stack_work(slot);
    word *frames = HEAP_ALIGNED(word, work->source);
    word pc = frames[0], caller = kernel_return_address(link, pc, read_kernel_word);
    if (!caller)
        return;
    word function = hash_of_function(slot, pc);
    bool is_at_entry = function != hash_of_function(slot, pc - 1);
    if (is_at_entry ||
        ((count < 2 || caller != frames[1]) && function != hash_of_function(slot, caller - 1))) {
        push_frame(WORK_REF(slot, kernel), pc);
        frames[0] = caller;
    }
}

/* `known_frame` is the probed function under fentry, and the link register if the probe has registers. */
ROUTINE_FUNCTION word unwind_kernel(word slot, word capture, word limit, word site, word known_frame) {
    struct stack_work *work = stack_work(slot);
    word list = WORK_REF(slot, kernel);
    word count = (capture >> 32) / sizeof(word);
    work->tails[LIST_KERNEL].frame = 0;
    clear_list(list);
    /* The kernel cannot capture a stack while it is capturing another. */
    if ((int64_t)capture < 0) {
        cut_list(list, LOSS_BROKEN_STACK);
        return 0;
    }
    work->source = (uint32_t)capture;
    work->position = work->source + count * sizeof(word);
    work->limit = limit;
    work->outcome = site;
    work->function = site == CAPTURED_AT_REGISTERS ? 0 : known_frame;
    work->number = false;
    if (!CALL_PUSHED_BYTES && site == CAPTURED_AT_REGISTERS && known_frame && count)
        add_caller_in_register(slot, known_frame, count);
    repeat(at_most(count, MOST_KERNEL_FRAMES), copy_frames_step, slot);
    if (count >= at_most(frames_to_capture(limit), MOST_KERNEL_FRAMES - CONTROL->frames_withheld) &&
        !list_at(list)->loss)
        cut_list(list, LOSS_DEEP_STACK);
    return 0;
}
