/* printf, sprintf and histograms. Where a right value here is not C's, it is what SystemTap prints. */
#include "compiler/abi/format.h"
#include "compiler/abi/table.h"
#include "compiler/text/format.h"
#include "runtime/render/render.h"
#include "testsuite/unit/text_harness.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LONGEST = 8191
};

static format_pieces parsed(const char *format) {
    format_pieces pieces = {0};
    assert_null(parse_format(&harness.arena, format, &pieces));
    return pieces;
}

static word conversion_of(const char *format) {
    return parsed(format).items[0].conversion;
}

/* Shows each NUL as ~. */
static const char *visible(const char *bytes, size_t size) {
    char *text = memcpy(arena_alloc(&harness.arena, size + 1), bytes, size);
    for (char *nul; (nul = memchr(text, '\0', size));)
        *nul = '~';
    return text;
}

static const char *printed(const char *format, const void *arguments, size_t size) {
    format_pieces pieces = parsed(format);
    char bytes[1024];
    FILE *stream = fmemopen(bytes, sizeof(bytes), "w");
    render_print(stream, &pieces, arguments, size, NULL);
    size_t length = ftell(stream);
    fclose(stream);
    return visible(bytes, length);
}

/* Checks a conversion as a routine runs it, and then as the end of a sprintf leaves it. */
static void assert_formats(enum routine_id routine, const char *format, word value, const char *expected) {
    word sink = dirty_sink(HARNESS_STRING_CAPACITY), conversion = conversion_of(format);
    assert_int_equal(harness_run(routine, (word[5]){harness.slot, sink, value, conversion}), 0);
    assert_string_equal(visible(HEAP(struct string, sink)->text, HEAP(struct string, sink)->length),
                        expected);
    if (conversion_may_give_nul(conversion))
        RUN(string_end_at_nul, sink);
    assert_string_equal(sink_text(sink), TEXT("%.*s", (int)strcspn(expected, "~"), expected));
}

static void assert_number(const char *format, word value, const char *expected) {
    assert_formats(ROUTINE_format_number, format, value, expected);
    assert_string_equal(printed(format, &value, sizeof(value)), expected);
}

static void numbers_have_every_digit(void **state) {
    (void)state;
    for (int shift = 0; shift < 64; shift++) {
        word value = shift % 3 ? 0xfedcba9876543210 >> shift : (word)INT64_MIN >> shift;
        assert_number("%d", value, TEXT("%" PRId64, (int64_t)value));
        assert_number("%+012lli", -value, TEXT("%+12" PRId64, (int64_t)-value));
        assert_number("%012ld", -value, TEXT("%012" PRId64, (int64_t)-value));
        assert_number("%-15u", value, TEXT("%-15" PRIu64, value));
        assert_number("%.9x", value, TEXT("%.9" PRIx64, value));
        assert_number("%#X", value, TEXT("%#" PRIX64, value));
        assert_number("%100o", value, TEXT("%100" PRIo64, value));
    }
}

static void assert_bare_number(word value) {
    assert_formats(ROUTINE_format_bare_number, "%d", value, TEXT("%" PRId64, (int64_t)value));
    assert_formats(ROUTINE_format_bare_number, "%u", value, TEXT("%" PRIu64, value));
    assert_formats(ROUTINE_format_bare_number, "%x", value, TEXT("%" PRIx64, value));
    assert_formats(ROUTINE_format_bare_number, "%p", value, TEXT("0x%" PRIx64, value));
}

static void bare_numbers_have_every_length(void **state) {
    (void)state;
    for (word power = 1, digits = 0; digits < 20; power *= 10, digits++) {
        assert_bare_number(power - 1);
        assert_bare_number(power);
        assert_bare_number(-power);
        assert_bare_number(9876543210123456789U / power);
    }
    for (int shift = 0; shift < 64; shift++)
        assert_bare_number(0xf0000000a0000009 >> shift);
    ASSERT_CUTS("0xffffffff81000000", format_bare_number, 0xffffffff81000000, 'p');
    ASSERT_CUTS("7", format_bare_number, 7, 'd');
}

static void numbers_follow_systemtap(void **state) {
    (void)state;
    static const struct {
        const char *format;
        int64_t value;
        const char *expected;
    } cases[] = {
        {"%.0d", 0, "0"},
        {"%08.5d", -42, "-0000042"},
        {"%-8.5d", -42, "-00042  "},
        {"% 8.5d", 255, "   00255"},
        {"% d", 0, " 0"},
        {"%+u", 1, "1"},
        {"%#x", 0, "0x0"},
        {"%#08x", 255, "    0xff"},
        {"%#o", 0, "00"},
        {"%#.5o", 255, "000377"},
        {"%p", 0, "0x0"},
        {"%08p", 255, "0x0000ff"},
        {"%c", 321, "A"},
        {"%03c", 0, "  ~"},
        {"%-3c", 200, "\310  "},
        {"%#c", 0, "\\000"},
        {"%#6c", '\t', "    \\t"},
        {"%#c", '"', "\""},
        {"%#c", '\'', "\\'"},
        {"%#c", 200, "\\310"},
        {"%b", 0x4142434445464748, "HGFEDCBA"},
        {"%3b", 0x4142434445464748, "HGFEDCBA"},
        {"%1b", 0x4748, "H"},
        {"%4b", 'A', "A~~~"},
        {"%4.2b", 0x464748, "~~HG"},
        {"%-4.2b", 0x464748, "HG~~"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_number(cases[index].format, cases[index].value, cases[index].expected);
    ASSERT_CUTS("                 -00042", format_number, -42, conversion_of("%23.5d"));
    ASSERT_CUTS("0x2a                ", format_number, 42, conversion_of("%-20p"));
}

static void strings_are_padded_and_shortened(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"%s", "abc"},     {"%5s", "  abc"}, {"%-5s", "abc  "},  {"%2s", "abc"},
        {"%4.2s", "  ab"}, {"%.0s", ""},     {"%05s", "  abc~"}, {"%.s", "abc"},
    };
    word string = harness_string("abc");
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        assert_formats(ROUTINE_format_string, cases[index][0], string, cases[index][1]);
        assert_string_equal(printed(cases[index][0], heap_at(string), 16), cases[index][1]);
    }
    ASSERT_CUTS("       abc", format_string, string, conversion_of("%10s"));
    assert_string_equal(RESULT_IN(LONGEST, format_string, string, conversion_of("%8191s")),
                        TEXT("%8191s", "abc"));
}

static void memory_is_dumped(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"%#m", "a"},        {"%#.0m", "a"},  {"%#7.5m", "  abc~\xfe"},
        {"%-#4.2m", "ab  "}, {"%#3M", " 61"}, {"%#.7M", "61626300fe0a79"},
    };
    char bytes[] = "abc\0\xfe\nyz";
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_formats(ROUTINE_format_memory, cases[index][0], (word)bytes, cases[index][1]);
    ASSERT_CUTS("  61626300fe", format_memory, (word)bytes, conversion_of("%#12.5M"));
    ASSERT_CUTS("  abc", format_memory, (word)bytes, conversion_of("%#5.3m"));

    word sink = dirty_sink(20);
    assert_true(RUN(format_memory, sink, 0, conversion_of("%9m")));
    assert_true(RUN(format_memory, sink, 0, conversion_of("%#9M")));
    assert_true(
        RUN(format_memory, sink, (word)bytes, RUN(conversion_with_precision, conversion_of("%#.*m"), -1)));
    assert_string_equal(sink_text(sink), "");
}

static void stars_take_arguments(void **state) {
    (void)state;
    word conversion = conversion_of("%*.*d");
    assert_int_equal(RUN(conversion_with_precision, RUN(conversion_with_width, conversion, 7), 3),
                     conversion_of("%7.3d"));
    assert_int_equal(RUN(conversion_with_precision, RUN(conversion_with_width, conversion, 1 << 20), -3),
                     conversion_of("%8192.0d"));

    const word arguments[] = {5, 3, 42, -5, 1, 'a', 9, 2, 2, 'z' << 8, 7};
    assert_string_equal(printed("[%*.*d] %*s 100%% %*.*m%d.", arguments, sizeof(arguments)),
                        "[  042] a 100% ~z7.");
    assert_string_equal(printed("%d<%s>", arguments, sizeof(word)), "5<>");
}

static void bad_formats_are_refused(void **state) {
    (void)state;
    static const char *const formats[] = {"%", "a%-5", "%f", "%hd", "%llld", "%5%"};
    for (size_t index = 0; index < COUNT_OF(formats); index++)
        assert_non_null(parse_format(&harness.arena, formats[index], &(format_pieces){0}));
}

static void faults_become_messages(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"plain", "plain"}, {"%s", "50%d"}, {"at %#x!", "at 0xff!"}, {"%d left", "255 left"}, {"", ""},
    };
    struct fault *fault = &HEAP(struct slot, harness.slot)->fault;
    fault->detail = 255;
    RUN(string_assign, SINK(harness.slot + CONTROL->error_text_offset, 9), harness_string("50%d"));
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        fault->format = harness_string(cases[index][0]);
        ASSERT_CUTS(cases[index][1], format_fault, 0);
    }
}

static const char *heading(const char *indent) {
    return TEXT("%svalue |-------------------------------------------------- count\n", indent);
}

static const char *row(const char *value, int marks, const char *count) {
    char bar[51] = "";
    return TEXT("%s |%-50s %s\n", value, (char *)memset(bar, '@', marks), count);
}

/* `lines` ends in NULL. */
static void assert_histogram(struct histogram histogram, const word *buckets, const char *const *lines) {
    const char *expected = "";
    while (*lines)
        expected = TEXT("%s%s", expected, *lines++);
    expected = TEXT("%s\n", expected);

    char bytes[LONGEST];
    FILE *stream = fmemopen(bytes, sizeof(bytes), "w");
    render_histogram(stream, &histogram, buckets);
    fclose(stream);
    assert_string_equal(bytes, expected);
    word buckets_ref = harness_copy(buckets, histogram.bucket_count * sizeof(word));
    word histogram_ref = harness_copy(&histogram, sizeof(histogram));
    ASSERT_CUTS(expected, format_histogram, buckets_ref, histogram_ref);
}

#define LINES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void logarithmic_histograms(void **state) {
    (void)state;
    const struct histogram histogram = {.bucket_count = LOG_BUCKETS};
    assert_histogram(histogram, (word[LOG_BUCKETS]){0}, LINES(heading("")));
    assert_histogram(histogram, (word[LOG_BUCKETS]){[LOG_BUCKET_OF_ZERO] = 1},
                     LINES(heading(""), row("    0", 1, "1"), row("    1", 0, "0"), row("    2", 0, "0")));
    assert_histogram(histogram, (word[LOG_BUCKETS]){[LOG_BUCKET_OF_ZERO - 1] = 50},
                     LINES(heading(""), row("   -4", 0, " 0"), row("   -2", 0, " 0"), row("   -1", 50, "50"),
                           row("    0", 0, " 0"), row("    1", 0, " 0")));
    assert_histogram(histogram, (word[LOG_BUCKETS]){[0] = 77, [LOG_BUCKETS - 1] = 1234},
                     LINES(heading("               "), row("-9223372036854775808", 3, "  77"),
                           row("-4611686018427387904", 0, "   0"), row("-2305843009213693952", 0, "   0"),
                           "                     ~\n", row(" 1152921504606846976", 0, "   0"),
                           row(" 2305843009213693952", 0, "   0"), row(" 4611686018427387904", 49, "1234")));
}

static void linear_histograms(void **state) {
    (void)state;
    assert_histogram(
        (struct histogram){true, 0, 100, 50, 5}, (word[]){0, 1, 0, 51, 0},
        LINES(heading(""), row("    0", 0, " 1"), row("   50", 0, " 0"), row("  100", 25, "51")));
    assert_histogram((struct histogram){true, -100000, 350000, 100000, 7}, (word[]){2, 0, 0, 0, 0, 0, 3},
                     LINES(heading("   "), row("<-100000", 2, "2"), row(" -100000", 0, "0"),
                           row("       0", 0, "0"), "         ~\n", row("  200000", 0, "0"),
                           row("  300000", 0, "0"), row(" >300000", 3, "3")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_BOTH(numbers_have_every_digit),
        TEST_IN_BOTH(bare_numbers_have_every_length),
        TEST_IN_BOTH(numbers_follow_systemtap),
        TEST_IN_BOTH(strings_are_padded_and_shortened),
        BPF_TEST(memory_is_dumped),
        TEST_IN_BOTH(stars_take_arguments),
        NATIVE_TEST(bad_formats_are_refused),
        TEST_IN_BOTH(faults_become_messages),
        TEST_IN_BOTH(logarithmic_histograms),
        TEST_IN_BOTH(linear_histograms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
