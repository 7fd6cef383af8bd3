/* The order in which other CPUs see a CPU's loads and stores. This header is also compiled for BPF.
 *
 * x86-64 keeps them in order, except that a load may pass an earlier store. arm64 orders a load only before
 * what depends on its value. BPF has no barrier, and before Linux 6.15 no acquire or release, but an
 * exchange, an operation that returns the old value, and a successful compare-and-swap are full barriers in
 * both JITs. A failed compare-and-swap orders nothing on arm64. Neither does an addition whose result is
 * unused.
 *
 * So the rule for a word that tells other CPUs that some data is theirs, or is ready, is this:
 *
 *   - It is written by one of those full barriers or by store_release(), after the data.
 *   - It is read by one of those full barriers, or followed by order_accesses(), unless the data's address
 *     is computed from it.
 *   - Where each side stores one word and then loads the other's, as with a slot's `busy` and the epoch, the
 *     store is a full barrier on every architecture.
 *
 * runtime/lib/lib.h has the two functions, and compiler/bpf/slot.c emits their equivalents. User space uses
 * the compiler's atomics. An emulator on an x86-64 host does not reorder accesses, so no test finds a breach.
 */
#pragma once

#ifdef ARCH_X86_64
#define HAS_WEAK_MEMORY_ORDER 0
#else
#define HAS_WEAK_MEMORY_ORDER 1
#endif
