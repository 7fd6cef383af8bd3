#include "runtime/output/output.h"

#include "compiler/abi/format.h"
#include "compiler/abi/record.h"
#include "runtime/export/escapes.h"
#include "runtime/lib/lib.h"
#include "runtime/output/filters.h"
#include "runtime/render/render.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Warnings past this many different ones are shown each time. */
enum {
    MAX_REMEMBERED_WARNINGS = 4096
};

static size_t length_without_newline(const struct string *string) {
    return string->length - (string->length && string->text[string->length - 1] == '\n');
}

static void put_fault(FILE *file, const struct fault *fault, const struct string *error_text) {
    const struct string *format = HEAP(struct string, fault->format);
    const char *end = format->text + format->length;
    for (const char *c = format->text; c < end; c++) {
        if (*c != '%' || c + 1 == end) {
            fputc(*c, file);
        } else if (*++c == 's') {
            print_visibly(file, error_text->text, length_without_newline(error_text));
        } else if (*c == 'd') {
            fprintf(file, "%" PRId64, (int64_t)fault->detail);
        } else if (*c == ';') {
            fputs("; ", file);
        } else if (*c == '#') {
            fprintf(file, "0x%" PRIx64, fault->detail);
            c++;
        } else {
            fputc(*c, file);
        }
    }
}

/* A read fails if the address belongs to the other half of the address space. Numbers near 0 are no
 * addresses at all, but null pointers or error codes. */
static const char *remedy_for_fault(const char *format, int64_t address) {
    const int64_t least_address = 1 << 20;
    if (!strstr(format, "fault at "))
        return NULL;
    if (strstr(format, "kernel ") && address > least_address)
        return "that looks like an address of a process; read it with a function such as user_string() or "
               "user_long()";
    if (strstr(format, "user ") && address < -least_address)
        return "that looks like an address of the kernel; read it with a function such as kernel_string() or "
               "kernel_long()";
    return NULL;
}

void output_fault(struct output *output, const struct fault *fault, const struct string *error_text) {
    output->faults_received++;
    if (output->hide_faults)
        return;

    char *message = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&message, &length);
    if (file) {
        put_fault(file, fault, error_text);
        fclose(file);
    }
    struct location location = {0};
    if (fault->location < output->program->fault_locations.count)
        location = output->program->fault_locations.items[fault->location];
    fflush(output->stream->file);
    report_error(output->diagnostics, location, "%s", message ? message : "out of memory");
    const struct string *format = HEAP(struct string, fault->format);
    const char *remedy = remedy_for_fault(strndupa(format->text, format->length), (int64_t)fault->detail);
    if (remedy)
        report_note(output->diagnostics, (struct location){0}, "%s", remedy);
    free(message);
}

static void show_warning(struct output *output, const struct string *warning) {
    if (output->diagnostics->hide_warnings)
        return;
    size_t length = length_without_newline(warning);
    char *text = strndupa(warning->text, length);
    if (dictionary_get(&output->warnings_shown, text))
        return;
    if (!output->repeat_warnings && output->warnings_shown.count < MAX_REMEMBERED_WARNINGS) {
        char *kept = arena_strdup(output->arena, text);
        dictionary_put(output->arena, &output->warnings_shown, kept, kept);
    }
    fflush(output->stream->file);
    if (output->json)
        json_lines_message(output->json, "warning", (struct location){0}, text);
    if (!output->diagnostics->stream)
        return;
    fputs("WARNING: ", output->diagnostics->stream);
    print_visibly(output->diagnostics->stream, text, length);
    fputc('\n', output->diagnostics->stream);
}

static void show_remark(struct output *output, const char *text) {
    fflush(output->stream->file);
    if (output->json)
        json_lines_message(output->json, "note", (struct location){0}, text);
    if (!output->diagnostics->stream)
        return;
    print_visibly(output->diagnostics->stream, text, strlen(text));
    fputc('\n', output->diagnostics->stream);
}

static void output_message(struct output *output, enum message_kind kind, const struct string *text) {
    switch (kind) {
    case MESSAGE_WARNING:
        show_warning(output, text);
        break;
    case MESSAGE_REMARK:
        show_remark(output, strndupa(text->text, length_without_newline(text)));
        break;
    case MESSAGE_EXIT_STATUS:
        output->diagnostics->exit_status = (int)strtol(strndupa(text->text, text->length), NULL, 10);
        break;
    case MESSAGE_COMMAND:
        shell_queue_add(&output->commands, text->text, text->length);
        break;
    case MESSAGE_NEXT_FILE:
        if (!output->encoder) /* the later files could not be read on their own */
            stream_next_file(output->stream);
        break;
    case MESSAGE_DUMP:
        if (output->stream->recorder)
            output->stream->recorder->is_dump_requested = true;
        break;
    default:
        if (output->snapshot)
            snapshot_add_message(output->snapshot, kind, text->text, text->length);
    }
}

static void expand_handles(struct output *output, struct arena *arena, struct datum *datum) {
    if (!datum->text || !(output->program->stack_needs & NEED_HANDLES))
        return;
    char *text = symbols_expanded(output->symbols, datum->text);
    datum->text = arena_strdup(arena, text);
    free(text);
}

static void write_json_element(struct output *output, struct arena *arena, struct element element) {
    for (struct datum *key = element.keys; key < element.keys + element.key_count; key++)
        if (key->text)
            key->text = key_to_valid_utf8(arena, key->text);
    json_lines_write(output->json, json_of_element(&element));
}

static void output_element(struct output *output, const format_pieces *format, const void *body) {
    struct arena scratch = {0};
    struct arena *arena = output->snapshot ? &output->snapshot->arena : &scratch;
    struct element element = decode_element(arena, output->program, format, body);
    check_sum(output->diagnostics, &output->has_reported_sum, &element);
    expand_handles(output, arena, &element.value);
    for (size_t i = 0; i < element.key_count; i++)
        expand_handles(output, arena, &element.keys[i]);
    if (element.purpose == ELEMENT_SNAPSHOT && output->snapshot)
        vector_push(arena, &output->snapshot->elements, element);
    else if (element.purpose != ELEMENT_SNAPSHOT && output->json)
        write_json_element(output, arena, element);
    else if (output->encoder)
        output->encoder->take_element(output->encoder, &element);
    arena_free(&scratch);
}

static void output_print(struct output *output, FILE *stream, const format_pieces *pieces,
                         const void *arguments, size_t size) {
    bool may_hold_handles = output->program->stack_needs & NEED_HANDLES &&
                            memmem(arguments, size, HANDLE_OPENING, strlen(HANDLE_OPENING));
    char *text = NULL;
    size_t length = 0;
    FILE *draft = may_hold_handles ? open_memstream(&text, &length) : NULL;
    const struct text_filter filter = {output->program->stack_needs & NEED_HANDLES ? symbols_completed : NULL,
                                       output->symbols, print_filtered};
    render_print(draft ? draft : stream, pieces, arguments, size, &filter);
    if (draft) {
        fclose(draft);
        symbols_expand(output->symbols, stream, text, length);
        free(text);
    }
}

static void output_row(struct output *output, const format_pieces *pieces, const void *arguments,
                       size_t size) {
    char *text = NULL;
    size_t length = 0;
    FILE *draft = open_memstream(&text, &length);
    if (!draft) {
        output->records_dropped++;
        return;
    }
    output_print(output, draft, pieces, arguments, size);
    fclose(draft);
    struct arena scratch = {0};
    row_field_list fields = decode_row(&scratch, pieces, arguments, size);
    vector_each (field, &fields)
        expand_handles(output, &scratch, &field->value);
    json_lines_write(output->json, json_of_row(&fields, text, length));
    arena_free(&scratch);
    free(text);
}

static bool holds_figures(const struct program *program, const struct item_header *item) {
    if (item->kind != ITEM_PRINT)
        return item->kind == ITEM_HISTOGRAM || item->kind == ITEM_ELEMENT || item->kind == ITEM_USER_FRAMES;
    vector_each (piece, &program->formats.items[item->id])
        if (piece->conversion && CONVERSION_LETTER(piece->conversion) != 's')
            return true;
    return false;
}

FILE *output_text_file(const struct output *output) {
    return output->json ? output->json->text : output->encoder ? output->encoder->text : output->stream->file;
}

void output_end_text(struct output *output) {
    if (output->json)
        json_lines_end_text(output->json);
    if (output->encoder)
        output->encoder->end_text(output->encoder, output->stamp);
    output->stamp = NULL;
}

static void end_record(struct output *output) {
    output_end_text(output);
    if (!output->stream->recorder)
        return;
    fflush(output->stream->file);
    recorder_end_record(output->stream->recorder);
}

static void output_item(struct output *output, const struct item_header *item) {
    const struct program *program = output->program;
    const void *body = item + 1;
    FILE *text = output_text_file(output);
    output->items_shown += item->kind != ITEM_NOTE && item->kind != ITEM_STAMP;
    output->has_shown_figures = output->has_shown_figures || holds_figures(program, item);
    switch ((enum item_kind)item->kind) {
    case ITEM_PRINT:
        if (output->json && is_row_format(&program->formats.items[item->id]))
            output_row(output, &program->formats.items[item->id], body, item->size - sizeof(*item));
        else
            output_print(output, text, &program->formats.items[item->id], body, item->size - sizeof(*item));
        break;
    case ITEM_USER_FRAMES:
        symbols_print_frames(output->symbols, text, item);
        break;
    case ITEM_NOTE:
        symbols_take_note(output->symbols, item);
        break;
    case ITEM_STAMP:
        output->stamp = body;
        break;
    case ITEM_HISTOGRAM:
        render_histogram(text, &program->histograms.items[item->id], body);
        break;
    case ITEM_ELEMENT:
        output_element(output, &program->formats.items[item->id], body);
        break;
    case ITEM_MESSAGE:
        output_message(output, item->id, body);
        break;
    case ITEM_FAULT: {
        const struct fault *fault = body;
        output_fault(output, fault, (const struct string *)(fault + 1));
        break;
    }
    }
}

static bool is_text(const struct item_header *item) {
    if (item->kind == ITEM_ELEMENT) /* the events of a timeline stand in for text */
        return ((const word *)(item + 1))[ELEMENT_PURPOSE] >= ELEMENT_INSTANT;
    return item->kind == ITEM_PRINT || item->kind == ITEM_USER_FRAMES || item->kind == ITEM_HISTOGRAM;
}

void output_items_but_text(struct output *output, const void *items, size_t size) {
    bool had_text = false;
    for (size_t offset = 0; offset < size;) {
        const struct item_header *item = (const void *)((const char *)items + offset);
        size_t taken = item->size < sizeof(*item) || item->size > size - offset ? size - offset : item->size;
        had_text |= is_text(item);
        if (!is_text(item))
            output_items(output, item, taken);
        offset += taken;
    }
    output->records_dropped += had_text;
}

void output_items(struct output *output, const void *items, size_t size) {
    for (size_t offset = 0; offset < size;) {
        const struct item_header *item = (const void *)((const char *)items + offset);
        if (item->size < sizeof(*item) || item->size > size - offset) {
            report_error(output->diagnostics, (struct location){0},
                         "a handler sent a damaged record; please report this as a bug in tapster");
            return;
        }
        output_item(output, item);
        offset += item->size;
    }
    end_record(output);
}

void output_flush(struct output *output) {
    end_record(output);
    fflush(output->stream->file);
    shell_queue_advance(&output->commands);
}
