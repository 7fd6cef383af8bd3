# shellcheck shell=bash
# on: host guests
# timeout: 300
# Files that nothing refers to any more are closed and their numbers used again, so more programs than there are
# numbers get named stacks. What the script has stored keeps its names, though its process and its file are gone.

batches=8
[[ $PLACE != host ]] || batches=100

cat >commands <<'END'
tracer=$1 batches=$2 program=$(command -v "$3")
await_stacks() { until [ "$(grep -c ';getppid$' stdout)" = "$1" ]; do sleep 0.02; done; }
for name in as_key as_handle as_number forgotten; do
    cp "$program" $name
    # A lone address has no name if another process has another file there, so that one gets a layout of its own.
    if [ $name = as_number ]; then setarch -RL ./$name deep 1; else ./$name deep 1; fi
done
await_stacks 4
rm as_key as_handle as_number forgotten
for batch in $(seq "$batches"); do
    names=$(seq -f "copy.$batch.%g" 50)
    tee $names <"$program" >/dev/null
    chmod +x $names
    for name in $names; do ./$name deep 2; done
    await_stacks $((4 + 50 * batch))
    [ $((batch % 2)) = 0 ] || rm $names
done
ls -l "/proc/$tracer/fd" >descriptors
END

run 0 tapster -c "exec sh commands \$PPID $batches stacks" -e 'global keys, handle, number
  probe syscall.getppid {
    if (!target_set_pid(pid()) || execname() !~ "^(as_|forgotten|copy)") next
    println(folded_stack(ustack_trace()))
    if (execname() == "as_key") keys[ubacktrace()]++
    if (execname() == "as_handle") handle = ustack_trace()
  }
  probe syscall.exit_group { if (target_set_pid(pid()) && execname() == "as_number") number = strtol(substr(ubacktrace(), 0, 14), 16) }
  probe end {
    foreach (stack in keys) print_ustack(stack)
    printf("handle: %s.\nnumber: %s\n", folded_stack(handle), usymname(number))
  }'
assert_empty stderr
start='_start;__libc_start_main;[^;]+;main'
assert_equal $((50 * batches)) "$(grep -cE "^$start;descend;descend;mark;getppid\$" stdout)"
assert_equal 'mark descend main _start' "$(sed -n 's/.* : \([a-z_]*\)+.*\/as_key\]/\1/p' stdout | xargs)"
assert_match stdout "^handle: $start;descend;mark;getppid\\.\$"
assert_match stdout '^number: _[eE]xit$'

assert_match descriptors 'as_key \(deleted\)'
assert_no_match descriptors forgotten
assert_between 50 450 "$(grep -c copy descriptors)"

# Programs that are not position-independent all have the same addresses, which must not keep each other's files.
[[ $PLACE == host ]] || exit 0
rm copy.*
run 0 tapster -c "exec sh commands \$PPID 20 stacks_fixed" -e 'global callers
  probe syscall.getppid {
    if (!target_set_pid(pid()) || execname() !~ "^(as_|forgotten|copy)") next
    println(folded_stack(ustack_trace()))
    callers[usymname(ustack(1))]++
  }
  probe end { foreach (name in callers) printdln(" ", "called from", name, callers[name]) }'
assert_empty stderr
assert_equal 'called from mark 1004' "$(grep called stdout)"
assert_between 50 450 "$(grep -c copy descriptors)"
