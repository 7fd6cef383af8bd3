#include "runtime/output/reader.h"

#include "compiler/abi/record.h"
#include "runtime/lib/lib.h"

/* What has arrived so far of the output of the handler in one slot. */
struct partial_record {
    uint32_t slot;
    uint32_t next_part; /* 0 if nothing waits */
    bool has_gap;
    VECTOR(word) items;
};

static struct partial_record *find_partial(struct reader *reader, uint32_t slot) {
    vector_each (partial, &reader->partials)
        if (partial->slot == slot)
            return partial;
    return NULL;
}

INLINE void pass_on(struct reader *reader, const void *items, size_t size) {
    if (reader->output->stream->backlog.size > reader->most_backlog)
        output_items_but_text(reader->output, items, size);
    else
        output_items(reader->output, items, size);
}

static void print_partial(struct reader *reader, struct partial_record *partial, bool has_last_part) {
    if (!partial->next_part)
        return;
    pass_on(reader, partial->items.items, partial->items.count * sizeof(word));
    reader->incomplete += partial->has_gap || !has_last_part;
    partial->items.count = 0;
    partial->next_part = 0;
    partial->has_gap = false;
}

void reader_take(struct reader *reader, const void *record, size_t size) {
    const struct record_header *header = record;
    const word *items = (const word *)(header + 1);
    size_t items_size = size - sizeof(*header);

    struct partial_record *partial = find_partial(reader, header->slot);
    if (partial && header->part < partial->next_part) /* the slot has gone on to another hit */
        print_partial(reader, partial, false);
    if (header->part == 0 && header->is_last) {
        pass_on(reader, items, items_size);
        return;
    }

    struct arena *arena = reader->output->arena;
    if (!partial) {
        vector_push(arena, &reader->partials, (struct partial_record){.slot = header->slot});
        partial = &vector_last(&reader->partials);
    }
    partial->has_gap |= header->part != partial->next_part;
    partial->next_part = header->part + 1;
    for (size_t i = 0; i < items_size / sizeof(word); i++)
        vector_push(arena, &partial->items, items[i]);
    if (header->is_last)
        print_partial(reader, partial, true);
}

void reader_finish(struct reader *reader) {
    vector_each (partial, &reader->partials)
        print_partial(reader, partial, false);
}
