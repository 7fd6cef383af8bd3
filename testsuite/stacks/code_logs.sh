# shellcheck shell=bash disable=SC2016
# on: host guests
# Generated code is named from a perf map or a jitdump, by what was at its address at the time, also after the
# process has exited. The log is the process's own work, and is not trusted.

# The first hit prints a line, for which the workload waits. tapster has looked for the log by then.
cat >named.stp <<'END'
global stacks, addresses, hits
probe syscall.getppid {
  if (execname() != "jit" || !target_set_pid(pid())) next
  stacks[++hits] = ustack_trace()
  addresses = ubacktrace()
  if (hits == 1) print_ubacktrace()
}
probe end {
  foreach (hit+ in stacks) if (hit > 1) println(folded_stack(stacks[hit]))
  print_usyms(addresses)
}
END
# Leaves the names of the generated frames of all hits but the first in `names`.
trace() {
    rm -f out
    run 0 tapster named.stp -o out -c "$* 'sh=rm -f \$MAP'"
    sed -n 's/^_start;.*;main;\(.*\);mark;getppid$/\1/p' out >names
}
first='load=first call await=out'

check_reuse() {
    trace "jit $1 $first call load=second call call load=third call"
    assert_file names <<END
first
second
second
third
END
    assert_match out '^ 0x[0-9a-f]+ : first\+0x[0-9a-f]+/0x100 \[/.*(perf-[0-9]+\.map|jit-[0-9]+\.dump)\]$'
    # A bare address does not tell when it was taken.
    assert_match out '^ 0x[0-9a-f]+ : third_\[\?\]\+0x'
    assert_match stderr 'a name that ends in _\[\?\] may be wrong'
    assert_equal 1 "$(wc -l <stderr)"
}
check_reuse map
[[ $PLACE == host ]] || exit 0
check_reuse dump

trace "jit dump $first move call"
assert_file names <<<first
assert_match out '^ 0x[0-9a-f]+ : first\+0x'
assert_empty stderr

# The map is in the process's own /tmp, under the pid that it sees. That /tmp is gone when the names are printed.
mkdir -p private
cat >contained <<END
mount -t tmpfs none private && cp "$(command -v jit)" private/jit && mount --bind private /tmp
exec /tmp/jit "\$@"
END
trace "unshare --mount --pid --fork sh contained map $first load=second call"
assert_file names <<<second
assert_match out ' : first\+.* \[/tmp/perf-1\.map\]$'

# A map that is written anew lists the code of some other moment.
trace "jit map $first 'sh=sed -i.old s/first/other/ \$MAP; cat \$MAP >copy; mv \$MAP.old \$MAP; cat copy >\$MAP' call"
assert_file names <<<'other_[?]'
# A map may be written only as the process exits.
trace "jit $first call map load=late 'sh=ln -s \$MAP kept'; : "
assert_file names <<<late
rm "$(readlink kept)"

# A handler in the kernel can compare names, once tapster has given it a table.
rm out
run 0 tapster -o out -c "jit map $first call call 'sh=rm \$MAP'" -e 'global hits, matches
  probe syscall.getppid {
    if (pid() != target()) next
    if (!hits++) print_ubacktrace()
    else matches += usymname(ustack(2)) == "first"
  }'
assert_match out '^matches=2$'

# Names are only text. Junk, a line without end and absurd sizes are skipped.
cat >junk <<'END'
perl -e 'srand 1; print chr rand 256 for 1 .. 200000' | tr -d '\n' >>"$MAP"
printf '\nffffffffffffff00 ffffffffffffffff wraps\n1000 fffffffffff huge\n-1 -1 negative\n\n2000\n' >>"$MAP"
END
trace "jit map $first 'sh=sh junk' \"load=\$(printf 'a;b\\033[2J{{000000000000000}}%%s')\" call"
# On a busy machine the long line may stay unfinished for so long that the map counts as buffered.
sed -i 's/_\[?\]$//' names
assert_file names <<<'a:b?[2J?{000000000000000}}%s'

refused() {
    trace "jit map load=first 'sh=$1' call await=out call"
    assert_file names <<<'[unknown]'
    assert_match stderr "^tapster: warning: the perf map of process [0-9]+ is not used, because $2\$"
    assert_equal 1 "$(wc -l <stderr)"
}
refused 'rm $MAP; mkfifo $MAP' 'it is not a regular file'
refused 'mv $MAP elsewhere; ln -s $PWD/elsewhere $MAP' 'it is not a regular file'
refused 'chown nobody $MAP' 'it belongs to another user'
refused 'touch -d yesterday $MAP' 'it is older than the process'

# A damaged jitdump is read up to the damage. Later code may have replaced what it names.
trace "jit dump $first 'sh=head -c 64 /dev/zero >>jit-\$PPID.dump' call"
assert_file names <<<'first_[?]'

# Without a log the stack is whole all the same, and -v says why it has no name.
rm out
run 0 tapster -v named.stp -o out -c "jit $first call"
assert_match out '^_start;.*;main;\[unknown\];mark;getppid$'
assert_match stderr '^tapster: no symbols: process [0-9]+ generates code, and has no perf map or jitdump$'
