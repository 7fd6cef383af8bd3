/* Splits a printf format into pieces of literal text, each with the conversion that follows it. */
#include "compiler/text/format.h"

#include "compiler/abi/format.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char letters[] = "bcdimMopsuxX";

/* As in SystemTap, a 0 is a flag only if it comes first: %#08x pads with spaces. */
static word parse_flags(const char **text) {
    static const char characters[] = "-+ #";
    static const word meanings[] = {CONVERSION_LEFT, CONVERSION_PLUS, CONVERSION_SPACE, CONVERSION_ALTERNATE};
    word flags = **text == '0' ? CONVERSION_ZERO : 0;
    *text += flags != 0;
    for (const char *found; **text && (found = strchr(characters, **text)); ++*text)
        flags |= meanings[found - characters];
    return flags;
}

/* Parses a width or a precision. Returns `flag` together with the number shifted left by `shift`, or 0 if the
 * format has none here. */
static word parse_size(const char **text, word flag, unsigned shift, bool *from_argument) {
    if (**text == '*') {
        ++*text;
        *from_argument = true;
        return flag;
    }
    if (!isdigit((unsigned char)**text))
        return 0;
    char *end;
    word size = strtoul(*text, &end, 10);
    *text = end;
    return flag | (size < MOST_FIELD_BYTES ? size : MOST_FIELD_BYTES) << shift;
}

/* Parses a conversion's flags, width and precision. `*text` starts just after the %, and ends at what should
 * be the conversion's letter. */
static void parse_modifiers(const char **text, struct format_piece *piece) {
    piece->conversion = parse_flags(text);
    piece->conversion |= parse_size(text, CONVERSION_HAS_WIDTH, WIDTH_SHIFT, &piece->width_from_argument);
    if (**text == '.') {
        ++*text;
        piece->conversion |=
            parse_size(text, CONVERSION_HAS_PRECISION, PRECISION_SHIFT, &piece->precision_from_argument);
    }
    for (int count = 0; count < 2 && **text == 'l'; count++)
        ++*text;
}

/* Parses the "(name)" that may follow a %. Returns false if it is malformed. */
static bool parse_name(struct arena *arena, const char **text, struct format_piece *piece) {
    if (**text != '(')
        return true;
    size_t length = 0;
    for (++*text; isalnum((unsigned char)(*text)[length]) || (*text)[length] == '_';)
        length++;
    if (!length || (*text)[length] != ')')
        return false;
    piece->name = arena_strndup(arena, *text, length);
    *text += length + 1;
    return true;
}

/* Parses the "{json,FILTER:OPTION}" that may follow a %. Within it, }} stands for a brace. Returns the
 * letters that the conversion may have, or NULL if the filter is unknown. */
static const char *parse_filter(struct arena *arena, const char **text, struct format_piece *piece) {
#define FILTER_ROW(id, name, letter) [FILTER_##id] = {#name, {letter}},
    static const struct {
        const char *name;
        char letters[sizeof "cs"];
    } filters[] = {{"", "cs"}, FORMAT_FILTERS(FILTER_ROW)};
    VECTOR(char) inside = {0};
    for (++*text; **text && (**text != '}' || *++*text == '}'); ++*text)
        vector_push(arena, &inside, **text);
    vector_push(arena, &inside, '\0');
    char *option = inside.items;
    const char *name = strsep(&option, ":");
    piece->filter_option = option ? option : "";
    piece->escapes_json = strcmp(name, "json") == 0 || strncmp(name, "json,", strlen("json,")) == 0;
    if (piece->escapes_json)
        name += strlen("json") + (name[strlen("json")] == ',');
    for (piece->filter = FILTER_NONE; piece->filter < COUNT_OF(filters); piece->filter++)
        if (strcmp(name, filters[piece->filter].name) == 0)
            return filters[piece->filter].letters;
    return NULL;
}

const char *parse_format(struct arena *arena, const char *text, format_pieces *pieces) {
    char *literal = arena_alloc(arena, strlen(text) + 1);
    struct format_piece piece = {.text = literal};
    for (; *text; text++) {
        const char *start = text;
        if (*text != '%' || *++text == '%') {
            *literal++ = *text;
            piece.text_length++;
            continue;
        }
        if (!parse_name(arena, &text, &piece))
            return "a field is named with letters, digits and _, as in %(bytes_read)8d";
        const char *allowed = *text == '{' ? parse_filter(arena, &text, &piece) : letters;
        if (!allowed)
            return arena_printf(arena, "'%.*s' names no filter", (int)(text - start), start);
        parse_modifiers(&text, &piece);
        piece.conversion |= piece.filter_option ? CONVERSION_FILTERED : 0;
        if (!*text)
            return arena_printf(arena, "the format ends within the conversion '%s'", start);
        if (!isgraph((unsigned char)*text))
            return arena_printf(arena, "the conversion '%.*s' has no letter", (int)(text - start), start);
        if (!strchr(allowed, *text) && !(piece.name && *text == CONVERSION_UNSHOWN))
            return arena_printf(arena, "unknown conversion '%.*s': its letter must be one of %s",
                                (int)(text + 1 - start), start, allowed);
        piece.conversion |= *text;
        vector_push(arena, pieces, piece);
        piece = (struct format_piece){.text = ++literal}; /* each text ends in a NUL */
    }
    if (piece.text_length)
        vector_push(arena, pieces, piece);
    return NULL;
}
