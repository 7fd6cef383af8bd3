# shellcheck shell=bash
# on: host
# timeout: 900
# The unit, language and error tests pass under the sanitizers, and so do the inputs that each fuzzer starts from.
# Even with a seed, a fuzzer's own inputs differ from run to run, so looking for new ones is left to testsuite/fuzz/run.
make -s -C "$TOP" -j"$(nproc)" sanitized >/dev/null

TAPSTER_BUILD=$TOP/generated/sanitized run 0 "$TOP/testsuite/run" -n unit/ language/ errors/
assert_match stdout '^[1-9][0-9]+ passed, 0 failed$'

for target in syntax compiler bpftrace-syntax bpftrace format regex mark; do
    run 0 "$TOP/testsuite/fuzz/run" $target -runs=0 -timeout=120
    assert_match stderr 'seed corpus: files: [1-9]'
    assert_match stderr '^Done [1-9][0-9]* runs'
done
