# shellcheck shell=bash
# The tutorial, word for word. Its output is what the commands print, and it marks whatever it leaves out.
# timeout: 300

# shellcheck source=testsuite/lib/manual.sh
. "$TOP/testsuite/lib/manual.sh"

# Only what is measured may differ from the page: times, the number of requests, and the rows of a histogram.
# Also, arm64 has no system call access.
as_pattern() {
    sed -E -e '/^\.\.\.$/d; s/\.\.\./\x01/g; s/[][\\.*^$+?(){}|]/\\&/g; s/\x01/.*/g' \
        -e 's/ *[0-9]+ (us|ms|requests)\b/ *[0-9]+ \1/g; s/^ *[0-9]+ \\\|@+ +[0-9]+$/ *[0-9]+ \\|@+ +[0-9]+/' \
        -e 's/ access\\\(/ (access\\(|faccessat\\(AT_FDCWD, )/' -e 's/^value / *value /; s/^/^/; s/$/$/'
}

# Output without a line of three dots is shown whole.
check_completeness() {
    grep -qx '\.\.\.' <<<"$1" || assert_equal "$(printf %s "$1" | wc -l)" "$(wc -l <stdout)"
}

work_on_disk
follow_page tutorial
assert_equal "$(grep -c '^\$ ' "$TOP/doc/manual/tutorial.md")" "$commands_run"
