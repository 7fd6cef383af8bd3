/* libFuzzer's entry. The environment variable FUZZ_TARGET says what takes the input. */
#include "compiler/arch/mark_arguments.h"
#include "compiler/bpftrace/parse.h"
#include "compiler/compile.h"
#include "compiler/text/format.h"
#include "compiler/text/regex.h"
#include "runtime/cli/parser.h"
#include "runtime/lib/lib.h"
#include "runtime/render/render.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size); /* NOLINT(readability-identifier-naming) */

static FILE *discarded;

static void compile_through(struct arena *arena, const char *text, size_t size, char *pass,
                            enum script_language language) {
    char *arguments[] = {(char[]){"tapster"}, pass, (char[]){"script"}, (char[]){"12"},
                         (char[]){"word"},    NULL};
    struct diagnostics diagnostics = {.stream = discarded};
    struct command_line line;
    if (!parse_command_line(arena, &diagnostics, COUNT_OF(arguments) - 1, arguments, &line))
        abort();
    line.options.language = language;
    compile(arena, &diagnostics, &line.options,
            &(struct source){.name = "script", .text = text, .length = size}, discarded);
}

static void fuzz_syntax(struct arena *arena, const char *text, size_t size) {
    compile_through(arena, text, size, (char[]){"-p1"}, SCRIPT_BY_TEXT);
}

static void fuzz_compiler(struct arena *arena, const char *text, size_t size) {
    compile_through(arena, text, size, (char[]){"-p4"}, SCRIPT_BY_TEXT);
}

/* -p1 would translate the script too, which reads the kernel's types for each input. */
static void fuzz_bpftrace_syntax(struct arena *arena, const char *text, size_t size) {
    jmp_buf on_stop;
    struct diagnostics diagnostics = {.stream = discarded, .on_stop = &on_stop};
    struct options options = {0};
    struct syntax_context context = {.arena = arena, .diagnostics = &diagnostics, .options = &options};
    if (!setjmp(on_stop))
        bpftrace_parse(&context, &(struct source){.name = "script", .text = text, .length = size});
}

static void fuzz_bpftrace(struct arena *arena, const char *text, size_t size) {
    compile_through(arena, text, size, (char[]){"-p4"}, SCRIPT_BPFTRACE);
}

/* The input serves as the arguments too. */
static void fuzz_format(struct arena *arena, const char *text, size_t size) {
    format_pieces pieces = {0};
    if (!parse_format(arena, text, &pieces))
        render_print(discarded, &pieces, text, size / sizeof(word) * sizeof(word), NULL);
}

/* The pattern is matched against its own text, by both matchers, which must agree. */
static void fuzz_regex(struct arena *arena, const char *text, size_t size) {
    enum {
        CAPACITY = 511,
        SLOT = 16 * 1024,
        SUBJECT = 32 * 1024,
        GROUP = 48 * 1024,
        TABLE = 64 * 1024
    };
    word matches[2];
    for (int captures = 0; captures < 2; captures++) {
        struct blob table;
        if (compile_regex(arena, text, captures, &table))
            return;
        heap_base = arena_alloc(arena, TABLE + table.size + HEAP_SLACK);
        heap_base += -(uintptr_t)heap_base % _Alignof(struct control);
        memcpy(heap_at(TABLE), table.bytes, table.size);
        CONTROL->string_capacity = CAPACITY;
        CONTROL->match_subject_offset = sizeof(struct slot);
        struct string *subject = HEAP(struct string, SUBJECT);
        subject->length = strnlen(text, size < CAPACITY ? size : CAPACITY);
        memcpy(subject->text, text, subject->length);
        matches[captures] = (captures ? regex_capture : regex_match)(SLOT, SUBJECT, TABLE);
    }
    for (word group = 0; group < regex_group_count(SLOT); group++)
        regex_group(SLOT, SINK(GROUP, CAPACITY), group);
    if (matches[0] != matches[1])
        abort();
}

static void fuzz_mark(struct arena *arena, const char *text, size_t size) {
    (void)size;
    parse_mark_arguments(arena, text);
}

static const struct {
    const char *name;
    void (*take)(struct arena *arena, const char *text, size_t size);
} targets[] = {
    {"syntax", fuzz_syntax},     {"compiler", fuzz_compiler}, {"bpftrace-syntax", fuzz_bpftrace_syntax},
    {"bpftrace", fuzz_bpftrace}, {"format", fuzz_format},     {"regex", fuzz_regex},
    {"mark", fuzz_mark}};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) { /* NOLINT(readability-identifier-naming) */
    const char *wanted = getenv("FUZZ_TARGET");
    size_t target = 0;
    while (target < COUNT_OF(targets) && !(wanted && strcmp(wanted, targets[target].name) == 0))
        target++;
    if (!discarded)
        discarded = fopen("/dev/null", "we");
    if (!discarded || target == COUNT_OF(targets))
        abort();
    struct arena arena = {0};
    targets[target].take(&arena, arena_strndup(&arena, (const char *)bytes, size), size);
    arena_free(&arena);
    return 0;
}
