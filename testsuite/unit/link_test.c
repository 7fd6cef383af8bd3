/* The linker, the disassembler and the loader. */
#include "compiler/bpf/instruction.h"
#include "testsuite/unit/routine_harness.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct load_request on_demand = {.type = BPF_PROG_TYPE_RAW_TRACEPOINT};

static void add_function(generated_function_list *functions, struct generated_function function,
                         const struct bpf_insn *code, size_t size) {
    function.instructions.items = arena_copy(&harness.arena, code, size);
    function.instructions.count = size / sizeof *code;
    vector_push(&harness.arena, functions, arena_copy(&harness.arena, &function, sizeof function));
}

#define ADD_FUNCTION(functions, text, global, parameters, ...)                                \
    add_function(functions, (struct generated_function){text, global, .arity = (parameters)}, \
                 (struct bpf_insn[]){__VA_ARGS__}, sizeof((struct bpf_insn[]){__VA_ARGS__}))
#define WIDE(instruction) (instruction).first, (instruction).second

static const char *listing(const struct bytecode *bytecode) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    print_bytecode(stream, bytecode);
    fclose(stream);
    arena_defer(&harness.arena, free, text);
    return text;
}

/* The entry runs a loop as often as its context says, whose step has a global function count a loss. */
static void functions_are_linked_once_and_only_if_reached(void **state) {
    (void)state;
    generated_function_list functions = {0};
    ADD_FUNCTION(
        &functions, "probe kernel.trace(\"x\")", false, 1, insn_load(BPF_DW, BPF_REG_1, BPF_REG_1, 0),
        WIDE(insn_callback(BPF_REG_2, GENERATED_SYMBOL(3))), insn_alu_immediate(BPF_MOV, BPF_REG_3, 0),
        insn_alu_immediate(BPF_MOV, BPF_REG_4, 0), insn_call_helper(BPF_FUNC_loop), insn_exit());
    ADD_FUNCTION(&functions, "unreached", false, 0, insn_call(ROUTINE_table_find), insn_exit());
    ADD_FUNCTION(&functions, "2nd", true, 1, insn_alu_immediate(BPF_MOV, BPF_REG_2, LOSS_CUT_STACK),
                 insn_call(ROUTINE_count_loss), insn_exit());
    ADD_FUNCTION(&functions, "step", false, 2, insn_call(GENERATED_SYMBOL(2)),
                 insn_alu_immediate(BPF_MOV, BPF_REG_1, 0), insn_call(GENERATED_SYMBOL(2)),
                 insn_alu_immediate(BPF_MOV, BPF_REG_0, 0), insn_exit());
    struct bytecode bytecode = {.site_patch = -1};
    link_bytecode(&harness.arena, functions, 0,
                  &(struct link_constants){HARNESS_HEAP_SIZE, HARNESS_STRING_CAPACITY, NULL, NULL},
                  &bytecode);
    assert_int_equal(bytecode.functions.count, 4);
    assert_non_null(strstr(listing(&bytecode), "r2 = &step\n"));
    assert_non_null(strstr(listing(&bytecode), "call count_loss\n"));

    int program = harness_load(&bytecode, &on_demand);
    uint32_t steps;
    assert_int_equal(run_on_demand(program, (word[]){21}, 1, &steps), 0);
    assert_int_equal(steps, 21);
    assert_int_equal(CONTROL->losses[LOSS_CUT_STACK], 42);
    close(program);
}

static void the_listing_names_everything(void **state) {
    (void)state;
    const struct bpf_insn code[] = {
        insn_alu_immediate(BPF_AND, BPF_REG_1, UNLINKED_HEAP_MASK),
        insn_alu_immediate(BPF_AND, BPF_REG_1, UNLINKED_ALIGNED_HEAP_MASK),
        WIDE(insn_map_value(BPF_REG_2, MAP_HEAP, 128)),
        WIDE(insn_map(BPF_REG_3, MAP_RING)),
        WIDE(insn_constant(BPF_REG_4, 0x180000000)),
        insn_alu(BPF_ARSH, BPF_REG_1, BPF_REG_2),
        insn_alu_immediate(BPF_NEG, BPF_REG_1, 0),
        insn(BPF_ALU | BPF_ADD, BPF_REG_1, 0, 0, -1),
        insn_load(BPF_B, BPF_REG_0, BPF_REG_10, -8),
        insn_store(BPF_W, BPF_REG_2, 4, BPF_REG_0),
        insn_store_immediate(BPF_DW, BPF_REG_2, 0, 7),
        insn_atomic(BPF_ADD, BPF_REG_2, 8, BPF_REG_1),
        insn_atomic(BPF_CMPXCHG, BPF_REG_2, 8, BPF_REG_1),
        insn_branch(BPF_JSLT, BPF_REG_1, BPF_REG_0, 1),
        insn_branch_immediate(BPF_JNE, BPF_REG_1, 5, -10),
        insn_jump(1),
        insn_call_helper(BPF_FUNC_ktime_get_ns),
        insn_exit(),
    };
    struct bytecode bytecode = harness_link(code, COUNT_OF(code));
    assert_string_equal(listing(&bytecode), "frame_0:\n"
                                            "     0: r1 &= 0x7fffff\n"
                                            "     1: r1 &= 0x7ffff8\n"
                                            "     2: r2 = &heap[128]\n"
                                            "     4: r3 = map ring\n"
                                            "     6: r4 = 0x180000000\n"
                                            "     8: r1 s>>= r2\n"
                                            "     9: r1 = -r1\n"
                                            "    10: w1 += -1\n"
                                            "    11: r0 = *(u8 *)(r10 -8)\n"
                                            "    12: *(u32 *)(r2 +4) = r0\n"
                                            "    13: *(u64 *)(r2 +0) = 7\n"
                                            "    14: atomic_add((u64 *)(r2 +8), r1)\n"
                                            "    15: r0 = atomic_cmpxchg((u64 *)(r2 +8), r0, r1)\n"
                                            "    16: if r1 s< r0 goto 18\n"
                                            "    17: if r1 != 5 goto 8\n"
                                            "    18: goto 20\n"
                                            "    19: call bpf_ktime_get_ns\n"
                                            "    20: exit\n");
}

static void each_load_gets_its_site(void **state) {
    (void)state;
    const struct bpf_insn code[] = {insn_alu_immediate(BPF_MOV, BPF_REG_0, 0), insn_exit()};
    struct bytecode bytecode = harness_link(code, COUNT_OF(code));
    bytecode.site_patch = 0;
    for (struct load_request request = on_demand; request.site < 3; request.site++) {
        int program = harness_load(&bytecode, &request);
        uint32_t site;
        assert_int_equal(run_on_demand(program, NULL, 0, &site), 0);
        assert_int_equal(site, request.site);
        close(program);
    }
}

static void a_refusal_has_a_log(void **state) {
    (void)state;
    const struct bpf_insn code[] = {insn_alu(BPF_MOV, BPF_REG_0, BPF_REG_5), insn_exit()};
    struct bytecode bytecode = harness_link(code, COUNT_OF(code));
    assert_int_equal(load_bytecode(&harness.maps, &bytecode, &on_demand), -EACCES);
    char *log = verifier_log(&harness.maps, &bytecode, &on_demand, VERIFIER_TRACE);
    assert_non_null(strstr(log, "R5"));
    free(log);
}

static void a_heap_needs_no_kernel(void **state) {
    (void)state;
    const struct program program = {.image = "image", .image_size = 5, .heap_size = 4096};
    struct maps maps;
    assert_int_equal(maps_open(&maps, &program, HARNESS_RING_SIZE), 0);
    assert_int_equal(maps.fds[MAP_HEAP], -1);
    assert_string_equal(heap_base, "image");
    assert_int_equal(heap_base[4096 + HEAP_SLACK - 1], 0);
    maps_close(&maps);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BPF_TEST(functions_are_linked_once_and_only_if_reached),
        BPF_TEST(the_listing_names_everything),
        BPF_TEST(each_load_gets_its_site),
        BPF_TEST(a_refusal_has_a_log),
        cmocka_unit_test(a_heap_needs_no_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
