#include "compiler/probes/function_copy.h"

#include "compiler/probes/callee_point.h"
#include "compiler/target/executable.h"
#include "compiler/target/symbol_roles.h"

#include <string.h>

static const struct function_part *part_at(struct image *image, const char *symbol, uint64_t address) {
    const struct split_function *function = find_split_function(image, symbol, address);
    vector_each (part, &function->parts)
        if (part->address == address && strcmp(part->symbol, symbol) == 0)
            return part;
    return NULL;
}

/* Finds the jumps to a function's first instruction. The kernel needs none, since ftrace's call comes before
 * any loop. */
static handover_list jumps_to_start(struct image *image, uint64_t address) {
    const struct code_symbol *symbol = image_is_user_space(image) ? function_holding(image, address) : NULL;
    if (!symbol)
        return (handover_list){0};
    struct function_code code = {
        .address = address, .size = symbol->size, .bytes = image_bytes(image, address, symbol->size)};
    return find_jumps_to_start(target_arena(image_target(image)), &code);
}

const struct function_copy *copy_at(struct image *image, uint64_t address, const char *symbol,
                                    const struct code_place *code) {
    struct target *target = image_target(image);
    enum symbol_role role = symbol ? symbol_role(symbol) : SYMBOL_WHOLE;
    const struct function_part *part = role == SYMBOL_PART ? part_at(image, symbol, address) : NULL;
    handover_list handovers = part     ? part->handovers
                              : symbol ? jumps_to_start(image, address)
                                       : (handover_list){0};
    bool moves_arguments = role != SYMBOL_WHOLE || (code && code->is_inlined);
    if (!moves_arguments && !handovers.count)
        return NULL;
    struct function_copy *copy = arena_new(target_arena(target), struct function_copy);
    *copy = (struct function_copy){.image = image,
                                   .address = address,
                                   .code = code,
                                   .part = part,
                                   .handovers = handovers,
                                   .moves_arguments = moves_arguments,
                                   .may_lack_result =
                                       part ? !part->returns_result : symbol && has_reshaped_values(symbol)};
    if (handovers.count)
        copy->note = new_note_number(target);
    return copy;
}

bool names_calls(const struct probe_point *point, const struct source_pattern *pattern) {
    return !point_component(point, "label") &&
           !(point_component(point, "statement") && pattern->lines.count) && !strchr(pattern->function, '.');
}

bool stands_for_part(const struct probe_point *point, const struct code_place *found,
                     const struct function_part *part) {
    struct code_place code;
    if (!found)
        return true;
    if (!leaves_out_inlined(point) || names_callees(point))
        return false;
    /* The part may belong to a function of the same name in another file. */
    return !find_place_at(found->image, part->address, &code) || strcmp(code.file, found->file) == 0;
}

bool needs_parts(const struct probe_point *point, const struct code_place *found,
                 const struct split_function *function) {
    vector_each (part, &function->parts)
        if (stands_for_part(point, found, part) || part->address == found->address)
            return true;
    return false;
}

void refuse_split_function(struct arena *arena, struct resolution *resolution, const char *name,
                           const struct split_function *function, const char *obstacle) {
    const char *part = function->parts.items[0].symbol;
    resolution->why =
        arena_printf(arena, "cannot count each call of '%s' once: the compiler has split off %s, and %s",
                     name, part, obstacle);
    resolution->hint = arena_printf(arena, "function(\"%s\") fires whenever that part starts", part);
    resolution->sites_left_out++;
}

const char *lone_part_hint(struct arena *arena, const char *symbol, const char *remedy) {
    return arena_printf(
        arena, "its start is inlined into its callers, and the rest is %s; to probe inlined code, %s", symbol,
        remedy);
}

/* Encodes which registers hold the arguments, for ulong_arg(). Each argument has a byte: the index of its
 * register in the context plus 1, or 0 if unknown. The highest bit is set so that the number is never 0. */
static void compute_moved_arguments(const struct site *site, struct attribute *attribute) {
    const struct function_copy *copy = site->copy;
    const char *arguments[ARGUMENT_REGISTERS] = {0};
    struct code_place code;
    if (copy->part)
        memcpy(arguments, copy->part->arguments, sizeof arguments);
    if (copy->code || (copy->address && find_place_at(copy->image, copy->address, &code)))
        code_place_arguments(copy->code ? copy->code : &code, arguments);
    attribute->number = INT64_MIN;
    for (size_t i = 0; i < ARGUMENT_REGISTERS; i++)
        attribute->number |= (int64_t)(register_word(arguments[i]) + 1) << 8 * i;
}

void describe_copy(struct arena *arena, struct site *site, const struct function_copy *copy) {
    site->copy = copy;
    if (!copy)
        return;
    site_set_number(arena, site, "note", copy->note);
    site_set_number(arena, site, "may_lack_result", copy->may_lack_result);
    if (copy->moves_arguments)
        vector_push(arena, &site->attributes,
                    (struct attribute){.key = "moved_arguments", .compute = compute_moved_arguments});
}

/* A return is reported only if the handler at its entry has run to its end. @entry(1) makes sure that there
 * is such a handler, whose guard then skips the handovers. */
const char *copy_guard(const struct site *site, bool is_return) {
    if (!site->copy || !site->copy->note)
        return "";
    return is_return ? "if (!@entry(1)) next;" : "if (__was_handed_over()) next;";
}

void withhold_result(const struct function_copy *copy, cvariable_list *variables) {
    vector_each (variable, variables)
        if (copy && copy->part && copy->may_lack_result && strcmp(variable->name, "return") == 0) {
            variable->expression = NULL;
            variable->pieces.count = 0;
            variable->why_unavailable =
                "the compiler has split the function, and its part may return nothing";
        }
}

static const char *handover_guard(struct probe_context *context, const struct site *site) {
    return arena_printf(context->arena, "%s __hand_over()", (const char *)site->data);
}

void add_handover_site(struct arena *arena, struct site *part, const struct handover *handover,
                       struct event event, const char *guard) {
    static const struct provider handover_provider = {.guard = handover_guard};
    struct site *site = arena_new(arena, struct site);
    *site = (struct site){.provider = &handover_provider,
                          .point = part->point,
                          .event = event,
                          .image = part->image,
                          .data = arena_strdup(arena, guard)};
    site_set_number(arena, site, "note", part->copy->note);
    site_set_number(arena, site, "is_call", handover->is_call);
    site_set_number(arena, site, "condition", handover->condition);
    vector_push(arena, &part->handovers, site);
}
