/* On x86-64 the linker describes the procedure linkage table, and the kernel its vDSO. What lacks rules is
 * V8's builtins, which are compiled into Node. They keep a frame pointer, but build a frame late or not at
 * all, and following the frame pointer before that would skip their caller. This gives rules to those parts.
 */
#include "compiler/arch/x86_64/encoding.h"
#include "compiler/base/vector.h"
#include "compiler/target/sections.h"
#include "runtime/arch/frame_rules.h"
#include "runtime/arch/unwind.h"

#include <dwarf.h>
#include <string.h>

enum {
    SMALLEST_V8_BYTES = 8 << 20,
    SMALLEST_BUILTINS_BYTES = 512 << 10,
    LARGEST_BUILTINS_BYTES = 16 << 20,
    BUILTIN_ALIGNMENT = 32,
    BREAKPOINT = 0xcc, /* pads the end of each builtin */
    ENCODED_SP = 4,
    ENCODED_BP = 5,
};

/* Where the return address is. */
struct position {
    enum {
        ON_STACK,    /* `number` bytes above the stack pointer */
        IN_REGISTER, /* with that number in the processor's numbering */
        MOVING,      /* the frame pointer is the caller's again, and a tail call is being prepared */
        IN_FRAME,
        LOST,
    } place;
    int64_t number;
};

struct code_walk {
    struct arena arena;
    struct cursor cursor;
    VECTOR(struct path {
        uint64_t next;
        struct position position;
    }) waiting[2];  /* without a frame, and with one */
    bool *was_seen; /* for each byte */
};

/* Returns the register that an instruction other than a push or a pop writes, if it is rsp or rbp. */
static int written_pointer(const struct encoding *encoding) {
    switch (full_opcode(encoding)) {
    case 0x03: /* add, sub, mov and lea to a register */
    case 0x2b:
    case 0x8b:
    case 0x8d:
        return (int)encoding->reg;
    case 0x81: /* arithmetic with a constant, of which the last only compares */
    case 0x83:
        return encoding->is_memory || opcode_extension(encoding) == 7 ? -1 : (int)encoding->rm;
    case 0x01:
    case 0x29:
    case 0x89:
        return encoding->is_memory ? -1 : (int)encoding->rm;
    default:
        return -1;
    }
}

static bool copies_register(const struct encoding *encoding, unsigned from, unsigned to) {
    return !encoding->is_memory &&
           ((full_opcode(encoding) == 0x89 && encoding->reg == from && encoding->rm == to) ||
            (full_opcode(encoding) == 0x8b && encoding->rm == from && encoding->reg == to));
}

static struct position after_instruction(struct position at, const struct encoding *encoding) {
    unsigned opcode = full_opcode(encoding), operand = opcode % 8 + (encoding->rex & REX_B ? 8 : 0);
    bool pushes_register = opcode / 8 == 0x50 / 8, pops_register = opcode / 8 == 0x58 / 8;
    if (at.place == MOVING)
        return at;
    if (at.place == IN_FRAME && opcode == 0x8b && encoding->reg == ENCODED_BP && encoding->is_memory &&
        encoding->base == RBP && !encoding->displacement)
        return (struct position){MOVING, 0};
    if (at.place == IN_FRAME)
        return (pops_register && operand == ENCODED_BP) || opcode == 0xc9 ? (struct position){ON_STACK, 0}
                                                                          : at;
    if (at.place == IN_REGISTER)
        return pushes_register && operand == at.number ? (struct position){ON_STACK, 0} : at;
    if (copies_register(encoding, ENCODED_SP, ENCODED_BP) ||
        copies_register(encoding, ENCODED_BP, ENCODED_SP))
        return (struct position){IN_FRAME, 0};
    if (pops_register && !at.number)
        return (struct position){IN_REGISTER, operand};
    if (pushes_register || opcode == 0x68 || opcode == 0x6a ||
        (opcode == 0xff && opcode_extension(encoding) == 6))
        at.number += sizeof(word);
    else if (pops_register || opcode == 0x8f)
        at.number -= sizeof(word);
    else if (written_pointer(encoding) == ENCODED_SP || written_pointer(encoding) == ENCODED_BP)
        at.place = LOST;
    return at.number < 0 ? (struct position){LOST, 0} : at;
}

/* Callers find their own frames by the frame pointer, so the rules need not restore the stack pointer
 * exactly. */
static word rule_for_position(struct position at) {
    if (at.place == MOVING)
        return (union unwind_rule){.method = UNWIND_UNKNOWN}.packed;
    if (at.place == IN_REGISTER)
        return (union unwind_rule){.method = UNWIND_IN_REGISTER,
                                   .base = UNWIND_SP,
                                   .extra = (int8_t)word_of_register(dwarf_number_of(at.number))}
            .packed;
    return (union unwind_rule){
        .method = UNWIND_PLAIN, .base = UNWIND_SP, .offset = (int32_t)(at.number + sizeof(word))}
        .packed;
}

/* The return address is back on top of the stack at a tail call's jump. That tells where it is before, unless
 * something is stored on the stack in between. */
static struct position during_tail_call(struct cursor cursor) {
    const int most_instructions = 16;
    struct position at = {ON_STACK, 0};
    struct encoding encoding;
    for (int count = 0; count < most_instructions && read_encoding(&cursor, &encoding); count++) {
        unsigned opcode = full_opcode(&encoding);
        if (cursor.flow == FLOW_JUMP)
            return at;
        if ((opcode == 0x83 || opcode == 0x81) && written_pointer(&encoding) == ENCODED_SP &&
            !opcode_extension(&encoding))
            at.number += encoding.immediate;
        else if (after_instruction((struct position){ON_STACK, 0}, &encoding).place != ON_STACK ||
                 after_instruction((struct position){ON_STACK, 0}, &encoding).number ||
                 (opcode == 0x89 && encoding.is_memory && encoding.base == RSP))
            break;
        if (!advance(&cursor))
            break;
    }
    return (struct position){MOVING, 0};
}

static bool may_start_builtin(const struct cursor *cursor, uint64_t address) {
    return address % BUILTIN_ALIGNMENT == 0 && address > cursor->start && address < cursor->end &&
           cursor->bytes[address - cursor->start - 1] == BREAKPOINT &&
           cursor->bytes[address - cursor->start] != BREAKPOINT;
}

static void add_path(struct code_walk *walk, uint64_t next, struct position position) {
    vector_push(&walk->arena, &walk->waiting[position.place == IN_FRAME], (struct path){next, position});
}

/* Paths without a frame come first. A path with one may seem to run on into them, after a call that throws.
 */
static bool take_path(struct code_walk *walk, struct path *path) {
    __typeof__(*walk->waiting) *list = &walk->waiting[!walk->waiting[0].count];
    if (!list->count)
        return false;
    *path = list->items[--list->count];
    return true;
}

/* A call gets no rule, so a wrong guess of where a builtin starts can affect only an innermost frame. */
static void walk_builtin(struct code_walk *walk, uint64_t start, rule_taker *add, const void *context) {
    struct cursor *cursor = &walk->cursor;
    add_path(walk, start, (struct position){ON_STACK, 0});
    for (struct path path; take_path(walk, &path);) {
        struct encoding encoding;
        cursor->next = path.next;
        if (path.next < start || path.next >= cursor->end || walk->was_seen[path.next - cursor->start] ||
            !advance(cursor) || !read_encoding(cursor, &encoding))
            continue;
        walk->was_seen[path.next - cursor->start] = true;
        struct position here = path.position.place == MOVING ? during_tail_call(*cursor) : path.position;
        if (here.place < IN_FRAME && cursor->flow != FLOW_CALL)
            add(context, cursor->address, cursor->next, rule_for_position(here));
        if (path.position.place != LOST)
            path.position = after_instruction(path.position, &encoding);
        /* A builtin that this one jumps to is walked from its own start. */
        if (cursor->target && is_jump(cursor) &&
            (path.position.place == IN_FRAME || !may_start_builtin(cursor, cursor->target)))
            add_path(walk, cursor->target, path.position);
        if (cursor->flow != FLOW_JUMP && cursor->flow != FLOW_RETURN && cursor->flow != FLOW_TRAP)
            add_path(walk, cursor->next, path.position);
    }
}

static bool exports_v8(Elf *elf) {
    static const char name[] = "_ZN2v87Isolate10GetCurrentEv";
    const Elf_Data *names = elf_section(elf, ".dynstr", NULL);
    return names && names->d_buf && memmem(names->d_buf, names->d_size, name, sizeof name);
}

/* A distribution strips the builtins' symbols. But they are by far the longest stretch of code in which no
 * function starts according to .eh_frame_hdr, a sorted table of addresses relative to itself. */
static void find_builtins(Elf *elf, uint64_t *start, uint64_t *end) {
    const unsigned header_bytes = 12, table_encoding_at = 3;
    GElf_Shdr header;
    struct bytes table = bytes_of(elf_section(elf, ".eh_frame_hdr", &header));
    if (table.end - table.next < header_bytes ||
        table.next[table_encoding_at] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    table = bytes_from(table, header_bytes);
    for (uint64_t last = 0; table.next < table.end;) {
        uint64_t address = header.sh_addr + (int32_t)take_fixed(&table, 2 * sizeof(int32_t));
        if (last && address - last > *end - *start && address - last < LARGEST_BUILTINS_BYTES) {
            *start = last;
            *end = address;
        }
        last = address;
    }
}

void add_missing_rules(Elf *elf, rule_taker *add, const void *context) {
    GElf_Shdr text;
    uint64_t start = 0, end = 0;
    if (!gelf_getshdr(section_named(elf, ".text"), &text) || text.sh_size < SMALLEST_V8_BYTES ||
        gelf_getclass(elf) != ELFCLASS64 || !exports_v8(elf))
        return;
    find_builtins(elf, &start, &end);
    if (end - start < SMALLEST_BUILTINS_BYTES || start < text.sh_addr || end > text.sh_addr + text.sh_size)
        return;
    const Elf_Data *code = elf_getdata_rawchunk(elf, (int64_t)(text.sh_offset + (start - text.sh_addr)),
                                                end - start, ELF_T_BYTE);
    struct code_walk walk = {.cursor = {.bytes = code ? code->d_buf : NULL, .start = start, .end = end}};
    walk.was_seen = arena_array(&walk.arena, bool, end - start);
    for (uint64_t at = (start + BUILTIN_ALIGNMENT) & -BUILTIN_ALIGNMENT; code && at < end;
         at += BUILTIN_ALIGNMENT)
        if (may_start_builtin(&walk.cursor, at))
            walk_builtin(&walk, at, add, context);
    arena_free(&walk.arena);
}
