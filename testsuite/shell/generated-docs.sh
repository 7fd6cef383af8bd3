# shellcheck shell=bash
# on: host
# The library's reference is what doc/tools/generate makes of the tapsets now. Run doc/tools/generate if this fails.
# Every public name of SystemTap's library is covered, or else refused with the reason.

"$TOP/doc/tools/generate" .
for page in functions.md coverage.md; do
    assert_file "$page" <"$TOP/doc/reference/$page"
done
assert_no_match coverage.md '^\| Missing \|'
assert_match coverage.md '^\| functions \| [5-9][0-9][0-9] \|'
