#include "compiler/target/trace_format.h"

#include "compiler/target/btf.h"
#include "compiler/target/tracefs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static string_list lines_of(struct arena *arena, const char *name) {
    string_list lines = {0};
    FILE *stream = tracefs_open(name);
    if (!stream)
        return lines;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stream) > 0;)
        vector_push(arena, &lines, arena_strndup(arena, line, strcspn(line, "\n")));
    free(line);
    fclose(stream);
    return lines;
}

string_list target_trace_events(struct target *target) {
    string_list *events = target_memory(target, "trace events", sizeof *events);
    if (!events->count)
        *events = lines_of(target->arena, "available_events");
    return *events;
}

static const struct ctype *integer_of_size(struct image *kernel, unsigned size, bool is_signed) {
    const char *name = size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long";
    return basic_type(kernel, is_signed ? name : arena_printf(kernel->target->arena, "unsigned %s", name));
}

/* Finds the type in a declaration such as "const struct iovec *". A pointer to an unknown type points to
 * void, and any other unknown type gives NULL. */
static const struct ctype *declared_type(struct image *kernel, const char *declaration) {
    struct arena *arena = kernel->target->arena;
    enum type_tag tag = TAG_ANY;
    const char *name = NULL;
    for (char *rest = arena_strdup(arena, declaration), *word; (word = strsep(&rest, " *"));) {
        if (strcmp(word, "struct") == 0 || strcmp(word, "union") == 0 || strcmp(word, "enum") == 0)
            tag = *word == 's' ? TAG_STRUCT : *word == 'u' ? TAG_UNION : TAG_ENUM;
        else if (*word && strcmp(word, "const") != 0 && strcmp(word, "volatile") != 0 &&
                 strcmp(word, "__data_loc") != 0 &&
                 strncmp(word, "__attribute__", strlen("__attribute__")) != 0)
            name = name ? arena_printf(arena, "%s %s", name, word) : word;
    }
    const struct ctype *type = name ? basic_type(kernel, name) : NULL;
    if (name && !type)
        type = btf_find_type(kernel, tag, name);
    for (const char *star = declaration; (star = strchr(star, '*')); star++)
        type = ctype_pointer_to(type ? type : basic_type(kernel, "void"));
    return type;
}

static const struct ctype *array_of(struct image *kernel, const struct ctype *element, unsigned size) {
    struct type_record *array = type_record_new(kernel, CTYPE_ARRAY, size, NULL);
    array->target = element && element->size ? element : basic_type(kernel, "unsigned char");
    array->type.element_count = size / array->target->size;
    return &array->type;
}

static unsigned figure_after(const char *line, const char *label) {
    const char *found = strstr(line, label);
    return found ? (unsigned)strtoul(found + strlen(label), NULL, 10) : 0;
}

/* Reads a line such as "field:char comm[16]; offset:8; size:16; signed:0;". The brackets of a dynamic array
 * come before its name. */
static struct trace_field read_field(struct image *kernel, const char *line) {
    struct arena *arena = kernel->target->arena;
    char *declaration = arena_strndup(arena, line, strcspn(line, ";"));
    struct trace_field field = {.offset = figure_after(line, "offset:"),
                                .size = figure_after(line, "size:"),
                                .is_dynamic = strstr(declaration, "__data_loc")};
    char *bracket = strchr(declaration, '[');
    if (bracket && !field.is_dynamic)
        *bracket = '\0';
    char *name = declaration + strlen(declaration);
    while (name > declaration && !strchr(" *", name[-1]))
        name--;
    field.name = arena_strdup(arena, name);
    *(bracket && bracket < name ? bracket : name) = '\0';

    field.type = declared_type(kernel, declaration);
    if (field.is_dynamic)
        field.type = ctype_pointer_to(field.type ? field.type : basic_type(kernel, "void"));
    else if (bracket || (field.size & (field.size - 1)) || field.size > sizeof(uint64_t))
        field.type = array_of(kernel, field.type, field.size);
    else if (!field.type || field.type->size != field.size)
        field.type = integer_of_size(kernel, field.size, figure_after(line, "signed:"));
    return field;
}

const struct trace_format *target_trace_format(struct target *target, const char *system, const char *name) {
    const char *path = arena_printf(target->arena, "events/%s/%s/format", system, name);
    struct trace_format *format = target_memory(target, path, sizeof *format);
    string_list lines = format->id || strchr(system, '/') || strchr(name, '/')
                            ? (string_list){0}
                            : lines_of(target->arena, path);
    vector_each (line, &lines) {
        if (strncmp(*line, "ID:", strlen("ID:")) == 0)
            format->id = figure_after(*line, "ID:");
        if (strncmp(*line, "\tfield:", strlen("\tfield:")) != 0)
            continue;
        vector_push(target->arena, &format->fields,
                    read_field(target_kernel(target), *line + strlen("\tfield:")));
        format->size = vector_last(&format->fields).offset + vector_last(&format->fields).size;
    }
    return format->id ? format : NULL;
}
