/* What became of each probe's hits: the report of -t, and the probes that skipped any. */
#pragma once

#include "runtime/output/output.h"

void report_hits(struct output *output, bool were_timed);
/* If handlers took too much of a CPU and so ended the run, says so as an error, with what each probe cost. */
void report_overload(struct output *output);
