/* Turns .eh_frame and .debug_frame into unwind rules.
 *
 * libdw splits the sections into entries. Its interpreter answers for one address at a time, from the start
 * of the function, so this one runs each entry once and keeps only what unwinding needs. */
#include "compiler/abi/unwind.h"
#include "runtime/symbols/table_readers.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

/* DWARF's numbers. */
enum {
    COLUMN_BX = 3,
    COLUMN_BP = 6,
    COLUMN_RETURN = 16,
};

enum {
    MOST_REMEMBERED_STATES = 16,
    ENTRY_STUB_BYTES = 128,
    RANK_OF_GUESS = 2,
};

struct frame_state {
    union unwind_rule frame; /* without what the return address's rule decides */
    enum unwind_method return_method;
    int8_t return_register;
};

struct frame_section {
    const struct elf_file *file;
    Elf_Data *data;
    word address;
    bool is_eh_frame;
};

struct machine {
    const struct frame_section *section;
    Dwarf_CIE common;
    uint8_t address_encoding;
    bool is_signal_frame;
    word location, end;
    struct frame_state state, initial, remembered[MOST_REMEMBERED_STATES];
    unsigned depth;
};

static word take_address(const struct frame_section *section, struct bytes *bytes, uint8_t encoding) {
    word base = (encoding & 0x70) == DW_EH_PE_pcrel
                    ? section->address + (bytes->next - (const uint8_t *)section->data->d_buf)
                    : 0;
    switch (encoding & 0x0f) {
    case DW_EH_PE_uleb128:
    case DW_EH_PE_sleb128:
        return base + take_variable(bytes, encoding & DW_EH_PE_signed);
    case DW_EH_PE_udata2:
        return base + take_fixed(bytes, 2);
    case DW_EH_PE_sdata2:
        return base + (int16_t)take_fixed(bytes, 2);
    case DW_EH_PE_udata4:
        return base + take_fixed(bytes, 4);
    case DW_EH_PE_sdata4:
        return base + (int32_t)take_fixed(bytes, 4);
    default:
        return base + take_fixed(bytes, 8);
    }
}

/* Returns its index in struct pt_regs, or -1. */
static int register_index(word column) {
    static const uint8_t indexes[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
    return column < COUNT_OF(indexes) ? indexes[column] : -1;
}

static void set_base(union unwind_rule *rule, word column) {
    rule->method = register_index(column) < 0 ? UNWIND_UNKNOWN : UNWIND_PLAIN;
    rule->base = register_index(column);
    rule->extra = 0;
}

/* Knows the expressions that gcc, the linker and OpenSSL write. */
static void set_base_expression(union unwind_rule *rule, struct bytes code) {
    static const uint8_t plt[] = {DW_OP_breg7, 8,        DW_OP_breg16, 0,         DW_OP_lit15, DW_OP_and,
                                  DW_OP_lit11, DW_OP_ge, DW_OP_lit3,   DW_OP_shl, DW_OP_plus};
    bool is_plt = code.end - code.next == sizeof plt && memcmp(code.next, plt, sizeof plt) == 0;
    set_base(rule, take_fixed(&code, 1) - DW_OP_breg0);
    rule->offset = (int32_t)take_variable(&code, true);
    if (is_plt)
        rule->method = UNWIND_PLT;
    if (is_plt || code.next == code.end || rule->method == UNWIND_UNKNOWN)
        return;
    bool is_known = take_fixed(&code, 1) == DW_OP_deref;
    if (code.next < code.end) {
        is_known &= take_fixed(&code, 1) == DW_OP_plus_uconst;
        word added = take_variable(&code, false);
        is_known &= added % sizeof(word) == 0 && added / sizeof(word) <= INT8_MAX && code.next == code.end;
        rule->extra = (int8_t)(added / sizeof(word));
    }
    rule->method = is_known ? UNWIND_INDIRECT : UNWIND_UNKNOWN;
}

/* `words` is as in union unwind_rule, and `return_method` applies if the column is the return address's. */
static void set_column(struct frame_state *state, word column, int8_t words,
                       enum unwind_method return_method) {
    if (column == COLUMN_BP)
        state->frame.saved_bp = words;
    else if (column == COLUMN_BX)
        state->frame.saved_bx = words;
    else if (column == COLUMN_RETURN)
        state->return_method = return_method;
}

static void save_column(struct machine *machine, word column, word factor) {
    int64_t offset = (int64_t)(factor * machine->common.data_alignment_factor);
    int64_t words = offset / (int64_t)sizeof(word);
    set_column(&machine->state, column, (int8_t)(words >= INT8_MIN && words < SAVED_AT_BP ? words : 0),
               words == -1 ? UNWIND_PLAIN : UNWIND_UNKNOWN);
}

static void restore_column(struct machine *machine, word column) {
    const struct frame_state *initial = &machine->initial;
    set_column(&machine->state, column,
               (int8_t)(column == COLUMN_BP ? initial->frame.saved_bp : initial->frame.saved_bx),
               initial->return_method);
}

/* Ends the present row. */
static void advance_to(struct machine *machine, word location) {
    union unwind_rule rule = machine->state.frame;
    if (machine->is_signal_frame) {
        rule = (union unwind_rule){.method = UNWIND_SIGNAL};
    } else if (machine->state.return_method != UNWIND_PLAIN) {
        bool conflicts = machine->state.return_method == UNWIND_IN_REGISTER && rule.method != UNWIND_PLAIN;
        rule.method = conflicts ? UNWIND_UNKNOWN : machine->state.return_method;
        rule.extra = machine->state.return_register;
    }
    add_address_range(machine->section->file, machine->location,
                      location < machine->end ? location : machine->end, rule.packed,
                      !machine->section->is_eh_frame);
    machine->location = location;
}

static void advance_by(struct machine *machine, word units) {
    advance_to(machine, machine->location + units * machine->common.code_alignment_factor);
}

/* The instructions that start with a column. Returns false for any other. */
static bool run_column_instruction(struct machine *machine, uint8_t opcode, struct bytes *code) {
    struct frame_state *state = &machine->state;
    word column = take_variable(code, false);
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        save_column(machine, column, take_variable(code, opcode == DW_CFA_offset_extended_sf));
        return true;
    case DW_CFA_restore_extended:
        restore_column(machine, column);
        return true;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        set_column(state, column, 0, opcode == DW_CFA_undefined ? UNWIND_OUTERMOST : UNWIND_UNKNOWN);
        return true;
    case DW_CFA_register: {
        int holder = register_index(take_variable(code, false));
        set_column(state, column, 0, holder < 0 ? UNWIND_UNKNOWN : UNWIND_IN_REGISTER);
        if (column == COLUMN_RETURN)
            state->return_register = (int8_t)holder;
        return true;
    }
    case DW_CFA_expression:
    case DW_CFA_val_expression: {
        struct bytes block = take_block(code);
        bool is_at_bp = opcode == DW_CFA_expression && column == COLUMN_BP && block.end - block.next == 2 &&
                        take_fixed(&block, 2) == DW_OP_breg6;
        set_column(state, column, is_at_bp ? SAVED_AT_BP : 0, UNWIND_UNKNOWN);
        return true;
    }
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        take_variable(code, false);
        set_column(state, column, 0, UNWIND_UNKNOWN);
        return true;
    case DW_CFA_def_cfa:
        state->frame.offset = (int32_t)take_variable(code, false);
        set_base(&state->frame, column);
        return true;
    case DW_CFA_def_cfa_sf:
        state->frame.offset = (int32_t)(take_variable(code, true) * machine->common.data_alignment_factor);
        set_base(&state->frame, column);
        return true;
    case DW_CFA_def_cfa_register:
        set_base(&state->frame, column);
        return true;
    default:
        return false;
    }
}

/* Returns false if it is not understood. */
static bool run_instruction(struct machine *machine, struct bytes *code) {
    uint8_t opcode = take_fixed(code, 1);
    word operand = opcode & 0x3f;
    switch (opcode & 0xc0 ? opcode & 0xc0 : opcode) {
    case DW_CFA_advance_loc:
        advance_by(machine, operand);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance_by(machine, take_fixed(code, 1 << (opcode - DW_CFA_advance_loc1)));
        return true;
    case DW_CFA_set_loc:
        advance_to(machine, take_address(machine->section, code, machine->address_encoding));
        return true;
    case DW_CFA_offset:
        save_column(machine, operand, take_variable(code, false));
        return true;
    case DW_CFA_restore:
        restore_column(machine, operand);
        return true;
    case DW_CFA_def_cfa_offset:
        machine->state.frame.offset = (int32_t)take_variable(code, false);
        return true;
    case DW_CFA_def_cfa_offset_sf:
        machine->state.frame.offset =
            (int32_t)(take_variable(code, true) * machine->common.data_alignment_factor);
        return true;
    case DW_CFA_def_cfa_expression:
        set_base_expression(&machine->state.frame, take_block(code));
        return true;
    case DW_CFA_remember_state:
        if (machine->depth == MOST_REMEMBERED_STATES)
            return false;
        machine->remembered[machine->depth++] = machine->state;
        return true;
    case DW_CFA_restore_state:
        if (!machine->depth)
            return false;
        machine->state = machine->remembered[--machine->depth];
        return true;
    case DW_CFA_GNU_args_size:
        take_variable(code, false);
        return true;
    default:
        return opcode == DW_CFA_nop || run_column_instruction(machine, opcode, code);
    }
}

static void run_instructions(struct machine *machine, struct bytes code) {
    while (code.next < code.end)
        if (!run_instruction(machine, &code)) {
            machine->state.return_method = UNWIND_UNKNOWN;
            return;
        }
}

static int next_entry(const struct frame_section *section, Dwarf_Off at, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry) {
    return dwarf_next_cfi(section->file->header.e_ident, section->data, section->is_eh_frame, at, next,
                          entry);
}

/* Sets the machine up for the functions that share the entry at that offset. */
static bool load_common_entry(struct machine *machine, const struct frame_section *section,
                              Dwarf_Off offset) {
    Dwarf_CFI_Entry entry;
    if (offset >= section->data->d_size || next_entry(section, offset, &offset, &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry))
        return false;
    *machine =
        (struct machine){.section = section, .common = entry.cie, .state.frame.method = UNWIND_UNKNOWN};
    machine->state.return_method = UNWIND_UNKNOWN;
    struct bytes data = {entry.cie.augmentation_data, entry.cie.initial_instructions};
    for (const char *letter = entry.cie.augmentation; *letter && data.next; letter++) {
        if (*letter == 'R')
            machine->address_encoding = take_fixed(&data, 1);
        else if (*letter == 'L')
            take_fixed(&data, 1);
        else if (*letter == 'P')
            take_address(section, &data, take_fixed(&data, 1));
        machine->is_signal_frame |= *letter == 'S';
    }
    run_instructions(machine,
                     (struct bytes){entry.cie.initial_instructions, entry.cie.initial_instructions_end});
    machine->initial = machine->state;
    return true;
}

static void run_function(struct machine *machine, const Dwarf_FDE *function) {
    struct bytes code = {function->start, function->end};
    machine->location = take_address(machine->section, &code, machine->address_encoding);
    machine->end =
        machine->location + take_address(machine->section, &code, machine->address_encoding & 0x0f);
    if (machine->common.augmentation[0] == 'z')
        take_block(&code);
    machine->state = machine->initial;
    machine->depth = 0;
    run_instructions(machine, code);
    advance_to(machine, machine->end);
}

static void read_section(const struct elf_file *file, const char *name, bool is_eh_frame) {
    Elf_Scn *found = section_named(file->elf, name);
    GElf_Shdr header;
    if (!gelf_getshdr(found, &header) || !decompress_section(file->builder->arena, found))
        return;
    struct frame_section section = {file, elf_getdata(found, NULL), header.sh_addr, is_eh_frame};
    if (!section.data || !section.data->d_buf)
        return;

    struct machine machine = {0};
    Dwarf_Off loaded = 0;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next = 0; next_entry(&section, at, &next, &entry) == 0 && next > at; at = next) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        if (!machine.section || entry.fde.CIE_pointer != loaded) {
            if (!load_common_entry(&machine, &section, entry.fde.CIE_pointer))
                continue;
            loaded = entry.fde.CIE_pointer;
        }
        run_function(&machine, &entry.fde);
    }
}

/* For a release whose table is not known. Go describes the functions at the bottom of its stacks as if they
 * had callers. */
static void add_go_roots(const struct elf_file *file) {
    static const char *const roots[] = {"runtime.goexit.abi0", "runtime.mstart.abi0"};
    GElf_Sym symbol;
    for (size_t i = 0; i < COUNT_OF(roots) && section_named(file->elf, ".go.buildinfo"); i++)
        if (find_symbol(file->elf, ".symtab", roots[i], &symbol))
            add_address_range(file, symbol.st_value, symbol.st_value + symbol.st_size,
                              (union unwind_rule){.method = UNWIND_OUTERMOST}.packed, 0);
}

void read_call_frames(const struct elf_file *file) {
    read_section(file, ".eh_frame", true);
    if (!read_go_frames(file)) {
        add_go_roots(file);
        read_section(file, ".debug_frame", false);
    }
    /* The dynamic loader does not describe its first instructions. */
    if (file->header.e_entry && file->builder->ranges.count && section_named(file->elf, ".dynamic") &&
        !section_named(file->elf, ".interp") && !section_named(file->elf, ".init_array"))
        add_address_range(file, file->header.e_entry, file->header.e_entry + ENTRY_STUB_BYTES,
                          (union unwind_rule){.method = UNWIND_OUTERMOST}.packed, RANK_OF_GUESS);
}
