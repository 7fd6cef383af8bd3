# shellcheck shell=bash disable=SC2016
# on: host guests
# A probe on one of libc's indirect functions fires in the version that the resolver chose, once for each call.
for function in memcpy strlen strcmp memset; do
    run 0 tapster -c string_calls -e 'global calls
        probe process.library("libc").function(@1) { calls += pointer_arg(1) == @var("buffer", @2) && ppfunc() == @1 }
        probe end { println(calls) }' $function "$(command -v string_calls)"
    printf '%s\n' 800 100 | assert_file stdout
    [[ $function != memcpy ]] || assert_match stderr "'memcpy' and 'memmove' are the same code"
    [[ $function != strlen ]] || assert_empty stderr
done

run 0 tapster -c string_calls -e 'global sevens
    probe process.library("libc").function("strlen").return { sevens += returnval() == 7 }'
assert_between 100 110 "$(sed -n 's/^sevens=//p' stdout)"
