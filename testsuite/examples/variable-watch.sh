# shellcheck shell=bash disable=SC2016
# on: guests debuginfo
# variable-watch.stp follows a local through each call: rw_verify_area() allows the write, and then it is made.

run 0 tapster "$TOP/examples/general/variable-watch.stp" 'kernel.statement("vfs_write@*:*")' '$ret' \
    -c 'transfer 0 3 4097'
assert_equal '0 4097 0 4097 0 4097' "$(sed 's/.* = //' stdout | xargs)"
assert_equal 6 "$(grep -cE '^transfer\[[0-9]+\] kernel.statement\("vfs_write@fs/read_write.c:[0-9]+"\): \$ret = ' stdout)"
