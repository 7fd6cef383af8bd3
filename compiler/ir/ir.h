/* The intermediate representation, which both executors run.
 *
 * A handler is one flat graph of blocks over 64-bit registers and the heap. Strings, arrays and statistics
 * have become loads, stores and routines; errors are edges; and a function that is not inlined is entered
 * by a jump and left by a switch on its return address. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/abi/routine.h"

enum operand_kind {
    OPERAND_NONE,
    OPERAND_CONSTANT,
    OPERAND_REGISTER,
    OPERAND_SLOT,   /* the slot's ref plus `value` */
    OPERAND_BUFFER, /* likewise, from where the handler's buffers start in the slot */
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
    /* Comparisons come in pairs of opposites. */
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
    IR_COMPUTE, /* operation(a, b) */
    IR_LOAD,    /* `size` bytes at a + immediate */
    IR_STORE,   /* b there */
    IR_ROUTINE, /* `immediate`, with the slot and the operands as its arguments */

    /* These are constant during a hit, and share_stable_values evaluates each once. */
    IR_STABLE, /* a ROUTINE_STABLE; if it has a sink, that is emptied first */
    IR_SITE,
    IR_CONTEXT, /* word `immediate` */
    IR_CONTEXT_ADDRESS,
    IR_FUNCTION_ADDRESS, /* of the function that fentry probes */
    IR_FAULTS_TO_PASS,   /* of user memory, before one makes the handler start again */
    IR_KERNEL_STACK,     /* fills `immediate` bytes at a; gives the bytes filled, or less than 0 */

    IR_HOLDS_LOCK,  /* only tells trim_endings */
    IR_REACH_STAGE, /* sets the byte at the constant a, of enum hit_stage `immediate`, if the run is on */

    /* One of these ends each block. */
    IR_JUMP,
    IR_BRANCH, /* to next[0] if operation(a, b), else next[1] */
    IR_READ,   /* `size` bytes at address a by routine `immediate`; to next[0], or to next[1] on a fault */
    IR_DEFER,  /* ends the program; another handler goes on at next[0] */
    IR_EXIT,   /* with the constant a: non-zero if the hit was skipped */
};

enum {
    MAX_OPERANDS = 4
};

struct instruction {
    enum opcode opcode;
    enum operation operation;
    unsigned size;
    unsigned result; /* a register; they count from 1 */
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

    /* From order_blocks. */
    unsigned index, visit;
    block_list predecessors;
    bool is_loop_head;
    /* From find_liveness. */
    register_list live_in;
    /* From divide_regions: 0 for the straight code that a handler starts with, else which piece of its
     * state machine. */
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
    struct block *endings[ENDING_COUNT]; /* by what may be left to do */
    unsigned register_count, visits;
    unsigned region_count;
    unsigned own_region_count;     /* the later regions are for deferred hits */
    unsigned first_deferred_state; /* their states differ from those of all other handlers */
    bool is_metered;               /* its time counts towards STP_OVERLOAD_THRESHOLD */
    word tally;                    /* ref of a struct tally */
    bool adds_deltas;              /* so it needs slot.epoch */
    bool can_restart;              /* it may end with slot.wanted_page set */

    /* The slot: struct slot, a word for each home, then the buffers. */
    unsigned *homes; /* by register: its offset in the slot, for when it is not in a machine register */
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

/* Division by zero gives what BPF gives. */
int64_t evaluate(enum operation operation, int64_t a, int64_t b);
/* The result, if it is known without running the operation; else an operand of no kind. */
struct operand fold(enum operation operation, struct operand a, struct operand b);
bool is_removable(const struct instruction *instruction);

bool has_loop(const struct ir_handler *handler);
/* Whether a hit is sure to take no more than a microsecond or two. */
bool is_cheap(const struct ir_handler *handler);

/* For -p3. */
void print_ir(FILE *stream, const struct ir_handler *handler);
