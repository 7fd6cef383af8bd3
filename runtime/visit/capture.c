/* A BPF task iterator that is confined to one thread makes the copy. The kernel holds the task and its stack
 * while the iterator runs, so a thread that exits meanwhile cannot leave garbage in the copy. */
#include "runtime/visit/capture.h"

#include "compiler/bpf/instruction.h"
#include "compiler/target/kernel.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIELD(name) ((int)offsetof(struct capture, name))

enum {
    CONTEXT_TASK = sizeof(word), /* in struct bpf_iter__task */
    TASK = BPF_REG_6,
    CAPTURE = BPF_REG_7,
};

static size_t capture_size(const struct capturer *capturer) {
    return sizeof(struct capture) + capturer->task_size;
}

static int load_iterator(const struct capturer *capturer, uint32_t iterator_id) {
    struct wide_insn capture = insn_wide(CAPTURE, BPF_PSEUDO_MAP_VALUE, capturer->map_fd, 0);
    const struct bpf_insn code[] = {
        insn_load(BPF_DW, TASK, BPF_REG_1, CONTEXT_TASK),
        /* The kernel runs an iterator once more at the end, without a task. */
        insn_branch_immediate(BPF_JNE, TASK, 0, 2),
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 0),
        insn_exit(),
        capture.first,
        capture.second,
        insn_store(BPF_DW, CAPTURE, FIELD(task), TASK),

        insn_alu(BPF_MOV, BPF_REG_1, CAPTURE),
        insn_alu_immediate(BPF_ADD, BPF_REG_1, FIELD(task_bytes)),
        insn_alu_immediate(BPF_MOV, BPF_REG_2, (int32_t)capturer->task_size),
        insn_alu(BPF_MOV, BPF_REG_3, TASK),
        insn_call_helper(BPF_FUNC_probe_read_kernel),

        insn_alu(BPF_MOV, BPF_REG_1, TASK),
        insn_call_helper(BPF_FUNC_task_pt_regs),
        insn_store(BPF_DW, CAPTURE, FIELD(registers_address), BPF_REG_0),
        insn_alu(BPF_MOV, BPF_REG_1, CAPTURE),
        insn_alu_immediate(BPF_ADD, BPF_REG_1, FIELD(registers)),
        insn_alu_immediate(BPF_MOV, BPF_REG_2, (int32_t)capturer->registers_size),
        insn_alu(BPF_MOV, BPF_REG_3, BPF_REG_0),
        insn_call_helper(BPF_FUNC_probe_read_kernel),

        insn_alu(BPF_MOV, BPF_REG_1, TASK),
        insn_alu(BPF_MOV, BPF_REG_2, CAPTURE),
        insn_alu_immediate(BPF_ADD, BPF_REG_2, FIELD(frames)),
        insn_alu_immediate(BPF_MOV, BPF_REG_3, sizeof capturer->capture->frames),
        insn_alu_immediate(BPF_MOV, BPF_REG_4, 0),
        insn_call_helper(BPF_FUNC_get_task_stack),
        insn_store(BPF_DW, CAPTURE, FIELD(frame_bytes), BPF_REG_0),

        insn_alu_immediate(BPF_MOV, BPF_REG_0, 0),
        insn_exit(),
    };
    LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_ITER,
                .attach_btf_id = iterator_id);
    return bpf_prog_load(BPF_PROG_TYPE_TRACING, "tapster_threads", "GPL", code, COUNT_OF(code), &options);
}

int capturer_open(struct capturer *capturer, struct target *target) {
    *capturer = (struct capturer){.map_fd = -1, .program_fd = -1};
    const char *why;
    const struct ctype *task = target_find_type(target, NULL, "struct task_struct", NULL, &why);
    const struct ctype *registers = target_find_type(target, NULL, "struct pt_regs", NULL, &why);
    uint32_t iterator_id = btf_function_id(target_kernel(target), "bpf_iter_task");
    if (!task || !registers || registers->size > MOST_REGISTER_BYTES || !iterator_id)
        return -EOPNOTSUPP;
    /* Before Linux 6.16 the type ends in room for floating-point registers that a task may not have. */
    uint64_t end_of_copy = task->size;
    kernel_member_offset(target, "task_struct", "thread.fpu", &end_of_copy);
    capturer->task_size = end_of_copy;
    capturer->registers_size = registers->size;

    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
    capturer->map_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "tapster_thread", sizeof(uint32_t),
                                      capture_size(capturer), 1, &options);
    if (capturer->map_fd < 0)
        return capturer->map_fd;
    void *memory =
        mmap(NULL, capture_size(capturer), PROT_READ | PROT_WRITE, MAP_SHARED, capturer->map_fd, 0);
    if (memory == MAP_FAILED)
        return -errno;
    capturer->capture = memory;
    capturer->program_fd = load_iterator(capturer, iterator_id);
    return capturer->program_fd < 0 ? capturer->program_fd : 0;
}

void capturer_close(struct capturer *capturer) {
    if (capturer->capture)
        munmap(capturer->capture, capture_size(capturer));
    if (capturer->program_fd >= 0)
        close(capturer->program_fd);
    if (capturer->map_fd >= 0)
        close(capturer->map_fd);
}

int capture_thread(struct capturer *capturer, int thread) {
    union bpf_iter_link_info which = {0};
    which.task.tid = thread;
    LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &which, .iter_info_len = sizeof which);
    int link_fd = bpf_link_create(capturer->program_fd, 0, BPF_TRACE_ITER, &options);
    if (link_fd < 0)
        return link_fd;
    capturer->capture->task = 0;
    int result = bpf_iter_create(link_fd);
    if (result >= 0) {
        /* Reading runs the iterator, which writes nothing. */
        int iterator_fd = result;
        char byte;
        result = read(iterator_fd, &byte, sizeof byte) < 0 ? -errno : 0;
        close(iterator_fd);
    }
    close(link_fd);
    return result;
}
