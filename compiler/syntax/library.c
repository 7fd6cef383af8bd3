/* Looks names up in the -I index and then in the built-in one. A file is parsed when it is first needed. */
#include "compiler/syntax/library.h"

#include "compiler/syntax/conditional.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

struct loaded_file {
    const struct script *script; /* NULL until it is needed; empty for a .stpm file */
    struct dictionary macros;
    bool is_excluded;
};

struct shelf {
    struct tapset_index index;
    struct loaded_file *loaded; /* parallel to index.files */
};

enum {
    INCLUDED_SHELF,
    BUILTIN_SHELF,
    SHELF_COUNT
};

struct library {
    struct syntax_context *context;
    struct shelf shelves[SHELF_COUNT];
};

const struct tapset_index *library_open_files(struct syntax_context *context, source_list files) {
    struct library *library = context->library = arena_new(context->arena, struct library);
    library->context = context;
    context->find_macro = library_macro;
    struct tapset_index *included = &library->shelves[INCLUDED_SHELF].index;
    *included = (struct tapset_index){.files = files.items, .file_count = files.count};
    library->shelves[BUILTIN_SHELF].index = builtin_tapsets;
    for (struct shelf *shelf = library->shelves; shelf < library->shelves + SHELF_COUNT; shelf++)
        shelf->loaded = arena_array(context->arena, struct loaded_file, shelf->index.file_count);
    index_tapsets(context, included, true);
    index_tapsets(context, included, false);
    return included;
}

static int is_tapset_name(const struct dirent *entry) {
    return fnmatch("*.stp?(m)", entry->d_name, FNM_PERIOD | FNM_EXTMATCH) == 0;
}

/* Reads the tapsets of one directory. It skips a file whose name is in `seen`, because a more specific
 * directory has overridden that file. Returns false if the directory cannot be listed. */
static bool read_directory(struct syntax_context *context, source_list *files, const char *directory,
                           struct dictionary *seen) {
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, is_tapset_name, alphasort);
    for (int i = 0; i < count; i++) {
        char *name = arena_strdup(context->arena, entries[i]->d_name);
        free(entries[i]);
        if (dictionary_get(seen, name))
            continue;
        dictionary_put(context->arena, seen, name, name);
        const char *path = arena_printf(context->arena, "%s/%s", directory, name);
        read_tapset(context, files, path, path);
    }
    free((void *)entries);
    return count >= 0;
}

/* Reads a -I directory, the most specific subdirectory first. For release 6.1.0-9-amd64, the order is
 * 6.1.0-9-amd64/, 6.1.0/, 6.1/ and the directory itself. Before each of those comes its subdirectory for the
 * architecture. */
static void read_include_directory(struct syntax_context *context, source_list *files,
                                   const char *directory) {
    struct arena *arena = context->arena;
    const char *release = context->kernel_release;
    const char *minor = strchrnul(release, '.');
    size_t lengths[] = {strlen(release), strcspn(release, "-"),
                        *minor ? minor + 1 - release + strcspn(minor + 1, ".-") : strlen(release), 0};
    struct dictionary seen = {0};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        const char *path =
            lengths[i] ? arena_printf(arena, "%s/%.*s", directory, (int)lengths[i], release) : directory;
        read_directory(context, files, arena_printf(arena, "%s/%s", path, context->architecture), &seen);
        if (!read_directory(context, files, path, &seen) && path == directory)
            report_warning(context->diagnostics, (struct location){0}, "cannot read the -I directory %s: %s",
                           directory, strerror(errno));
    }
}

void library_open(struct syntax_context *context) {
    source_list files = {0};
    struct dictionary seen = {0};
    vector_each (directory, &context->options->include_directories) {
        char *real = realpath(*directory, NULL);
        char *key = arena_strdup(context->arena, real ? real : *directory);
        free(real);
        if (!dictionary_get(&seen, key))
            read_include_directory(context, &files, *directory);
        dictionary_put(context->arena, &seen, key, key);
    }
    library_open_files(context, files);
}

struct script *parse_user_script(struct syntax_context *context, const struct source *source) {
    struct script *script = parse_script(context, source);
    struct shelf *shelf = &context->library->shelves[INCLUDED_SHELF];
    for (size_t i = 0; i < shelf->index.file_count; i++)
        if (strcmp(shelf->index.files[i].text, script->source->text) == 0)
            shelf->loaded[i].is_excluded = true;
    return script;
}

/* Returns the position of the first entry that does not sort before this kind and name. */
static size_t lower_bound(const struct tapset_index *index, enum library_name_kind kind, const char *name) {
    struct index_entry wanted = {.kind = kind, .name = name};
    size_t low = 0;
    for (size_t high = index->entry_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_index_entries(&index->entries[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct source *source_of(struct arena *arena, const struct tapset_index *index, size_t file) {
    if (!index->packed_sizes)
        return &index->files[file];
    struct source *source = arena_copy(arena, &index->files[file], sizeof *source);
    char *text = arena_alloc(arena, source->length + 1);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater || libdeflate_deflate_decompress(inflater, source->text, index->packed_sizes[file], text,
                                                   source->length, NULL))
        errx(EXIT_FAILURE, "error: cannot unpack %s", source->name);
    libdeflate_free_decompressor(inflater);
    source->text = text;
    return source;
}

static void load(struct syntax_context *context, struct loaded_file *file, const struct source *source,
                 bool holds_macros) {
    if (!holds_macros) {
        file->script = parse_script(context, source);
        return;
    }
    file->macros = read_macro_library(context, source);
    file->script = arena_copy(context->arena, &(struct script){.source = source}, sizeof(struct script));
}

typedef VECTOR(const struct loaded_file *) file_list;

static file_list find_files(struct library *library, enum library_name_kind kind, const char *name) {
    file_list files = {0};
    for (struct shelf *shelf = library->shelves; shelf < library->shelves + SHELF_COUNT; shelf++) {
        for (size_t i = lower_bound(&shelf->index, kind, name); i < shelf->index.entry_count; i++) {
            const struct index_entry *entry = &shelf->index.entries[i];
            if (entry->kind != kind || strcmp(entry->name, name) != 0)
                break;
            struct loaded_file *file = &shelf->loaded[entry->file];
            if (file->is_excluded)
                continue;
            if (!file->script)
                load(library->context, file, source_of(library->context->arena, &shelf->index, entry->file),
                     kind == LIBRARY_MACRO);
            vector_push(library->context->arena, &files, file);
        }
    }
    return files;
}

script_list library_find(struct library *library, enum library_name_kind kind, const char *name) {
    script_list scripts = {0};
    file_list files = find_files(library, kind, name);
    vector_each (file, &files)
        vector_push(library->context->arena, &scripts, (*file)->script);
    return scripts;
}

const struct macro *library_macro(struct library *library, const char *name) {
    file_list files = find_files(library, LIBRARY_MACRO, name);
    vector_each (file, &files) {
        const struct macro *macro = dictionary_get(&(*file)->macros, name);
        if (macro)
            return macro;
    }
    return NULL;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

string_list library_names(struct library *library, enum library_name_kind kind) {
    string_list names = {0};
    for (struct shelf *shelf = library->shelves; shelf < library->shelves + SHELF_COUNT; shelf++) {
        const struct tapset_index *index = &shelf->index;
        for (size_t i = lower_bound(index, kind, "");
             i < index->entry_count && index->entries[i].kind == kind; i++)
            if (!shelf->loaded[index->entries[i].file].is_excluded)
                vector_push(library->context->arena, &names, index->entries[i].name);
    }
    if (!names.count)
        return names;
    qsort((void *)names.items, names.count, sizeof *names.items, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < names.count; i++)
        if (strcmp(names.items[kept - 1], names.items[i]) != 0)
            names.items[kept++] = names.items[i];
    names.count = kept;
    return names;
}
