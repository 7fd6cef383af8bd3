#include "runtime/shell/editor.h"

#include "runtime/optional/libedit.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define QUOTING_KEY '\026' /* Ctrl-V */

enum {
    HISTORY_LINES = 1000,
    MOST_LISTED = 200,
    DEFAULT_COLUMNS = 80,
};

/* libedit's callbacks take no argument of ours. */
static struct {
    struct arena *arena;
    completer *complete;
    EditLine *line; /* NULL unless the input is a terminal */
    History *history;
    const char *history_path, *prompt;
} editor;

static volatile sig_atomic_t was_interrupted;

static void on_interrupt(int number) {
    (void)number;
    was_interrupted = true;
}

static const char *current_prompt(EditLine *line) {
    (void)line;
    return editor.prompt;
}

/* Returns false after Ctrl-C, even one that came just before the wait. */
static bool wait_for_key(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    while (!was_interrupted && ppoll(&input, 1, NULL, &before) < 0 && errno == EINTR)
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !was_interrupted;
}

static int read_character(EditLine *line, wchar_t *character) {
    mbstate_t state = {0};
    for (char byte; wait_for_key() && TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) == 1;) {
        size_t length = mbrtowc(character, &byte, 1, &state);
        if (length <= 1)
            return 1;
        if (length == (size_t)-1) {
            libedit.el_beep(line);
            fflush(stdout);
            state = (mbstate_t){0};
        }
    }
    return -1;
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Leaves the candidates that fit, sorted and each once. */
static void keep_matches(string_list *words, const char *partial) {
    size_t kept = 0;
    if (words->count)
        qsort((void *)words->items, words->count, sizeof *words->items, compare_words);
    vector_each (word, words)
        if (strncmp(*word, partial, strlen(partial)) == 0 &&
            (!kept || strcmp(words->items[kept - 1], *word) != 0))
            words->items[kept++] = *word;
    words->count = kept;
}

static void list_matches(const string_list *words) {
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    size_t listed = MIN(words->count, MOST_LISTED), width = 1;
    for (size_t i = 0; i < listed; i++)
        width = MAX(width, strlen(words->items[i]) + 2);
    size_t per_row = MAX(1, (window.ws_col ? window.ws_col : DEFAULT_COLUMNS) / width);
    for (size_t i = 0; i < listed; i++)
        printf("%s%-*s", i % per_row ? "" : "\n", (int)width, words->items[i]);
    if (listed < words->count)
        printf("\nand %zu more", words->count - listed);
    putchar('\n');
}

/* Inserts what all matches have in common. If that adds nothing, it lists them. */
static unsigned char on_tab(EditLine *line, int key) {
    (void)key;
    const LineInfo *typed = libedit.el_line(line);
    struct completions found = editor.complete(strndupa(typed->buffer, typed->cursor - typed->buffer));
    keep_matches(&found.candidates, found.partial);
    if (!found.candidates.count)
        return CC_REFRESH_BEEP;

    const char *first = found.candidates.items[0], *last = vector_last(&found.candidates);
    size_t start = strlen(found.partial), end = start;
    while (first[end] && first[end] == last[end])
        end++;
    if (end == start && first != last) {
        list_matches(&found.candidates);
        return CC_REDISPLAY;
    }
    libedit.el_insertstr(line, strndupa(first + start, end - start));
    if (first == last && found.adds_space)
        libedit.el_insertstr(line, " ");
    return CC_REFRESH;
}

static void open_history(void) {
    HistEvent event;
    const char *home = getenv("HOME");
    editor.history = libedit.history_init();
    editor.history_path = home ? arena_printf(editor.arena, "%s/.tapster_history", home) : NULL;
    libedit.history(editor.history, &event, H_SETSIZE, HISTORY_LINES);
    if (editor.history_path)
        libedit.history(editor.history, &event, H_LOAD, editor.history_path);
    libedit.el_set(editor.line, EL_HIST, libedit.history, editor.history);
}

static void remember(const char *text) {
    HistEvent event;
    libedit.history(editor.history, &event, H_ENTER, text);
    if (editor.history_path)
        libedit.history(editor.history, &event, H_SAVE, editor.history_path);
}

bool editor_open(struct arena *arena, struct diagnostics *diagnostics, completer *complete) {
    editor.arena = arena;
    editor.complete = complete;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    sigaction(SIGQUIT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        setvbuf(stdin, NULL, _IONBF, 0); /* what follows a line may be for a run's input probes */
        return true;
    }
    if (!load_library(&libedit_library, diagnostics))
        return false;
    /* libedit takes only characters that the locale has. */
    if (!setlocale(LC_CTYPE, "") || MB_CUR_MAX == 1)
        setlocale(LC_CTYPE, "C.UTF-8");
    EditLine *line = editor.line = libedit.el_init("tapster", stdin, stdout, stderr);
    if (!line)
        return true;
    libedit.el_set(line, EL_EDITOR, "emacs");
    libedit.el_set(line, EL_SIGNAL, true);
    libedit.el_set(line, EL_PROMPT, current_prompt);
    libedit.el_set(line, EL_GETCFN, read_character);
    libedit.el_set(line, EL_ADDFN, "complete", "Complete the word", on_tab);
    libedit.el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    libedit.el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    libedit.el_set(line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    open_history();
    libedit.el_source(line, NULL);
    libedit.el_set(line, EL_BIND, "^I", "complete", NULL); /* last, as a change of key map would undo it */
    return true;
}

/* Pushes the text as if it were typed, quoting the keys that would end the line or complete a word. */
static void type_ahead(const char *text) {
    VECTOR(char) keys = {0};
    for (; *text; text++) {
        if ((unsigned char)*text < ' ')
            vector_push(editor.arena, &keys, QUOTING_KEY);
        vector_push(editor.arena, &keys, *text);
    }
    vector_push(editor.arena, &keys, '\0');
    libedit.el_push(editor.line, keys.items);
}

static const char *without_newline(const char *text) {
    size_t length = strlen(text);
    return arena_strndup(editor.arena, text, length - (length && text[length - 1] == '\n'));
}

static const char *read_edited(const char *prefill) {
    if (prefill && *prefill)
        type_ahead(prefill);
    /* Keys that follow the prompt at once must not be echoed or edited by the terminal. */
    libedit.el_set(editor.line, EL_PREP_TERM, true);
    int count;
    const char *text = libedit.el_gets(editor.line, &count);
    libedit.el_set(editor.line, EL_PREP_TERM, false);
    text = text && !was_interrupted ? without_newline(text) : NULL;
    if (text && *text)
        remember(text);
    return text;
}

static const char *read_plain(const char *prefill) {
    printf("%s%s", editor.prompt, prefill ? prefill : "");
    fflush(stdout);
    clearerr(stdin);
    char *buffer = NULL;
    size_t size = 0;
    const char *text = getline(&buffer, &size, stdin) < 0 ? NULL : without_newline(buffer);
    free(buffer);
    if (text && !isatty(STDIN_FILENO))
        puts(text);
    return text && prefill ? arena_printf(editor.arena, "%s%s", prefill, text) : text;
}

const char *editor_read(const char *prompt, const char *prefill, bool *was_abandoned) {
    editor.prompt = prompt;
    was_interrupted = false;
    const char *text = editor.line ? read_edited(prefill) : read_plain(prefill);
    *was_abandoned = !text && was_interrupted;
    if (!text)
        putchar('\n');
    return text;
}
