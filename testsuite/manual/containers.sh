# shellcheck shell=bash disable=SC2034
# on: guests x86_64
# The page about a slow container, against a Python service that crun starts beside an idle neighbour.

# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"
# shellcheck source=testsuite/lib/manual.sh
. "$TOP/testsuite/lib/manual.sh"

# Only a weight at the end of a line, and a time, may differ from the page. The numbers of lines may not.
as_pattern() {
    sed -E -e '/^\.\.\.$/d; s/\.\.\./\x01/g; s/[][\\.*^$+?(){}|]/\\&/g; s/\x01/.*/g' \
        -e 's/([ =])[0-9]+( ms)?$/\1[0-9]+\2/; s/^/^/; s/$/$/'
}
# A sample may catch the interpreter halfway through a call.
tolerated='^tapster: warning: [0-9]+ .*backtraces? '

make_image
library=$(/usr/bin/python3 -ISc 'import os; print(os.path.dirname(os.__file__))')
mkdir -p image/usr/bin "image$library/lib-dynload"
add_to_image "$(realpath /usr/bin/python3)" /usr/bin
ln -s "$(realpath /usr/bin/python3)" image/bin/python3
cp --parents -t image "$library"/{os.py,encodings/{__init__,aliases,ascii,utf_8}.py}
cp "$TOP/testsuite/manual/shop.py" image/app
start_container crun db sleep 1000
make_bundle shop '.linux.namespaces -= [{type: "network"}]' python3 -IS /app/shop.py
crun run --detach --bundle shop shop </dev/null >log 2>&1
wait_for curl -s localhost:8080 -o /dev/null

follow_page containers
assert_equal 5 "$commands_run"
