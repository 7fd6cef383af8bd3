/* Definitions that let the files of this folder compile twice: natively for the interpreter, and to BPF for
 * kernel handlers.
 *
 * In BPF, the verifier checks every function that is not static once for each program, assuming any values
 * for its arguments. Such a function therefore takes words, never pointers, and reaches memory through
 * HEAP(). The heap is the only data.
 *
 * The verifier allows 8 nested calls and 512 bytes of stack, and rounds each call's stack up to 32 bytes.
 * Generated code uses 4 of these call frames and 128 bytes. A routine and its callees must fit in what is
 * left, which is why comments here say how many call frames a function uses. */
#pragma once

#include "compiler/abi/routine.h"
#include "compiler/arch/memory_order.h"

#define INLINE static inline __attribute__((always_inline, unused))

#ifdef __bpf__

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* Weak, or callers in the same file would leave unused arguments unset, which the verifier refuses. */
#define ROUTINE_FUNCTION __attribute__((noinline, weak))

/* Linking resolves these to their maps. */
extern char heap_base[];
extern char ring_map[];
extern char segments_map[];
extern char bell_map[];
extern char pages_map[];
extern char counters_map[];
extern char thread_counts_map[];
extern const struct kernel_formats kernel_formats;

/* The masks are those of compiler/bpf/link.h; assembly keeps clang from changing or dropping them. */
INLINE void *heap_at(word ref) {
    __asm__("%0 &= 0x1fffffff" : "+r"(ref));
    return heap_base + ref;
}

INLINE void *heap_at_aligned(word ref) {
    __asm__("%0 &= 0x1ffffff8" : "+r"(ref));
    return heap_base + ref;
}

/* Returns the most words that a string can have, as a constant that linking fills in. It bounds loops that do
 * not use bpf_loop, which must compare their index with a constant: Linux 6.1 cannot follow `index <
 * variable`. */
INLINE word max_string_words(void) {
    word words;
    __asm__("%0 = 0x1ffffff1" : "=r"(words));
    return words;
}

/* Returns the offset of `comm` in struct task_struct, as a constant that linking fills in. */
INLINE word task_name_offset(void) {
    word offset;
    __asm__("%0 = 0x1ffffff2" : "=r"(offset));
    return offset;
}

#else

#define ROUTINE_FUNCTION

extern char *heap_base;

INLINE void *heap_at(word ref) {
    return heap_base + (uint32_t)ref;
}

INLINE void *heap_at_aligned(word ref) {
    return heap_at(ref);
}

INLINE word max_string_words(void) {
    return UINT32_MAX;
}

#endif

/* Turn a ref into a pointer, from which HEAP_SLACK bytes may be accessed. Atomics need HEAP_ALIGNED. */
#define HEAP(type, ref) ((type *)heap_at(ref))
#define HEAP_ALIGNED(type, ref) ((type *)heap_at_aligned(ref))
#define SLOT(ref) HEAP_ALIGNED(struct slot, ref)
#define CONTROL ((struct control *)(heap_base + HEAP_CONTROL))

/* Keeps earlier loads before all later accesses (compiler/arch/memory_order.h). */
INLINE void order_accesses(void) {
#if !HAS_WEAK_MEMORY_ORDER
    __asm__ volatile("" ::: "memory");
#elif defined(__bpf__)
    /* The assembly lets the address escape, or clang would drop the exchange. */
    word unused = 0;
    __asm__ volatile("" : : "r"(&unused) : "memory");
    __sync_lock_test_and_set(&unused, 1);
    __asm__ volatile("" : : "r"(&unused) : "memory");
#else
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
}

/* Keeps all earlier accesses before this store. */
INLINE void store_release(volatile word *target, word value) {
#if !HAS_WEAK_MEMORY_ORDER
    __asm__ volatile("" ::: "memory");
    *target = value;
#else
    __atomic_exchange_n(target, value, __ATOMIC_SEQ_CST);
#endif
}

enum {
    MOST_REPEATS = 1 << 23
}; /* bpf_loop's limit */

/* The bound of a loop over all entries of an array. In user space an array can have more than
 * MOST_REPEATS. */
#ifdef __bpf__
#define EVERY_ENTRY MOST_REPEATS
#else
#define EVERY_ENTRY UINT64_MAX
#endif

INLINE bool can_repeat(word times) {
    return times < EVERY_ENTRY;
}

/* Calls step(index, &slot) until it returns 1, but at most `times` times, and returns the number of calls. In
 * BPF, `times` must not exceed MOST_REPEATS. Keep changing state in the slot and not on the stack: newer
 * verifiers check the step again and again until the stack stops changing. */
INLINE word repeat(word times, long (*step)(word index, const word *slot), word slot) {
#ifdef __bpf__
    return bpf_loop(times, step, &slot, 0);
#else
    for (word index = 0; index < times; index++)
        if (step(index, &slot))
            return index + 1;
    return times;
#endif
}

/* The result of a step. The verifier must see that it is 0 or 1, which clang's arithmetic can hide. */
INLINE long stop_if(bool is_done) {
    long result = is_done;
    __asm__("" : "+r"(result));
    return result & 1;
}
