/* Finds out whether each hit of a kernel handler uses all its locked arrays under one key, such as tid(). The
 * arrays can then be split into shards by that key. */
#pragma once

#include "compiler/plan/plan.h"

/* A value that is among the keys of every element that the handler uses. */
struct common_key {
    /* For each array of the group, in order: bit n is set if the array's key n always has this value. */
    unsigned *columns;
    bool is_thread, is_literal;
    const struct node *early_key; /* as in struct handler_plan */
    bool rereads;
};

typedef VECTOR(struct common_key) common_key_list;

/* Returns the handler's common keys. The list is empty if there is none, or if the handler is too complex to
 * analyze. */
common_key_list find_common_keys(struct arena *arena, const struct plan *plan, const struct lock_group *group,
                                 const struct handler *handler);
