/* The shell's dealings with readline: prompts, history, Tab and Ctrl-C. */
#include "runtime/shell/prompt.h"

#include "runtime/optional/readline.h"
#include "runtime/shell/completion.h"
#include "runtime/shell/draft.h"
#include "runtime/shell/shell.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_PROMPT "tapster> "
#define NEXT_PROMPT "     ... "

enum {
    HISTORY_LINES = 1000
};

/* readline's hooks take no arguments. */
static struct shell shell;
static volatile sig_atomic_t was_interrupted;

/* What the Tabs of one line share, so that the kernel's symbols and types are read once. */
static struct tab_memory {
    struct arena arena;
    struct diagnostics quiet;
    struct catalog *catalog;
    string_list candidates;
    size_t next;
} tabs;

/* Of the line up to `length`: what is being typed, and for script text the item so far. */
static enum argument_kind context_at(int length, const char **text) {
    const char *line = arena_strndup(&tabs.arena, *line_editor.rl_line_buffer, length);
    if (shell.entry || shell.edited) {
        *text = arena_printf(&tabs.arena, "%s\n%s", shell.entry ? shell.entry : "", line);
        return TAKES_SCRIPT;
    }
    const struct shell_command *command = find_shell_command(line, text);
    if (command && command->takes == TAKES_POINT) {
        *text = arena_printf(&tabs.arena, "probe %s", *text);
        return TAKES_SCRIPT;
    }
    return command ? command->takes : TAKES_OTHER;
}

static char *word_breaks(void) {
    static char in_script[] = " \t\n\"(){}[],;.=<>!&|+-*/%^~?:", in_string[] = "\"", elsewhere[] = " \t";
    const char *text;
    if (context_at(*line_editor.rl_point, &text) != TAKES_SCRIPT)
        return elsewhere;
    return outline_of(&tabs.arena, text).string ? in_string : in_script;
}

static char *next_candidate(const char *partial, int is_later) {
    for (tabs.next = is_later ? tabs.next : 0; tabs.next < tabs.candidates.count;) {
        const char *candidate = tabs.candidates.items[tabs.next++];
        if (strncmp(candidate, partial, strlen(partial)) == 0)
            return strdup(candidate);
    }
    return NULL;
}

static string_list first_words(void) {
    static const char *const keywords[] = {"probe", "global", "function"};
    string_list names = {0};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        vector_push(&tabs.arena, &names, keywords[i]);
    for (const struct shell_command *command = shell_commands; command->name; command++)
        vector_push(&tabs.arena, &names, command->name);
    return names;
}

static string_list script_words(const char *text, const char *partial) {
    if (!tabs.catalog)
        tabs.catalog = shell_catalog(&shell, &tabs.arena, &tabs.quiet, &shell.items);
    if (!tabs.catalog)
        tabs.catalog = shell_catalog(&shell, &tabs.arena, &tabs.quiet, &(string_list){0});
    *line_editor.rl_completion_append_character = '\0';
    return tabs.catalog ? complete_script(&tabs.arena, tabs.catalog, text, partial) : (string_list){0};
}

/* Returning NULL without setting rl_attempted_completion_over gets the names of files. */
static char **complete(const char *partial, int start, int end) {
    (void)end;
    const char *text;
    enum argument_kind kind = context_at(start, &text);
    if (kind == TAKES_FILE || (kind == TAKES_SCRIPT && *partial == '/')) {
        *line_editor.rl_completion_append_character = '\0';
        return NULL;
    }
    *line_editor.rl_attempted_completion_over = true;
    if (kind == TAKES_SCRIPT && *text)
        tabs.candidates = script_words(text, partial);
    else if (kind == TAKES_EXAMPLE)
        tabs.candidates = example_names(&tabs.arena);
    else if (kind == TAKES_SCRIPT || strspn(*line_editor.rl_line_buffer, " \t") >= (size_t)start)
        tabs.candidates = first_words();
    else
        return NULL;
    return line_editor.rl_completion_matches(partial, next_candidate);
}

static int insert_prefill(void) {
    if (shell.prefill)
        line_editor.rl_insert_text(shell.prefill);
    shell.prefill = NULL;
    return 0;
}

static void on_interrupt(int number) {
    (void)number;
    was_interrupted = true;
}

/* readline calls it after any signal, outside the handler, and while it waits for keys. */
static int abandon_line(void) {
    if (!was_interrupted)
        return 0;
    was_interrupted = false;
    shell.entry = NULL;
    shell.edited = 0;
    line_editor.rl_crlf();
    line_editor.rl_set_prompt(FIRST_PROMPT);
    line_editor.rl_replace_line("", true);
    line_editor.rl_on_new_line();
    line_editor.rl_redisplay();
    return 0;
}

static void set_up_editor(void) {
    *line_editor.rl_readline_name = "tapster";
    *line_editor.rl_attempted_completion_function = complete;
    *line_editor.rl_completion_word_break_hook = word_breaks;
    *line_editor.rl_basic_quote_characters = ""; /* or it would close a string a second time */
    *line_editor.rl_startup_hook = insert_prefill;
    *line_editor.rl_signal_event_hook = abandon_line;
    if (isatty(STDIN_FILENO)) /* for a signal that comes while readline is not reading */
        *line_editor.rl_event_hook = abandon_line;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    sigaction(SIGQUIT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
}

static void remember(const char *line, const char *path) {
    line_editor.add_history(line);
    if (path && line_editor.append_history(1, path) != 0) /* there is no file yet */
        line_editor.write_history(path);
}

bool run_shell(const struct invocation *invocation) {
    if (!load_library(&readline_library, invocation->diagnostics))
        return false;
    shell = (struct shell){.invocation = invocation};
    if (invocation->line->script_text || invocation->line->script_path)
        shell_load(&shell, load_script(invocation));
    set_up_editor();
    const char *home = isatty(STDIN_FILENO) ? getenv("HOME") : NULL;
    const char *history = home ? arena_printf(invocation->arena, "%s/.tapster_history", home) : NULL;
    if (history) {
        line_editor.history_truncate_file(history, HISTORY_LINES);
        line_editor.read_history(history);
    }

    puts("Type a probe to add it to the script, then run. help lists the commands.");
    for (char *line;
         !shell.has_ended && (line = line_editor.readline(shell.entry ? NEXT_PROMPT : FIRST_PROMPT));) {
        arena_free(&tabs.arena);
        tabs = (struct tab_memory){0};
        if (*line)
            remember(line, history);
        shell_take_line(&shell, line);
        free(line);
        was_interrupted = false;
    }
    if (!shell.has_ended)
        putchar('\n');
    return true;
}
