/* The shell's commands. Those that compile or run do so in a child process, so that neither a failure there
 * nor a third Ctrl-C can lose the script. */
#include "compiler/front_end.h"
#include "runtime/cli/parser.h"
#include "runtime/shell/draft.h"
#include "runtime/shell/shell.h"

#include <errno.h>
#include <paths.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#define complain(shell, ...) report_error((shell)->invocation->diagnostics, (struct location){0}, __VA_ARGS__)

enum {
    PLACEHOLDER_ARGUMENTS = 16,
    HELP_COLUMN = 22
};

struct catalog *shell_catalog(const struct shell *shell, struct arena *arena, struct diagnostics *diagnostics,
                              const string_list *items) {
    struct options *options = arena_copy(arena, &shell->invocation->line->options, sizeof *options);
    options->arguments.capacity = 0; /* so that the first push copies */
    while (options->arguments.count < PLACEHOLDER_ARGUMENTS)
        vector_push(arena, &options->arguments, "1");
    return catalog_open(arena, diagnostics, options, join_items(arena, items));
}

static bool parses(const struct shell *shell, const string_list *items) {
    struct arena scratch = {0};
    bool is_valid = shell_catalog(shell, &scratch, shell->invocation->diagnostics, items);
    arena_free(&scratch);
    return is_valid;
}

static void commit_entry(struct shell *shell, const string_list *entered) {
    struct arena *arena = shell->invocation->arena;
    size_t position = shell->edited ? shell->edited - 1 : shell->items.count;
    string_list items = {0};
    for (size_t i = 0; i <= shell->items.count; i++) {
        if (i == position)
            vector_each (item, entered)
                vector_push(arena, &items, *item);
        else if (i < shell->items.count)
            vector_push(arena, &items, shell->items.items[i]);
    }
    if (entered->count && parses(shell, &items))
        shell->items = items;
    shell->entry = NULL;
    shell->edited = 0;
}

static void add(struct shell *shell, const char *line) {
    struct arena *arena = shell->invocation->arena;
    shell->entry =
        shell->entry ? arena_printf(arena, "%s\n%s", shell->entry, line) : arena_strdup(arena, line);
    struct outline outline = outline_of(arena, shell->entry);
    if (outline.is_complete || outline.string)
        commit_entry(shell, &outline.items);
}

static void list(struct shell *shell, const char *unused) {
    (void)unused;
    if (!shell->items.count)
        puts("The script is empty.");
    for (size_t i = 0; i < shell->items.count; i++) {
        printf("%3zu  ", i + 1);
        for (const char *c = shell->items.items[i]; *c; c++)
            printf(*c == '\n' ? "%c     " : "%c", *c);
        putchar('\n');
    }
}

/* Returns 0 after reporting an error. */
static size_t item_number(struct shell *shell, const char *text) {
    char *end;
    size_t number = strtoul(text, &end, 10);
    if (!*end && number >= 1 && number <= shell->items.count)
        return number;
    complain(shell, "there is no item '%s'; list shows their numbers", text);
    return 0;
}

static void remove_item(struct shell *shell, const char *argument) {
    string_list *items = &shell->items;
    if (strcmp(argument, "all") == 0) {
        items->count = 0;
        return;
    }
    size_t number = item_number(shell, argument);
    if (number)
        memmove((void *)&items->items[number - 1], (void *)&items->items[number],
                (items->count-- - number) * sizeof *items->items);
}

/* A script with mistakes is kept, so that they can be mended. */
void shell_load(struct shell *shell, const struct source *source) {
    if (!source)
        return;
    shell->items = outline_of(shell->invocation->arena, source->text).items;
    parses(shell, &shell->items);
}

static void load(struct shell *shell, const char *path) {
    shell_load(shell, read_script_file(shell->invocation, path));
}

static void load_example(struct shell *shell, const char *name) {
    if (*name)
        shell_load(shell, find_example(shell->invocation, name));
    else
        list_examples(shell->invocation);
}

static bool write_script(struct shell *shell, const char *path) {
    FILE *file = fopen(path, "we");
    bool is_written = file && fputs(join_items(shell->invocation->arena, &shell->items), file) >= 0;
    if (file && fclose(file) == 0 && is_written)
        return true;
    complain(shell, "cannot write to %s: %s", path, strerror(errno));
    return false;
}

static void save(struct shell *shell, const char *path) {
    write_script(shell, path);
}

/* Returns whether `work` succeeded. */
static bool in_child(struct shell *shell, bool (*work)(struct shell *, const char *), const char *argument) {
    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0) {
        signal(SIGINT, SIG_DFL);
        signal(SIGQUIT, SIG_DFL);
        bool succeeded = work(shell, argument);
        fflush(stdout);
        _exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = 0;
    if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0) {
        complain(shell, "cannot start a process: %s", strerror(errno));
        return false;
    }
    if (WIFSIGNALED(status))
        printf("\n%s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}

static bool start_editor(struct shell *shell, const char *path) {
    execl(_PATH_BSHELL, "sh", "-c", "${VISUAL:-${EDITOR:-vi}} \"$0\"", path, NULL);
    complain(shell, "cannot run the editor: %s", strerror(errno));
    return false;
}

static void edit_whole(struct shell *shell) {
    char path[] = _PATH_TMP "tapster-XXXXXX.stp";
    int fd = mkstemps(path, strlen(".stp"));
    if (fd < 0) {
        complain(shell, "cannot create %s: %s", path, strerror(errno));
        return;
    }
    close(fd);
    if (write_script(shell, path) && in_child(shell, start_editor, path))
        load(shell, path);
    unlink(path);
}

static void edit(struct shell *shell, const char *argument) {
    if (!*argument)
        edit_whole(shell);
    else if ((shell->edited = item_number(shell, argument)))
        shell->prefill = shell->items.items[shell->edited - 1];
}

/* Runs the script with the shell's own command line, extended by the words that follow `run`. */
static bool run_with_options(struct shell *shell, const char *options) {
    struct invocation invocation = *shell->invocation;
    struct command_line line = *invocation.line;
    wordexp_t words = {.we_offs = 1};
    if (wordexp(options, &words, WRDE_NOCMD | WRDE_DOOFFS) != 0) {
        complain(shell, "cannot split '%s' into words; quote a command as in: run -c 'ls | wc'", options);
        return false;
    }
    words.we_wordv[0] = (char[]){"run"};
    line.action = ACTION_RUN;
    line.names_example = false;
    line.script_text = join_items(invocation.arena, &shell->items);
    invocation.line = &line;
    invocation.diagnostics->warnings = 0;
    return extend_command_line(invocation.arena, invocation.diagnostics, (int)words.we_wordc + 1,
                               words.we_wordv, &line) &&
           obey(&invocation);
}

static void run(struct shell *shell, const char *options) {
    if (shell->items.count)
        in_child(shell, run_with_options, options);
    else
        complain(shell,
                 "the script is empty; start one with a line such as: probe oneshot { println(\"hello\") }");
}

static bool list_with_variables(struct shell *shell, const char *pattern) {
    struct invocation invocation = *shell->invocation;
    struct command_line line = *invocation.line;
    line.action = ACTION_LIST_VARIABLES;
    line.pattern = pattern;
    invocation.line = &line;
    return list_points(&invocation);
}

static void points(struct shell *shell, const char *pattern) {
    in_child(shell, list_with_variables, pattern);
}

static void help(struct shell *shell, const char *unused) {
    (void)shell, (void)unused;
    puts("Type a probe, a global or a function to add it. Tab completes; Ctrl-C stops a run.");
    for (const struct shell_command *command = shell_commands; command->name; command++)
        if (command->help)
            printf("  %s %-*s%s\n", command->name, HELP_COLUMN - (int)strlen(command->name),
                   command->argument, command->help);
}

static void quit(struct shell *shell, const char *unused) {
    (void)unused;
    shell->has_ended = true;
}

const struct shell_command shell_commands[] = {
    {"add", "TEXT", "add a probe, a global or a function", add, TAKES_SCRIPT},
    {"list", "", "show the script, with the number of each item", list, TAKES_OTHER},
    {"edit", "[NUMBER]", "change an item here, or the whole script in $EDITOR", edit, TAKES_OTHER},
    {"delete", "NUMBER|all", "remove an item, or all", remove_item, TAKES_OTHER},
    {"run", "[OPTION...]", "run the script, with options and arguments as for tapster", run, TAKES_OTHER},
    {"points", "POINT", "list the probe points that match, with their variables", points, TAKES_POINT},
    {"load", "FILE", "replace the script with a file's", load, TAKES_FILE},
    {"example", "[NAME]", "replace the script with a bundled example, or list them", load_example,
     TAKES_EXAMPLE},
    {"save", "FILE", "write the script to a file", save, TAKES_FILE},
    {"help", "", "print this help", help, TAKES_OTHER},
    {"quit", "", "leave; so does Ctrl-D", quit, TAKES_OTHER},
    {"exit", "", NULL, quit, TAKES_OTHER},
    {0},
};

const struct shell_command *find_shell_command(const char *line, const char **argument) {
    line += strspn(line, " \t");
    if (starts_item(line)) {
        *argument = line;
        return &shell_commands[0];
    }
    size_t length = strcspn(line, " \t");
    *argument = line + length + strspn(line + length, " \t");
    for (const struct shell_command *command = shell_commands; command->name; command++)
        if (strlen(command->name) == length && strncmp(command->name, line, length) == 0)
            return command;
    return NULL;
}

void shell_take_line(struct shell *shell, const char *line) {
    size_t length = strlen(line);
    while (length && strchr(" \t", line[length - 1]))
        length--;
    line = arena_strndup(shell->invocation->arena, line, length);
    const char *argument;
    const struct shell_command *command = find_shell_command(line, &argument);
    if (shell->entry || shell->edited)
        add(shell, line);
    else if (command && !*argument && *command->argument && *command->argument != '[')
        complain(shell, "%s needs %s after it", command->name, command->argument);
    else if (command)
        command->obey(shell, argument);
    else if (*line && line[strspn(line, " \t")] != '#')
        complain(shell, "'%.*s' is no command; help lists them", (int)strcspn(line, " \t"), line);
}
