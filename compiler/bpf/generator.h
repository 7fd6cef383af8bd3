/* Declarations that the files that turn IR into BPF share.
 *
 * Each IR register has a "home", which is a word in the slot, and r0 to r8 are a cache of those homes. A
 * handler claims its slot only once it needs one, so a filter costs no more than its own test. From then on,
 * r9 points to the slot. */
#pragma once

#include "compiler/bpf/assembler.h"
#include "compiler/ir/ir.h"
#include "compiler/plan/plan.h"

enum {
    FIRST_SAVED_REGISTER = BPF_REG_6, /* calls preserve this register and the higher ones */
    CACHE_REGISTERS = BPF_REG_9,
    SLOT_POINTER = BPF_REG_9,
    NO_REGISTER = -1,
    MOST_STEPS = 1 << 23, /* bpf_loop's limit */
};

/* Offsets from r10. A frame of 32 bytes is the smallest that the verifier counts. */
enum {
    STACK_SLOT_REF = -8,
    STACK_CONTEXT = -16,
    STACK_READ_BUFFER = -24,
    STACK_SITE = -32,
    STACK_ATTEMPT = STACK_SITE, /* free in a uprobe, whose site comes from its cookie */
};

struct holding {
    unsigned number; /* of the IR's register, or 0 */
    bool is_pointer; /* it holds the heap address for that register's ref */
    bool is_dirty;   /* its home is out of date */
};

struct machine {
    struct holding registers[CACHE_REGISTERS];
    bool has_slot;
    bool saw_running; /* control.state has been tested on this path */
    /* The number of different states in which the verifier may reach this point, given what it tracks about
     * the BPF registers. The verifier does not track the homes, so emptying the cache resets this to 1 and
     * keeps its work linear. */
    unsigned variety;
};

struct generator {
    struct assembler code;
    struct plan *plan;
    const struct ir_handler *ir;
    enum site_source site_source;
    word heap_end; /* so far */
    bool is_step;  /* this function is a step of the state machine */

    const struct block *block;
    size_t at; /* the index of the current instruction */
    struct machine machine;
    unsigned pinned; /* bit n: the current instruction uses rn */

    unsigned no_slot, not_running, slot_not_running; /* labels of early returns; 0 until one is needed */
    unsigned page_in;                                /* a label, or 0 until it is needed */
    unsigned has_deferred[2], was_timed[2];          /* such labels too, by whether the hit was skipped */
    size_t runner; /* the function that steps through deferred hits, or 0 if there can be none */
    int site_patch;
    unsigned direct_loads;
};

/* registers.c. A BPF register that these functions return is pinned: nothing else takes it during the current
 * IR instruction. */
bool is_live_in(const struct block *block, unsigned number);
/* Whether an instruction from `from` on, or a later block, reads the register's present value. */
bool is_needed(const struct generator *generator, unsigned number, size_t from);
void forget_unneeded(struct generator *generator, size_t from);
int holder_of(const struct machine *machine, unsigned number);
int take_temporary(struct generator *generator);
int take_for_result(struct generator *generator, unsigned number);
void define(struct generator *generator, unsigned number, int holder);
void load_operand(struct generator *generator, int destination, struct operand operand);
int fetch(struct generator *generator, struct operand operand);
/* Returns a BPF register that holds the operand, and that may be overwritten with the IR register
 * `result`. */
int fetch_for_update(struct generator *generator, struct operand operand, unsigned result);
/* Returns a BPF register for a load or store at the ref base + *offset. It sets `*offset` to the offset from
 * that register. */
int fetch_pointer(struct generator *generator, struct operand base, int64_t *offset);
/* Loads the arguments into r1 and up, skipping any OPERAND_NONE, and saves the values that later instructions
 * need. */
void prepare_call(struct generator *generator, const struct operand *arguments, size_t count);
void save_from_call(struct generator *generator);
/* Moves values between BPF registers and homes until the cache matches `wanted`. If the handler has no slot
 * yet, `wanted` must hold every live value. */
void rearrange(struct generator *generator, const struct machine *wanted);

/* slot.c */
void claim_slot(struct generator *generator);
void return_unless_running(struct generator *generator);
/* Frees the slot, in such a way that the handler's earlier writes are visible first. It may change r0. */
void put_slot_release(struct assembler *code);
/* Turns preemption on again, if claim_slot() turned it off. It changes r0 to r5. */
void allow_preemption(struct generator *generator);
void point_to_slot(struct assembler *code, int ref);
void put_release(struct generator *generator, bool is_skipped);
/* Ends the program, and leaves the slot to the handler that this one has interrupted. */
void put_deferral(struct generator *generator);
/* Has bpf_loop call the function with a pointer to the slot's ref. */
void put_loop(struct assembler *code, size_t stepper);
void put_early_returns(struct generator *generator);

/* paging.c */
void put_attempts(struct assembler *code, size_t handler);
void put_attempt_start(struct assembler *code);
void put_faults_to_pass(struct assembler *code, int holder);
/* Frees the slot and pages in the wanted address. r2 must hold slot.wanted_page. */
void put_page_in(struct generator *generator);

/* select.c */
enum {
    MOST_VARIETY = 8
};
extern const struct machine empty_machine;
bool is_call(const struct instruction *instruction);
/* Claims the slot if the current instruction needs it. */
void begin_instruction(struct generator *generator);
/* Generates any instruction but the last of a block. */
void select_instruction(struct generator *generator, const struct instruction *instruction);
/* Returns a branch instruction, whose distance is left for put_jump(). */
struct bpf_insn select_comparison(struct generator *generator, enum operation comparison, struct operand a,
                                  struct operand b);
/* Returns the register that has the result. */
int select_kernel_stack(struct generator *generator, const struct instruction *capture);
/* Generates an IR_READ, and returns a branch that is taken on a fault. On the other path, take_read_result()
 * must follow. */
struct bpf_insn select_read(struct generator *generator, const struct instruction *read);
void take_read_result(struct generator *generator, const struct instruction *read);
