/* The handler's side of control.exchange: the text of input and procfs probes. */
#include "runtime/lib/lib.h"

ROUTINE_FUNCTION word exchange_take(word slot, word sink) {
    return string_append(slot, sink, HEAP_EXCHANGE);
}

ROUTINE_FUNCTION word exchange_give(word slot, word text) {
    return string_assign(slot, SINK(HEAP_EXCHANGE, CONTROL->string_capacity), text);
}
