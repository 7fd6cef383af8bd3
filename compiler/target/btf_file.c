/* Finds where each record starts, following the layout in the kernel's Documentation/bpf/btf.rst.
 *
 * libbpf can do that too, but it copies the file and grows its index record by record, which takes a quarter
 * of the time of a short run. */
#include "compiler/target/btf_file.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

static const struct {
    uint8_t once, each; /* what follows a struct btf_type: once, and for each of its `vlen` items */
    uint16_t group;
} kinds[BTF_KIND_ENUM64 + 1] = {
    [BTF_KIND_INT] = {.once = sizeof(uint32_t), .group = BTF_TYPES},
    [BTF_KIND_ARRAY] = {.once = sizeof(struct btf_array)},
    [BTF_KIND_STRUCT] = {.each = sizeof(struct btf_member), .group = BTF_TYPES},
    [BTF_KIND_UNION] = {.each = sizeof(struct btf_member), .group = BTF_TYPES},
    [BTF_KIND_ENUM] = {.each = sizeof(struct btf_enum), .group = BTF_TYPES},
    [BTF_KIND_TYPEDEF] = {.group = BTF_TYPES},
    [BTF_KIND_FUNC] = {.group = BTF_FUNCTIONS},
    [BTF_KIND_FUNC_PROTO] = {.each = sizeof(struct btf_param)},
    [BTF_KIND_VAR] = {.once = sizeof(struct btf_var), .group = BTF_VARIABLES},
    [BTF_KIND_DATASEC] = {.each = sizeof(struct btf_var_secinfo)},
    [BTF_KIND_FLOAT] = {.group = BTF_TYPES},
    [BTF_KIND_DECL_TAG] = {.once = sizeof(struct btf_decl_tag)},
    [BTF_KIND_ENUM64] = {.each = sizeof(struct btf_enum64), .group = BTF_TYPES},
};

struct mapping {
    void *start;
    size_t size;
};

static void unmap(void *data) {
    const struct mapping *mapping = data;
    munmap(mapping->start, mapping->size);
}

/* From Linux 6.16 the kernel's own types can be mapped, which saves a system call and a copy for each page.
 */
static const void *contents_of(struct arena *arena, FILE *stream, size_t size) {
    struct mapping mapping = {mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(stream), 0), size};
    if (mapping.start != MAP_FAILED) {
        arena_defer(arena, unmap, arena_copy(arena, &mapping, sizeof mapping));
        return mapping.start;
    }
    void *copy = arena_alloc(arena, size);
    return fread(copy, 1, size, stream) == size ? copy : NULL;
}

static const struct btf_header *read_whole(struct arena *arena, const char *path) {
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return NULL;
    struct stat status;
    size_t size = fstat(fileno(stream), &status) == 0 ? (size_t)status.st_size : 0;
    const struct btf_header *header = size >= sizeof *header ? contents_of(arena, stream, size) : NULL;
    fclose(stream);
    return header && header->magic == BTF_MAGIC ? header : NULL;
}

bool btf_file_read(struct arena *arena, const char *path, const struct btf_file *base,
                   struct btf_file *file) {
    const struct btf_header *header = read_whole(arena, path);
    if (!header)
        return false;
    const char *body = (const char *)header + header->hdr_len, *records = body + header->type_off;
    /* The arrays are sized for the worst case, since pages that stay untouched cost nothing. */
    size_t most = header->type_len / sizeof(struct btf_type);
    uint32_t *offsets = arena_array(arena, uint32_t, most);
    struct btf_name *starts[BTF_GROUP_COUNT], *ends[BTF_GROUP_COUNT];
    for (unsigned group = BTF_TYPES; group < BTF_GROUP_COUNT; group++)
        starts[group] = ends[group] = arena_array(arena, struct btf_name, most);
    uint32_t first_id = base ? base->end_id : 1, first_string = base ? base->end_string : 0, id = first_id;
    for (const char *at = records, *end = records + header->type_len; at < end; id++) {
        const struct btf_type *type = (const void *)at;
        uint32_t kind = BTF_INFO_KIND(type->info);
        if (kind >= COUNT_OF(kinds))
            return false;
        *offsets++ = (uint32_t)(at - records);
        at += kinds[kind].once + kinds[kind].each * BTF_INFO_VLEN(type->info) + sizeof *type;
        if (kinds[kind].group && type->name_off)
            *ends[kinds[kind].group]++ = (struct btf_name){id, type->name_off};
    }
    *file = (struct btf_file){.base = base,
                              .first_id = first_id,
                              .end_id = id,
                              .records = records,
                              .record_offsets = offsets - (id - first_id),
                              .first_string = first_string,
                              .end_string = first_string + header->str_len,
                              .strings = body + header->str_off};
    for (unsigned group = BTF_TYPES; group < BTF_GROUP_COUNT; group++)
        file->groups[group] = (struct btf_names){starts[group], (size_t)(ends[group] - starts[group])};
    return true;
}
