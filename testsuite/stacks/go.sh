# shellcheck shell=bash
# on: host
# timeout: 400
# The stacks of the oldest and the newest Go are whole, with inlined functions, also when the program is stripped.
# shellcheck source=testsuite/lib/go.sh
. "$TOP/testsuite/lib/go.sh"
# shellcheck source=testsuite/lib/profiles.sh
. "$TOP/testsuite/lib/profiles.sh"

for go in go newest_go; do
    CGO_ENABLED=0 $go build -o tree -ldflags='-s -w' "$TOP/testsuite/workloads/go-tree.go"

    # Go's own runtime is the judge of names and lines.
    run 0 tapster -o traced -c './tree callers' -e 'probe syscall.getppid { if (pid() == target()) print_ubacktrace_fileline() }'
    assert_empty stderr
    assert_match stdout '^main.inner '
    sed -En '1,/main.showCallers/d; s/^ 0x[0-9a-f]+ : ([a-zA-Z.]+)(_\[i\])?\+[0-9a-fx/]+ at ([^ ]*) .*/\1 \3/p' traced >frames
    assert_file frames <stdout

    run 0 tapster "$TOP/examples/profiling/oncpu.stp" -c './tree 2000'
    clock='main.watch(;time.[^;]*_\[i\])*(;time.Now(_\[i\])?(;time.runtimeNow)?(;time.now(;[_a-z]*clock_gettime)?(;\[vdso\])*)?)?'
    assert_stacks stdout '^tree;.*(main\.(work|spin|watch)|;time\.|truncated|unknown)' \
        "tree;runtime.goexit;runtime.main;main.main;main.work(;main.outer_\\[i\\];main.inner_\\[i\\](;main.spin)?|;$clock)?(;runtime.(asyncPreempt|sig|cgoSig).*)?" 150
done
