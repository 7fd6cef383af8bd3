/* Passes and returns values of the shapes that calling conventions treat differently.
 *
 * cflags: -O2
 */
#define OPAQUE static __attribute__((noipa))

struct floats {
    double x, y, z;
};

struct mixed {
    double weight;
    long count;
};

struct large {
    long first, second, third;
};

struct pair {
    long low, high;
};

OPAQUE long after_floats(struct floats point, struct mixed load, long last) {
    return (long)point.z + load.count + last;
}

OPAQUE struct large turn(struct large value, long added) {
    return (struct large){value.third + added, value.second, value.first};
}

/* The pair finds too few registers left. */
OPAQUE long crowded(long a, long b, long c, long d, long e, long f, long g, struct pair pair,
                    struct large large, int last) {
    return a + b + c + d + e + f + g + pair.high + large.third + last;
}

int main(void) {
    after_floats((struct floats){1, 2, 3}, (struct mixed){0.5, 4}, 5);
    struct large turned = turn((struct large){1, 2, 3}, 10);
    return crowded(1, 2, 3, 4, 5, 6, 7, (struct pair){8, 9}, turned, -1) != 37;
}
