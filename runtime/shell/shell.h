/* The interactive shell: its state, and its commands. */
#pragma once

#include "compiler/catalog.h"
#include "runtime/cli/actions.h"

struct shell {
    const struct invocation *invocation;
    string_list items;

    const char *entry;   /* the lines so far of an item that is not complete, or NULL */
    size_t edited;       /* the number of the item that the entry replaces, or 0 */
    const char *prefill; /* for the next line, or NULL */
    bool has_ended;
};

/* What Tab offers after a command. */
enum argument_kind {
    TAKES_OTHER,
    TAKES_SCRIPT,
    TAKES_POINT,
    TAKES_FILE,
    TAKES_EXAMPLE,
};

struct shell_command {
    const char *name; /* NULL in the last row */
    const char *argument, *help;
    void (*obey)(struct shell *shell, const char *argument);
    enum argument_kind takes;
};

extern const struct shell_command shell_commands[];

/* The command that the line starts with, or NULL. `argument` is set to the rest. */
const struct shell_command *find_shell_command(const char *line, const char **argument);
void shell_take_line(struct shell *shell, const char *line);
void shell_load(struct shell *shell, const struct source *source);
/* Returns the catalog for a script whose arguments are not known yet, or NULL if the script does not
 * parse. */
struct catalog *shell_catalog(const struct shell *shell, struct arena *arena, struct diagnostics *diagnostics,
                              const string_list *items);
