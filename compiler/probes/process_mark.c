/* process.mark: the USDT marks of a program or library. */
#include "compiler/probes/point_text.h"
#include "compiler/probes/registry.h"
#include "compiler/probes/user_site.h"
#include "compiler/target/marks.h"

#include <fnmatch.h>
#include <string.h>

static const char *const mark_patterns[] = {
    PROCESS_FILE_FORMS(".mark(S)"),
    PROCESS_FILE_FORMS(".provider(S).mark(S)"),
    NULL,
};

/* DTrace writes "function__entry" as "function-entry". */
static bool name_matches(struct arena *arena, const char *pattern, const char *name) {
    char *dashed = arena_strdup(arena, name);
    for (char *at = dashed; (at = strstr(at, "__"));) {
        *at++ = '-';
        memmove(at, at + 1, strlen(at));
    }
    return !pattern || fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, dashed, 0) == 0;
}

static void add_mark(struct probe_context *context, struct resolution *resolution,
                     const struct process_scope *scope, const struct mark *mark) {
    struct arena *arena = context->arena;
    struct user_place place = {.scope = scope, .address = mark->address, .function = "", .detail = mark};
    const struct probe_point *point = point_with_string(arena, scope->point, "provider", mark->provider);
    struct site *site = add_user_site(context, resolution, &process_mark_provider,
                                      point_with_string(arena, point, "mark", mark->name), &place);
    if (site) {
        site_set_string(arena, site, "name", mark->name);
        site_set_string(arena, site, "provider", mark->provider);
    }
}

static void resolve_mark(struct probe_context *context, struct resolution *resolution) {
    struct arena *arena = context->arena;
    const char *name = point_string(resolution->point, "mark");
    const char *provider = point_string(resolution->point, "provider");
    struct near_matches matches = {.wanted = name};
    size_t total = 0;
    process_scope_list scopes = find_code_scopes(context, resolution);
    vector_each (scope, &scopes) {
        mark_list marks = image_marks(scope->image);
        total += marks.count;
        vector_each (mark, &marks) {
            if (!name_matches(arena, provider, mark->provider))
                continue;
            near_matches_offer(&matches, mark->name);
            if (name_matches(arena, name, mark->name))
                add_mark(context, resolution, scope, mark);
        }
    }
    finish_user_sites(context, resolution);
    if (resolution->sites.count || resolution->why)
        return;
    resolution->why = arena_printf(arena, "there is no mark '%s%s%s' in %s", provider ? provider : "",
                                   provider ? ":" : "", name, scopes_text(arena, &scopes));
    resolution->hint = total ? near_matches_hint(arena, &matches)
                             : "it has no marks; if they are in a library, use .library(\"NAME\").mark";
}

static cvariable_list list_arguments(struct probe_context *context, const struct site *site) {
    (void)context;
    return mark_variables(site->image, user_site_place(site)->detail);
}

/* With DWARF, a mark also sees the variables of the function that it is in. */
static bool find_other_variable(struct probe_context *context, const struct site *site, const char *name,
                                struct cvariable *variable) {
    struct code_place place;
    if (find_place_holding(site->image, user_site_place(site)->address, &place)) {
        cvariable_list locals = code_place_variables(&place);
        vector_each (local, &locals)
            if (strcmp(local->name, name) == 0) {
                *variable = *local;
                return true;
            }
        if (code_place_global(&place, name, variable) && variable->expression)
            return true;
    }
    return user_site_global(context, site, name, variable);
}

const struct provider process_mark_provider = {
    .patterns = mark_patterns,
    .resolve = resolve_mark,
    .variables = list_arguments,
    .variable_prefix = "$",
    .global = find_other_variable,
    .guard = user_site_guard,
};
