#include "compiler/bpftrace/language.h"

#include <fnmatch.h>
#include <string.h>

/* A backslash continues a #define on the next line. */
static const char *end_of_line(const char *text) {
    const char *end = text + strcspn(text, "\r\n");
    while (*end && end[-1] == '\\' && strncmp(text, "#define", strlen("#define")) == 0) {
        end += strspn(end, "\r\n");
        end += strcspn(end, "\r\n");
    }
    return end;
}

/* Also skips a byte order mark, and the lines that start with #, which either language may have. */
static const char *after_comments(const char *text) {
    for (;;) {
        text += strspn(text, " \t\r\n\f\v\ufeff");
        const char *end = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
        if (end)
            text = end + strlen("*/");
        else if (*text != '#' && strncmp(text, "//", 2) != 0)
            return text;
        else
            text = end_of_line(text);
    }
}

static bool starts_like(const char *pattern, const char *text, size_t length) {
    enum {
        ENOUGH = 128
    };
    return fnmatch(pattern, strndupa(text, length < ENOUGH ? length : ENOUGH), FNM_EXTMATCH | FNM_CASEFOLD) ==
           0;
}

bool is_bpftrace_script(const struct options *options, const struct source *source) {
    if (options->language != SCRIPT_BY_TEXT)
        return options->language == SCRIPT_BPFTRACE;
    if (fnmatch("*.@(bt|stp)", source->name, FNM_EXTMATCH) == 0)
        return fnmatch("*.bt", source->name, 0) == 0;
    if (starts_like("?(\ufeff)#!*bpftrace*", source->text, strcspn(source->text, "\r\n")))
        return true;
    /* A script of SystemTap's starts with probe, global, function, private, @define or a %. */
    const char *start = after_comments(source->text);
    return starts_like("@(begin|end|struct|union|enum|typedef|config|macro|let|import|fn)?([!a-z0-9_.(]*)",
                       start, strlen(start)) ||
           starts_like("+([a-z*]):[!:]*", start, strlen(start));
}
