#include "runtime/cli/downloads.h"

#include "compiler/base/progress.h"
#include "runtime/optional/debuginfod.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static int download_debuginfo(struct arena *arena, const void *build_id, size_t length, const char **path) {
    progress_note("downloading debuginfo");
    debuginfod_client *client = debuginfod.debuginfod_begin();
    if (!client)
        return -ENOMEM;
    char *cached = NULL;
    int fd = debuginfod.debuginfod_find_debuginfo(client, build_id, (int)length, &cached);
    debuginfod.debuginfod_end(client);
    if (fd < 0)
        return fd;
    close(fd);
    *path = arena_strdup(arena, cached);
    free(cached);
    return 0;
}

bool allow_downloads(struct options *options, struct diagnostics *diagnostics) {
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!servers || !*servers) {
        report_error(diagnostics, (struct location){0},
                     "--debuginfod needs servers in $DEBUGINFOD_URLS, which sudo passes on only with "
                     "--preserve-env=DEBUGINFOD_URLS");
        return false;
    }
    options->download_debuginfo = download_debuginfo;
    return load_library(&debuginfod_library, diagnostics);
}
