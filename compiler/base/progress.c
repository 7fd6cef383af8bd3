#include "compiler/base/progress.h"

/* A reader may see parts of two updates. At worst, it shows a wrong figure once. */
static _Atomic(const char *) current_activity = "starting";
static _Atomic size_t current_done, current_total;

void progress_count(const char *activity, size_t done, size_t total) {
    current_activity = activity;
    current_done = done;
    current_total = total;
}

struct progress progress_now(void) {
    return (struct progress){current_activity, current_done, current_total};
}
