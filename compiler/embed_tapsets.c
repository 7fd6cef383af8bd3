/* A build tool that writes the C file with the built-in tapsets and their index.
 *
 * Usage: embed-tapsets DIRECTORY FILE... > tapsets.c, with each FILE relative to DIRECTORY. */
#include "compiler/abi/event.h"
#include "compiler/abi/stacks.h"
#include "compiler/probes/syscall/catalog.h"
#include "compiler/probes/syscall/tapset.h"
#include "compiler/syntax/library.h"

#include <ctype.h>
#include <err.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

/* This tool links the code that reads tapsets, so it must define the index that it is about to generate. */
const struct tapset_index builtin_tapsets;

static const char *no_kernel_config(void *kernel, const char *name) {
    (void)kernel, (void)name;
    return "";
}

/* Writes the text, compressed, as a string literal. Returns the number of its bytes. */
static size_t write_packed(struct arena *arena, const char *text) {
    enum {
        BEST_COMPRESSION = 12
    };
    size_t room = libdeflate_deflate_compress_bound(NULL, strlen(text));
    unsigned char *packed = arena_alloc(arena, room);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(BEST_COMPRESSION);
    size_t size = deflater ? libdeflate_deflate_compress(deflater, text, strlen(text), packed, room) : 0;
    libdeflate_free_compressor(deflater);
    if (!size)
        errx(EXIT_FAILURE, "cannot compress a tapset");
    putchar('"');
    for (size_t i = 0; i < size; i++)
        printf("\\%03o", packed[i]);
    putchar('"');
    return size;
}

/* Returns the end of a comment that starts at `text` and has nothing after it on its last line, or NULL. */
static const char *end_of_comment(const char *text) {
    if (strncmp(text, "//", 2) == 0)
        return strchrnul(text, '\n');
    const char *closing = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
    return closing && closing[2] == '\n' ? closing + 2 : NULL;
}

/* Comments on lines of their own are a quarter of the text. Their line ends stay, for the locations in
 * messages. */
static const char *without_comments(struct arena *arena, const char *text) {
    char *copy = arena_alloc(arena, strlen(text) + 1), *next = copy;
    while (*text) {
        const char *comment_end = end_of_comment(text + strspn(text, " "));
        const char *end = comment_end ? comment_end : strchrnul(text, '\n');
        for (end += *end == '\n'; text < end; text++)
            if (!comment_end || *text == '\n')
                *next++ = *text;
    }
    return copy;
}

/* Each array ends with a spare element, because C does not allow an empty array. */
static void write_index(struct arena *arena, const struct tapset_index *index) {
    const char *sizes = "";
    puts("#include \"compiler/syntax/index.h\"\n\nstatic const struct source files[] = {");
    for (size_t i = 0; i < index->file_count; i++) {
        printf("    {\"%s\", ", index->files[i].name);
        const char *text = without_comments(arena, index->files[i].text);
        sizes = arena_printf(arena, "%s%zu, ", sizes, write_packed(arena, text));
        printf(", %zu, true},\n", strlen(text));
    }
    printf("    {0},\n};\n\nstatic const size_t sizes[] = {%s0};\n\nstatic const struct index_entry "
           "entries[] = {\n",
           sizes);
    for (size_t i = 0; i < index->entry_count; i++)
        printf("    {%d, %u, \"%s\"},\n", index->entries[i].kind, index->entries[i].file,
               index->entries[i].name);
    printf("    {0},\n};\n\nconst struct tapset_index builtin_tapsets = {files, sizes, %zu, entries, %zu};\n",
           index->file_count, index->entry_count);
}

static const char *with_macro(struct arena *arena, const char *text, const char *constant,
                              const char *value) {
    char *name = arena_strdup(arena, constant);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower(*letter);
    return arena_printf(arena, "%s@define __%s %%( %s %%)\n", text, name, value);
}

static struct source shared_constants(struct arena *arena) {
    const char *text = "";
#define NUMBER(name) text = with_macro(arena, text, #name, arena_printf(arena, "%" PRId64, (int64_t)(name)));
#define TEXT(name) text = with_macro(arena, text, #name, "\"" name "\"");
#include "compiler/shared_constants.def"
    return (struct source){"<tapset>/shared_constants.stpm", text, strlen(text), true};
}

int main(int argc, char **argv) {
    if (argc < 2)
        errx(EXIT_FAILURE, "usage: embed-tapsets DIRECTORY FILE...");
    struct arena arena = {0};
    struct diagnostics diagnostics = {.stream = stderr};
    struct options options = {0};
    struct syntax_context context = {
        .arena = &arena,
        .diagnostics = &diagnostics,
        .options = &options,
        .kernel_release = "",
        .architecture = "",
        .kernel_config = no_kernel_config,
    };

    source_list files = {0};
    for (int i = 2; i < argc; i++)
        read_tapset(&context, &files, arena_printf(&arena, "%s/%s", argv[1], argv[i]),
                    arena_printf(&arena, "<tapset>/%s", argv[i]));
    vector_push(&arena, &files, shared_constants(&arena));
    add_syscall_tapsets(&arena, &files);
    write_index(&arena, library_open_files(&context, files));
    arena_free(&arena);
    if (fclose(stdout) != 0)
        err(EXIT_FAILURE, "cannot write the index");
    return diagnostics.warnings ? EXIT_FAILURE : EXIT_SUCCESS;
}
