/* The state and the entry point that only the native form of the routines has. */
#include "runtime/lib/native.h"

#include "runtime/lib/lib.h"

#include <assert.h>

char *heap_base;

static record_receiver *current_receiver;
static void *receiver_context;

void set_record_receiver(record_receiver *receiver, void *context) {
    current_receiver = receiver;
    receiver_context = context;
}

bool deliver_record(void *record, size_t size) {
    if (current_receiver)
        current_receiver(receiver_context, record, size);
    return current_receiver;
}

#define ARGUMENTS_1 arguments[0]
#define ARGUMENTS_2 ARGUMENTS_1, arguments[1]
#define ARGUMENTS_3 ARGUMENTS_2, arguments[2]
#define ARGUMENTS_4 ARGUMENTS_3, arguments[3]
#define ARGUMENTS_5 ARGUMENTS_4, arguments[4]

word call_routine(enum routine_id routine, const word arguments[5]) {
    assert(!(routines[routine].flags & ROUTINE_KERNEL_ONLY));
    switch (routine) {
#define ROUTINE(name, arity, signature, flags, ...) \
    case ROUTINE_##name:                            \
        return __builtin_choose_expr((flags)&ROUTINE_KERNEL_ONLY, 0, name(ARGUMENTS_##arity));
#include "compiler/abi/routines/all.def"
#undef ROUTINE
    case ROUTINE_COUNT:
        break;
    }
    return 0;
}
