# shellcheck shell=bash disable=SC2016
# python-calls.stp counts each call in Debian's Python, which skips its marks unless their semaphores are raised.
cat >serve.py <<'END'
import socket

def shout(line):
    return line.upper()

def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

server = socket.create_server(("127.0.0.1", 8473))
print("listening", flush=True)
client = server.accept()[0]
for line in client.makefile("rb"):
    client.sendall(shout(line))
fibonacci(10)
END
/usr/bin/python3 -IS serve.py >progress &
server=$!
wait_for grep -q listening progress

start_tracing "$TOP/examples/languages/python-calls.stp" -G top=1000 -x $server -E '
    global entries
    probe process.mark("line") { }
    probe process.mark("function__entry") { if (user_string($arg2) == "shout") entries++ }'
exec 3<>/dev/tcp/127.0.0.1/8473
for request in {1..30}; do
    echo "line $request" >&3
    read -r reply <&3
    assert_equal "LINE $request" "$reply"
done
exec 3>&-
wait $server
stop_tracing
assert_match stdout '^ +30  shout \(.*serve\.py\)$'
assert_match stdout '^ +177  fibonacci \(.*serve\.py\)$'
assert_match stdout '^entries=30$'
