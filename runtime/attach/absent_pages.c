/* Prepares the two ways to text whose page is not resident: handlers find the page in the page cache
 * (runtime/lib/absent_pages.c), and a program that may sleep brings in the strings of a system call.
 * Where neither is to be had, such a read fails like any other, and is counted. */
#include "runtime/attach/links.h"

#include "compiler/bpf/instruction.h"
#include "compiler/target/kernel.h"
#include "runtime/lib/lib.h"

#include <bpf/bpf.h>
#include <string.h>
#include <unistd.h>

/* What x86-64 has where no variable says otherwise. */
#define WIDEST_PHYSICAL_MASK (((word)1 << 52) - 1)
#define PAGE_FRAME_MASK (~(word)4095)

/* The context of the program that reads a variable. */
struct variable_query {
    char name[24];
    word value;
};

/* Asking for a symbol by name takes microseconds, where reading /proc/kallsyms takes tens of milliseconds. */
static int load_variable_reader(void) {
    const int result = -(int)sizeof(word);
    const int name = result - (int)sizeof(((struct variable_query *)0)->name);
    const struct bpf_insn code[] = {
        insn_alu(BPF_MOV, BPF_REG_6, BPF_REG_1),
        insn_load(BPF_DW, BPF_REG_0, BPF_REG_6, 0),
        insn_store(BPF_DW, BPF_REG_10, name, BPF_REG_0),
        insn_load(BPF_DW, BPF_REG_0, BPF_REG_6, 8),
        insn_store(BPF_DW, BPF_REG_10, name + 8, BPF_REG_0),
        insn_load(BPF_DW, BPF_REG_0, BPF_REG_6, 16),
        insn_store(BPF_DW, BPF_REG_10, name + 16, BPF_REG_0),
        insn_store_immediate(BPF_DW, BPF_REG_10, result, 0),

        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_10),
        insn_alu_immediate(BPF_ADD, BPF_REG_1, name),
        insn_alu_immediate(BPF_MOV, BPF_REG_2, result - name),
        insn_alu_immediate(BPF_MOV, BPF_REG_3, 0),
        insn_alu(BPF_MOV, BPF_REG_4, BPF_REG_10),
        insn_alu_immediate(BPF_ADD, BPF_REG_4, result),
        insn_call_helper(BPF_FUNC_kallsyms_lookup_name),

        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_10),
        insn_alu_immediate(BPF_ADD, BPF_REG_1, result),
        insn_alu_immediate(BPF_MOV, BPF_REG_2, sizeof(word)),
        insn_load(BPF_DW, BPF_REG_3, BPF_REG_10, result),
        insn_call_helper(BPF_FUNC_probe_read_kernel),

        insn_load(BPF_DW, BPF_REG_0, BPF_REG_10, result),
        insn_store(BPF_DW, BPF_REG_6, offsetof(struct variable_query, value), BPF_REG_0),
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 0),
        insn_exit(),
    };
    LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_SLEEPABLE);
    return bpf_prog_load(BPF_PROG_TYPE_SYSCALL, "tapster", "GPL", code, COUNT_OF(code), &options);
}

/* 0 if the kernel lacks the variable, or hides it. */
static word read_variable(int reader_fd, const char *name) {
    struct variable_query query = {0};
    snprintf(query.name, sizeof query.name, "%s", name);
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &query, .ctx_size_in = sizeof query);
    return bpf_prog_test_run_opts(reader_fd, &options) == 0 ? query.value : 0;
}

static bool read_addresses(struct memory_layout *layout) {
    int reader_fd = load_variable_reader();
    if (reader_fd < 0)
        return false;
    layout->direct_map = read_variable(reader_fd, "page_offset_base");
    layout->page_structs = read_variable(reader_fd, "vmemmap_base");
    word mask = read_variable(reader_fd, "physical_mask"); /* without the bit of memory encryption */
    layout->physical_mask = (mask ? mask : WIDEST_PHYSICAL_MASK) & PAGE_FRAME_MASK;
    close(reader_fd);
    return layout->direct_map && layout->page_structs;
}

static bool read_types(struct target *target, struct memory_layout *layout) {
    const char *why;
    const struct ctype *page = target_find_type(target, NULL, "struct page", NULL, &why);
    int64_t uptodate_bit;
    if (!page || !target_find_constant(target, "PG_uptodate", &uptodate_bit))
        return false;
    layout->page_struct_size = page->size;
    layout->uptodate_flag = (word)1 << uptodate_bit;
    kernel_member_offset(target, "vm_area_struct", "vm_userfaultfd_ctx.ctx", &layout->area_userfaults);
    bool has_all = true;
#define FIND_MEMBER(name, structure, path) \
    has_all &= kernel_member_offset(target, structure, path, &layout->name);
    MEMORY_LAYOUT_MEMBERS(FIND_MEMBER)
#undef FIND_MEMBER
    return has_all;
}

static bool copies_user_memory(const struct program *program) {
    const struct bytecode *previous = NULL;
    vector_each (hook, &program->hooks) {
        if (!hook->bytecode || hook->bytecode == previous)
            continue;
        previous = hook->bytecode;
        vector_each (function, &hook->bytecode->functions)
            if (strcmp(function->name, routines[ROUTINE_copy_user_memory].name) == 0)
                return true;
    }
    return false;
}

/* While it sleeps, the kernel skips it for other threads on that CPU. No hit is lost by that, so it is not
 * among the programs whose misses are counted. */
static void attach_string_pager(struct attachments *attachments, const struct bytecode *pager,
                                const struct maps *maps) {
    int fd = load_bytecode(maps, pager, &tracepoint_attacher.request);
    if (fd < 0)
        return;
    tracepoint_attacher.attach(attachments, &(struct hook){.event.kind = pager->kind}, fd);
    close(fd); /* the link holds the program */
}

void prepare_for_absent_pages(struct attachments *attachments, const struct program *program,
                              const struct maps *maps) {
    struct memory_layout layout = {0};
    if (copies_user_memory(program) && read_addresses(&layout) && read_types(program->target, &layout))
        CONTROL->memory_layout = layout;
    if (program->string_pager)
        attach_string_pager(attachments, program->string_pager, maps);
}
