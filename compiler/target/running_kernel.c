/* The running kernel: its release, its configuration and its modules. */
#include "compiler/target/image.h"

#include <bpf/libbpf.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

struct target *target_open(struct arena *arena, struct diagnostics *diagnostics,
                           const struct options *options) {
    struct utsname names;
    uname(&names);
    /* Scripts compare `arch` with the name in the kernel's source tree. */
    const char *architecture = strcmp(names.machine, "aarch64") == 0 ? "arm64" : names.machine;
    struct target *target = arena_new(arena, struct target);
    *target = (struct target){.arena = arena,
                              .diagnostics = diagnostics,
                              .options = options,
                              .release = arena_strdup(arena, names.release),
                              .architecture = arena_strdup(arena, architecture)};
    return target;
}

const char *target_release(struct target *target) {
    return target->release;
}

const char *target_architecture(struct target *target) {
    return target->architecture;
}

unsigned target_possible_cpus(struct target *target) {
    int count = libbpf_num_possible_cpus();
    if (count <= 0)
        fail_at(target->diagnostics, (struct location){0},
                "cannot read /sys/devices/system/cpu/possible: mount /sys");
    return count;
}

unsigned target_online_cpus(struct target *target) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : target_possible_cpus(target);
}

/* Returns the configuration with a newline in front, so that every option follows one. */
static const char *read_config(struct target *target) {
    enum {
        LARGEST_CONFIG = 2 << 20
    };
    const char *paths[] = {
        arena_printf(target->arena, "/boot/config-%s", target->release),
        arena_printf(target->arena, "/lib/modules/%s/config", target->release),
        "/proc/config.gz",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        gzFile file = gzopen(paths[i], "rbe");
        if (!file)
            continue;
        char *text = arena_alloc(target->arena, LARGEST_CONFIG + 2);
        text[0] = '\n';
        int length = gzread(file, text + 1, LARGEST_CONFIG);
        gzclose(file);
        if (length > 0)
            return text;
    }
    return "";
}

const char *target_config(struct target *target, const char *name) {
    if (!target->config)
        target->config = read_config(target);
    const char *start = arena_printf(target->arena, "\n%s=", name);
    const char *value = strstr(target->config, start);
    if (!value)
        return "";
    value += strlen(start);
    return arena_strndup(target->arena, value, strcspn(value, "\n"));
}

image_list target_modules(struct target *target) {
    FILE *stream = target->modules_listed ? NULL : fopen("/proc/modules", "re");
    target->modules_listed = true;
    if (!stream)
        return target->modules;
    char name[64];
    while (fscanf(stream, "%63s%*[^\n]", name) == 1) {
        struct image *module = image_new(target, arena_strdup(target->arena, name));
        module->is_module = true;
        vector_push(target->arena, &target->modules, module);
    }
    fclose(stream);
    return target->modules;
}

image_list target_modules_matching(struct target *target, const char *pattern) {
    char *plain = arena_strdup(target->arena, basename(pattern));
    char *suffix = strstr(plain, ".ko");
    if (suffix)
        *suffix = '\0';
    for (char *hyphen = plain; !strchr(plain, '[') && (hyphen = strpbrk(hyphen, "-,"));)
        *hyphen = '_';

    image_list modules = target_modules(target), found = {0};
    vector_each (module, &modules)
        if (fnmatch(plain, (*module)->name, 0) == 0)
            vector_push(target->arena, &found, *module);
    return found;
}

const char *kernel_debug_package_hint(struct target *target) {
    const char *release = target->release;
    const char *package = arena_printf(target->arena, "kernel-debuginfo-%s", release);
    if (access("/etc/debian_version", F_OK) == 0) {
        bool is_ubuntu = access("/etc/dpkg/origins/ubuntu", F_OK) == 0;
        package = arena_printf(target->arena, "linux-image-%s-%s", release, is_ubuntu ? "dbgsym" : "dbg");
    }
    return arena_printf(target->arena, "install the kernel's DWARF debuginfo, from the package %s", package);
}
