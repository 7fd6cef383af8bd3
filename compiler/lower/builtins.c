/* Lowers intrinsics and the calls of routines (doc/contributing/intrinsics.md). */
#include "compiler/abi/frames.h"
#include "compiler/lower/lowering.h"

#include <string.h>

static const struct operand none = {0};

static void raise_read_fault(struct lowering *lowering, const struct node *call, enum routine_id reader,
                             struct operand address) {
    if (routines[reader].flags & ROUTINE_READS_USER)
        restart_for_page(lowering, address);
    raise_fault(lowering, call->location, routines[reader].fault, address);
}

static struct operand lower_read(struct lowering *lowering, const struct node *call, enum routine_id reader,
                                 struct operand address, unsigned size) {
    struct block *onward = new_block(lowering);
    struct block *failure = new_block(lowering);
    struct instruction read = {.opcode = IR_READ,
                               .size = size,
                               .result = new_register(lowering),
                               .immediate = reader,
                               .operands = {address}};
    end_block(lowering, read, onward, failure);
    continue_at(lowering, failure);
    raise_read_fault(lowering, call, reader, address);
    continue_at(lowering, onward);
    return in_register(read.result);
}

static struct operand lower_stable(struct lowering *lowering, enum routine_id id) {
    struct instruction call = {.opcode = IR_STABLE, .immediate = id};
    if (routines[id].signature[0] != 's')
        return emit_value(lowering, call);
    struct operand ref = buffer_ref(lowering, lowering->stable_buffers[id]);
    call.operands[0] = sink_at(lowering, ref, lowering->stable_buffers[id].capacity);
    emit(lowering, call);
    return ref;
}

struct operand lower_routine(struct lowering *lowering, const struct node *call, struct operand sink) {
    enum routine_id id = call->meaning->routine;
    if (id == ROUTINE_list_result && lowering->activation->gives_merged_key)
        id = ROUTINE_list_packed;
    const struct routine *routine = &routines[id];
    if ((routine->flags & ROUTINE_USER_ONLY) && lowering->own_plan->runs_as_bpf && lowering->block)
        refuse(lowering, call->location,
               "this works only in user space: in begin and end probes, and in timers that do no more with "
               "the kernel handlers' globals than read and clear what those add up");
    /* The interpreter reads the tables of files itself, so the kernel does not need them. */
    unsigned unneeded = lowering->own_plan->runs_as_bpf ? 0 : NEED_ANY_TABLE;
    if (lowering->block)
        lowering->plan->program->stack_needs |= NEEDS_OF_ROUTINE(routine->flags) & ~unneeded;
    bool has_process =
        lowering->own_plan->is_kernel_event || visits_threads(handler_event(lowering->source)->kind);
    if (id == ROUTINE_file_address_of && !has_process && lowering->block)
        lowering->plan->program->stack_needs |= NEED_OLD_MAPPINGS;
    if (routine->flags & ROUTINE_STABLE)
        return lower_stable(lowering, id);

    struct instruction instruction = {.opcode = IR_ROUTINE, .immediate = id, .operands = {sink}};
    struct operand *arguments = instruction.operands + (sink.kind != OPERAND_NONE);
    size_t first = routine->signature[2] == 'n';
    if (first) {
        const struct node *names = call->list.items[0];
        arguments[0] = shared_constant(lowering, arena_printf(lowering->arena, "names %s", names->text),
                                       names->meaning->table.bytes, names->meaning->table.size);
    }
    if (call->list.count > first)
        memcpy(arguments + first,
               lower_values(lowering, call->list.items + first, call->list.count - first, false),
               (call->list.count - first) * sizeof *arguments);

    if (id == ROUTINE_string_byte && arguments[0].literal && arguments[1].kind == OPERAND_CONSTANT &&
        (size_t)arguments[1].value < strlen(arguments[0].literal))
        return constant((unsigned char)arguments[0].literal[arguments[1].value]);
    bool reads = id == ROUTINE_read_kernel || id == ROUTINE_read_user;
    if (reads && arguments[1].kind == OPERAND_CONSTANT && arguments[1].value >= 1 && arguments[1].value <= 8)
        return lower_read(lowering, call, id, arguments[0], (unsigned)arguments[1].value);
    if (!(routine->flags & (ROUTINE_PURE | ROUTINE_PRINTS)) || id == ROUTINE_note_unreadable)
        note_action(lowering);
    if (id == ROUTINE_request_exit)
        note_change(lowering);
    if (routine->flags & ROUTINE_PRINTS)
        note_output(lowering);
    if (!routine->fault && routine->signature[0] == 'l')
        return emit_value(lowering, instruction);
    if (!routine->fault) {
        emit(lowering, instruction);
        return constant(0);
    }
    struct block *onward = new_block(lowering);
    jump_if(lowering, EQUAL, emit_value(lowering, instruction), constant(0), onward);
    raise_read_fault(lowering, call, id, arguments[0]);
    continue_at(lowering, onward);
    return load(lowering, SLOT_FIELD(result), 0);
}

static struct operand lower_or_else(struct lowering *lowering, const struct node *call) {
    struct catcher outer = lowering->catcher;
    struct block *fallback = new_block(lowering);
    struct exit_edge edges[2];
    lowering->catcher = (struct catcher){fallback, true};
    lowering->activation->branch_depth++;
    edges[0] = leave_with(lowering, lower_value(lowering, call->list.items[0]));
    lowering->catcher = outer;
    continue_at(lowering, fallback);
    edges[1] = leave_with(lowering, lower_value(lowering, call->list.items[1]));
    lowering->activation->branch_depth--;
    return join_edges(lowering, edges, 2);
}

static struct operand context_word(struct lowering *lowering, const struct node *call, unsigned index) {
    if (!(handler_event(lowering->source)->opaque_words >> index & 1))
        return emit_value(lowering, (struct instruction){.opcode = IR_CONTEXT, .immediate = index});
    struct operand context = emit_value(lowering, (struct instruction){.opcode = IR_CONTEXT_ADDRESS});
    return lower_read(lowering, call, ROUTINE_read_kernel,
                      compute(lowering, ADD, context, constant(index * sizeof(word))), sizeof(word));
}

/* Gives word `index` of the context. The verifier allows only constant offsets into the context, so this
 * tests for each possible index. */
static struct operand lower_context(struct lowering *lowering, const struct node *call,
                                    struct operand index) {
    unsigned count = handler_event(lowering->source)->context_words;
    struct exit_edge *edges = arena_array(lowering->arena, struct exit_edge, count + 1);
    for (unsigned i = 0; i < count; i++) {
        struct block *other = new_block(lowering);
        jump_if(lowering, NOT_EQUAL, index, constant(i), other);
        edges[i] = leave_with(lowering, context_word(lowering, call, i));
        continue_at(lowering, other);
    }
    edges[count] = leave_with(lowering, constant(0));
    return join_edges(lowering, edges, count + 1);
}

/* Gives an attribute of the current site. That is a constant if all sites agree, and otherwise a load from an
 * array with a word for each site. */
static struct operand lower_attribute(struct lowering *lowering, const struct node *call) {
    const expansion_list *sites = &lowering->source->sites;
    const char *name = call->list.items[0]->text;
    const char *key =
        arena_printf(lowering->arena, "column %u %d %s", lowering->source->index, call->type, name);
    const struct operand *common = dictionary_get(&lowering->common_attributes, key);
    if (common)
        return *common;
    struct operand column = shared_constant(lowering, key, NULL, 0);
    if (!column.kind) {
        int64_t *words = arena_array(lowering->arena, int64_t, sites->count);
        struct operand value = none;
        bool differs = false;
        for (size_t i = 0; i < sites->count; i++) {
            struct attribute attribute = expansion_attribute(&sites->items[i], name);
            value = call->type == TYPE_STRING ? literal(lowering, attribute.string ? attribute.string : "")
                                              : constant(attribute.number);
            words[i] = value.value;
            differs |= words[i] != words[0];
        }
        if (!differs) {
            dictionary_put(lowering->arena, &lowering->common_attributes, key,
                           arena_copy(lowering->arena, &value, sizeof value));
            return value;
        }
        column = shared_constant(lowering, key, words, sites->count * sizeof *words);
    }
    return load(lowering,
                word_at(lowering, column, emit_value(lowering, (struct instruction){.opcode = IR_SITE})), 0);
}

static struct operand lower_site_bits(struct lowering *lowering, const char *name) {
    struct operand *bits = dictionary_get(&lowering->common_attributes, name);
    if (bits)
        return *bits;
    bits = arena_new(lowering->arena, struct operand);
    *bits = constant(0);
    vector_each (site, &lowering->source->sites)
        bits->value |= expansion_attribute(site, name).number;
    dictionary_put(lowering->arena, &lowering->common_attributes, name, bits);
    return *bits;
}

/* Captures the kernel stack. Gives the ref of the frames in the lower 32 bits, and their size in bytes or a
 * negative error in the upper 32. */
static struct operand capture_stack(struct lowering *lowering, struct operand depth) {
    if (!lowering->own_plan->is_kernel_event)
        return constant(0);
    struct operand frames = buffer_ref(lowering, lowering->stack_buffer);
    word count = frames_to_capture(depth.kind == OPERAND_CONSTANT ? (word)depth.value : MOST_KERNEL_FRAMES);
    struct operand bytes =
        emit_value(lowering, (struct instruction){.opcode = IR_KERNEL_STACK,
                                                  .immediate = (int64_t)(count * sizeof(word)),
                                                  .operands = {frames}});
    return compute(lowering, OR, frames, compute(lowering, SHIFT_LEFT, bytes, constant(32)));
}

static struct operand lower_pid_set(struct lowering *lowering, const char *name) {
    const char *key = arena_printf(lowering->arena, "pid set %s", name);
    word *ref = dictionary_get(&lowering->plan->tables, key);
    if (!ref) {
        ref = arena_new(lowering->arena, word);
        *ref = heap_add_zeroes(&lowering->plan->heap, PID_LIMIT / 8);
        dictionary_put(lowering->arena, &lowering->plan->tables, key, ref);
    }
    if (strcmp(name, "target set") == 0)
        lowering->plan->program->target_set = *ref;
    return constant((int64_t)*ref);
}

static struct operand lower_setting(struct lowering *lowering, const struct node *name) {
    const struct {
        const char *name;
        struct operand field;
    } settings[] = {{"target", CONTROL_FIELD(target)},
                    {"own_pid", CONTROL_FIELD(own_pid)},
                    {"own_uid", CONTROL_FIELD(own_uid)},
                    {"tai_offset_ns", CONTROL_FIELD(tai_offset_ns)}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (strcmp(settings[i].name, name->text) == 0)
            return load(lowering, settings[i].field, 0);
    refuse(lowering, name->location, "there is no such setting");
}

static struct operand lower_pid_test(struct lowering *lowering, struct operand set, struct operand pid) {
    struct block *beyond = new_block(lowering);
    struct exit_edge edges[2];
    jump_if(lowering, ABOVE_EQUAL, pid, constant(PID_LIMIT), beyond);
    struct operand index = compute(lowering, SHIFT_RIGHT_UNSIGNED, pid, constant(6));
    struct operand bits = load(lowering, word_at(lowering, set, index), 0);
    edges[0] = leave_with(
        lowering, compute(lowering, AND, compute(lowering, SHIFT_RIGHT_UNSIGNED, bits, pid), constant(1)));
    continue_at(lowering, beyond);
    edges[1] = leave_with(lowering, constant(0));
    return join_edges(lowering, edges, 2);
}

static struct operand check_known(struct lowering *lowering, struct operand text) {
    if (text.literal || !lowering->own_plan->is_kernel_event || !lowering->block)
        return text;
    lowering->plan->program->stack_needs |= NEED_TABLES_AHEAD;
    jump_if(lowering, NOT_EQUAL, ASK(lowering, lacks_name, text), constant(0), lowering->finish);
    return text;
}

/* Lowers the builtins whose arguments are simply evaluated first. */
static struct operand apply_builtin(struct lowering *lowering, const struct node *call,
                                    const struct operand *values) {
    switch (call->meaning->builtin) {
    case BUILTIN_LENGTH:
        return values[0].literal ? constant((int64_t)strlen(values[0].literal))
                                 : load(lowering, values[0], offsetof(struct string, length));
    case BUILTIN_RAISE:
        raise_text(lowering, call->location, values[0]);
        return constant(0);
    case BUILTIN_LEAVE:
        jump(lowering, lowering->finish);
        return constant(0);
    case BUILTIN_UNSIGNED_LESS:
        return compute(lowering, BELOW, values[0], values[1]);
    case BUILTIN_UNSIGNED_DIVIDE:
    case BUILTIN_UNSIGNED_REMAINDER:
        raise_if(lowering, EQUAL, values[1], constant(0), call->location, "division by 0", none);
        return compute(lowering,
                       call->meaning->builtin == BUILTIN_UNSIGNED_DIVIDE ? DIVIDE_UNSIGNED
                                                                         : REMAINDER_UNSIGNED,
                       values[0], values[1]);
    case BUILTIN_CONTEXT:
        return lower_context(lowering, call, values[0]);
    case BUILTIN_CONTEXT_ADDRESS:
        return lowering->own_plan->is_kernel_event
                   ? emit_value(lowering, (struct instruction){.opcode = IR_CONTEXT_ADDRESS})
                   : constant(0);
    case BUILTIN_PID_SET_HAS:
        return lower_pid_test(lowering, values[0], values[1]);
    case BUILTIN_FUNCTION_ADDRESS:
        return handler_event(lowering->source)->kind == EVENT_FENTRY
                   ? emit_value(lowering, (struct instruction){.opcode = IR_FUNCTION_ADDRESS})
                   : constant(0);
    case BUILTIN_KERNEL_STACK:
        return capture_stack(lowering, values[0]);
    case BUILTIN_KNOWN_TEXT:
        return check_known(lowering, values[0]);
    default: /* BUILTIN_BOUNDED */
        return values[0];
    }
}

struct operand lower_builtin(struct lowering *lowering, const struct node *call) {
    if (call->meaning->builtin >= BUILTIN_COUNT)
        return lower_extractor(lowering, call);
    switch (call->meaning->builtin) {
    case BUILTIN_ROUTINE:
        return lower_routine(lowering, call, none);
    case BUILTIN_PRINT:
        lower_print(lowering, call);
        return constant(0);
    case BUILTIN_OR_ELSE:
        return lower_or_else(lowering, call);
    case BUILTIN_SITE_STRING:
    case BUILTIN_SITE_NUMBER:
        return lower_attribute(lowering, call);
    case BUILTIN_PID_SET:
        return lower_pid_set(lowering, call->list.items[0]->text);
    case BUILTIN_SITE_BITS:
        return lower_site_bits(lowering, call->list.items[0]->text);
    case BUILTIN_ASKS_ABOUT_TASK:
        return constant((lowering->source->function->effects.traits & TRAIT_ASKS_ABOUT_TASK) != 0);
    case BUILTIN_SETTING:
        return lower_setting(lowering, call->list.items[0]);
    case BUILTIN_REFUSE:
        refuse(lowering, call->location, call->list.items[0]->text);
    default:
        return apply_builtin(lowering, call,
                             lower_values(lowering, call->list.items, call->list.count, false));
    }
}
