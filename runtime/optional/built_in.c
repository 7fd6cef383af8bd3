/* Replaces library.c in the static executable, which has its libraries linked in.
 *
 * That executable must never load a library of the host, which would bring in a second C library of another
 * version. */
#include "runtime/optional/debuginfod.h"
#include "runtime/optional/jansson.h"
#include "runtime/optional/libedit.h"
#include "runtime/optional/microhttpd.h"

#include <nss.h>

#define SYMBOL_ADDRESS(name) name,

static const char no_downloads[] =
    "the static file cannot download; use a tapster that was installed from a package or by make install";

bool load_library(const struct optional_library *library, struct diagnostics *diagnostics) {
    jansson = (struct jansson_symbols){JANSSON_SYMBOLS(SYMBOL_ADDRESS)};
    libedit = (struct libedit_symbols){LIBEDIT_SYMBOLS(SYMBOL_ADDRESS)};
    microhttpd = (struct microhttpd_symbols){MICROHTTPD_SYMBOLS(SYMBOL_ADDRESS)};
    if (library != &debuginfod_library)
        return true;
    report_error(diagnostics, (struct location){0}, "%s: %s", library->purpose, no_downloads);
    return false;
}

const char *library_remedy(struct arena *arena, const struct optional_library *library) {
    (void)arena, (void)library;
    return no_downloads;
}

/* The linker redirects these calls here:
 * - dlopen, by which libdw looks for libdebuginfod;
 * - libmicrohttpd's calls to GnuTLS, which it only initialises and shuts down, as TLS is never used;
 * - calls to libdw's disassemblers and to the compressors of bzip2 and zstd, which are large and unused;
 * - zstd's calls to the decoders of its formats before 1.0, which then fail for lack of a context. */
void *absent_function(void);
void *absent_function(void) {
    return NULL;
}

/* Any other service that /etc/nsswitch.conf names would be loaded as a library. */
__attribute__((constructor)) static void use_built_in_name_services(void) {
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("passwd", "files");
    __nss_configure_lookup("group", "files");
    __nss_configure_lookup("services", "files");
}
