# shellcheck shell=bash
# execsnoop.stp prints each program that starts, with its parent and arguments, and the attempts that fail.

cat >script <<'END'
/bin/true one "two three"
/bin/echo $$
./missing four 2>/dev/null || :
END
run 0 tapster "$TOP/examples/process/execsnoop.stp" -G failed=1 -o report -c '/bin/sh script'
assert_empty stderr
sed -E -n "s/^ *[0-9]+ +$(<stdout) +0 //p" report >children
assert_file children <<END
ok       "/bin/true" /bin/true one two three
ok       "/bin/echo" /bin/echo $(<stdout)
ENOENT   "./missing" ["./missing", "four"]
END
