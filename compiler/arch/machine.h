/* The constants that differ between architectures. Each machine.h defines the same names, and the one for
 * x86-64 explains them. This header is also compiled for BPF. */
#pragma once

#if defined(ARCH_X86_64)
#include "compiler/arch/x86_64/machine.h"
#elif defined(ARCH_ARM64)
#include "compiler/arch/arm64/machine.h"
#endif
