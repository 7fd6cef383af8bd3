# shellcheck shell=bash
# timeout: 400
# Older verifiers take random scripts too. Emulation is slow, so they get fewer.
"$TOP/testsuite/lib/compare-executors" 1001 1024
