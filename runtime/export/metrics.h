/* Prometheus's text format. */
#pragma once

#include "runtime/render/element.h"

#define LOSSES_METRIC "tapster_losses_total"

/* What handlers produce for one scrape, or for one refresh of --monitor. A zeroed snapshot is empty. */
struct snapshot {
    struct arena arena;
    element_list elements; /* from the probe that the compiler adds */
    VECTOR(char) text;     /* from the script's prometheus probes */
};

/* Acts on one of the MESSAGE_METRIC kinds. */
void snapshot_add_message(struct snapshot *snapshot, enum message_kind kind, const char *text, size_t length);
/* Adds a family to the text for each of the metrics, or if there are none, for each global among the
 * elements. */
void snapshot_add_families(struct snapshot *snapshot, const metric_list *metrics);
void snapshot_printf(struct snapshot *snapshot, const char *format, ...) PRINTF_LIKE(2, 3);
