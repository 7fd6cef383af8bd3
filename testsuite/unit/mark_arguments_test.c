/* The parser of USDT argument strings, on each form that compilers write and on damaged ones.
 *
 * on: host 6.12
 */
#include "compiler/arch/mark_arguments.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static const char *const cases[][2] = {
#ifdef ARCH_X86_64
    {"-4@%eax", "s4 value r0>>0 r-1*0 - 0"},
    {"1@%bh", "u1 value r3>>8 r-1*0 - 0"},
    {"2@%r10w", "u2 value r10>>0 r-1*0 - 0"},
    {"-8@$-7", "s8 value r-1>>0 r-1*0 - -7"},
    {"8@$0x10", "u8 value r-1>>0 r-1*0 - 16"},
    {"8@$table+8", "u8 value r-1>>0 r-1*0 table 8"},
    {"8@-16(%rbp)", "u8 memory r6>>0 r-1*1 - -16"},
    {"4@(%rdi)", "u4 memory r5>>0 r-1*1 - 0"},
    {"-2@6(%rax,%rdx,8)", "s2 memory r0>>0 r1*8 - 6"},
    {"8@table(,%rcx,4)", "u8 memory r-1>>0 r2*4 table 0"},
    {"8@8+count.1(%rip)", "u8 memory r-1>>0 r-1*1 count.1 8"},
    {"8@table-8(%rip)", "u8 memory r-1>>0 r-1*1 table -8"},
    {"-8f@24(%rsp)", "u8 memory r7>>0 r-1*1 - 24"},
    {"%rsi", "s8 value r4>>0 r-1*0 - 0"},
    {"16(%rsp)", "s8 memory r7>>0 r-1*1 - 16"},
    {"8f@%xmm0", "?"},
    {"4@%fs:count@tpoff", "?"},
    {"8@8(%rip)", "?"},
    {"3@%rax", "?"},
    {"8@(%eax)", "?"},
    {"8@(%rax,%rdx,", "?"},
#else
    {"-4@x0", "s4 value r0>>0 r-1*0 - 0"},
    {"1@w12", "u1 value r12>>0 r-1*0 - 0"},
    {"8@sp", "u8 value r31>>0 r-1*0 - 0"},
    {"8@xzr", "u8 value r-1>>0 r-1*0 - 0"},
    {"-8@-7", "s8 value r-1>>0 r-1*0 - -7"},
    {"4@[x1]", "u4 memory r1>>0 r-1*0 - 0"},
    {"8@[sp, 16]", "u8 memory r31>>0 r-1*0 - 16"},
    {"8@[x29, #-8]", "u8 memory r29>>0 r-1*0 - -8"},
    {"-2@[x0, x1]", "s2 memory r0>>0 r1*1 - 0"},
    {"8@[x0, x1, lsl 3]", "u8 memory r0>>0 r1*8 - 0"},
    {"8@[x0, #:lo12:table+8]", "u8 memory r-1>>0 r-1*0 table 8"},
    {"8f@d0", "?"},
    {"8@x31", "?"},
    {"8@[x0, w1, sxtw 2]", "?"},
#endif
    {"8@a+b", "?"},
    {"8@", "?"},
};

static const char *described(struct arena *arena, const struct mark_argument *argument) {
    if (!argument->is_understood)
        return "?";
    return arena_printf(arena, "%c%u %s r%d>>%u r%d*%u %s %ld", argument->is_signed ? 's' : 'u',
                        argument->size, argument->in_memory ? "memory" : "value", argument->base,
                        argument->shift, argument->index, argument->scale,
                        argument->symbol ? argument->symbol : "-", (long)argument->displacement);
}

static void each_form_is_read_in_its_place(void **state) {
    (void)state;
    struct arena arena = {0};
    const char *all = "";
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        all = arena_printf(&arena, "%s  %s", all, cases[i][0]);
    mark_argument_list arguments = parse_mark_arguments(&arena, all);
    assert_int_equal(arguments.count, COUNT_OF(cases));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(described(&arena, &arguments.items[i]), cases[i][1]);
    arena_free(&arena);
}

static void text_that_is_cut_short_stays_one_argument(void **state) {
    (void)state;
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t length = 0; length < strlen(cases[i][0]); length++)
            assert_int_equal(parse_mark_arguments(&arena, arena_strndup(&arena, cases[i][0], length)).count,
                             length > 0);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_is_read_in_its_place),
        cmocka_unit_test(text_that_is_cut_short_stays_one_argument),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
