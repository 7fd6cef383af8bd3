/* Lowers the print and sprint families. print sends raw values (compiler/abi/record.h); sprint calls one
 * routine for each conversion. */
#include "compiler/abi/format.h"
#include "compiler/abi/record.h"
#include "compiler/lower/lowering.h"

#include <string.h>
#include <sys/param.h>

enum {
    MOST_MEMORY_TEXT = 2 * MOST_MEMORY_BYTES,
    LARGEST_ITEM = HEAP_SLACK - 1024
};

/* A piece of the format with its evaluated arguments. */
struct field {
    struct format_piece piece;
    struct operand width, precision, value;
    const struct node *node;
    unsigned bound; /* of a value that is sent as a string */
    bool is_text;
};

typedef VECTOR(struct field) field_list;

static field_list lower_fields(struct lowering *lowering, const struct node *call) {
    struct node *const *nodes = printed_values(call);
    const struct operand *values =
        lower_values(lowering, nodes, call->list.count - call->meaning->first_value, false);
    field_list fields = {0};
    size_t at = 0;
    vector_each (piece, &call->meaning->format) {
        struct field field = {.piece = *piece};
        field.piece.is_report = prints_unread_globals(lowering->source);
        if (piece->width_from_argument)
            field.width = values[at++];
        if (piece->precision_from_argument)
            field.precision = values[at++];
        if (piece->conversion) {
            field.node = nodes[at];
            field.value = values[at++];
            field.is_text = field.node->type == TYPE_STRING;
            field.bound = field.is_text ? bound_of(field.node) : 0;
        }
        if (piece->conversion == CONVERSION_BY_TYPE)
            field.piece.conversion = field.is_text ? 's' : 'd';
        vector_push(lowering->arena, &fields, field);
    }
    return fields;
}

/* Whether the conversion is one of `letters`, without flags, width or precision. */
static bool is_bare(struct operand conversion, const char *letters) {
    return conversion.kind == OPERAND_CONSTANT && conversion.value == CONVERSION_LETTER(conversion.value) &&
           strchr(letters, (int)conversion.value);
}

static void append_conversion(struct lowering *lowering, const struct field *field, struct operand sink) {
    struct operand conversion = constant((int64_t)field->piece.conversion);
    if (field->width.kind)
        conversion = ASK(lowering, conversion_with_width, conversion, field->width);
    if (field->precision.kind)
        conversion = ASK(lowering, conversion_with_precision, conversion, field->precision);
    if (is_histogram(field->node))
        RUN(lowering, format_histogram, sink, field->value,
            constant((int64_t)heap_add_data(&lowering->plan->heap, histogram_of(field->node),
                                            sizeof(struct histogram))));
    else if (conversion_reads_memory(field->piece.conversion))
        raise_if(lowering, NOT_EQUAL, ASK(lowering, format_memory, sink, field->value, conversion),
                 constant(0), field->node->location, "read fault at %#x", field->value);
    else if (!field->is_text && is_bare(conversion, "diupx") && !lowering->plan->options->unoptimized)
        RUN(lowering, format_bare_number, sink, field->value, conversion);
    else if (!field->is_text)
        RUN(lowering, format_number, sink, field->value, conversion);
    else if (is_bare(conversion, "s"))
        RUN(lowering, string_append, sink, field->value);
    else
        RUN(lowering, format_string, sink, field->value, conversion);
}

void append_formatted(struct lowering *lowering, const struct node *call, struct operand sink) {
    field_list fields = lower_fields(lowering, call);
    bool may_give_nul = false;
    vector_each (field, &fields) {
        may_give_nul |= conversion_may_give_nul(field->piece.conversion);
        if (field->piece.text_length)
            RUN(lowering, string_append, sink,
                lower_literal(lowering,
                              arena_strndup(lowering->arena, field->piece.text, field->piece.text_length)));
        if (field->node)
            append_conversion(lowering, field, sink);
    }
    if (may_give_nul)
        RUN(lowering, string_end_at_nul, sink);
}

static struct operand begin_item(struct lowering *lowering, struct location location, enum item_kind kind,
                                 size_t id, size_t most) {
    if (most > LARGEST_ITEM)
        refuse(lowering, location,
               arena_printf(lowering->arena, "one call can print at most %d bytes of values; split this one",
                            LARGEST_ITEM));
    lowering->plan->largest_item = MAX(lowering->plan->largest_item, most);
    struct operand item = ASK(lowering, record_reserve, constant((int64_t)most));
    store_u32(lowering, item, 0, constant((int64_t)(kind | id << 8)));
    return item;
}

static void end_item(struct lowering *lowering, struct operand item, struct operand size) {
    store_u32(lowering, item, offsetof(struct item_header, size), size);
    increase(lowering, SLOT_FIELD(record_length), 0, size);
}

static size_t bucket_bytes(const struct field *field) {
    return histogram_of(field->node)->bucket_count * sizeof(word);
}

static size_t add_histogram(struct lowering *lowering, const struct field *field) {
    vector_push(lowering->arena, &lowering->plan->program->histograms, *histogram_of(field->node));
    return lowering->plan->program->histograms.count - 1;
}

static void send_histogram(struct lowering *lowering, const struct field *field) {
    size_t bytes = bucket_bytes(field);
    struct operand item = begin_item(lowering, field->node->location, ITEM_HISTOGRAM,
                                     add_histogram(lowering, field), sizeof(struct item_header) + bytes);
    RUN(lowering, heap_copy, add(lowering, item, sizeof(struct item_header)), field->value,
        constant((int64_t)bytes));
    end_item(lowering, item, constant((int64_t)(sizeof(struct item_header) + bytes)));
}

static void send_fields(struct lowering *lowering, struct location location, enum item_kind kind,
                        const struct field *fields, size_t count) {
    format_pieces format = {0};
    size_t most = sizeof(struct item_header);
    for (size_t i = 0; i < count; i++) {
        vector_push(lowering->arena, &format, fields[i].piece);
        most += 2 * sizeof(word) + STRING_SIZE(fields[i].bound);
        most += fields[i].piece.conversion == CONVERSION_BUCKETS ? bucket_bytes(&fields[i]) : 0;
    }
    vector_push(lowering->arena, &lowering->plan->program->formats, format);
    struct operand item =
        begin_item(lowering, location, kind, lowering->plan->program->formats.count - 1, most);
    struct operand base = item;
    size_t offset = sizeof(struct item_header);
    for (size_t i = 0; i < count; i++) {
        if (fields[i].piece.conversion == CONVERSION_BUCKETS) {
            store(lowering, base, offset, constant((int64_t)add_histogram(lowering, &fields[i])));
            offset += sizeof(word);
            RUN(lowering, heap_copy, add(lowering, base, (int64_t)offset), fields[i].value,
                constant((int64_t)bucket_bytes(&fields[i])));
            offset += bucket_bytes(&fields[i]);
            continue;
        }
        const struct operand words[] = {fields[i].width, fields[i].precision,
                                        fields[i].is_text ? (struct operand){0} : fields[i].value};
        for (size_t k = 0; k < COUNT_OF(words); k++)
            if (words[k].kind) {
                store(lowering, base, offset, words[k]);
                offset += sizeof(word);
            }
        if (fields[i].is_text) {
            base = ASK(lowering, record_put_string, add(lowering, base, (int64_t)offset), fields[i].value);
            offset = 0;
        }
    }
    end_item(lowering, item,
             add(lowering, base.value == item.value ? constant(0) : compute(lowering, SUBTRACT, base, item),
                 (int64_t)offset));
}

/* Formats a %m or %M into a buffer. The memory must be read during the hit, and before the call prints
 * anything, because the read can fail. */
static void capture_memory(struct lowering *lowering, struct field *field) {
    struct buffer buffer = new_string_buffer(lowering, MOST_MEMORY_TEXT);
    struct operand text = buffer_ref(lowering, buffer);
    store(lowering, text, offsetof(struct string, length), constant(0));
    append_conversion(lowering, field, sink_at(lowering, text, buffer.capacity));
    field->value = text;
    field->bound = buffer.capacity;
    field->is_text = true;
}

/* Moves a constant string into the format's text, so that the handler need not send it. */
static void fold_literal(struct lowering *lowering, struct field *field) {
    const struct format_piece *piece = &field->piece;
    if (!field->value.literal || piece->conversion != 's' || field->width.kind || field->precision.kind ||
        piece->is_report || piece->name)
        return;
    const char *text =
        arena_printf(lowering->arena, "%.*s%s", (int)piece->text_length, piece->text, field->value.literal);
    *field = (struct field){.piece = {.text = text, .text_length = strlen(text)}};
}

static void send_element(struct lowering *lowering, struct location location, field_list fields) {
    vector_each (field, &fields)
        if (field->node && is_histogram(field->node))
            *field = (struct field){
                .piece.conversion = CONVERSION_BUCKETS, .value = field->value, .node = field->node};
    send_fields(lowering, location, ITEM_ELEMENT, fields.items, fields.count);
}

static struct field number_field(struct operand value) {
    return (struct field){.piece.conversion = 'd', .value = value};
}

static struct field text_field(struct operand value, size_t bound) {
    return (struct field){.piece.conversion = 's', .value = value, .bound = (unsigned)bound, .is_text = true};
}

/* Sends a histogram as data, with the name and keys of its statistic. That evaluates the keys a second time,
 * so the name and keys are left out if the arguments have side effects. */
static void send_named_histogram(struct lowering *lowering, const struct node *call, struct field histogram) {
    bool is_repeatable = true;
    vector_each (argument, &call->list)
        is_repeatable &= !has_side_effects(*argument);
    const struct node *statistic = histogram.node->list.items[0];
    const char *name = is_repeatable ? variable_of(statistic)->name : "";
    size_t key_count = is_repeatable ? statistic->list.count : 0;
    const struct operand *keys = lower_values(lowering, statistic->list.items, key_count, false);

    field_list fields = {0};
    vector_push(lowering->arena, &fields, number_field(constant(ELEMENT_PRINTED)));
    vector_push(lowering->arena, &fields, text_field(lower_literal(lowering, name), strlen(name)));
    vector_push(lowering->arena, &fields, number_field(constant((int64_t)key_count)));
    for (size_t i = 0; i < key_count; i++) {
        const struct node *key = statistic->list.items[i];
        vector_push(lowering->arena, &fields,
                    key->type == TYPE_STRING ? text_field(keys[i], bound_of(key)) : number_field(keys[i]));
    }
    vector_push(lowering->arena, &fields, histogram);
    send_element(lowering, call->location, fields);
}

/* A filter that prints a stack needs what the routine that prints such frames needs. */
static void note_filter(struct lowering *lowering, enum format_filter filter) {
    enum routine_id printer = filter == FILTER_USER_STACK ? ROUTINE_list_print_parsed : ROUTINE_rest_print;
    if (filter == FILTER_USER_STACK || filter == FILTER_KERNEL_STACK)
        lowering->plan->program->stack_needs |= NEEDS_OF_ROUTINE(routines[printer].flags);
}

void lower_print(struct lowering *lowering, const struct node *call) {
    field_list fields = lower_fields(lowering, call);
    note_output(lowering);
    if (strcmp(call->text, "__element") == 0)
        return send_element(lowering, call->location, fields);
    vector_each (field, &fields)
        if (conversion_reads_memory(field->piece.conversion))
            capture_memory(lowering, field);
        else
            fold_literal(lowering, field);
    vector_each (field, &fields)
        note_filter(lowering, field->piece.filter);
    size_t unsent = 0;
    for (size_t i = 0; i < fields.count; i++) {
        struct field field = fields.items[i];
        if (!field.node || !is_histogram(field.node))
            continue;
        fields.items[i] =
            (struct field){.piece = {.text = field.piece.text, .text_length = field.piece.text_length}};
        if (i > unsent || field.piece.text_length)
            send_fields(lowering, call->location, ITEM_PRINT, fields.items + unsent, i + 1 - unsent);
        if (lowering->plan->options->format == FORMAT_JSON)
            send_named_histogram(lowering, call, field);
        else
            send_histogram(lowering, &field);
        unsent = i + 1;
    }
    if (unsent < fields.count)
        send_fields(lowering, call->location, ITEM_PRINT, fields.items + unsent, fields.count - unsent);
}
