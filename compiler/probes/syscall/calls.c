#include "compiler/probes/syscall/calls.h"

#include "compiler/base/arena.h"

const struct syscall_row syscall_rows[] = {
#define CALL(names, words, ...) {.calls = (names), .arguments = (words), __VA_ARGS__},
#include "compiler/probes/syscall/calls.def"
#undef CALL
};

const size_t syscall_row_count = COUNT_OF(syscall_rows);
