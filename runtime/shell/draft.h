/* The script that the shell is building, as the text of its probes, globals and functions. */
#pragma once

#include "compiler/base/vector.h"

#include <stdbool.h>

/* The structure of a text that may be incomplete, as far as can be told without parsing it. */
struct outline {
    string_list items;  /* each with the comments before it */
    const char *points; /* in a probe, the text after the keyword; else NULL */
    const char *body;   /* the last item's first brace, or NULL */
    const char *string; /* the opening quote of a string that has not ended, or NULL */
    int depth;
    bool is_complete;
};

struct outline outline_of(struct arena *arena, const char *text);
const char *join_items(struct arena *arena, const string_list *items);

bool is_name_character(char character);
/* Whether the text starts with a keyword that starts an item. */
bool starts_item(const char *text);
