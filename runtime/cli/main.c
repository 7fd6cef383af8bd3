/* Reads the command line and the script, compiles it, and runs it. */
#include "config.h"

#include "compiler/compile.h"
#include "runtime/cli/command_line.h"
#include "runtime/session/phases.h"
#include "runtime/session/session.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_SCRIPT_MEGABYTES = 16,
    MAX_SCRIPT_SIZE = MAX_SCRIPT_MEGABYTES << 20,
};

static const struct location nowhere;

static bool read_script(struct arena *arena, struct diagnostics *diagnostics, const char *path,
                        struct source *source) {
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "<input>" : path;
    FILE *file = is_stdin ? stdin : fopen(path, "re");
    char *text = file ? malloc(MAX_SCRIPT_SIZE + 1) : NULL; /* pages that stay untouched cost nothing */
    size_t length = text ? fread(text, 1, MAX_SCRIPT_SIZE + 1, file) : 0;

    if (!text || ferror(file)) {
        report_error(diagnostics, nowhere, "cannot read %s: %s", name, strerror(errno));
    } else if (length > MAX_SCRIPT_SIZE) {
        report_error(diagnostics, nowhere, "%s is larger than a script may be, %d MB", name,
                     MAX_SCRIPT_MEGABYTES);
    } else {
        char *copy = memcpy(arena_alloc(arena, length + 1), text, length);
        *source = (struct source){.name = name, .text = copy, .length = length};
    }
    free(text);
    if (file && !is_stdin)
        fclose(file);
    return source->text != NULL;
}

/* Returns `format` itself if it gives no name that fits. */
static const char *dated_path(struct arena *arena, const char *format) {
    char path[PATH_MAX];
    time_t now = time(NULL);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    size_t length = strftime(path, sizeof(path), format, localtime(&now));
#pragma GCC diagnostic pop
    return length ? arena_strdup(arena, path) : format;
}

static bool run_program(struct arena *arena, struct diagnostics *diagnostics, const struct program *program,
                        const struct command_line *line) {
    struct run_options run = {
        .output_fd = STDOUT_FILENO,
        .output_name = "standard output",
        .timeout_ns = line->timeout_ns,
        .ring_size = line->ring_size,
    };
    if (!line->output_path)
        return run_session(arena, diagnostics, program, &line->options, &run);

    run.output_name = dated_path(arena, line->output_path);
    run.output_fd = open(run.output_name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool succeeded = run.output_fd >= 0 && run_session(arena, diagnostics, program, &line->options, &run);
    if (run.output_fd >= 0 && close(run.output_fd) == 0)
        return succeeded;
    report_error(diagnostics, nowhere, "cannot write to %s: %s", run.output_name, strerror(errno));
    return false;
}

static bool compile_and_run(struct arena *arena, struct diagnostics *diagnostics,
                            const struct command_line *line) {
    struct source source = {0};
    if (line->script_text)
        source = (struct source){
            .name = "<input>", .text = line->script_text, .length = strlen(line->script_text)};
    else if (!read_script(arena, diagnostics, line->script_path, &source))
        return false;

    struct phase_clock phases = phase_clock_start(diagnostics->stream, line->options.verbosity);
    const struct program *program = compile(arena, diagnostics, &line->options, &source, stdout);
    if (!program)
        return false;
    phase_done(&phases, "compiled the script");
    return line->options.last_pass || run_program(arena, diagnostics, program, line);
}

static bool obey(struct arena *arena, struct diagnostics *diagnostics, const struct command_line *line) {
    bool succeeded = true;
    diagnostics->hide_warnings = line->hide_warnings;
    if (line->wants_help)
        print_help(stdout);
    else if (line->wants_version)
        puts(PACKAGE_STRING);
    else
        succeeded = compile_and_run(arena, diagnostics, line);

    if (fflush(stdout) == 0 && !ferror(stdout))
        return succeeded;
    report_error(diagnostics, nowhere, "cannot write to standard output: %s", strerror(errno));
    return false;
}

int main(int argc, char *argv[]) {
    /* Whole lines, so that a message does not mix with those of the traced command. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);

    struct arena arena = {0};
    struct diagnostics diagnostics = {.stream = stderr};
    struct command_line line;
    bool succeeded =
        parse_command_line(&arena, &diagnostics, argc, argv, &line) && obey(&arena, &diagnostics, &line);
    arena_free(&arena);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
