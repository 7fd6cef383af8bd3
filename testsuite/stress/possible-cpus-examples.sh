# shellcheck shell=bash
# timeout: 600
# Every bundled example compiles for a machine with 1,024 possible CPUs. QEMU cannot emulate so many, but the
# compiler only reads their number from a file.
# shellcheck disable=SC2016 # $ starts the script's variables, and the inner shell's

[[ $ARCH != x86_64 ]] || modprobe kvm_amd
echo 0-1023 >possible
program=$(command -v storm)
refused=''
for example in "$TOP"/examples/*/*.stp; do
    case ${example##*/} in
    function-times.stp) arguments=('kernel.function("vfs_r*")') ;;
    line-times.stp) arguments=("process(\"$program\")" call) ;;
    variable-watch.stp) arguments=("process(\"$program\").statement(\"main@*:*\")" '$argc') ;;
    gmigrate.stp) arguments=(-c go-migrants) ;;
    memory-leaks.stp) arguments=(-c use_memory) ;;
    python-calls.stp) arguments=(-c /usr/bin/python3) ;;
    nginx-latency.stp) arguments=(-c /usr/sbin/nginx) ;;
    postgres-queries.stp) arguments=(-c "$(pg_config --bindir)/postgres") ;;
    *) arguments=() ;;
    esac
    unshare --mount sh -c 'mount --bind possible /sys/devices/system/cpu/possible && exec "$@"' - \
        tapster -p4 "$example" "${arguments[@]}" >/dev/null || refused+=" ${example##*/}"
done
assert_equal '' "$refused"
