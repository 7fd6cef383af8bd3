# shellcheck shell=bash
# The keys of --monitor, on a terminal that tmux emulates, and the state in which each kind of end leaves that.
# on: host
# shellcheck disable=SC2016

terminal() { tmux -S "$PWD/socket" -f /dev/null "$@"; }
trap 'terminal kill-server 2>/dev/null; kill $(jobs -p) 2>/dev/null || true' EXIT
press() { terminal send-keys "$@"; }
look() { terminal capture-pane -p >stdout; }
shows() { look && grep -qE -e "$1" stdout; }
lacks() { look && ! grep -qE -e "$1" stdout; }
lists() { look && [[ $(awk '/ (on|off) / { print $1 }' stdout | xargs) == "$*" ]]; }
mode() { stty -g -F "$(terminal display-message -p '#{pane_tty}')"; }
has_mode() { [[ $(mode) == "$1" ]]; }

mkfifo orders
exec 3<>orders
while read -r count <&3; do getsids "$count" && touch "done.$count"; done &
order() { echo "$1" >&3 && wait_for test -e "done.$1"; }
cat >script.stp <<'END'
global calls = 100, names, ticks, by_number, constant = 5
probe syscall.getsid { if (target_set_pid(pid())) { calls++; names["\033[2Jname"] <<< constant } }
probe timer.ms(30) { ticks++ }
probe begin { for (i = 1; i <= 60; i++) by_number[i] = i }
probe timer.ms(20) { if (ticks && !printed++) for (i = 1; i <= 40; i++) printf("line %d\n", i) }
global printed
probe end { printf("ended with %d\n", calls) }
END

# Unlike bash, dash does not mend the terminal after a job that was killed or stopped.
terminal new-session -d -x 100 -y 24 'PS1="ready> " exec dash -i'
wait_for shows 'ready>'
usual=$(mode)
start() {
    press "clear; tapster --monitor=0.05 --no-global-var-display -x $! script.stp" Enter
    wait_for shows 'line 40'
    wait_for shows 'c reset'
    pid=$(sed -En 's/^tapster ([0-9]+), up.*/\1/p' stdout)
}
is_as_before() {
    wait_for has_mode "$usual"
    wait_for lacks 'c reset|index'
}

start
order 3
wait_for shows '^calls=106$'
wait_for shows '^names\["\\033\[2Jname"\] @count=6 '

press p
wait_for shows '^ +3 +off .* timer.ms\(20\)'
order 4
press t 1 Enter
wait_for shows '^ +1 +on .* syscall.getsid'
wait_for shows '^ +2 +off .* timer.ms\(30\)'
order 5
wait_for shows '^calls=116$'

press s
wait_for shows '\*state'
press s s s s s
wait_for shows '\*probe'
wait_for lists 1 3 2

lacks '^constant=5' || fail 'the panel needs no scrolling'
press End
wait_for shows '^constant=5'
press Home
wait_for shows '\*probe'
press Tab
wait_for shows 'earlier output'
lacks '^line 1$' || fail 'the first line is still in view'
press PageUp PageUp Up k
wait_for shows '^line 1$'
press Tab x
wait_for lacks 'c reset'
press x c
wait_for shows '^calls=100$'
wait_for lacks 'names|by_number'
press r
wait_for shows '^ticks=[1-9]'
wait_for shows '^printed=[1-9]'
order 6
press q
wait_for shows 'ended with 112'
is_as_before
# The panel has cost the terminal no line of output, and has left none of its own. The reset made the lines repeat.
terminal capture-pane -p -J -S - | sed 's/ *$//' | grep -vE 'ready>|^$|timer ticks? left out' >lines
{ seq -f 'line %g' 40 && seq -f 'line %g' 40 && echo 'ended with 112'; } | assert_file lines

start
press C-z
is_as_before
press fg Enter
wait_for shows 'c reset'
press s
wait_for shows '\*state'
press C-c
wait_for shows 'ended with'
is_as_before

start
kill -KILL "$pid"
is_as_before
