/* The list that probe points are matched against. */
#include "compiler/probes/registry.h"

const struct provider *const providers[] = {
    &lifetime_provider,
    &timer_provider,
    NULL,
};
