# shellcheck shell=bash
# Colour and progress appear on a terminal, and nowhere else.
# on: host

export TERM=xterm
unset NO_COLOR
on_terminal() { script -qec "$1" /dev/null; }
mistake="tapster -e 'probe nothing {}'"

run 1 on_terminal "$mistake"
assert_match stdout $'\e\\[1;31merror:\e\\[m there is no'
for plain in "NO_COLOR=1 $mistake" "TERM=dumb $mistake" "$mistake --color=never" "$mistake 2>&1 | cat; false"; do
    run 1 on_terminal "$plain"
    assert_match stdout 'error: there is no'
    # A slow start shows its progress, which is erased without any colour.
    [[ $plain != *NO_COLOR* && $plain != *never ]] || sed -i $'s/\e\\[K//g' stdout
    assert_no_match stdout $'\e'
done
run 1 sh -c "$mistake --color"
assert_match stderr $'\e\\[1;31merror'

# Reading this tapset takes as long as the test likes.
mkdir slow
mkfifo slow/slow.stp
slow="tapster -I slow -e 'probe oneshot { println(\"done\") }'"
on_terminal "$slow" >shown &
wait_for grep -aqE 'tapster: [a-z ]+ \([0-9.]+ s\)' shown
echo >slow/slow.stp
wait $!
assert_match shown $' s\\)\r\e\\[Kdone\r$'
