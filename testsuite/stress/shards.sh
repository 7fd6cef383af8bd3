# shellcheck shell=bash disable=SC2016
# timeout: 200
# An array that is spread over shards behaves as one: timers and end probes see what they see under a shared lock.

# same_as_reference STATUS COMMAND SCRIPT
same_as_reference() {
    run 0 tapster -p3 -e "$3"
    assert_match stdout '^global a: in a shard'
    run "$1" tapster "${PATIENT[@]}" -u -c "$2" -e "$3"
    mv stdout reference
    mv stderr reference-errors
    run "$1" tapster "${PATIENT[@]}" -c "$2" -e "$3"
    assert_file stdout <reference
    assert_file stderr <reference-errors
}
fill='probe syscall.getpgid { if (pid() == target()) a[9 - $pid, $pid % 2] = a[9 - $pid, $pid % 2] + $pid }'

same_as_reference 0 'storm 1 16' "global a $fill"'
    probe begin { a[100, 0] = 2 }
    function show() { foreach ([k, odd] in a) printf("%d=%d ", k, a[k, odd]); println("") }
    probe end {
      show()
      foreach (v = [k, odd] in a+ limit 3) printf("%d=%d ", k, v)
      printdln(" ", [*, 1] in a, [7, *] in a, [7, 1] in a)
      delete a[*, 1]; a[50, 1] = 5; show()
      delete a; show()
    }'
assert_file stdout <<END
100=2 8=2 7=4 6=6 5=8 4=10 3=12 2=14 1=16 
100=2 8=2 7=4 1 1 0
100=2 7=4 5=8 3=12 1=16 50=5 

END

same_as_reference 1 'storm 1 8' "global a[5] $fill"' probe error { foreach ([k, odd] in a) println(k) }'
assert_match stderr "size limit \(5\)"
assert_equal '8 7 6 5 4' "$(xargs <stdout)"

# A timer empties the array while both CPUs fill it. Each argument from 1 to 8 comes 5,000 times.
same_as_reference 0 'storm 2 20000' "global a, sum $fill"'
    probe timer.ms(5), end { foreach (v = [k, odd] in a) sum += v; delete a }
    probe end(1) { println(sum) }'
assert_file stdout <<<180000
