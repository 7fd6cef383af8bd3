/* Writes the library functions that are derived from the tables, so that no fact is stated twice. Each gets a
 * file of its own, since only the files that a script uses are parsed. */
#include "compiler/probes/syscall/tapset.h"

#include "compiler/abi/names.h"
#include "compiler/probes/syscall/catalog.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_file(struct arena *arena, source_list *files, const char *name, const char *text) {
    vector_push(arena, files,
                (struct source){.name = arena_printf(arena, "<tapset>/syscall/generated/%s", name),
                                .text = text,
                                .length = strlen(text),
                                .is_library = true});
}

/* Returns the kind's choices and flags as one list of flags. A choice becomes a flag whose mask is the whole
 * field. The last entry prints a 0 that has no name. */
static const char *names_of_kind(struct arena *arena, const struct argument_kind *kind) {
    const char *list = "";
    string_list choices = split_words(arena, kind->choices);
    uint32_t value = UINT32_MAX;
    vector_each (choice, &choices) {
        char *number = (char *)*choice;
        const char *name = strsep(&number, "=");
        value = number ? (uint32_t)strtoll(number, NULL, 0) : value + 1;
        list = arena_printf(arena, "%s%s=%u/%d ", list, name, value, kind->field ? (int)kind->field : -1);
    }
    return arena_printf(arena, "%s%s 0x0=0 ", list, kind->flags ? kind->flags : "");
}

static const struct argument_words loop_words = {"word", "previous", "next_word", "used"};

static const char *value_function(struct arena *arena) {
    const char *cases = "";
    for (int type = 0; type < ARGUMENT_TYPE_COUNT; type++)
        if (strcmp(argument_types[type].value, "$w") != 0)
            cases = arena_printf(arena, "%s  if (type == %d) return %s\n", cases, type,
                                 fill_in_words(arena, argument_types[type].value, &loop_words, ""));
    return arena_printf(
        arena, "function __syscall_value:long(type:long, word:long, next_word:long) {\n%s  return word\n}\n",
        cases);
}

/* Returns a constant script condition: whether any call that the handler serves has one of the forms. */
static const char *is_needed(struct arena *arena, uint64_t form_bits) {
    return arena_printf(arena, "(__site_bits(\"forms\") & %#" PRIx64 ")", form_bits);
}

/* The pieces of script text from which __syscall_decode is put together. */
struct decoder {
    const char *names, *layouts, *has_own_commas;
    const char *cases[2]; /* by whether they read memory */
    uint64_t record_bits;
};

static void add_form(struct arena *arena, struct decoder *decoder, const struct argument_kind *kind,
                     unsigned code) {
    const char *test =
        arena_printf(arena, "%s && form == %u", is_needed(arena, form_bit(code)), code >> KIND_TYPE_BITS);
    if (kind->style == STYLE_FURTHER)
        decoder->has_own_commas = arena_printf(arena, "%s || %s", decoder->has_own_commas, test);
    if (kind->style == STYLE_RECORD) {
        decoder->layouts =
            arena_printf(arena, "%s  if (%s) return \"%s\"\n", decoder->layouts, test, kind->text);
        decoder->record_bits |= form_bit(code);
        return;
    }
    const char **cases = &decoder->cases[kind->style == STYLE_MEMORY];
    *cases = arena_printf(arena, "%s  if (%s) return %s\n", *cases, test,
                          fill_in_words(arena, kind->text, &loop_words, "value"));
}

/* Writes __syscall_decode, which prints an argument of any kind. All named kinds share one call in it, and
 * all records share another. */
static const char *decode_function(struct arena *arena) {
    const struct syscall_catalog *catalog = build_syscall_catalog(arena);
    struct decoder decoder = {.names = "", .layouts = "", .has_own_commas = "0", .cases = {"", ""}};
    uint64_t added = 0;
    for (unsigned i = 0; i < argument_kind_count; i++) {
        const struct argument_kind *kind = &argument_kinds[i];
        if (kind->style == STYLE_NAMED)
            decoder.names = arena_printf(arena, "%s%s", decoder.names, names_of_kind(arena, kind));
        else if (form_bit(catalog->codes[i]) & ~added)
            add_form(arena, &decoder, kind, catalog->codes[i]);
        added |= form_bit(catalog->codes[i]);
    }
    return arena_printf(arena,
                        "function __syscall_has_own_commas:long(form:long) { return %s }\n"
                        "private function layout_of:string(form:long) {\n%s}\n"
                        "function __syscall_decode:string(form:long, value:long, previous:long, "
                        "next_word:long, used:long) {\n"
                        "  if (%s && form >= %d) return __flag_names_among(\"%s\", value, form)\n"
                        "%s  if (!value) return \"NULL\"\n"
                        "%s  if (%s) return __syscall_record(value, layout_of(form))\n}\n",
                        decoder.has_own_commas, decoder.layouts, is_needed(arena, 1), NAME_RANGE(0, 1),
                        decoder.names, decoder.cases[false], decoder.cases[true],
                        is_needed(arena, decoder.record_bits));
}

static const char *naming_function(struct arena *arena, const struct argument_kind *kind) {
    return arena_printf(
        arena, "function __syscall_%s:string(value:long) { return __flag_names(\"%s\", value%s) }\n",
        kind->name, names_of_kind(arena, kind), shown_type(kind) == ARGUMENT_UNSIGNED ? " & 0xffffffff" : "");
}

void add_syscall_tapsets(struct arena *arena, source_list *files) {
    for (size_t i = 0; i < argument_kind_count; i++) {
        const struct argument_kind *kind = &argument_kinds[i];
        if (kind->style == STYLE_NAMED)
            add_file(arena, files, arena_printf(arena, "%s.stp", kind->name), naming_function(arena, kind));
    }
    add_file(arena, files, "value.stp", value_function(arena));
    add_file(arena, files, "decode.stp", decode_function(arena));
    add_file(
        arena, files, "numbers.stpm",
        arena_printf(arena,
                     "@define __native_syscalls %%( \"%s\" %%)\n@define __compat_syscalls %%( \"%s\" %%)\n",
                     syscall_abis[SYSCALL_NATIVE].numbers, syscall_abis[SYSCALL_COMPAT].numbers));
}
