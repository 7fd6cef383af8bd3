#include "compiler/target/instructions.h"

#include "compiler/arch/idioms.h"
#include "compiler/target/dwarf.h"
#include "compiler/target/go.h"

#include <stdlib.h>
#include <string.h>

const char *read_function_code(struct image *image, struct function_code *code) {
    if (!image->is_user_space)
        return read_kernel_code(image, code);
    code->bytes = image_bytes(image, code->address, code->size);
    return code->bytes && code->size ? NULL : "the file does not hold its code";
}

struct cursor cursor_over(struct image *image, uint64_t start, uint64_t size) {
    return (struct cursor){
        .bytes = image_bytes(image, start, size), .start = start, .end = start + size, .next = start};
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

/* Decodes the instruction at the address. The cursor covers the whole function, if that is known. */
static bool decode_at(struct image *image, uint64_t address, struct cursor *cursor, bool *is_in_function) {
    enum {
        ROOM_FOR_INSTRUCTION = 16
    };
    const struct code_symbol *function = function_holding(image, address);
    *is_in_function = function && function->size;
    *cursor = *is_in_function ? cursor_over(image, function->address, function->size)
                              : cursor_over(image, address, ROOM_FOR_INSTRUCTION);
    cursor->next = address;
    return advance(cursor);
}

/* An instruction that cannot be decoded here is allowed, since the kernel may know it. */
bool can_probe_instruction(struct image *image, uint64_t address) {
    struct cursor cursor;
    bool is_in_function;
    return !decode_at(image, address, &cursor, &is_in_function) || suits_uprobe(&cursor);
}

uint64_t probeable_entry(struct image *image, uint64_t start) {
    enum {
        SIZE_WITHOUT_SYMBOL = 2048 /* generous for the string functions of a stripped C library */
    };
    struct cursor cursor;
    bool is_in_function;
    if (!decode_at(image, start, &cursor, &is_in_function) || !is_broadcast(&cursor))
        return start;
    uint64_t second = cursor.next;
    if (!is_in_function)
        cursor = cursor_over(image, start, SIZE_WITHOUT_SYMBOL);
    while (advance(&cursor))
        if (is_jump(&cursor) && cursor.target == second)
            return start;
    return cursor.next > second ? second : start;
}

bool probe_may_overwrite_stack(struct image *image, uint64_t address) {
    struct cursor cursor;
    bool is_in_function;
    return decode_at(image, address, &cursor, &is_in_function) &&
           uprobe_call_overwrites_stack(&cursor, is_in_function) &&
           target_symbols_named(image->target, SYSCALL_SYMBOL_PREFIX "sys_uprobe").count;
}

bool runs_once_for_each_call(struct image *image, const struct code_symbol *function, uint64_t address) {
    struct cursor cursor = cursor_over(image, function->address, function->size);
    while (advance(&cursor))
        if ((is_jump(&cursor) || cursor.flow == FLOW_RETURN) &&
            (cursor.address < address || cursor.target - function->address <= address - function->address))
            return false;
    return cursor.next == cursor.end;
}

/* Whether a jump through a register may be a tail call rather than a switch. Before a tail call, the function
 * has released its frame. Go makes no such tail calls. */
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
                     rule->number2 > CALL_PUSHED_BYTES;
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
            uint64_t target = is_jump(&cursor) ? cursor.target : function->address;
            if (cursor.flow == FLOW_RETURN)
                vector_push(image->target->arena, &exits.returns, cursor.address);
            else if (is_jump(&cursor) && !cursor.target)
                exits.may_leave_otherwise |= may_be_tail_call(image, cursor.address);
            else
                exits.may_leave_otherwise |= !holds(function, target) && !holds(parts[1], target);
        }
        exits.may_leave_otherwise |= cursor.next < cursor.end;
    }
    return exits;
}

uint64_t after_go_stack_check(struct image *image, const struct code_symbol *function) {
    enum {
        LONGEST_CHECK = 7
    };
    struct cursor cursor = cursor_over(image, function->address, function->size);
    for (int i = 0; i < LONGEST_CHECK && advance(&cursor); i++)
        if (end_of_go_stack_check(&cursor))
            return end_of_go_stack_check(&cursor);
    return function->address;
}

/* Returns the names of imported symbols, by the address at which the dynamic linker stores their values. */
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
            uint64_t pointer = pointer_of_linkage_stub(&cursor);
            const char *name = pointer ? dictionary_get(&imports, address_key(arena, pointer)) : NULL;
            if (name)
                vector_push(arena, &stubs, (struct code_symbol){.name = name, .address = cursor.address});
        }
    }
    return stubs;
}
