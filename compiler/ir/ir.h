/* The intermediate representation (IR). The interpreter runs it, and compiler/bpf turns it into BPF.
 *
 * A handler is one flat graph of basic blocks, which work on 64-bit registers and the heap. Strings, arrays
 * and statistics have become loads, stores and calls of routines. A run-time error is an edge of the graph. A
 * function that is not inlined is entered by a jump, and left by a switch on its return address. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/abi/routine.h"

enum operand_kind {
    OPERAND_NONE,
    OPERAND_CONSTANT,
    OPERAND_REGISTER,
    OPERAND_SLOT,   /* the slot's ref plus `value` */
    OPERAND_BUFFER, /* the ref of the handler's buffers in the slot, plus `value` */
};

struct operand {
    enum operand_kind kind;
    int64_t value;
    const char *literal; /* the text, if the constant is the ref of a string that never changes */
};

enum operation {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE_UNSIGNED,
    REMAINDER_UNSIGNED,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    SHIFT_RIGHT_UNSIGNED,
    AND,
    OR,
    XOR,
    /* Comparisons come in pairs of opposites. BELOW and ABOVE are unsigned. */
    EQUAL,
    NOT_EQUAL,
    LESS,
    GREATER_EQUAL,
    GREATER,
    LESS_EQUAL,
    BELOW,
    ABOVE_EQUAL,
    ABOVE,
    BELOW_EQUAL,
};

enum opcode {
    IR_MOVE,
    IR_COMPUTE, /* operation(a, b), where a and b are the first two operands */
    IR_LOAD,    /* loads `size` bytes from the ref a + immediate */
    IR_STORE,   /* stores `size` bytes of b at the ref a + immediate */
    IR_ROUTINE, /* calls routine `immediate` with the slot and the operands */

    /* The values from IR_STABLE to IR_KERNEL_STACK are constant during a hit, so share_stable_values() can
     * evaluate each once. */
    IR_STABLE, /* calls a ROUTINE_STABLE; a sink operand is emptied first */
    IR_SITE,
    IR_CONTEXT, /* word `immediate` of the BPF program's context */
    IR_CONTEXT_ADDRESS,
    IR_FUNCTION_ADDRESS, /* of the function that fentry probes */
    IR_FAULTS_TO_PASS,   /* how many faults in user memory to accept before one restarts the handler */
    IR_KERNEL_STACK,     /* fills `immediate` bytes at a; gives the bytes filled, or less than 0 */

    IR_HOLDS_LOCK,  /* a marker for trim_endings(), which removes it */
    IR_REACH_STAGE, /* records enum hit_stage `immediate` in the byte at ref a, if STATE_RUNNING */

    /* One of these ends each block. */
    IR_JUMP,
    IR_BRANCH, /* to next[0] if operation(a, b), else next[1] */
    IR_READ,   /* reads `size` bytes at address a by routine `immediate`; to next[0], or next[1] on a fault */
    IR_DEFER,  /* ends the program; the owner of the lock resumes the hit at next[0] */
    IR_EXIT,   /* ends the hit; the constant a is non-zero if the hit was skipped */
};

enum {
    MAX_OPERANDS = 4
};

struct instruction {
    enum opcode opcode;
    enum operation operation;
    unsigned size;
    unsigned result; /* a register, or 0 for none */
    int64_t immediate;
    struct operand operands[MAX_OPERANDS];
};

typedef VECTOR(unsigned) register_list;
typedef VECTOR(struct block *) block_list;

struct block {
    VECTOR(struct instruction) instructions;
    struct block *next[2];
    bool is_reached; /* while lowering: an edge leads here */
    bool tests_lock; /* its branch is taken if the handler holds its lock already */

    /* Set by order_blocks(). */
    unsigned index, visit;
    block_list predecessors;
    bool is_loop_head;
    /* Set by find_liveness(). */
    register_list live_in;
    /* Set by divide_regions(). Region 0 is the loop-free code that a handler starts with. Each other region
     * is one BPF function of the handler's state machine (compiler/bpf/flow.c). */
    unsigned region;
};

enum {
    ENDING_SENDS = 1,
    ENDING_UNLOCKS = 2,
    ENDING_COUNT = 4
};

struct ir_handler {
    const struct handler *source;
    block_list blocks; /* in reverse postorder, once ordered */
    struct block *entry;
    struct block *overrun;               /* where the state machine goes when it has run out of steps */
    struct block *endings[ENDING_COUNT]; /* by the ENDING_ bits of what may be left to do */
    unsigned register_count, visits;
    unsigned region_count;
    unsigned own_region_count;     /* the later regions are for deferred hits */
    unsigned first_deferred_state; /* so that no two handlers use the same states */
    bool is_metered;               /* its time counts towards STP_OVERLOAD_THRESHOLD */
    word tally;                    /* ref of a struct tally */
    bool adds_deltas;              /* so it needs slot.epoch */
    bool can_restart;              /* it may end with slot.wanted_page set */

    /* A slot holds a struct slot, then the homes, then the buffers. A "home" is the word that keeps an IR
     * register while it is not in a BPF register. */
    unsigned *homes; /* by register: the offset of its home in the slot */
    size_t buffers_offset, buffers_size;
};

static inline struct operand constant(int64_t value) {
    return (struct operand){.kind = OPERAND_CONSTANT, .value = value};
}

static inline struct operand in_register(unsigned number) {
    return (struct operand){.kind = OPERAND_REGISTER, .value = number};
}

static inline bool is_comparison(enum operation operation) {
    return operation >= EQUAL;
}

static inline bool commutes(enum operation operation) {
    return operation == ADD || operation == MULTIPLY || operation == AND || operation == OR ||
           operation == XOR;
}

static inline enum operation opposite(enum operation comparison) {
    return (enum operation)(EQUAL + ((comparison - EQUAL) ^ 1U));
}

/* Computes an operation. Division by zero gives the same result as in BPF. */
int64_t evaluate(enum operation operation, int64_t a, int64_t b);
/* Returns the result if it is known at compile time, and otherwise an OPERAND_NONE. */
struct operand fold(enum operation operation, struct operand a, struct operand b);
bool is_removable(const struct instruction *instruction);

bool has_loop(const struct ir_handler *handler);
/* Whether a hit is sure to take no more than a microsecond or two. */
bool is_cheap(const struct ir_handler *handler);

/* Whether a hit has no effect in a process that is not in the pid set at the ref `target_set`, given that
 * there is a target. */
bool ignores_outsiders(struct arena *arena, const struct ir_handler *handler, word target_set);

/* Prints the handler, for -p3. */
void print_ir(FILE *stream, const struct ir_handler *handler);
