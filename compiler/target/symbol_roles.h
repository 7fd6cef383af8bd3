/* What the suffixes that compilers add to a function's symbol say about the code there. */
#pragma once

#include <stdbool.h>

/* Each role is further from the declared function than the one before it, so roles can be compared. */
enum symbol_role {
    SYMBOL_WHOLE,    /* the function as declared, though perhaps renamed: f, f.llvm.7, f.lto_priv.0 */
    SYMBOL_CLONE,    /* a copy that may take other parameters: f.isra.0, f.constprop.0 */
    SYMBOL_PART,     /* all but the function's first lines, which callers may have inlined: f.part.0 */
    SYMBOL_FRAGMENT, /* no call of the function starts here: f.cold, f._omp_fn.0 */
};

enum symbol_role symbol_role(const char *symbol);
/* Whether the clone may take members of its parameters instead of the parameters, or return nothing where the
 * source returns a value. */
bool has_reshaped_values(const char *symbol);
