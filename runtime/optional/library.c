#include "runtime/optional/library.h"

#include <dlfcn.h>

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

const char *library_remedy(struct arena *arena, const struct optional_library *library) {
    return arena_printf(arena, "install %s", library->package);
}
