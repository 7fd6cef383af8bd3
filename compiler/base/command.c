#include "compiler/base/command.h"

#include <errno.h>
#include <paths.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wordexp.h>

char **command_words(struct arena *arena, const char *command) {
    wordexp_t expansion;
    char **words = NULL;
    if (wordexp(command, &expansion, WRDE_NOCMD | WRDE_UNDEF) == 0) {
        const char *first = expansion.we_wordc ? expansion.we_wordv[0] : "";
        bool assigns = first[strcspn(first, "=/")] == '=';
        if (*first && !assigns) {
            words = arena_array(arena, char *, expansion.we_wordc + 1);
            for (size_t i = 0; i < expansion.we_wordc; i++)
                words[i] = arena_strdup(arena, expansion.we_wordv[i]);
        }
        wordfree(&expansion);
    }
    if (words)
        return words;
    const char *through_shell[] = {_PATH_BSHELL, "-c", command, NULL};
    return arena_copy(arena, through_shell, sizeof(through_shell));
}

static bool is_runnable(const char *path) {
    struct stat status;
    if (stat(path, &status) < 0 || access(path, X_OK) < 0)
        return false;
    errno = EACCES;
    return S_ISREG(status.st_mode);
}

const char *find_program(struct arena *arena, const char *name) {
    if (strchr(name, '/'))
        return is_runnable(name) ? name : NULL;
    const char *search_path = getenv("PATH");
    char *rest = arena_strdup(arena, search_path ? search_path : _PATH_STDPATH);
    while (rest) {
        const char *directory = strsep(&rest, ":");
        const char *path = arena_printf(arena, "%s/%s", *directory ? directory : ".", name);
        if (is_runnable(path))
            return path;
    }
    errno = ENOENT;
    return NULL;
}
