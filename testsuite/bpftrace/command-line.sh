# shellcheck shell=bash
# on: host
# Through a link named bpftrace, tapster takes bpftrace's options.
# shellcheck disable=SC2016

ln -s "$BUILD/tapster" bpftrace
PATH=$PWD:$PATH
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT

program='begin { printf("hello\n"); @n = count(); }'
printf 'hello\n\n\n@n: 1\n' >expected
run 0 bpftrace -e "$program"
assert_file stdout <expected
assert_file stderr <<<'Attached 1 probe'
run 0 bpftrace -qf text - <<<"$program"
assert_file stdout <expected
assert_empty stderr

run 0 bpftrace -f json -e "$program"
assert_file stdout <<'END'
{"type": "attached_probes", "count": 1, "data": {"probes": 1}}
{"type": "printf", "data": "hello\n"}
{"type": "map", "data": {"@n": 1}}
END

run 0 bpftrace -q -o '100%s' -e "$program"
assert_empty stdout
assert_file '100%s' <expected

printf '%s\n' '#!/usr/bin/env bpftrace' 'begin { print(($1, str($2), getopt("depth", 1))); }' >tool
chmod +x tool
run 0 ./tool 5 -q -- --depth=3 -x
assert_match stdout '^\(5, -x, 3\)$'

run 0 bpftrace -q -c 'sh -c "echo $$ >child"' -e 'interval:s:1000 { } end { print(cpid > 0); }'
assert_match stdout '^true$'
assert_match child .

run 1 bpftrace -e 'begin { system("echo %d", 7); }'
assert_match stderr 'error: .*system'
run 0 bpftrace --unsafe -e 'begin { system("echo %d", 7); }'
assert_match stdout '^7$'

# The run ends with the process of -p.
sleep 1000 &
target=$!
bpftrace -q -p $target -e 'interval:ms:10 { print("running"); } end { print("ended"); }' >stdout &
tracer=$!
wait_for grep -q running stdout
kill $target
wait $tracer
assert_match stdout '^ended$'

ledger=$BUILD/generated/workloads/ledger
run 0 bpftrace -l "u:$ledger:[pt]o*"
assert_file stdout <<END
uprobe:$ledger:post
uprobe:$ledger:total
END
run 0 bpftrace -lv "uprobe:$ledger:post"
assert_file stdout <<END
uprobe:$ledger:post
    struct entry * entry
    int change
END
run 0 bpftrace -l "usdt:$ledger:*"
assert_file stdout <<END
usdt:$ledger:ledger:posted
usdt:$ledger:ledger:totalled
END
run 0 bpftrace -l 'uprobe:libc:mallo*'
assert_match stdout '^uprobe:.*libc.*:malloc$'
run 0 bpftrace -lv 'struct qstr'
assert_match stdout $'^\tunsigned int len;$'

run 0 bpftrace --help
assert_match stdout '^Usage: bpftrace '
run 0 bpftrace -V
assert_match stdout '^tapster '

# refused PATTERN ARGUMENT...
refused() {
    run 1 bpftrace "${@:2}"
    assert_match stderr "^tapster: error: $1"
    assert_empty stdout
}
for option in -k -B -d -I --include --info --dry-run --no-warnings --usdt-file-activation --remote; do
    refused "the option $option is not supported" "$option" -e "$program"
done
refused 'the option -v is supported only with -l' -v -e "$program"
refused '-e needs a value' -e
refused '--quiet takes no value' --quiet=1 -e "$program"
refused '-e can be given only once' -e "$program" -e "$program"
refused "-f takes text or json, not 'xml'" -f xml -e "$program"
refused "-p takes a number .* not 'bash'" -p bash -e "$program"
refused '-c and -p both' -p $$ -c true -e "$program"
refused '-l takes one pattern' -l -e "$program"
refused "cannot list probes of the kind 'iter'" -l 'iter:*'
refused 'name a program' -l 'uprobe:*'
refused 'nothing matches' -l "usdt:$ledger:none:*"
refused 'no script to run'

# An emulated CPU has no counters, so only their translation is checked.
run 0 tapster --translate -e 'hardware:cache-misses:1000, h:cycles { @[probe] = count(); }'
assert_match stdout '^probe perf.hw.cache_misses.sample\(1000\)'
assert_match stdout '^probe perf.hw.cpu_cycles.sample\(1000000\)'
