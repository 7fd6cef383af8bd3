# shellcheck shell=bash
# strace.stp and strace(1) watch one run of a program, and agree on names, order, results and paths.
example=$TOP/examples/process/strace.stp

run 0 tapster "$example" -c 'strace -o expected -qq -e signal=none many_calls'
pid=$(sed -n 's/^getpid() *= //p' expected)
sed -n "s/^$pid  *//p" stdout >actual

# From getppid on: each call's name, its quoted paths and its result, as a number or an error's name.
# shellcheck disable=SC2016
digest() {
    perl -ne '
        next unless /^getppid/ .. 0;
        ($name, $arguments, $result) = /^(\w+)\((.*)\) += (.*)/ or die "not a call: $_";
        $result = $result =~ /^-\d+ \(?(E\w+)/ ? $1 : $result =~ /^(0\w+)/ ? oct $1 : $result =~ s/ .*//r;
        @strings = $arguments =~ /"(?:[^"\\]|\\.)*"/g;
        # What strace(1) shows of results in memory is left out.
        if ($name =~ /^readlink|getxattr|listxattr/) { splice @strings, $name =~ /^f/ ? 0 : 1 }
        elsif ($name =~ /read|write|^(recv|send|vmsplice|get|uname|msg|mq_timed)/) { @strings = () }
        print "$name @strings = $result\n"' "$1"
}
digest expected >expected.digest
digest actual >actual.digest
assert_file actual.digest <expected.digest
[[ $ARCH == x86_64 ]] && least_calls=240 least_paths=60 || least_calls=210 least_paths=45
assert_between "$least_calls" 1000 "$(cut -d' ' -f1 actual.digest | sort -u | wc -l)"
assert_between "$least_paths" 1000 "$(grep -c '"' actual.digest)"

run 0 tapster "$example" -G failed=1 -G timing=1 -c 'failures'
assert_empty stderr
assert_equal 7 "$(grep -cE '^[0-9]+ +openat\(AT_FDCWD, "missing/[0-6]", O_RDONLY\) = -2 \(ENOENT\) <[0-9]+\.[0-9]{6}>$' stdout)"
assert_no_match stdout '= [0-9?]'
