# shellcheck shell=bash
# The tutorial, word for word.
# timeout: 300

# shellcheck source=testsuite/lib/manual.sh
. "$TOP/testsuite/lib/manual.sh"
work_on_disk
follow_page tutorial
assert_equal "$(grep -c '^\$ ' "$TOP/doc/manual/tutorial.md")" "$commands_run"
