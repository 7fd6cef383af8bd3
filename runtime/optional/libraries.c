/* The file and the package of each optional library. */
#include "runtime/optional/debuginfod.h"
#include "runtime/optional/jansson.h"
#include "runtime/optional/libedit.h"
#include "runtime/optional/microhttpd.h"

struct debuginfod_symbols debuginfod;
struct jansson_symbols jansson;
struct microhttpd_symbols microhttpd;
struct libedit_symbols libedit;

#define NAMES(SYMBOLS) ((const char *const[]){SYMBOLS(SYMBOL_NAME) NULL})

const struct optional_library debuginfod_library = {"libdebuginfod.so.1", "libdebuginfod1", "--debuginfod",
                                                    NAMES(DEBUGINFOD_SYMBOLS), &debuginfod};
const struct optional_library jansson_library = {
    "libjansson.so.4", "libjansson4", "JSON, --remote and --container", NAMES(JANSSON_SYMBOLS), &jansson};
const struct optional_library microhttpd_library = {"libmicrohttpd.so.12", "libmicrohttpd12", "--metrics",
                                                    NAMES(MICROHTTPD_SYMBOLS), &microhttpd};
const struct optional_library libedit_library = {"libedit.so.2", "libedit2", "the shell (-i)",
                                                 NAMES(LIBEDIT_SYMBOLS), &libedit};
