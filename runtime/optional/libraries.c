/* The file and the package of each optional library. */
#include "runtime/optional/debuginfod.h"
#include "runtime/optional/jansson.h"
#include "runtime/optional/microhttpd.h"
#include "runtime/optional/readline.h"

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
