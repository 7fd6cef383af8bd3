#include "compiler/sema/traits.h"

#include "compiler/syntax/macro.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

const char *library_trait(struct library *library, const char *macro) {
    const struct macro *found = library_macro(library, macro);
    return found && found->body.count == 1 ? found->body.items[0].text : NULL;
}

bool has_trait(struct library *library, const char *macro, const char *function, size_t argument_count) {
    char signature[NAME_MAX];
    snprintf(signature, sizeof signature, "%s/%zu", function, argument_count);
    const char *pattern = library_trait(library, macro);
    return pattern && fnmatch(pattern, signature, 0) == 0;
}
