/* Gives access by id to the records of one file in /sys/kernel/btf. */
#pragma once

#include "compiler/base/arena.h"

#include <linux/btf.h>
#include <stdbool.h>
#include <stdint.h>

/* The groups of records that are looked up by name. */
enum btf_group {
    BTF_TYPES = 1,
    BTF_FUNCTIONS,
    BTF_VARIABLES,
    BTF_GROUP_COUNT,
};

struct btf_names {
    struct btf_name {
        uint32_t id, name_offset;
    } * items;
    size_t count;
};

/* A module's file continues the ids and the string offsets of the kernel's, which is its base. */
struct btf_file {
    const struct btf_file *base;
    uint32_t first_id, end_id;
    const char *records;
    uint32_t *record_offsets; /* by id, from first_id */
    uint32_t first_string, end_string;
    const char *strings;
    struct btf_names groups[BTF_GROUP_COUNT]; /* of the file's own records */
};

/* Returns false if the file is absent, or holds a kind of record that is unknown. */
bool btf_file_read(struct arena *arena, const char *path, const struct btf_file *base, struct btf_file *file);

/* Not for id 0, which is void. */
static inline const struct btf_type *btf_record(const struct btf_file *file, uint32_t id) {
    file = id < file->first_id ? file->base : file;
    return (const void *)(file->records + file->record_offsets[id - file->first_id]);
}

static inline const char *btf_string(const struct btf_file *file, uint32_t offset) {
    file = offset < file->first_string ? file->base : file;
    return file->strings + (offset - file->first_string);
}
