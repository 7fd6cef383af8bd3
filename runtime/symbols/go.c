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

static void add_frames(const struct elf_file *file, const struct go_function *function) {
    if (is_root(function)) {
        add_address_range(file, function->address, function->address + function->size,
                          (union unwind_rule){.method = UNWIND_OUTERMOST}.packed, 0);
    } else if (function->switches_stacks) {
        /* Past its first instruction, the function is unwound by its frame pointer. */
        add_address_range(file, function->address, function->address + 1, rule_for_go_frame(0, false), 0);
    } else {
        for (struct go_run size = go_runs(function, GO_FRAME_SIZE); next_go_run(&size);)
            if (size.value >= 0)
                add_address_range(file, size.start, size.end,
                                  rule_for_go_frame(size.value, is_injected(function)), 0);
    }
}

bool read_go_frames(const struct elf_file *file) {
    const struct go_table *table = read_go_table(file->builder->arena, file->elf);
    struct go_function function;
    for (size_t i = 0; go_function_numbered(table, i, &function); i++)
        add_frames(file, &function);
    return table;
}
