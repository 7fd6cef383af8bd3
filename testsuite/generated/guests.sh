# shellcheck shell=bash
# timeout: 400
# Each kernel's verifier takes random scripts too. Emulation is slow, so it gets fewer.
declare -A first_seed=([6.1]=1001 [6.12]=2001 [newest]=3001)
"$TOP/testsuite/lib/compare-executors" "${first_seed[$PLACE]}" $((first_seed[$PLACE] + 7))
