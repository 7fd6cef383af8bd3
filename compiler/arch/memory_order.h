/* The order in which other CPUs see a CPU's loads and stores. This header is also compiled for BPF.
 *
 * x86-64 keeps them in order, except that a load may pass an earlier store. arm64 orders a load only before
 * the accesses that depend on its value.
 *
 * BPF has no barrier instruction, and before Linux 6.15 no acquire or release. But three operations are full
 * barriers in both JITs: an exchange, an atomic operation that returns the old value, and a successful
 * compare-and-swap. On arm64, a failed compare-and-swap orders nothing, and neither does an atomic addition
 * whose result is unused.
 *
 * So these rules apply to any word that tells other CPUs that some data is ready, or is now theirs:
 *
 *   - Write the word after the data, with one of those full barriers or with store_release().
 *   - Read the word with one of those full barriers, or call order_accesses() after reading it. Neither is
 *     needed if the data's address is computed from the word.
 *   - If each side stores one word and then loads the other side's, as with a slot's `busy` and the epoch,
 *     make the store a full barrier on every architecture.
 *
 * runtime/lib/lib.h has the two functions, and compiler/bpf/slot.c emits their equivalents. User space uses
 * the C compiler's atomics. An emulator on an x86-64 host does not reorder accesses, so the tests cannot
 * catch code that breaks these rules. */
#pragma once

#ifdef ARCH_X86_64
#define HAS_WEAK_MEMORY_ORDER 0
#else
#define HAS_WEAK_MEMORY_ORDER 1
#endif
