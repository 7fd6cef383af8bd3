/* The routines that copy, compare, search, name, read and escape text. */
#include "compiler/text/names.h"
#include "testsuite/unit/text_harness.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    LONGEST = 8191,
};

static char *random_text(size_t length, const char *alphabet) {
    char *text = arena_alloc(&harness.arena, length + 1);
    for (size_t index = 0; index < length; index++)
        text[index] = alphabet[(size_t)random() % strlen(alphabet)];
    return text;
}

static void strings_are_copied_and_cut(void **state) {
    (void)state;
    for (size_t length = 0; length < 80; length++) {
        const char *text = random_text(length, "abc\xff");
        word string = harness_string(text);
        ASSERT_CUTS(text, string_assign, string);
        ASSERT_CUTS(text, string_append, string);

        word sink = dirty_sink(150);
        RUN(string_assign, sink, string);
        RUN(string_assign, sink, SINK_REF(sink));
        RUN(string_append, sink, string);
        assert_string_equal(sink_text(sink), TEXT("%.150s", TEXT("%s%s", text, text)));
    }
}

static int sign_of(int64_t value) {
    return (value > 0) - (value < 0);
}

static void strings_compare_as_in_c(void **state) {
    (void)state;
    for (int round = 0; round < 3000; round++) {
        const char *common = random_text(random() % 40, "ab");
        const char *left = TEXT("%s%s", common, random_text(random() % 3, "a\xf0"));
        const char *right = TEXT("%s%s", common, random_text(random() % 3, "a\xf0"));
        word a = harness_string(left), b = harness_string(right);
        assert_int_equal(RUN(string_equal, a, b), strcmp(left, right) == 0);
        assert_int_equal(sign_of(RUN(string_compare, a, b)), sign_of(strcmp(left, right)));
    }
}

static void the_longest_strings_work(void **state) {
    (void)state;
    CONTROL->string_capacity = harness.string_capacity = LONGEST;
    char *text = random_text(LONGEST, "a");
    word plain = harness_string(text);
    text[LONGEST - 1] = 'b';
    word marked = harness_string(text);
    assert_string_equal(RESULT_IN(LONGEST, string_assign, marked), text);
    assert_string_equal(RESULT_IN(LONGEST, escape_text, marked, 0, false), text);
    assert_string_equal(RESULT_IN(LONGEST, read_user_string, (word)text, -1), text);
    assert_false(RUN(string_equal, plain, marked));
    assert_int_equal(sign_of(RUN(string_compare, plain, marked)), -1);
    assert_int_equal(RUN(string_find, marked, harness_string(text + PAGE), 0), PAGE);
}

static void strings_are_searched_as_in_c(void **state) {
    (void)state;
    for (int round = 0; round < 3000; round++) {
        const char *text = random_text(random() % 60, "aaaaab"),
                   *wanted = random_text(random() % 20, "aaaaab");
        size_t start = random() % 10;
        const char *found = start <= strlen(text) ? strstr(text + start, wanted) : NULL;
        assert_int_equal(RUN(string_find, harness_string(text), harness_string(wanted), start),
                         found ? found - text : -1);
    }
}

static void parts_outside_a_string_are_empty(void **state) {
    (void)state;
    word text = harness_string("abcde\xff");
    assert_string_equal(RESULT(string_slice, text, 1, 3), "bcd");
    assert_string_equal(RESULT(string_slice, text, 4, INT64_MAX), "e\xff");
    assert_string_equal(RESULT(string_slice, text, 6, 1), "");
    assert_string_equal(RESULT(string_slice, text, -1, 3), "");
    assert_string_equal(RESULT(string_slice, text, 2, -1), "");
    assert_int_equal(RUN(string_byte, text, 5), 0xff);
    assert_int_equal(RUN(string_byte, text, 6), 0);
    assert_int_equal(RUN(string_byte, text, -1), 0);
}

static word names(const char *list) {
    struct blob table;
    size_t longest;
    assert_null(compile_names(&harness.arena, list, &table, &longest));
    return place_blob(table);
}

static void values_have_names(void **state) {
    (void)state;
    word table = names(" ZERO ONE TEN=0xa\n ELEVEN UNO=1 CWD=-100 ");
    assert_string_equal(RESULT(name_of, table, 0), "ZERO");
    assert_string_equal(RESULT(name_of, table, 1), "ONE");
    assert_string_equal(RESULT(name_of, table, -100), "CWD");
    assert_string_equal(RESULT(name_of, table, 2), "");
    assert_string_equal(RESULT(name_of, table, -1), "");
    assert_string_equal(RESULT(name_of, names("ONLY"), 0), "ONLY");
    assert_string_equal(RESULT(name_of, names(""), 0), "");
    ASSERT_CUTS("ELEVEN", name_of, table, 11);
}

static void flags_have_names(void **state) {
    (void)state;
    word modes = names("WRITE=1/3 READ=0/3 SYNC=030 DATA=010"), rights = names("NONE=0 R=1 W=2");
    assert_string_equal(RESULT(flag_names, modes, 0), "READ");
    assert_string_equal(RESULT(flag_names, modes, 031), "WRITE|SYNC");
    assert_string_equal(RESULT(flag_names, modes, 3), "0x3");
    assert_string_equal(RESULT(flag_names, rights, 0), "NONE");
    ASSERT_CUTS("R|W", flag_names, rights, 3);
    ASSERT_CUTS("READ|DATA|0x100", flag_names, modes, 0x108);
}

static void bad_lists_of_names_are_refused(void **state) {
    (void)state;
    static const char *const lists[] = {"A=", "A= 1", "=1", "A=1x", "A=1/", "A=99999999999999999999"};
    struct blob table;
    size_t longest;
    for (size_t index = 0; index < COUNT_OF(lists); index++)
        assert_non_null(compile_names(&harness.arena, lists[index], &table, &longest));
    assert_null(compile_names(&harness.arena, "A LONG=12345 BB", &table, &longest));
    assert_int_equal(longest, 4);
}

static void text_is_escaped_within_a_length(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int most;
        const char *plain, *quoted;
    } cases[] = {
        {"", 1, "", "\"\""},
        {"abcdefgh", 1, "a", "\"\"..."},
        {"abcdefgh", 9, "abcdefgh", "\"abcd\"..."},
        {"abcdefgh", 10, "abcdefgh", "\"abcdefgh\""},
        {"ab\n\001cd", 7, "ab\\n", "\"ab\"..."},
        {"ab\n\001cd", 11, "ab\\n\\001cd", "\"ab\\n\"..."},
        {"\"'\\\a\b\t\v\f\r", 0, "\\\"'\\\\\\a\\b\\t\\v\\f\\r", "\"\\\"'\\\\\\a\\b\\t\\v\\f\\r\""},
        {"\033\177\200\377", -1, "\\033\\177\\200\\377", "\"\\033\\177\\200\\377\""},
        {"\u00e9\u20ac\U0001f600", 0, "\\u00E9\\u20AC\\U0001F600", "\"\\u00E9\\u20AC\\U0001F600\""},
        {"\300\200", 0, "\\300\\200", "\"\\300\\200\""},
        {"\342\202z\303", 0, "\\342\\202z\\303", "\"\\342\\202z\\303\""},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        word text = harness_string(cases[index].text), most = cases[index].most;
        ASSERT_CUTS(cases[index].quoted, escape_text, text, most, true);
        ASSERT_CUTS(cases[index].plain, escape_text, text, most, false);
    }
    char *spaces = TEXT("%*s", HARNESS_STRING_CAPACITY, "");
    assert_string_equal(RESULT(escape_text, harness_string(spaces), 0, true), TEXT("\"%s\"...", spaces + 5));
}

static void only_special_bytes_are_escaped(void **state) {
    (void)state;
    for (int byte = 1; byte < 256; byte++) {
        const char *text = TEXT("%*c........", 1 + byte % 9, byte);
        bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        const char *escaped = RESULT(escape_text, harness_string(text), 0, false);
        assert_int_equal(strcmp(escaped, text) == 0, is_plain);
        assert_int_equal(escaped[byte % 9], is_plain ? byte : '\\');
    }
}

/* The address of a copy of the bytes that an unreadable page follows. */
static word before_a_hole(const char *bytes, size_t size) {
    char *pages = mmap(NULL, 2 * (size_t)PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + PAGE, PAGE, PROT_NONE), 0);
    return (word)memcpy(pages + PAGE - size, bytes, size);
}

static void strings_are_read_up_to_a_hole(void **state) {
    (void)state;
    word ended = before_a_hole("some text", 10), endless = before_a_hole("abc", 3), sink = dirty_sink(20);
    ASSERT_CUTS("some text", read_user_string, ended, -1);
    ASSERT_CUTS("some", read_user_string, ended, 4);
    assert_string_equal(RESULT(read_user_string, endless, 3), "abc");
    assert_string_equal(RESULT(read_user_string, 0, 0), "");
    assert_true(RUN(read_user_string, sink, endless, 4));
    assert_true(RUN(read_kernel_string, sink, 0, 4));
    assert_true(RUN(read_user_quoted, sink, endless, -1, 0));
    assert_true(RUN(read_user_quoted, sink, endless, 4, 0));
    assert_true(RUN(read_kernel_quoted, sink, 0, -1, 0));
    assert_string_equal(sink_text(sink), "");
}

static void memory_is_quoted(void **state) {
    (void)state;
    word bytes = before_a_hole("ab\0c\303\251", 6);
    assert_string_equal(RESULT(read_user_quoted, bytes, 6, 0), "\"ab\\0c\\u00E9\"");
    assert_string_equal(RESULT(read_user_quoted, bytes, 5, 0), "\"ab\\0c\\303\"");
    assert_string_equal(RESULT(read_user_quoted, bytes, 6, 9), "\"ab\\0\"...");
    assert_string_equal(RESULT(read_user_quoted, bytes, 0, 0), "\"\"");
    assert_string_equal(RESULT(read_user_quoted, bytes, -1, 0), "\"ab\"");
    assert_string_equal(RESULT(read_user_quoted, bytes, -2 - 1, 0), "\"a\"");
    for (int length = 120; length < 270; length++) {
        const char *text = TEXT("%*s\u20acz", length, "");
        assert_string_equal(RESULT(read_user_quoted, before_a_hole(text, strlen(text) + 1), -1, 0),
                            TEXT("\"%*s\\u20ACz\"", length, ""));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_BOTH(strings_are_copied_and_cut),
        TEST_IN_BOTH(strings_compare_as_in_c),
        TEST_IN_BOTH(the_longest_strings_work),
        TEST_IN_BOTH(strings_are_searched_as_in_c),
        TEST_IN_BOTH(parts_outside_a_string_are_empty),
        TEST_IN_BOTH(values_have_names),
        TEST_IN_BOTH(flags_have_names),
        NATIVE_TEST(bad_lists_of_names_are_refused),
        TEST_IN_BOTH(text_is_escaped_within_a_length),
        TEST_IN_BOTH(only_special_bytes_are_escaped),
        BPF_TEST(strings_are_read_up_to_a_hole),
        BPF_TEST(memory_is_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
