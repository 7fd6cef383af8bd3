/* Providers turn probe points into sites. A new provider is one file and one row in registry.c.
 *
 * A provider describes a site's variables as script text. Sites for which the text that a handler uses is
 * the same share one handler; what differs between them belongs in attributes, which it looks up. */
#pragma once

#include "compiler/abi/event.h"
#include "compiler/syntax/tree.h"
#include "compiler/target/target.h"

struct site;

struct probe_context {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct options *options;
    struct target *target;
    const struct script *script; /* the one that is being compiled, or NULL */
    unsigned alias_uses;         /* how often a point has named an alias of the library */
};

/* Read by __site_string("key") or __site_number("key"), as "" or 0 where a site lacks it.
 * Tapsets know "function", "module" and "address"; "point", "name_in_script", "event" and "context" are
 * added for every site, and "alias_use" for those of the library's aliases. */
struct attribute {
    const char *key;
    const char *string;
    int64_t number;
    /* If set, site_attribute calls it on first use to fill in a value that is costly to find. */
    void (*compute)(const struct site *site, struct attribute *attribute);
};

struct site {
    const struct provider *provider;
    const char *point; /* in full, as pp() gives it */
    struct event event;
    struct image *image; /* where @cast and @var look by default; NULL for the kernel */
    VECTOR(struct attribute) attributes;
    /* On a return site and on its entry site: a script expression with the same value at both ends of one
     * call, and another in each nested call of the thread. NULL if calls do not nest. */
    const char *frame_key;
    /* The site lies within a call, and has an entry site only for the sake of its variables. It may fire
     * many times for one call, or for a call whose start was missed. */
    bool is_within_call;
    bool call_changes_thread; /* on a return site: the key is the same in, and unique among, all threads */
    bool misses_returns;      /* the kernel may pass a call over, and keeps no count */
    bool counts_misses;       /* the guard of this entry site counts those */
    const struct function_copy *copy; /* NULL unless the compiler has reshaped the function there */
    VECTOR(struct site *) handovers;  /* whose guards must run for the sake of this one's */
    void *data;                       /* the provider's own */
};

typedef VECTOR(struct site *) site_list;

struct resolution {
    const struct probe_point *point; /* matches one of the provider's patterns; no * is left in its names */
    bool from_wildcard;              /* the script's own point had a * in a name */
    site_list sites;                 /* resolve adds to it */
    size_t sites_left_out;           /* that match, but cannot be probed */
    const char *why, *hint;          /* if it adds none: the error, and perhaps a note */
};

/* Only `patterns` (or `list_patterns`) and `resolve` are required. */
struct provider {
    /* NULL-terminated; (S) stands for a string and (N) for a number: "kernel.function(S).return". */
    const char *const *patterns;
    /* For providers with too many to write out. `first` is the wanted point's first name, perhaps with *. */
    string_list (*list_patterns)(struct probe_context *context, const char *first);
    void (*resolve)(struct probe_context *context, struct resolution *resolution);
    bool only_refuses; /* so its patterns are neither listed nor suggested */

    /* The site's $variables: parameters in order, then locals; "return" where there is a result.
     * At a return site, those that do not survive are read at its entry site instead. */
    cvariable_list (*variables)(struct probe_context *context, const struct site *site);
    const char *variable_prefix; /* before each name in $$vars and its kin; may be NULL */
    /* A $variable that is none of those, but that the site's code can see. By default any global of its
     * image. */
    bool (*global)(struct probe_context *context, const struct site *site, const char *name,
                   struct cvariable *variable);
    /* Added to the error about a $variable that is not there, such as which package would provide it. */
    const char *(*missing_variable_hint)(struct probe_context *context, const struct site *site);
    /* The library function that takes the right side of `$name op= ...`, or NULL. */
    const char *(*assigner)(const char *name, enum operator_kind op);
    /* For a return site, the site where the same call starts; else NULL. */
    struct site *(*entry_site)(struct probe_context *context, const struct site *site);
    /* For a site that misses returns, one that counts them. It is used unless the entry site does. */
    struct site *(*counting_site)(struct probe_context *context, const struct site *site);

    /* Like an alias prologue: a script expression for the script variable `name` ("argstr", "fd"), or
     * NULL. It is asked only for names that the handler mentions. */
    const char *(*script_variable)(struct probe_context *context, const struct site *site, const char *name);
    /* Their names, for listings and near matches. */
    string_list (*script_variable_names)(struct probe_context *context, const struct site *site);
    /* Statements to run before all else, such as a filter that ends in `next`; or NULL. */
    const char *(*guard)(struct probe_context *context, const struct site *site);
};

/* NULL-terminated. */
extern const struct provider *const providers[];

/* Adds a site to the resolution. `point` is its text, or NULL for that of the resolution's point. */
struct site *add_site(struct probe_context *context, struct resolution *resolution,
                      const struct provider *provider, const char *point, struct event event);
/* If the resolution has both sites and some that were left out. */
void warn_of_sites_left_out(struct probe_context *context, const struct resolution *resolution);
void site_set_string(struct arena *arena, struct site *site, const char *key, const char *string);
void site_set_number(struct arena *arena, struct site *site, const char *key, int64_t number);
/* NULL if the site lacks it. */
const struct attribute *site_attribute(const struct site *site, const char *key);

/* The point's first component with that name, or NULL. */
const struct component *point_component(const struct probe_point *point, const char *name);

/* The guard for a kernel function or a tracepoint that may run under a lock of a BPF helper; else NULL. */
const char *lock_code_guard(const char *name);
