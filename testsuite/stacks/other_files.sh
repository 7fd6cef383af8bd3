# shellcheck shell=bash
# on: host
# Go's stacks are whole. Files that are damaged, or that would have the loader run their code, are only read.

cat >leaf.go <<'END'
package main

import "syscall"

//go:noinline
func leaf(done chan int) { done <- syscall.Getppid() }

func main() {
	done := make(chan int)
	go leaf(done)
	<-done
}
END
GOCACHE=$PWD/cache go build leaf.go
script='probe syscall.getppid { if (pid() == target()) println(folded_stack(ustack_trace())) }'
run 0 tapster -e "$script" -c ./leaf
assert_empty stderr
assert_match stdout '^runtime\.goexit\.abi0;main\.main\.func1;main\.leaf;syscall\.'

gcc -shared -fPIC -o auditor.so -x c - <<<'int creat(const char *, int); int la_version(int v) { creat("audited", 0600); return v; }'
gcc -o watched -Wl,--audit="$PWD/auditor.so" -x c - <<<'int main(void) {}'
head -c 1000 watched >short
# The loader does not miss the section headers.
head -c -64 "$(command -v stacks)" >headless
chmod +x headless
run 0 tapster -e "$script" -d ./watched -d ./short -d leaf.go -c './headless deep 1'
assert_match stdout '\[headless\];getppid$'
[[ ! -e audited ]] || fail "a program that was only named ran code"
