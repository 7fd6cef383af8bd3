/* Adds up the elements of several hosts. A zeroed merge is empty. */
#pragma once

#include "compiler/base/dictionary.h"
#include "runtime/render/element.h"

struct merge {
    element_list elements;
    struct dictionary totals; /* by an element's identity */
};

/* Takes all that one host sent at its end. Strings cannot be added, and are left out. */
void merge_host(struct merge *merge, struct arena *arena, const element_list *elements);
