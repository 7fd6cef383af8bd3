/* The local time zone, which only user space knows. Native only. */
#include "runtime/lib/lib.h"

#include <string.h>
#include <time.h>

static const struct tm *local_time(void) {
    return localtime(&(time_t){time(NULL)});
}

ROUTINE_FUNCTION word zone_offset(word slot) {
    (void)slot;
    return local_time()->tm_gmtoff;
}

ROUTINE_FUNCTION word zone_name(word slot, word sink) {
    struct string *string = HEAP(struct string, sink);
    const char *zone = local_time()->tm_zone;
    size_t length = strnlen(zone, SINK_CAPACITY(sink) - string->length);
    if (zone[length])
        count_loss(slot, LOSS_CUT_STRING);
    memset(mempcpy(string->text + string->length, zone, length), 0, sizeof(word));
    string->length += length;
    return 0;
}
