# shellcheck shell=bash
# on: host
# Every link between pages leads to a file and a heading that exist, the index lists every page, and every page
# that a comment or a message names exists.
# shellcheck disable=SC2016

# Prints the anchor of each heading, as GitHub derives it.
anchors() {
    sed -nE '/^```/,/^```/d; /^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}' "$1"
}

scratch=$PWD
cd "$TOP" || exit
checked=0
for page in *.md doc/*.md doc/*/*.md; do
    while IFS='#' read -r file anchor; do
        target=${file:+$(dirname "$page")/$file}
        target=${target:-$page}
        [[ -e $target ]] || fail "$page links to $file, which does not exist"
        [[ ! $anchor ]] || grep -qxF -e "$anchor" <(anchors "$target") || fail "$page links to $file#$anchor, which is no heading"
        checked=$((checked + 1))
    done < <(sed -E '/^```/,/^```/d; s/`[^`]*`//g' "$page" | grep -oP '\]\(\K(?!https?:)[^)]+')
done
assert_between 50 9999 $checked

for page in doc/*/*.md; do
    grep -qF "(${page#doc/})" doc/README.md || fail "doc/README.md does not list $page"
done

grep -rIohP --exclude-dir=.deps '\bdoc/[a-z/-]+\.md' benchmark compiler doc examples runtime tapsets testsuite >"$scratch/named"
while read -r page; do
    [[ -e $page ]] || fail "$page is named in the tree, but does not exist"
done <"$scratch/named"
