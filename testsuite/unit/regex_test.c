/* Regular expressions, from the pattern to the groups, held against the C library's. */
#include "compiler/text/regex.h"
#include "testsuite/unit/text_harness.h"

#include <regex.h>
#include <stdlib.h>

static word compiled(const char *pattern, bool captures) {
    struct blob table;
    const char *error = compile_regex(&harness.arena, pattern, captures, &table);
    if (error)
        fail_msg("%s: %s", pattern, error);
    return place_blob(table);
}

static const char *group(word index) {
    return RESULT_IN(20, regex_group, index);
}

static void groups_are_greedy_within_the_longest_match(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"^([a-z]+)/u([0-9]+):", "kworker/u16:3", "kworker/u16:|kworker|16|"},
        {"(a|ab)(c|bcd)?(d*)", "abcd", "abcd|a|bcd||"},
        {"(a|ab)(bc|c)", "abc", "abc|a|bc|"},
        {"((a)|(b))+", "xab", "ab|b|a|b|"},
        {"a|ab", "ab", "ab|"},
        {"a*", "xaaa", "|"},
        {"a+", "xaaayaaaa", "aaa|"},
        {"abcd|bc", "abcd", "abcd|"},
        {"(.*)/(.*)$", "/usr/bin/ls", "/usr/bin/ls|/usr/bin|ls|"},
        {"(a$)|(a)", "a", "a|a||"},
        {"(a*)*b", "aab", "aab|aa|"},
        {"$^", "", "|"},
        {"", "a", "|"},
        {"a.b", "a\nb", "a\nb|"},
        {"^b|a$", "a\nb", ""},
        {"\\d\\.", "1.dxd.", "d.|"},
        {"[\\]]", "\\]", "]|"},
        {"[]a-]+", "b]-a", "]-a|"},
        {"[^[:digit:][.x.]]+", "1x\310y2", "\310y|"},
        {"a{,2}b)c{", "aaab)c{", "aab)c{|"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        word subject = harness_string(cases[index][1]);
        bool matches = *cases[index][2];
        assert_int_equal(RUN(regex_match, subject, compiled(cases[index][0], false)), matches);
        assert_int_equal(RUN(regex_capture, subject, compiled(cases[index][0], true)), matches);
        memset(HEAP(struct string, subject)->text, '?', strlen(cases[index][1]));
        const char *groups = "";
        word count = RUN(regex_group_count);
        for (word number = 0; number < count; number++)
            groups = TEXT("%s%s|", groups, group(number));
        assert_string_equal(groups, cases[index][2]);
        assert_string_equal(group(count), "");
        assert_string_equal(group(-1), "");
    }
}

#define ONE_OF(...) \
    ((const char *[]){__VA_ARGS__}[(size_t)random() % COUNT_OF(((const char *[]){__VA_ARGS__}))])

/* Anchors stay outside groups, where glibc gets them right. */
static const char *random_pattern(int depth) {
    const char *pattern = "";
    for (long count = 1 + random() % 3; count > 0; count--) {
        const char *atom = ONE_OF("a", "a", "b", "c", ".", "[ab]", "[^a]");
        if (depth && random() % 3 == 0)
            atom = TEXT("(%s)", random_pattern(depth - 1));
        pattern = TEXT("%s%s%s%s", pattern, atom, ONE_OF("", "", "", "*", "+", "?", "{2}", "{1,2}"),
                       count > 1 ? ONE_OF("", "", "", "|") : "");
    }
    return pattern;
}

/* Compares the first `compared` groups, two at most. */
static void assert_like_glibc(const char *pattern, size_t compared) {
    regex_t theirs;
    assert_int_equal(regcomp(&theirs, pattern, REG_EXTENDED), 0);
    word plain = compiled(pattern, false), capturing = compiled(pattern, true);
    for (int round = 0; round < 12; round++) {
        const char *text = "";
        for (int index = 0; index < round; index++)
            text = TEXT("%s%s", text, ONE_OF("a", "a", "b", "c"));
        regmatch_t bounds[2];
        bool matches = regexec(&theirs, text, compared, bounds, 0) == 0;
        word subject = harness_string(text);
        if (RUN(regex_match, subject, plain) != matches || RUN(regex_capture, subject, capturing) != matches)
            fail_msg("'%s' =~ '%s' is not %d", text, pattern, matches);
        for (size_t index = 0; matches && index < compared; index++) {
            int length = bounds[index].rm_eo - bounds[index].rm_so;
            const char *expected = length ? TEXT("%.*s", length, text + bounds[index].rm_so) : "";
            if (strcmp(group(index), expected) != 0)
                fail_msg("'%s' =~ '%s' gives '%s' for '%s'", text, pattern, group(index), expected);
        }
    }
    regfree(&theirs);
}

static void generated_patterns_match_as_in_glibc(void **state) {
    (void)state;
    srandom(1);
    for (int round = 0; round < 600; round++) {
        const char *start = ONE_OF("", "", "^"), *end = ONE_OF("", "", "$");
        assert_like_glibc(TEXT("%s%s%s", start, random_pattern(2), end), 1);
        /* Only without choices and repeated groups is the greedy split of a match POSIX's too. */
        const char *split = TEXT("%s(%s)%s", random_pattern(0), random_pattern(0), random_pattern(0));
        assert_like_glibc(TEXT("%s%s%s", start, split, end), strchr(split, '|') ? 1 : 2);
    }
}

static void the_longest_subject_fits(void **state) {
    (void)state;
    const char *text = TEXT("%*s", HARNESS_STRING_CAPACITY, "xyz");
    assert_true(RUN(regex_capture, harness_string(text), compiled("^( *)x(.*)$", true)));
    assert_string_equal(RESULT(regex_group, 0), text);
    ASSERT_CUTS("yz", regex_group, 2);
    assert_int_equal(*HEAP(word, harness.slot + CONTROL->record_offset), 0);
}

static void bad_and_huge_patterns_are_refused(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"(a", "no )"},
        {"[a", "no ]"},
        {"a{1", "no }"},
        {"a{2,1}", "wrong order"},
        {"[z-a]", "range"},
        {"[[:word:]]", "class"},
        {"a|*", "nothing to repeat"},
        {"a\\", "backslash"},
        {"(a)\\1", "back-references"},
        {"a{1001}", "more than 1000"},
        {"a{999}{999}", "too large"},
        {"a{0}{999}{999}{999}{999}", "too large"},
        {"a.{30}b", "too complex"},
        {"()()()()()()()()()()()()()()()()()()()()()()()()()()", "25 groups"},
        {TEXT("%5000s", ""), "longer than 4096"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        const char *error = compile_regex(&harness.arena, cases[index][0], true, &(struct blob){0});
        if (!error || !strstr(error, cases[index][1]))
            fail_msg("%s: %s", cases[index][0], error ? error : "accepted");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_BOTH(groups_are_greedy_within_the_longest_match),
        TEST_IN_BOTH(generated_patterns_match_as_in_glibc),
        TEST_IN_BOTH(the_longest_subject_fits),
        NATIVE_TEST(bad_and_huge_patterns_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
