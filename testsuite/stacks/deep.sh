# shellcheck shell=bash
# on: host guests
# With no option, a stack that is far longer than a string comes out whole: printed, tokenized, and as a key.

cat >user.stp <<'END'
global counts, stored
function show_tokens(stack) {
  for (token = tokenize(stack, " "); token != ""; token = tokenize("", " ")) println(" : ", usymname(strtol(token, 16)), "+")
}
probe syscall.getppid {
  if (pid() != target()) next
  println("== printed"); print_ubacktrace()
  println("== listed"); print_ustack(ubacktrace())
  println("== tokens"); show_tokens(ubacktrace())
  println("== text\n", ubacktrace())
  counts[ubacktrace()]++
  stack = ubacktrace()
  counts[stack]++
  stored[stack] = 1
}
probe end {
  foreach (stack in counts) {
    printf("== count\n%d %d\n", counts[stack], stack in stored)
    println("== key"); print_ustack(stack)
    println("== key text\n", stack)
    println("== key tokens"); show_tokens(stack)
  }
}
END
section() { sed -n "/^== $1\$/,/^==/{/^==/!p}" stdout; }
names_in() { section "$1" | sed 's/.* : //; s/+.*//' | grep -v libc | uniq -c | xargs; }

# The first is short enough to travel packed.
for depth in 45 100; do
    run 0 tapster user.stp -c "stacks deep $depth"
    assert_empty stderr
    for form in printed listed tokens key 'key tokens'; do
        assert_match <(names_in "$form") "^1 getppid 1 mark $depth descend 1 main .*1 _start\$"
    done
    assert_equal '2 1' "$(section count)"
    assert_equal "$(section printed | awk '{ printf "%s ", $1 }')" "$(section text)"
    assert_equal "$(section text)" "$(section 'key text')"
done

run 0 tapster user.stp --executor=bpf -c 'stacks deep 100'
assert_equal "$(section printed)" "$(section key)"

# In the kernel, tokenize() has only the frames of the latest stack, so those of an older one end in a mark.
run 0 tapster -c 'stacks deep 100' -e 'global saved
  probe syscall.getppid { if (pid() == target()) saved = ubacktrace() }
  probe syscall.exit_group {
    if (pid() != target() || ubacktrace() == saved) next
    for (token = tokenize(saved, " "); token != ""; token = tokenize("", " ")) println(usymname(strtol(token, 16)))
  }'
assert_match <(uniq stdout | xargs) '^getppid mark descend \[truncated\]$'
assert_file stderr <<<'tapster: warning: 1 string cut short; raise -D MAXSTRINGLEN'

[[ $PLACE != host ]] || exit 0
# Refusing a connection over loopback takes a system call, the way out, a soft interrupt and the way in.
cat >kernel.stp <<'END'
global counts, seen
probe kernel.function("tcp_v4_send_reset") {
  if (tid() != target() || seen++) next
  println("== printed"); print_backtrace()
  counts[backtrace()]++
}
probe end {
  foreach (stack in counts) {
    println("== key"); print_stack(stack)
    println("== tokens")
    for (token = tokenize(stack, " "); token != ""; token = tokenize("", " ")) println(token)
  }
}
END
# Now and then the kernel leaves the soft interrupt to ksoftirqd.
echo 'until [[ -s stdout ]]; do true 2>/dev/null </dev/tcp/127.0.0.1/1; sleep 0.1; done' >connect
run 0 tapster kernel.stp -D MAXSTRINGLEN=256 -c 'bash connect'
assert_empty stderr
assert_between 21 127 "$(section printed | wc -l)"
assert_match <(section printed | tail -n 1) 'entry_SYSCALL_64|el0t_64_sync'
assert_equal "$(section printed)" "$(section key)"
assert_equal "$(section printed | awk '{ print $1 }')" "$(section tokens)"
