/* What became of one handler's hits. Each was either handled or skipped. */
#pragma once

#include "compiler/abi/table.h"

struct tally {
    word skipped;
    word metered_hits, metered_ns; /* on CPUs that were near overload */
    /* Under -t, the nanoseconds of the handled hits: one for each slot, so that they need no lock. */
    struct statistic handled[];
};
