# shellcheck shell=bash
# on: host
# The files of the examples are named one way, and --example takes either spelling.

find "$TOP/examples" -name '*.stp' -printf '%P\n' >files
assert_match files '^io/block-latency\.stp$'
assert_no_match files '[^a-z0-9/.-]'

for name in block-latency block_latency io/block_latency.stp; do
    run 0 tapster --example $name --help
    assert_match stdout '^Usage: +block-latency'
done
run 0 tapster --example run_queue-latency --help
assert_match stdout '^Usage: +run-queue-latency'
