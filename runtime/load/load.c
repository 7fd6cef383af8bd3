/* Loads linked bytecode.
 *
 * The verifier checks a function once, on its own, only if BTF says that it is global. So each load brings
 * a little BTF, which says that and no more: every parameter and result is a word. */
#include "runtime/load/load.h"

#include "compiler/bpf/instruction.h"
#include "runtime/kernel/features.h"
#include "runtime/load/prologue.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_PARAMETERS = 5,
    LONGEST_NAME = 63,
    FIRST_LOG_SIZE = 1 << 20,
    LAST_LOG_SIZE = 1 << 28,
};

/* Returns the id of the function's type. The kernel takes only C identifiers as names. */
static int describe_function(struct btf *btf, int word_type, const struct bytecode_function *function) {
    static const char *const parameters[MOST_PARAMETERS] = {"a", "b", "c", "d", "e"};
    char name[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "%s", *function->name ? function->name : "_");
    for (char *letter = name; *letter; letter++)
        if (!isalpha((unsigned char)*letter) && (letter == name || !isdigit((unsigned char)*letter)))
            *letter = '_';

    if (function->arity > MOST_PARAMETERS)
        return -EINVAL;
    int prototype = btf__add_func_proto(btf, word_type);
    if (prototype < 0)
        return prototype;
    for (unsigned index = 0; index < function->arity; index++) {
        int error = btf__add_func_param(btf, parameters[index], word_type);
        if (error)
            return error;
    }
    return btf__add_func(btf, name, function->is_global ? BTF_FUNC_GLOBAL : BTF_FUNC_STATIC, prototype);
}

/* Fills in a row of `rows` for each function, and returns the descriptor of the BTF that they refer to. */
static int load_types(const struct bytecode *bytecode, struct bpf_func_info *rows) {
    struct btf *btf = btf__new_empty();
    if (!btf)
        return -errno;

    int word_type = btf__add_int(btf, "word", sizeof(word), 0);
    int result = word_type;
    for (size_t index = 0; result >= 0 && index < bytecode->functions.count; index++) {
        const struct bytecode_function *function = &bytecode->functions.items[index];
        result = describe_function(btf, word_type, function);
        rows[index] = (struct bpf_func_info){.insn_off = function->start, .type_id = result};
    }
    if (result >= 0) {
        uint32_t size;
        const void *bytes = btf__raw_data(btf, &size);
        result = bytes ? bpf_btf_load(bytes, size, NULL) : -ENOMEM;
    }
    btf__free(btf);
    return result;
}

static int load_as_is(const struct maps *maps, const struct bytecode *bytecode,
                      const struct load_request *request, struct bpf_prog_load_opts *options) {
    size_t count = bytecode->instructions.count;
    struct bpf_insn *instructions = calloc(count, sizeof *instructions);
    struct bpf_func_info *rows = calloc(bytecode->functions.count, sizeof *rows);
    int result = instructions && rows ? load_types(bytecode, rows) : -ENOMEM;
    if (result < 0)
        goto out;

    memcpy(instructions, bytecode->instructions.items, count * sizeof *instructions);
    if (bytecode->site_patch >= 0)
        instructions[bytecode->site_patch].imm = (int32_t)request->site;

    int btf_fd = result;
    options->expected_attach_type = request->expected_attach_type;
    options->attach_btf_id = request->attach_btf_id;
    options->attach_btf_obj_fd = request->attach_btf_object_fd;
    options->prog_flags = request->flags | (bytecode->may_sleep ? BPF_F_SLEEPABLE : 0);
    options->fd_array = maps->fds;
    options->prog_btf_fd = btf_fd;
    options->func_info = rows;
    options->func_info_cnt = bytecode->functions.count;
    options->func_info_rec_size = sizeof *rows;
    result = bpf_prog_load(request->type, "tapster", "GPL", instructions, count, options);
    close(btf_fd);
out:
    free(rows);
    free(instructions);
    return result;
}

/* Recent kernels give a program with a large frame a private stack, one for each CPU. A uprobe's program can
 * be preempted by a task that runs it too, and the two would share that stack. A program with a tail call
 * stays on the task's own stack, even if the verifier removes the call as dead code. So this adds such a
 * call. */
static struct bytecode on_task_stack(struct arena *arena, const struct bytecode *bytecode) {
    const struct bpf_insn dead_tail_call[] = {
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 0),
        insn_branch_immediate(BPF_JEQ, BPF_REG_0, 0, 1),
        insn_call_helper(BPF_FUNC_tail_call),
    };
    return with_prologue(arena, bytecode, dead_tail_call, COUNT_OF(dead_tail_call));
}

/* `options` says what to log. */
static int load_with(const struct maps *maps, const struct bytecode *bytecode,
                     const struct load_request *request, struct bpf_prog_load_opts *options) {
    struct arena scratch = {0};
    bool is_uprobe = bytecode->kind == EVENT_UPROBE || bytecode->kind == EVENT_URETPROBE;
    struct bytecode loaded = is_uprobe ? on_task_stack(&scratch, bytecode) : *bytecode;
    int result = load_as_is(maps, &loaded, request, options);
    arena_free(&scratch);
    return result;
}

int load_bytecode(const struct maps *maps, const struct bytecode *bytecode,
                  const struct load_request *request) {
    LIBBPF_OPTS(bpf_prog_load_opts, options);
    return load_with(maps, bytecode, request, &options);
}

int load_empty_program(const struct load_request *request) {
    struct bpf_insn nothing[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
    struct bytecode_function entry = {.name = "nothing", .arity = 1};
    struct bytecode empty = {.instructions = {nothing, 2, 2}, .functions = {&entry, 1, 1}, .site_patch = -1};
    return load_bytecode(&(struct maps){0}, &empty, request);
}

const char *load_restriction(void) {
    if (!kernel_has_jit())
        return "this probe needs the kernel's BPF compiler, which is off: run sysctl "
               "net.core.bpf_jit_enable=1";
    return kernel_lockdown();
}

char *verifier_log(const struct maps *maps, const struct bytecode *bytecode,
                   const struct load_request *request, enum verifier_detail detail) {
    /* Linux 6.1 drops the end of a log that is too long, and the verdict is there. */
    for (size_t size = FIRST_LOG_SIZE;; size *= 16) {
        char *log = calloc(size, 1);
        if (!log)
            return NULL;
        LIBBPF_OPTS(bpf_prog_load_opts, options, .log_level = detail, .log_buf = log, .log_size = size);
        int fd = load_with(maps, bytecode, request, &options);
        if (fd >= 0)
            close(fd);
        if (fd != -ENOSPC || size >= LAST_LOG_SIZE)
            return log;
        free(log);
    }
}

int run_on_demand(int program_fd, const word *context, size_t context_words, uint32_t *result) {
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = context_words ? context : NULL,
                .ctx_size_in = context_words * sizeof(word));
    int error = bpf_prog_test_run_opts(program_fd, &options);
    if (!error && result)
        *result = options.retval;
    return error;
}
