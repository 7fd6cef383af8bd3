/* One model of C types, whether BTF or DWARF describes them.
 *
 * Typedefs and qualifiers are resolved to the underlying type, and a declaration is resolved to its
 * definition if the image has one. Each type is built once, on demand, so types can be compared by their
 * pointers. */
#pragma once

#include "compiler/base/vector.h"

#include <stdbool.h>
#include <stdint.h>

enum ctype_kind {
    CTYPE_VOID,
    CTYPE_INTEGER, /* enums, characters and booleans too */
    CTYPE_FLOAT,
    CTYPE_POINTER,
    CTYPE_ARRAY,
    CTYPE_STRUCT,
    CTYPE_UNION,
    CTYPE_FUNCTION,
};

struct ctype {
    enum ctype_kind kind;
    uint64_t size;
    uint64_t element_count; /* of an array; 0 if unknown */
    bool is_signed, is_character, is_enum, is_complex;
    struct image *image; /* whose memory a pointer of this type points into */
};

struct cmember {
    const char *name; /* "" for an anonymous struct or union */
    const struct ctype *type;
    uint64_t bit_offset;
    unsigned bit_size; /* 0 unless it is a bit field */
};

typedef VECTOR(struct cmember) cmember_list;

/* As C writes it: "struct file*". */
const char *ctype_name(const struct ctype *type);
/* What a pointer points to, or an array's element. */
const struct ctype *ctype_target(const struct ctype *type);
const struct ctype *ctype_pointer_to(const struct ctype *type);
cmember_list ctype_members(const struct ctype *type);
/* Also looks inside anonymous members. */
bool ctype_find_member(const struct ctype *type, const char *name, struct cmember *member);
