# shellcheck shell=bash
# on: host
# A stack ends at the program's entry point, even if no unwind rule says so.

run 0 tapster -c bare_start -e 'probe syscall.getppid { if (pid() == target()) print(ustack_trace()) }'
assert_file stdout <<<$'getppid\n_start'
assert_empty stderr
