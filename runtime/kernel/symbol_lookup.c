#include "runtime/kernel/symbol_lookup.h"

#include "compiler/bpf/instruction.h"
#include "compiler/target/kernel.h"

#include <bpf/bpf.h>
#include <string.h>
#include <unistd.h>

enum {
    NAME_WORDS = 12
};

struct query {
    char name[NAME_WORDS * sizeof(uint64_t)];
    struct symbol_answer answer;
};

struct finder {
    bool is_open;
    int fd;
};

static void close_finder(void *data) {
    const struct finder *finder = data;
    if (finder->fd >= 0)
        close(finder->fd);
}

static int load_finder(void) {
    const int word_size = sizeof(uint64_t), result = -word_size, name = result - NAME_WORDS * word_size;
    const struct bpf_insn look_up[] = {
        insn_alu(BPF_MOV, BPF_REG_6, BPF_REG_1),
        insn_store_immediate(BPF_DW, BPF_REG_10, result, 0),
        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_10),
        insn_alu_immediate(BPF_ADD, BPF_REG_1, name),
        insn_alu_immediate(BPF_MOV, BPF_REG_2, result - name),
        insn_alu_immediate(BPF_MOV, BPF_REG_3, 0),
        insn_alu(BPF_MOV, BPF_REG_4, BPF_REG_10),
        insn_alu_immediate(BPF_ADD, BPF_REG_4, result),
        insn_call_helper(BPF_FUNC_kallsyms_lookup_name),

        insn_load(BPF_DW, BPF_REG_3, BPF_REG_10, result),
        insn_store(BPF_DW, BPF_REG_6, offsetof(struct query, answer.address), BPF_REG_3),
        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_10),
        insn_alu_immediate(BPF_ADD, BPF_REG_1, result),
        insn_alu_immediate(BPF_MOV, BPF_REG_2, word_size),
        insn_call_helper(BPF_FUNC_probe_read_kernel),

        insn_load(BPF_DW, BPF_REG_0, BPF_REG_10, result),
        insn_store(BPF_DW, BPF_REG_6, offsetof(struct query, answer.first_word), BPF_REG_0),
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 0),
        insn_exit(),
    };
    struct bpf_insn code[(size_t)2 * NAME_WORDS + COUNT_OF(look_up)], *next = code;
    for (int offset = 0; offset < NAME_WORDS * word_size; offset += word_size) {
        *next++ = insn_load(BPF_DW, BPF_REG_0, BPF_REG_1, offset);
        *next++ = insn_store(BPF_DW, BPF_REG_10, name + offset, BPF_REG_0);
    }
    memcpy(next, look_up, sizeof look_up);
    LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_SLEEPABLE);
    return bpf_prog_load(BPF_PROG_TYPE_SYSCALL, "tapster", "GPL", code, COUNT_OF(code), &options);
}

struct symbol_answer look_up_symbol(struct target *target, const char *name) {
    struct finder *finder = target_memory(target, "symbol finder", sizeof *finder);
    if (!finder->is_open) {
        *finder = (struct finder){true, load_finder()};
        arena_defer(target_arena(target), close_finder, finder);
    }
    struct query query = {0};
    if (finder->fd < 0 || strlen(name) >= sizeof query.name)
        return query.answer;
    memcpy(query.name, name, strlen(name));
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &query, .ctx_size_in = sizeof query);
    return bpf_prog_test_run_opts(finder->fd, &options) == 0 ? query.answer : (struct symbol_answer){0};
}

uint64_t look_up_address(struct target *target, const char *name) {
    return look_up_symbol(target, name).address;
}
