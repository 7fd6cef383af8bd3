# shellcheck shell=bash disable=SC2016
# on: host guests
# A path through /proc/PID/root means that process's file, although this host has another under the same name.
cp "$(command -v storm)" program
cp "$(command -v stacks)" theirs
unshare --mount sh -c 'mount --bind theirs program && : >mounted && exec sleep 1000' &
trap 'kill $!' EXIT
wait_for test -e mounted

path=/proc/$!/root$PWD/program
run 0 tapster -e "probe process(\"$path\").function(\"descend\") { calls++ } global calls" -c "$path deep 3"
inside=$(tail -n 1 stdout)
run 0 tapster -e 'probe process("./theirs").function("descend") { calls++ } global calls' -c './theirs deep 3'
assert_match stdout '^calls=[1-9]'
assert_equal "$(tail -n 1 stdout)" "$inside"
