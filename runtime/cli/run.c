/* Reads a script, compiles it, sets up its output and runs it. */
#include "compiler/compile.h"
#include "compiler/front_end.h"
#include "compiler/syntax/limits.h"
#include "runtime/cli/actions.h"
#include "runtime/cli/background.h"
#include "runtime/export/encoder.h"
#include "runtime/export/json_lines.h"
#include "runtime/fleet/lifeline.h"
#include "runtime/load/support.h"
#include "runtime/optional/jansson.h"
#include "runtime/output/spinner.h"
#include "runtime/session/phases.h"

#include <elf.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct location nowhere;

/* Adds a hint for a word that was taken as a script's path, but probably means something else. */
static void note_other_meaning(const struct invocation *invocation, const char *operand) {
    struct diagnostics *diagnostics = invocation->diagnostics;
    if (strchr(operand, '{'))
        report_note(diagnostics, nowhere, "to run this text as a script, put -e before it");
    else if (has_example(invocation->arena, operand))
        report_note(diagnostics, nowhere, "to run the bundled example, write --example %s", operand);
    else if (!strchr(operand, '.'))
        report_note(diagnostics, nowhere,
                    "the first word names a script; a command to trace follows -c, as in "
                    "tapster --example strace -c 'ls -l'");
}

const struct source *read_script_file(const struct invocation *invocation, const char *path) {
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "<input>" : path;
    FILE *file = is_stdin ? stdin : fopen(path, "re");
    char *text = file ? malloc(MAX_SCRIPT_BYTES + 1) : NULL; /* pages that stay untouched cost nothing */
    /* One byte too many is enough for the compiler to refuse it. */
    size_t length = text ? fread(text, 1, MAX_SCRIPT_BYTES + 1, file) : 0;

    struct source *source = NULL;
    if (!text || ferror(file)) {
        report_error(invocation->diagnostics, nowhere, "cannot read %s: %s", name, strerror(errno));
        if (!file && access(path, F_OK) != 0)
            note_other_meaning(invocation, path);
    } else if (length >= SELFMAG && memcmp(text, ELFMAG, SELFMAG) == 0) {
        report_error(invocation->diagnostics, nowhere, "%s is a program, not a script", name);
        report_note(invocation->diagnostics, nowhere, "to trace it, write tapster --example strace -c %s",
                    name);
    } else {
        char *copy = memcpy(arena_alloc(invocation->arena, length + 1), text, length);
        source = arena_new(invocation->arena, struct source);
        *source = (struct source){.name = name, .text = copy, .length = length};
    }
    free(text);
    if (file && !is_stdin)
        fclose(file);
    return source;
}

const struct source *load_script(const struct invocation *invocation) {
    const struct command_line *line = invocation->line;
    if (line->lifeline_ns)
        return lifeline_open(invocation->arena, invocation->diagnostics, line->lifeline_ns);
    if (line->script_text)
        return source_of_text(invocation->arena, "<input>", line->script_text);
    return (line->names_example ? find_example : read_script_file)(invocation, line->script_path);
}

/* In "-c sleep 1", the 1 goes to the script. A script reads its arguments as $1, @1, $#, argv or argc. */
static void warn_of_split_command(const struct invocation *invocation, const struct source *source) {
    const struct options *options = &invocation->line->options;
    if (!options->command || strchr(options->command, ' ') || !options->arguments.count ||
        options->extra_scripts.count || options->include_directories.count ||
        invocation->diagnostics->hide_warnings || fnmatch("*[$@][1-9#]*", source->text, 0) == 0 ||
        fnmatch("*arg[cv]*", source->text, 0) == 0)
        return;
    const char *first = options->arguments.items[0];
    report_warning(invocation->diagnostics, nowhere, "'%s' goes to the script, which takes no arguments",
                   first);
    report_note(invocation->diagnostics, nowhere, "a command with arguments goes in quotes, as in -c '%s %s'",
                options->command, first);
}

static const struct program *compile_source(const struct invocation *invocation,
                                            const struct source *source) {
    const struct command_line *line = invocation->line;
    struct diagnostics *diagnostics = invocation->diagnostics;
    struct phase_clock phases = phase_clock_start(diagnostics->stream, line->options.verbosity);
    const struct program *program = compile(invocation->arena, diagnostics, &line->options, source, stdout);
    if (!program && line->names_example && diagnostics->errors)
        note_example_usage(invocation, source);
    if (!program)
        return NULL;
    warn_of_split_command(invocation, source);
    phase_done(&phases, "compiled the script");
    if (!line->warnings_are_errors || !diagnostics->warnings)
        return program;
    report_error(diagnostics, nowhere, "the script has warnings, which -W makes errors");
    return NULL;
}

/* The output of -c and system() commands would spoil a format that a program reads. */
static void divert_commands(const struct command_line *line) {
    if (!line->output_path)
        dup2(STDERR_FILENO, STDOUT_FILENO);
}

static bool open_encoder(const struct invocation *invocation, struct run_options *run) {
    enum output_format format = invocation->line->options.format;
    if (format != FORMAT_PPROF && format != FORMAT_PERFETTO)
        return true;
    divert_commands(invocation->line);
    run->encoder = format == FORMAT_PPROF
                       ? pprof_open(invocation->arena, run->output->file)
                       : perfetto_open(invocation->arena, run->output->file, run->output->recorder);
    if (!run->encoder)
        report_error(invocation->diagnostics, nowhere, "out of memory");
    return run->encoder;
}

static bool run_here(const struct invocation *invocation, const struct source *source,
                     struct run_options *run) {
    spinner_start();
    const struct program *program = compile_source(invocation, source);
    if (!program) /* the cause may be the types of an old kernel */
        report_missing_feature(NULL, invocation->diagnostics);
    bool succeeded =
        program && (run->output->file || stream_open(run->output, invocation->diagnostics)) &&
        open_encoder(invocation, run) &&
        run_session(invocation->arena, invocation->diagnostics, program, &invocation->line->options, run);
    spinner_stop();
    return succeeded;
}

static bool run_elsewhere(const struct invocation *invocation, const struct source *source,
                          struct run_options *run) {
    return (run->output->file || stream_open(run->output, invocation->diagnostics)) &&
           run_fleet(invocation->arena, invocation->diagnostics, &invocation->line->fleet, source, run);
}

static bool open_json(const struct invocation *invocation, struct run_options *run) {
    struct json_lines *json = arena_new(invocation->arena, struct json_lines);
    if (!stream_open(run->output, invocation->diagnostics) ||
        !json_lines_open(json, run->output->file, invocation->diagnostics))
        return false;
    run->json = json;
    divert_commands(invocation->line);
    return true;
}

static bool open_recorder(const struct invocation *invocation, struct run_options *run) {
    static const char *const extensions[] = {
        [FORMAT_TEXT] = "txt", [FORMAT_JSON] = "jsonl", [FORMAT_PERFETTO] = "pftrace"};
    struct recorder *recorder = arena_new(invocation->arena, struct recorder);
    if (!recorder_open(recorder, run->ring_size, extensions[invocation->line->options.format])) {
        report_error(invocation->diagnostics, nowhere, "cannot set up the flight recorder in %s: %s",
                     dirname(recorder->directory), strerror(errno));
        return false;
    }
    run->output->recorder = recorder;
    return true;
}

bool run_source(const struct invocation *invocation, const struct source *source) {
    const struct command_line *line = invocation->line;
    struct diagnostics *diagnostics = invocation->diagnostics;
    struct run_options run = line->run;
    run.is_bundled_tool = is_example(invocation->arena, source);
    if (run.is_bundled_tool && !check_example_parameters(invocation, source))
        return false;
    if (line->options.last_pass)
        return compile_source(invocation, source);

    run.output = arena_new(invocation->arena, struct stream);
    run.output->rotation.format = line->output_path;
    run.output->rotation.script_path = line->names_example ? NULL : line->script_path;
    run.output->rotation.most_bytes = line->file_size;
    run.output->rotation.most_files = line->file_count;
    bool succeeded = (!line->in_background || go_to_background(diagnostics, &run)) &&
                     (!line->in_background || line->output_path || open_recorder(invocation, &run)) &&
                     (line->options.format != FORMAT_JSON || open_json(invocation, &run)) &&
                     (line->fleet.hosts.count ? run_elsewhere : run_here)(invocation, source, &run);
    succeeded = lifeline_has_held(diagnostics) && succeeded;
    if (run.json && line->lifeline_ns)
        json_lines_write(run.json, jansson.json_pack("{ss si}", "type", "exit", "status", !succeeded));
    if (run.json)
        json_lines_close(run.json, diagnostics);
    if (line->in_background) /* messages went to the stream */
        diagnostics->stream = stderr;
    if (run.encoder)
        run.encoder->close(run.encoder);
    succeeded = stream_close(run.output, diagnostics) && succeeded;
    if (run.output->recorder)
        recorder_close(run.output->recorder);
    return succeeded;
}
