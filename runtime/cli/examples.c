/* The bundled examples. They are built in, so that they go wherever the program is copied. */
#include "compiler/base/spelling.h"
#include "compiler/front_end.h"
#include "runtime/cli/actions.h"

#include <ctype.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#define ZLIB_CONST
#include <zlib.h>

/* In gzip's format: for each example its path, such as "io/iotop.stp", and its text, each with a NUL. */
extern const unsigned char example_archive[];
extern const unsigned example_archive_size;

/* The result ends with an empty path. */
static const char *unpacked_archive(void) {
    enum {
        GZIP_FORMAT = 16
    };
    static struct arena kept;
    static unsigned char *text;
    if (text)
        return (const char *)text;
    uint32_t size; /* the last field of that format */
    memcpy(&size, example_archive + example_archive_size - sizeof size, sizeof size);
    text = arena_alloc(&kept, size + 1);
    z_stream stream = {
        .next_in = example_archive, .avail_in = example_archive_size, .next_out = text, .avail_out = size};
    if (inflateInit2(&stream, GZIP_FORMAT + MAX_WBITS) != Z_OK || inflate(&stream, Z_FINISH) != Z_STREAM_END)
        errx(EXIT_FAILURE, "cannot unpack the examples");
    inflateEnd(&stream);
    return (const char *)text;
}

struct example {
    const char *path, *text;
    const char *name; /* "iotop" */
};

typedef VECTOR(struct example) example_list;

static example_list all_examples(struct arena *arena) {
    example_list examples = {0};
    for (const char *path = unpacked_archive(); *path;) {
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
    name = with_hyphens(arena, name);
    vector_each (example, &examples)
        if (answers_to(arena, example, name))
            return true;
    return false;
}

bool is_example(struct arena *arena, const struct source *source) {
    if (!strstr(source->text, "\n# Purpose:")) /* saves unpacking the archive */
        return false;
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

static void print_purpose(struct arena *arena, const struct example *example) {
    printf("  %-20s %s\n", example->name, example_field(arena, example->text, "Purpose:"));
}

static const char next_step[] = "\nRun one with --example NAME; add --help for its options.";

bool list_examples(const struct invocation *invocation) {
    example_list examples = all_examples(invocation->arena);
    vector_each (example, &examples) {
        int length = (int)strcspn(example->path, "/");
        if (example == examples.items || strncmp(example[-1].path, example->path, length + 1) != 0)
            printf("%.*s:\n", length, example->path);
        print_purpose(invocation->arena, example);
    }
    puts(next_step);
    puts("To search by symptom, write for example --example 'slow disk'.");
    return true;
}

/* Whether a word of the text starts with the given one, apart from an ending such as that of "leaks". */
static bool mentions(struct arena *arena, const char *text, const char *wanted) {
    static const char *const endings[] = {"ing", "ed", "es", "s"};
    size_t length = strlen(wanted), stem = length;
    for (size_t i = 0; i < COUNT_OF(endings) && stem == length; i++)
        if (length > strlen(endings[i]) + 3 &&
            strcasecmp(wanted + length - strlen(endings[i]), endings[i]) == 0)
            stem -= strlen(endings[i]);
    wanted = arena_strndup(arena, wanted, stem);
    for (const char *at = text; (at = strcasestr(at, wanted)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            (stem > 3 || !isalpha((unsigned char)at[stem])))
            return true;
    return false;
}

static size_t count_mentioned(struct arena *arena, const char *text, const string_list *words) {
    size_t count = 0;
    vector_each (wanted, words)
        count += mentions(arena, text, *wanted);
    return count;
}

struct match {
    const struct example *example;
    size_t words, words_in_one_symptom;
};

static struct match match_example(struct arena *arena, const struct example *example,
                                  const string_list *words) {
    const char *symptoms = example_field(arena, example->text, "Symptoms:");
    const char *all = arena_printf(arena, "%s %s %s", example->path,
                                   example_field(arena, example->text, "Purpose:"), symptoms);
    struct match match = {example, count_mentioned(arena, all, words), 0};
    for (char *rest = arena_strdup(arena, symptoms), *symptom; (symptom = strsep(&rest, ","));)
        match.words_in_one_symptom = MAX(match.words_in_one_symptom, count_mentioned(arena, symptom, words));
    return match;
}

static string_list search_words(struct arena *arena, const string_list *symptom) {
    static const char common[] =
        " a an and are do does for i in is it my of on or so the this to too very what "
        "which who why with show print ";
    string_list words = {0};
    vector_each (part, symptom)
        for (char *rest = arena_strdup(arena, *part), *wanted; (wanted = strsep(&rest, " ,?"));)
            if (*wanted && !strcasestr(common, arena_printf(arena, " %s ", wanted)))
                vector_push(arena, &words, wanted);
    return words;
}

/* Only the examples that mention the most words are shown, and first those that have them in one symptom. */
bool search_examples(struct arena *arena, const string_list *symptom) {
    string_list words = search_words(arena, symptom);
    example_list examples = all_examples(arena);
    VECTOR(struct match) matches = {0};
    size_t most = 0;
    vector_each (example, &examples) {
        vector_push(arena, &matches, match_example(arena, example, &words));
        most = MAX(most, vector_last(&matches).words);
    }
    if (!most)
        return false;
    for (size_t rank = most + 1; rank-- > 0;)
        vector_each (match, &matches)
            if (match->words == most && match->words_in_one_symptom == rank)
                print_purpose(arena, match->example);
    puts(next_step);
    return true;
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
