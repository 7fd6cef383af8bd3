/* The interface by which the readers of BTF and DWARF build the types of ctype.h. A reader creates a type
 * record for each type, and fills in the details on demand. */
#pragma once

#include "compiler/target/ctype.h"

struct type_record;

/* The callbacks by which a reader fills in its records. */
struct type_reader {
    cmember_list (*members)(struct type_record *record);
    /* If set, looks for the definition of a type that has only been declared so far. */
    void (*complete)(struct type_record *record);
};

struct type_record {
    struct ctype type;
    const char *name; /* NULL for pointers and arrays, whose names are built from their targets' */
    const struct type_reader *reader;
    union { /* the reader's own */
        uint32_t btf_id;
        void *definition;
    };

    const struct ctype *target, *pointer;
    cmember_list members;
    bool members_read, is_completed;
};

struct type_record *type_record_new(struct image *image, enum ctype_kind kind, uint64_t size,
                                    const char *name);
/* Returns the type, after giving it the size of its definition if it has one. */
const struct ctype *ctype_completed(const struct ctype *type);
/* Returns the type, after giving it the name of its typedef if it has none of its own. */
const struct ctype *name_by_typedef(const struct ctype *type, const char *name);
/* `keyword` is "struct", "union" or "enum"; `tag` may be NULL or empty. */
const char *tagged_type_name(struct arena *arena, const char *keyword, const char *tag);
/* A type that C spells with keywords alone, such as "void" or "unsigned long"; else NULL. */
const struct ctype *basic_type(struct image *image, const char *name);

/* Which of C's kinds of name a lookup accepts. */
enum type_tag {
    TAG_ANY,
    TAG_STRUCT,
    TAG_UNION,
    TAG_ENUM,
};
