# shellcheck shell=bash
# strace.stp and strace(1) watch one run of a program, and agree on names, order, results and paths.
example=$TOP/examples/process/strace.stp

run 0 tapster "$example" -c 'strace -o expected -qq -e signal=none many_calls'
pid=$(sed -n 's/^getpid() *= //p' expected)
sed -n "s/^$pid  *//p" stdout >actual

# From getppid on: each call's name, its quoted paths and its result, as a number or an error's name.
digest() {
    local line name result paths='' rest
    sed -n '/^getppid/,$p' "$1" | while IFS= read -r line; do
        name=${line%%(*} result=${line##*= } rest=${line%= *} paths=''
        if [[ $result =~ ^-[0-9]+\ \(?(E[A-Z0-9]+) ]]; then
            result=${BASH_REMATCH[1]}
        elif [ "$result" != '?' ]; then
            result=$((${result%% *}))
        fi
        # What strace(1) shows of results in memory is left out.
        case $name in
        readlink*) rest=${rest%, \"file\"*} ;;
        *getxattr | *listxattr) rest=${rest%%, *} ;;
        *read* | *write* | recv* | send* | vmsplice | get* | uname | msg* | mq_timed*) rest='' ;;
        esac
        while [[ $rest =~ \"([^\"\\]|\\.)*\" ]]; do
            paths+=" ${BASH_REMATCH[0]}" rest=${rest#*"${BASH_REMATCH[0]}"}
        done
        echo "$name$paths = $result"
    done
}
digest expected >expected.digest
digest actual >actual.digest
assert_file actual.digest <expected.digest
assert_between 240 1000 "$(cut -d' ' -f1 actual.digest | sort -u | wc -l)"
assert_between 60 1000 "$(grep -c '"' actual.digest)"

run 0 tapster "$example" -G failed=1 -G timing=1 -c 'failures'
assert_empty stderr
assert_equal 7 "$(grep -cE '^[0-9]+ +openat\(AT_FDCWD, "missing/[0-6]", O_RDONLY\) = -2 \(ENOENT\) <[0-9]+\.[0-9]{6}>$' stdout)"
assert_no_match stdout '= [0-9?]'
