/* Splits a script into items. The real parser cannot do this, since it takes only whole scripts and drops
 * their comments and macros. */
#include "runtime/shell/draft.h"

#include <ctype.h>
#include <string.h>

struct outliner {
    struct arena *arena;
    struct outline outline;
    const char *item_start, *item_end; /* the end is that of the line with the latest token */
    const char *keyword;               /* that the item starts with */
    char last;                         /* the last character of the latest token */
    bool is_in_comment;
};

bool is_name_character(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '$' || character == '@';
}

static bool is_word(const char *text, const char *wanted) {
    return strncmp(text, wanted, strlen(wanted)) == 0 && !is_name_character(text[strlen(wanted)]);
}

bool starts_item(const char *text) {
    static const char *const keywords[] = {"probe", "global", "function", "private", "@define"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (is_word(text, keywords[i]))
            return true;
    return false;
}

static void end_item(struct outliner *outliner, const char *end) {
    const char *start = outliner->item_start;
    outliner->item_start = end;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    if (start < end)
        vector_push(outliner->arena, &outliner->outline.items,
                    arena_strndup(outliner->arena, start, end - start));
}

static void take_keyword(struct outliner *outliner, const char *at) {
    bool is_qualified = outliner->keyword && is_word(outliner->keyword, "private");
    if (outliner->keyword && !is_qualified)
        end_item(outliner, outliner->item_end);
    outliner->keyword = at;
    outliner->outline.points = is_word(at, "probe") ? at + strlen("probe") : NULL;
    outliner->outline.body = NULL;
}

/* Returns `at` if no comment starts there. */
static const char *skip_comment(struct outliner *outliner, const char *at) {
    if (*at == '#' || strncmp(at, "//", 2) == 0)
        return strchrnul(at, '\n');
    if (strncmp(at, "/*", 2) != 0)
        return at;
    const char *end = strstr(at + 2, "*/");
    outliner->is_in_comment = !end;
    return end ? end + 2 : strchr(at, '\0');
}

static const char *skip_string(struct outliner *outliner, const char *quote) {
    const char *at = quote + 1;
    while (*at && *at != '"' && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    outliner->outline.string = *at ? NULL : quote;
    return at + (*at == '"');
}

static const char *take_token(struct outliner *outliner, const char *at) {
    struct outline *outline = &outliner->outline;
    if (*at == '"')
        return skip_string(outliner, at);
    if (is_name_character(*at)) {
        if (!outline->depth && outliner->last != '.' && starts_item(at))
            take_keyword(outliner, at);
        if (strchr("$@", *at) && at[1] == '#')
            return at + 2;
        while (is_name_character(*at))
            at++;
        return at;
    }
    if (*at == '{' && !outline->body && outliner->last != '.')
        outline->body = at;
    outline->depth += (*at == '{' || *at == '(') - (*at == '}' || *at == ')');
    return at + 1;
}

struct outline outline_of(struct arena *arena, const char *text) {
    struct outliner outliner = {.arena = arena, .item_start = text, .item_end = text};
    const char *at = text;
    while (*at) {
        const char *behind = skip_comment(&outliner, at);
        bool is_on_token_line = !memchr(outliner.item_end, '\n', at - outliner.item_end);
        if (behind == at && isspace((unsigned char)*at)) {
            at += strspn(at, " \t\n\v\f\r");
            continue;
        }
        if (behind == at) {
            outliner.item_end = behind = take_token(&outliner, at);
            outliner.last = behind[-1];
        } else if (is_on_token_line) {
            outliner.item_end = behind;
        }
        at = behind;
    }
    end_item(&outliner, at);

    struct outline *outline = &outliner.outline;
    bool needs_body = outliner.keyword && (outline->points || is_word(outliner.keyword, "function"));
    outline->is_complete = outline->depth <= 0 && !outliner.is_in_comment && outliner.last != ',' &&
                           (!needs_body || outline->body);
    return *outline;
}

const char *join_items(struct arena *arena, const string_list *items) {
    size_t size = 1;
    vector_each (item, items)
        size += strlen(*item) + 1;
    char *text = arena_alloc(arena, size);
    char *end = text;
    vector_each (item, items)
        end = stpcpy(stpcpy(end, *item), "\n");
    return text;
}
