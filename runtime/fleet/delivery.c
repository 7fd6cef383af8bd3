#include "runtime/fleet/delivery.h"

#include "compiler/base/own_program.h"
#include "compiler/base/vector.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define PROGRAM_NAME "tapster"

/* The script that receives the executable. It sets $program, and sets $run to exec unless the shell must stay
 * to hold the file open. It is all on one line, since the login shell that passes it on may be csh. A
 * directory may be mounted noexec, so each is tested with a small script. It uses dd because head may read
 * more than it is asked to. */
static const char receiver[] =
    "program=tapster run=exec; "
    "if command -v tapster >/dev/null; then size=0; else "
    "echo $token $(uname -m); "
    "while read -r word size || exit; do [ \"$word\" = $token ] && break; done; fi; "
    "if [ $size -gt 0 ]; then program= run= held=/proc/$$/fd/4; "
    "for directory in /dev/shm /run \"${TMPDIR:-/tmp}\" /var/tmp \"$HOME\"; do "
    "file=$(mktemp \"$directory/tapster.XXXXXX\" 2>/dev/null) || continue; "
    "exec 4<\"$file\"; rm -f \"$file\"; "
    "{ chmod 700 $held && printf \"#\\041/bin/sh\\n\" >$held && $held; } 2>/dev/null && program=$held && "
    "break; done; "
    "[ \"$program\" ] || { echo no directory can hold a program >&2; exit 1; }; "
    "dd of=$held bs=$size count=1 iflag=fullblock 2>/dev/null; "
    "[ $(wc -c <$held) -eq $size ] || { echo the program did not arrive whole in \"$directory\" >&2; exit 1; "
    "}; fi";

const char *shell_quoted(struct arena *arena, const char *text) {
    VECTOR(char) quoted = {0};
    for (; *text; text++)
        for (const char *c = *text == '\'' ? "'\\''" : (const char[]){*text, '\0'}; *c; c++)
            vector_push(arena, &quoted, *c);
    return arena_printf(arena, "'%.*s'", (int)quoted.count, quoted.count ? quoted.items : "");
}

/* Returns the offset of the program's name in the command, or -1 if the copied executable cannot replace
 * it. */
static int position_of_program(const char *command) {
    regex_t pattern;
    regmatch_t groups[2];
    if (regcomp(&pattern, "^( *| *(sudo|doas)( +-[^ ]*)* +)" PROGRAM_NAME " ", REG_EXTENDED) != 0)
        return -1;
    bool matches = regexec(&pattern, command, COUNT_OF(groups), groups, 0) == 0;
    regfree(&pattern);
    return matches ? groups[1].rm_eo : -1;
}

const char *delivery_command(struct delivery *delivery, const char *command) {
    struct arena *arena = delivery->arena;
    int position = position_of_program(command);
    uint64_t random;
    if (position < 0 || getrandom(&random, sizeof random, 0) != sizeof random)
        return command;
    delivery->token = arena_printf(arena, "send-%" PRIx64, random);
    const char *script = arena_printf(arena, "token=%s; %s; $run %.*s$program%s", delivery->token, receiver,
                                      position, command, command + position + strlen(PROGRAM_NAME));
    return arena_printf(arena, "exec sh -c %s", shell_quoted(arena, script));
}

/* Returns the executable to send: this one if it is static and for that machine, or else the file that `make
 * static` has left beside it. */
static const char *file_for(struct arena *arena, const char *machine) {
    struct utsname own;
    if (is_statically_linked() && uname(&own) == 0 && strcmp(own.machine, machine) == 0)
        return OWN_PROGRAM_PATH;
    char path[PATH_MAX] = "";
    ssize_t length = readlink(OWN_PROGRAM_PATH, path, sizeof path - 1);
    return arena_printf(arena, "%s/" PROGRAM_NAME "-%s", length > 0 ? dirname(path) : ".", machine);
}

/* Empty if the file cannot be read. */
static struct bytes read_program(struct arena *arena, const char *path) {
    FILE *file = fopen(path, "re");
    struct stat status;
    struct bytes program = {"", 0};
    if (file && fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)) {
        char *bytes = arena_alloc(arena, status.st_size);
        if (fread(bytes, status.st_size, 1, file) == 1)
            program = (struct bytes){bytes, status.st_size};
    }
    if (file)
        fclose(file);
    return program;
}

/* Without a file the host still tries its command, as sudo may find a tapster that the user's $PATH lacks. */
static struct parcel *pack(struct delivery *delivery, const char *machine) {
    struct arena *arena = delivery->arena;
    const char *path = file_for(arena, machine);
    struct bytes program = read_program(arena, path);
    const char *label = arena_printf(arena, "\n%s %zu\n", delivery->token, program.size);
    size_t size = strlen(label) + program.size + delivery->greeting.size;
    char *bytes = arena_alloc(arena, size);
    memcpy(mempcpy(stpcpy(bytes, label), program.start, program.size), delivery->greeting.start,
           delivery->greeting.size);

    struct parcel *parcel = arena_new(arena, struct parcel);
    parcel->bytes = (struct bytes){bytes, size};
    if (!program.size)
        parcel->problem = arena_printf(
            arena,
            "tapster is not installed there, and there is no %s to bring; make static builds it for %s", path,
            machine);
    return parcel;
}

const struct parcel *delivery_answer(struct delivery *delivery, const char *line, size_t length) {
    /* A login script may have printed something without a newline. */
    const char *token =
        delivery->token ? memmem(line, length, delivery->token, strlen(delivery->token)) : NULL;
    if (!token)
        return NULL;
    /* The name becomes part of a path, so the host must not choose it freely. */
    char machine[32] = "unknown";
    sscanf(arena_strndup(delivery->arena, token, line + length - token), "%*s %31[a-z0-9_]", machine);
    struct parcel *parcel = dictionary_get(&delivery->parcels, machine);
    if (!parcel)
        dictionary_put(delivery->arena, &delivery->parcels, arena_strdup(delivery->arena, machine),
                       parcel = pack(delivery, machine));
    return parcel;
}
