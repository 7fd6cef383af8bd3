#include "runtime/optional/library.h"

#include "runtime/optional/debuginfod.h"
#include "runtime/optional/jansson.h"
#include "runtime/optional/microhttpd.h"
#include "runtime/optional/readline.h"

#include <dlfcn.h>

struct debuginfod_symbols debuginfod;
struct jansson_symbols jansson;
struct microhttpd_symbols microhttpd;
struct readline_symbols line_editor;

#define NAMES(SYMBOLS) ((const char *const[]){SYMBOLS(SYMBOL_NAME) NULL})

const struct optional_library debuginfod_library = {"libdebuginfod.so.1", "libdebuginfod1", "--debuginfod",
                                                    NAMES(DEBUGINFOD_SYMBOLS), &debuginfod};
const struct optional_library jansson_library = {"libjansson.so.4", "libjansson4", "JSON and --remote",
                                                 NAMES(JANSSON_SYMBOLS), &jansson};
const struct optional_library microhttpd_library = {"libmicrohttpd.so.12", "libmicrohttpd12", "--metrics",
                                                    NAMES(MICROHTTPD_SYMBOLS), &microhttpd};
const struct optional_library readline_library = {"libreadline.so.8", "libreadline8", "the shell (-i)",
                                                  NAMES(READLINE_SYMBOLS), &line_editor};

bool load_library(const struct optional_library *library, struct diagnostics *diagnostics) {
    void *handle = dlopen(library->file, RTLD_LAZY);
    void **pointers = library->pointers;
    for (size_t i = 0; handle && library->names[i]; i++)
        if (!(pointers[i] = dlsym(handle, library->names[i])))
            handle = NULL;
    if (!handle)
        report_error(diagnostics, (struct location){0}, "for %s, install %s (%s)", library->purpose,
                     library->package, dlerror());
    return handle;
}
