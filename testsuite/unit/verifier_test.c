/* Every routine passes this kernel's verifier, in every type of program that handlers run as.
 * With -v, prints how many instructions the verifier walks for each.
 * on: host guests
 * timeout: 240 */
#include "compiler/bpf/instruction.h"
#include "compiler/bpf/packed.h"
#include "runtime/attach/attach.h"
#include "testsuite/unit/routine_harness.h"

#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_verbose;

static void print_cost(const char *name, const struct bytecode *bytecode,
                       const struct load_request *request) {
    char *log = verifier_log(&harness.maps, bytecode, request, VERIFIER_STATISTICS);
    const char *count = strstr(log, "processed ");
    assert_non_null(count);
    print_message("%-28s %5zu instructions, %6ld verified\n", name, bytecode->instructions.count,
                  strtol(count + strlen("processed "), NULL, 10));
    free(log);
}

static void load_every_routine(struct load_request request) {
    for (int routine = 0; routine < ROUTINE_COUNT; routine++) {
        bool sleeps = routine == ROUTINE_page_in || routine == ROUTINE_page_in_strings;
        bool reads_counters = routine == ROUTINE_thread_count || routine == ROUTINE_switch_counts;
        if ((routines[routine].flags & ROUTINE_USER_ONLY) ||
            (request.flags & BPF_F_SLEEPABLE ? reads_counters : sleeps))
            continue;
        if (!packed_functions[routine].length)
            fail_msg("%s has no BPF form", routines[routine].name);
        struct bytecode caller = harness_caller(routine);
        close(harness_load(&caller, &request));
        if (is_verbose && request.type == BPF_PROG_TYPE_RAW_TRACEPOINT)
            print_cost(routines[routine].name, &caller, &request);
    }
}

static void as_raw_tracepoint(void **state) {
    (void)state;
    load_every_routine((struct load_request){.type = BPF_PROG_TYPE_RAW_TRACEPOINT});
}

static void with_the_longest_strings(void **state) {
    harness.string_capacity = 8191;
    as_raw_tracepoint(state);
}

static void as_tracing(void **state) {
    (void)state;
    int id = libbpf_find_vmlinux_btf_id("sched_switch", BPF_TRACE_RAW_TP);
    assert_true(id > 0);
    load_every_routine((struct load_request){
        .type = BPF_PROG_TYPE_TRACING, .expected_attach_type = BPF_TRACE_RAW_TP, .attach_btf_id = id});
}

static void as_kprobe(void **state) {
    (void)state;
    load_every_routine((struct load_request){.type = BPF_PROG_TYPE_KPROBE});
}

static void as_sleepable_uprobe(void **state) {
    (void)state;
    load_every_routine((struct load_request){.type = BPF_PROG_TYPE_KPROBE, .flags = BPF_F_SLEEPABLE});
}

static void as_perf_event(void **state) {
    (void)state;
    load_every_routine((struct load_request){.type = BPF_PROG_TYPE_PERF_EVENT});
}

/* The caller frees it. */
static char *report_of_refusal(int verbosity) {
    static const char script[] = "global n\nprobe timer.s(1) { n++ }\n";
    const struct source source = {.name = "refused.stp", .text = script, .length = sizeof script - 1};
    const struct bpf_insn lacks_result[] = {insn_exit()};
    struct bytecode bytecode = harness_link(lacks_result, 1);
    bytecode.location = (struct location){&source, strlen("global n\nprobe "), strlen("timer.s(1)")};

    char *text;
    size_t size;
    struct diagnostics diagnostics = {.stream = open_memstream(&text, &size)};
    const struct load_request request = {.type = BPF_PROG_TYPE_RAW_TRACEPOINT};
    assert_true(load_or_report(&harness.maps, &bytecode, &request, &diagnostics, verbosity) < 0);
    fclose(diagnostics.stream);
    return text;
}

static void refusal_shows_the_line_and_hides_the_log(void **state) {
    (void)state;
    char *text = report_of_refusal(2);
    assert_string_equal(
        text, "refused.stp:2:7: error: the kernel's verifier refused the code for this probe\n"
              "    2 | probe timer.s(1) { n++ }\n"
              "      |       ^~~~~~~~~~\n"
              "note: this is a bug in tapster: please report it, with the script and the output of -vvv\n");
    free(text);
    text = report_of_refusal(3);
    assert_non_null(strstr(text, "R0 !read_ok"));
    free(text);
}

static unsigned frames_of(const struct packed_function *function) {
    unsigned deepest = 0;
    for (size_t at = function->start; at < function->start + function->length; at++) {
        struct bpf_insn instruction = packed_instructions[at];
        unsigned frames =
            insn_names_function(instruction) ? frames_of(&packed_functions[instruction.imm]) : 0;
        deepest = frames > deepest ? frames : deepest;
    }
    return 1 + deepest;
}

/* Newer kernels allow more frames, and so would not tell. */
static void routines_keep_to_four_frames(void **state) {
    (void)state;
    for (int routine = 0; routine < ROUTINE_COUNT; routine++)
        if (frames_of(&packed_functions[routine]) > (is_called_only_at_entry(routine) ? 6 : 4))
            fail_msg("%s nests too deep", routines[routine].name);
}

int main(int argc, char **argv) {
    is_verbose = argc > 1 && !strcmp(argv[1], "-v");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routines_keep_to_four_frames),
        BPF_TEST(as_raw_tracepoint),
        BPF_TEST(with_the_longest_strings),
        BPF_TEST(as_tracing),
        BPF_TEST(as_kprobe),
        BPF_TEST(as_sleepable_uprobe),
        BPF_TEST(as_perf_event),
        BPF_TEST(refusal_shows_the_line_and_hides_the_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
