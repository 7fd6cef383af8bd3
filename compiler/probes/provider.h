/* Providers turn probe points into sites. A new provider is one file and one row in registry.c.
 *
 * A provider describes each variable of a site as script text, such as "__context(2)". Sites share one
 * compiled handler if they have the same text for everything that the handler uses. So a value that differs
 * between sites, such as the function's name, belongs in an attribute, which the handler looks up when it
 * runs. */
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

/* A named constant of a site. Script text reads it with __site_string("key") or __site_number("key"), and
 * gets "" or 0 if the site lacks it. Tapsets rely on "function", "module" and "address". The compiler adds
 * "point", "name_in_script", "event" and "context" to every site, and "alias_use" to those that a library
 * alias led to. */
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
    /* On a return site and its entry site: a script expression that pairs a return with its call. It has the
     * same value at both ends of one call, and a different one in each nested call. NULL if calls do not
     * nest. */
    const char *frame_key;
    /* The site lies inside a function, and has an entry site only because its variables need values from the
     * function's start. It may fire many times in one call, or in a call whose start was missed. */
    bool is_within_call;
    /* On a return site: a call may end in another thread, as in Go, so frame_key is unique among all
     * threads. */
    bool call_changes_thread;
    bool misses_returns;              /* the kernel may miss a return without counting it */
    bool counts_misses;               /* the guard of this entry site counts the missed returns */
    const struct function_copy *copy; /* NULL unless the compiler has reshaped the function there */
    VECTOR(struct site *) handovers;  /* sites that leave notes for this one (function_copy.h) */
    const struct site *raw_site;      /* in a confined run, the raw tracepoint of a trace event's record */
    void *data;                       /* the provider's own */
};

typedef VECTOR(struct site *) site_list;

/* The request to resolve one probe point, and its result. */
struct resolution {
    const struct probe_point *point; /* matches one of the provider's patterns; no * is left in its names */
    bool from_wildcard;              /* the script's own point had a * in a name */
    site_list sites;                 /* `resolve` adds to this list */
    size_t sites_left_out;           /* sites that match, but cannot be probed */
    const char *why, *hint;          /* if there is no site: the error, and perhaps a hint */
};

/* Only `patterns` (or `list_patterns`) and `resolve` are required. */
struct provider {
    /* NULL-terminated; (S) stands for a string and (N) for a number: "kernel.function(S).return". */
    const char *const *patterns;
    /* Replaces `patterns` where there are too many to write out. `first` is the first name of the wanted
     * point, and may contain *. */
    string_list (*list_patterns)(struct probe_context *context, const char *first);
    void (*resolve)(struct probe_context *context, struct resolution *resolution);
    bool only_refuses; /* it only gives errors, so its patterns are neither listed nor suggested */

    /* The site's $variables: the parameters in order, then the locals, and "return" if there is a result. At
     * a return site, a variable without survives_return is read at the entry site instead. */
    cvariable_list (*variables)(struct probe_context *context, const struct site *site);
    const char *variable_prefix; /* printed before each name in $$vars, $$parms and $$locals; may be NULL */
    /* Finds a $variable that `variables` does not list, but that the site's code can see. The default finds
     * any global of the site's image. */
    bool (*global)(struct probe_context *context, const struct site *site, const char *name,
                   struct cvariable *variable);
    /* Added to the error about a $variable that is not there, such as which package would provide it. */
    const char *(*missing_variable_hint)(struct probe_context *context, const struct site *site);
    /* Returns the library function that is called with the right side of `$name op= ...`, or NULL. */
    const char *(*assigner)(const char *name, enum operator_kind op);
    /* For a return site, the site where the same call starts; else NULL. */
    struct site *(*entry_site)(struct probe_context *context, const struct site *site);
    /* For a site with misses_returns, returns a site that counts the misses. It is used unless the entry site
     * has counts_misses. */
    struct site *(*counting_site)(struct probe_context *context, const struct site *site);

    /* Like an alias prologue: a script expression for the script variable `name` ("argstr", "fd"), or
     * NULL. It is asked only for names that the handler mentions. */
    const char *(*script_variable)(struct probe_context *context, const struct site *site, const char *name);
    /* The names of those script variables, for listings and for suggestions in errors. */
    string_list (*script_variable_names)(struct probe_context *context, const struct site *site);
    /* Returns the site's guard: statements that run before all others, such as a filter that ends in `next`.
     * It may return NULL. */
    const char *(*guard)(struct probe_context *context, const struct site *site);
};

/* NULL-terminated. */
extern const struct provider *const providers[];

/* Adds a site to the resolution. `point` is its text, or NULL for that of the resolution's point. */
struct site *add_site(struct probe_context *context, struct resolution *resolution,
                      const struct provider *provider, const char *point, struct event event);
/* Warns if the resolution has sites, but has also left some out. */
void warn_of_sites_left_out(struct probe_context *context, const struct resolution *resolution);
/* Returns a number for the notes that handlers leave for one site, which no other site has. */
int64_t new_note_number(struct target *target);
void site_set_string(struct arena *arena, struct site *site, const char *key, const char *string);
void site_set_number(struct arena *arena, struct site *site, const char *key, int64_t number);
/* NULL if the site lacks it. */
const struct attribute *site_attribute(const struct site *site, const char *key);

/* The point's first component with that name, or NULL. */
const struct component *point_component(const struct probe_point *point, const char *name);

/* Returns the guard for a kernel function or a tracepoint that may run while a BPF helper holds a lock, or
 * NULL for any other name. */
const char *lock_code_guard(const char *name);
