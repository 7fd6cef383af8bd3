/* What the session needs in order to say, at the end of a run, which probes stayed silent and why. */
#pragma once

#include "compiler/abi/heap.h"
#include "compiler/base/diagnostics.h"

/* How far a hit has come. A probe has one byte in the heap for each stage, which the first hit that gets
 * there sets. Later hits only read it, so CPUs do not contend for it. A stage implies the earlier ones,
 * whose bytes may stay unset. */
enum hit_stage {
    HIT_IN_ANY_PROCESS, /* a uprobe was hit, perhaps outside the target */
    HIT_FIRED,          /* it passed the library's filters, and reached the script's own statements */
    HIT_ACTED,          /* it changed a global, printed, or called exit() */
    HIT_STAGE_COUNT,
};

/* One probe of the user's script, with all of its points. */
struct watched_probe {
    const char *name;
    struct location location;
    word stages; /* the ref of its bytes, one for each enum hit_stage */
    bool is_optional, is_timer, can_act;
    bool may_act_unseen;         /* some actions do not set HIT_ACTED, so its absence proves nothing */
    bool skips_outsiders;        /* hits outside the target set do not reach it */
    uint64_t sampling_period_ns; /* of a profile; else 0 */

    /* The program or library that its uprobes are in. The name is NULL unless there is exactly one. */
    struct probed_file {
        const char *name, *path;
        uint64_t inode;
        bool is_foreign_to_command; /* it is neither the program of -c nor one of its libraries */
    } file;

    /* Why the probe would stay silent, as far as the compiler can tell. Either may be NULL. */
    const char *likely_cause, *possible_cause;
};
