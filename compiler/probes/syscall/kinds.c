#include "compiler/probes/syscall/kinds.h"

#include "compiler/arch/syscalls.h"
#include "compiler/base/arena.h"

const struct argument_type_traits argument_types[ARGUMENT_TYPE_COUNT] = {
    [ARGUMENT_INT] = {"int", "($w << 32 >> 32)"},
    [ARGUMENT_UNSIGNED] = {"unsigned int", "($w & 0xffffffff)"},
    [ARGUMENT_SHORT] = {"short", "($w << 48 >> 48)"},
    [ARGUMENT_LONG] = {"long", "__syscall_signed($w)"},
    [ARGUMENT_UNSIGNED_LONG] = {"unsigned long", "$w"},
    [ARGUMENT_WIDE] = {"long long", "__syscall_wide($w, $n)"},
    [ARGUMENT_POINTER] = {"unsigned long", "$w"},
    [ARGUMENT_STRING] = {"unsigned long", "$w"},
};

#define KIND(kind, kind_type, kind_style, ...) \
    {.name = #kind, .type = ARGUMENT_##kind_type, .style = STYLE_##kind_style, __VA_ARGS__},
#define NAMED(kind, ...) KIND(kind, INT, NAMED, __VA_ARGS__)

const struct argument_kind argument_kinds[] = {
#include "compiler/probes/syscall/kinds.def"
};

const size_t argument_kind_count = COUNT_OF(argument_kinds);
