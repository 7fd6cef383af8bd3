# shellcheck shell=bash
# on: guests x86_64
# cpus: 2,240
# timeout: 300
# CPUs that are possible but offline cost little memory.
# shellcheck source=testsuite/lib/cgroup.sh
. "$TOP/testsuite/lib/cgroup.sh"

possible=/sys/devices/system/cpu/possible
assert_equal '0-239 0-1' "$(<$possible) $(</sys/devices/system/cpu/online)"

# Whose debuginfo a profile reads depends on where its samples fall, and that takes more memory than all the rest.
mount -t tmpfs none /usr/lib/debug
trap 'umount /usr/lib/debug' EXIT
strip -o tapster "$BUILD/tapster"
PATH=$PWD:$PATH

# Each runs its example, checks the report, and prints the peak of its memory. The arguments go before tapster.
iotop_memory() {
    peak_memory stdout "$@" tapster "${PATIENT[@]}" "$TOP/examples/io/iotop.stp" -G interval=1000 -c 'readers 8000' 2>stderr
    assert_match stdout '^readers +[0-9]+ +[0-9]+ '
    read -r reads bytes _ <stdout
    assert_between "$reads" $((reads + 20)) "$(awk '$1 == "readers" { print $2 }' stdout)"
    assert_between "$bytes" $((bytes + 50000)) "$(awk '$1 == "readers" { print $3 }' stdout)"
    set_aside_late_ticks
    assert_empty stderr
}

oncpu_memory() {
    peak_memory stdout "$@" tapster "${PATIENT[@]}" "$TOP/examples/profiling/oncpu.stp" -c 'readers 200000' 2>stderr
    assert_match stdout '^readers;.*read_zeroes;.*vfs_read_\[k\].* [0-9]+$'
    assert_no_match stderr 'skipped|error'
}

# The measure is a run that is told that only the online CPUs are possible.
# shellcheck disable=SC2016 # the inner shell expands these
few_cpus=(unshare --mount sh -c 'mount --bind /sys/devices/system/cpu/online "$0" && exec "$@"' "$possible")
for example in iotop oncpu; do
    # The first run brings the files into memory, so that the others are not charged for them.
    "${example}_memory" "${few_cpus[@]}" >few
    "${example}_memory" "${few_cpus[@]}" >few
    "${example}_memory" >many
    echo "$example takes $(<few) KiB with 2 possible CPUs, and $(<many) KiB with 240"
    assert_between 1 $((2 * $(<few))) "$(<many)"
done
