/* @errno, without debuginfo. glibc's __errno_location starts by loading the offset of errno from the thread
 * pointer, and that instruction tells where the offset is. */
#include "compiler/sema/sema.h"
#include "compiler/target/executable.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const char function_name[] = "__errno_location";

enum {
    OPCODE_BYTES = 3,
    LOAD_BYTES = OPCODE_BYTES + sizeof(int32_t),
};

static const uint8_t end_branch[] = {0xf3, 0x0f, 0x1e, 0xfa};
static const uint8_t load_from_table[OPCODE_BYTES] = {0x48, 0x8b, 0x05}; /* mov disp32(%rip), %rax */
static const uint8_t load_constant[OPCODE_BYTES] = {0x48, 0xc7, 0xc0};   /* mov $imm32, %rax; if static */
static const uint8_t add_thread_pointer[] = {0x64, 0x48, 0x03, 0x04, 0x25, 0, 0, 0, 0};

/* A script expression for the offset, or NULL if the file does not tell. */
static const char *offset_in(struct arena *arena, struct image *image) {
    code_symbol_list functions = image ? image_functions(image) : (code_symbol_list){0};
    const uint8_t *code = NULL;
    vector_each (symbol, &functions)
        if (strcmp(symbol->name, function_name) == 0)
            code = image_bytes(image, symbol->address,
                               sizeof end_branch + LOAD_BYTES + sizeof add_thread_pointer);
    if (!code)
        return NULL;
    size_t start = memcmp(code, end_branch, sizeof end_branch) == 0 ? sizeof end_branch : 0;
    if (memcmp(code + start + LOAD_BYTES, add_thread_pointer, sizeof add_thread_pointer) != 0)
        return NULL;
    int32_t operand;
    memcpy(&operand, code + start + OPCODE_BYTES, sizeof operand);
    if (memcmp(code + start, load_constant, OPCODE_BYTES) == 0)
        return arena_printf(arena, "%" PRId32, operand);
    const char *function = symbol_address_expression(image, function_name);
    if (!function || memcmp(code + start, load_from_table, OPCODE_BYTES) != 0)
        return NULL;
    return arena_printf(arena, "__read_user(%s + %zu + %" PRId32 ", 8)", function, start + LOAD_BYTES,
                        operand);
}

static const char *offset_in_libc(struct sema *sema, mapped_file_list files) {
    const char *why;
    vector_each (file, &files)
        if (strncmp(basename(file->name), "libc.so", strlen("libc.so")) == 0)
            return offset_in(sema->arena, target_open_mapped(sema->probes->target, file, &why));
    return NULL;
}

/* A process that has loaded another C library than the one chosen here gets an error, and no wrong number. */
struct node *bind_errno(struct binder *binder, struct node *node) {
    struct sema *sema = binder->sema;
    struct target *target = sema->probes->target;
    const struct site *site = binder_site(binder);
    struct image *image = site && site->image && image_executable(site->image) ? site->image : NULL;
    int pid = sema->options->target_pid;
    const char *offset = offset_in(sema->arena, image);
    if (!offset && image && !pid)
        offset = offset_in_libc(sema, image_needed_libraries(image));
    if (!offset)
        offset = offset_in_libc(sema, target_process_files(target, pid ? pid : getpid()));
    if (!offset)
        sema_fail(sema, node->location, NULL, "@errno needs a program that uses glibc");
    struct node *value =
        provider_expression(sema, arena_printf(sema->arena, "__thread_local_int(%s)", offset));
    relocate(value, node->location);
    return bind_expression(binder, value);
}
