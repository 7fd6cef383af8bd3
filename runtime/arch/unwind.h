/* One step from a frame to its caller's. This header is also compiled for BPF.
 *
 * Each architecture's unwind.h defines:
 *
 *   UNWIND_IP, _SP and _FP    where a cursor has the instruction, stack and frame pointers
 *   UNWIND_OTHER_BASE         another register from which rules find a frame
 *   HOTSPOT_CALLER_SP         the register in which HotSpot's interpreter is passed its caller's stack
 *   union unwind_rule         a row of a file's unwind table, in one word; 0 follows the frame pointer
 *   apply_rule()              moves a cursor to the caller
 *   return_from_function()    does the same at a return instruction, which needs no rule
 *   leave_unbuilt_frame()     does the same for a frame that is absent or has only its link
 *   plain_step_of()           a rule as a union plain_step
 *   state_of_hotspot_frame()  how much of its frame an interrupted method of HotSpot's has
 *   state_of_hotspot_stub()   the same for a stub, whose frame has no known size
 *   can_unwind()              whether the cursor's registers are those of a program that can be unwound
 *   without_signature()       a return address without the bits that authenticate it
 *   kernel_return_address()   the address in a link register, if a call in the kernel has left it there
 */
#pragma once

#if defined(ARCH_X86_64)
#include "runtime/arch/x86_64/unwind.h"
#elif defined(ARCH_ARM64)
#include "runtime/arch/arm64/unwind.h"
#endif
