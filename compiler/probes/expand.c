/* A probe point is matched against both the names of aliases and the patterns of providers. An alias may
 * match only the start of a point, and then appends the rest to its own points. For example, with `probe a =
 * kernel.function("f")`, the point a.return expands to kernel.function("f").return. */
#include "compiler/probes/expand.h"

#include "compiler/base/dictionary.h"
#include "compiler/base/spelling.h"
#include "compiler/probes/remedies.h"
#include "compiler/syntax/print.h"
#include "compiler/target/kernel.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MAX_ALIAS_DEPTH = 100,
    MAX_POINTS_TRIED = 100000
};

struct match {
    struct probe_point *point; /* the wanted point with its wildcards filled in */
    size_t matched;            /* how many components matched; the rest is a suffix */
    const char *name;
    const struct alias *alias;
    const struct provider *provider;
};

typedef VECTOR(struct match) match_list;

/* What an outer point passes down to the points that it expands to. */
struct descent {
    const struct layer *layers;
    const char *name_in_script;
    struct location location;
    bool optional, from_wildcard;
    bool is_marked_optional; /* by "?" or "!", and not just as one match of a wildcard */
    unsigned depth;
    /* Numbers this use of the outermost library alias, so that each use can keep its own state. */
    unsigned alias_use;
};

/* An optional point whose code exists, but cannot be probed. */
struct omission {
    struct location location;
    const char *why;
};

struct expanding {
    const struct expander *expander;
    struct arena *arena;
    string_list library_aliases;
    expansion_list found;
    VECTOR(struct omission) omissions;
    const char *why, *hint; /* about the first point without a site */
    size_t points_tried;
};

static bool has_wildcard(const struct probe_point *point) {
    vector_each (component, &point->components)
        if (strchr(component->name, '*'))
            return true;
    return false;
}

static const char *dotted_name(struct arena *arena, const struct probe_point *point, size_t count) {
    const char *name = point->components.items[0].name;
    for (size_t i = 1; i < count; i++)
        name = arena_printf(arena, "%s.%s", name, point->components.items[i].name);
    return name;
}

/* Parses a pattern such as "kernel.function(S).return", or a plain dotted name. */
static struct probe_point *point_of_pattern(struct arena *arena, const char *pattern) {
    struct probe_point *point = arena_new(arena, struct probe_point);
    while (*pattern) {
        size_t length = strcspn(pattern, ".(");
        struct component component = {arena_strndup(arena, pattern, length), NULL};
        pattern += length;
        if (*pattern == '(') {
            component.argument =
                node_new(arena, pattern[1] == 'S' ? NODE_STRING : NODE_NUMBER, (struct location){0});
            pattern += strlen("(S)");
        }
        pattern += *pattern == '.';
        vector_push(arena, &point->components, component);
    }
    return point;
}

static bool name_matches(const char *wanted, const char *name) {
    return strchr(wanted, '*') ? fnmatch(wanted, name, 0) == 0 : strcmp(wanted, name) == 0;
}

/* A quick test on the text of a pattern or an alias's name, so that most of them need not be parsed. */
static bool may_match(const struct probe_point *wanted, const char *pattern) {
    vector_each (component, &wanted->components) {
        if (*component->name != *pattern && *component->name != '*')
            return false;
        size_t fixed = strcspn(component->name, "*");
        if (strncmp(component->name, pattern, fixed) != 0)
            return false;
        pattern = strchr(pattern, '.');
        if (!pattern || strstr(component->name, "**"))
            return true;
        pattern++;
    }
    return false;
}

static bool arguments_agree(const struct node *wanted, const struct node *offered) {
    return wanted && offered ? wanted->kind == offered->kind : wanted == offered;
}

/* Matches wanted[at...] to offered[from...], and stores the resulting components in `filled`. Returns how
 * many of the wanted components are used up once all offered ones have matched, or -1 if they do not
 * match. */
static long match_components(struct arena *arena, const struct probe_point *wanted, size_t at,
                             const struct probe_point *offered, size_t from, struct component *filled) {
    if (from == offered->components.count)
        return (long)at;
    if (at == wanted->components.count)
        return -1;
    const struct component *component = &wanted->components.items[at];
    const char *span = NULL;
    for (size_t to = from; to < offered->components.count; to++) {
        const struct component *last = &offered->components.items[to];
        span = span ? arena_printf(arena, "%s.%s", span, last->name) : last->name;
        filled[to] = (struct component){last->name, last->argument ? component->argument : NULL};
        if (name_matches(component->name, span) && arguments_agree(component->argument, last->argument)) {
            long taken = match_components(arena, wanted, at + 1, offered, to + 1, filled);
            if (taken >= 0)
                return taken;
        }
        if (!strstr(component->name, "**") || last->argument)
            break;
    }
    return -1;
}

static void offer(struct arena *arena, const struct probe_point *wanted, const struct probe_point *offered,
                  struct match match, match_list *matches) {
    size_t count = offered->components.count;
    struct component *filled = arena_array(arena, struct component, count + wanted->components.count);
    long taken = match_components(arena, wanted, 0, offered, 0, filled);
    if (taken < 0 || (match.provider && (size_t)taken < wanted->components.count))
        return;
    match.matched = count;
    for (size_t i = (size_t)taken; i < wanted->components.count; i++)
        filled[count++] = wanted->components.items[i];
    match.point = arena_copy(arena, wanted, sizeof *wanted);
    match.point->components.items = filled;
    match.point->components.count = match.point->components.capacity = count;
    match.name = dotted_name(arena, match.point, match.matched);
    vector_push(arena, matches, match);
}

/* Whether `name` is a second spelling of a library alias whose first name matches too. A wildcard that
 * matched both would count each event twice. */
static bool is_second_name(struct arena *arena, const struct probe_point *wanted, const struct alias *alias,
                           const struct probe_point *name) {
    const struct probe_point *first = alias->names.items[0];
    if (!is_built_in(name->location) || name == first || name->components.count != first->components.count)
        return false;
    match_list matches = {0};
    offer(arena, wanted, first, (struct match){.alias = alias}, &matches);
    return matches.count;
}

static void offer_aliases(struct arena *arena, const struct probe_point *wanted, const struct script *script,
                          const char *only, match_list *matches) {
    vector_each (alias, &script->aliases)
        vector_each (name, &(*alias)->names)
            if (!only || (may_match(*name, only) && !is_second_name(arena, wanted, *alias, *name) &&
                          strcmp(dotted_name(arena, *name, (*name)->components.count), only) == 0))
                offer(arena, wanted, *name, (struct match){.alias = *alias}, matches);
}

struct alias_name {
    const struct alias *alias;
    const struct probe_point *name;
};

typedef VECTOR(struct alias_name) alias_name_list;

/* Returns the script's own aliases, as an alias_name_list for each dotted name. */
static const struct dictionary *index_aliases(const struct expander *expander) {
    struct arena *arena = expander->context->arena;
    struct dictionary *index =
        target_memory(expander->context->target,
                      arena_printf(arena, "aliases of %p", (const void *)expander->script), sizeof *index);
    if (index->count)
        return index;
    vector_each (alias, &expander->script->aliases)
        vector_each (name, &(*alias)->names) {
            const char *key = dotted_name(arena, *name, (*name)->components.count);
            alias_name_list *list = dictionary_get(index, key);
            if (!list)
                dictionary_put(arena, index, key, list = arena_new(arena, alias_name_list));
            vector_push(arena, list, (struct alias_name){*alias, *name});
        }
    return index;
}

/* Without a wildcard, only the aliases that are named like the start of the point can match. */
static void offer_own_aliases(const struct expander *expander, const struct probe_point *wanted,
                              match_list *matches) {
    struct arena *arena = expander->context->arena;
    if (!expander->script->aliases.count || has_wildcard(wanted)) {
        offer_aliases(arena, wanted, expander->script, NULL, matches);
        return;
    }
    for (size_t count = 1; count <= wanted->components.count; count++) {
        const alias_name_list *list =
            dictionary_get(index_aliases(expander), dotted_name(arena, wanted, count));
        if (list)
            vector_each (each, list)
                offer(arena, wanted, each->name, (struct match){.alias = each->alias}, matches);
    }
}

string_list provider_patterns(struct probe_context *context, const struct provider *provider,
                              const char *first) {
    if (provider->only_refuses && strcmp(first, "*") == 0)
        return (string_list){0};
    if (provider->list_patterns) {
        /* There may be thousands of patterns, and every point asks for them, so they are cached. */
        const char *key =
            arena_printf(context->arena, "patterns of %p for %s", (const void *)provider, first);
        string_list *listed = target_memory(context->target, key, sizeof *listed);
        if (!listed->count)
            *listed = provider->list_patterns(context, first);
        return *listed;
    }
    string_list patterns = {(const char **)provider->patterns, 0, 0};
    while (provider->patterns[patterns.count])
        patterns.count++;
    return patterns;
}

/* Whether a longer name makes this match unwanted. For example, vfs.read.return means the alias of that name
 * if there is one, and not the alias vfs.read with the suffix .return. */
static bool is_outdone(const struct match *match, const match_list *matches) {
    size_t length = strlen(match->name);
    if (match->matched < match->point->components.count)
        vector_each (other, matches)
            if (strncmp(other->name, match->name, length) == 0 && other->name[length] == '.')
                return true;
    return false;
}

static match_list find_matches(const struct expanding *expanding, const struct probe_point *wanted) {
    const struct expander *expander = expanding->expander;
    struct arena *arena = expanding->arena;
    match_list matches = {0};
    offer_own_aliases(expander, wanted, &matches);
    vector_each (name, &expanding->library_aliases) {
        if (!may_match(wanted, *name))
            continue;
        script_list files = library_find(expander->library, LIBRARY_ALIAS, *name);
        vector_each (file, &files)
            offer_aliases(arena, wanted, *file, *name, &matches);
    }
    for (const struct provider *const *provider = providers; *provider; provider++) {
        string_list patterns =
            provider_patterns(expander->context, *provider, wanted->components.items[0].name);
        vector_each (pattern, &patterns)
            if (may_match(wanted, *pattern))
                offer(arena, wanted, point_of_pattern(arena, *pattern), (struct match){.provider = *provider},
                      &matches);
    }
    return matches;
}

static const char *suggest_points(const struct expanding *expanding, const struct probe_point *wanted) {
    const struct expander *expander = expanding->expander;
    struct arena *arena = expanding->arena;
    struct near_matches near = {.wanted = dotted_name(arena, wanted, wanted->components.count)};
    vector_each (alias, &expander->script->aliases)
        vector_each (name, &(*alias)->names)
            near_matches_offer(&near, dotted_name(arena, *name, (*name)->components.count));
    vector_each (name, &expanding->library_aliases)
        if (strncmp(*name, "__", 2) != 0)
            near_matches_offer(&near, *name);
    for (const struct provider *const *provider = providers; *provider; provider++) {
        string_list patterns = provider_patterns(expander->context, *provider, "*");
        vector_each (pattern, &patterns) {
            const struct probe_point *point = point_of_pattern(arena, *pattern);
            const char *name = dotted_name(arena, point, point->components.count);
            if (strcmp(name, near.wanted) == 0 && strchr(*pattern, '('))
                return arena_printf(arena, "it is written %s, with a string for S and a number for N",
                                    *pattern);
            near_matches_offer(&near, name);
        }
    }
    const char *remedy = remedy_for_point(expander->context, wanted, near.wanted);
    if (remedy || near.count)
        return remedy ? remedy : near_matches_hint(arena, &near);
    return "--dump-probe-types lists the forms of probe points, and -l 'syscall.*' the points of one family";
}

static void note_failure(struct expanding *expanding, const char *why, const char *hint) {
    if (!expanding->why) {
        expanding->why = why;
        expanding->hint = hint;
    }
}

static const struct layer *add_layer(struct arena *arena, struct layer layer) {
    return arena_copy(arena, &layer, sizeof layer);
}

static void resolve_sites(struct expanding *expanding, const struct match *match,
                          const struct descent *descent) {
    struct resolution resolution = {.point = match->point, .from_wildcard = descent->from_wildcard};
    struct probe_context *context = expanding->expander->context;
    context->diagnostics->cause = descent->location;
    match->provider->resolve(context, &resolution);
    context->diagnostics->cause = (struct location){0};
    if (!resolution.sites.count && resolution.why)
        note_failure(expanding, resolution.why, resolution.hint);
    if (!resolution.sites.count && resolution.sites_left_out && !descent->from_wildcard)
        vector_push(expanding->arena, &expanding->omissions,
                    (struct omission){descent->location, resolution.why});
    vector_each (site, &resolution.sites) {
        if (descent->alias_use)
            site_set_number(expanding->arena, *site, "alias_use", descent->alias_use);
        vector_push(expanding->arena, &expanding->found,
                    (struct expansion){
                        .site = *site,
                        .layers = descent->layers,
                        .name_in_script = descent->name_in_script ? descent->name_in_script : (*site)->point,
                        .location = descent->location,
                        .may_fail = descent->optional || resolution.sites.count > 1,
                        .is_optional = descent->is_marked_optional,
                    });
    }
}

static void expand_points(struct expanding *expanding, const probe_point_list *points,
                          const struct match *through, struct descent descent);

static void expand_alias(struct expanding *expanding, const struct match *match, struct descent descent) {
    struct diagnostics *diagnostics = expanding->expander->context->diagnostics;
    for (const struct layer *layer = descent.layers; layer; layer = layer->outer)
        if (layer->alias == match->alias) {
            if (descent.from_wildcard)
                return;
            fail_at(diagnostics, descent.location, "probe alias '%s' is defined in terms of itself",
                    match->name);
        }
    if (++descent.depth > MAX_ALIAS_DEPTH)
        fail_at(diagnostics, descent.location, "probe aliases nest more than %d deep", MAX_ALIAS_DEPTH);
    if (!descent.name_in_script)
        descent.name_in_script = probe_point_text(expanding->arena, match->point);
    if (!descent.alias_use && is_built_in(match->alias->names.items[0]->location))
        descent.alias_use = ++expanding->expander->context->alias_uses;
    descent.layers = add_layer(expanding->arena, (struct layer){descent.layers, match->alias, NULL});
    expand_points(expanding, &match->alias->points, match, descent);
}

static bool expand_point(struct expanding *expanding, const struct probe_point *point,
                         struct descent descent) {
    struct arena *arena = expanding->arena;
    struct diagnostics *diagnostics = expanding->expander->context->diagnostics;
    size_t found_before = expanding->found.count;
    if (!descent.location.source || !point->location.source->is_library)
        descent.location = point->location;
    if (++expanding->points_tried > MAX_POINTS_TRIED)
        fail_at(diagnostics, descent.location, "this probe expands to more than %d points", MAX_POINTS_TRIED);
    bool required = !descent.optional && !point->optional;
    if (required)
        expanding->why = expanding->hint = NULL;
    descent.is_marked_optional |= point->optional;
    descent.from_wildcard |= has_wildcard(point);
    descent.optional = !required || descent.from_wildcard;
    if (point->condition)
        descent.layers = add_layer(arena, (struct layer){descent.layers, NULL, point->condition});

    match_list matches = find_matches(expanding, point);
    vector_each (match, &matches) {
        if (match->provider)
            resolve_sites(expanding, match, &descent);
        else if (!is_outdone(match, &matches))
            expand_alias(expanding, match, descent);
    }
    if (expanding->found.count > found_before || !required)
        return expanding->found.count > found_before;

    const char *text = probe_point_text(arena, point);
    if (!matches.count)
        note_failure(expanding, arena_printf(arena, "there is no probe point %s", text),
                     suggest_points(expanding, point));
    note_failure(expanding, arena_printf(arena, "%s matches nothing on this system", text), NULL);
    report_error(diagnostics, descent.location, "%s", expanding->why);
    if (expanding->hint)
        report_note(diagnostics, (struct location){0}, "%s", expanding->hint);
    stop_compiling(diagnostics);
}

static const struct probe_point *with_suffix(struct arena *arena, const struct probe_point *point,
                                             const struct match *through) {
    if (!through || through->matched == through->point->components.count)
        return point;
    struct probe_point *longer = arena_copy(arena, point, sizeof *point);
    longer->components.capacity = 0; /* so that the first push copies */
    for (size_t i = through->matched; i < through->point->components.count; i++)
        vector_push(arena, &longer->components, through->point->components.items[i]);
    return longer;
}

static void forget_omissions(struct expanding *expanding, size_t start, size_t end) {
    while (end < expanding->omissions.count)
        expanding->omissions.items[start++] = expanding->omissions.items[end++];
    expanding->omissions.count = start;
}

static void expand_points(struct expanding *expanding, const probe_point_list *points,
                          const struct match *through, struct descent descent) {
    /* The omissions from here on are of "!" points, and are forgotten once a later point stands in for those.
     */
    size_t replaceable = expanding->omissions.count;
    vector_each (point, points) {
        size_t own = expanding->omissions.count;
        bool has_sites = expand_point(expanding, with_suffix(expanding->arena, *point, through), descent);
        if (has_sites)
            forget_omissions(expanding, replaceable, own);
        if (has_sites && (*point)->sufficient)
            break;
        if (!(*point)->sufficient && (has_sites || replaceable == own))
            replaceable = expanding->omissions.count;
    }
}

expansion_list expand_probe(const struct expander *expander, const struct probe *probe) {
    struct expanding expanding = {.expander = expander,
                                  .arena = expander->context->arena,
                                  .library_aliases = library_names(expander->library, LIBRARY_ALIAS)};
    expand_points(&expanding, &probe->points, NULL, (struct descent){0});
    vector_each (omission, &expanding.omissions)
        report_warning(expander->context->diagnostics, omission->location, "a site is left out; %s",
                       omission->why);
    return expanding.found;
}
