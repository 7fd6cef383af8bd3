/* Writes the profile of tapsets/profile.stp as a Profile message of pprof's profile.proto.
 *
 * A stack arrives folded, so its frames have the same names as in every other form of profile. Each name
 * becomes a function and a location with the same id. The fields of a message may come in any order, so each
 * sample is written as it arrives, after any names that are new. */
#include "compiler/base/dictionary.h"
#include "runtime/export/encoder.h"
#include "runtime/export/protobuf.h"
#include "runtime/kernel/clock.h"

#include <stdlib.h>
#include <string.h>

/* The numbers of the fields, as MESSAGE_FIELD. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING_TABLE = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_COMMENT = 13,
    VALUE_TYPE_TYPE = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_LOCATION_ID = 1,
    SAMPLE_VALUE = 2,
    MAPPING_ID = 1,
    MAPPING_HAS_FUNCTIONS = 7,
    LOCATION_ID = 1,
    LOCATION_MAPPING_ID = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION_ID = 1,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
};

enum {
    ONLY_MAPPING = 1 /* it tells pprof that the frames are named already, so that it looks for no files */
};

struct pprof {
    struct encoder encoder;
    struct arena *arena;
    FILE *file;
    struct message profile;
    uint64_t string_count;
    struct dictionary frame_ids; /* by name; a frame's id is the index of its name among the strings */
    const char *unit;
    int64_t start_ns, start_of_day_ns;
    char *comments;
    size_t comments_size;
};

static uint64_t add_string(struct pprof *pprof, struct arena *scratch, const char *text) {
    struct message entry = {scratch, {0}};
    message_add_text(&entry, PROFILE_STRING_TABLE, text, strlen(text));
    message_write(&entry, pprof->file);
    return pprof->string_count++;
}

static uint64_t id_of_frame(struct pprof *pprof, struct arena *scratch, const char *name) {
    uint64_t *id = dictionary_get(&pprof->frame_ids, name);
    if (id)
        return *id;
    id = arena_new(pprof->arena, uint64_t);
    *id = add_string(pprof, scratch, key_to_valid_utf8(scratch, name));
    dictionary_put(pprof->arena, &pprof->frame_ids, arena_strdup(pprof->arena, name), id);

    struct message function = {scratch, {0}}, line = {scratch, {0}}, location = {scratch, {0}};
    message_add_number(&function, FUNCTION_ID, *id);
    message_add_number(&function, FUNCTION_NAME, *id);
    message_add_message(&pprof->profile, PROFILE_FUNCTION, &function);
    message_add_number(&line, LINE_FUNCTION_ID, *id);
    message_add_number(&location, LOCATION_ID, *id);
    message_add_number(&location, LOCATION_MAPPING_ID, ONLY_MAPPING);
    message_add_message(&location, LOCATION_LINE, &line);
    message_add_message(&pprof->profile, PROFILE_LOCATION, &location);
    return *id;
}

/* The element's name is the unit, its keys are the folded stack and the number of hits, and its value is the
 * weight. */
static void take_sample(struct encoder *encoder, const struct element *element) {
    struct pprof *pprof = (struct pprof *)encoder;
    if (element->purpose != ELEMENT_SAMPLE || !element->keys[0].text)
        return;
    if (!pprof->unit && *element->name)
        pprof->unit = arena_strdup(pprof->arena, element->name);
    struct arena scratch = {0};
    struct message sample = {&scratch, {0}};
    char *stack = arena_strdup(&scratch, *element->keys[0].text ? element->keys[0].text : "[no stack]");
    for (char *separator; (separator = strrchr(stack, ';')); *separator = '\0')
        message_add_number(&sample, SAMPLE_LOCATION_ID, id_of_frame(pprof, &scratch, separator + 1));
    message_add_number(&sample, SAMPLE_LOCATION_ID, id_of_frame(pprof, &scratch, stack));
    message_add_number(&sample, SAMPLE_VALUE, element->keys[1].number);
    message_add_number(&sample, SAMPLE_VALUE, element->value.number);
    message_add_message(&pprof->profile, PROFILE_SAMPLE, &sample);
    message_write(&pprof->profile, pprof->file);
    arena_free(&scratch);
}

static void add_sample_type(struct pprof *pprof, const char *type, const char *unit) {
    struct message value_type = {pprof->arena, {0}};
    message_add_number(&value_type, VALUE_TYPE_TYPE, add_string(pprof, pprof->arena, type));
    message_add_number(&value_type, VALUE_TYPE_UNIT, add_string(pprof, pprof->arena, unit));
    message_add_message(&pprof->profile, PROFILE_SAMPLE_TYPE, &value_type);
}

/* pprof shows the last type unless it is told otherwise, and scales the units that it knows. */
static void add_sample_types(struct pprof *pprof) {
    static const struct {
        const char *ours, *type, *unit;
    } known[] = {
        {"ns", "time", "nanoseconds"}, {"us", "time", "microseconds"}, {"ms", "time", "milliseconds"},
        {"s", "time", "seconds"},      {"bytes", "space", "bytes"},    {"hits", "weight", "count"},
    };
    add_sample_type(pprof, "hits", "count");
    for (size_t i = 0; pprof->unit && i < COUNT_OF(known); i++)
        if (strcmp(pprof->unit, known[i].ours) == 0)
            return add_sample_type(pprof, known[i].type, known[i].unit);
    add_sample_type(pprof, pprof->unit ? pprof->unit : "weight", "count");
}

static void flush_text(struct encoder *encoder, const struct stamp *stamp) {
    (void)stamp;
    fflush(encoder->text);
}

static void close_pprof(struct encoder *encoder) {
    struct pprof *pprof = (struct pprof *)encoder;
    struct message mapping = {pprof->arena, {0}};
    message_add_number(&mapping, MAPPING_ID, ONLY_MAPPING);
    message_add_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
    message_add_message(&pprof->profile, PROFILE_MAPPING, &mapping);
    add_sample_types(pprof);
    message_add_number(&pprof->profile, PROFILE_TIME_NANOS, pprof->start_of_day_ns);
    message_add_number(&pprof->profile, PROFILE_DURATION_NANOS, clock_ns(CLOCK_MONOTONIC) - pprof->start_ns);
    fclose(encoder->messages);
    for (char *rest = pprof->comments, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            message_add_number(&pprof->profile, PROFILE_COMMENT, add_string(pprof, pprof->arena, line));
    free(pprof->comments);
    message_write(&pprof->profile, pprof->file);
}

struct encoder *pprof_open(struct arena *arena, FILE *file) {
    struct pprof *pprof = arena_new(arena, struct pprof);
    *pprof = (struct pprof){
        .encoder = {.text = stderr,
                    .take_element = take_sample,
                    .end_text = flush_text,
                    .close = close_pprof},
        .arena = arena,
        .file = file,
        .profile.arena = arena,
        .start_ns = clock_ns(CLOCK_MONOTONIC),
        .start_of_day_ns = clock_ns(CLOCK_REALTIME),
    };
    if (!(pprof->encoder.messages = open_memstream(&pprof->comments, &pprof->comments_size)))
        return NULL;
    add_string(pprof, arena, ""); /* the format reserves index 0 for it */
    return &pprof->encoder;
}
