/* Hands out refs in the heap, and builds the image that the heap starts with.
 *
 * A ref is final once it is handed out, but new constants arrive until the last handler is lowered. So the
 * first DATA_ROOM bytes are set aside for constants, and zeroed memory comes after them. The image need not
 * include that memory, and so stays short, unless the constants outgrow their room. */
#include "compiler/plan/heap_builder.h"

#include <string.h>
#include <sys/param.h>

enum {
    DATA_ROOM = 128 * 1024
};

size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

size_t power_of_two_from(size_t least) {
    size_t size = 1;
    while (size < least)
        size *= 2;
    return size;
}

struct string *make_string(struct arena *arena, const char *text, size_t capacity) {
    struct string *string = arena_alloc(arena, STRING_SIZE(capacity));
    string->length = strnlen(text, capacity);
    memcpy(string->text, text, string->length);
    return string;
}

void heap_open(struct heap_builder *heap, struct arena *arena) {
    *heap =
        (struct heap_builder){.arena = arena, .data_end = HEAP_POOL + sizeof(struct pool), .end = DATA_ROOM};
}

word heap_add_zeroes(struct heap_builder *heap, size_t size) {
    word ref = round_up(heap->end, CACHE_LINE);
    heap->end = ref + round_up(size, sizeof(word));
    return ref;
}

word heap_add_data(struct heap_builder *heap, const void *bytes, size_t size) {
    word ref = heap->data_end;
    if (ref + size <= DATA_ROOM)
        heap->data_end += round_up(size, sizeof(word));
    else
        ref = heap_add_zeroes(heap, size);
    vector_push(heap->arena, &heap->data, (struct heap_datum){ref, bytes, size});
    return ref;
}

word heap_add_string(struct heap_builder *heap, const char *text) {
    if (!*text)
        return 0;
    word *ref = dictionary_get(&heap->strings, text);
    if (!ref) {
        size_t length = strlen(text);
        ref = arena_new(heap->arena, word);
        *ref = heap_add_data(heap, make_string(heap->arena, text, length), STRING_SIZE(length));
        dictionary_put(heap->arena, &heap->strings, text, ref);
    }
    return *ref;
}

void heap_finish(struct heap_builder *heap, const struct control *control, const struct pool *pool,
                 struct program *program) {
    program->image_size = heap->data_end;
    vector_each (datum, &heap->data)
        program->image_size = MAX(program->image_size, datum->ref + datum->size);
    char *image = arena_alloc(heap->arena, program->image_size);
    memcpy(image + HEAP_CONTROL, control, sizeof *control);
    memcpy(image + HEAP_POOL, pool, sizeof *pool);
    vector_each (datum, &heap->data)
        memcpy(image + datum->ref, datum->bytes, datum->size);
    program->image = image;
}
