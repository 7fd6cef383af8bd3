# shellcheck shell=bash disable=SC2154 # start_tracing sets $tracer
# A server in a container keeps its stacks after a chmod has copied its program to the upper layer of overlayfs, but
# never gets the names of other contents.

modprobe overlay
mkdir layers merged
mount -t tmpfs none layers
mkdir layers/{lower,upper,work}
for name in same other later; do cp "$(command -v stacks)" "layers/lower/$name"; done
mount -t overlay none -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work merged
trap 'umount -l merged layers' EXIT

# trace_after PROGRAM COMMAND...: the command runs between the start of the program and that of tapster.
trace_after() {
    local server
    mkfifo "$1"
    "merged/$1" wait "$1" &
    server=$!
    exec 3>"$1"
    "${@:2}"
    start_tracing -x "$server" -e 'probe syscall.getppid { if (pid() == target()) println(folded_stack(ustack_trace())) }' 3>&-
    echo >&3
    wait_for grep -q getppid stdout
    kill -TERM "$tracer"
    wait "$tracer"
    exec 3>&-
    wait "$server"
}

trace_after same chmod 700 merged/same
[[ -e layers/upper/same ]] || fail 'the file was not copied'
assert_match stdout '^_start;__libc_start_main;[^;]+;main;sort_with;qsort_r;([^;]+;)+marking;mark;getppid$'
assert_no_match stderr warning

replace_contents() { chmod 700 "merged/$1" && cat "$(command -v stacks_fixed)" >"layers/upper/$1"; }
trace_after other replace_contents other
assert_match stdout '^\[truncated\];.*\[other\];getppid$'
assert_no_match stdout ';(main|finish|give_up|mark);'
assert_match stderr 'warning: 1 backtrace cut short'

# Once another process leads to the original, the server's stacks are whole. One CPU keeps its handlers in one slot.
has_stacks() { (($(wc -l <stdout) == $1)); }
mkfifo later
taskset -c 0 merged/later wait later &
exec 3>later
replace_contents later
start_tracing -e 'probe syscall.getppid { if (execname() == "later") println(folded_stack(ustack_trace())) }'
for count in 1 2; do
    echo >&3
    wait_for has_stacks "$count"
done
mkfifo original
layers/lower/later wait original 3>&- &
exec 4>original
echo >&4
wait_for has_stacks 3
echo >&3
wait_for has_stacks 4
stop_tracing 'backtraces cut short'
exec 3>&- 4>&-
wait
tail -n 1 stdout >last
assert_match last '^_start;__libc_start_main;[^;]+;main;sort_with;qsort_r;([^;]+;)+marking;mark;getppid$'
