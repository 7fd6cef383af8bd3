/* Puts a compiled program into the kernel: its maps, and each piece of its bytecode.
 *
 * Nothing is pinned, so closing the descriptors removes it all. Failures are negative errno values. */
#pragma once

#include "compiler/abi/program.h"

struct maps {
    int fds[MAP_COUNT]; /* by enum map_index; -1 for a map that the program does without */
    char *heap;
    size_t heap_size; /* with HEAP_SLACK */
};

/* Creates the maps, copies the image to the heap, and sets `heap_base` and control.ring_size.
 * `ring_size` is a power of two, of at least a page. A program that needs no kernel gets only a heap.
 * After a failure nothing is left open. */
int maps_open(struct maps *maps, const struct program *program, size_t ring_size);
void maps_close(struct maps *maps);
/* Returns the descriptor of a map for MAP_SEGMENTS. */
int create_segment(size_t pages);

/* What a kind of attachment asks of BPF_PROG_LOAD. Fields that do not apply are 0. */
struct load_request {
    enum bpf_prog_type type;
    enum bpf_attach_type expected_attach_type;
    uint32_t attach_btf_id;
    int attach_btf_object_fd; /* of the module's BTF */
    uint32_t flags;
    unsigned site; /* goes into bytecode.site_patch, if there is one */
};

/* Returns the program's descriptor. */
int load_bytecode(const struct maps *maps, const struct bytecode *bytecode,
                  const struct load_request *request);

/* A program that does nothing, for finding out what the kernel accepts. */
int load_empty_program(const struct load_request *request);

/* A setting of the kernel that makes its verifier refuse sound programs, with the remedy; or NULL. */
const char *load_restriction(void);

enum verifier_detail {
    VERIFIER_TRACE = 1,      /* the path to the instruction that it refused */
    VERIFIER_STATISTICS = 4, /* only its verdict, time, stack depth and count of instructions */
};

/* Loads again, only to return what the verifier says. The caller frees it. NULL if memory ran out. */
char *verifier_log(const struct maps *maps, const struct bytecode *bytecode,
                   const struct load_request *request, enum verifier_detail detail);

/* Runs a BPF_PROG_TYPE_RAW_TRACEPOINT program once, on this thread. The context has 12 words at most, and
 * at least as many as the program reads. `result` may be NULL. */
int run_on_demand(int program_fd, const word *context, size_t context_words, uint32_t *result);
