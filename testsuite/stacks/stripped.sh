# shellcheck shell=bash
# on: host
# Frames and probes go by names from .gnu_debugdata, and by Rust's in either of its manglings.
cat >program.c <<'END'
#include <unistd.h>
static int newer(void) __asm__("_RNvMNtCs4fqI2P2rA04_4shop4tillNtB2_4Till3add");
static int older(void) __asm__("_ZN4shop4till4open17h0123456789abcdefE");
static int newer(void) { return getppid() > 0; }
static int older(void) { return newer() + 1; }
static int hidden(void) { return older() + 1; }
int main(void) { return hidden() != 3; }
END
gcc -o whole program.c
objcopy --only-keep-debug whole symbols
xz symbols
objcopy --strip-all --add-section .gnu_debugdata=symbols.xz whole embedded

for program in whole embedded; do
    run 0 tapster -c ./$program -e '
        probe process.function("<shop::till::Till>::add") { for (i = 0; i < 4; i++) println(usymname(ustack(i))) }
        probe process.function("hidden").return, process.function("till::open").return { println(returnval()) }'
    assert_empty stderr
    assert_file stdout <<END
<shop::till::Till>::add
shop::till::open
hidden
main
2
3
END
done

# A damaged section gives no names.
head -c 200 symbols.xz >damaged.xz
objcopy --strip-all --add-section .gnu_debugdata=damaged.xz whole damaged
run 0 tapster -c ./damaged -e 'probe syscall.getppid { if (pid() == target()) println(usymname(ustack(1))) }'
assert_match stdout '^0x[0-9a-f]+$'
