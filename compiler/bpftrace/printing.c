/* Turns values of any type, and bpftrace's formats, into calls of printf. */
#include "compiler/bpftrace/translator.h"

#include "compiler/syntax/print.h"

#include <fnmatch.h>
#include <string.h>

static bool is_escaped(enum print_style style) {
    return style != PRINT_TEXT;
}

void print_literal(struct translator *translator, struct printing *printing, const char *text) {
    VECTOR(char) doubled = {0};
    for (; *text; text++)
        for (int i = 0; i <= (*text == '%'); i++)
            vector_push(translator->arena, &doubled, *text);
    if (doubled.count)
        printing->format = TEXT("%s%.*s", printing->format, (int)doubled.count, doubled.items);
}

static const char *json_escaped(struct translator *translator, const char *text, size_t length) {
    static const char special[] = "\"\\\n\r\t";
    char *escaped = arena_alloc(translator->arena, length * strlen("\\u0000") + 1), *end = escaped;
    for (const char *at = text; at < text + length; at++) {
        const char *known = strchr(special, *at);
        if (known)
            end += sprintf(end, "\\%c", "\"\\nrt"[known - special]);
        else
            end += sprintf(end, (unsigned char)*at < ' ' ? "\\u%04x" : "%c", *at);
    }
    return escaped;
}

/* `filter` may be NULL. `conversion` is what follows it, such as "-8s". */
static void add_conversion(struct translator *translator, struct printing *printing, const char *filter,
                           bool escapes, const char *conversion, const char *argument) {
    const char *inside = escapes ? (filter ? TEXT("json,%s", filter) : "json") : filter;
    printing->format = TEXT("%s%%%s%s", printing->format, inside ? TEXT("{%s}", inside) : "", conversion);
    printing->arguments = TEXT("%s, %s", printing->arguments, argument);
}

static void print_scalar(struct translator *translator, struct printing *printing, struct value value,
                         enum print_style style, const char *width) {
    const struct type *type = value.type;
    const char *filter = NULL, *letter = "s", *text = value.text;
    bool is_json = style == PRINT_JSON, is_quoted = is_json && !is_number(type) && type->kind != KIND_BUFFER;
    if (type->kind == KIND_BOOLEAN) {
        text = TEXT("(%s ? \"true\" : \"false\")", text);
    } else if (is_number(type) && is_json) {
        text = TEXT("bt_json_number(%s, %d)", text, type->is_signed);
    } else if (type->kind == KIND_INTEGER && type->detail) {
        text = pinned(translator, value).text;
        text = TEXT("bt_name_or_number(__name_of(%s, %s), %s)", type->detail, text, text);
    } else if (is_number(type)) {
        letter = type->kind == KIND_POINTER ? "p" : type->is_signed || type->size < 8 ? "d" : "u";
    } else if (type->kind == KIND_BUFFER) {
        filter = is_json ? "bytes:decimal" : "bytes";
    } else if (type->kind == KIND_STACK && style == PRINT_JSON_KEY && !strchr(type->detail, ':')) {
        filter = TEXT("%s:bare", type->detail);
    } else if (type->kind != KIND_STRING) {
        filter = type->detail;
        letter = type->kind == KIND_FILTERED ? "d" : "s";
    }
    print_literal(translator, printing, is_quoted ? "\"" : is_json && filter ? "[" : "");
    add_conversion(translator, printing, filter, is_escaped(style) && !is_number(type),
                   TEXT("%s%s", width, letter), text);
    print_literal(translator, printing, is_quoted ? "\"" : is_json && filter ? "]" : "");
}

void print_value(struct translator *translator, struct printing *printing, struct value value,
                 enum print_style style) {
    value = loaded(translator, value, translator->statement);
    enum type_kind kind = value.type->kind;
    if (kind == KIND_NONE)
        value = reject(translator, translator->statement, "there is no value to print");
    if (!has_parts(value.type))
        return print_scalar(translator, printing, value, style, "");
    bool is_json = style == PRINT_JSON, is_list = kind == KIND_ARRAY || (is_json && kind == KIND_TUPLE);
    print_literal(translator, printing, is_list ? "[" : kind == KIND_TUPLE ? "(" : is_json ? "{" : "{ ");
    for (size_t i = 0; i < value.parts.count; i++) {
        const char *name = value.type->parts.items[i].name;
        print_literal(translator, printing, !i ? "" : is_list || style == PRINT_JSON_KEY ? "," : ", ");
        print_literal(translator, printing, name ? TEXT(is_json ? "\"%s\": " : ".%s = ", name) : "");
        print_value(translator, printing, value.parts.items[i], style);
    }
    print_literal(translator, printing, is_list ? "]" : kind == KIND_TUPLE ? ")" : is_json ? "}" : " }");
}

static const char *arguments_of(struct translator *translator, struct printing printing) {
    return TEXT("%s%s", quoted_text(translator->arena, printing.format), printing.arguments);
}

void finish_printing(struct translator *translator, struct printing printing) {
    if (*printing.format)
        LINE("printf(%s);", arguments_of(translator, printing));
}

void print_record(struct translator *translator, const char *type, struct value value, const char *end) {
    bool is_json = translator->options->bpftrace_json;
    struct printing printing = {is_json ? TEXT("{\"type\": \"%s\", \"data\": ", type) : "", ""};
    print_value(translator, &printing, value, is_json ? PRINT_JSON : PRINT_TEXT);
    print_literal(translator, &printing, is_json ? "}\n" : end);
    finish_printing(translator, printing);
}

/* One conversion of a format, such as %-08lx. */
struct conversion {
    const char *flags, *size; /* the size is the width and the precision */
    unsigned bytes;           /* that the length modifier takes of an integer */
    const char *letters;
};

static const char *take_span(struct translator *translator, const char **text, size_t length) {
    *text += length;
    return arena_strndup(translator->arena, *text - length, length);
}

static struct conversion read_conversion(struct translator *translator, const char **format) {
    struct conversion conversion = {.flags = take_span(translator, format, strspn(*format, "-+ #0"))};
    conversion.size = take_span(translator, format, strspn(*format, ".0123456789"));
    const char *length = take_span(translator, format, strspn(*format, "hljzt"));
    conversion.bytes = !*length ? 4 : *length != 'h' ? 8 : length[1] ? 1 : 2;
    bool has_two = **format == 'r' && (*format)[1] && strchr("xh", (*format)[1]);
    conversion.letters = take_span(translator, format, has_two ? 2 : **format != '\0');
    return conversion;
}

static void print_integer(struct translator *translator, struct printing *printing,
                          struct conversion conversion, struct value value, const char *width) {
    char letter = conversion.letters[0];
    const char *text =
        letter == 'p'
            ? value.text
            : narrowed(translator, value, integer_type(translator, conversion.bytes, strchr("di", letter)))
                  .text;
    bool pads_with_zeros = strchr(conversion.flags, '0') && !strchr(conversion.flags, '-');
    /* In tapster's own formats 0 has a prefix too, and the flag 0 must come first. */
    if (letter == 'p' || (strchr("oxX", letter) && strchr(conversion.flags, '#') && !pads_with_zeros)) {
        text = pinned(translator, typed(&uint64_type, text)).text;
        text = TEXT("(%s ? sprintf(\"%%#%c\", %s) : \"0\")", text, letter == 'p' ? 'x' : letter, text);
        return add_conversion(translator, printing, NULL, false, TEXT("%ss", width), text);
    }
    const char *flags = pads_with_zeros ? "0" : "";
    for (const char *flag = "-+#"; *flag; flag++)
        flags = strchr(conversion.flags, *flag) ? TEXT("%s%c", flags, *flag) : flags;
    add_conversion(translator, printing, NULL, false, TEXT("%s%s%c", flags, conversion.size, letter), text);
}

static void print_converted(struct translator *translator, struct printing *printing,
                            struct conversion conversion, struct value value, enum print_style style,
                            struct location location) {
    const char *letters = conversion.letters;
    const char *width = TEXT("%s%s", strchr(conversion.flags, '-') ? "-" : "", conversion.size);
    value = loaded(translator, value, location);
    if (*letters == 'r' && value.type->kind == KIND_BUFFER) {
        const char *filter = !letters[1] ? "bytes" : letters[1] == 'x' ? "bytes:hex" : "bytes:spaced";
        add_conversion(translator, printing, filter, is_escaped(style), TEXT("%ss", width), value.text);
    } else if (*letters == 's' && !has_parts(value.type) && value.type->kind != KIND_NONE) {
        print_scalar(translator, printing, value, style, width);
    } else if (*letters == 's' && *conversion.size) {
        struct printing whole = {"", ""};
        print_value(translator, &whole, value, PRINT_TEXT);
        print_scalar(translator, printing,
                     typed(&string_type, TEXT("sprintf(%s)", arguments_of(translator, whole))), style, width);
    } else if (*letters == 's') {
        print_value(translator, printing, value, style);
    } else if (*letters == 'r' || !is_number(value.type)) {
        reject(translator, location, "%%%s cannot print %s", letters, type_name(translator, value.type));
    } else if (*letters == 'c') {
        add_conversion(translator, printing, NULL, is_escaped(style), TEXT("%sc", width), value.text);
    } else {
        print_integer(translator, printing, conversion, value, width);
    }
}

/* Argument number `first` of the call is the format. */
static void print_formatted(struct translator *translator, struct printing *printing, const struct term *call,
                            size_t first, enum print_style style) {
    const char *format = constant_string(translator, PART(call, first));
    value_list values = operands(translator, &call->parts, first + 1);
    size_t taken = 0;
    while (*format) {
        size_t length = strcspn(format, "%");
        print_literal(translator, printing,
                      is_escaped(style) ? json_escaped(translator, format, length)
                                        : arena_strndup(translator->arena, format, length));
        format += length;
        if (!*format++)
            break;
        struct conversion conversion = read_conversion(translator, &format);
        if (*conversion.letters == '%')
            print_literal(translator, printing, "%");
        else if (fnmatch("[cdiopsuxXr]*", conversion.letters, 0) != 0 ||
                 strchr(conversion.size, '.') != strrchr(conversion.size, '.'))
            reject(translator, PART(call, first)->location, "the conversion %%%s%s is not supported",
                   conversion.size, conversion.letters);
        else if (taken++ < values.count)
            print_converted(translator, printing, conversion, values.items[taken - 1], style,
                            PART(call, first + taken)->location);
    }
    if (taken != values.count)
        reject(translator, call->location, "the format needs %zu argument%s, not %zu", taken,
               taken == 1 ? "" : "s", values.count);
}

void call_printf(struct translator *translator, const struct term *call) {
    bool is_json = translator->options->bpftrace_json;
    struct printing printing = {is_json ? "{\"type\": \"printf\", \"data\": \"" : "", ""};
    print_formatted(translator, &printing, call, 0, is_json ? PRINT_ESCAPED : PRINT_TEXT);
    print_literal(translator, &printing, is_json ? "\"}\n" : "");
    finish_printing(translator, printing);
}

struct value formatted(struct translator *translator, const struct term *call, size_t format) {
    struct printing printing = {"", ""};
    print_formatted(translator, &printing, call, format, PRINT_TEXT);
    if (strstr(printing.format, "%{"))
        reject(translator, call->location, "%s cannot take a time, a stack, a buffer or the like",
               call->text);
    return typed(&string_type, TEXT("sprintf(%s)", arguments_of(translator, printing)));
}

void call_message(struct translator *translator, const struct term *call, const char *severity,
                  size_t format) {
    unsigned line, column;
    location_line_and_column(call->location, &line, &column);
    const char *name = call->location.source->name, *file = *name == '<' ? "stdin" : name;
    const char *start = format ? "assert failed: " : "";
    if (!translator->options->bpftrace_json) {
        const char *head =
            TEXT("%s:%u:%u-%u: %s: %s", file, line, column, column + call->location.length, severity, start);
        LINE("bt_remark(%s . %s);", quoted_text(translator->arena, head),
             formatted(translator, call, format).text);
        return;
    }
    struct printing printing = {
        TEXT("{\"type\": \"%s\", \"msg\": \"%s", *severity == 'W' ? "warnf" : "errorf", start), ""};
    print_formatted(translator, &printing, call, format, PRINT_ESCAPED);
    print_literal(translator, &printing,
                  TEXT("\", \"filename\": \"%s\", \"line\": %u, \"col\": %u}\n",
                       json_escaped(translator, file, strlen(file)), line, column));
    finish_printing(translator, printing);
}
