/* The closing report: whatever the run dropped, skipped or cut short, by cause. */
#pragma once

#include "compiler/abi/heap.h"
#include "compiler/base/diagnostics.h"
#include "runtime/export/json_lines.h"

/* What handlers count (enum loss), continued by what the session counts. */
enum session_loss {
    LOSS_INCOMPLETE_OUTPUT = LOSS_COUNT,
    LOSS_SAMPLING_PAUSES,
    LOSS_SAMPLING_GAPS,
    LOSS_UNSAMPLED_CPUS,
    LOSS_TIMER_TICKS,
    LOSS_COMMANDS,
    LOSS_SUPPRESSED_ERRORS,
    LOSS_ERROR_MESSAGES,
    SESSION_LOSS_COUNT,
};

/* Warns of each count that is not 0, even under -w: a result must never be silently wrong. */
void report_losses(const struct diagnostics *diagnostics, const uint64_t counts[SESSION_LOSS_COUNT]);
void write_json_losses(struct json_lines *json, const uint64_t counts[SESSION_LOSS_COUNT]);
const char *loss_name(size_t loss);
