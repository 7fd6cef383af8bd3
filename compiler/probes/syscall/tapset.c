/* Writes the library functions that follow from the tables, so that no fact is stated twice.
 * Each is a file of its own, since a script parses only the files that it uses. */
#include "compiler/probes/syscall/tapset.h"

#include "compiler/abi/names.h"
#include "compiler/probes/syscall/catalog.h"

#include <stdlib.h>
#include <string.h>

static void add_file(struct arena *arena, source_list *files, const char *name, const char *text) {
    vector_push(arena, files,
                (struct source){.name = arena_printf(arena, "<tapset>/syscall/generated/%s", name),
                                .text = text,
                                .length = strlen(text),
                                .is_library = true});
}

/* A choice is a flag whose mask is its whole field. The last entry is for a 0 that has no name. */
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

static const struct argument_words loop_words = {"word", "previous", "next_word"};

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

/* One function for all kinds, in which one call serves all that are names, and one all that are records. */
static const char *decode_function(struct arena *arena) {
    const struct syscall_catalog *catalog = build_syscall_catalog(arena);
    const char *names = "";
    const char *layouts = "";
    const char *further = "0";
    const char *cases[2] = {"", ""}; /* by whether they read memory */
    for (unsigned i = 0; i < argument_kind_count; i++) {
        const struct argument_kind *kind = &argument_kinds[i];
        unsigned form = catalog->codes[i] >> KIND_TYPE_BITS;
        if (kind->style == STYLE_NAMED)
            names = arena_printf(arena, "%s%s", names, names_of_kind(arena, kind));
        if (form != i + 1)
            continue;
        if (kind->style == STYLE_FURTHER)
            further = arena_printf(arena, "%s || form == %u", further, form);
        const char **list = &cases[kind->style == STYLE_MEMORY];
        if (kind->style == STYLE_RECORD)
            layouts = arena_printf(arena, "%s  if (form == %u) return \"%s\"\n", layouts, form, kind->text);
        else
            *list = arena_printf(arena, "%s  if (form == %u) return %s\n", *list, form,
                                 fill_in_words(arena, kind->text, &loop_words, "value"));
    }
    return arena_printf(
        arena,
        "function __syscall_has_own_commas:long(form:long) { return %s }\n"
        "private function layout_of:string(form:long) {\n%s}\n"
        "function __syscall_decode:string(form:long, value:long, previous:long, next_word:long) {\n"
        "  if (form >= %d) return __flag_names_among(\"%s\", value, form)\n"
        "%s  if (!value) return \"NULL\"\n"
        "%s  return __syscall_record(value, layout_of(form))\n}\n",
        further, layouts, NAME_RANGE(0, 1), names, cases[false], cases[true]);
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
