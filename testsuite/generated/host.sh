# shellcheck shell=bash
# on: host
# timeout: 600
# Random scripts print the same through BPF and the interpreter, with optimisations and without.
"$TOP/testsuite/lib/compare-executors" 1 200
