# shellcheck shell=bash
# --format=pprof, as go tool pprof reads it.
# on: host

# top FILE OPTION...: prints each function's own and total weight.
top() {
    go tool pprof -top -nodefraction=0 "${@:2}" "$1" 2>complaints |
        sed -En '/flat%/,$ s/^ *([0-9]+)[a-z]* +\S+% +\S+% +([0-9]+)[a-z]* +\S+% +(.*)/\3 \1 \2/p' | sort
    assert_empty complaints
}
total() { awk '{ sum += $(NF - 1) } END { print sum }'; }
# As top, but from folded stacks.
top_of_folded() {
    awk '!/^#/ {
        weight = $NF; sub(/ [0-9]+$/, ""); count = split($0, frames, ";"); own[frames[count]] += weight
        delete seen
        for (i = 1; i <= count; i++) if (!seen[frames[i]]++) total[frames[i]] += weight
    } END { for (name in total) printf "%s %.0f %.0f\n", name, own[name], total[name] }' "$1" | sort
}

# No two runs sample alike, so one run prints both forms. Text goes to standard error.
both='global folded
    function add(stack, weight) { profile_add(stack, weight); folded[stack] += weight }
    probe timer.ms(30), end { profile_print() }
    probe end { foreach (weight = stack in folded) printf("%s %d\n", folded_stack(stack), weight) }'
run 0 tapster --format=pprof -c 'stacks sort 200' -E "$both" -e '
    probe timer.profile.freq.hz(997) { if (pid() == target()) add(stack_trace() . profile_frame(execname()), 1 + cpu()) }
    probe begin { add("odd; <name>(x)\nroot", 7); add("recursive\nrecursive\nroot", 5000000000) }'
grep -avE '^tapster: |: note: ' stderr >folded
assert_match folded ';heavy;spin [0-9]+$'
top stdout >functions
top_of_folded folded | assert_file functions

run 0 tapster --example oncpu --format=pprof -o profile -c 'stacks sort 100' -E 'probe end(1) { println(samples) }'
assert_equal "$(grep -x '[0-9]*' stderr)" "$(top profile | total)"

# With an interval, the last line of text has the totals.
run 0 tapster --example offcpu -G interval=1 --format=pprof -o profile -c 'stacks nap 3'
assert_equal "$(awk '/in all/ { print $4 }' stderr)" "$(top profile -unit=us | total)"
assert_equal "$(awk '/in all/ { print $7 }' stderr)" "$(top profile -sample_index=hits | total)"
top profile -unit=us >functions
assert_match functions '^nap '

# Losses stay with the profile, and a name may be any bytes.
run 0 tapster --format=pprof -o profile -D MAXSTRINGLEN=32 -e '
    probe oneshot { profile_add("\xff\n" . sprintf("%40s", "long"), 1); profile_print() }'
go tool pprof -comments profile >comments
assert_match comments '1 string cut short'
assert_equal '\xff 1 1' "$(top profile | grep xff)"

run 1 tapster --format=pprof -o none -e 'probe begin { println(1) }'
assert_match stderr 'needs a script that makes a profile'
[[ ! -e none ]] || fail 'a file was left'
run 1 script -qec 'tapster --format=pprof --example oncpu -c true' /dev/null
assert_match stdout 'that format is binary'
