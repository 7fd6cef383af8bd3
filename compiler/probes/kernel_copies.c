#include "compiler/probes/kernel_copies.h"

#include "compiler/base/dictionary.h"

static struct kernel_place place_of_part(const struct kernel_place *head, const struct function_part *part) {
    struct kernel_place place = *head;
    place.symbol = part->symbol;
    place.address = part->address;
    place.copy = copy_at(head->image, part->address, part->symbol, NULL);
    place.code = NULL;
    place.head = head->code;
    return place;
}

/* Returns the place's symbol, which for a part that DWARF found as a callee has yet to be looked up. */
static const char *symbol_of(const struct kernel_place *place, const struct split_function *split) {
    if (split && !place->symbol)
        vector_each (part, &split->parts)
            if (part->address == place->address)
                return part->symbol;
    return place->symbol;
}

kernel_place_list with_copies(struct probe_context *context, struct resolution *resolution,
                              const kernel_place_list *places) {
    struct arena *arena = context->arena;
    kernel_place_list all = {0};
    struct dictionary added = {0};
    vector_each (place, places) {
        const struct split_function *split =
            place->is_entry
                ? find_split_function(place->image, place->symbol ? place->symbol : place->function,
                                      place->address)
                : NULL;
        if (split && !needs_parts(resolution->point, place->code, split))
            split = NULL;
        const char *obstacle = !split                        ? NULL
                               : kernel_has_kprobes(context) ? split->obstacle
                                                             : "this kernel has no kprobes to reach it";
        /* A listing (-l) keeps the function, as it may lack the privileges to read the kernel's code. */
        if (obstacle && context->script) {
            refuse_split_function(arena, resolution, place->function, split, obstacle);
            continue;
        }
        vector_push(arena, &all, *place);
        struct kernel_place *own = &vector_last(&all);
        own->symbol = symbol_of(place, split);
        own->copy = copy_at(place->image, place->address, own->symbol, place->code);
        if (!split || obstacle)
            continue;
        vector_each (part, &split->parts) {
            const char *key = arena_printf(arena, "%p", (const void *)part);
            if (dictionary_get(&added, key) || !stands_for_part(resolution->point, place->code, part))
                continue;
            dictionary_put(arena, &added, key, place);
            vector_push(arena, &all, place_of_part(place, part));
        }
    }
    return all;
}
