/* Valid after load_library(&microhttpd_library). */
#pragma once

#include "runtime/optional/library.h"

#include <microhttpd.h>

#define MICROHTTPD_SYMBOLS(SYMBOL)          \
    SYMBOL(MHD_add_response_header)         \
    SYMBOL(MHD_create_response_from_buffer) \
    SYMBOL(MHD_destroy_response)            \
    SYMBOL(MHD_get_daemon_info)             \
    SYMBOL(MHD_queue_response)              \
    SYMBOL(MHD_run)                         \
    SYMBOL(MHD_start_daemon)                \
    SYMBOL(MHD_stop_daemon)

extern struct microhttpd_symbols { MICROHTTPD_SYMBOLS(SYMBOL_POINTER) } microhttpd;
extern const struct optional_library microhttpd_library;
