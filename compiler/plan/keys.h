/* Finds out whether a kernel handler uses its locked arrays under one key only. */
#pragma once

#include "compiler/plan/plan.h"

/* A value that is among the keys of every element that the handler uses. */
struct common_key {
    unsigned
        *columns; /* by the array's position in the group: a bit for each key that always has the value */
    bool is_thread, is_literal;
    const struct node *early_key; /* as in struct handler_plan */
    bool rereads;
};

typedef VECTOR(struct common_key) common_key_list;

/* Empty if there is none, or if the handler is too involved to tell. */
common_key_list find_common_keys(struct arena *arena, const struct plan *plan, const struct lock_group *group,
                                 const struct handler *handler);
