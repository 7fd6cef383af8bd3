/* --remote: runs a script on several hosts, relays their output, and merges their results. */
#pragma once

#include "runtime/session/session.h"

struct fleet_options {
    string_list hosts;
    const char *program;   /* shell text that starts tapster there */
    string_list arguments; /* its options */
    const string_list *script_arguments;
    bool numbers_hosts; /* lines start with a host's position, not its name */
};

/* Returns whether it succeeded on every host. Of the run's options, it uses the output. */
bool run_fleet(struct arena *arena, struct diagnostics *diagnostics, const struct fleet_options *options,
               const struct source *script, const struct run_options *run);
