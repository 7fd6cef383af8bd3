# shellcheck shell=bash disable=SC2016
# The breakpoints of another tracer, which the kernel puts into each read-only mapping of a file, do not hide its code.

program=$(command -v sandboxed)
start_tracing -e "probe process(\"$program\").function(\"pick\").{call, return}, process(\"$program\").function(\"main\") { }"
mkdir second
cd second || exit
run 0 tapster -c sandboxed -e 'probe process.function("pick") { println("of ", $number) }
                               probe process.function("pick").return { println("is ", $return) }'
assert_empty stderr
assert_equal 'of 7 is 21 of 10 is 5 of 2 is 1' "$(grep -v sum stdout | xargs)"
cd ..
stop_tracing
