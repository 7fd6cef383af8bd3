/* Calls functions that the compiler splits, clones and renames. Prints for each the number of calls and the
 * sum of their `amount`. No call ends within an inlined head.
 *
 * cflags: -O2 -Wno-missing-prototypes
 */
#include <stdio.h>

#define OPAQUE __attribute__((noipa))

struct tally {
    long calls, amounts;
};

static struct tally jumping, calling, cloned, renamed, branching, looping;
volatile long sink;
volatile int is_closed;

OPAQUE static void work(long value) {
    sink += value;
}

OPAQUE static long echo(long value) {
    return value;
}

#define WORK(value)                                                                                        \
    (work(value), work((value) + 1), work((value)*3), work((value)*5), work((value)*7), work((value) ^ 9), \
     work((value) + sink))

/* The head jumps to the part, which takes `amount` in another register. */
long jumps(int closed, long amount) {
    if (__builtin_expect(closed, 1))
        return -1;
    WORK(amount);
    WORK(amount + sink);
    return echo(amount) ^ echo(0);
}

/* The head calls the part, which returns nothing. */
int calls(int closed, long amount) {
    if (!closed) {
        WORK(amount);
        WORK(amount + sink);
    }
    return 7;
}

struct node {
    struct node *left, *right;
};

/* The part calls itself. */
void recurses(struct node *node) {
    if (!node)
        return;
    WORK((long)node);
    recurses(node->left);
    WORK((long)node + sink);
    recurses(node->right);
    work(0);
}

/* Only the part is left. */
static void loses_head(int closed, long amount) {
    if (closed)
        return;
    WORK(amount);
    WORK(amount - sink);
}

/* The compiler folds their parts into one. */
#define TWIN(name)                       \
    void name(int closed, long amount) { \
        if (!closed) {                   \
            WORK(amount);                \
            WORK(amount *sink);          \
        }                                \
    }
TWIN(first_twin)
TWIN(second_twin)

__attribute__((noinline)) static void loses_parameter(long factor, long amount) {
    work(factor * amount);
}

/* As link-time optimization names statics. */
static void first_namesake(long amount) __asm__("namesake.llvm.123");
static void second_namesake(long amount) __asm__("namesake.lto_priv.0");

OPAQUE static void first_namesake(long amount) {
    sink += amount;
}

OPAQUE static void second_namesake(long amount) {
    sink -= amount;
}

/* A head that hands over by a conditional jump, and a part whose loop starts at its first instruction. */
void branches(long turns);
void branches_part(long turns) __asm__("branches.part.0");
/* So does that of a whole function. */
void loops(long turns);

#define FUNCTION(name, code) \
    __asm__(".text; .type " name ", @function; " name ": " code "; .size " name ", . - " name)
#ifdef __x86_64__
FUNCTION("branches", "test %rdi, %rdi; jg branches.part.0; ret");
FUNCTION("branches.part.0", "sub $1, %rdi; jne branches.part.0; ret");
FUNCTION("loops", "sub $1, %rdi; jg loops; ret");
#else
/* These have each kind of conditional jump. */
FUNCTION("branches", "cmp x0, 0; b.gt branches.part.0; ret");
FUNCTION("branches.part.0", "sub x0, x0, 1; cbnz x0, branches.part.0; ret");
FUNCTION("loops", "sub x0, x0, 1; sub x1, x0, 1; tbz x1, 63, loops; ret");
#endif

/* It inlines the head and jumps to the part, which so finds the stack as after a call of the head. */
OPAQUE static long wraps(int closed, long amount) {
    return jumps(closed, amount);
}

OPAQUE static long through(long (*function)(int, long), int closed, long amount) {
    return function(closed, amount) + 1;
}

static long count(struct tally *tally, long amount) {
    tally->calls++;
    tally->amounts += amount;
    return amount;
}

OPAQUE static void run_round(long round) {
    int (*volatile whole)(int, long) = calls;
    through(jumps, 1, count(&jumping, round));
    through(wraps, 0, count(&jumping, round + 100));
    through(jumps, 0, count(&jumping, round + 200));
    sink += jumps(is_closed, count(&jumping, round + 300));

    whole(1, count(&calling, round));
    whole(0, count(&calling, round + 100));
    sink += calls(is_closed, count(&calling, round + 200));

    loses_head(is_closed, round);
    loses_head(is_closed, round + 1);
    first_twin(is_closed, round);
    second_twin(is_closed, round);
    loses_parameter(3, count(&cloned, round));
    first_namesake(count(&renamed, round));
    second_namesake(count(&renamed, round + 100));

    branches(count(&branching, 0));
    branches_part(count(&branching, 3));
    branches(count(&branching, 2));
    loops(count(&looping, round));
}

int main(void) {
    for (long round = 1; round <= 5; round++)
        run_round(round);
    struct node leaves[2] = {0}, root = {&leaves[0], &leaves[1]};
    void (*volatile walk)(struct node *) = recurses;
    walk(&root);
    printf("jumps %ld %ld\n", jumping.calls, jumping.amounts);
    printf("calls %ld %ld\n", calling.calls, calling.amounts);
    printf("loses_parameter %ld %ld\n", cloned.calls, cloned.amounts);
    printf("namesake %ld %ld\n", renamed.calls, renamed.amounts);
    printf("branches %ld %ld\n", branching.calls, branching.amounts);
    printf("loops %ld %ld\n", looping.calls, looping.amounts);
    return 0;
}
