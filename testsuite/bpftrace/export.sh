# shellcheck shell=bash
# on: host
# --remote and --metrics take a script in bpftrace's language.
# shellcheck disable=SC2016

# shellcheck source=testsuite/lib/sshd.sh
. "$TOP/testsuite/lib/sshd.sh"
trap 'stop_servers; kill $(jobs -p) 2>/dev/null || true' EXIT
start_servers one two

cat >tool.bt <<'END'
begin { printf("%s %d\n", str($1), getopt("depth", 1)); @calls["read"] = count(); @bytes = sum(21); }
END
run 0 tapster --remote one --remote two tool.bt -- word --depth=3
assert_empty stderr
for host in one two; do
    assert_match stdout "^$host: word 3$"
    assert_match stdout "^$host: @calls\[read\]: 1$"
    assert_match stdout "^$host: @bytes: 21$"
done

cat >served.bt <<'END'
begin { @calls["read"] = count(); @calls["read"] = count(); @bytes = sum(21); @depth = 5; @sizes = hist(3); }
interval:s:1000 { }
END
tapster --metrics 0 served.bt >report 2>served &
tracer=$!
wait_for grep -qs serving served
curl --noproxy '*' -sS "$(sed -n 's/^tapster: serving //p' served)" >stdout
promtool check metrics <stdout 2>lint || assert_no_match lint 'error'
assert_match stdout '^tapster_calls\{key1="read"\} 2$'
assert_match stdout '^tapster_bytes 21$'
assert_match stdout '^tapster_depth 5$'
assert_match stdout '^tapster_sizes_bucket\{le="3"\} 1$'
kill $tracer
wait $tracer
assert_match report '^@calls\[read\]: 2$'
