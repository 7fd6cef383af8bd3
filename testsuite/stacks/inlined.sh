# shellcheck shell=bash
# on: host
# Inlined functions have frames in handles and in print_ubacktrace_fileline(). The other functions print a line for
# each address, as SystemTap's do.

cat >calls.cc <<'END'
#include <unistd.h>
#define INLINED inline __attribute__((always_inline))
volatile int sink;
__attribute__((noinline)) void mark() { sink = getppid(); }
namespace shop {
struct Till { INLINED void ring() { mark(); sink = 1; } };
INLINED void sell() { { Till till; till.ring(); } sink = 2; }
__attribute__((noinline)) void open() { sell(); sink = 3; }
}
int main() { shop::open(); return sink - 3; }
END
cat >stacks.stp <<'END'
probe syscall.getppid {
  if (pid() != target()) next
  println(folded_stack(ustack_trace()))
  print_ubacktrace_fileline()
  println("plain")
  print_ubacktrace()
  print_ubacktrace_brief()
  print_usyms(ubacktrace())
}
END
check() {
    run 0 tapster stacks.stp -c ./calls
    assert_empty stderr
    assert_match stdout ';main;shop::open;shop::sell_\[i\];shop::Till::ring_\[i\];mark;getppid$'
    sed -En "s,^ 0x[0-9a-f]+ : (.*)\\+0x[0-9a-f]+/0x[0-9a-f]+ at $PWD/(\\./)?calls.cc:([0-9]+) \\[$PWD/calls\\]\$,\\1 \\3,p" stdout >lines
    assert_file lines <<END
mark 4
shop::Till::ring_[i] 6
shop::sell_[i] 7
shop::open 8
main 10
END
    sed '1,/^plain$/d' stdout >plain
    assert_no_match plain 'sell|ring'
}
for build in 'g++ -gdwarf-4' 'clang++ -g -no-pie' 'g++ -g -gz'; do
    $build -O2 calls.cc -o calls
    check
done
objcopy --only-keep-debug calls calls.debug
objcopy --strip-all --add-gnu-debuglink=calls.debug calls
check
