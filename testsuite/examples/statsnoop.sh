# shellcheck shell=bash
# statsnoop.stp prints each stat of a path, and none of a descriptor.

run 0 tapster "$TOP/examples/io/statsnoop.stp" -c 'file_work stats'
assert_empty stderr
awk 'NR > 1 { print $2, $3, $4, $5 }' stdout >calls
assert_file calls <<'END'
file_work fstatat 0 "data"
file_work fstatat ENOENT "missing"
file_work statx 0 "data"
file_work statfs 0 "."
END

run 0 tapster "$TOP/examples/io/statsnoop.stp" -G failed=1 --format=json -c 'file_work stats'
assert_equal '["fstatat",-2,"missing"]' "$(jq -c '.. | objects | select(.call) | [.call, .result, .path]' stdout)"
