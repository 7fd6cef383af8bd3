#include "runtime/load/support.h"

#include "compiler/bpf/instruction.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Closes a descriptor and returns 0, or returns an error unchanged. */
static int discard(int fd) {
    return fd < 0 ? fd : close(fd);
}

static int try_array(uint32_t flags) {
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = flags);
    return discard(bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(uint32_t), sizeof(word), 1, &options));
}

static int try_program(const struct bpf_insn *code, size_t count, struct bpf_prog_load_opts *options) {
    return discard(bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", code, count, options));
}

static int try_options(struct bpf_prog_load_opts *options) {
    const struct bpf_insn nothing[] = {insn_alu_immediate(BPF_MOV, BPF_REG_0, 0), insn_exit()};
    return try_program(nothing, COUNT_OF(nothing), options);
}

static bool lacks_mapped_arrays(void) {
    return try_array(BPF_F_MMAPABLE) == -EINVAL;
}

static bool lacks_ring_buffers(void) {
    return discard(bpf_map_create(BPF_MAP_TYPE_RINGBUF, NULL, 0, 0, getpagesize(), NULL)) == -EINVAL;
}

static bool lacks_unequal_inner_arrays(void) {
    return try_array(BPF_F_INNER_MAP) == -EINVAL;
}

static bool lacks_atomic_exchange(void) {
    const struct bpf_insn exchange[] = {
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 0),
        insn_store_immediate(BPF_DW, BPF_REG_10, -(int)sizeof(word), 0),
        insn_atomic(BPF_XCHG, BPF_REG_10, -(int)sizeof(word), BPF_REG_0),
        insn_exit(),
    };
    return try_program(exchange, COUNT_OF(exchange), NULL) == -EINVAL;
}

static bool lacks_descriptor_arrays(void) {
    LIBBPF_OPTS(bpf_prog_load_opts, options, .fd_array = &(int){-1});
    return try_options(&options) == -E2BIG;
}

static bool lacks_sleepable_uprobes(void) {
    LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_SLEEPABLE);
    return try_options(&options) == -EINVAL;
}

/* The verifier calls a helper that does not exist "invalid". One that it withholds, as under lockdown, is
 * "unknown". */
static bool lacks_helper(int32_t helper) {
    const struct bpf_insn call[] = {insn_call_helper(helper), insn_exit()};
    char log[1024] = "";
    LIBBPF_OPTS(bpf_prog_load_opts, options, .log_level = 1, .log_buf = log, .log_size = sizeof log);
    return try_program(call, COUNT_OF(call), &options) == -EINVAL && strstr(log, "invalid func");
}

static bool lacks_loops(void) {
    return lacks_helper(BPF_FUNC_loop);
}

static const char *missing_helper(const struct bytecode *bytecode) {
#define HELPER_NAME(name) "the BPF helper bpf_" #name
    static const char *const names[] = {__BPF_FUNC_MAPPER(HELPER_NAME)};
    bool is_tried[COUNT_OF(names)] = {0};
    vector_each (instruction, &bytecode->instructions) {
        uint32_t helper = instruction->imm;
        if (instruction->code != (BPF_JMP | BPF_CALL) || instruction->src_reg || helper >= COUNT_OF(names) ||
            is_tried[helper])
            continue;
        is_tried[helper] = true;
        if (lacks_helper((int32_t)helper))
            return names[helper];
    }
    return NULL;
}

const char *missing_kernel_feature(const struct bytecode *bytecode) {
    static const struct {
        const char *name;
        bool (*is_missing)(void);
    } features[] = {
        {"BPF arrays that can be mapped (BPF_F_MMAPABLE)", lacks_mapped_arrays},
        {"BPF ring buffers", lacks_ring_buffers},
        {"inner BPF arrays of any length (BPF_F_INNER_MAP)", lacks_unequal_inner_arrays},
        {"BPF's atomic exchange instructions", lacks_atomic_exchange},
        {"BPF programs that take their maps from an array (fd_array)", lacks_descriptor_arrays},
        {"the BPF helper bpf_loop", lacks_loops},
    };
    /* A kernel that refuses the plainest requests does so for another reason. */
    if (try_array(0) != 0 || try_options(NULL) != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].is_missing())
            return features[i].name;
    if (bytecode && bytecode->may_sleep && lacks_sleepable_uprobes())
        return "uprobes that may sleep";
    return bytecode ? missing_helper(bytecode) : NULL;
}

bool report_missing_feature(const struct bytecode *bytecode, struct diagnostics *diagnostics) {
    const char *feature = missing_kernel_feature(bytecode);
    struct utsname system;
    if (!feature || uname(&system) != 0)
        return false;
    report_error(diagnostics, (struct location){0}, "this kernel, Linux %s, lacks %s", system.release,
                 feature);
    report_note(diagnostics, (struct location){0}, "tapster needs Linux 6.1 or later");
    return true;
}
