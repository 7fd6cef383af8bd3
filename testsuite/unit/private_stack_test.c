/* A uprobe's program keeps its stack when it is preempted by a thread that runs the same program.
 *
 * on: newest
 */
#include "compiler/bpf/instruction.h"
#include "runtime/attach/links.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <bpf/bpf.h>
#include <cmocka.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    FRAME_SIZE = 128,
    DELAYS = 200,
    INTERRUPTIONS = 500,
};

struct tally {
    word runs, foreign_stacks;
};

extern const char executable_start[] __asm__("__executable_start");

static atomic_bool has_finished;
static atomic_ulong steps;

/* The kernel cannot probe a locked instruction, so one that it can comes first. */
__attribute__((noinline)) static void step(void) {
    __asm__ volatile("nop" ::: "memory");
    steps++;
}

static void *interrupt_often(void *error) {
    *(int *)error = sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
    for (int i = 0; i < INTERRUPTIONS; i++) {
        usleep(1000);
        step();
    }
    has_finished = true;
    return NULL;
}

/* Puts the thread's id on the stack, lets time pass, and counts the run and whether the id has changed. */
static struct bytecode stack_checker(struct arena *arena) {
    struct wide_insn tally = insn_map_value(BPF_REG_1, MAP_HEAP, 0);
    const struct bpf_insn start[] = {
        insn_call_helper(BPF_FUNC_get_current_pid_tgid),
        insn_store(BPF_DW, BPF_REG_10, -FRAME_SIZE, BPF_REG_0),
    };
    const struct bpf_insn end[] = {
        insn_call_helper(BPF_FUNC_get_current_pid_tgid),
        insn_load(BPF_DW, BPF_REG_2, BPF_REG_10, -FRAME_SIZE),
        tally.first,
        tally.second,
        insn_alu_immediate(BPF_MOV, BPF_REG_3, 1),
        insn_atomic(BPF_ADD, BPF_REG_1, offsetof(struct tally, runs), BPF_REG_3),
        insn_branch(BPF_JEQ, BPF_REG_0, BPF_REG_2, 1),
        insn_atomic(BPF_ADD, BPF_REG_1, offsetof(struct tally, foreign_stacks), BPF_REG_3),
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 0),
        insn_exit(),
    };
    struct bytecode bytecode = {.kind = EVENT_UPROBE, .site_patch = -1};
    struct bytecode_function entry = {.name = "check", .arity = 1};
    vector_push(arena, &bytecode.functions, entry);
    for (size_t i = 0; i < COUNT_OF(start); i++)
        vector_push(arena, &bytecode.instructions, start[i]);
    for (int i = 0; i < DELAYS; i++)
        vector_push(arena, &bytecode.instructions, insn_call_helper(BPF_FUNC_ktime_get_ns));
    for (size_t i = 0; i < COUNT_OF(end); i++)
        vector_push(arena, &bytecode.instructions, end[i]);
    return bytecode;
}

static void take_steps_on_one_cpu(void) {
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    pthread_t urgent;
    int error;
    assert_int_equal(pthread_create(&urgent, NULL, interrupt_often, &error), 0);
    while (!has_finished)
        step();
    pthread_join(urgent, NULL);
    assert_int_equal(error, 0);
}

static void preempted_program_keeps_its_stack(void **state) {
    (void)state;
    struct attachments attachments = {0};
    struct tally tally;
    struct maps maps = {0};
    maps.fds[MAP_HEAP] = bpf_map_create(BPF_MAP_TYPE_ARRAY, "tally", sizeof(uint32_t), sizeof tally, 1, NULL);
    struct bytecode bytecode = stack_checker(&attachments.arena);
    int program_fd = load_bytecode(&maps, &bytecode, &(struct load_request){.type = BPF_PROG_TYPE_KPROBE});
    assert_true(program_fd >= 0);
    struct perf_event_attr attributes = {.type = perf_source_type("uprobe"),
                                         .uprobe_path = (uintptr_t) "/proc/self/exe",
                                         .probe_offset = (uintptr_t)step - (uintptr_t)executable_start};
    assert_int_equal(link_perf_event(&attachments, &(struct hook){0}, program_fd, &attributes, -1, 0), 0);

    take_steps_on_one_cpu();
    assert_int_equal(bpf_map_lookup_elem(maps.fds[MAP_HEAP], &(uint32_t){0}, &tally), 0);
    assert_int_equal(tally.runs, steps);
    assert_int_equal(tally.foreign_stacks, 0);
    close_links(&attachments, 0);
    close(program_fd);
    close(maps.fds[MAP_HEAP]);
    arena_free(&attachments.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(preempted_program_keeps_its_stack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
