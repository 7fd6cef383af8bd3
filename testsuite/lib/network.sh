# shellcheck shell=bash
# Source it first: starts the test again in a network namespace of its own, which has only a loopback.

if [[ ! ${HAS_OWN_NETWORK:-} ]]; then
    # shellcheck disable=SC2016 # the inner shell expands these
    HAS_OWN_NETWORK=yes exec unshare --net bash -c '. "$TOP/testsuite/lib/assert.sh"; . "$0"' "$0"
fi
ip link set lo up
