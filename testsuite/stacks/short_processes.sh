# shellcheck shell=bash
# on: host
# timeout: 600
# The CPU profile runs through many short processes, a tenth of them new programs, with flat memory and with named
# stacks to the end. STRESS_PROCESSES=20000 gives the full count.
processes=${STRESS_PROCESSES:-10000}

cat >commands <<'END'
tracer=$1 each=$(($2 / 100))
# The first sample in awk's libm makes tapster read that library's DWARF, so it must not come by chance in a later round.
awk 'BEGIN { for (i = 0; i < 3000000; i++) sum += sin(i) }'
for round in $(seq 10); do
    names=$(seq -f "$round.%g" $each)
    mkdir $names
    tee $(printf '%s/stacks ' $names) <"$(command -v stacks)" >/dev/null
    chmod +x [0-9]*/stacks
    for name in $names; do
        "$name/stacks" sort 1
        for _ in 1 2 3 4 5 6 7 8 9; do stacks deep 3; done
    done
    echo "$((round * each * 10)) $(awk '/^RssAnon/ { print $2 }' "/proc/$tracer/status") $(ls "/proc/$tracer/fd" | wc -l)" >>usage
    [ "$round" = 1 ] || rm -r "$((round - 1))".*
done
cp "$(command -v stacks)" latest
./latest sort 200
END

# With an interval the profile itself is emptied, so nothing that stays is the script's own.
run 0 tapster "$TOP/examples/profiling/oncpu.stp" -G interval=1 -c "exec sh commands \$PPID $processes"
echo 'processes, KiB of memory, descriptors:'
cat usage

assert_match stdout '^latest;_start;__libc_start_main;[^;]+;main;sort_with;qsort_r;([^;]+;)+heavy;spin [0-9]+$'
assert_no_match stdout '\[(lost|stacks|latest)\].*;spin'
assert_no_match stderr 'lost|left out|not read yet'
kib_after() { awk -v round="$1" 'NR == round { print $2 }' usage; }
assert_between 1 $(($(kib_after 4) + 1280)) "$(kib_after 10)"
assert_between 1 450 "$(awk 'END { print $3 }' usage)"
