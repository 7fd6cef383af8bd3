#include "compiler/target/instructions.h"

#include "compiler/target/dwarf.h"
#include "compiler/target/go.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct cursor {
    const uint8_t *bytes;
    uint64_t start, end;
    uint64_t address, next; /* of the instruction last decoded, and of the one behind it */
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static struct cursor cursor_over(struct image *image, uint64_t start, uint64_t size) {
    return (struct cursor){
        .bytes = image_bytes(image, start, size), .start = start, .end = start + size, .next = start};
}

/* Fails at the end, and where the bytes are no instruction. */
static bool advance(struct cursor *cursor) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    cursor->address = cursor->next;
    if (!cursor->bytes || cursor->address >= cursor->end ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, cursor->bytes + (cursor->address - cursor->start),
                                           cursor->end - cursor->address, &cursor->instruction,
                                           cursor->operands)))
        return false;
    cursor->next += cursor->instruction.length;
    return true;
}

/* Where a direct jump goes, or where an indirect one finds that; 0 if it depends on a register. */
static uint64_t operand_address(const struct cursor *cursor) {
    ZyanU64 address = 0;
    ZydisCalcAbsoluteAddress(&cursor->instruction, cursor->operands, cursor->address, &address);
    return address;
}

static bool is_jump(const struct cursor *cursor) {
    return cursor->instruction.meta.category == ZYDIS_CATEGORY_COND_BR ||
           cursor->instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
}

bool starts_instruction(struct image *image, uint64_t address) {
    const struct code_symbol *function = function_holding(image, address);
    if (!function)
        return false;
    struct cursor cursor = cursor_over(image, function->address, function->size);
    while (cursor.next < address && advance(&cursor))
        continue;
    return cursor.next == address;
}

static bool has_opcode_of_jump(const ZydisDecodedInstruction *instruction) {
    static const uint8_t others[] = {0x90, 0xe8, 0xe9, 0xeb}; /* nop, call and jmp */
    return (instruction->opcode & 0xf0) == 0x70 || memchr(others, instruction->opcode, sizeof others);
}

bool can_probe_instruction(struct image *image, uint64_t address) {
    static const uint8_t refused_prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0xf0}; /* es, cs, ss, ds and lock */
    struct cursor cursor = cursor_over(image, address, ZYDIS_MAX_INSTRUCTION_LENGTH);
    if (!advance(&cursor))
        return true; /* the kernel may know it */
    const ZydisDecodedInstruction *instruction = &cursor.instruction;
    for (unsigned i = 0; i < instruction->raw.prefix_count; i++)
        if (memchr(refused_prefixes, instruction->raw.prefixes[i].value, sizeof refused_prefixes))
            return false;
    return instruction->mnemonic != ZYDIS_MNEMONIC_INT3 &&
           (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY || !has_opcode_of_jump(instruction));
}

/* Compilers use the red zone only in functions that make no calls. */
static bool may_use_red_zone(struct image *image, const struct code_symbol *function) {
    bool reaches_below = false;
    for (struct cursor cursor = cursor_over(image, function->address, function->size); advance(&cursor);) {
        if (cursor.instruction.mnemonic == ZYDIS_MNEMONIC_CALL)
            return false;
        for (unsigned i = 0; i < cursor.instruction.operand_count_visible; i++) {
            const ZydisDecodedOperand *operand = &cursor.operands[i];
            reaches_below |=
                operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.disp.value < 0 &&
                (operand->mem.base == ZYDIS_REGISTER_RSP || operand->mem.base == ZYDIS_REGISTER_RBP);
        }
    }
    return reaches_below;
}

bool probe_may_overwrite_stack(struct image *image, uint64_t address) {
    enum {
        CALL_BYTES = 5
    };
    struct cursor cursor = cursor_over(image, address, CALL_BYTES);
    if (!advance(&cursor) || cursor.instruction.mnemonic != ZYDIS_MNEMONIC_NOP || cursor.next != cursor.end)
        return false;
    const struct code_symbol *function = function_holding(image, address);
    return (!function || (function->address != address && may_use_red_zone(image, function))) &&
           target_symbols_named(image->target, "__x64_sys_uprobe").count;
}

bool runs_once_for_each_call(struct image *image, const struct code_symbol *function, uint64_t address) {
    struct cursor cursor = cursor_over(image, function->address, function->size);
    while (advance(&cursor))
        if ((is_jump(&cursor) || cursor.instruction.mnemonic == ZYDIS_MNEMONIC_RET) &&
            (cursor.address < address ||
             operand_address(&cursor) - function->address <= address - function->address))
            return false;
    return cursor.next == cursor.end;
}

/* A jump through a register is a switch or a tail call, and a tail call has given up the frame. Go makes
 * none. */
static bool may_be_tail_call(struct image *image, uint64_t address) {
    Dwarf_Addr bias;
    Dwarf_Frame *frame;
    Dwarf_Op *rule;
    size_t count;
    Dwarf_CFI *table = dwfl_module_eh_cfi(image->debug_info->module, &bias);
    if (is_go_code(image, address))
        return false;
    if (!table || dwarf_cfi_addrframe(table, address - bias, &frame) != 0)
        return true;
    bool has_frame = dwarf_frame_cfa(frame, &rule, &count) == 0 && count == 1 && rule->atom == DW_OP_bregx &&
                     rule->number2 > sizeof(uint64_t);
    free(frame);
    return !has_frame;
}

static bool holds(const struct code_symbol *code, uint64_t address) {
    return code && address - code->address < code->size;
}

/* GCC moves a function's unlikely paths, such as its catch clauses, to a symbol of their own. */
static const struct code_symbol *cold_part_of(struct image *image, const struct code_symbol *function) {
    struct target *target = image->target;
    struct dictionary *by_name =
        target_memory(target, arena_printf(target->arena, "cold %s", image->name), sizeof *by_name);
    if (!by_name->count) {
        code_symbol_list symbols = image_functions(image);
        dictionary_put(target->arena, by_name, "", image);
        vector_each (symbol, &symbols)
            if (strstr(symbol->name, ".cold"))
                dictionary_put(target->arena, by_name, symbol->name, symbol);
    }
    return dictionary_get(by_name, arena_printf(target->arena, "%s.cold", function->name));
}

struct function_exits find_exits(struct image *image, const struct code_symbol *function) {
    struct function_exits exits = {0};
    const struct code_symbol *parts[2] = {function, cold_part_of(image, function)};
    for (size_t i = 0; i < COUNT_OF(parts) && parts[i]; i++) {
        struct cursor cursor = cursor_over(image, parts[i]->address, parts[i]->size);
        while (advance(&cursor)) {
            uint64_t target = is_jump(&cursor) ? operand_address(&cursor) : function->address;
            if (cursor.instruction.mnemonic == ZYDIS_MNEMONIC_RET)
                vector_push(image->target->arena, &exits.returns, cursor.address);
            else if (is_jump(&cursor) && cursor.operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
                exits.may_leave_otherwise |= may_be_tail_call(image, cursor.address);
            else
                exits.may_leave_otherwise |= !holds(function, target) && !holds(parts[1], target);
        }
        exits.may_leave_otherwise |= cursor.next < cursor.end;
    }
    return exits;
}

/* The check compares the stack pointer, or r12 computed from it, with one of the goroutine's two guards. */
static bool is_guard_comparison(const struct cursor *cursor) {
    const ZydisDecodedOperand *left = &cursor->operands[0], *right = &cursor->operands[1];
    return cursor->instruction.mnemonic == ZYDIS_MNEMONIC_CMP && left->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           (left->reg.value == ZYDIS_REGISTER_RSP || left->reg.value == ZYDIS_REGISTER_R12) &&
           right->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (right->mem.disp.value == GO_FIRST_GUARD || right->mem.disp.value == GO_SECOND_GUARD);
}

uint64_t after_go_stack_check(struct image *image, const struct code_symbol *function) {
    enum {
        LONGEST_CHECK = 7
    };
    struct cursor cursor = cursor_over(image, function->address, function->size);
    for (int i = 0; i < LONGEST_CHECK && advance(&cursor); i++)
        if (is_guard_comparison(&cursor) && advance(&cursor) &&
            cursor.instruction.mnemonic == ZYDIS_MNEMONIC_JBE)
            return cursor.next;
    return function->address;
}

static const char *address_key(struct arena *arena, uint64_t address) {
    return arena_printf(arena, "%" PRIx64, address);
}

/* The symbols whose addresses the dynamic linker stores, by where it stores them. */
static struct dictionary read_imports(struct image *image) {
    static const char *const sections[] = {".rela.plt", ".rela.dyn"};
    struct arena *arena = image->target->arena;
    Elf *elf = image->executable->elf;
    struct dictionary imports = {0};
    GElf_Shdr symbols_header;
    Elf_Data *symbols = elf_section(elf, ".dynsym", &symbols_header);
    for (size_t i = 0; symbols && i < COUNT_OF(sections); i++) {
        Elf_Data *relocations = elf_section(elf, sections[i], NULL);
        GElf_Rela relocation;
        GElf_Sym symbol;
        for (int at = 0; gelf_getrela(relocations, at, &relocation); at++)
            if (gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol) && symbol.st_name)
                dictionary_put(arena, &imports, address_key(arena, relocation.r_offset),
                               elf_strptr(elf, symbols_header.sh_link, symbol.st_name));
    }
    return imports;
}

code_symbol_list image_linkage_stubs(struct image *image) {
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    struct arena *arena = image->target->arena;
    struct dictionary imports = read_imports(image);
    code_symbol_list stubs = {0};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        GElf_Shdr header;
        if (!elf_section(image->executable->elf, sections[i], &header))
            continue;
        for (struct cursor cursor = cursor_over(image, header.sh_addr, header.sh_size); advance(&cursor);) {
            const char *name = is_jump(&cursor) && cursor.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY
                                   ? dictionary_get(&imports, address_key(arena, operand_address(&cursor)))
                                   : NULL;
            if (name)
                vector_push(arena, &stubs, (struct code_symbol){.name = name, .address = cursor.address});
        }
    }
    return stubs;
}
