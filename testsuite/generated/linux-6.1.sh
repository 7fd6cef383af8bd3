# shellcheck shell=bash
# on: 6.1
# timeout: 400
# The oldest verifier takes random scripts too. Emulation is slow, so it gets fewer.
"$TOP/testsuite/lib/compare-executors" 1001 1008
