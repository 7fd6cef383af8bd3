/* All the code that a process is known to have had, indexed by address. Entries are only ever added, since a
 * stack that was taken long ago may be printed at any time. */
#include "runtime/symbols/jit.h"

#include <string.h>
#include <sys/param.h>

enum {
    BUCKET_SHIFT = 12,
    LARGEST_CODE = 1 << 28,
    MOST_PROCESS_BYTES = 128 << 20,
    MOST_TOTAL_BYTES = 256 << 20,
};

struct bucket {
    size_t count;
    const struct code_entry *entries[]; /* the newest last */
};

bool spend_on_code(struct symbols *symbols, struct jit_process *process, size_t bytes) {
    if (process->bytes + bytes > MOST_PROCESS_BYTES || symbols->jit.bytes + bytes > MOST_TOTAL_BYTES) {
        warn_once(symbols, WARNED_OF_JIT_MEMORY,
                  "process %d has more generated code than tapster keeps names for, so the rest has none",
                  (int)process->pid);
        return false;
    }
    process->bytes += bytes;
    symbols->jit.bytes += bytes;
    return true;
}

const char *copy_code_name(struct jit_process *process, const char *name, size_t length) {
    char *copy = arena_strndup(&process->arena, name, strnlen(name, MIN(length, MOST_NAME_BYTES - 1)));
    make_name_harmless(copy);
    return copy;
}

static void add_to_bucket(struct jit_process *process, word number, const struct code_entry *entry) {
    struct bucket *bucket = word_map_get(&process->buckets, number);
    size_t count = bucket ? bucket->count : 0;
    if (powerof2(count)) {
        bucket = resize_block(bucket, sizeof *bucket + MAX(2 * count, 1) * sizeof(const struct code_entry *));
        word_map_put(&process->buckets, number, bucket);
    }
    bucket->entries[count] = entry;
    bucket->count = count + 1;
}

struct code_entry *add_code(struct symbols *symbols, struct jit_process *process, struct code_entry entry) {
    const size_t bucket_bytes = 64;
    entry.end = entry.start + MIN(entry.end - entry.start, LARGEST_CODE);
    word first = entry.start >> BUCKET_SHIFT, last = (entry.end - 1) >> BUCKET_SHIFT;
    size_t length = strnlen(entry.name, MOST_NAME_BYTES);
    if (!spend_on_code(symbols, process, sizeof entry + length + (last - first + 1) * bucket_bytes))
        return NULL;
    entry.name = copy_code_name(process, entry.name, length);
    entry.previous = process->newest;
    struct code_entry *copy = arena_copy(&process->arena, &entry, sizeof entry);
    for (word number = first; number <= last; number++)
        add_to_bucket(process, number, copy);
    process->newest = copy;
    process->has_changed = true;
    return copy;
}

bool overlaps_known_code(const struct jit_process *process, word start, word end) {
    end = start + MIN(end - start, LARGEST_CODE);
    for (word number = start >> BUCKET_SHIFT; number <= (end - 1) >> BUCKET_SHIFT; number++) {
        const struct bucket *bucket = word_map_get(&process->buckets, number);
        for (size_t i = bucket ? bucket->count : 0; i--;)
            if (bucket->entries[i]->start < end && start < bucket->entries[i]->end)
                return true;
    }
    return false;
}

struct search {
    const struct bucket *bucket;
    size_t left;
    word address;
};

/* Returns the entries that hold the address, from the newest to the oldest, and then NULL. */
static const struct code_entry *next_holder(struct search *search) {
    while (search->left) {
        const struct code_entry *entry = search->bucket->entries[--search->left];
        if (entry->start <= search->address && search->address < entry->end)
            return entry;
    }
    return NULL;
}

/* The hit may have seen any code that has been there since the run began. */
static const struct code_entry *find_at_any_time(struct search *search, bool *is_sure) {
    const struct code_entry *newest = next_holder(search);
    for (const struct code_entry *entry = newest; entry && *is_sure; entry = next_holder(search)) {
        *is_sure = strcmp(entry->name, newest->name) == 0;
        if (entry->is_old)
            break;
    }
    return newest;
}

/* Handlers keep using a stamp until some code is replaced. So if the address was empty when the stamp was
 * new, the hit saw the first code that came later. */
static const struct code_entry *find_in_log(struct search *search, word stamp, bool *is_sure) {
    const struct code_entry *entry, *later = NULL;
    while ((entry = next_holder(search)) && entry->stamp > stamp)
        later = entry;
    if (entry && entry->stamp == stamp && entry->shares_stamp && next_holder(search))
        *is_sure = false;
    return entry ? entry : later;
}

const struct code_entry *find_code(const struct jit_process *process, word address, word stamp,
                                   bool *is_sure) {
    const struct bucket *bucket = word_map_get(&process->buckets, address >> BUCKET_SHIFT);
    struct search search = {bucket, bucket ? bucket->count : 0, address};
    *is_sure = true;
    if (!stamp)
        return find_at_any_time(&search, is_sure);
    if (!process->hotspot)
        return find_in_log(&search, stamp, is_sure);
    const struct code_entry *entry = next_holder(&search);
    while (entry && entry->stamp != stamp)
        entry = next_holder(&search);
    return entry;
}
