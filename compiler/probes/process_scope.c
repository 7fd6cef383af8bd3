/* A uprobe belongs to a file, and fires in every process that maps the file. The kernel can restrict it to
 * one process, but not to a process and its descendants. So each handler starts with a test that skips other
 * processes. */
#include "compiler/probes/process_scope.h"

#include "compiler/base/command.h"
#include "compiler/probes/point_text.h"
#include "compiler/target/root.h"

#include <fnmatch.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

static void add_image(struct arena *arena, image_list *images, struct image *image) {
    vector_each (known, images)
        if (*known == image)
            return;
    if (image)
        vector_push(arena, images, image);
}

static image_list find_files(struct probe_context *context, const char *pattern, const char **why) {
    image_list images = {0};
    if (!has_wildcard(pattern)) {
        add_image(context->arena, &images, target_find_program(context->target, pattern, why));
        return images;
    }
    *why = arena_printf(context->arena, "no program or library matches '%s'", pattern);
    glob_t found;
    const char *ignored;
    const char *root = *pattern == '/' && is_meant_in_root(pattern) ? root_prefix(context->arena) : "";
    int status = glob(arena_printf(context->arena, "%s%s", root, pattern), 0, NULL, &found);
    for (size_t i = 0; status == 0 && i < found.gl_pathc; i++)
        add_image(context->arena, &images,
                  target_open_named(context->target, found.gl_pathv[i] + strlen(root), &ignored));
    globfree(&found);
    return images;
}

static int pid_in(const struct probe_point *point) {
    const struct node *argument = point->components.items[0].argument;
    if (!argument || argument->kind != NODE_NUMBER)
        return 0;
    return argument->number > 0 && argument->number <= INT_MAX ? (int)argument->number : -1;
}

static image_list find_programs(struct probe_context *context, struct resolution *resolution) {
    const struct options *options = context->options;
    const char *path = point_string(resolution->point, "process");
    int pid = pid_in(resolution->point) ? pid_in(resolution->point) : options->target_pid;
    if (path && *path && !path[strspn(path, "0123456789")])
        resolution->hint =
            arena_printf(context->arena, "a process id has no quotes; write process(%s)", path);
    if (path)
        return find_files(context, path, &resolution->why);
    image_list images = {0};
    if (pid < 0) {
        resolution->why = "that is not a process id";
    } else if (pid_in(resolution->point)) {
        add_image(context->arena, &images, target_program_of_process(context->target, pid, &resolution->why));
    } else if (pid) {
        vector_each (each, &options->target_pids)
            add_image(context->arena, &images,
                      target_program_of_process(context->target, *each, &resolution->why));
    } else if (options->cgroup.main_pid) {
        add_image(context->arena, &images,
                  target_program_of_process(context->target, options->cgroup.main_pid, &resolution->why));
    } else if (options->command) {
        const char *name = command_words(context->arena, options->command)[0];
        add_image(context->arena, &images, target_find_program(context->target, name, &resolution->why));
    } else {
        resolution->why = "this point does not say which program it is in";
        resolution->hint = "write process(\"PATH\") or process(PID), or give -c or -x";
    }
    return images;
}

/* "libc.so.6" and "libc" both name /lib/libc.so.6. */
static bool library_matches(struct arena *arena, const char *pattern, const char *path) {
    return fnmatch(pattern, path, 0) == 0 || fnmatch(pattern, basename(path), 0) == 0 ||
           fnmatch(arena_printf(arena, "%s.so*", pattern), basename(path), 0) == 0;
}

static void add_libraries(struct probe_context *context, struct resolution *resolution, struct image *program,
                          mapped_file_list files, image_list *images) {
    const char *pattern = point_string(resolution->point, "library");
    vector_each (file, &files) {
        bool matches = library_matches(context->arena, pattern, file->name) ||
                       library_matches(context->arena, pattern, file->path);
        struct image *image = matches ? target_open_mapped(context->target, file, &resolution->why) : NULL;
        if (image != program)
            add_image(context->arena, images, image);
    }
}

/* Prefers the libraries that a running process has loaded to those that its program lists as needed. */
static image_list find_libraries(struct probe_context *context, struct resolution *resolution,
                                 struct image *program) {
    const char *pattern = point_string(resolution->point, "library");
    int pid = pid_in(resolution->point);
    pid_list pids = pid ? (pid_list){&pid, 1, 1} : processes_to_search(context->options);
    image_list images = {0};
    resolution->why = arena_printf(context->arena, "%s uses no library '%s'", image_name(program), pattern);
    vector_each (each, &pids)
        add_libraries(context, resolution, program, target_process_files(context->target, *each), &images);
    if (!images.count)
        add_libraries(context, resolution, program, image_needed_libraries(program), &images);
    if (!images.count && strchr(pattern, '/'))
        return find_files(context, pattern, &resolution->why);
    if (!images.count)
        resolution->hint = "give the full path of a library that it loads later";
    return images;
}

static const char *either(struct arena *arena, const char *first, const char *second) {
    return first && second ? arena_printf(arena, "%s || %s", first, second) : first ? first : second;
}

const char *skip_if_either(struct arena *arena, const char *first, const char *second) {
    return first || second ? arena_printf(arena, "if (%s) next", either(arena, first, second)) : NULL;
}

/* `program` is what the process must be running, or NULL. */
static struct process_scope scope_of(struct probe_context *context, const struct probe_point *point,
                                     struct image *program) {
    struct arena *arena = context->arena;
    struct process_scope scope = {.image = program, .pid = pid_in(point), .point = point};
    if (scope.pid) {
        scope.exclusion = arena_printf(arena, "pid() != %d", scope.pid);
        return scope;
    }
    if (context->options->target_pids.count > 1)
        scope.exclusion = "!target_set_pid(pid())";
    else if (traces_target_family(context->options))
        scope.exclusion = "pid() != target() && !__descends_from_target()";
    if (program) {
        const struct executable *file = image_executable(program);
        scope.exclusion = either(
            arena, scope.exclusion,
            arena_printf(arena, "!__runs_program(%#" PRIx64 ", %#" PRIx64 ")", file->inode, file->size));
    }
    return scope;
}

static void name_in_point(struct arena *arena, struct process_scope *scope, const char *component,
                          struct image *image) {
    if (!scope->pid || strcmp(component, "process") != 0)
        scope->point = point_with_string(arena, scope->point, component, image_name(image));
    scope->image = image;
}

static process_scope_list found_scopes(struct resolution *resolution, process_scope_list scopes) {
    if (scopes.count)
        resolution->why = resolution->hint = NULL;
    return scopes;
}

process_scope_list find_code_scopes(struct probe_context *context, struct resolution *resolution) {
    struct arena *arena = context->arena;
    bool has_library = point_component(resolution->point, "library");
    process_scope_list scopes = {0};
    image_list programs = find_programs(context, resolution);
    vector_each (program, &programs) {
        struct process_scope scope = scope_of(context, resolution->point, has_library ? *program : NULL);
        name_in_point(arena, &scope, "process", *program);
        if (!has_library) {
            vector_push(arena, &scopes, scope);
            continue;
        }
        image_list libraries = find_libraries(context, resolution, *program);
        vector_each (library, &libraries) {
            name_in_point(arena, &scope, "library", *library);
            vector_push(arena, &scopes, scope);
        }
    }
    return found_scopes(resolution, scopes);
}

process_scope_list find_event_scopes(struct probe_context *context, struct resolution *resolution) {
    process_scope_list scopes = {0};
    if (!resolution->point->components.items[0].argument) {
        vector_push(context->arena, &scopes, scope_of(context, resolution->point, NULL));
        return scopes;
    }
    image_list programs = find_programs(context, resolution);
    vector_each (program, &programs) {
        struct process_scope scope = scope_of(context, resolution->point, *program);
        name_in_point(context->arena, &scope, "process", *program);
        vector_push(context->arena, &scopes, scope);
    }
    return found_scopes(resolution, scopes);
}

const char *scopes_text(struct arena *arena, const process_scope_list *scopes) {
    return scopes->count == 1 ? image_name(scopes->items[0].image)
                              : arena_printf(arena, "those %zu files", scopes->count);
}
