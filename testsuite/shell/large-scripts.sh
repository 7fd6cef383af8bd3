# shellcheck shell=bash
# on: host
# The compiler's memory follows the length of a script. Were it to follow the square, these would take over 1.5 GB.
for i in $(seq 4900); do echo "probe a$i = begin { x = $i } probe a$i { println(x) }"; done >aliases.stp
for i in $(seq 4900); do echo "global g$i probe timer.s($i) { println(g$i++) }"; done >timers.stp
for script in aliases timers; do
    run 0 prlimit --data=$((500 << 20)) tapster -p3 $script.stp
    assert_equal 4900 "$(grep -c '^probe ' stdout)"
done
