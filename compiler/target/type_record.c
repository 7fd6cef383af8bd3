/* The part of the type model that is the same for BTF and DWARF. */
#include "compiler/target/type_record.h"

#include "compiler/target/image.h"

#include <inttypes.h>
#include <string.h>

/* Records are made here and filled in lazily, so they are never truly constant. */
static struct type_record *record_of(const struct ctype *type) {
    return (struct type_record *)type;
}

static struct arena *arena_of(const struct ctype *type) {
    return type->image->target->arena;
}

struct type_record *type_record_new(struct image *image, enum ctype_kind kind, uint64_t size,
                                    const char *name) {
    struct type_record *record = arena_new(image->target->arena, struct type_record);
    record->type = (struct ctype){.kind = kind, .size = size, .image = image};
    record->name = name;
    return record;
}

const char *tagged_type_name(struct arena *arena, const char *keyword, const char *tag) {
    return arena_printf(arena, "%s %s", keyword, tag && *tag ? tag : "{...}");
}

static const struct keyword {
    const char *word;
    unsigned size; /* 0 if it leaves the size to other words */
    bool is_unsigned;
} keywords[] = {
    {"char", 1, false}, {"short", 2, false}, {"int", 0, false},    {"long", 8, false},
    {"_Bool", 1, true}, {"bool", 1, true},   {"signed", 0, false}, {"unsigned", 0, true},
};

static bool describe_integer(const char *name, struct ctype *type) {
    *type = (struct ctype){.kind = CTYPE_INTEGER, .size = sizeof(int), .is_signed = true};
    do {
        size_t length = strcspn(name, " ");
        const struct keyword *keyword = keywords;
        while (strlen(keyword->word) != length || memcmp(keyword->word, name, length) != 0)
            if (++keyword == keywords + COUNT_OF(keywords))
                return false;
        type->size = keyword->size ? keyword->size : type->size;
        type->is_signed &= !keyword->is_unsigned;
        type->is_character |= keyword == keywords;
        name += length + strspn(name + length, " ");
    } while (*name);
    return true;
}

const struct ctype *basic_type(struct image *image, const char *name) {
    struct type_record *record = dictionary_get(&image->basic_types, name);
    if (record)
        return &record->type;

    struct ctype type = {.kind = CTYPE_VOID};
    if (strcmp(name, "void") != 0 && !describe_integer(name, &type))
        return NULL;
    record = type_record_new(image, type.kind, type.size, arena_strdup(image->target->arena, name));
    type.image = image;
    record->type = type;
    dictionary_put(image->target->arena, &image->basic_types, record->name, record);
    return &record->type;
}

const struct ctype *name_by_typedef(const struct ctype *type, const char *name) {
    struct type_record *record = record_of(type);
    if (name && record->name && strchr(record->name, '{')) {
        record->name = name;
        record->is_completed = true;
    }
    return type;
}

const struct ctype *ctype_completed(const struct ctype *type) {
    struct type_record *record = record_of(type);
    if (!record->is_completed && record->reader && record->reader->complete) {
        record->is_completed = true;
        record->reader->complete(record);
    }
    return type;
}

const char *ctype_name(const struct ctype *type) {
    struct type_record *record = record_of(type);
    if (record->name)
        return record->name;

    const char *target = ctype_name(record->target);
    if (type->kind == CTYPE_POINTER)
        record->name = arena_printf(arena_of(type), "%s*", target);
    else if (type->element_count)
        record->name = arena_printf(arena_of(type), "%s[%" PRIu64 "]", target, type->element_count);
    else
        record->name = arena_printf(arena_of(type), "%s[]", target);
    return record->name;
}

const struct ctype *ctype_target(const struct ctype *type) {
    return record_of(type)->target ? ctype_completed(record_of(type)->target) : NULL;
}

const struct ctype *ctype_pointer_to(const struct ctype *type) {
    struct type_record *record = record_of(type);
    if (!record->pointer) {
        struct type_record *pointer = type_record_new(type->image, CTYPE_POINTER, sizeof(uint64_t), NULL);
        pointer->target = type;
        record->pointer = &pointer->type;
    }
    return record->pointer;
}

cmember_list ctype_members(const struct ctype *type) {
    struct type_record *record = record_of(ctype_completed(type));
    if (!record->members_read && record->reader &&
        (type->kind == CTYPE_STRUCT || type->kind == CTYPE_UNION)) {
        record->members_read = true;
        record->members = record->reader->members(record);
    }
    return record->members;
}

static bool find_member(const struct ctype *type, const char *name, struct cmember *found, unsigned depth) {
    enum {
        DEEPEST_NESTING = 64
    };
    cmember_list members = ctype_members(type);
    vector_each (member, &members)
        if (strcmp(member->name, name) == 0) {
            *found = *member;
            return true;
        }
    vector_each (member, &members)
        if (!*member->name && depth < DEEPEST_NESTING && find_member(member->type, name, found, depth + 1)) {
            found->bit_offset += member->bit_offset;
            return true;
        }
    return false;
}

bool ctype_find_member(const struct ctype *type, const char *name, struct cmember *member) {
    return find_member(type, name, member, 0);
}
