/* What a script can use on this system: probe points with their variables, aliases and functions.
 * Lists are sorted. After reporting an error, a function returns an empty one. */
#pragma once

#include "compiler/sema/offered.h"

struct catalog;

struct listed_point {
    const char *name;
    offered_variable_list variables; /* that its aliases and provider define */
    cvariable_list target_variables; /* that can be read there */
};

typedef VECTOR(struct listed_point) listed_point_list;

/* The aliases of `script`, which may be empty, count too. Returns NULL after reporting an error. */
struct catalog *catalog_open(struct arena *arena, struct diagnostics *diagnostics,
                             const struct options *options, const char *script);

/* `pattern` is a probe point as a script writes it. */
listed_point_list catalog_points(struct catalog *catalog, const char *pattern, bool with_variables);

/* kernel.function(string).return */
string_list catalog_probe_types(struct catalog *catalog);
/* vfs.read.return */
string_list catalog_alias_names(struct catalog *catalog);
/* oneshot = begin */
string_list catalog_aliases(struct catalog *catalog);
/* strpos:long (s1:string, s2:string) */
string_list catalog_functions(struct catalog *catalog);
/* The script's own. */
string_list catalog_globals(struct catalog *catalog);

/* A type of the kernel, as @cast names it; or NULL. */
const struct ctype *catalog_type(struct catalog *catalog, const char *name);
