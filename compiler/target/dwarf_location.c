/* Turns a DWARF location into a script expression. A location is a program for a stack machine, which this
 * file runs with script text on the stack instead of numbers. */
#include "compiler/target/architecture.h"
#include "compiler/target/dwarf.h"
#include "compiler/target/executable.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define OPTIMIZED_OUT "the compiler has optimized it away here"

enum {
    STACK_SIZE = 32,
    MOST_PIECES = 64,
    LONGEST_TEXT = 4096,
    DEEPEST_BASE = 3 /* a variable, its frame base, and the call frame */
};

struct machine {
    const struct program_point *point;
    struct arena *arena;
    Dwarf_Attribute *attribute; /* the one that holds the operations, or NULL */
    unsigned nesting;
    const char *stack[STACK_SIZE];
    size_t depth;
    bool is_value;    /* the top of the stack is the variable's value, and not its address */
    bool is_unsigned; /* some value has been given an unsigned type */
    const char *why;  /* set once it has failed */
};

static void run(struct machine *machine, Dwarf_Op *operations, size_t count);

static const char *fail(struct machine *machine, const char *why) {
    if (!machine->why)
        machine->why = why;
    return "0";
}

static const char *too_complex(struct machine *machine) {
    return fail(machine, "tapster cannot follow DWARF's description of where it is");
}

static const char *peek(struct machine *machine, size_t below) {
    return below < machine->depth ? machine->stack[machine->depth - 1 - below] : too_complex(machine);
}

static const char *pop(struct machine *machine) {
    const char *top = peek(machine, 0);
    machine->depth -= machine->depth > 0;
    return top;
}

static void push(struct machine *machine, const char *text) {
    if (machine->depth == STACK_SIZE || strlen(text) > LONGEST_TEXT)
        too_complex(machine);
    else
        machine->stack[machine->depth++] = text;
}

static const char *constant(struct arena *arena, uint64_t number) {
    return arena_printf(arena, "%#" PRIx64, number);
}

static const char *plus(struct machine *machine, const char *text, uint64_t offset) {
    return offset ? arena_printf(machine->arena, "(%s + %#" PRIx64 ")", text, offset) : text;
}

const char *address_expression(struct image *image, Dwarf_Addr address) {
    const struct debug_info *info = image->debug_info;
    const char *text =
        constant(image->target->arena, address + (address >= info->lowest_shifted ? info->shift : 0));
    return image->load_bias ? arena_printf(image->target->arena, "(%s + %s)", image->load_bias, text) : text;
}

/* libdwfl leaves a section at 0 if the kernel does not show where it put it. */
static const char *static_address(struct machine *machine, Dwarf_Addr address) {
    struct image *image = machine->point->image;
    return image->is_module && (int64_t)address >= 0
               ? fail(machine,
                      "the kernel has dropped that part of the module, or does not show where it lies")
               : address_expression(image, address);
}

static const char *read_register(struct machine *machine, unsigned number) {
    const char *text = machine->point->instance ? register_expression(number) : NULL;
    return text ? text : fail(machine, "it is in a register that probes cannot read");
}

static const char *read_memory(struct machine *machine, const char *address, uint64_t size) {
    return arena_printf(machine->arena, "__read_%s(%s, %" PRIu64 ")",
                        machine->point->image->is_user_space ? "user" : "kernel", address, size);
}

static const char *run_nested(struct machine *machine, Dwarf_Op *operations, size_t count) {
    struct machine nested = {
        .point = machine->point, .arena = machine->arena, .nesting = machine->nesting + 1};
    if (nested.nesting >= DEEPEST_BASE)
        return too_complex(machine);
    run(&nested, operations, count);
    const char *top = peek(&nested, 0);
    return nested.why ? fail(machine, nested.why) : top;
}

static bool is_at_call(const struct program_point *point) {
    Dwarf_Addr entry;
    Dwarf_Die frame = point->instance->frame;
    return function_entry(&frame, &entry) && entry == point->address;
}

static const char *call_frame_address(struct machine *machine) {
    const struct program_point *point = machine->point;
    const struct debug_info *info = point->image->debug_info;
    if (is_at_call(point))
        return plus(machine, frame_at_entry(), CALL_PUSHED_BYTES);

    const char *text = NULL;
    for (int source = 0; source < 2 && !text; source++) {
        Dwarf_Addr bias = info->module_bias;
        Dwarf_CFI *table = source ? dwarf_getcfi(info->dwarf) : dwfl_module_eh_cfi(info->module, &bias);
        Dwarf_Frame *frame;
        if (!table || dwarf_cfi_addrframe(table, point->address + info->module_bias - bias, &frame) != 0)
            continue;
        Dwarf_Op *operations;
        size_t count;
        if (dwarf_frame_cfa(frame, &operations, &count) == 0)
            text = run_nested(machine, operations, count);
        free(frame);
    }
    return text ? text : fail(machine, "it is on the stack, and the file does not describe the frame");
}

const char *return_address_expression(const struct program_point *point) {
    struct machine machine = {.point = point, .arena = point->image->target->arena};
    const char *frame = call_frame_address(&machine);
    return machine.why ? NULL : arena_printf(machine.arena, "(%s - %d)", frame, CALL_PUSHED_BYTES);
}

static const char *frame_base(struct machine *machine) {
    if (!machine->point->instance)
        return too_complex(machine);
    Dwarf_Die frame = machine->point->instance->frame;
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_getlocation_addr(dwarf_attr(&frame, DW_AT_frame_base, &attribute), machine->point->address,
                               &operations, &count, 1) != 1)
        return too_complex(machine);
    if (is_at_call(machine->point) && !(count == 1 && operations[0].atom == DW_OP_call_frame_cfa))
        return fail(machine, "the function has not yet set up its frame here");
    return run_nested(machine, operations, count);
}

static const char *entry_value(struct machine *machine, Dwarf_Op *operation) {
    Dwarf_Attribute block;
    Dwarf_Op *operations;
    size_t count;
    const struct program_point *point = machine->point;
    if (!point->instance || dwarf_getlocation_attr(machine->attribute, operation, &block) != 0 ||
        dwarf_getlocation(&block, &operations, &count) != 0)
        return too_complex(machine);
    if (is_at_call(point))
        return run_nested(machine, operations, count);
    if (!point->keeps_entry_values || count != 1 || operations->atom < DW_OP_reg0 ||
        operations->atom > DW_OP_reg31)
        return fail(machine, "the function no longer holds it here; read it at the function's start");
    return arena_printf(machine->arena, "@entry(%s)", read_register(machine, operations->atom - DW_OP_reg0));
}

/* A program's own thread-local variables lie at a fixed distance from the thread pointer. Only the dynamic
 * linker knows where a library's are. */
static const char *thread_local_address(struct machine *machine, const char *offset) {
    const struct image *image = machine->point->image;
    int64_t start = image->executable ? program_thread_local_offset(image) : 0;
    return start ? arena_printf(machine->arena, "(__thread_pointer() + %" PRId64 " + %s)", start, offset)
                 : fail(machine, "it is a thread-local variable of a library");
}

/* Split DWARF keeps a thread-local variable's offset in a table. GCC stores the address of the variable's
 * initial value there instead, so both are accepted. */
static const char *thread_local_offset(struct machine *machine, Dwarf_Op *operation) {
    const struct image *image = machine->point->image;
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    GElf_Phdr segment;
    if (!image->executable || !find_thread_local_segment(image, &segment) ||
        dwarf_getlocation_attr(machine->attribute, operation, &attribute) != 0 ||
        dwarf_formudata(&attribute, &number) != 0)
        return too_complex(machine);
    bool may_be_offset = number < segment.p_memsz,
         may_be_address = number - segment.p_vaddr < segment.p_memsz;
    return may_be_offset == may_be_address
               ? too_complex(machine)
               : constant(machine->arena, may_be_offset ? number : number - segment.p_vaddr);
}

static const char *block_value(struct machine *machine, const Dwarf_Block *block) {
    uint64_t number = 0;
    if (block->length > sizeof number)
        return too_complex(machine);
    memcpy(&number, block->data, block->length);
    return constant(machine->arena, number);
}

/* Converts the top of the stack to another integer type. At 64 bits, the sign matters only for division and
 * comparison. */
static const char *convert(struct machine *machine, Dwarf_Op *operation) {
    Dwarf_Die die;
    Dwarf_Word encoding, size;
    const char *value = pop(machine);
    if (!operation->number)
        return value;
    if (dwarf_getlocation_die(machine->attribute, operation, &die) != 0 ||
        !die_number(&die, DW_AT_encoding, &encoding) || !die_number(&die, DW_AT_byte_size, &size) ||
        encoding == DW_ATE_float || !size || size > sizeof(uint64_t))
        return too_complex(machine);
    bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    machine->is_unsigned |= !is_signed;
    unsigned spare = 64 - 8 * size;
    return arena_printf(machine->arena, "(%s << %u %s %u)", value, spare, is_signed ? ">>" : ">>>", spare);
}

static bool run_operator(struct machine *machine, unsigned atom) {
    static const struct {
        const char *symbol;
        uint8_t atom;
        bool is_unary, is_signed;
    } operators[] = {
        {"+", DW_OP_plus, false, false}, {"-", DW_OP_minus, false, false}, {"*", DW_OP_mul, false, false},
        {"&", DW_OP_and, false, false},  {"|", DW_OP_or, false, false},    {"^", DW_OP_xor, false, false},
        {"<<", DW_OP_shl, false, false}, {">>>", DW_OP_shr, false, false}, {">>", DW_OP_shra, false, false},
        {"==", DW_OP_eq, false, false},  {"!=", DW_OP_ne, false, false},   {"/", DW_OP_div, false, true},
        {"<", DW_OP_lt, false, true},    {"<=", DW_OP_le, false, true},    {">", DW_OP_gt, false, true},
        {">=", DW_OP_ge, false, true},   {"-", DW_OP_neg, true, false},    {"~", DW_OP_not, true, false},
    };
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (operators[i].atom != atom || (operators[i].is_signed && machine->is_unsigned))
            continue;
        const char *right = pop(machine);
        const char *left = operators[i].is_unary ? "" : pop(machine);
        push(machine, arena_printf(machine->arena, "(%s %s %s)", left, operators[i].symbol, right));
        return true;
    }
    return false;
}

static bool run_shuffle(struct machine *machine, const Dwarf_Op *operation) {
    switch (operation->atom) {
    case DW_OP_dup:
    case DW_OP_over:
    case DW_OP_pick:
        push(machine, peek(machine, operation->atom == DW_OP_pick ? operation->number
                                                                  : operation->atom == DW_OP_over));
        return true;
    case DW_OP_drop:
        pop(machine);
        return true;
    case DW_OP_swap: {
        const char *top = pop(machine), *second = pop(machine);
        push(machine, top);
        push(machine, second);
        return true;
    }
    case DW_OP_stack_value:
        machine->is_value = true;
        return true;
    default:
        return operation->atom == DW_OP_nop || operation->atom == DW_OP_GNU_uninit;
    }
}

/* Returns the value that an operation pushes. */
static const char *evaluate(struct machine *machine, Dwarf_Op *operation) {
    unsigned atom = operation->atom;
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    Dwarf_Block block;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return constant(machine->arena, atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return constant(machine->arena, operation->number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return plus(machine, read_register(machine, atom - DW_OP_breg0), operation->number);
    if ((atom >= DW_OP_reg0 && atom <= DW_OP_reg31) || atom == DW_OP_regx) {
        machine->is_value = true;
        return read_register(machine, atom == DW_OP_regx ? operation->number : atom - DW_OP_reg0);
    }

    switch (atom) {
    case DW_OP_addr:
        return static_address(machine, operation->number);
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
        if (dwarf_getlocation_attr(machine->attribute, operation, &attribute) != 0 ||
            dwarf_formaddr(&attribute, &address) != 0)
            return too_complex(machine);
        return static_address(machine, address);
    case DW_OP_constx:
    case DW_OP_GNU_const_index:
        return thread_local_offset(machine, operation);
    case DW_OP_bregx:
        return plus(machine, read_register(machine, operation->number), operation->number2);
    case DW_OP_fbreg:
        return plus(machine, frame_base(machine), operation->number);
    case DW_OP_call_frame_cfa:
        return machine->point->instance ? call_frame_address(machine) : too_complex(machine);
    case DW_OP_plus_uconst:
        return plus(machine, pop(machine), operation->number);
    case DW_OP_deref:
    case DW_OP_deref_size:
        return read_memory(machine, pop(machine), atom == DW_OP_deref ? sizeof(uint64_t) : operation->number);
    case DW_OP_convert:
    case DW_OP_GNU_convert:
        return convert(machine, operation);
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        return entry_value(machine, operation);
    case DW_OP_implicit_value:
        machine->is_value = true;
        return dwarf_getlocation_implicit_value(machine->attribute, operation, &block) == 0
                   ? block_value(machine, &block)
                   : too_complex(machine);
    case DW_OP_implicit_pointer:
    case DW_OP_GNU_implicit_pointer:
    case DW_OP_GNU_parameter_ref:
        return fail(machine, OPTIMIZED_OUT);
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address:
        return thread_local_address(machine, pop(machine));
    default:
        return too_complex(machine);
    }
}

static void run(struct machine *machine, Dwarf_Op *operations, size_t count) {
    if (!count)
        fail(machine, OPTIMIZED_OUT);
    for (size_t i = 0; i < count && !machine->why; i++)
        if (!run_operator(machine, operations[i].atom) && !run_shuffle(machine, &operations[i]))
            push(machine, evaluate(machine, &operations[i]));
}

/* Locates a struct that is split into pieces. A member can be read if its own piece can. */
static void locate_members(const struct machine *start, Dwarf_Op *operations, size_t count,
                           struct cvariable *variable) {
    cpiece_list pieces = {0};
    uint64_t offset = 0;
    for (size_t first = 0, end = 0; end < count && operations[end].atom != DW_OP_bit_piece; end++) {
        if (operations[end].atom != DW_OP_piece)
            continue;
        struct machine machine = *start;
        run(&machine, operations + first, end - first);
        const char *top = pop(&machine);
        uint64_t length = operations[end].number;
        for (uint64_t at = 0;
             !machine.why && at < length && pieces.count < MOST_PIECES && !(machine.is_value && at);
             at += sizeof(uint64_t)) {
            uint64_t size = MIN(length - at, sizeof(uint64_t));
            vector_push(machine.arena, &pieces,
                        (struct cpiece){
                            offset + at, size,
                            machine.is_value ? top : read_memory(&machine, plus(&machine, top, at), size)});
        }
        offset += length;
        first = end + 1;
    }
    locate_in_pieces(variable, pieces, OPTIMIZED_OUT);
}

/* Joins the pieces of a scalar, starting with the least significant. */
static void run_pieces(struct machine *machine, Dwarf_Op *operations, size_t count, uint64_t size) {
    const char *joined = NULL;
    uint64_t filled = 0;
    for (size_t start = 0, end = 0; end < count && !machine->why; end++) {
        if (operations[end].atom != DW_OP_piece)
            continue;
        uint64_t length = operations[end].number;
        if (!length || size > sizeof(uint64_t) || length > size - filled) {
            fail(machine, "the compiler has split it up");
            return;
        }
        machine->is_value = false;
        run(machine, operations + start, end - start);
        const char *piece = machine->is_value ? pop(machine) : read_memory(machine, pop(machine), length);
        piece = arena_printf(machine->arena, "(%s & %#" PRIx64 ") << %" PRIu64, piece,
                             UINT64_MAX >> (64 - 8 * length), 8 * filled);
        joined = joined ? arena_printf(machine->arena, "%s | %s", joined, piece) : piece;
        filled += length;
        start = end + 1;
    }
    machine->is_value = true;
    push(machine, joined && filled == size ? arena_printf(machine->arena, "(%s)", joined)
                                           : fail(machine, OPTIMIZED_OUT));
}

static void run_constant(struct machine *machine, Dwarf_Attribute *attribute) {
    Dwarf_Word number;
    Dwarf_Block block;
    machine->is_value = true;
    push(machine, dwarf_formudata(attribute, &number) == 0  ? constant(machine->arena, number)
                  : dwarf_formblock(attribute, &block) == 0 ? block_value(machine, &block)
                                                            : too_complex(machine));
}

/* GCC for arm64 gives thread-local variables no location, so their offsets come from their symbols. */
static void run_without_location(struct machine *machine, Dwarf_Die *die) {
    const struct program_point *point = machine->point;
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    name = name ? name : dwarf_diename(die);
    uint64_t offset;
    if (!point->instance && point->image->executable && name &&
        find_thread_local_symbol(point->image, name, &offset))
        push(machine, thread_local_address(machine, constant(machine->arena, offset)));
    else
        fail(machine, OPTIMIZED_OUT);
}

void locate_variable(const struct program_point *point, Dwarf_Die *die, struct cvariable *variable) {
    Dwarf_Attribute attribute;
    struct machine machine = {.point = point, .arena = point->image->target->arena, .attribute = &attribute};
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr_integrate(die, DW_AT_location, &attribute)) {
        if (dwarf_attr_integrate(die, DW_AT_const_value, &attribute))
            run_constant(&machine, &attribute);
        else
            run_without_location(&machine, die);
    } else if (!find_location(point, die, &attribute, &operations, &count)) {
        fail(&machine, OPTIMIZED_OUT);
    } else if (count && operations[count - 1].atom == DW_OP_piece) {
        if (variable->type->kind == CTYPE_STRUCT || variable->type->kind == CTYPE_UNION)
            return locate_members(&machine, operations, count, variable);
        run_pieces(&machine, operations, count, variable->type->size);
    } else {
        run(&machine, operations, count);
    }

    const char *expression = peek(&machine, 0);
    if (machine.is_value && (variable->type->kind == CTYPE_ARRAY || words_of(variable->type) > 1))
        fail(&machine, "it is not in memory here");
    variable->expression = machine.why ? NULL : expression;
    variable->why_unavailable = machine.why;
    variable->in_memory = !machine.is_value;
}
