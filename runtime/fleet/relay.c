#include "runtime/fleet/relay.h"

#include "runtime/export/json_lines.h"
#include "runtime/optional/jansson.h"
#include "runtime/render/render.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_PRINTED_LINE = 1 << 20
};

static void put_line(FILE *stream, const char *name, const char *line, size_t length) {
    fprintf(stream, "%s: ", name);
    fwrite(line, 1, length, stream);
    if (line[length - 1] != '\n')
        fputc('\n', stream);
}

static void end_line(struct speaker *speaker) {
    if (speaker->line.count)
        put_line(speaker->relay->run->output->file, speaker->name, speaker->line.items, speaker->line.count);
    speaker->line.count = 0;
}

static void say(struct speaker *speaker, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        vector_push(speaker->relay->arena, &speaker->line, text[i]);
        if (text[i] == '\n' || speaker->line.count == LONGEST_PRINTED_LINE)
            end_line(speaker);
    }
}

static void say_element(struct speaker *speaker, const struct element *element) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return;
    if (element->purpose == ELEMENT_PRINTED) {
        print_element_name(stream, element);
        fputc('\n', stream);
    } else {
        print_element(stream, element);
    }
    if (element->buckets)
        render_histogram(stream, &element->histogram, element->buckets);
    fclose(stream);
    end_line(speaker);
    say(speaker, text, length);
    free(text);
}

static void say_hits(struct speaker *speaker, json_t *record) {
    const char *point;
    json_int_t skipped;
    json_int_t handled = -1;
    json_int_t sum_ns = 0;
    if (jansson.json_unpack(record, "{ss sI s?{sI sI}}", "point", &point, "skipped", &skipped, "handled",
                            "count", &handled, "sum_ns", &sum_ns) != 0)
        return;
    struct arena *arena = speaker->relay->arena;
    const char *text =
        handled < 0
            ? arena_printf(arena, "%s skipped %lld of its hits\n", point, skipped)
            : arena_printf(arena, "%s, hits: %lld, handled: %lld, skipped: %lld, ns: %lldavg\n", point,
                           handled + skipped, handled, skipped, handled ? sum_ns / handled : 0);
    end_line(speaker);
    if (handled < 0)
        relay_message(speaker, text, strlen(text));
    else
        say(speaker, text, strlen(text));
}

void relay_message(void *speaker, const char *line, size_t length) {
    const struct speaker *own = speaker;
    FILE *stream = own->relay->diagnostics->stream;
    if (length > 1 && line[length - 2] == '\r') /* as ssh ends its own lines */
        length -= 2;
    fflush(own->relay->run->output->file);
    if (stream && length)
        put_line(stream, own->name, line, length);
}

static void keep_result(struct speaker *speaker, json_t *record) {
    struct relay *relay = speaker->relay;
    struct element element;
    if (!element_of_json(relay->arena, record, &element)) {
        report_error(relay->diagnostics, (struct location){0}, "%s sent a result that makes no sense",
                     speaker->name);
        return;
    }
    vector_push(relay->arena, &speaker->results, element);
    if (element.value.text && !relay->run->json)
        say_element(speaker, &element);
}

void relay_record(void *speaker, const char *line, size_t length) {
    struct speaker *own = speaker;
    json_t *record = jansson.json_loadb(line, length, JSON_ALLOW_NUL, NULL);
    const char *type = jansson.json_string_value(jansson.json_object_get(record, "type"));
    if (!type) { /* such as the greeting of a login script */
        relay_message(speaker, line, length);
        jansson.json_delete(record);
        return;
    }
    own->has_started |= strcmp(type, "start") == 0;
    if (own->has_started || strcmp(type, "stop") == 0)
        stream_start(own->relay->run->output);
    own->has_stopped |= strcmp(type, "stop") == 0;
    if (strcmp(type, "exit") == 0) {
        own->has_finished = true;
        own->has_succeeded = !jansson.json_integer_value(jansson.json_object_get(record, "status"));
    }
    if (own->has_stopped && jansson.json_object_get(record, "keys"))
        keep_result(own, record);

    if (own->relay->run->json) {
        jansson.json_object_set_new(record, "host", json_of_text(own->name, strlen(own->name)));
        json_lines_write(own->relay->run->json, record);
        return;
    }
    if (strcmp(type, "probe") == 0)
        say_hits(own, record);
    const json_t *text = jansson.json_object_get(record, "text");
    say(own, jansson.json_string_value(text), jansson.json_string_length(text));
    jansson.json_delete(record);
}

void relay_leave(struct speaker *speaker) {
    struct relay *relay = speaker->relay;
    end_line(speaker);
    if (!speaker->has_finished || (!speaker->has_succeeded && !speaker->results.count))
        return;
    merge_host(&relay->merge, relay->arena, &speaker->results);
    relay->merged_hosts++;
}

void relay_totals(struct relay *relay) {
    struct speaker everyone = {.relay = relay, .name = "all"};
    sort_elements(&relay->merge.elements);
    bool has_reported_sum = false;
    vector_each (element, &relay->merge.elements) {
        check_sum(relay->diagnostics, &has_reported_sum, element);
        if (!relay->run->json) {
            say_element(&everyone, element);
            continue;
        }
        json_t *record = json_of_element(element);
        jansson.json_object_set_new(record, "hosts", jansson.json_integer((json_int_t)relay->merged_hosts));
        json_lines_write(relay->run->json, record);
    }
}
