/* The counts of one handler's hits. Each hit was either handled or skipped. */
#pragma once

#include "compiler/abi/table.h"

struct tally {
    word skipped;
    word is_off;                   /* set by --monitor: a hit does nothing, and is not counted */
    word metered_hits, metered_ns; /* hits and their time, on CPUs that were near overload */
    /* With -t, the durations of the handled hits in ns. Each slot has its own, so no lock is needed. */
    struct statistic handled[];
};
