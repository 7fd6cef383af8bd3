# shellcheck shell=bash
# page-faults.stp counts each fault once, though the kernel makes two attempts at a major one.

mkfs.ext4 -qF /dev/vda
mkdir disk
mount /dev/vda disk
trap 'umount disk' EXIT
run 0 tapster "$TOP/examples/memory/page-faults.stp" -G top=100 -c 'sh -c "pages anonymous; pages file disk/data"'
assert_empty stderr
awk '$1 ~ /^(fresh|zeroes|major)$/ { print $1, $2, $3, $4, (0 < $6 && $6 <= $7 && int($5 / $4) == $6) }' stdout | sort >counts
assert_file counts <<END
fresh minor write 300 1
major major read 50 1
zeroes minor read 40 1
zeroes minor write 7 1
END
assert_equal "$(awk '$2 ~ /^m..or$/ { sum += $4 } END { print sum }' stdout)" \
    "$(awk '/\|/ { sum += $NF } END { print sum }' stdout)"
