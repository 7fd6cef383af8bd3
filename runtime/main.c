/* Reads the command line, and does what it asks. */
#include "runtime/cli/actions.h"
#include "runtime/cli/bpftrace_options.h"
#include "runtime/cli/parser.h"
#include "runtime/output/spinner.h"
#include "runtime/shell/prompt.h"

#include <bpf/libbpf.h>
#include <stdlib.h>

int main(int argc, char *argv[]) {
    /* Whole lines, so that a message does not mix with those of the traced command. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    libbpf_set_print(NULL); /* tapster reports libbpf's failures in its own words */

    struct arena arena = {0};
    struct diagnostics diagnostics = {.stream = spinner_open()};
    struct command_line line;
    bool is_understood = is_called_bpftrace(argv[0])
                             ? parse_bpftrace_command_line(&arena, &diagnostics, argc, argv, &line)
                             : parse_command_line(&arena, &diagnostics, argc, argv, &line);
    bool succeeded = is_understood && obey(&(struct invocation){&arena, &diagnostics, &line, run_shell});
    arena_free(&arena);
    return succeeded ? diagnostics.exit_status : EXIT_FAILURE;
}
