# shellcheck shell=bash
# on: host
# The library's reference is what doc/generate makes of the tapsets now. Run doc/generate if this fails.

"$TOP/doc/generate" .
for page in functions.md coverage.md; do
    assert_file "$page" <"$TOP/doc/$page"
done
