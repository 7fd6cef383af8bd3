/* A library for `stacks load`, with names that need care, and with DWARF.
 *
 * cflags: -shared -fPIC -O2 -fomit-frame-pointer -fno-optimize-sibling-calls
 */
void plugin(void (*mark)(void));
static void shift(void (*mark)(void)) __asm__("_ZlsRSoRK5Point");

static __attribute__((noipa)) void shift(void (*mark)(void)) {
    mark();
}

void plugin(void (*mark)(void)) {
    shift(mark);
}
