# shellcheck shell=bash
# on: host guests
# oncpu.stp finds main under qsort and under the vDSO, and the known split of work, after the program has gone.
# Its periods add up to the whole.

weight() { awk -v pattern="$1" '!/^#/ && $0 ~ pattern { sum += $NF } END { print sum + 0 }' stdout; }

run 0 tapster "${PATIENT[@]}" "$TOP/examples/profiling/oncpu.stp" -G interval=1 \
    -c 'sh -c "stacks sort 5000; until grep -q up.to.2 stdout; do sleep 0.1; done"'
# Under emulation, loading and ending the program take a large share. Any other stack that does not reach _start is broken.
in_main=$(weight '^stacks;_start;.*;main[; ]')
broken=$(($(weight '^stacks;') - $(weight '^stacks;(_start[; ]|(.*;)?(_dl_start|_dl_init|[a-z_0-9]*execve_.k|do_exit_.k))')))
heavy=$(weight ';main;sort_with;qsort_r;.*;heavy;spin') light=$(weight ';main;sort_with;qsort_r;.*;light;spin')
# Five seconds are 1,250 ticks. Each has two samples, or one after a stall. The share may be five standard deviations off.
assert_between 1200 4000 "$in_main"
assert_between 0 $((in_main / 100)) "$broken"
assert_between 69 80 $((100 * heavy / (heavy + light)))
assert_match stdout '^# up to 2 s$'
assert_match stdout "^# in all, $(weight .) samples\$"

run 0 tapster "${PATIENT[@]}" "$TOP/examples/profiling/oncpu.stp" -c 'stacks clock 300'
assert_between 1 1000 "$(weight ';main;microseconds;clock_gettime;([[]vdso]|clock_gettime|__vdso_|__kernel_)')"
assert_no_match stdout 'truncated.*(vdso|clock_gettime)'
assert_equal '' "$(sed 's/ [0-9]*$//' stdout | sort | uniq -d)"

[[ $PLACE == host ]] || exit 0 # the rest does not depend on the kernel
# With this option the profile is under a lock, and so is merged and printed by BPF.
run 0 tapster "${PATIENT[@]}" "$TOP/examples/profiling/oncpu.stp" --suppress-handler-errors -G interval=100 -c 'stacks sort 300'
assert_between 50 250 "$(weight ';main;sort_with;qsort_r;')"
assert_match stdout "^# in all, $(weight .) samples\$"

cp "$(command -v stacks)" $'two\nlines'
echo 'exec ./two?lines sort 300' >job
run 0 tapster "${PATIENT[@]}" "$TOP/examples/profiling/oncpu.stp" -c 'sh job'
assert_match stdout '^two\?lines;_start;.*;main;'
assert_no_match stdout '^lines;'
