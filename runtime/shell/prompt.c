/* The shell's loop of prompts, and what Tab offers at each point of a line. */
#include "runtime/shell/prompt.h"

#include "runtime/shell/completion.h"
#include "runtime/shell/draft.h"
#include "runtime/shell/editor.h"
#include "runtime/shell/shell.h"

#include <glob.h>
#include <string.h>

#define FIRST_PROMPT "tapster> "
#define NEXT_PROMPT "     ... "

/* The editor's callback takes no argument of ours. */
static struct shell shell;

/* Shared by all completions on one line, so that the kernel's symbols and types are read once. */
static struct tab_memory {
    struct arena arena;
    struct diagnostics quiet;
    struct catalog *catalog;
} tabs;

/* Returns the kind of argument that is being typed at the end of `line`. For script text, `text` gets the
 * item so far. */
static enum argument_kind context_at(const char *line, const char **text) {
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

/* The word that the line ends in. */
static const char *last_word(const char *line) {
    const char *text, *breaks = " \t";
    if (context_at(line, &text) == TAKES_SCRIPT)
        breaks = outline_of(&tabs.arena, text).string ? "\"" : " \t\n\"(){}[],;.=<>!&|+-*/%^~?:";
    const char *start = strchr(line, '\0');
    while (start > line && !strchr(breaks, start[-1]))
        start--;
    return start;
}

static string_list file_names(const char *partial) {
    string_list names = {0};
    glob_t found;
    if (glob(arena_printf(&tabs.arena, "%s*", partial), GLOB_MARK | GLOB_NOSORT, NULL, &found) != 0)
        return names;
    for (size_t i = 0; i < found.gl_pathc; i++)
        vector_push(&tabs.arena, &names, arena_strdup(&tabs.arena, found.gl_pathv[i]));
    globfree(&found);
    return names;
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
    return tabs.catalog ? complete_script(&tabs.arena, tabs.catalog, text, partial) : (string_list){0};
}

static struct completions complete(const char *line) {
    const char *partial = last_word(line), *text;
    const char *before = arena_strndup(&tabs.arena, line, partial - line);
    enum argument_kind kind = context_at(before, &text);
    partial = arena_strdup(&tabs.arena, partial);
    if (kind == TAKES_FILE || (kind == TAKES_SCRIPT && *partial == '/'))
        return (struct completions){partial, file_names(partial), false};
    if (kind == TAKES_SCRIPT && *text) {
        /* The editor sorts the list, which the catalog may own. */
        string_list words = script_words(text, partial), copy = {0};
        vector_each (name, &words)
            vector_push(&tabs.arena, &copy, *name);
        return (struct completions){partial, copy, false};
    }
    if (kind == TAKES_EXAMPLE)
        return (struct completions){partial, example_names(&tabs.arena), true};
    if (kind == TAKES_SCRIPT || !before[strspn(before, " \t")])
        return (struct completions){partial, first_words(), true};
    return (struct completions){.partial = partial};
}

bool run_shell(const struct invocation *invocation) {
    if (!editor_open(invocation->arena, invocation->diagnostics, complete))
        return false;
    shell = (struct shell){.invocation = invocation};
    if (invocation->line->script_text || invocation->line->script_path)
        shell_load(&shell, load_script(invocation));

    puts("Type a probe to add it to the script, then run. help lists the commands.");
    while (!shell.has_ended) {
        bool was_abandoned;
        const char *line =
            editor_read(shell.entry ? NEXT_PROMPT : FIRST_PROMPT, shell.prefill, &was_abandoned);
        shell.prefill = NULL;
        arena_free(&tabs.arena);
        tabs = (struct tab_memory){0};
        if (line) {
            shell_take_line(&shell, line);
        } else {
            shell.entry = NULL;
            shell.edited = 0;
            shell.has_ended = !was_abandoned;
        }
    }
    return true;
}
