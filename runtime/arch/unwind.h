/* One step from a frame to its caller's. This header is also compiled for BPF.
 *
 * Each architecture's unwind.h defines:
 *
 *   UNWIND_IP, _SP and _FP    where a cursor has the instruction, stack and frame pointers
 *   union unwind_rule         a row of a file's unwind table, in one word; 0 means to follow the frame
 * pointer apply_rule()              moves a cursor to the caller return_from_function()    does the same at a
 * return instruction, which needs no rule is_64bit_code()           whether the cursor's registers are those
 * of a program that can be unwound without_signature()       a return address without the bits that
 * authenticate it kernel_return_address()   the address in a link register, if a call in the kernel has left
 * it there
 */
#pragma once

#if defined(ARCH_X86_64)
#include "runtime/arch/x86_64/unwind.h"
#elif defined(ARCH_ARM64)
#include "runtime/arch/arm64/unwind.h"
#endif
