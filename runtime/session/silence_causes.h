/* Looks for the reason why probes stayed silent: in the script, in the target, and in the probed files. */
#pragma once

#include "runtime/session/silence_facts.h"

typedef VECTOR(const struct watched_probe *) watched_probe_list;

struct silent_probes {
    watched_probe_list unfired;
    watched_probe_list filtered; /* they fired, but never changed a global or printed */
    bool is_answer_empty;
    bool has_fired_elsewhere; /* one of the unfired was hit in a process that is not traced */
};

/* How long the target and its descendants have run on a CPU so far. */
int64_t cpu_time_of_target(const struct silence *silence);
/* 0 unless the script's only probes, apart from timers, sample the CPUs. */
uint64_t sampling_period_ns(const struct program *program);
/* Returns the likeliest cause, or NULL. */
const char *cause_of_silence(struct arena *arena, const struct silence *silence,
                             const struct silent_probes *silent);
