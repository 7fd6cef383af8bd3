# shellcheck shell=bash
# on: 6.12
# timeout: 400
# A later verifier, which walks callbacks, takes random scripts too. Emulation is slow, so it gets fewer.
"$TOP/testsuite/lib/compare-executors" 2001 2008
