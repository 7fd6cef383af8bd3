#include "runtime/output/filters.h"

#include "compiler/abi/format.h"
#include "runtime/containers/cgroups.h"
#include "runtime/export/escapes.h"
#include "runtime/kernel/clock.h"
#include "runtime/symbols/symbols.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MOST_FILE_BYTES = 10240,
    MOST_TIME_BYTES = 1024,
    KERNFS_HANDLE = 0xfe, /* FILEID_KERNFS */
};

struct filtering {
    struct arena arena;
    struct symbols *symbols;
    FILE *stream;
    const char *option;
    struct datum value;
};

/* strftime has no %f, so the microseconds go into its format. */
static void write_time(struct filtering *filtering) {
    int64_t ns = filtering->value.number + (int64_t)(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME));
    char *format = arena_alloc(&filtering->arena, 3 * strlen(filtering->option) + 1), *end = format;
    for (const char *at = filtering->option; *at; at++) {
        if (at[0] == '%' && at[1] == 'f')
            end += sprintf(end, "%06u", (unsigned)((uint64_t)ns % NS_PER_SECOND / 1000));
        else
            end = mempcpy(end, at, at[0] == '%' && at[1] ? 2 : 1);
        at += at[0] == '%' && at[1];
    }
    char text[MOST_TIME_BYTES];
    struct tm local;
    localtime_r(&(time_t){(time_t)(ns / (int64_t)NS_PER_SECOND)}, &local);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    fwrite(text, 1, strftime(text, sizeof text, format, &local), filtering->stream);
#pragma GCC diagnostic pop
}

static void write_error(struct filtering *filtering) {
    int64_t number = filtering->value.number;
    const char *text = number > -INT_MAX && number < INT_MAX ? strerrordesc_np(abs((int)number)) : NULL;
    fputs(text ? text : "Unknown error", filtering->stream);
}

static void write_signal(struct filtering *filtering) {
    const char *text = sigdescr_np((int)filtering->value.number);
    fputs(text ? text : "N/A", filtering->stream);
}

/* The static executable cannot load the modules that getpwuid needs. */
static void write_user(struct filtering *filtering) {
    FILE *users = fopen("/etc/passwd", "re");
    if (!users)
        return;
    const struct passwd *user;
    while ((user = fgetpwent(users)) && user->pw_uid != filtering->value.number)
        continue;
    fputs(user ? user->pw_name : "", filtering->stream);
    fclose(users);
}

/* A cgroup's id is also the handle of its directory. */
static void write_cgroup(struct filtering *filtering) {
    const char *why, *top = cgroup_mount_point(&filtering->arena, &why);
    int mount = top ? open(top, O_RDONLY | O_CLOEXEC) : -1;
    if (mount < 0)
        return;
    struct file_handle *handle = arena_alloc(&filtering->arena, sizeof *handle + sizeof(int64_t));
    handle->handle_bytes = sizeof(int64_t);
    handle->handle_type = KERNFS_HANDLE;
    memcpy(handle->f_handle, &filtering->value.number, sizeof(int64_t));
    int directory = open_by_handle_at(mount, handle, O_PATH | O_CLOEXEC);
    close(mount);
    if (directory < 0)
        return;
    char path[PATH_MAX] = "";
    ssize_t length =
        readlink(arena_printf(&filtering->arena, "/proc/self/fd/%d", directory), path, sizeof path - 1);
    close(directory);
    if (length >= (ssize_t)strlen(top))
        fprintf(filtering->stream, "%s%s", filtering->option, path[strlen(top)] ? path + strlen(top) : "/");
}

static void write_file(struct filtering *filtering) {
    /* Opening a FIFO must not wait for a writer. */
    int fd = open(filtering->value.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        report_warning(&(struct diagnostics){.stream = stderr}, (struct location){0}, "cannot read %s: %m",
                       filtering->value.text);
        return;
    }
    char bytes[MOST_FILE_BYTES];
    size_t length = 0;
    for (ssize_t got; (got = read(fd, bytes + length, sizeof bytes - length)) > 0;)
        length += (size_t)got;
    fwrite(bytes, 1, length, filtering->stream);
    close(fd);
}

static void write_command(struct filtering *filtering) {
    FILE *output = popen(filtering->value.text, "re"); /* NOLINT(cert-env33-c): the script asks for a shell */
    if (!output)
        return;
    for (int byte; (byte = getc(output)) != EOF;)
        putc(byte, filtering->stream);
    pclose(output);
}

static void write_bytes(struct filtering *filtering) {
    const char *text = filtering->value.text, *style = filtering->option;
    for (const char *at = text; at[0] && at[1]; at += 2) {
        unsigned byte = (unsigned)strtoul((char[]){at[0], at[1], '\0'}, NULL, 16);
        if (strcmp(style, "spaced") == 0)
            fprintf(filtering->stream, "%s%02x", at > text ? " " : "", byte);
        else if (strcmp(style, "decimal") == 0)
            fprintf(filtering->stream, "%s%u", at > text ? "," : "", byte);
        else if (strcmp(style, "hex") == 0 || byte < ' ' || byte > '~')
            fprintf(filtering->stream, "\\x%02x", byte);
        else
            fputc((int)byte, filtering->stream);
    }
}

static void write_kernel_stack(struct filtering *filtering) {
    symbols_print_stack(filtering->symbols, filtering->stream, filtering->value.text, false,
                        filtering->option);
}

static void write_user_stack(struct filtering *filtering) {
    symbols_print_stack(filtering->symbols, filtering->stream, filtering->value.text, true,
                        filtering->option);
}

static void write_unchanged(struct filtering *filtering) {
    if (filtering->value.text)
        fputs(filtering->value.text, filtering->stream);
    else
        fputc((int)filtering->value.number, filtering->stream);
}

static void write_json(struct arena *arena, FILE *stream, const char *text, size_t length) {
    static const char special[] = "\"\\\n\r\t";
    byte_list valid = to_valid_utf8(arena, text, length);
    vector_each (byte, &valid) {
        const char *known = *byte ? strchr(special, *byte) : NULL;
        if (known)
            fprintf(stream, "\\%c", "\"\\nrt"[known - special]);
        else if ((unsigned char)*byte < ' ')
            fprintf(stream, "\\u%04x", (unsigned)*byte);
        else
            fputc(*byte, stream);
    }
}

void print_filtered(void *symbols, FILE *stream, const struct format_piece *piece, word conversion,
                    struct datum value) {
#define WRITER(id, name, letter) [FILTER_##id] = write_##name,
    static void (*const writers[])(struct filtering *) = {write_unchanged, FORMAT_FILTERS(WRITER)};
    char *text = NULL;
    size_t length = 0;
    struct filtering filtering = {.symbols = symbols,
                                  .stream = open_memstream(&text, &length),
                                  .option = piece->filter_option,
                                  .value = value};
    if (!filtering.stream)
        return;
    writers[piece->filter](&filtering);
    fclose(filtering.stream);

    if (conversion & CONVERSION_HAS_PRECISION)
        length = MIN(length, CONVERSION_PRECISION(conversion));
    int padding = (int)(MAX(CONVERSION_WIDTH(conversion), length) - length);
    fprintf(stream, "%*s", conversion & CONVERSION_LEFT ? 0 : padding, "");
    if (piece->escapes_json)
        write_json(&filtering.arena, stream, text, length);
    else
        fwrite(text, 1, length, stream);
    fprintf(stream, "%*s", conversion & CONVERSION_LEFT ? padding : 0, "");
    free(text);
    arena_free(&filtering.arena);
}
