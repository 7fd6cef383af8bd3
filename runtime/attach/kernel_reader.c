/* Reads the kernel's memory for the compiler, with a BPF program. Unlike /proc/kcore, that needs no privilege
 * beyond those for tracing. */
#include "runtime/attach/attach.h"

#include "compiler/bpf/instruction.h"
#include "compiler/target/kernel.h"

#include <bpf/bpf.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_BYTES = 4096
};

struct reader {
    bool is_open;
    int map_fd, program_fd;
};

static void close_reader(void *data) {
    const struct reader *reader = data;
    if (reader->program_fd >= 0)
        close(reader->program_fd);
    if (reader->map_fd >= 0)
        close(reader->map_fd);
}

/* The program takes an address and a size, copies those bytes to the map, and returns 0 if it could. */
static void open_reader(struct reader *reader) {
    reader->is_open = true;
    reader->map_fd =
        bpf_map_create(BPF_MAP_TYPE_ARRAY, "tapster_reader", sizeof(uint32_t), MOST_BYTES, 1, NULL);
    struct wide_insn destination = insn_wide(BPF_REG_1, BPF_PSEUDO_MAP_VALUE, reader->map_fd, 0);
    const struct bpf_insn code[] = {
        insn_load(BPF_DW, BPF_REG_3, BPF_REG_1, 0),
        insn_load(BPF_DW, BPF_REG_2, BPF_REG_1, sizeof(uint64_t)),
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 1),
        insn_branch_immediate(BPF_JGT, BPF_REG_2, MOST_BYTES, 3),
        destination.first,
        destination.second,
        insn_call_helper(BPF_FUNC_probe_read_kernel),
        insn_exit(),
    };
    reader->program_fd = reader->map_fd < 0 ? -1
                                            : bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "tapster", "GPL",
                                                            code, COUNT_OF(code), NULL);
}

bool read_kernel_memory(struct target *target, uint64_t address, void *buffer, size_t size) {
    struct reader *reader = target_memory(target, "kernel reader", sizeof *reader);
    if (!reader->is_open) {
        open_reader(reader);
        arena_defer(target_arena(target), close_reader, reader);
    }
    uint64_t request[] = {address, size};
    uint32_t key = 0;
    uint8_t value[MOST_BYTES];
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = request, .ctx_size_in = sizeof request);
    if (reader->program_fd < 0 || bpf_prog_test_run_opts(reader->program_fd, &run) != 0 || run.retval ||
        bpf_map_lookup_elem(reader->map_fd, &key, value) != 0)
        return false;
    memcpy(buffer, value, size);
    return true;
}
