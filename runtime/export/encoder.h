/* The binary forms of output: --format=pprof and --format=perfetto. */
#pragma once

#include "runtime/render/element.h"

struct encoder {
    FILE *text;     /* takes what the script prints */
    FILE *messages; /* takes the messages that belong in the file, such as the loss report */
    void (*take_element)(struct encoder *encoder, const struct element *element);
    /* Follows the output of each hit. `stamp` is NULL unless a kernel handler made that output. */
    void (*end_text)(struct encoder *encoder, const struct stamp *stamp);
    void (*close)(struct encoder *encoder);
};

/* Both return NULL for lack of memory. */
struct encoder *pprof_open(struct arena *arena, FILE *file);
/* `may_lose_start` says that the reader may get only the later part of the output. */
struct encoder *perfetto_open(struct arena *arena, FILE *file, bool may_lose_start);
