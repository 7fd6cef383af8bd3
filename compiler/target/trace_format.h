/* The records that the kernel writes for trace events, as the `format` files of tracefs describe them. */
#pragma once

#include "compiler/target/kernel.h"

struct trace_field {
    const char *name;
    const struct ctype *type;
    unsigned offset, size;
    bool is_dynamic; /* __data_loc: its low 16 bits are the offset of an array, and `type` points to that */
};

struct trace_format {
    uint64_t id; /* of the perf event */
    VECTOR(struct trace_field) fields;
    unsigned size; /* up to the end of the last field */
};

/* The events of tracefs, each as "SYSTEM:NAME". It is empty if tracefs cannot be read. */
string_list target_trace_events(struct target *target);
/* Returns NULL if there is no such event. The fields that all events have are included. */
const struct trace_format *target_trace_format(struct target *target, const char *system, const char *name);
