/* Names, lines and unwind rules from the table of Go's runtime, which even a stripped program has. */
#include "compiler/base/dictionary.h"
#include "compiler/target/go_table.h"
#include "runtime/arch/frame_rules.h"
#include "runtime/arch/unwind.h"
#include "runtime/symbols/table_readers.h"

#include <string.h>
#include <sys/param.h>

bool read_go_symbols(const struct elf_file *file) {
    const struct go_table *table = read_go_table(file->builder->arena, file->elf);
    struct go_function function;
    for (size_t i = 0; go_function_numbered(table, i, &function); i++)
        if (*function.name)
            add_address_range(file, function.address, function.address + function.size,
                              TEXT_ROW(function.size, add_text(file->builder, function.name)), 0);
    return table;
}

void read_go_lines(const struct elf_file *file) {
    const struct go_table *table = read_go_table(file->builder->arena, file->elf);
    struct dictionary known = {0};
    struct go_function function;
    for (size_t i = 0; go_function_numbered(table, i, &function); i++) {
        struct go_run source = go_runs(&function, GO_FILE), line = go_runs(&function, GO_LINE);
        while (next_go_run(&source)) {
            uint32_t name = add_text_once(file->builder, &known, go_file_name(&function, source.value));
            do {
                if (line.value > 0)
                    add_address_range(file, MAX(line.start, source.start), MIN(line.end, source.end),
                                      TEXT_ROW(line.value, name), 0);
            } while (line.end < source.end && next_go_run(&line));
        }
    }
}

/* Whether a stack ends at this function. mcall and morestack switch from a goroutine's stack to the
 * scheduler's. */
static bool is_root(const struct go_function *function) {
    static const char *const roots[] = {"runtime.rt0_go", "runtime.goexit", "runtime.mstart", "runtime.mcall",
                                        "runtime.morestack"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (strcmp(function->name, roots[i]) == 0)
            return true;
    return false;
}

/* The runtime's signal handler makes it look as if the interrupted code had called these. */
static bool is_injected(const struct go_function *function) {
    return strcmp(function->name, "runtime.asyncPreempt") == 0 ||
           strcmp(function->name, "runtime.sigpanic") == 0;
}

static enum go_switch switch_in(const struct go_function *function) {
    return strcmp(function->name, "runtime.systemstack") == 0  ? GO_SWITCH_SYSTEMSTACK
           : strcmp(function->name, "runtime.asmcgocall") == 0 ? GO_SWITCH_CGO_CALL
                                                               : GO_SWITCH_NONE;
}

/* A signal handler returns to the first instruction of this function, in a program without cgo. */
static bool returns_from_signal(const struct go_function *function) {
    return strcmp(function->name, "runtime.sigreturn") == 0 ||
           strcmp(function->name, "runtime.sigreturn__sigaction") == 0;
}

static int32_t full_frame_size(const struct go_function *function) {
    int32_t full = 0;
    for (struct go_run size = go_runs(function, GO_FRAME_SIZE); next_go_run(&size);)
        full = MAX(full, size.value);
    return full;
}

static void add_frames(const struct elf_file *file, const struct go_function *function) {
    word start = function->address, end = start + function->size;
    if (is_root(function))
        return add_address_range(file, start, end, (union unwind_rule){.method = UNWIND_OUTERMOST}.packed, 0);
    /* A return address is looked up as that of the byte before it. */
    if (returns_from_signal(function))
        return add_address_range(file, start - 1, end, (union unwind_rule){.method = UNWIND_SIGNAL}.packed,
                                 0);
    /* A function switches stacks only after its first instruction, and once it has its whole frame. */
    int32_t switching_size = function->switches_stacks ? full_frame_size(function) : -1;
    for (struct go_run size = go_runs(function, GO_FRAME_SIZE); next_go_run(&size);) {
        if (size.value < 0)
            continue;
        add_address_range(file, size.start, size.end, rule_for_go_frame(size.value, is_injected(function)),
                          1);
        if (size.value == switching_size)
            add_address_range(file, MAX(size.start, start + 1), size.end,
                              rule_for_go_switch(size.value, switch_in(function)), 0);
    }
}

bool read_go_frames(const struct elf_file *file) {
    const struct go_table *table = read_go_table(file->builder->arena, file->elf);
    struct go_function function;
    for (size_t i = 0; go_function_numbered(table, i, &function); i++)
        add_frames(file, &function);
    return table;
}
