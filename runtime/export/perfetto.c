/* Writes a timeline as a Trace message of Perfetto's perfetto_trace.proto, with its "track events".
 *
 * What a hit prints becomes an instant on the track of its thread. tapsets/timeline.stp adds spans and
 * counters. A trace is a plain sequence of packets, so one that was cut short between two records is still
 * valid. */
#include "runtime/export/encoder.h"
#include "runtime/export/protobuf.h"
#include "runtime/kernel/clock.h"

#include <stdlib.h>
#include <string.h>

/* The numbers of the fields, as MESSAGE_FIELD. */
enum {
    TRACE_PACKET = 1,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_TRACK_DESCRIPTOR = 60,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_TRACK_UUID = 11,
    EVENT_NAME = 23,
    EVENT_COUNTER_VALUE = 30,
    ANNOTATION_STRING_VALUE = 6,
    ANNOTATION_NAME = 10,
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_COUNTER = 8,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
};

enum event_type {
    TYPE_SLICE_BEGIN = 1,
    TYPE_SLICE_END = 2,
    TYPE_INSTANT = 3,
    TYPE_COUNTER = 4,
};

/* A track's uuid has its kind in the top bits. */
enum track_kind {
    OF_THREAD = 1,
    OF_PROCESS,
    OF_NAME,
    OF_COUNTER,
    KIND_SHIFT = 60,
};

enum {
    REMEMBERED_TRACKS = 4093
};

struct perfetto {
    struct encoder encoder;
    FILE *file;
    struct arena scratch; /* for one event */
    char *text;
    size_t text_size;
    bool repeats_tracks;
    /* A hash of each track that was described lately. Describing one again does no harm. */
    uint64_t described[REMEMBERED_TRACKS];
};

static struct message new_message(struct perfetto *perfetto) {
    return (struct message){&perfetto->scratch, {0}};
}

static void add_string(struct message *message, unsigned field, const char *text) {
    message_add_text(message, field, text, strlen(text));
}

static void write_packet(struct perfetto *perfetto, struct message packet) {
    struct message trace = new_message(perfetto);
    message_add_number(&packet, PACKET_SEQUENCE_ID, 1);
    message_add_message(&trace, TRACE_PACKET, &packet);
    message_write(&trace, perfetto->file);
}

static uint64_t hash_of(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = ((hash ^ hash >> 32) + (unsigned char)*text) * HASH_MULTIPLIER;
    return hash;
}

static uint64_t uuid_of(enum track_kind kind, uint64_t number) {
    return (uint64_t)kind << KIND_SHIFT | (number & (((uint64_t)1 << KIND_SHIFT) - 1));
}

static bool needs_describing(struct perfetto *perfetto, uint64_t uuid, const char *name) {
    uint64_t hash = hash_of(uuid, name), *known = &perfetto->described[hash % REMEMBERED_TRACKS];
    bool is_new = *known != hash;
    *known = hash;
    return is_new || perfetto->repeats_tracks;
}

static void write_track(struct perfetto *perfetto, uint64_t uuid, struct message track) {
    struct message packet = new_message(perfetto);
    message_add_number(&track, TRACK_UUID, uuid);
    message_add_message(&packet, PACKET_TRACK_DESCRIPTOR, &track);
    write_packet(perfetto, packet);
}

/* This and thread_track return the track's uuid, and describe the track first if need be. */
static uint64_t named_track(struct perfetto *perfetto, enum track_kind kind, const char *name) {
    uint64_t uuid = uuid_of(kind, hash_of(0, name));
    if (!needs_describing(perfetto, uuid, name))
        return uuid;
    struct message track = new_message(perfetto), counter = new_message(perfetto);
    add_string(&track, TRACK_NAME, name);
    if (kind == OF_COUNTER)
        message_add_message(&track, TRACK_COUNTER, &counter);
    write_track(perfetto, uuid, track);
    return uuid;
}

static void describe_process(struct perfetto *perfetto, uint32_t pid, const char *name) {
    struct message track = new_message(perfetto), process = new_message(perfetto);
    message_add_number(&process, PROCESS_PID, pid);
    add_string(&process, PROCESS_NAME, name);
    message_add_message(&track, TRACK_PROCESS, &process);
    write_track(perfetto, uuid_of(OF_PROCESS, pid), track);
}

static uint64_t thread_track(struct perfetto *perfetto, uint32_t pid, uint32_t tid, const char *name) {
    if (!tid) /* the idle threads share this id, and only their names differ */
        return named_track(perfetto, OF_NAME, name);
    uint64_t uuid = uuid_of(OF_THREAD, (uint64_t)pid << 32 | tid);
    if (!needs_describing(perfetto, uuid, name))
        return uuid;
    if (tid == pid)
        describe_process(perfetto, pid, name);
    struct message track = new_message(perfetto), thread = new_message(perfetto);
    message_add_number(&thread, THREAD_PID, pid);
    message_add_number(&thread, THREAD_TID, tid);
    add_string(&thread, THREAD_NAME, name);
    message_add_message(&track, TRACK_THREAD, &thread);
    write_track(perfetto, uuid, track);
    return uuid;
}

static void write_event(struct perfetto *perfetto, uint64_t track, int64_t time_ns, enum event_type type,
                        struct message event) {
    struct message packet = new_message(perfetto);
    message_add_number(&event, EVENT_TYPE, type);
    message_add_number(&event, EVENT_TRACK_UUID, track);
    message_add_number(&packet, PACKET_TIMESTAMP, time_ns);
    message_add_message(&packet, PACKET_TRACK_EVENT, &event);
    write_packet(perfetto, packet);
}

static void annotate(struct message *event, const char *name, const char *text, size_t length) {
    struct message annotation = {event->arena, {0}};
    add_string(&annotation, ANNOTATION_NAME, name);
    message_add_text(&annotation, ANNOTATION_STRING_VALUE, text, length);
    message_add_message(event, EVENT_ANNOTATION, &annotation);
}

/* The first line names the event. A text of several lines is also attached in full. */
static struct message event_of_text(struct perfetto *perfetto, const char *text, size_t length) {
    for (; length && *text == '\n'; length--)
        text++;
    while (length && text[length - 1] == '\n')
        length--;
    struct message event = new_message(perfetto);
    const char *newline = memchr(text, '\n', length);
    message_add_text(&event, EVENT_NAME, text, newline ? (size_t)(newline - text) : length);
    if (newline)
        annotate(&event, "text", text, length);
    return event;
}

static void end_text(struct encoder *encoder, const struct stamp *stamp) {
    struct perfetto *perfetto = (struct perfetto *)encoder;
    fflush(encoder->text);
    if (!perfetto->text_size)
        return;
    uint64_t track = stamp ? thread_track(perfetto, stamp->pid_and_tid >> 32, stamp->pid_and_tid,
                                          arena_strndup(&perfetto->scratch, stamp->name, sizeof stamp->name))
                           : named_track(perfetto, OF_NAME, "tapster");
    write_event(perfetto, track, stamp ? (int64_t)stamp->time_ns : clock_ns(CLOCK_MONOTONIC), TYPE_INSTANT,
                event_of_text(perfetto, perfetto->text, perfetto->text_size));
    rewind(encoder->text);
    arena_free(&perfetto->scratch);
}

/* The keys of the elements that tapsets/timeline.stp sends. A counter has only the first two. The value is
 * that of a counter, or the time at which a span began. */
enum event_key {
    KEY_TEXT,
    KEY_TIME,
    KEY_DETAIL,
    KEY_PID,
    KEY_TID,
    KEY_THREAD_NAME,
};

static const char *text_of(const struct element *element, enum event_key key) {
    return element->keys[key].text ? element->keys[key].text : "";
}

static void write_thread_event(struct perfetto *perfetto, const struct element *element) {
    const struct datum *keys = element->keys;
    const char *text = text_of(element, KEY_TEXT), *detail = text_of(element, KEY_DETAIL);
    uint64_t track =
        thread_track(perfetto, keys[KEY_PID].number, keys[KEY_TID].number, text_of(element, KEY_THREAD_NAME));
    struct message event = event_of_text(perfetto, text, strlen(text));
    if (*detail)
        annotate(&event, "detail", detail, strlen(detail));
    if (element->purpose == ELEMENT_INSTANT)
        return write_event(perfetto, track, keys[KEY_TIME].number, TYPE_INSTANT, event);
    write_event(perfetto, track, element->value.number, TYPE_SLICE_BEGIN, event);
    write_event(perfetto, track, keys[KEY_TIME].number, TYPE_SLICE_END, new_message(perfetto));
}

static void take_event(struct encoder *encoder, const struct element *element) {
    struct perfetto *perfetto = (struct perfetto *)encoder;
    if (element->purpose == ELEMENT_COUNTER) {
        struct message event = new_message(perfetto);
        message_add_number(&event, EVENT_COUNTER_VALUE, element->value.number);
        write_event(perfetto, named_track(perfetto, OF_COUNTER, text_of(element, KEY_TEXT)),
                    element->keys[KEY_TIME].number, TYPE_COUNTER, event);
    } else if (element->purpose == ELEMENT_INSTANT || element->purpose == ELEMENT_SPAN) {
        write_thread_event(perfetto, element);
    }
    arena_free(&perfetto->scratch);
}

static void close_perfetto(struct encoder *encoder) {
    struct perfetto *perfetto = (struct perfetto *)encoder;
    end_text(encoder, NULL);
    named_track(perfetto, OF_NAME, "tapster"); /* Perfetto refuses an empty file */
    arena_free(&perfetto->scratch);
    fclose(encoder->text);
    free(perfetto->text);
}

struct encoder *perfetto_open(struct arena *arena, FILE *file, bool may_lose_start) {
    struct perfetto *perfetto = arena_new(arena, struct perfetto);
    FILE *text = open_memstream(&perfetto->text, &perfetto->text_size);
    perfetto->encoder = (struct encoder){text, text, take_event, end_text, close_perfetto};
    perfetto->file = file;
    perfetto->repeats_tracks = may_lose_start;
    return text ? &perfetto->encoder : NULL;
}
