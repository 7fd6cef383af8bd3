# shellcheck shell=bash
# on: host
# A byte that is not UTF-8, and text that spells its escape, stay two keys in every export.
script='global a probe begin { a["\377"] = 1; a["\\xff"] = 2; a["\\x5cxff"] = 3; a["\\n"] = 4 }'

run 0 tapster --format=json -T 0.01 -e "$script"
jq -r 'select(.type == "global") | "\(.keys[0]) \(.value)"' stdout >keys
assert_file keys <<'END'
\n 4
\x5cx5cxff 3
\x5cxff 2
\xff 1
END

tapster --metrics 127.0.0.1:0 -e "$script" >/dev/null 2>stderr &
wait_for grep -qs serving stderr
curl -s "$(sed -n 's/.*serving //p' stderr)" >stdout
kill $!
assert_equal 4 "$(grep '^tapster_a{' stdout | cut -d ' ' -f 1 | sort -u | wc -l)"
