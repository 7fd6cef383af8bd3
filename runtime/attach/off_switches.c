#include "runtime/attach/off_switches.h"

#include "runtime/attach/links.h"
#include "runtime/lib/lib.h"

#include <unistd.h>

static bool is_switched_off(struct off_switch off_switch) {
    return off_switch.ref && (*HEAP(volatile word, off_switch.ref) != 0) == off_switch.is_off_when_set;
}

/* Other kinds of link take so long to close that the output of the remaining probes could be lost. */
void detach_switched_off_hook(struct attachments *attachments) {
    for (size_t i = attachments->switchable_count ? attachments->links.count : 0; i-- > 0;) {
        struct link *link = &attachments->links.items[i];
        if (link->fd >= 0 && is_on_tracepoint(link) && is_switched_off(link->off_switch)) {
            close(link->fd);
            link->fd = -1;
            return;
        }
    }
}
