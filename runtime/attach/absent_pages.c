/* Prepares the two ways to read a user string whose page is not resident. Handlers find the page in the page
 * cache (runtime/lib/absent_pages.c), and a sleepable program faults in the strings of a system call. If the
 * kernel allows neither, such a read fails like any other, and is counted. */
#include "runtime/attach/attach.h"
#include "runtime/attach/links.h"

#include "compiler/target/kernel.h"
#include "runtime/arch/memory.h"
#include "runtime/lib/lib.h"

#include <string.h>
#include <unistd.h>

static bool read_types(struct target *target, struct memory_layout *layout) {
    const char *why;
    const struct ctype *page = target_find_type(target, NULL, "struct page", NULL, &why);
    int64_t uptodate_bit;
    if (!page || !target_find_enumerator(target, "PG_uptodate", &uptodate_bit))
        return false;
    layout->page_struct_size = page->size;
    layout->uptodate_flag = (word)1 << uptodate_bit;
    kernel_member_offset(target, "vm_area_struct", "vm_userfaultfd_ctx.ctx", &layout->area_userfaults);
    bool has_all = true;
#define FIND_MEMBER(name, structure, path) \
    has_all &= kernel_member_offset(target, structure, path, &layout->name);
    MEMORY_LAYOUT_MEMBERS(FIND_MEMBER)
#undef FIND_MEMBER
    return has_all;
}

static bool copies_user_memory(const struct program *program) {
    const struct bytecode *previous = NULL;
    vector_each (hook, &program->hooks) {
        if (!hook->bytecode || hook->bytecode == previous)
            continue;
        previous = hook->bytecode;
        vector_each (function, &hook->bytecode->functions)
            if (strcmp(function->name, routines[ROUTINE_copy_user_memory].name) == 0)
                return true;
    }
    return false;
}

bool kernel_has_sleepable_tracepoints(void) {
    struct load_request request = tracepoint_attacher.request;
    request.flags |= BPF_F_SLEEPABLE;
    int fd = load_empty_program(&request);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

/* Attaches the sleepable program. While it sleeps, the kernel skips it for other threads on that CPU. That
 * loses no hit, so its misses are not counted. */
static void attach_string_pager(struct attachments *attachments, const struct bytecode *pager,
                                const struct maps *maps) {
    int fd = load_bytecode(maps, pager, &tracepoint_attacher.request);
    if (fd < 0)
        return;
    tracepoint_attacher.attach(attachments, &(struct hook){.event.kind = pager->kind}, fd);
    close(fd); /* the link holds the program */
}

void prepare_for_absent_pages(struct attachments *attachments, const struct program *program,
                              const struct maps *maps) {
    struct memory_layout layout = {0};
    if (copies_user_memory(program) && read_types(program->target, &layout) &&
        find_physical_memory(program->target, &layout))
        CONTROL->memory_layout = layout;
    if (program->string_pager)
        attach_string_pager(attachments, program->string_pager, maps);
}
