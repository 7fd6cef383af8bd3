/* Reaches one function by several paths, each with an argument of its own.
 *
 * cflags: -O2
 */
static volatile int total;

__attribute__((noipa)) static int leaf(int amount) {
    total += amount;
    return amount;
}

__attribute__((always_inline)) static inline int folded(int amount) {
    return leaf(amount) + total;
}

__attribute__((noipa)) static int middle(int amount) {
    return leaf(amount) + 1;
}

__attribute__((noipa)) static int last(int amount) {
    return total + amount;
}

__attribute__((noipa)) static int top(int again) {
    leaf(1);
    middle(2);
    if (again) {
        int saved = total;
        leaf(3);
        total = saved;
    }
    folded(4);
    return last(5);
}

int main(void) {
    leaf(10);
    middle(20);
    top(1);
    return 0;
}
