/* Lists what a script can use on this system: probe points with their variables, aliases and functions.
 *
 * The lists of probe points and functions are sorted. A function that reports an error returns an empty
 * list. */
#pragma once

#include "compiler/sema/offered.h"

struct catalog;

struct listed_point {
    const char *name;
    offered_variable_list variables; /* that the point's aliases and provider define */
    cvariable_list target_variables; /* the $variables that can be read there */
};

typedef VECTOR(struct listed_point) listed_point_list;

/* The catalog includes what `script` defines; the script may be empty. Returns NULL after reporting an
 * error. */
struct catalog *catalog_open(struct arena *arena, struct diagnostics *diagnostics,
                             const struct options *options, const char *script);

/* `pattern` is a probe point as a script writes it. */
listed_point_list catalog_points(struct catalog *catalog, const char *pattern, bool with_variables);

/* Lines such as "kernel.function(string).return". */
string_list catalog_probe_types(struct catalog *catalog);
/* Lines such as "vfs.read.return". */
string_list catalog_alias_names(struct catalog *catalog);
/* Lines such as "oneshot = begin". */
string_list catalog_aliases(struct catalog *catalog);
/* Lines such as "strpos:long (s1:string, s2:string)". */
string_list catalog_functions(struct catalog *catalog);
/* The names of the script's own globals, in the order of their declarations. */
string_list catalog_globals(struct catalog *catalog);

/* The kernel and the programs that the catalog describes. */
struct target *catalog_target(struct catalog *catalog);

/* Finds a kernel type by the name that @cast would use. Returns NULL if there is none. */
const struct ctype *catalog_type(struct catalog *catalog, const char *name);
