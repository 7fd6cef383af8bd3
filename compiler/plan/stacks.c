/* For a script that takes backtraces, this adds working memory and the offsets of members of kernel
 * structures. */
#include "compiler/abi/stacks.h"
#include "compiler/abi/kernel_offsets.h"
#include "compiler/plan/plan.h"
#include "compiler/target/kernel.h"

#include <sys/param.h>

/* `names` has the structure's name, then the paths to try for the member, then NULL. */
static word find_offset(struct plan *plan, const char *const *names) {
    word offset;
    for (const char *const *path = names + 1; *path; path++)
        if (kernel_member_offset(plan->program->target, *names, *path, &offset))
            return offset;
    return ABSENT_OFFSET;
}

static word add_kernel_offsets(struct plan *plan) {
    struct kernel_offsets *offsets = arena_new(plan->arena, struct kernel_offsets);
#define FIND_OFFSET(name, ...) offsets->name = find_offset(plan, (const char *const[]){__VA_ARGS__, NULL});
    KERNEL_OFFSETS(FIND_OFFSET)
#undef FIND_OFFSET
    /* Without this, handlers remember no mapping and no step. */
    if (plan->options->unoptimized)
        offsets->mm_changes = ABSENT_OFFSET;
    return heap_add_data(&plan->heap, offsets, sizeof *offsets);
}

static word add_orc_tables(struct plan *plan) {
    struct target *target = plan->program->target;
    uint64_t (*address_of)(struct target *, const char *) = plan->options->look_up_address;
    word addresses = address_of(target, "__start_orc_unwind_ip");
    if (!addresses)
        return 0;
    word end = address_of(target, "__stop_orc_unwind_ip"), text_end = address_of(target, "_etext");
    struct orc_tables tables = {
        .addresses = addresses,
        .rules = address_of(target, "__start_orc_unwind"),
        .blocks = address_of(target, "orc_lookup"),
        .text_start = address_of(target, "_stext"),
        .any_function = address_of(target, "vfs_read"),
        .trampolines = {address_of(target, "return_to_handler"),
                        address_of(target, "arch_rethook_trampoline")},
    };
    tables.text_size = text_end - tables.text_start;
    word rule_count = (end - addresses) / sizeof(int32_t);
    word block_count = howmany(tables.text_size, ORC_BLOCK_BYTES) + 1;
    /* A kernel whose tables have other sizes has changed their format. */
    if (!end || !text_end || !tables.text_start || !tables.any_function ||
        address_of(target, "__stop_orc_unwind") != tables.rules + rule_count * 3 * sizeof(int16_t) ||
        address_of(target, "orc_lookup_end") != tables.blocks + block_count * sizeof(uint32_t))
        return 0;
    tables.remembered = heap_add_zeroes(&plan->heap, REMEMBERED_ORC_RULES * sizeof(word));
    return heap_add_data(&plan->heap, arena_copy(plan->arena, &tables, sizeof tables), sizeof tables);
}

bool can_walk_by_orc(struct plan *plan) {
    if (!plan->has_sought_orc && plan->options->look_up_address && !plan->options->unoptimized)
        plan->orc_tables = add_orc_tables(plan);
    plan->has_sought_orc = true;
    return plan->orc_tables;
}

void lay_out_stacks(struct plan *plan, struct control *control) {
    unsigned needs = plan->program->stack_needs;
    if (!needs)
        return;
    if (needs & NEED_USER_FILES) {
        control->kernel_offsets = add_kernel_offsets(plan);
        plan->largest_item =
            MAX(plan->largest_item, sizeof(struct item_header) + sizeof(word) * 2 * (MOST_LISTED_FRAMES + 1));
    }
    control->orc_tables = plan->orc_tables;
    size_t keys_size = MAX_KEYS * STRING_SIZE((size_t)plan->options->limits.MAXSTRINGLEN - 1);
    control->stack_state = heap_add_zeroes(&plan->heap, sizeof(struct stack_state) + keys_size);
    control->stack_work_offset = round_up(MAX(plan->slot_bytes, sizeof(struct slot)), sizeof(word));
    plan->slot_bytes = control->stack_work_offset + sizeof(struct stack_work);
}
