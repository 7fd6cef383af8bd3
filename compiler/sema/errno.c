/* Binds @errno without debuginfo. glibc's __errno_location starts by loading errno's offset from the thread
 * pointer. Decoding that instruction gives the offset, or the address where the offset is stored. */
#include "compiler/arch/idioms.h"
#include "compiler/base/own_program.h"
#include "compiler/sema/sema.h"
#include "compiler/target/instructions.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const char function_name[] = "__errno_location";

/* Returns a script expression for errno's offset, or NULL if the file does not reveal it. */
static const char *offset_in(struct arena *arena, struct image *image) {
    code_symbol_list functions = image ? image_functions(image) : (code_symbol_list){0};
    vector_each (symbol, &functions) {
        struct thread_local_offset offset;
        if (strcmp(symbol->name, function_name) != 0 ||
            !find_thread_local_offset(cursor_over(image, symbol->address, symbol->size), &offset))
            continue;
        if (!offset.address)
            return arena_printf(arena, "%" PRId64, offset.constant);
        const char *function = symbol_address_expression(image, function_name);
        return function ? arena_printf(arena, "__read_user(%s + %" PRId64 ", 8)", function,
                                       (int64_t)(offset.address - symbol->address))
                        : NULL;
    }
    return NULL;
}

static const char *offset_in_libc(struct sema *sema, mapped_file_list files) {
    const char *why;
    vector_each (file, &files)
        if (strncmp(basename(file->name), "libc.so", strlen("libc.so")) == 0)
            return offset_in(sema->arena, target_open_mapped(sema->probes->target, file, &why));
    return NULL;
}

/* This chooses one C library at compile time. In a process that has loaded a different one, @errno raises an
 * error and never gives a wrong number. */
struct node *bind_errno(struct binder *binder, struct node *node) {
    struct sema *sema = binder->sema;
    struct target *target = sema->probes->target;
    const struct site *site = binder_site(binder);
    struct image *image = site && site->image && image_executable(site->image) ? site->image : NULL;
    int pid = sema->options->target_pid ? sema->options->target_pid : sema->options->namespace_pid;
    const char *offset = offset_in(sema->arena, image);
    if (!offset && image && !pid)
        offset = offset_in_libc(sema, image_needed_libraries(image));
    if (!offset)
        offset = offset_in_libc(sema, target_process_files(target, pid ? pid : process_with_host_libc()));
    if (!offset)
        sema_fail(sema, node->location, NULL, "@errno needs a program that uses glibc");
    struct node *value =
        provider_expression(sema, arena_printf(sema->arena, "__thread_local_int(%s)", offset));
    relocate(value, node->location);
    return bind_expression(binder, value);
}
