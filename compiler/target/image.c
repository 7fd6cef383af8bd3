#include "compiler/target/image.h"

struct arena *target_arena(struct target *target) {
    return target->arena;
}

void *target_memory(struct target *target, const char *key, size_t size) {
    void *memory = dictionary_get(&target->memory, key);
    if (!memory)
        dictionary_put(target->arena, &target->memory, key, memory = arena_alloc(target->arena, size));
    return memory;
}

struct image *image_new(struct target *target, const char *name) {
    struct image *image = arena_new(target->arena, struct image);
    image->target = target;
    image->name = name;
    return image;
}

struct target *image_target(const struct image *image) {
    return image->target;
}

const char *image_name(const struct image *image) {
    return image->name;
}

bool image_is_module(const struct image *image) {
    return image->is_module;
}

bool image_is_user_space(const struct image *image) {
    return image && image->is_user_space;
}
