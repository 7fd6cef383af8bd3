# shellcheck shell=bash disable=SC2046
# on: host guests
# timeout: 300
# The Python frames of a user stack equal those that the interpreter itself lists, and each series of them comes directly
# after the native frame that runs it.
# shellcheck source=testsuite/lib/interpreters.sh
. "$TOP/testsuite/lib/interpreters.sh"

program=$TOP/testsuite/stacks/frames.py
pythons >commands
while read -r python; do
    echo "with $python"
    run 0 tapster $(libraries_of "$python") -o ours -c "$python $program" -e '
      probe syscall.getppid { if (pid() == target()) printf("%send\n", ustack_trace()) }' </dev/null
    assert_equal 12 "$(grep -c '^end$' stdout)"
    grep -aE '\)$|^end$' ours | assert_file stdout
    # Up to 3.10, each of the 750 frames has several native ones, and the outer of those give way.
    if [[ -s stderr ]]; then
        assert_match stderr '^tapster: warning: 1 backtrace cut short at the greatest depth'
        assert_equal 1 "$(wc -l <stderr)"
        [[ $($python -V) == 'Python 3.'@(9|10).* ]] || fail "a stack was cut"
    fi
    assert_equal '' "$(awk 'last == "_PyEval_EvalFrameDefault" && !/\)$/ { print NR } { last = $0 }' ours)"
    assert_equal '' "$(awk '/^end$/ && last ~ /\)$/ { print NR } { last = $0 }' ours)"
    # sorted() is written in C, and calls the lambda.
    assert_equal '' "$(awk 'last ~ /<lambda>/ && /\)$/ { print NR } { last = $0 }' ours)"
done <commands

# The other ways to take and print a stack. The last is printed after the process has ended.
cat >short.py <<'END'
import posix
def größe():
    posix.getppid()
größe()
END
run 0 tapster -DMAXSTRINGLEN=2048 -c "/usr/bin/python3 -IS $PWD/short.py" -e '
  global kept, native
  probe syscall.getppid {
    if (pid() != target()) next
    print_ubacktrace()
    print_ubacktrace_brief()
    print(sprint_ubacktrace())
    kept = ubacktrace()
    native = ucallers(-1)
  }
  probe end {
    print_ustack(kept)
    for (word = tokenize(kept, " "); word != ""; word = tokenize("", " ")) {
      frame = strtol(word, 16)
      if (usymname(frame) == "größe") printf("named %s in %s of %s\n", usymline(frame), usymfile(frame), umodname(frame))
      else if (usymname(frame) != "<module>") others .= word . " "
    }
    printf("ucallers is native: %d\n", isinstr(others, native))
  }'
assert_empty stderr
grep -aE 'short.py|ucallers' stdout | sed "s/^ 0x5[0-9a-f]\{15\} /NUMBER /; s,$PWD/,," >frames
assert_file frames <<'END'
NUMBER : größe at short.py:3 [python]
NUMBER : <module> at short.py:4 [python]
größe (short.py:3)
<module> (short.py:4)
größe (short.py:3) [python]
<module> (short.py:4) [python]
NUMBER : größe at short.py:3 [python]
NUMBER : <module> at short.py:4 [python]
named 3 in short.py of python
ucallers is native: 1
END

# MAXBACKTRACE counts both kinds of frame.
run 0 tapster -DMAXBACKTRACE=20 -c "/usr/bin/python3 -IS $program" -o ours -e '
  probe syscall.getppid { if (pid() == target()) { print_ubacktrace_brief(); println("end") } }'
assert_equal 21 "$(awk '/^end$/ { if (NR - last - 1 > most) most = NR - last - 1; last = NR } END { print most }' ours)"
assert_match ours '^descend '

[[ $PLACE == host ]] || exit 0 # the rest does not depend on the kernel
# An unknown version or build gives its native frames, and one line that says why.
for case in 'future_python:Python 3\.99 is not supported; tapster knows the structures of Python 3\.9 to 3\.15' \
    'odd_python:this build of Python 3\.12 has other structures than the usual one'; do
    run 0 tapster -c "${case%%:*}" -e 'probe syscall.getppid { if (pid() == target()) print(ustack_trace()) }'
    assert_equal 2 "$(grep -c '^PyEval_EvalCode$' stdout)"
    assert_no_match stdout '\)$|truncated'
    assert_match stderr "^tapster: warning: stacks in /.*/${case%%:*} have only native frames: ${case#*:}\$"
    assert_equal 1 "$(wc -l <stderr)"
done
