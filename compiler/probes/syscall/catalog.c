/* Joins the table of system calls with the architecture's numbers. The tables are part of tapster, so a
 * mistake in them fails an assertion, and does so during the build. */
#include "compiler/probes/syscall/catalog.h"

#include "compiler/abi/event.h"
#include "compiler/abi/names.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct builder {
    struct arena *arena;
    struct syscall_catalog *catalog;
    struct dictionary kinds;
    struct dictionary rows[SYSCALL_ABI_COUNT]; /* by the kernel's name for a call */
};

string_list split_words(struct arena *arena, const char *list) {
    string_list words = {0};
    char *rest = list ? arena_strdup(arena, list) : NULL;
    for (char *word; (word = strsep(&rest, " "));)
        if (*word)
            vector_push(arena, &words, word);
    return words;
}

const char *fill_in(struct arena *arena, const char *text, const char *const *values) {
    const char *mark = strchr(text, '$');
    if (!mark)
        return text;
    const char *const *value = values;
    while (*value && **value != mark[1])
        value++;
    assert(*value);
    return arena_printf(arena, "%.*s%s%s", (int)(mark - text), text, *value + 1,
                        fill_in(arena, mark + 2, values));
}

const char *fill_in_words(struct arena *arena, const char *text, const struct argument_words *words,
                          const char *value) {
    const char *values[] = {
        arena_printf(arena, "w%s", words->own),         arena_printf(arena, "p%s", words->previous),
        arena_printf(arena, "n%s", words->next),        arena_printf(arena, "v%s", value),
        arena_printf(arena, "u%s", words->used_length), NULL};
    return fill_in(arena, text, values);
}

bool is_shown(const struct argument_kind *kind) {
    return kind->text || kind->style == STYLE_NAMED;
}

enum argument_type shown_type(const struct argument_kind *kind) {
    return kind->style == STYLE_NAMED && kind->type == ARGUMENT_INT ? ARGUMENT_UNSIGNED : kind->type;
}

static unsigned count_words(const char *list) {
    unsigned count = 0;
    for (; list && *(list += strspn(list, " ")); list += strcspn(list, " "))
        count++;
    return count;
}

static bool are_shown_alike(const struct argument_kind *a, const struct argument_kind *b) {
    return a->text && a->style == b->style && strcmp(a->text, b->text) == 0;
}

/* The form of an earlier kind that has the same text, or 0. */
static unsigned known_form(const struct syscall_catalog *catalog, unsigned kind) {
    for (unsigned i = 0; i < kind; i++)
        if (are_shown_alike(&argument_kinds[i], &argument_kinds[kind]))
            return catalog->codes[i] >> KIND_TYPE_BITS;
    return 0;
}

static void assign_codes(struct arena *arena, struct syscall_catalog *catalog) {
    catalog->codes = arena_array(arena, unsigned, argument_kind_count);
    unsigned name_count = 0;
    unsigned form_count = 0;
    for (unsigned i = 0; i < argument_kind_count; i++) {
        const struct argument_kind *kind = &argument_kinds[i];
        if (!is_shown(kind))
            continue;
        unsigned form;
        if (kind->style == STYLE_NAMED) {
            unsigned count = count_words(kind->choices) + count_words(kind->flags) + 1;
            form = NAME_RANGE(name_count, count);
            name_count += count;
        } else {
            form = known_form(catalog, i);
            form = form ? form : ++form_count;
        }
        catalog->codes[i] = form << KIND_TYPE_BITS | shown_type(kind);
        assert(catalog->codes[i] < 1U << KIND_CODE_BITS && name_count < NAME_RANGE(0, 1) && form_count < 63);
    }
}

uint64_t form_bit(unsigned code) {
    unsigned form = code >> KIND_TYPE_BITS;
    return form < NAME_RANGE(0, 1) ? (uint64_t)(form != 0) << form : 1;
}

static syscall_list *calls_of_probe(struct builder *builder, const char *probe) {
    struct syscall_catalog *catalog = builder->catalog;
    syscall_list *calls = dictionary_get(&catalog->calls_by_probe, probe);
    if (!calls) {
        calls = arena_new(builder->arena, syscall_list);
        dictionary_put(builder->arena, &catalog->calls_by_probe, probe, calls);
        vector_push(builder->arena, &catalog->probes, probe);
    }
    return calls;
}

static const char *without_word_size(const char *call) {
    const char *colon = strchr(call, ':');
    return colon ? colon + 1 : call;
}

static string_list probes_of_row(struct arena *arena, const struct syscall_row *row) {
    if (row->probes)
        return split_words(arena, row->probes);
    string_list calls = split_words(arena, row->calls);
    assert(calls.count);
    calls.items[0] = without_word_size(calls.items[0]);
    calls.count = 1;
    return calls;
}

static void index_row(struct builder *builder, const struct syscall_row *row) {
    string_list calls = split_words(builder->arena, row->calls);
    vector_each (call, &calls) {
        const char *name = without_word_size(*call);
        for (int abi = 0; abi < SYSCALL_ABI_COUNT; abi++) {
            if (name != *call && strtoul(*call, NULL, 10) != 8UL * syscall_abis[abi].word_size)
                continue;
            assert(!dictionary_get(&builder->rows[abi], name));
            dictionary_put(builder->arena, &builder->rows[abi], name, (void *)row);
        }
    }
}

static void parse_arguments(struct builder *builder, struct syscall *call) {
    string_list words = split_words(builder->arena, call->row->arguments);
    vector_each (word, &words) {
        char *kind = (char *)*word, *parameter = strsep(&kind, ":"), *name = strsep(&parameter, "/");
        struct syscall_argument argument = {name, parameter ? parameter : name,
                                            dictionary_get(&builder->kinds, kind), call->word_count};
        assert(argument.kind);
        call->word_count += argument.kind->type == ARGUMENT_WIDE ? 8 / syscall_abis[call->abi].word_size : 1;
        assert(call->word_count <= SYSCALL_WORDS);
        vector_push(builder->arena, &call->arguments, argument);
    }
}

static const struct syscall_layout *find_layout(const struct syscall_abi *abi, const char *call) {
    for (const struct syscall_layout *layout = abi->layouts; layout && layout->call; layout++) {
        size_t length = strlen(layout->call);
        if (strncmp(call, layout->call, length) == 0 && (!call[length] || call[length - 1] == '.'))
            return layout;
    }
    return NULL;
}

/* `full_name` is NULL for a number without a name. */
static void add_call(struct builder *builder, enum syscall_abi_id abi, const char *full_name, int number) {
    const struct syscall_row *row = dictionary_get(&builder->rows[abi], full_name ? full_name : "other");
    if (!full_name)
        full_name = arena_printf(builder->arena, "syscall_%d", number);
    const char *dot = strchr(full_name, '.'), *kernel_name = dot ? dot + 1 : full_name;
    if (!row)
        row = dictionary_get(&builder->rows[abi], kernel_name);
    if (!row) {
        /* Only multiplexers have no row. */
        assert(strstr(syscall_abis[abi].numbers, arena_printf(builder->arena, " %s.", full_name)));
        return;
    }

    string_list probes = probes_of_row(builder->arena, row);
    assert(probes.count);
    const char *name = row->name ? row->name : probes.items[0];
    if (abi == SYSCALL_COMPAT && row->compat_probe)
        probes.items[0] = row->compat_probe;

    struct syscall *call = arena_new(builder->arena, struct syscall);
    *call = (struct syscall){
        .row = row,
        .abi = abi,
        .number = number,
        .kernel_name = kernel_name,
        .probe = probes.items[0],
        .name = strcmp(name, "=") == 0 ? kernel_name : name,
        .layout = find_layout(&syscall_abis[abi], full_name),
        .has_long_time = number >= syscall_abis[abi].first_with_long_time && !dot,
    };
    parse_arguments(builder, call);
    vector_each (probe, &probes)
        vector_push(builder->arena, calls_of_probe(builder, *probe), call);
}

/* Adds the numbers that a newer kernel may use: any gap, and those after the last (about six a year). */
static void add_unnamed_calls(struct builder *builder, enum syscall_abi_id abi, const bool *is_named) {
    enum {
        ROOM_TO_GROW = 96
    };
    int last = SYSCALL_FIRST_MULTIPLEXED - ROOM_TO_GROW - 1;
    while (!is_named[last])
        last--;
    for (int number = 0; number <= last + ROOM_TO_GROW; number++)
        if (!is_named[number])
            add_call(builder, abi, NULL, number);
}

/* A script that names a call of another architecture still compiles. Its probe never fires. */
static void add_absent_call(struct builder *builder, const struct syscall_row *row) {
    string_list probes = probes_of_row(builder->arena, row);
    if (row->compat_probe)
        vector_push(builder->arena, &probes, row->compat_probe);
    vector_each (probe, &probes) {
        if (dictionary_get(&builder->catalog->calls_by_probe, *probe))
            continue;
        struct syscall *call = arena_new(builder->arena, struct syscall);
        *call = (struct syscall){
            .row = row, .number = NO_SYSCALL, .kernel_name = *probe, .probe = *probe, .name = *probe};
        parse_arguments(builder, call);
        vector_push(builder->arena, calls_of_probe(builder, *probe), call);
    }
}

struct syscall_catalog *build_syscall_catalog(struct arena *arena) {
    struct builder builder = {.arena = arena, .catalog = arena_new(arena, struct syscall_catalog)};
    for (size_t i = 0; i < argument_kind_count; i++)
        dictionary_put(arena, &builder.kinds, argument_kinds[i].name, (void *)&argument_kinds[i]);
    assign_codes(arena, builder.catalog);
    for (size_t i = 0; i < syscall_row_count; i++)
        index_row(&builder, &syscall_rows[i]);

    for (int abi = 0; abi < SYSCALL_ABI_COUNT; abi++) {
        string_list words = split_words(arena, syscall_abis[abi].numbers);
        bool is_named[SYSCALL_NUMBERS] = {false};
        int number = -1;
        vector_each (word, &words) {
            char *value = (char *)*word, *name = strsep(&value, "=");
            number = value ? (int)strtol(value, NULL, 10) : number + 1;
            assert(number < SYSCALL_NUMBERS);
            add_call(&builder, abi, name, number);
            is_named[number] = true;
        }
        add_unnamed_calls(&builder, abi, is_named);
    }
    for (size_t i = 0; i < syscall_row_count; i++)
        add_absent_call(&builder, &syscall_rows[i]);
    return builder.catalog;
}
