# shellcheck shell=bash disable=SC2016
# on: host
# The mistakes that newcomers make get their remedy, in messages that quote nothing but the user's own text.
own_text_only() { assert_no_match stderr "'__|<built-in>|<generated>|<tapset>"; }

while read -r line; do
    [[ $line != '#'* ]] || continue
    script=${line% => *}
    [[ $script == *probe* ]] || script="probe begin { $script }"
    tapster -p3 -e "$script" >/dev/null 2>stderr || true
    assert_match stderr "${line##* => }"
    own_text_only
done <"$TOP/testsuite/shell/newcomers.txt"

run 0 tapster -p2 - <<<$'#define LIMIT 5\nprobe begin { println(LIMIT) }'
assert_match stderr '# starts a comment; write @define LIMIT'

# What is right gets no such warning.
run 0 tapster -p2 -e '@define ALL %( 2 %) probe syscall.openat {
    if (filename_unquoted == "/etc/passwd" || filename == "\"/etc/hosts\"") println(1)
    if (id = pid()) println(id)
    if ((flags & 3) == 1 || flags & (mode == 1) || (flags < 1) < mode) println("100% ", 1)
    if (pid() == 1 || @ALL || pid() == 2 || $1); else println(2)
    if (execname() == "kworker/0:1" || execname() == "systemd-journal" || execname() =~ "a\\\\d\\.") println(3) }' 5
assert_empty stderr

# refused PATTERN ARGUMENT...
refused() {
    run 1 tapster "${@:2}"
    assert_match stderr "$1"
    own_text_only
}

refused 'to trace a running process, write -x 1234' -p 1234 -e 'probe begin { }'
refused 'to trace a running process, write -x PID' --pid 1234 -e 'probe begin { }'
refused '-T SECONDS stops the run' --duration=5 -e 'probe begin { }'
refused 'target_set_pid' -f -e 'probe begin { }'
refused "that is strace's -e" -e trace=open
refused 'put -e before it' 'probe begin { }'
refused 'write --example iotop' iotop
refused 'a command to trace follows -c' ls
refused 'is a program, not a script' /usr/bin/env
refused "goes in quotes, as in -c 'ls -l'" -e 'probe begin { }' -c ls -l
refused "try 'syscall\.\*unlink\*'" -l '*unlink*'
refused 'without the word probe' -l 'probe syscall.read'
refused 'this looks like bpftrace' -l 'kprobe:*'
assert_match stderr '^ +1 \| kprobe:\*$'
assert_no_match stderr 'needs its family'
run 0 tapster -e 'probe begin { }' -c true 1
assert_match stderr "goes in quotes, as in -c 'true 1'"
run 0 tapster -e 'probe begin { println($1) }' -c true 1
assert_no_match stderr 'goes in quotes'

refused 'an address of a process; read it with .*user_string' -c true \
    -e 'probe syscall.openat { if (pid() == target()) println(kernel_string($filename)) }'
refused 'an address of the kernel; read it with .*kernel_string' -c true \
    -e 'probe syscall.openat { if (pid() == target()) println(user_string(task_current()->comm)) }'

for example in function-times line-times variable-watch; do
    refused "^note: usage: tapster --example $example [^ ]" --example $example
done

# An error within the library is shown where the script uses it, and -vv adds the library's own line.
cat >macro.stp <<'END'
probe begin {
  println(@offsetof("task_struct", none))
}
END
refused '^macro.stp:2:11: error: struct task_struct has no member' -p3 macro.stp
refused "^<input>:1:26: error: 'fd' is a long" -p3 -e 'probe syscall.read { x = fd . "a"; println(x) }'
refused "^<input>:1:18: error: 'name' is a string" -p3 -e 'probe vfs.read { name = 1; println(name) }'
setting=(-p3 -G syscall_string_trunc=many -e 'probe syscall.read { println(argstr) }')
refused "^<input>:1:7: error: -G gives 'syscall_string_trunc' the value 'many'" "${setting[@]}"
run 1 tapster -vv "${setting[@]}"
assert_match stderr '^<tapset>/.*: note: in the library, here'

# As in SystemTap, this pathname is an address, unlike that of unlink.
refused 'reads the text at a char' -p3 -e 'probe syscall.unlinkat { printf("%s\n", pathname) }'

# The advice holds.
run 0 tapster -e 'probe oneshot { println(&@cast(0, "list_head")[1]) }'
assert_file stdout <<<16
run 0 tapster -p2 -c true -e 'probe process.library("libc.so*").function("fopen") { println(1) }'
run 0 tapster -l 'perf.**'
assert_match stdout '^perf.sw.cpu_clock$'
# Every function that a remedy names exists.
tapster --dump-functions | sed 's/[: ].*//' >functions
grep -o '[a-z_][a-z0-9_]*()' "$TOP/compiler/sema/remedies.c" | tr -d '()' | sort -u | while read -r name; do
    [[ $name == *print* || $name == s ]] || assert_match functions "^$name\$"
done
