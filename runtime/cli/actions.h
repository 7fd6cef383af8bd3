/* What the program can be asked to do. Each returns false after reporting a failure. */
#pragma once

#include "runtime/cli/command_line.h"

struct invocation {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct command_line *line;
    /* The shell is built on these actions, so the caller supplies it. */
    bool (*run_shell)(const struct invocation *invocation);
};

/* actions.c: does what the command line asks. */
bool obey(const struct invocation *invocation);

/* run.c. load_script returns NULL after reporting a failure. */
const struct source *load_script(const struct invocation *invocation);
const struct source *read_script_file(const struct invocation *invocation, const char *path);
bool run_source(const struct invocation *invocation, const struct source *source);

/* listing.c */
bool list_points(const struct invocation *invocation);
bool dump_library(const struct invocation *invocation);

/* bpftrace_listing.c */
bool list_bpftrace_probes(const struct invocation *invocation);

/* examples.c */
const struct source *find_example(const struct invocation *invocation, const char *name);
bool has_example(struct arena *arena, const char *name);
/* Whether the script is a bundled example, by whatever name or path it was given. */
bool is_example(struct arena *arena, const struct source *source);
string_list example_names(struct arena *arena);
bool list_examples(const struct invocation *invocation);
/* Lists the examples for a symptom such as "slow disk". Returns false, and prints nothing, if there are none.
 */
bool search_examples(struct arena *arena, const string_list *symptom);
bool print_example_help(const struct invocation *invocation);

/* example_header.c */
/* Returns the text after a label such as "Usage:" in an example's opening comment, with the indented lines
 * that continue it, as one line. It is "" if there is no such label. */
const char *example_field(struct arena *arena, const char *text, const char *label);
void note_example_usage(const struct invocation *invocation, const struct source *example);
/* Checks each -G against the example's usage. */
bool check_example_parameters(const struct invocation *invocation, const struct source *example);

/* doctor.c */
bool examine_system(const struct invocation *invocation);
