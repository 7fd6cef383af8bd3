/* Translates a whole script: its settings, its probes, and the report of its maps at the end. */
#include "compiler/bpftrace/translate.h"

#include "compiler/bpftrace/parse.h"
#include "compiler/bpftrace/translator.h"
#include "compiler/syntax/limits.h"
#include "compiler/syntax/parse.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PASSES = 64,
    DEFAULT_MAX_STRLEN = 1024,
    MOST_STRING_BYTES = 8192,
    /* The verifier lets a loop of bpftrace's run far more often than MAXACTION does by default. */
    LOOP_ACTIONS = 1000000,
};

static void apply_setting(struct translator *translator, const struct term *setting) {
    struct settings *settings = &translator->settings;
    char *name = arena_strdup(translator->arena, setting->text);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    name += strncmp(name, "bpftrace_", strlen("bpftrace_")) == 0 ? strlen("bpftrace_") : 0;
    const struct term *value = PART(setting, 0);
    const char *word = value->text ? value->text : "";
    if (strcmp(name, "missing_probes") == 0 && is_one_of(word, "error warn ignore"))
        settings->missing_probes = word;
    else if (strcmp(name, "stack_mode") == 0 && is_one_of(word, "bpftrace perf raw"))
        settings->stack_mode = word;
    else if (strcmp(name, "str_trunc_trailer") == 0)
        settings->cut_mark = word;
    else if (strcmp(name, "print_maps_on_exit") == 0 && is_one_of(word, "true false 1 0"))
        settings->prints_maps = is_one_of(word, "true 1");
    else if (strcmp(name, "max_strlen") == 0 && value->kind == TERM_NUMBER && value->number > 0 &&
             value->number <= MOST_STRING_BYTES)
        settings->max_strlen = value->number;
    /* The following size or tune what tapster does not have. */
    else if (strncmp(name, "unstable_", strlen("unstable_")) != 0 &&
             !is_one_of(name,
                        "cache_user_symbols lazy_symbolication license log_size max_bpf_progs max_map_keys "
                        "max_probes on_stack_limit perf_rb_pages show_debug_info"))
        reject(translator, setting->location, "the setting %s = %s is not supported", name, word);
}

/* A variable of the environment overrides the script's config. */
static void apply_environment(struct translator *translator) {
    static const char *const names[] = {"BPFTRACE_MAX_STRLEN", "BPFTRACE_MISSING_PROBES",
                                        "BPFTRACE_PRINT_MAPS_ON_EXIT", "BPFTRACE_STACK_MODE",
                                        "BPFTRACE_STR_TRUNC_TRAILER"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text = getenv(names[i]);
        struct term value = {TERM_NUMBER, .text = text, .number = text ? strtoll(text, NULL, 0) : 0},
                    *link = &value;
        if (text)
            apply_setting(translator, &(struct term){TERM_FIELD, .text = names[i], .parts = {&link, 1, 1}});
    }
}

static void declare_map(struct translator *translator, const struct term *declaration) {
    const struct term *call = PART(declaration, 0);
    struct map *map = map_named(translator, declaration->text, declaration->location);
    if (call->kind != TERM_CALL || call->parts.count != 1 ||
        !is_one_of(call->text, "hash lruhash percpuhash percpulruhash"))
        reject(translator, call->location,
               "a map is declared with hash, lruhash, percpuhash or percpulruhash, and a size");
    else if (strstr(call->text, "lru"))
        map->capacity = constant_number(translator, PART(call, 0));
}

static void declare_macro(struct translator *translator, struct term *macro) {
    term_list *overloads = dictionary_get(&translator->macros, macro->text);
    if (!overloads)
        dictionary_put(translator->arena, &translator->macros, macro->text,
                       overloads = arena_new(translator->arena, term_list));
    if (overloads->count == MAX_OVERLOADS)
        reject(translator, macro->location, "a macro can have at most %d overloads", MAX_OVERLOADS);
    vector_push(translator->arena, overloads, macro);
}

static void stop_at_error(struct translator *translator) {
    if (translator->pass.error.text)
        fail_at(translator->syntax->diagnostics, translator->pass.error.location, "%s",
                translator->pass.error.text);
}

static void read_declarations(struct translator *translator) {
    size_t probes = 0;
    vector_each (link, &translator->declarations) {
        struct term *term = *link;
        translator->statement = term->location;
        if (term->kind == TERM_CONFIG) {
            vector_each (setting, &term->parts)
                apply_setting(translator, *setting);
        } else if (term->kind == TERM_MAP_DECLARATION) {
            declare_map(translator, term);
        } else if (term->kind == TERM_MACRO) {
            declare_macro(translator, term);
        } else if (term->kind != TERM_PROBE) {
            declare_c(translator, term);
        } else if ((probes += term->parts.count - 2) > MAX_DECLARATIONS) {
            reject(translator, term->location, "the script has more probes than the limit of %d",
                   MAX_DECLARATIONS);
        }
        stop_at_error(translator);
    }
    translator->statement = (struct location){0};
    apply_environment(translator);
    stop_at_error(translator);
    vector_each (term, &translator->declarations)
        if ((*term)->kind == TERM_PROBE)
            add_variants(translator, *term);
    if (!translator->variants.count)
        fail_at(translator->syntax->diagnostics, (struct location){0},
                probes ? "none of the script's probes exists on this system" : "the script has no probes");
}

static void translate_variant(struct translator *translator, const struct variant *variant, size_t index) {
    const struct term *predicate = PART(variant->probe, 0);
    translator->variant = variant;
    translator->scope = new_frame(translator, TEXT("%zu", index));
    translator->local_names = (struct dictionary){0};
    vector_each (point, &variant->points) {
        translator->statement = point->location;
        LINE("%s %s", point == variant->points.items ? "probe" : ",", point->text);
    }
    add_line(translator, "{");
    if (translator->options->target_pid && variant->kind > POINT_INTERVAL)
        add_line(translator, translator->options->target_pids.count > 1 ? "if (!target_set_pid(pid())) next;"
                                                                        : "if (pid() != target()) next;");
    if (predicate) {
        translator->statement = predicate->location;
        LINE("if (!%s) next;", number_operand(translator, predicate).text);
    }
    perform(translator, PART(variant->probe, 1));
    add_line(translator, "}");
    translator->variant = NULL;
}

static int compare_maps(const void *first, const void *second) {
    return strcmp((*(struct map *const *)first)->name, (*(struct map *const *)second)->name);
}

/* A probe that never fires still reads the maps, so that tapster does not print them in its own way. */
static void report_maps(struct translator *translator) {
    add_line(translator, "probe end(1) {");
    if (!translator->options->bpftrace_json)
        add_line(translator, "print(\"\\n\\n\");");
    if (!translator->settings.prints_maps)
        add_line(translator, "} probe never {");
    if (translator->maps.count)
        qsort((void *)translator->maps.items, translator->maps.count, sizeof(struct map *), compare_maps);
    vector_each (link, &translator->maps) {
        struct map *map = *link;
        translator->statement = map->location;
        const char *report = map_report(translator, map, 0, 0);
        if (!map->has_keys)
            LINE("if (%s)", element_exists(translator, (struct element_of_map){map, ""}));
        LINE("%s;", report);
    }
    add_line(translator, "}");
}

static void declare_globals(struct translator *translator) {
    const struct limits *limits = &translator->options->limits;
    int64_t string_size = translator->pass.longest_string + 1;
    if (string_size > limits->MAXSTRINGLEN)
        LINE("%%{ /* pragma:limit:MAXSTRINGLEN=%" PRId64 " */ %%}",
             string_size < MOST_STRING_BYTES ? string_size : MOST_STRING_BYTES);
    if (translator->pass.has_loop)
        LINE("%%{ /* pragma:limit:MAXACTION=%d */ %%}", LOOP_ACTIONS);
    bool has_array = false;
    vector_each (link, &translator->maps) {
        const struct map *map = *link;
        has_array |= map->has_keys && map->aggregation == HOLDS_PLAIN;
        string_list globals = globals_of(translator, map);
        translator->statement = map->location;
        vector_each (global, &globals)
            LINE("%s %s%s",
                 fnmatch("__@(writes|zeroed)_*", *global, FNM_EXTMATCH) == 0 ? "private" : "global", *global,
                 map->capacity && map->has_keys ? TEXT("%%[%" PRId64 "]", map->capacity) : "");
    }
    if (has_array)
        add_line(translator, "%{ /* pragma:unordered */ %}");
}

static void translate_once(struct translator *translator) {
    const struct options *options = translator->options;
    translator->pass = (struct pass){0};
    translator->has_changed = false;
    size_t count = translator->site_count;
    bool waits = options->command;
    translator->statement = translator->variants.items[0]->probe->location;
    if (options->announces_probes && options->bpftrace_json)
        LINE("probe begin(-1) { print(\"{\\\"type\\\": \\\"attached_probes\\\", \\\"count\\\": %zu, "
             "\\\"data\\\": {\\\"probes\\\": %zu}}\\n\") }",
             count, count);
    else if (options->announces_probes)
        LINE("probe begin(-1) { bt_remark(\"Attached %zu probe%s\") }", count, count == 1 ? "" : "s");
    for (size_t i = 0; i < translator->variants.count; i++) {
        translate_variant(translator, translator->variants.items[i], i);
        waits |= translator->variants.items[i]->kind > POINT_END;
    }
    if (!waits)
        add_line(translator, "probe begin(1) { exit() }");
    else if (options->target_pids.count == 1)
        add_line(translator, "probe process.end ? { if (pid() == target()) exit() }");
    report_maps(translator);
    declare_globals(translator);
    add_lines(translator, translator->pass.helpers);
}

/* Where each line starts in the text of the translation. */
struct line_table {
    const line_list *lines;
    const uint32_t *starts;
};

static void move_location(const struct line_table *table, struct location *location) {
    size_t low = 0;
    for (size_t high = table->lines->count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(table->starts[middle] <= location->offset ? &low : &high) = middle;
    }
    *location = table->lines->items[low].location;
}

/* Lines of the translation have braces wherever they might be needed. Those around one statement go again. */
static void move_node(struct node **link, void *table) {
    struct node *node = *link;
    move_location(table, &node->location);
    node_each_child(node, move_node, table);
    if (node->kind != NODE_IF && node->kind != NODE_FOR && node->kind != NODE_FOREACH)
        return;
    for (size_t i = 1; i < COUNT_OF(node->child); i++)
        if (node->child[i] && node->child[i]->kind == NODE_BLOCK && node->child[i]->list.count == 1)
            node->child[i] = node->child[i]->list.items[0];
}

/* Parses the lines, and gives each part of the tree the location of the statement that it came from. */
static struct script *parse_lines(struct translator *translator, const struct source *original) {
    const line_list *lines = &translator->pass.lines;
    uint32_t *starts = arena_array(translator->arena, uint32_t, lines->count + 1);
    for (size_t i = 0; i < lines->count; i++)
        starts[i + 1] = starts[i] + (uint32_t)strlen(lines->items[i].text) + 1;
    char *text = arena_alloc(translator->arena, starts[lines->count] + 1);
    for (size_t i = 0; i < lines->count; i++)
        *stpcpy(text + starts[i], lines->items[i].text) = '\n';
    struct source source = {"<the translation>", text, starts[lines->count], true};
    struct script *script =
        parse_script(translator->syntax, arena_copy(translator->arena, &source, sizeof source));

    struct line_table table = {lines, starts};
    script->source = original;
    vector_each (code, &script->embedded)
        move_node(code, &table);
    vector_each (global, &script->globals)
        move_location(&table, &(*global)->location);
    vector_each (function, &script->functions) {
        (*function)->priority = 0; /* as in a script, and not a tapset */
        move_location(&table, &(*function)->location);
        move_node(&(*function)->body, &table);
    }
    vector_each (probe, &script->probes) {
        move_location(&table, &(*probe)->location);
        move_node(&(*probe)->body, &table);
        vector_each (point, &(*probe)->points)
            move_location(&table, &(*point)->location);
    }
    return script;
}

static void check_named_parameters(struct translator *translator) {
    vector_each (word, &translator->options->arguments)
        if (strncmp(*word, "--", 2) == 0 &&
            !dictionary_get(&translator->named_used,
                            arena_strndup(translator->arena, *word + 2, strcspn(*word + 2, "="))))
            fail_at(translator->syntax->diagnostics, (struct location){0}, "the script has no getopt for %s",
                    *word);
}

struct script *bpftrace_translate(struct syntax_context *syntax, struct probe_context *probes,
                                  const struct source *source) {
    struct translator *translator = arena_new(syntax->arena, struct translator);
    *translator = (struct translator){
        .arena = syntax->arena,
        .syntax = syntax,
        .probes = probes,
        .options = syntax->options,
        .declarations = bpftrace_parse(syntax, source),
        .settings = {.missing_probes = "",
                     .stack_mode = "bpftrace",
                     .cut_mark = "..",
                     .max_strlen = DEFAULT_MAX_STRLEN,
                     .prints_maps = true},
    };
    vector_each (word, &syntax->options->arguments)
        if (strncmp(*word, "--", 2) != 0)
            vector_push(syntax->arena, &translator->positional, *word);
    read_declarations(translator);
    unsigned passes = 0;
    do
        translate_once(translator);
    while (translator->has_changed && ++passes < MOST_PASSES);
    stop_at_error(translator);
    if (translator->has_changed)
        fail_at(syntax->diagnostics, translator->statement,
                "the types of the script's maps and variables depend on each other too deeply");
    check_named_parameters(translator);
    return parse_lines(translator, translator->statement.source);
}
