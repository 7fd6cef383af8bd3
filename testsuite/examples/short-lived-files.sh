# shellcheck shell=bash
# short-lived-files.stp prints a new file when it loses its last name, and no file that is older than the run.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

mount_blank_disk
touch disk/old
run 0 tapster "$TOP/examples/io/short-lived-files.stp" -c 'env -C disk file_work lives'
assert_empty stderr
awk 'NR > 1 { print $2, $3, $5, $6 }' stdout >files
assert_file files <<END
file_work file_work 100 $PWD/disk/brief
file_work file_work 250 $PWD/disk/linked
file_work file_work 300 $PWD/disk/replaced
END
assert_between 50 1000000 "$(awk '/brief$/ { print $4 }' stdout)"
