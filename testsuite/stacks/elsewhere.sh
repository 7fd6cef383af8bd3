# shellcheck shell=bash
# on: host guests
# Stacks are whole and named from the first hit in files that tapster could not know of beforehand, also when the
# file cannot be opened by its path. Those that are not whole say so, and are counted.

# Runs a command that reads the FIFO, and keeps it until its stack is printed.
cat >hold <<'END'
#!/bin/bash
name=$1
shift
"$@" &
exec 3>fifo
if [ "$name" = deleted ]; then rm deleted; fi
echo >&3
until grep -q "^$name;" stdout; do sleep 0.2; done
exec 3>&-
wait
END
cat >commands <<'END'
stacks load ./late.so
stacks_fixed
stacks_framed deep 2
stacks_bare deep 2
stacks deep 900
stacks deep 1200
./hold deleted ./deleted wait fifo
./hold hidden unshare --mount --pid --fork sh -c \
    'mount -t tmpfs none private && cp "$(command -v stacks)" private/hidden && exec private/hidden wait fifo'
END
chmod +x hold
mkfifo fifo
mkdir private
cp "$(command -v stacks)" deleted
cp "$(command -v stacks_plugin)" late.so

run 0 tapster -v -c 'sh commands' -e 'global traces, stacks
  probe syscall.getppid {
    if (!target_set_pid(pid()) || execname() !~ "^(stacks|deleted|hidden)") next
    traces[ustack_trace() . execname()]++
    if (execname() =~ "^stacks_f") stacks[execname(), ubacktrace()]++
    if (execname() == "stacks" && !loaded++) {
      print_ubacktrace()
      print(sprint_ubacktrace())
      printdln(" ", "innermost", usymname(uaddr()))
    }
  }
  global loaded
  probe timer.ms(200) {
    foreach (trace in traces) println(folded_stack(trace))
    delete traces
  }
  probe end { foreach ([name, stack] in stacks) { println("== ", name); print_ustack(stack) } }'

start='_start;__libc_start_main;[^;]+;main'
sorted="sort_with;qsort_r;([^;]+;)+marking;mark;getppid"
assert_match stdout "^stacks;$start;plugin;operator<<;mark;getppid\$"
assert_match stdout '^ 0x[0-9a-f]+ : operator<<\+0x[0-9a-f/x]+ \[/.*/late\.so\]$'
assert_match stdout '^plugin\+0x[0-9a-f]+ \[late\.so\]$'
assert_match stdout '^innermost getppid$'
assert_match stdout "^stacks_fixed;$start;give_up;finish;mark;getppid\$"
assert_match stdout "^stacks_framed;$start;descend;descend;mark;getppid\$"
assert_match stdout '^stacks_bare;\[truncated\];\[stacks_bare\];getppid$'
assert_match stdout "^deleted;$start;$sorted\$"
assert_match stdout "^hidden;$start;$sorted\$"
assert_equal 900 "$(grep -E "^stacks;$start;descend" stdout | grep -o descend | wc -l)"
assert_equal 998 "$(grep -E '^stacks;\[truncated\];descend' stdout | grep -o descend | wc -l)"

# Two programs at one address are told apart by the rest of their stacks.
frames_of() { sed -n "/^== $1\$/,/^==/s/.* : \([a-z_]*\)+.*\/$1\]/\1/p" stdout | xargs; }
assert_equal 'mark finish give_up main _start' "$(frames_of stacks_fixed)"
assert_equal 'mark descend descend main _start' "$(frames_of stacks_framed)"

assert_match stderr '^tapster: no symbols: /.*/stacks_bare has none$'
assert_no_match stderr 'not read yet'
grep 'warning.*backtrace' stderr | sed 's/;.*//' >losses
assert_file losses <<END
tapster: warning: 1 backtrace cut short at the greatest depth
tapster: warning: 1 backtrace cut short where the caller could not be found
END
