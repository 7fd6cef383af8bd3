#include "runtime/kernel/settings.h"

#include <stdio.h>
#include <stdlib.h>

long kernel_setting(const char *path, long otherwise) {
    char text[32];
    FILE *stream = fopen(path, "re");
    if (!stream)
        return otherwise;
    long value = fgets(text, sizeof text, stream) ? strtol(text, NULL, 10) : otherwise;
    fclose(stream);
    return value;
}
