/* A global, or one element of an array, as data: the body of an ITEM_ELEMENT. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/abi/record.h"
#include "runtime/render/percentiles.h"

struct datum {
    const char *text; /* NULL for a number */
    int64_t number;
};

struct element {
    enum element_purpose purpose;
    const char *name;
    unsigned key_count;
    struct datum keys[MAX_KEYS];
    struct datum value; /* unless it is a statistic or a printed histogram */
    bool is_statistic;
    struct statistic statistic;
    struct histogram histogram; /* without buckets if there is none */
    word *buckets;
    struct percentiles percentiles;
};

typedef VECTOR(struct element) element_list;

/* The element owns copies, in the arena, of what it points to. */
struct element decode_element(struct arena *arena, const struct program *program, const format_pieces *format,
                              const void *body);

/* The least and the greatest value that a bucket counts. */
struct bucket_range {
    int64_t least, most;
};

struct bucket_range bucket_range(const struct histogram *histogram, unsigned index);

/* The statistic must not be empty. */
int64_t average_of(const struct statistic *statistic);
/* Reports the first sum that is too large. */
void check_sum(struct diagnostics *diagnostics, bool *was_reported, const struct element *element);
/* name[1,"key"] */
void print_element_name(FILE *stream, const struct element *element);
/* One line, in the form that an unread global is printed in. */
void print_element(FILE *stream, const struct element *element);
/* Keeps the globals in their order, and puts the greatest values or counts of each first. */
void sort_elements(element_list *elements);
