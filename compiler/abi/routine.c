#include "compiler/abi/routine.h"

const struct routine routines[ROUTINE_COUNT] = {
#define ROUTINE(name, ...) {#name, __VA_ARGS__},
#include "compiler/abi/routines/all.def"
#undef ROUTINE
};
