# shellcheck shell=bash disable=SC2016
# on: host
# Functions with as many parameters share a handler for $$parms and $$return, and each keeps its names and widths.

cat >widths.c <<'END'
#define TAKES(name, first, second) \
    __attribute__((noipa)) first take_##name(first name, second other) { return name + other; }
TAKES(tiny, signed char, unsigned char)
TAKES(half, unsigned short, short)
TAKES(whole, int, unsigned)
TAKES(wide, unsigned long, long)
TAKES(text, char *, _Bool)
int main(void) {
    take_tiny(-2, 255), take_half(65535, -3), take_whole(-4, -1), take_wide(1ul << 63, -5), take_text((char *)16, 1);
}
END
gcc -g -O2 -o widths widths.c
script='probe process.function("take_*") { print($$parms, " ") } probe process.function("take_*").return { println($$return) }'
run 0 tapster -c ./widths -e "$script"
assert_file stdout <<'END'
tiny=0xfffffffffffffffe other=0xff return=0xfffffffffffffffd
half=0xffff other=0xfffffffffffffffd return=0xfffc
whole=0xfffffffffffffffc other=0xffffffff return=0xfffffffffffffffb
wide=0x8000000000000000 other=0xfffffffffffffffb return=0x7ffffffffffffffb
text=0x10 other=0x1 return=0x11
END
run 0 tapster -p2 -c ./widths -e "$script"
assert_equal 2 "$(grep -cE '^ *print(ln)?\(' stdout)"
