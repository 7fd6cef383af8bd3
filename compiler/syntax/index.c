/* Finds the public names of a tapset from its tokens alone.
 *
 * Parsing would have to evaluate conditionals, which ask about a kernel that is not known at build time. So
 * both branches of each conditional are read, one after the other. Macros are expanded, because they may
 * produce declarations. */
#include "compiler/syntax/index.h"

#include "compiler/syntax/limits.h"
#include "compiler/syntax/macro.h"
#include "generated/syntax/grammar.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct indexer {
    struct syntax_context *context;
    struct expander expander;
    struct token previous, token;
    unsigned file;
    VECTOR(struct index_entry) entries;
};

/* Runs `work` on the tapset `name`. If that stops with an error, this warns and returns false. The
 * compilation goes on, because the script may not need that tapset. */
static bool attempt(struct syntax_context *context, const char *name, void (*work)(void *), void *data) {
    struct diagnostics *diagnostics = context->diagnostics;
    jmp_buf *const outer = diagnostics->on_stop;
    const unsigned errors = diagnostics->errors;
    jmp_buf on_stop;
    diagnostics->on_stop = &on_stop;
    if (setjmp(on_stop) == 0) {
        work(data);
        diagnostics->on_stop = outer;
        return true;
    }
    diagnostics->on_stop = outer;
    diagnostics->errors = errors;
    report_warning(diagnostics, (struct location){0}, "skipping the tapset %s", name);
    return false;
}

struct reading {
    struct syntax_context *context;
    const char *path;
    struct source source;
};

static void read_source(void *data) {
    struct reading *reading = data;
    struct syntax_context *context = reading->context;
    FILE *stream = fopen(reading->path, "re");
    VECTOR(char) bytes = {0};
    for (int byte; stream && bytes.count <= MAX_SCRIPT_BYTES && (byte = getc_unlocked(stream)) != EOF;)
        vector_push(context->arena, &bytes, (char)byte);
    int error = !stream || ferror(stream) ? errno : 0;
    if (stream)
        fclose(stream);
    if (error)
        fail_at(context->diagnostics, (struct location){0}, "cannot read %s: %s", reading->path,
                strerror(error));
    reading->source.length = bytes.count;
    vector_push(context->arena, &bytes, '\0');
    reading->source.text = bytes.items;
    reading->source = *source_cleaned(context, &reading->source);
}

void read_tapset(struct syntax_context *context, source_list *files, const char *path, const char *name) {
    struct reading reading = {context, path, {.name = name, .is_library = true}};
    if (attempt(context, name, read_source, &reading))
        vector_push(context->arena, files, reading.source);
}

/* Moves to the next token and returns its kind. It skips conditions, and the %(, %?, %: and %) around
 * them. */
static int advance(struct indexer *indexer) {
    indexer->previous = indexer->token;
    for (bool in_condition = false;;) {
        int kind = (indexer->token = expander_next(&indexer->expander)).kind;
        if (kind == TOKEN_OPEN_CONDITIONAL || kind == TOKEN_THEN_BRANCH)
            in_condition = kind == TOKEN_OPEN_CONDITIONAL;
        else if (kind == TOKEN_END ||
                 (!in_condition && kind != TOKEN_ELSE_BRANCH && kind != TOKEN_CLOSE_CONDITIONAL))
            return kind;
    }
}

static void add(struct indexer *indexer, enum library_name_kind kind, const char *name) {
    vector_push(indexer->context->arena, &indexer->entries, (struct index_entry){kind, indexer->file, name});
}

static void scan_globals(struct indexer *indexer) {
    while (advance(indexer) == TOKEN_NAME ||
           (indexer->token.kind != TOKEN_END && !token_is_word(&indexer->token)))
        if (indexer->token.kind == TOKEN_NAME)
            add(indexer, LIBRARY_GLOBAL, indexer->token.text);
}

/* In the head of a probe, every dotted name before the last = or += is the name of an alias. */
static void scan_probe_head(struct indexer *indexer) {
    size_t confirmed = indexer->entries.count;
    size_t parentheses = 0;
    for (int kind; (kind = advance(indexer)) != TOKEN_END && kind != '{';) {
        const struct token *token = &indexer->token;
        parentheses += (kind == '(') - (kind == ')');
        if (parentheses)
            continue;
        if (kind == '=' || kind == TOKEN_ADD_ASSIGN) {
            confirmed = indexer->entries.count;
        } else if (token_is_word(token) && indexer->previous.kind == '.' &&
                   indexer->entries.count > confirmed) {
            const char **name = &vector_last(&indexer->entries).name;
            if (strlen(*name) <= MAX_WILDCARD_BYTES)
                *name = arena_printf(indexer->context->arena, "%s.%s", *name, token->text);
        } else if (token_is_word(token)) {
            add(indexer, LIBRARY_ALIAS, token->text);
        }
    }
    indexer->entries.count = confirmed;
}

static void scan_declarations(void *data) {
    struct indexer *indexer = data;
    advance(indexer);
    while (indexer->token.kind != TOKEN_END) {
        int before = indexer->previous.kind;
        bool is_public = before != TOKEN_PRIVATE && before != TOKEN_ARROW && before != '.';
        int kind = is_public ? indexer->token.kind : TOKEN_INVALID;
        if (kind == TOKEN_GLOBAL)
            scan_globals(indexer);
        else if (kind == TOKEN_PROBE)
            scan_probe_head(indexer);
        else if (advance(indexer) == TOKEN_NAME && kind == TOKEN_FUNCTION)
            add(indexer, LIBRARY_FUNCTION, indexer->token.text);
    }
}

static void scan_macros(void *data) {
    struct indexer *indexer = data;
    struct scanner *scanner = &indexer->expander.scanner;
    bool follows_define = false;
    for (struct token token; (token = scanner_next(scanner)).kind != TOKEN_END;) {
        if (follows_define && token.kind == TOKEN_NAME)
            add(indexer, LIBRARY_MACRO, token.text);
        follows_define = token.kind == TOKEN_DEFINE;
    }
}

int compare_index_entries(const struct index_entry *a, const struct index_entry *b) {
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->file > b->file) - (a->file < b->file);
}

static int compare_for_sorting(const void *a, const void *b) {
    return compare_index_entries(a, b);
}

void index_tapsets(struct syntax_context *context, struct tapset_index *index, bool macro_files) {
    struct indexer indexer = {.context = context};
    for (size_t i = 0; i < index->entry_count; i++)
        vector_push(context->arena, &indexer.entries, index->entries[i]);
    for (; indexer.file < index->file_count; indexer.file++) {
        const struct source *file = &index->files[indexer.file];
        if ((strcmp(strrchr(file->name, '.'), ".stpm") == 0) != macro_files)
            continue;
        size_t count = indexer.entries.count;
        indexer.token.kind = TOKEN_END;
        expander_open(&indexer.expander, context, file);
        if (!attempt(context, file->name, macro_files ? scan_macros : scan_declarations, &indexer))
            indexer.entries.count = count;
    }
    if (!indexer.entries.count)
        return;

    struct index_entry *entries = indexer.entries.items;
    qsort(entries, indexer.entries.count, sizeof *entries, compare_for_sorting);
    index->entries = entries;
    index->entry_count = 1;
    for (size_t i = 1; i < indexer.entries.count; i++)
        if (compare_index_entries(&entries[index->entry_count - 1], &entries[i]) != 0)
            entries[index->entry_count++] = entries[i];
}
