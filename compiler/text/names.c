/* Compiles lists of named numbers, whose syntax names.h describes. */
#include "compiler/text/names.h"

#include "compiler/abi/heap.h"
#include "compiler/abi/names.h"
#include "compiler/base/vector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\n";

/* Returns the text after the number, or NULL if there is no number. */
static const char *parse_value(const char *text, word *value) {
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 0);
    return end == text || errno ? NULL : end;
}

/* The caller sets `entry->value` to the value that a name without =VALUE gets. */
static bool parse_entry(const char *text, const char *end, struct name_entry *entry) {
    entry->length = strcspn(text, "= \t\n");
    text += entry->length;
    if (*text == '=')
        text = parse_value(text + 1, &entry->value);
    entry->mask = entry->value ? entry->value : UINT64_MAX;
    if (text && *text == '/')
        text = parse_value(text + 1, &entry->mask);
    return entry->length && text == end;
}

/* Sorts by value. Names with the same value keep the order that they have in the list. */
static int compare_entries(const void *left, const void *right) {
    const struct name_entry *a = left, *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return a->text < b->text ? -1 : a->text > b->text;
}

const char *compile_names(struct arena *arena, const char *list, struct blob *table, size_t *longest) {
    VECTOR(struct name_entry) entries = {0};
    word next_value = 0;
    *longest = 0;
    for (const char *text = list; *(text += strspn(text, blanks));) {
        const char *end = text + strcspn(text, blanks);
        struct name_entry entry = {.value = next_value, .text = text - list};
        if (!parse_entry(text, end, &entry))
            return arena_printf(arena, "'%.*s' is not NAME, NAME=VALUE or NAME=VALUE/MASK", (int)(end - text),
                                text);
        vector_push(arena, &entries, entry);
        if (entry.length > *longest)
            *longest = entry.length;
        next_value = entry.value + 1;
        text = end;
    }

    /* The table ends with a copy of the list, in which the entries find their names. */
    size_t count = entries.count;
    size_t text_offset = sizeof(struct name_table) + 2 * count * sizeof(struct name_entry);
    size_t size = text_offset + (strlen(list) + 8) / 8 * 8;
    struct name_table *names = arena_alloc(arena, size);
    names->count = count;
    for (size_t index = count, next_zero = count; index--;) {
        next_zero = entries.items[index].value ? next_zero : index;
        entries.items[index].next_zero = next_zero;
        entries.items[index].text += text_offset;
        names->entries[index] = names->entries[count + index] = entries.items[index];
    }
    qsort(names->entries + count, count, sizeof(struct name_entry), compare_entries);
    memcpy((char *)names + text_offset, list, strlen(list) + 1);
    *table = (struct blob){names, size};
    return NULL;
}
