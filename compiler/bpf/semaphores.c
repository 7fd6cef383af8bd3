/* Corrects the semaphores of USDT marks when a process starts, in files where the kernel sets them wrongly
 * (compiler/target/semaphores.h).
 *
 * A uprobe on the file's start-up code counts the breakpoints that are installed for each semaphore, and
 * raises the semaphore to at least that count. The kernel subtracts exactly that much when it removes the
 * breakpoints, however tapster ends. If the uprobe fires again, or a second tapster runs, the semaphore is
 * high enough already and stays as it is. */
#include "compiler/target/semaphores.h"
#include "compiler/arch/machine.h"
#include "compiler/bpf/assembler.h"
#include "compiler/bpf/generate.h"

#include <inttypes.h>

enum {
    LOAD_BIAS = BPF_REG_6, /* a run-time address minus the address in the ELF file */
    BREAKPOINTS = BPF_REG_7,
    STACK_BUFFER = -8,
};

struct guarded_marks {
    uint64_t semaphore_offset;
    linked_address_list offsets;
};

/* The probed marks of one file that have semaphores. */
struct marked_file {
    struct image *image;
    struct location location;
    VECTOR(struct guarded_marks *) semaphores;
    bool is_shadowed, is_doubled;
};

typedef VECTOR(struct marked_file *) marked_file_list;

/* Returns the record with that key, which is new and zeroed if `*is_new`. */
static void *record_of(struct arena *arena, struct dictionary *records, const char *key, size_t size,
                       bool *is_new) {
    void *record = dictionary_get(records, key);
    *is_new = !record;
    if (!record)
        dictionary_put(arena, records, key, record = arena_alloc(arena, size));
    return record;
}

static void add_mark(struct arena *arena, struct dictionary *records, marked_file_list *files,
                     const struct expansion *expansion) {
    struct image *image = expansion->site->image;
    uint64_t semaphore = expansion->site->event.uprobe.semaphore_offset;
    uint64_t offset = expansion->site->event.uprobe.offsets[0];
    const char *key = arena_printf(arena, "%p", (void *)image);
    bool is_new;
    struct marked_file *file = record_of(arena, records, key, sizeof *file, &is_new);
    if (is_new) {
        *file = (struct marked_file){.image = image, .location = expansion->location};
        vector_push(arena, files, file);
    }
    key = arena_printf(arena, "%s %" PRIx64, key, semaphore);
    struct guarded_marks *marks = record_of(arena, records, key, sizeof *marks, &is_new);
    if (is_new) {
        marks->semaphore_offset = semaphore;
        vector_push(arena, &file->semaphores, marks);
    }
    vector_each (known, &marks->offsets)
        if (*known == offset)
            return;
    vector_push(arena, &marks->offsets, offset);
    file->is_shadowed |= is_semaphore_shadowed(arena, image, semaphore);
    file->is_doubled |= is_breakpoint_doubled(arena, image, offset);
}

static marked_file_list find_marked_files(const struct plan *plan) {
    struct dictionary records = {0};
    marked_file_list files = {0};
    vector_each (handler, &plan->model->handlers)
        vector_each (expansion, &(*handler)->sites) {
            const struct event *event = &expansion->site->event;
            if ((event->kind == EVENT_UPROBE || event->kind == EVENT_URETPROBE) &&
                event->uprobe.semaphore_offset)
                add_mark(plan->arena, &records, &files, expansion);
        }
    return files;
}

static void put_process_address(struct assembler *code, int destination, uint64_t address) {
    put_constant(code, destination, (int64_t)address);
    put(code, insn_alu(BPF_ADD, destination, LOAD_BIAS));
}

static void put_buffer_address(struct assembler *code, int destination) {
    put(code, insn_alu(BPF_MOV, destination, BPF_REG_10));
    put(code, insn_alu_immediate(BPF_ADD, destination, STACK_BUFFER));
}

static void put_read(struct assembler *code, uint64_t address, int size) {
    put_buffer_address(code, BPF_REG_1);
    put_constant(code, BPF_REG_2, size);
    put_process_address(code, BPF_REG_3, address);
    put(code, insn_call_helper(BPF_FUNC_probe_read_user));
}

/* Adds 1 to BREAKPOINTS if the byte at `address` differs from the file's. A page with a breakpoint is a
 * private copy, so it is resident and can be read. The code has no branch, because the verifier would follow
 * each possible count separately. */
static void put_breakpoint_count(struct assembler *code, uint64_t address, uint8_t original) {
    put_read(code, address, 1);
    put(code, insn_load(BPF_B, BPF_REG_1, BPF_REG_10, STACK_BUFFER));
    put(code, insn_alu_immediate(BPF_XOR, BPF_REG_1, original));
    put(code, insn_alu_immediate(BPF_ADD, BPF_REG_1, UINT8_MAX));
    put(code, insn_alu_immediate(BPF_RSH, BPF_REG_1, 8)); /* 1 if the byte differs */
    put(code, insn_alu_immediate(BPF_RSH, BPF_REG_0, 63));
    put(code, insn_alu_immediate(BPF_XOR, BPF_REG_0, 1)); /* 1 if it was read */
    put(code, insn_alu(BPF_AND, BPF_REG_1, BPF_REG_0));
    put(code, insn_alu(BPF_ADD, BREAKPOINTS, BPF_REG_1));
}

/* Raises the semaphore to BREAKPOINTS if it is lower. A read that fails gives 0; the write then fails too,
 * and is counted as a loss. */
static void put_raising(struct assembler *code, uint64_t semaphore) {
    unsigned done = new_label(code);
    put_read(code, semaphore, sizeof(uint16_t));
    put(code, insn_load(BPF_H, BPF_REG_1, BPF_REG_10, STACK_BUFFER));
    put_jump(code, insn_branch(BPF_JGE, BPF_REG_1, BREAKPOINTS, 0), done);
    put(code, insn_store(BPF_H, BPF_REG_10, STACK_BUFFER, BREAKPOINTS));
    put_process_address(code, BPF_REG_1, semaphore);
    put_buffer_address(code, BPF_REG_2);
    put_constant(code, BPF_REG_3, sizeof(uint16_t));
    put(code, insn_call_helper(BPF_FUNC_probe_write_user));
    put_jump(code, insn_branch_immediate(BPF_JEQ, BPF_REG_0, 0, 0), done);
    put_wide(code, insn_map_value(BPF_REG_1, MAP_HEAP,
                                  HEAP_CONTROL + offsetof(struct control, losses[LOSS_SEMAPHORE])));
    put_constant(code, BPF_REG_2, 1);
    put(code, insn_atomic(BPF_ADD, BPF_REG_1, 0, BPF_REG_2));
    bind_label(code, done);
}

static void put_semaphore(struct assembler *code, const struct image *image,
                          const struct guarded_marks *marks) {
    uint64_t address;
    put_constant(code, BREAKPOINTS, 0);
    vector_each (offset, &marks->offsets) {
        const uint8_t *original =
            image_address_of_offset(image, *offset, &address) ? image_bytes(image, address, 1) : NULL;
        linked_address_list copies =
            original ? mappings_of_offset(code->arena, image, *offset, 0) : (linked_address_list){0};
        vector_each (copy, &copies)
            put_breakpoint_count(code, *copy, *original);
    }
    if (image_address_of_offset(image, marks->semaphore_offset, &address))
        put_raising(code, address);
}

static const char *consequence_of_failure(struct arena *arena, const struct marked_file *file) {
    return file->is_shadowed
               ? arena_printf(
                     arena,
                     "marks of %s that have a semaphore fire only in processes that are running already: "
                     "the kernel misplaces it in a file that lld has linked, and tapster cannot correct "
                     "that here, as under lockdown or without CAP_SYS_ADMIN",
                     image_name(file->image))
               : "";
}

static void add_hook(struct plan *plan, const struct marked_file *file, uint64_t start,
                     const char *consequence, unlinked_program_list *programs) {
    struct arena *arena = plan->arena;
    struct assembler code = {.arena = arena};
    int counter_word = word_of_register(DWARF_INSTRUCTION_POINTER);
    put(&code, insn_load(BPF_DW, LOAD_BIAS, BPF_REG_1, counter_word * (int)sizeof(word)));
    put_constant(&code, BPF_REG_1, (int64_t)start);
    put(&code, insn_alu(BPF_SUB, LOAD_BIAS, BPF_REG_1));
    vector_each (marks, &file->semaphores)
        put_semaphore(&code, file->image, *marks);
    put_return(&code, 0);

    struct unlinked_program program = new_program(arena, EVENT_UPROBE, file->location);
    size_t entry = add_generated_function(arena, &program, "semaphores", 1, false);
    assemble(&code, program.functions.items[entry]);
    vector_push(arena, programs, program);

    uint64_t *offset = arena_new(arena, uint64_t);
    image_file_offset(file->image, start, offset);
    vector_push(arena, &plan->program->hooks,
                (struct hook){
                    .event = {.kind = EVENT_UPROBE,
                              .uprobe = {.path = image_executable(file->image)->path,
                                         .offsets = offset,
                                         .offset_count = 1}},
                    .point = arena_printf(arena, "the start of %s", image_name(file->image)),
                    .location = file->location,
                    .if_refused = consequence,
                    .bytecode = program.bytecode,
                });
}

void add_semaphore_hooks(struct plan *plan, unlinked_program_list *programs) {
    marked_file_list files = find_marked_files(plan);
    vector_each (item, &files) {
        const struct marked_file *file = *item;
        if (!file->is_shadowed && !file->is_doubled)
            continue;
        const char *consequence = consequence_of_failure(plan->arena, file);
        linked_address_list starts = start_addresses(plan->arena, file->image);
        vector_each (start, &starts)
            add_hook(plan, file, *start, consequence, programs);
        if (!starts.count && file->is_shadowed)
            report_warning(plan->diagnostics, file->location, "%s", consequence);
    }
}
