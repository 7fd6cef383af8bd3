/* The tables that runtime/symbols reads from a file: libc's unwind rules are libdw's, and no damage to a file
 * crashes the readers. */
#include "runtime/arch/unwind.h"
#include "runtime/symbols/elf_file.h"

#include <ctype.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#define SAMPLE "generated/workloads/stacks_plugin"

enum {
    DWARF_BP = 6,
    DWARF_SP = 7,
};

/* Returns whether there was a plain rule to compare. Offsets in libc's code are its addresses too. */
static bool compare_rule(Dwarf_CFI *frames, word address, union unwind_rule rule) {
    Dwarf_Frame *frame;
    Dwarf_Op *base;
    size_t count;
    if (dwarf_cfi_addrframe(frames, address, &frame) != 0) {
        assert_int_equal(rule.packed, 0);
        return false;
    }
    assert_int_not_equal(rule.packed, 0);
    assert_int_equal(dwarf_frame_cfa(frame, &base, &count), 0);
    bool is_plain = rule.method == UNWIND_PLAIN && (rule.base == UNWIND_SP || rule.base == UNWIND_FP);
    if (is_plain) {
        assert_int_equal(base->atom, DW_OP_bregx);
        assert_int_equal(base->number, rule.base == UNWIND_SP ? DWARF_SP : DWARF_BP);
        assert_int_equal(base->number2, rule.offset);
        Dwarf_Op room[3];
        Dwarf_Op *saved;
        assert_int_equal(dwarf_frame_register(frame, DWARF_BP, room, &saved, &count), 0);
        assert_int_equal(count == 2 ? saved[1].number : 0, rule.saved_bp * sizeof(word));
    }
    free(frame);
    return is_plain;
}

static void rules_agree_with_libdw(void **state) {
    (void)state;
    struct arena arena = {0};
    Dl_info libc;
    assert_true(dladdr(dlsym(RTLD_NEXT, "qsort"), &libc));
    int fd = open(libc.dli_fname, O_RDONLY);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    struct rows rows = read_file_table(elf, libc.dli_fname, TABLE_UNWIND, &arena);
    Dwarf_CFI *frames = dwarf_getcfi_elf(elf);

    size_t compared = 0;
    size_t unknown = 0;
    for (size_t i = 1; i + 1 < rows.count; i++) {
        union unwind_rule rule = {rows.items[i].value};
        compared += compare_rule(frames, rows.items[i].key, rule);
        compare_rule(frames, rows.items[i + 1].key - 1, rule);
        assert_int_equal(search_rows(&rows, rows.items[i + 1].key - 1).value, rule.packed);
        unknown += rule.method == UNWIND_UNKNOWN;
    }
    assert_in_range(compared, 10000, rows.count);
    assert_in_range(unknown, 0, 20);
    dwarf_cfi_end(frames);
    elf_end(elf);
    close(fd);
    arena_free(&arena);
}

/* Returns how many rows all its tables have. */
static size_t read_all_tables(const char *bytes, size_t size) {
    struct arena arena = {0};
    int fd = memfd_create("damaged", 0);
    assert_int_equal(write(fd, bytes, size), size);
    size_t total = 0;
    for (enum file_table table = 0; table < FILE_TABLE_COUNT; table++) {
        Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
        struct rows rows = read_file_table(elf, "/damaged", table, &arena);
        for (size_t i = 1; i < rows.count; i++)
            assert_true(rows.items[i - 1].key < rows.items[i].key);
        total += rows.count;
        elf_end(elf);
    }
    close(fd);
    arena_free(&arena);
    return total;
}

static void damaged_files_do_no_harm(void **state) {
    (void)state;
    static char bytes[1 << 16];
    FILE *file = fopen(SAMPLE, "r");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    size_t rows_of_nothing = read_all_tables("#!/bin/sh\n", 10);
    assert_true(read_all_tables(bytes, size) > rows_of_nothing + 20);

    for (size_t length = 0; length < size; length += 61)
        read_all_tables(bytes, length);
    for (size_t at = 0; at < size; at++) {
        char intact = bytes[at];
        /* Most zeros are padding, but those after text may end a string. */
        if (!intact && at % 7 && !isgraph((unsigned char)bytes[at - 1]))
            continue;
        bytes[at] = (char)(at % 2 ? 0xff : intact + 1);
        read_all_tables(bytes, size);
        bytes[at] = intact;
    }
}

static void ranges_become_sorted_rows(void **state) {
    (void)state;
    const word far = (word)1 << 40;
    struct arena arena = {0};
    struct row_builder builder = {.arena = &arena};
    add_range(&builder, far, far + 8, 1, 0);
    add_range(&builder, 0x5000, 0x5010, 2, 1);
    add_range(&builder, 0x5000, 0x5008, 3, 0);
    add_range(&builder, 0x5000, 0x5020, 4, 0);
    add_range(&builder, 0x20, 0x30, 5, 0);
    add_range(&builder, 0x10, 0x20, 5, 0);
    struct rows rows = finish_rows(&builder, &arena);
    const struct row expected[] = {{0, 0},      {0x10, 5}, {0x30, 0},   {0x5000, 3},
                                   {0x5008, 0}, {far, 1},  {far + 8, 0}};
    assert_int_equal(rows.count, COUNT_OF(expected));
    assert_memory_equal(rows.items, expected, sizeof expected);

    /* Two static functions may have the same name and size. */
    builder.keeps_starts = true;
    rows = finish_rows(&builder, &arena);
    assert_int_equal(search_rows(&rows, 0x24).key, 0x20);
    arena_free(&arena);
}

int main(void) {
    elf_version(EV_CURRENT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_agree_with_libdw),
        cmocka_unit_test(ranges_become_sorted_rows),
        cmocka_unit_test(damaged_files_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
