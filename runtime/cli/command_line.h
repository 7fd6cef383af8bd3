/* What the command line asks for. Its options are stap's. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"
#include "runtime/fleet/fleet.h"

enum action {
    ACTION_RUN,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_SHELL,
    /* The actions from here on cannot be used with --remote. */
    ACTION_LIST_POINTS,
    ACTION_LIST_VARIABLES,
    ACTION_DUMP_FUNCTIONS,
    ACTION_DUMP_ALIASES,
    ACTION_DUMP_TYPES,
    ACTION_DOCTOR,
    ACTION_NOTHING,
};

enum colour_choice {
    COLOUR_AUTO,
    COLOUR_ALWAYS,
    COLOUR_NEVER,
};

struct command_line {
    enum action action;
    struct options options;
    struct run_options run;
    struct fleet_options fleet;
    int64_t lifeline_ns;                      /* if set, this process is the remote end of --remote */
    const char *script_text;                  /* -e, or NULL */
    const char *script_path;                  /* if there is no -e; "-" is standard input */
    const char *pattern;                      /* of -l and -L */
    const char *output_path;                  /* -o, or NULL */
    size_t file_size, file_count;             /* -S, or 0 */
    const char *cgroup, *container, *sysroot; /* as given, or NULL */
    int namespaces_of;                        /* --target-namespaces, or 0 */
    enum colour_choice colour;
    bool names_example; /* the script's path is the name of a bundled example */
    bool hide_warnings, warnings_are_errors;
    bool in_background;
    bool lifts_time_limits, wants_downloads;
};
