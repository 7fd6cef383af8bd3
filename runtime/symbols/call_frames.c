/* Turns .eh_frame and .debug_frame into unwind rules.
 *
 * libdw splits the sections into entries (CIEs and FDEs). Its own interpreter answers for one address at a
 * time, starting again from the function's start. The interpreter here runs each entry once, and keeps only
 * what unwinding needs. */
#include "compiler/abi/unwind.h"
#include "runtime/arch/frame_rules.h"
#include "runtime/arch/unwind.h"
#include "runtime/symbols/table_readers.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    MOST_REMEMBERED_STATES = 16,
    ENTRY_STUB_BYTES = 128,
    RANK_OF_GUESS = 2,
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
    word location, end;
    word lead; /* how many bytes before `location` the present row starts */
    struct frame_row state, initial, remembered[MOST_REMEMBERED_STATES];
    unsigned depth;
};

static bool is_32bit(const struct frame_section *section) {
    return section->file->header.e_ident[EI_CLASS] == ELFCLASS32;
}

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
    case DW_EH_PE_absptr:
        return base + take_fixed(bytes, is_32bit(section) ? 4 : 8);
    default:
        return base + take_fixed(bytes, 8);
    }
}

static void set_base(struct frame_row *row, word column) {
    row->base = column;
    row->expression = (struct bytes){0};
}

static void set_column(struct frame_row *row, word column, struct saved_register saved) {
    for (size_t i = 0; i < TRACKED_COUNT; i++)
        if (column == tracked_column(row, i))
            row->saved[i] = saved;
}

static void save_column(struct machine *machine, word column, word factor) {
    int64_t offset = (int64_t)(factor * machine->common.data_alignment_factor);
    set_column(&machine->state, column, (struct saved_register){.kind = SAVED_IN_FRAME, .number = offset});
}

static void restore_column(struct machine *machine, word column) {
    for (size_t i = 0; i < TRACKED_COUNT; i++)
        if (column == tracked_column(&machine->state, i))
            machine->state.saved[i] = machine->initial.saved[i];
}

/* Ends the present row. */
static void advance_to(struct machine *machine, word location) {
    add_address_range(machine->section->file, machine->location - machine->lead,
                      location < machine->end ? location : machine->end, rule_for_row(&machine->state),
                      !machine->section->is_eh_frame);
    machine->location = location;
    machine->lead = 0;
}

static void advance_by(struct machine *machine, word units) {
    advance_to(machine, machine->location + units * machine->common.code_alignment_factor);
}

/* Runs an instruction whose first operand is a register's column. Returns false for any other instruction. */
static bool run_column_instruction(struct machine *machine, uint8_t opcode, struct bytes *code) {
    struct frame_row *state = &machine->state;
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
        set_column(
            state, column,
            (struct saved_register){.kind = opcode == DW_CFA_undefined ? SAVED_AS_UNDEFINED : SAVED_NOWHERE});
        return true;
    case DW_CFA_register:
        set_column(state, column,
                   (struct saved_register){.kind = SAVED_IN_REGISTER,
                                           .number = (int64_t)take_variable(code, false)});
        return true;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        set_column(
            state, column,
            (struct saved_register){.kind = opcode == DW_CFA_expression ? SAVED_AT_EXPRESSION : SAVED_SOMEHOW,
                                    .expression = take_block(code)});
        return true;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        take_variable(code, false);
        set_column(state, column, (struct saved_register){.kind = SAVED_SOMEHOW});
        return true;
    case DW_CFA_def_cfa:
        state->offset = (int64_t)take_variable(code, false);
        set_base(state, column);
        return true;
    case DW_CFA_def_cfa_sf:
        state->offset = (int64_t)(take_variable(code, true) * machine->common.data_alignment_factor);
        set_base(state, column);
        return true;
    case DW_CFA_def_cfa_register:
        set_base(state, column);
        return true;
    default:
        return false;
    }
}

/* Returns false for an unknown instruction. */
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
        machine->state.offset = (int64_t)take_variable(code, false);
        return true;
    case DW_CFA_def_cfa_offset_sf:
        machine->state.offset = (int64_t)(take_variable(code, true) * machine->common.data_alignment_factor);
        return true;
    case DW_CFA_def_cfa_expression:
        machine->state.expression = take_block(code);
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
    case DW_CFA_AARCH64_negate_ra_state: /* return addresses are stripped whether they are signed or not */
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
            machine->state.saved[TRACKED_RETURN_ADDRESS].kind = SAVED_SOMEHOW;
            return;
        }
}

static int next_entry(const struct frame_section *section, Dwarf_Off at, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry) {
    return dwarf_next_cfi(section->file->header.e_ident, section->data, section->is_eh_frame, at, next,
                          entry);
}

/* Loads the CIE at `offset`, and sets the machine up for the functions that share it. */
static bool load_common_entry(struct machine *machine, const struct frame_section *section,
                              Dwarf_Off offset) {
    Dwarf_CFI_Entry entry;
    if (offset >= section->data->d_size || next_entry(section, offset, &offset, &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry))
        return false;
    *machine = (struct machine){.section = section,
                                .common = entry.cie,
                                .state = {.base = UINT64_MAX, .is_32bit = is_32bit(section)}};
    /* Assembly that moves its return address to another register may name that as the column. */
    if (entry.cie.return_address_register != tracked_column(&machine->state, TRACKED_RETURN_ADDRESS))
        machine->state.saved[TRACKED_RETURN_ADDRESS] = (struct saved_register){
            .kind = SAVED_IN_REGISTER, .number = (int64_t)entry.cie.return_address_register};
    struct bytes data = {entry.cie.augmentation_data, entry.cie.initial_instructions};
    for (const char *letter = entry.cie.augmentation; *letter && data.next; letter++) {
        if (*letter == 'R')
            machine->address_encoding = take_fixed(&data, 1);
        else if (*letter == 'L')
            take_fixed(&data, 1);
        else if (*letter == 'P')
            take_address(section, &data, take_fixed(&data, 1));
        machine->state.is_signal_frame |= *letter == 'S';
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
    /* A return address is looked up as that of the byte before it. A signal handler returns to a function's
     * first instruction, and newer kernels leave the byte before that out of the 32-bit vDSO's rules. */
    machine->lead = machine->state.is_signal_frame && machine->state.is_32bit;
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

/* For a Go release whose runtime table cannot be read. Go's .debug_frame describes the outermost functions of
 * its stacks as if they had callers, so this marks them as outermost. */
static void add_go_roots(const struct elf_file *file) {
    static const char *const roots[] = {"runtime.goexit.abi0", "runtime.mstart.abi0", "runtime.goexit",
                                        "runtime.mstart"};
    GElf_Sym symbol;
    for (size_t i = 0; i < COUNT_OF(roots) && section_named(file->elf, ".go.buildinfo"); i++)
        if (find_symbol(file->elf, ".symtab", roots[i], &symbol))
            add_address_range(file, symbol.st_value, symbol.st_value + symbol.st_size,
                              (union unwind_rule){.method = UNWIND_OUTERMOST}.packed, 0);
}

static void add_guess(const void *file, word start, word end, word rule) {
    add_address_range(file, start, end, rule, RANK_OF_GUESS);
}

static bool has_rule_at_entry(const struct elf_file *file) {
    vector_each (segment, &file->segments) {
        word offset = file->header.e_entry - segment->p_vaddr;
        vector_each (range, &file->builder->ranges)
            if (offset < segment->p_filesz &&
                offset + segment->p_offset - range->start < range->end - range->start)
                return true;
    }
    return false;
}

void read_call_frames(const struct elf_file *file) {
    read_section(file, ".eh_frame", true);
    if (!read_go_frames(file)) {
        add_go_roots(file);
        read_section(file, ".debug_frame", false);
    }
    add_missing_rules(file->elf, add_guess, file);
    /* The dynamic loader does not describe its first instructions. Nor do programs that were linked against
     * an old glibc in order to run anywhere, such as conda's. */
    if (file->header.e_entry && file->builder->ranges.count && section_named(file->elf, ".dynamic") &&
        (section_named(file->elf, ".interp") ? !has_rule_at_entry(file)
                                             : !section_named(file->elf, ".init_array")))
        add_address_range(file, file->header.e_entry, file->header.e_entry + ENTRY_STUB_BYTES,
                          (union unwind_rule){.method = UNWIND_OUTERMOST}.packed, RANK_OF_GUESS);
}
