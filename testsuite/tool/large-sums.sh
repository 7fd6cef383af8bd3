# shellcheck shell=bash
# on: host
# A sum that does not fit is an error in the report of unread globals and in exports, which lose nothing else.
script='global times, later probe oneshot { for (i = 0; i < 10; i++) times <<< 1800000000000000000; later <<< 7 }'
message="error: a sum in 'times' does not fit in 64 bits"

run 1 tapster -e "$script"
assert_file stdout <<END
times @count=10 @min=1800000000000000000 @max=1800000000000000000 @sum=overflow @avg=1800000000000000000
later @count=1 @min=7 @max=7 @sum=7 @avg=7
END
assert_match stderr "$message"

run 1 tapster --format=json -e "$script"
assert_match stdout '"sum":\{"high":1,"low":-446744073709551616\}.*"avg":1800000000000000000'
assert_match stdout '"name":"later".*"sum":7'
assert_match stderr "$message"

tapster --metrics 127.0.0.1:0 -e "${script/oneshot/begin}" >report 2>stderr &
wait_for grep -qs serving stderr
curl -s "$(sed -n 's/.*serving //p' stderr)" >stdout
kill $!
! wait $! || fail 'the status was 0'
assert_match stdout '^tapster_times_count 10$'
assert_match stdout '^tapster_later_sum 7$'
assert_no_match stdout '^tapster_times_sum'
assert_match stderr "$message"
