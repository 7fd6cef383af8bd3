# shellcheck shell=bash
# Each one-liner gives the line that is shown with it, while this goes on.
# timeout: 500

# shellcheck source=testsuite/lib/manual.sh
. "$TOP/testsuite/lib/manual.sh"
work_on_disk
cat >activity <<'END'
exec >/dev/null 2>&1
sleep 900 &
dd if=/dev/zero of=scratch bs=4k count=20 oflag=dsync
cat /etc/passwd missing
sync scratch
rm scratch
sleep 0.2
kill $!
(: </dev/tcp/127.0.0.1/9)
for ((i = 0; i < 2000; i++)); do :; done
END
end_runs_with -c 'bash activity'
follow_page one-liners
assert_equal 20 "$commands_run"
