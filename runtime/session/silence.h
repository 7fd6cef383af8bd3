/* A user takes an empty answer to mean "this is not the problem". So at the end of a run, one line names the
 * probes that never fired or never acted, with the likely cause. */
#pragma once

#include "runtime/session/silence_facts.h"

/* Call these as the probes begin and cease to fire. */
void silence_start(struct silence *silence);
void silence_stop(struct silence *silence);
/* Call it after the end probes. It says nothing of a run that never started. */
void report_silence(const struct silence *silence);
