/* The table of languages, and the making of a file's TABLE_LANGUAGE. */
#include "runtime/symbols/languages.h"

#include "compiler/arch/decoder.h"
#include "runtime/symbols/function_bounds.h"

#include <string.h>

const struct language_reader *const language_readers[LANGUAGE_COUNT] = {
    [LANGUAGE_PYTHON] = &python_reader,
    [LANGUAGE_RUBY] = &ruby_reader,
};

bool is_named_like_interpreter(const char *path) {
    const char *name = basename(path);
    if (strncmp(name, "lib", strlen("lib")) == 0)
        name += strlen("lib");
    for (enum language language = LANGUAGE_NONE + 1; language < LANGUAGE_COUNT; language++) {
        const char *start = language_readers[language]->short_name;
        if (strncmp(name, start, strlen(start)) == 0)
            return true;
    }
    return false;
}

/* The other parts of the loop have no symbols in a stripped file, so they are found by the jumps to them. A
 * plain jump to the start of a function is a tail call instead. */
static void find_loop_parts(const struct elf_file *file, word address, struct language_loop *loop) {
    struct function_index index = index_functions(file->elf);
    struct function_bounds first = function_around(&index, address);
    struct cursor cursor = {.bytes = bytes_at(file, first.start, first.size),
                            .start = first.start,
                            .end = first.start + first.size,
                            .next = first.start};
    size_t count = 0;
    loop->parts[count].start = first.start;
    loop->parts[count++].size = first.size;
    while (cursor.bytes && count < MOST_LOOP_PARTS && advance(&cursor)) {
        if (!is_jump(&cursor) || !cursor.target || is_in_loop(loop, cursor.target))
            continue;
        struct function_bounds part = function_around(&index, cursor.target);
        if (part.size && (cursor.flow == FLOW_CONDITIONAL_JUMP || cursor.target != part.start)) {
            loop->parts[count].start = part.start;
            loop->parts[count++].size = part.size;
        }
    }
}

static void add_facts(const struct elf_file *file, const struct language_facts *facts, const char *problem) {
    struct row_builder *builder = file->builder;
    for (size_t i = 0; i < sizeof *facts; i++)
        vector_push(builder->arena, &builder->texts, ((const char *)facts)[i]);
    uint32_t position = add_text(builder, problem ? problem : "");
    vector_each (segment, &file->segments)
        if (segment->p_flags & PF_X) {
            /* A mapping starts at a whole page, and so may start before its segment. */
            word padding = segment->p_align ? segment->p_offset % segment->p_align : 0;
            add_range(builder, segment->p_offset - padding, segment->p_offset + segment->p_filesz,
                      TEXT_ROW(segment->p_vaddr - padding, position), 0);
        }
}

void read_language(const struct elf_file *file) {
    for (enum language language = LANGUAGE_NONE + 1; language < LANGUAGE_COUNT; language++) {
        struct language_facts facts = {.language = language};
        const char *problem = NULL;
        word loop = 0;
        if (!language_readers[language]->read_facts(file, &facts, &loop, &problem))
            continue;
        facts.is_known = !problem;
        if (facts.is_known && loop)
            find_loop_parts(file, loop, &facts.loop);
        if (facts.is_known && !facts.loop.parts[0].size)
            problem = arena_printf(file->builder->arena, "the function that runs %s code was not found",
                                   language_readers[language]->name);
        return add_facts(file, &facts, problem);
    }
}
