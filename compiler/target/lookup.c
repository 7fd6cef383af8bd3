/* Finds the types, variables and constants that scripts name in @cast, @var and @const. */
#include "compiler/target/btf.h"
#include "compiler/target/dwarf.h"
#include "compiler/target/executable.h"
#include "compiler/target/libc_types.h"

#include <inttypes.h>
#include <string.h>

/* The kernel's types as laid out in a program's memory, which is what <linux/...> headers declare. */
static struct image *kernel_interface(struct target *target) {
    if (!target->kernel_interface) {
        target->kernel_interface = image_new(target, "the kernel's headers");
        target->kernel_interface->is_user_space = true;
    }
    return target->kernel_interface;
}

static bool is_kernel_header(const char *header) {
    return strncmp(header, "<linux/", strlen("<linux/")) == 0 || strncmp(header, "<asm", strlen("<asm")) == 0;
}

static bool names_libc_header(struct target *target, const char *where) {
    for (char *rest = where ? arena_strdup(target->arena, where) : NULL, *module_text;
         (module_text = strsep(&rest, ":"));)
        if (module_text[0] == '<' && !is_kernel_header(module_text))
            return true;
    return false;
}

/* Finds the image for one of the colon-separated modules in @cast or @var, such as "kernel<linux/sched.h>".
 * The header is ignored, since BTF has all types that the kernel uses. */
static struct image *image_for(struct target *target, const char *module_text, const char **why) {
    if (module_text[0] == '<')
        return is_kernel_header(module_text) ? kernel_interface(target) : NULL;
    const char *name = arena_strndup(target->arena, module_text, strcspn(module_text, "<"));
    if (!*name || strcmp(name, "kernel") == 0)
        return target_kernel(target);
    image_list modules = target_modules_matching(target, name);
    if (!strstr(name, ".ko") && strchr(name, '/'))
        return target_find_program(target, name, why);
    if (modules.count)
        return modules.items[0];
    struct image *program = target_find_program(target, name, why);
    if (program)
        return program;
    *why = arena_printf(target->arena, "module %s is not loaded", name);
    return NULL;
}

/* The images to search, in order. The kernel is searched after any module, since the module may be built
 * in. */
static image_list images_for(struct target *target, struct image *home, const char *where, const char **why) {
    image_list images = {0};
    bool kernel_follows = !where && !image_is_user_space(home);
    if (!where && home)
        vector_push(target->arena, &images, home);
    for (char *rest = where ? arena_strdup(target->arena, where) : NULL, *module_text;
         (module_text = strsep(&rest, ":"));) {
        struct image *image = image_for(target, module_text, why);
        if (image)
            vector_push(target->arena, &images, image);
        kernel_follows |= image ? image->is_module : !strpbrk(module_text, "</");
    }
    if (kernel_follows && (!images.count || vector_last(&images) != target->kernel))
        vector_push(target->arena, &images, target_kernel(target));
    return images;
}

static enum type_tag take_tag(const char **name) {
    static const char *const keywords[] = {
        [TAG_STRUCT] = "struct ", [TAG_UNION] = "union ", [TAG_ENUM] = "enum "};
    for (enum type_tag tag = TAG_STRUCT; tag <= TAG_ENUM; tag++)
        if (strncmp(*name, keywords[tag], strlen(keywords[tag])) == 0) {
            *name += strlen(keywords[tag]);
            *name += strspn(*name, " ");
            return tag;
        }
    return TAG_ANY;
}

static const struct ctype *find_in_images(const image_list *images, enum type_tag tag, const char *name) {
    vector_each (image, images) {
        const struct ctype *type = tag == TAG_ANY ? basic_type(*image, name) : NULL;
        if (type || (type = btf_find_type(*image, tag, name)))
            return type;
    }
    return NULL;
}

/* Advice to install the DWARF that one of the images lacks, or NULL. */
static const char *missing_dwarf_hint(const image_list *images) {
    vector_each (image, images) {
        struct target *target = (*image)->target;
        if (*image == target->kernel_interface || image_has_dwarf(*image))
            continue;
        return (*image)->is_user_space ? image_dwarf_remedy(*image) : kernel_debug_package_hint(target);
    }
    return NULL;
}

const struct ctype *target_find_type(struct target *target, struct image *home, const char *name,
                                     const char *where, const char **why) {
    size_t length = strlen(name);
    while (length && name[length - 1] == ' ')
        length--;
    if (length && name[length - 1] == '*') {
        const struct ctype *type =
            target_find_type(target, home, arena_strndup(target->arena, name, length - 1), where, why);
        return type ? ctype_pointer_to(type) : NULL;
    }

    const char *bare = arena_strndup(target->arena, name, length);
    enum type_tag tag = take_tag(&bare);
    const char *why_no_image = NULL;
    image_list images = images_for(target, home, where, &why_no_image);
    const struct ctype *type = find_in_images(&images, tag, bare);
    if (!type && images.count && !vector_last(&images)->is_user_space) {
        /* "kernel<header>" is how scripts ask for the types of modules too. */
        image_list modules = target_modules(target);
        type = find_in_images(&modules, tag, bare);
    }
    vector_each (image, &images)
        if (!type)
            type = dwarf_find_type(*image, tag, bare);
    if (!type && names_libc_header(target, where)) {
        type = find_libc_type(kernel_interface(target), tag, bare);
        why_no_image =
            "tapster reads no headers, and knows only the types that the C library shares with the "
            "kernel; name a program or library with DWARF instead";
    }
    if (type)
        return type;

    struct near_matches matches = {.wanted = bare};
    vector_each (image, &images)
        btf_offer_type_names(*image, &matches);
    const char *hint = why_no_image ? why_no_image : near_matches_hint(target->arena, &matches);
    if (!hint)
        hint = missing_dwarf_hint(&images);
    *why = arena_printf(target->arena, "there is no type '%s' in %s%s%s", name,
                        where  ? where
                        : home ? home->name
                               : "kernel",
                        hint ? "; " : "", hint ? hint : "");
    return NULL;
}

bool find_only_kernel_symbol(struct image *image, const char *name, struct kernel_symbol *found) {
    kernel_symbol_list symbols = target_symbols_named(image->target, name);
    size_t count = 0;
    vector_each (symbol, &symbols)
        if (strcmp(symbol->module ? symbol->module : "kernel", image->name) == 0) {
            *found = *symbol;
            count++;
        }
    return count == 1;
}

bool target_find_variable(struct target *target, struct image *home, const char *name, const char *where,
                          struct cvariable *variable, const char **why) {
    const char *file = strchr(name, '@');
    const char *bare = arena_strndup(target->arena, name, strcspn(name, "@"));
    const char *why_no_image = NULL;
    image_list images = images_for(target, home, where, &why_no_image);
    vector_each (image, &images) {
        struct kernel_symbol symbol;
        if (dwarf_find_variable(*image, bare, file ? file + 1 : NULL, variable))
            return true;
        const char *address = (*image)->executable && !file ? symbol_address_expression(*image, bare) : NULL;
        if (address) {
            *variable = (struct cvariable){
                .name = bare, .type = basic_type(*image, "void"), .expression = address, .in_memory = true};
            return true;
        }
        if ((*image)->is_user_space || !find_only_kernel_symbol(*image, bare, &symbol))
            continue;
        /* __kernel_symbol refuses a hidden address where it is used, so that @defined stays true. */
        address = target_why_hidden(target, bare)
                      ? arena_printf(target->arena, "__kernel_symbol(\"%s\")", bare)
                      : arena_printf(target->arena, "%#" PRIx64, symbol.address);
        *variable = (struct cvariable){.name = bare,
                                       .type = btf_find_variable_type(*image, bare),
                                       .expression = address,
                                       .in_memory = true};
        if (!variable->type) {
            variable->type = basic_type(*image, "void");
            variable->why_unavailable =
                arena_printf(target->arena, "only the address of '%s' is known; for its type, %s", bare,
                             kernel_debug_package_hint(target));
        }
        return true;
    }
    const char *hint = why_no_image ? why_no_image : missing_dwarf_hint(&images);
    *why = arena_printf(target->arena, "cannot find the variable '%s'%s%s", name, hint ? "; " : "",
                        hint ? hint : "");
    return false;
}

bool kernel_member_offset(struct target *target, const char *structure, const char *path, uint64_t *offset) {
    const struct ctype *type = btf_find_type(target_kernel(target), TAG_STRUCT, structure);
    uint64_t sum = 0;
    for (char *rest = arena_strdup(target->arena, path); rest;) {
        struct cmember member;
        if (!type || !ctype_find_member(type, strsep(&rest, "."), &member))
            return false;
        sum += member.bit_offset / 8;
        type = member.type;
    }
    *offset = sum;
    return true;
}

uint64_t required_kernel_offset(struct target *target, const char *structure, const char *path) {
    uint64_t offset;
    if (!kernel_member_offset(target, structure, path, &offset))
        fail_at(target->diagnostics, (struct location){0},
                "the kernel's BTF (/sys/kernel/btf/vmlinux) is missing, or has no '%s' in struct %s", path,
                structure);
    return offset;
}

bool target_find_enumerator(struct target *target, const char *name, int64_t *value) {
    if (btf_find_enumerator(target_kernel(target), name, value))
        return true;
    image_list modules = target_modules(target);
    vector_each (module, &modules)
        if (btf_find_enumerator(*module, name, value))
            return true;
    return false;
}

/* A newline, and then a line NAME=EXPANSION for each macro. */
extern const char c_macros[];

const char *target_find_macro(struct target *target, const char *name) {
    const char *start = arena_printf(target->arena, "\n%s=", name);
    const char *line = strstr(c_macros, start);
    if (!line)
        return NULL;
    const char *expansion = line + strlen(start);
    return arena_strndup(target->arena, expansion, strcspn(expansion, "\n"));
}

void target_offer_macro_names(struct target *target, struct near_matches *matches) {
    for (const char *line = c_macros + 1; *line; line = strchr(line, '\n') + 1)
        near_matches_offer(matches, arena_strndup(target->arena, line, strcspn(line, "=")));
}
