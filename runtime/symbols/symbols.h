/* The user-space side of stacks (compiler/abi/stacks.h). It reads the files that handlers report, gives the
 * kernel their tables, and turns frames into names. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/abi/stacks.h"
#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"
#include "runtime/lib/kernel_caller.h"

struct symbols;

struct heap_range {
    word start, end; /* refs */
};

/* Also reads the files that the first hits are likely to need. Only one struct symbols can be open, as the
 * routines reach it through a global. */
struct symbols *symbols_open(struct arena *arena, struct diagnostics *diagnostics,
                             const struct program *program, struct kernel_caller kernel,
                             const struct options *options, int pages_fd);
/* `symbols` may be NULL. */
void symbols_close(struct symbols *symbols);

void symbols_take_note(struct symbols *symbols, const struct item_header *note);
void symbols_print_frames(struct symbols *symbols, FILE *stream, const struct item_header *item);
/* Prints addresses in hex, as backtrace() gives them, in one of bpftrace's layouts: "" for names and offsets,
 * "bare" for the same without indentation, "perf" or "raw". A newline comes before the first. */
void symbols_print_stack(struct symbols *symbols, FILE *stream, const char *addresses, bool is_user,
                         const char *layout);
/* Returns the text with its rests and late names replaced (placeholders.c), which the caller frees. Returns
 * NULL if it has none. */
char *symbols_completed(void *symbols, const char *bytes, size_t length);
/* Returns a string key of a delta in its canonical form, without packed frames or late names, so that equal
 * texts merge. The result is the key itself, or a string that lasts until the next call for that column. The
 * ring must have been drained since the key was made. */
word symbols_settled_key(word key, unsigned column);
/* Writes the text with each handle expanded. */
void symbols_expand(struct symbols *symbols, FILE *stream, const char *text, size_t length);
/* Returns the text with its handles, rests and late names all replaced. The caller frees it. */
char *symbols_expanded(struct symbols *symbols, const char *text);

/* Copies the known mappings to the kernel. Call it before the session runs a handler as BPF, so that the
 * handler can name addresses of other processes. */
void symbols_share_mappings(struct symbols *symbols);

/* Reads the files that were mapped since the last call, if hits would be lost without their tables, and
 * what processes have logged of their generated code. */
void symbols_read_ahead(struct symbols *symbols);

/* Whether enough has piled up for symbols_collect to be worth its time. */
bool symbols_should_collect(const struct symbols *symbols);
/* Frees what neither the script nor a living process needs. The ranges must cover all the memory in which the
 * script has values. The handlers that were running at the last call must have ended, and the ring must have
 * been drained since. */
void symbols_collect(struct symbols *symbols, const struct heap_range *ranges, size_t count);

/* For -v: how many user stacks were taken, and what kept their frames from having names. */
void symbols_explain(struct symbols *symbols, FILE *stream);
/* Whether the script wants Ruby stacks, but no handler ran in a Ruby interpreter. `symbols` may be NULL. */
bool symbols_found_no_ruby(const struct symbols *symbols);
