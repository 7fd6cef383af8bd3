/* The bundled examples. They are built in, so that they go wherever the program is copied. */
#include "compiler/base/spelling.h"
#include "compiler/front_end.h"
#include "runtime/cli/actions.h"

#include <string.h>

/* For each example its path, such as "io/iotop.stp", and its text, each with a NUL; then an empty path. */
extern const unsigned char example_archive[];

struct example {
    const char *path, *text;
    const char *name; /* "iotop" */
};

typedef VECTOR(struct example) example_list;

static example_list all_examples(struct arena *arena) {
    example_list examples = {0};
    for (const char *path = (const char *)example_archive; *path;) {
        const char *text = strchr(path, '\0') + 1;
        const char *file = basename(path);
        vector_push(arena, &examples,
                    (struct example){path, text, arena_strndup(arena, file, strlen(file) - strlen(".stp"))});
        path = strchr(text, '\0') + 1;
    }
    return examples;
}

/* The files are named with '-', but people type '_' as often. */
static const char *with_hyphens(struct arena *arena, const char *name) {
    char *copy = arena_strndup(arena, name, strlen(name));
    for (char *at = copy; (at = strchr(at, '_'));)
        *at = '-';
    return copy;
}

/* Whether `name` names the example. The directory and the ".stp" may be left out. */
static bool answers_to(struct arena *arena, const struct example *example, const char *name) {
    const char *own = strchr(name, '/') ? example->path : basename(example->path);
    return strcmp(own, name) == 0 || strcmp(own, arena_printf(arena, "%s.stp", name)) == 0;
}

const struct source *find_example(const struct invocation *invocation, const char *name) {
    struct arena *arena = invocation->arena;
    struct near_matches matches = {.wanted = name};
    example_list examples = all_examples(arena);
    const char *spelled = with_hyphens(arena, name);
    vector_each (example, &examples) {
        if (answers_to(arena, example, spelled))
            return source_of_text(arena, arena_printf(arena, "<example>/%s", example->path), example->text);
        near_matches_offer(&matches, example->name);
    }
    const char *hint = near_matches_hint(arena, &matches);
    report_error(invocation->diagnostics, (struct location){0}, "there is no example '%s'", name);
    report_note(invocation->diagnostics, (struct location){0}, "%s",
                hint ? hint : "--example alone lists them");
    return NULL;
}

bool has_example(struct arena *arena, const char *name) {
    example_list examples = all_examples(arena);
    vector_each (example, &examples)
        if (answers_to(arena, example, name))
            return true;
    return false;
}

bool is_example(struct arena *arena, const struct source *source) {
    example_list examples = all_examples(arena);
    vector_each (example, &examples)
        if (strcmp(example->text, source->text) == 0)
            return true;
    return false;
}

string_list example_names(struct arena *arena) {
    string_list names = {0};
    example_list examples = all_examples(arena);
    vector_each (example, &examples)
        vector_push(arena, &names, example->name);
    return names;
}

/* Prints the "# Purpose:" line and the indented comment lines that continue it. */
static void print_purpose(const char *text) {
    static const char label[] = "# Purpose:";
    const char *at = strstr(text, label);
    for (at = at ? at + strlen(label) : NULL; at;) {
        at += strspn(at, " ");
        int length = (int)strcspn(at, "\n");
        printf(" %.*s", length, at);
        at = strncmp(at + length, "\n#  ", strlen("\n#  ")) == 0 ? at + length + strlen("\n#") : NULL;
    }
    putchar('\n');
}

bool list_examples(const struct invocation *invocation) {
    example_list examples = all_examples(invocation->arena);
    vector_each (example, &examples) {
        int length = (int)strcspn(example->path, "/");
        if (example == examples.items || strncmp(example[-1].path, example->path, length + 1) != 0)
            printf("%.*s:\n", length, example->path);
        printf("  %-20s", example->name);
        print_purpose(example->text);
    }
    puts("\nRun one with --example NAME; add --help for its options.");
    return true;
}

void note_example_usage(struct diagnostics *diagnostics, const struct source *example) {
    static const char label[] = "# Usage:";
    const char *usage = strstr(example->text, label);
    if (!usage)
        return;
    usage += strlen(label) + strspn(usage + strlen(label), " ");
    /* The line starts with the name of the example's file. */
    const char *arguments = usage + strcspn(usage, " \n");
    report_note(diagnostics, (struct location){0}, "usage: tapster --example %.*s%.*s",
                (int)strcspn(usage, ". \n"), usage, (int)strcspn(arguments, "\n"), arguments);
}

/* An example's help is the comment that it starts with. */
bool print_example_help(const struct invocation *invocation) {
    const struct source *source = find_example(invocation, invocation->line->script_path);
    for (const char *line = source ? source->text : ""; *line == '#';) {
        const char *end = strchrnul(line, '\n');
        const char *start = line + 1 + (line[1] == ' ');
        if (line[1] != '!')
            printf("%.*s\n", (int)(end - start), start);
        line = end + (*end == '\n');
    }
    return source;
}
