# shellcheck shell=bash
# on: host
# Each line that the architecture page shows of -p1 to -p3 is in the real listing of the page's script.
# shellcheck disable=SC2016

# shellcheck source=testsuite/lib/manual.sh
. "$TOP/testsuite/lib/manual.sh"

# Only refs may differ from the page, as the heap's layout depends on the number of CPUs. ... stands for any text.
as_pattern() {
    sed -E 's/\.\.\./\x01/g; s/[][\\.*^$+?(){}|]/\\&/g; s/\x01/.*/g; s/[0-9]{4,}/[0-9]+/g; s/^/^/; s/$/$/'
}

sed -n '/^```systemtap$/,/^```$/{/^```/!p}' "$TOP/doc/contributing/architecture.md" >preempt.stp
follow_page ../contributing/architecture
assert_equal 3 "$commands_run"
