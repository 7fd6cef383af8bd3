/* Expands a rest (compiler/abi/frames.h): a frame that ends a list and represents the remaining frames of its
 * stack. */
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/inside.h"

static void add_located(struct whole_stack *stack, word address, word file_address) {
    if (stack->count < MOST_LISTED_FRAMES) {
        stack->items[stack->count++] = (struct located_frame){address, file_address};
    } else if (stack->count == MOST_LISTED_FRAMES) {
        stack->items[stack->count++] = (struct located_frame){FRAME_CUT, 0};
        count_loss(0, LOSS_DEEP_STACK);
    }
}

void add_whole(struct symbols *symbols, struct whole_stack *stack, word frame, word file_address) {
    if (!is_rest(frame))
        return add_located(stack, frame, file_address);
    const struct kept *kept = find_kept(symbols, frame);
    /* Its note found no room in the ring, which was counted. */
    if (!kept)
        return add_located(stack, FRAME_CUT, 0);
    size_t words = kept->size / sizeof(word);
    for (size_t i = 0; FRAME_KIND(frame) == FRAME_TAIL && i < words; i++)
        add_whole(symbols, stack, kept->words[i], 0);
    for (size_t i = 0; FRAME_KIND(frame) == FRAME_DEFERRED && i < words; i += 2)
        add_located(stack, kept->words[i], kept->words[i + 1]);
}

void list_whole(struct symbols *symbols, word slot, const word *frames, size_t count) {
    struct whole_stack stack;
    stack.count = 0;
    for (size_t i = 0; i < count; i++)
        add_whole(symbols, &stack, frames[i], 0);
    clear_list(WORK_REF(slot, scratch));
    for (size_t i = 0; i < stack.count; i++)
        push_frame(WORK_REF(slot, scratch), stack.items[i].address);
}

word length_of_rest(word slot, word rest) {
    (void)slot;
    struct whole_stack stack;
    stack.count = 0;
    add_whole(open_symbols, &stack, rest, 0);
    return stack.count;
}

word frame_of_rest(word slot, word rest, word index) {
    (void)slot;
    struct whole_stack stack;
    stack.count = 0;
    add_whole(open_symbols, &stack, rest, 0);
    return index < stack.count ? stack.items[index].address : 0;
}
