/* On arm64 the linker writes no unwind rules for the procedure linkage table, and the kernel leaves those of
 * its vDSO out. Following the frame pointer there would skip the caller of each function that has no frame.
 */
#include "compiler/arch/arm64/encoding.h"
#include "compiler/base/vector.h"
#include "compiler/target/sections.h"
#include "runtime/arch/frame_rules.h"

enum {
    MOST_VDSO_INSTRUCTIONS = 1 << 13,
    FEW_RULE_BYTES = 512, /* even a file built without rules has some, from the startup code */
    SIGNAL_RETURN_BYTES = 2 * INSTRUCTION_BYTES, /* "mov x8, #139; svc #0" */
};

static const struct frame_row row_at_entry = {.base = DWARF_STACK_POINTER};

struct path {
    uint64_t next;
    struct frame_row row;
};

struct code_walk {
    struct arena arena;
    struct cursor cursor;
    VECTOR(struct path) waiting;
    bool was_seen[MOST_VDSO_INSTRUCTIONS];
};

static void note_transfer(struct frame_row *row, const struct transfer *transfer, unsigned moved,
                          int64_t offset) {
    for (size_t i = 0; i < TRACKED_COUNT && !transfer->is_vector; i++)
        if (moved == tracked_column(row, i) && (transfer->is_load || row->saved[i].kind == SAVED_NOWHERE))
            row->saved[i] = (struct saved_register){
                .kind = transfer->is_load ? SAVED_NOWHERE : SAVED_IN_FRAME, .number = offset - row->offset};
}

/* Changes the row as the instruction changes the frame. Fails if it moves the stack pointer in another way.
 */
static bool follow_frame(const struct cursor *cursor, struct frame_row *row) {
    uint32_t instruction = instruction_after(cursor, 0);
    struct transfer transfer;
    int64_t added;
    if (rn(instruction) == SP_OR_ZERO && read_transfer(instruction, &transfer)) {
        note_transfer(row, &transfer, rd(instruction), transfer.offset);
        if (transfer.count == 2)
            note_transfer(row, &transfer, rt2(instruction), transfer.offset + transfer.size);
        row->offset -= transfer.base_change;
    } else if (rn(instruction) == SP_OR_ZERO && rd(instruction) == SP_OR_ZERO &&
               read_addition(instruction, &added)) {
        row->offset -= added;
    } else {
        uint64_t writes = usage_of(cursor).writes;
        return writes == ALL_HOLDERS || !(writes & HOLDER(DWARF_STACK_POINTER));
    }
    return true;
}

/* Gives each instruction that the function reaches its rule, and does the same for its callees. */
static void walk_function(struct code_walk *walk, uint64_t start, rule_taker *add, const void *context) {
    struct cursor *cursor = &walk->cursor;
    vector_push(&walk->arena, &walk->waiting, (struct path){start, row_at_entry});
    while (walk->waiting.count) {
        struct path path = walk->waiting.items[--walk->waiting.count];
        uint64_t index = (path.next - cursor->start) / INSTRUCTION_BYTES;
        cursor->next = path.next;
        if (index >= MOST_VDSO_INSTRUCTIONS || walk->was_seen[index] || !advance(cursor))
            continue;
        walk->was_seen[index] = true;
        add(context, cursor->address, cursor->next, rule_for_row(&path.row));
        if (!follow_frame(cursor, &path.row))
            continue;
        if (cursor->target)
            vector_push(&walk->arena, &walk->waiting,
                        (struct path){cursor->target, cursor->flow == FLOW_CALL ? row_at_entry : path.row});
        if (cursor->flow != FLOW_JUMP && cursor->flow != FLOW_RETURN && cursor->flow != FLOW_TRAP)
            vector_push(&walk->arena, &walk->waiting, (struct path){cursor->next, path.row});
    }
}

/* Only the vDSO exports names that start with "__kernel_". */
static void add_vdso_rules(Elf *elf, rule_taker *add, const void *context) {
    GElf_Shdr text, table;
    const Elf_Data *code = NULL;
    Elf_Data *symbols = elf_section(elf, ".dynsym", &table);
    struct code_walk walk = {0};
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, table.sh_link, symbol.st_name);
        if (!name || strncmp(name, "__kernel_", strlen("__kernel_")) != 0 ||
            (!code && !(code = elf_section(elf, ".text", &text))))
            continue;
        walk.cursor =
            (struct cursor){.bytes = code->d_buf, .start = text.sh_addr, .end = text.sh_addr + code->d_size};
        /* A return address is looked up as that of the instruction before it, so a nop comes first. */
        if (strcmp(name, "__kernel_rt_sigreturn") == 0)
            add(context, symbol.st_value - INSTRUCTION_BYTES, symbol.st_value + SIGNAL_RETURN_BYTES,
                rule_for_row(&(struct frame_row){.is_signal_frame = true}));
        else
            walk_function(&walk, symbol.st_value, add, context);
    }
    arena_free(&walk.arena);
}

/* A function that omits the frame pointer leaves its caller's in x29, so following x29 would silently skip
 * frames. In a file that has almost no rules, this marks such functions, so that a stack ends there as
 * broken. Their bounds are not known, so each is taken to reach from one saving of x30 to the next. */
static void mark_code_without_frame_pointers(Elf *elf, rule_taker *add, const void *context) {
    GElf_Shdr text, rules = {0};
    gelf_getshdr(section_named(elf, ".eh_frame"), &rules);
    if (!gelf_getshdr(section_named(elf, ".text"), &text) || section_named(elf, ".debug_frame") ||
        section_named(elf, ".go.buildinfo") || rules.sh_size > FEW_RULE_BYTES + text.sh_size / 64)
        return;
    struct bytes code = bytes_of(elf_section(elf, ".text", NULL));
    struct cursor cursor = {.bytes = code.next,
                            .start = text.sh_addr,
                            .end = text.sh_addr + (code.end - code.next),
                            .next = text.sh_addr};
    uint64_t start = 0; /* of a function that has not set a frame pointer so far */
    for (bool has_more = true; has_more;) {
        has_more = advance(&cursor);
        struct frame_row row = row_at_entry;
        bool saves_link = has_more && follow_frame(&cursor, &row) && row.saved[TRACKED_RETURN_ADDRESS].kind;
        if (start && (saves_link || !has_more))
            add(context, start, cursor.address, rule_for_row(&(struct frame_row){.base = UINT64_MAX}));
        uint32_t instruction = instruction_after(&cursor, 0);
        int64_t added;
        if (saves_link)
            start = cursor.next;
        else if (read_addition(instruction, &added) && rd(instruction) == DWARF_FRAME_POINTER &&
                 rn(instruction) == SP_OR_ZERO)
            start = 0;
    }
}

void add_missing_rules(Elf *elf, rule_taker *add, const void *context) {
    static const char *const stub_sections[] = {".plt", ".iplt"};
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
        if (gelf_getshdr(section_named(elf, stub_sections[i]), &header))
            add(context, header.sh_addr, header.sh_addr + header.sh_size, rule_for_row(&row_at_entry));
    if (!section_named(elf, ".data"))
        add_vdso_rules(elf, add, context);
    else
        mark_code_without_frame_pointers(elf, add, context);
}
