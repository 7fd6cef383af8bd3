# shellcheck shell=bash
# on: host
# timeout: 900
# The unit, language and error tests pass under the sanitizers, and so does a short, seeded run of each fuzzer.
make -s -C "$TOP" -j"$(nproc)" sanitized >/dev/null

TAPSTER_BUILD=$TOP/generated/sanitized run 0 "$TOP/testsuite/run" -n unit/ language/ errors/
assert_match stdout '^[1-9][0-9]+ passed, 0 failed$'

for case in syntax:2000 compiler:300 format:50000 regex:3000 mark:50000; do
    run 0 "$TOP/testsuite/fuzz/run" "${case%:*}" -seed=1 -runs="${case#*:}"
    assert_match stderr "^Done ${case#*:} runs"
done
