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

static const char *width_mask(const struct argument_kind *kind) {
    return kind->type == ARGUMENT_INT || kind->type == ARGUMENT_UNSIGNED ? " & 0xffffffff" : "";
}

static const char *decoder_cases(struct arena *arena, const struct syscall_catalog *catalog, bool of_memory) {
    const char *cases = "";
    for (size_t i = 0; i < argument_kind_count; i++) {
        const struct argument_kind *kind = &argument_kinds[i];
        if (kind->text && (kind->style == STYLE_MEMORY) == of_memory)
            cases = arena_printf(arena, "%s  if (code == %u) return %s\n", cases, catalog->codes[i],
                                 argument_text(arena, kind, "word", "index"));
    }
    return cases;
}

/* One function for all kinds, in which one call shows all those that are names. */
static const char *decoder(struct arena *arena) {
    const struct syscall_catalog *catalog = build_syscall_catalog(arena);
    const char *names = "";
    const char *further = "0";
    const char *widenings = "";
    for (size_t i = 0; i < argument_kind_count; i++) {
        const struct argument_kind *kind = &argument_kinds[i];
        if (kind->style == STYLE_NAMED)
            names = arena_printf(arena, "%s%s", names, names_of_kind(arena, kind));
        if (kind->style == STYLE_NAMED && !*width_mask(kind))
            widenings = arena_printf(arena, "%scode == %u ? %s : ", widenings, catalog->codes[i],
                                     argument_value(arena, kind, "word", "index"));
        if (kind->style == STYLE_FURTHER)
            further = arena_printf(arena, "%s || code == %u", further, catalog->codes[i]);
    }
    return arena_printf(arena,
                        "function __syscall_has_own_commas:long(code:long) { return %s }\n"
                        "function __syscall_decode:string(code:long, index:long, word:long) {\n"
                        "  if (code >= %u) return __flag_names_among(\"%s\", %sword & 0xffffffff, code)\n"
                        "%s  if (!word) return \"NULL\"\n%s}\n",
                        further, (unsigned)NAME_RANGE(0, 1), names, widenings,
                        decoder_cases(arena, catalog, false), decoder_cases(arena, catalog, true));
}

void add_syscall_tapsets(struct arena *arena, source_list *files) {
    for (size_t i = 0; i < argument_kind_count; i++) {
        const struct argument_kind *kind = &argument_kinds[i];
        if (kind->style == STYLE_NAMED)
            add_file(
                arena, files, arena_printf(arena, "%s.stp", kind->name),
                arena_printf(
                    arena,
                    "function __syscall_%s:string(value:long) { return __flag_names(\"%s\", value%s) }\n",
                    kind->name, names_of_kind(arena, kind), width_mask(kind)));
    }
    add_file(arena, files, "decode.stp", decoder(arena));
    add_file(
        arena, files, "numbers.stpm",
        arena_printf(arena,
                     "@define __native_syscalls %%( \"%s\" %%)\n@define __compat_syscalls %%( \"%s\" %%)\n",
                     syscall_abis[SYSCALL_NATIVE].numbers, syscall_abis[SYSCALL_COMPAT].numbers));
}
