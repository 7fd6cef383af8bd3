/* A printf whose format names its fields, as in "%(pid)7d %(program)s\n", prints a row. As text it is like
 * any other printf. With --format=json it is one object, with those fields and the time. */
#include "compiler/abi/format.h"
#include "compiler/sema/sema.h"

#include <string.h>

struct node *bind_row(struct binder *binder, struct node *call) {
    struct sema *sema = binder->sema;
    format_pieces *format = &call->meaning->format;
    struct dictionary names = {0};
    vector_each (piece, format) {
        if (!piece->name)
            continue;
        if (call->meaning->builtin != BUILTIN_PRINT)
            sema_fail(sema, call->list.items[0]->location, NULL,
                      "only the format of printf can name its fields");
        if (dictionary_get(&names, piece->name))
            sema_fail(sema, call->list.items[0]->location, NULL, "the format has two fields named %s",
                      piece->name);
        dictionary_put(sema->arena, &names, piece->name, call);
        if (sema->options->format != FORMAT_JSON)
            piece->name = NULL;
    }
    if (!names.count || sema->options->format != FORMAT_JSON)
        return call;
    struct node *now = bind_call(binder, library_call(sema->arena, "gettimeofday_ns", call->location, NULL));
    vector_push(sema->arena, &call->list, now);
    vector_push(sema->arena, format,
                (struct format_piece){.text = "", .conversion = CONVERSION_UNSHOWN, .name = "time_ns"});
    return call;
}
