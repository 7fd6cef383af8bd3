/* Reads BTF. A module's BTF continues the ids of the kernel's, and its types refer to those.
 *
 * Most scripts look up a handful of names, and a scan is cheaper than an index of 150,000 types. So the
 * index is built only once scans have cost about as much. */
#include "compiler/target/btf.h"

#include "compiler/target/btf_file.h"

#include <bpf/btf.h>
#include <fnmatch.h>
#include <string.h>

#define TRACEPOINT_PREFIX "btf_trace_"
#define KIND(name) (1U << BTF_KIND_##name)

enum {
    SCANS_BEFORE_INDEX = 16,
    ENUM_KINDS = KIND(ENUM) | KIND(ENUM64),
    NAMED_TYPE_KINDS = KIND(STRUCT) | KIND(UNION) | ENUM_KINDS | KIND(TYPEDEF) | KIND(INT) | KIND(FLOAT),
};

/* The names of an image's own types, functions or variables, with a hash index that is built on demand. */
struct name_table {
    const struct btf_name *items;
    size_t count;
    unsigned scans;
    uint32_t *slots; /* open addressing; each is 0, or an index in `items` plus 1 */
    size_t slot_mask;
};

struct btf_types {
    struct btf_file file;
    bool was_read;
    const struct ctype **types; /* by id, from the file's first */
    struct name_table named_types, functions, variables;
};

static const struct ctype *type_of(struct image *image, uint32_t id);

static struct name_table *table_for(struct btf_types *types, unsigned kind_bit) {
    if (kind_bit & NAMED_TYPE_KINDS)
        return &types->named_types;
    if (kind_bit == KIND(FUNC))
        return &types->functions;
    return kind_bit == KIND(VAR) ? &types->variables : NULL;
}

static struct name_table table_of(const struct btf_file *file, enum btf_group group) {
    return (struct name_table){.items = file->groups[group].items, .count = file->groups[group].count};
}

bool image_has_btf(struct image *image) {
    if (image->btf)
        return image->btf->was_read;
    if (image->is_user_space && image != image->target->kernel_interface)
        return false;
    struct arena *arena = image->target->arena;
    struct btf_types *types = image->btf = arena_new(arena, struct btf_types);
    const struct btf_file *base = image->is_module ? &target_kernel(image->target)->btf->file : NULL;
    const char *path = arena_printf(arena, BTF_DIRECTORY "/%s", base ? image->name : "vmlinux");
    types->was_read = btf_file_read(arena, path, base, &types->file);
    if (!types->was_read)
        return false;
    types->types = arena_array(arena, const struct ctype *, types->file.end_id - types->file.first_id + 1);
    types->named_types = table_of(&types->file, BTF_TYPES);
    types->functions = table_of(&types->file, BTF_FUNCTIONS);
    types->variables = table_of(&types->file, BTF_VARIABLES);
    return true;
}

struct image *target_kernel(struct target *target) {
    if (!target->kernel)
        target->kernel = image_new(target, "kernel");
    if (!image_has_btf(target->kernel))
        fail_at(target->diagnostics, (struct location){0},
                "cannot read the kernel's types from " BTF_DIRECTORY
                "/vmlinux: mount /sys, or boot a kernel built with CONFIG_DEBUG_INFO_BTF=y");
    return target->kernel;
}

static const char *name_at(const struct image *image, uint32_t offset) {
    return btf_string(&image->btf->file, offset);
}

static size_t hash_name(const char *name) {
    size_t hash = 0;
    while (*name)
        hash = hash * 31 + (unsigned char)*name++;
    return hash * 0x9e3779b97f4a7c15 >> 32;
}

static void build_index(struct image *image, struct name_table *table) {
    size_t size = 2;
    while (size < 2 * table->count)
        size *= 2;
    table->slots = arena_array(image->target->arena, uint32_t, size);
    table->slot_mask = size - 1;
    for (size_t index = 0; index < table->count; index++) {
        size_t slot = hash_name(name_at(image, table->items[index].name_offset));
        while (table->slots[slot & table->slot_mask])
            slot++;
        table->slots[slot & table->slot_mask] = index + 1;
    }
}

static bool is_wanted(struct image *image, struct btf_name item, unsigned kinds, const char *name) {
    return strcmp(name_at(image, item.name_offset), name) == 0 &&
           (kinds & 1U << btf_kind(btf_record(&image->btf->file, item.id)));
}

/* Comparing two bytes inline rules out nearly every name. Names are not empty, so both bytes exist. */
static uint32_t scan_for(struct image *image, const struct name_table *table, unsigned kinds,
                         const char *name) {
    const char *strings = *name && !image->is_module ? image->btf->file.strings : NULL;
    for (const struct btf_name *item = table->items, *end = item + table->count; item < end; item++)
        if ((!strings || memcmp(strings + item->name_offset, name, 2) == 0) &&
            is_wanted(image, *item, kinds, name))
            return item->id;
    return 0;
}

/* Returns the first id in the image's own BTF that has the name and one of the kinds, or 0. */
static uint32_t find_id(struct image *image, unsigned kinds, const char *name) {
    if (!image_has_btf(image))
        return 0;
    struct name_table *table = table_for(image->btf, kinds);
    if (!table->slots && table->scans++ < SCANS_BEFORE_INDEX)
        return scan_for(image, table, kinds, name);
    if (!table->slots)
        build_index(image, table);
    for (size_t slot = hash_name(name); table->slots[slot & table->slot_mask]; slot++) {
        struct btf_name item = table->items[table->slots[slot & table->slot_mask] - 1];
        if (is_wanted(image, item, kinds, name))
            return item.id;
    }
    return 0;
}

static cmember_list read_members(struct type_record *record) {
    struct image *image = record->type.image;
    const struct btf_type *type = btf_record(&image->btf->file, record->btf_id);
    cmember_list members = {0};
    for (unsigned i = 0; btf_is_composite(type) && i < btf_vlen(type); i++)
        vector_push(image->target->arena, &members,
                    (struct cmember){.name = name_at(image, btf_members(type)[i].name_off),
                                     .type = type_of(image, btf_members(type)[i].type),
                                     .bit_offset = btf_member_bit_offset(type, i),
                                     .bit_size = btf_member_bitfield_size(type, i)});
    return members;
}

static const struct type_reader btf_reader = {.members = read_members};

const struct ctype *btf_find_definition(struct image *image, enum type_tag tag, const char *name) {
    const struct ctype *type = btf_find_type(image, tag, name);
    return type || !image->is_module ? type : btf_find_type(target_kernel(image->target), tag, name);
}

static const struct ctype *build_type(struct image *image, uint32_t id) {
    struct arena *arena = image->target->arena;
    const struct btf_type *type = btf_record(&image->btf->file, id);
    const char *name = name_at(image, type->name_off);
    struct type_record *record;

    switch (btf_kind(type)) {
    case BTF_KIND_INT:
        record = type_record_new(image, CTYPE_INTEGER, type->size, name);
        record->type.is_signed = btf_int_encoding(type) & BTF_INT_SIGNED;
        record->type.is_character = strstr(name, "char");
        break;
    case BTF_KIND_ENUM:
    case BTF_KIND_ENUM64:
        record = type_record_new(image, CTYPE_INTEGER, type->size, tagged_type_name(arena, "enum", name));
        record->type.is_signed = btf_kflag(type);
        record->type.is_enum = true;
        break;
    case BTF_KIND_FLOAT:
        record = type_record_new(image, CTYPE_FLOAT, type->size, name);
        break;
    case BTF_KIND_PTR:
        return ctype_pointer_to(type_of(image, type->type));
    case BTF_KIND_ARRAY:
        record = type_record_new(image, CTYPE_ARRAY,
                                 btf_array(type)->nelems * type_of(image, btf_array(type)->type)->size, NULL);
        record->target = type_of(image, btf_array(type)->type);
        record->type.element_count = btf_array(type)->nelems;
        break;
    case BTF_KIND_STRUCT:
    case BTF_KIND_UNION:
    case BTF_KIND_FWD: {
        bool is_union = btf_is_fwd(type) ? btf_kflag(type) : btf_is_union(type);
        const struct ctype *definition =
            btf_is_fwd(type) ? btf_find_definition(image, is_union ? TAG_UNION : TAG_STRUCT, name) : NULL;
        if (definition)
            return definition;
        record =
            type_record_new(image, is_union ? CTYPE_UNION : CTYPE_STRUCT, btf_is_fwd(type) ? 0 : type->size,
                            tagged_type_name(arena, is_union ? "union" : "struct", name));
        break;
    }
    case BTF_KIND_FUNC_PROTO:
        record = type_record_new(image, CTYPE_FUNCTION, 0, "function");
        break;
    case BTF_KIND_TYPEDEF:
        return name_by_typedef(type_of(image, type->type), name);
    default: /* qualifiers, tags and variables */
        return type_of(image, type->type);
    }
    record->reader = &btf_reader;
    record->btf_id = id;
    return &record->type;
}

static const struct ctype *type_of(struct image *image, uint32_t id) {
    if (id < image->btf->file.first_id)
        return image->is_module ? type_of(image->target->kernel, id) : basic_type(image, "void");
    const struct ctype **known = &image->btf->types[id - image->btf->file.first_id];
    if (!*known)
        *known = build_type(image, id);
    return *known;
}

const struct ctype *btf_find_type(struct image *image, enum type_tag tag, const char *name) {
    static const unsigned kinds[] = {
        [TAG_ANY] = NAMED_TYPE_KINDS,
        [TAG_STRUCT] = KIND(STRUCT),
        [TAG_UNION] = KIND(UNION),
        [TAG_ENUM] = ENUM_KINDS,
    };
    /* A name without a keyword means the struct, even if a typedef or an enum has the same name. */
    uint32_t id = tag == TAG_ANY ? find_id(image, KIND(STRUCT) | KIND(UNION), name) : 0;
    if (!id)
        id = find_id(image, kinds[tag], name);
    return id ? type_of(image, id) : NULL;
}

const struct ctype *btf_find_variable_type(struct image *image, const char *name) {
    uint32_t id = find_id(image, KIND(VAR), name);
    return id ? type_of(image, id) : NULL;
}

int64_t btf_per_cpu_offset(struct image *image, const char *name) {
    uint32_t variable = find_id(image, KIND(VAR), name);
    if (!variable)
        return -1;
    const struct btf_file *file = &image->btf->file;
    for (uint32_t id = file->end_id; id-- > file->first_id;) {
        const struct btf_type *section = btf_record(file, id);
        if (!btf_is_datasec(section) || strcmp(btf_string(file, section->name_off), ".data..percpu") != 0)
            continue;
        for (unsigned i = 0; i < btf_vlen(section); i++)
            if (btf_var_secinfos(section)[i].type == variable)
                return btf_var_secinfos(section)[i].offset;
    }
    return -1;
}

const char *btf_find_enumerator(struct image *image, const char *name, int64_t *value) {
    if (!image_has_btf(image))
        return NULL;
    for (uint32_t id = image->btf->file.first_id; id < image->btf->file.end_id; id++) {
        const struct btf_type *type = btf_record(&image->btf->file, id);
        for (unsigned i = 0; btf_is_any_enum(type) && i < btf_vlen(type); i++) {
            bool is_wide = btf_is_enum64(type);
            if (strcmp(name_at(image, is_wide ? btf_enum64(type)[i].name_off : btf_enum(type)[i].name_off),
                       name) != 0)
                continue;
            if (is_wide)
                *value = (int64_t)btf_enum64_value(&btf_enum64(type)[i]);
            else
                *value = btf_kflag(type) ? (int64_t)btf_enum(type)[i].val : (uint32_t)btf_enum(type)[i].val;
            return name_at(image, type->name_off);
        }
    }
    return NULL;
}

const char *btf_list_enumerators(struct image *image, const char *tag, const char *prefix) {
    const struct ctype *found = btf_find_type(image, TAG_ENUM, tag);
    if (!found)
        return "";
    const struct btf_type *type = btf_record(&image->btf->file, ((const struct type_record *)found)->btf_id);
    const char *list = "";
    for (unsigned i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
        const char *name = name_at(image, btf_enum(type)[i].name_off);
        if (strncmp(name, prefix, strlen(prefix)) == 0)
            list = arena_printf(image->target->arena, "%s%s=%u ", list, name + strlen(prefix),
                                (uint32_t)btf_enum(type)[i].val);
    }
    return list;
}

void btf_offer_type_names(struct image *image, struct near_matches *matches) {
    if (image_has_btf(image))
        vector_each (item, &image->btf->named_types)
            near_matches_offer(matches, name_at(image, item->name_offset));
}

uint32_t btf_struct_id(struct image *image, const char *name) {
    return find_id(image, KIND(STRUCT), name);
}

uint32_t btf_function_id(struct image *image, const char *name) {
    return find_id(image, KIND(FUNC), name);
}

/* `id` is a function or a typedef of a pointer to one. */
static struct prototype read_prototype(struct image *image, uint32_t id, unsigned skipped) {
    struct arena *arena = image->target->arena;
    const struct btf_type *type = btf_record(&image->btf->file, id);
    while (!btf_is_func_proto(type))
        type = btf_record(&image->btf->file, type->type);

    struct prototype prototype = {.result = type_of(image, type->type)};
    for (unsigned i = skipped; i < btf_vlen(type); i++) {
        const struct btf_param *parameter = &btf_params(type)[i];
        const char *name = name_at(image, parameter->name_off);
        if (!parameter->type)
            prototype.is_variadic = true;
        else
            vector_push(
                arena, &prototype.parameters,
                (struct cvariable){.name = *name ? name : arena_printf(arena, "arg%u", i + 1 - skipped),
                                   .type = type_of(image, parameter->type),
                                   .is_parameter = true});
    }
    return prototype;
}

struct prototype btf_function_prototype(struct image *image, uint32_t id) {
    return read_prototype(image, id, 0);
}

void btf_find_tracepoints(struct image *image, const char *pattern, tracepoint_list *found) {
    if (!image_has_btf(image))
        return;
    vector_each (item, &image->btf->named_types) {
        const char *name = name_at(image, item->name_offset);
        if (name[0] != TRACEPOINT_PREFIX[0] ||
            strncmp(name, TRACEPOINT_PREFIX, strlen(TRACEPOINT_PREFIX)) != 0)
            continue;
        name += strlen(TRACEPOINT_PREFIX);
        if (fnmatch(pattern, name, 0) == 0 && btf_is_typedef(btf_record(&image->btf->file, item->id)))
            vector_push(image->target->arena, found, (struct tracepoint){name, image, item->id});
    }
}

/* The tracepoint's typedef has no parameter names, so they come from one of the functions that the kernel
 * generates for it. Each of those has one extra parameter in front. */
struct prototype btf_tracepoint_prototype(const struct tracepoint *tracepoint) {
    static const char *const prefixes[] = {"__traceiter_", "__probestub_", "__bpf_trace_"};
    struct image *image = tracepoint->image;
    struct prototype unnamed = read_prototype(image, tracepoint->type_id, 1);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        uint32_t id =
            btf_function_id(image, arena_printf(image->target->arena, "%s%s", prefixes[i], tracepoint->name));
        struct prototype named = id ? read_prototype(image, id, 1) : unnamed;
        if (id && named.parameters.count == unnamed.parameters.count)
            return named;
    }
    return unnamed;
}
