#include "runtime/fleet/merge.h"

#include "runtime/lib/table.h"

#include <inttypes.h>
#include <string.h>

struct total {
    size_t index;
    const element_list *latest_host;
};

/* Returns the key under which elements merge. It includes the histogram's shape, as a script may print one
 * statistic in several shapes. An unread statistic has a single shape, or none if it is empty. */
static const char *identity_of(struct arena *arena, const struct element *element) {
    const char *identity =
        arena_printf(arena, "%d %d %s", element->purpose, element->is_statistic, element->name);
    for (const struct datum *key = element->keys; key < element->keys + element->key_count; key++)
        identity = key->text ? arena_printf(arena, "%s %zu:%s", identity, strlen(key->text), key->text)
                             : arena_printf(arena, "%s %" PRId64, identity, key->number);
    const struct histogram *shape = &element->histogram;
    return arena_printf(arena, "%s/%" PRId64 " %" PRId64 " %" PRId64, identity, shape->low, shape->high,
                        shape->step);
}

static int64_t wrapping_sum(int64_t a, int64_t b) {
    return (int64_t)((word)a + (word)b);
}

static void add_element(struct arena *arena, struct element *total, const struct element *element) {
    merge_statistics(&total->statistic, &element->statistic);
    merge_percentiles(arena, &total->percentiles, &element->percentiles, &total->statistic);
    total->value.number = wrapping_sum(total->value.number, element->value.number);
    if (!total->buckets) {
        total->histogram = element->histogram;
        total->buckets = element->buckets;
        return;
    }
    for (unsigned i = 0; i < element->histogram.bucket_count; i++)
        total->buckets[i] += element->buckets[i];
}

void merge_host(struct merge *merge, struct arena *arena, const element_list *elements) {
    vector_each (element, elements) {
        if (element->value.text || !*element->name)
            continue;
        const char *identity = identity_of(arena, element);
        struct total *total = dictionary_get(&merge->totals, identity);
        if (!total) {
            total = arena_new(arena, struct total);
            total->index = merge->elements.count;
            dictionary_put(arena, &merge->totals, identity, total);
            vector_push(arena, &merge->elements, *element);
        } else if (total->latest_host != elements) { /* a histogram that is printed twice counts once */
            add_element(arena, &merge->elements.items[total->index], element);
        }
        total->latest_host = elements;
    }
}
