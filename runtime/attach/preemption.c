/* Finds out whether BPF programs can be preempted. An fentry or fexit program can be if the scheduler
 * preempts kernel code. A raw tracepoint's program can be only if, in addition, tracepoints leave preemption
 * enabled. */
#include "runtime/attach/preemption.h"

#include "compiler/bpf/instruction.h"
#include "compiler/target/kernel.h"
#include "compiler/target/tracefs.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The version in uname contains PREEMPT if the kernel was built for it. The debugfs file lists the modes,
 * with the current one in parentheses. */
bool scheduler_may_preempt(void) {
    struct utsname system;
    if (uname(&system) == 0 && !strstr(system.version, "PREEMPT"))
        return false;
    char modes[64] = "";
    FILE *stream = debugfs_open("sched/preempt");
    if (!stream)
        return true;
    bool is_known = fgets(modes, sizeof modes, stream);
    fclose(stream);
    return !is_known || !(strstr(modes, "(none)") || strstr(modes, "(voluntary)"));
}

/* The program stores 1 in the map if it finds its task pinned to the CPU. */
static int load_pin_detector(int map_fd, int migration_disabled) {
    struct wide_insn answer = insn_wide(BPF_REG_1, BPF_PSEUDO_MAP_VALUE, map_fd, 0);
    const struct bpf_insn code[] = {
        insn_call_helper(BPF_FUNC_get_current_task_btf),
        insn_load(BPF_H, BPF_REG_0, BPF_REG_0, migration_disabled),
        insn_branch_immediate(BPF_JEQ, BPF_REG_0, 0, 3),
        answer.first,
        answer.second,
        insn_store_immediate(BPF_W, BPF_REG_1, 0, 1),
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 0),
        insn_exit(),
    };
    return bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "tapster", "GPL", code, COUNT_OF(code), NULL);
}

/* A kernel whose tracepoints leave preemption enabled disables migration instead, which a program can
 * detect. */
static bool tracepoints_only_pin(struct target *target) {
    uint64_t migration_disabled;
    if (!kernel_member_offset(target, "task_struct", "migration_disabled", &migration_disabled))
        return false;
    uint32_t key = 0, is_pinned = 0;
    int map_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "tapster_pinned", sizeof key, sizeof is_pinned, 1, NULL);
    if (map_fd < 0)
        return false;
    int program_fd = load_pin_detector(map_fd, (int)migration_disabled);
    int link_fd = program_fd < 0 ? program_fd : bpf_raw_tracepoint_open("sys_enter", program_fd);
    if (link_fd >= 0) {
        /* This system call fires the tracepoint too. */
        bpf_map_lookup_elem(map_fd, &key, &is_pinned);
        close(link_fd);
    }
    if (program_fd >= 0)
        close(program_fd);
    close(map_fd);
    return is_pinned;
}

bool kernel_preempts_tracepoints(struct target *target) {
    return scheduler_may_preempt() && tracepoints_only_pin(target);
}
