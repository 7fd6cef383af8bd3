#include "compiler/target/marks.h"

#include "compiler/arch/mark_arguments.h"
#include "compiler/target/architecture.h"
#include "compiler/target/image.h"
#include "compiler/target/type_record.h"

#include <inttypes.h>
#include <string.h>

#define NOTE_OWNER "stapsdt"

enum {
    NOTE_TYPE = 3
};

/* An ELF note for a mark holds three addresses and three strings. The second address tells how far prelink
 * has moved the file. */
static bool read_note(const char *bytes, size_t size, uint64_t base, struct mark *mark) {
    struct {
        uint64_t address, base, semaphore;
    } head;
    if (size < sizeof head)
        return false;
    memcpy(&head, bytes, sizeof head);
    uint64_t shift = base ? base - head.base : 0;
    mark->address = head.address + shift;
    mark->semaphore = head.semaphore ? head.semaphore + shift : 0;

    const char **strings[] = {&mark->provider, &mark->name, &mark->arguments};
    const char *at = bytes + sizeof head, *end = bytes + size;
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        *strings[i] = at;
        if (!(at = memchr(at, '\0', end - at)))
            return false;
        at++;
    }
    return true;
}

static mark_list read_marks(struct image *image) {
    Elf *elf = image->executable->elf;
    GElf_Shdr header;
    uint64_t base = elf_section(elf, ".stapsdt.base", &header) ? header.sh_addr : 0;
    Elf_Data *notes = elf_section(elf, ".note.stapsdt", NULL);
    mark_list marks = {0};
    GElf_Nhdr note;
    for (size_t at = 0, owner, body; notes && (at = gelf_getnote(notes, at, &note, &owner, &body));) {
        const char *bytes = notes->d_buf;
        struct mark mark;
        /* The linker leaves the notes of code that it has dropped, at address 0. */
        if (note.n_type == NOTE_TYPE && note.n_namesz == sizeof NOTE_OWNER &&
            memcmp(bytes + owner, NOTE_OWNER, sizeof NOTE_OWNER) == 0 &&
            read_note(bytes + body, note.n_descsz, base, &mark) && mark.address)
            vector_push(image->target->arena, &marks, mark);
    }
    return marks;
}

struct marks {
    mark_list list;
};

mark_list image_marks(struct image *image) {
    if (!image->marks) {
        struct marks marks = {read_marks(image)};
        image->marks = arena_copy(image->target->arena, &marks, sizeof marks);
    }
    return image->marks->list;
}

uint64_t semaphore_of_mark_at(struct image *image, uint64_t address) {
    mark_list marks = image_marks(image);
    vector_each (mark, &marks)
        if (mark->address == address)
            return mark->semaphore;
    return 0;
}

static const struct ctype *type_of(struct image *image, const struct mark_argument *argument) {
    static const char *const names[][2] = {[1] = {"unsigned char", "signed char"},
                                           [2] = {"unsigned short", "short"},
                                           [4] = {"unsigned int", "int"},
                                           [8] = {"unsigned long", "long"}};
    return basic_type(image, argument->is_understood ? names[argument->size][argument->is_signed] : "long");
}

/* Returns NULL if the operand names a symbol that the file lacks. */
static const char *expression_of(struct image *image, const struct mark_argument *argument) {
    struct arena *arena = image->target->arena;
    const char *sum = arena_printf(arena, "%#" PRIx64, argument->displacement);
    if (argument->base != NO_REGISTER)
        sum = arena_printf(arena, "(%s >>> %u) + %s", register_expression(argument->base), argument->shift,
                           sum);
    if (argument->index != NO_REGISTER)
        sum = arena_printf(arena, "%s * %u + %s", register_expression(argument->index), argument->scale, sum);
    const char *symbol = argument->symbol ? symbol_address_expression(image, argument->symbol) : "0";
    return symbol ? arena_printf(arena, "(%s + %s)", sum, symbol) : NULL;
}

cvariable_list mark_variables(struct image *image, const struct mark *mark) {
    struct arena *arena = image->target->arena;
    mark_argument_list arguments = parse_mark_arguments(arena, mark->arguments);
    cvariable_list variables = {0};
    vector_each (argument, &arguments) {
        struct cvariable variable = {.name = arena_printf(arena, "arg%zu", variables.count + 1),
                                     .type = type_of(image, argument),
                                     .in_memory = argument->in_memory,
                                     .is_parameter = true};
        if (!argument->is_understood)
            variable.why_unavailable =
                arena_printf(arena, "probes cannot read its operand, %s", argument->text);
        else if (!(variable.expression = expression_of(image, argument)))
            variable.why_unavailable = arena_printf(
                arena, "it is at the symbol %s: install the debuginfo of %s", argument->symbol, image->name);
        vector_push(arena, &variables, variable);
    }
    return variables;
}
