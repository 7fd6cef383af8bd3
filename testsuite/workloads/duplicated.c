/* Has code that GCC duplicates. Prints how often the inlined functions and the marked lines ran.
 *
 * cflags: -O2 -funroll-loops -ftracer
 */
#include <stdio.h>

static volatile int sink, after_branch_runs, in_loop_runs, generated_runs, line_runs, macro_runs;

/* The statements of a macro all have the same line and column, as duplicates do. */
#define COUNT_AND_BRANCH(runs, value) \
    do {                              \
        (runs)++;                     \
        if ((value) % 3 == 0)         \
            record(value);            \
        sink++;                       \
    } while (0)

#define DEFINE_GENERATED(name)                                          \
    __attribute__((always_inline)) static inline void name(int value) { \
        COUNT_AND_BRANCH(generated_runs, value);                        \
    }

__attribute__((noipa)) static int record(int value) {
    return sink += value;
}

DEFINE_GENERATED(generated)

__attribute__((always_inline)) static inline void after_branch(int value) {
    after_branch_runs++;
    record(value);
}

__attribute__((always_inline)) static inline void in_loop(int value) {
    in_loop_runs++;
    sink += value;
}

__attribute__((noipa)) static int branches(int value) {
    if (value % 2)
        record(1);
    after_branch(value);
    line_runs++; /* line */
    if (value % 2)
        record(4);
    return record(2);
}

__attribute__((noipa)) static int uses_macros(int value) {
    if (value % 2)
        record(1);
    COUNT_AND_BRANCH(macro_runs, value); /* macro */
    if (value % 5)
        record(2);
    generated(value);
    return record(3);
}

__attribute__((noipa)) static void loops(int count) {
    for (int i = 0; i < count; i++)
        in_loop(i);
}

int main(void) {
    for (int i = 0; i < 30; i++) {
        branches(i);
        uses_macros(i);
        loops(i);
    }
    printf("%d %d %d %d %d\n", after_branch_runs, in_loop_runs, generated_runs, line_runs, macro_runs);
    return 0;
}
