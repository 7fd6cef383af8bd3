# shellcheck shell=bash disable=SC2016
# on: host guests
# Every message counts once, whichever call carries it.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

count_messages() {
    run 0 tapster -c 'converse 4 open stream vectors file nothing reset datagrams' -e '
      probe socket.send, socket.receive {
        if (pid() == target()) printdln(" ", name, size, success, family, type, protocol, state, flags & 7)
      }'
    assert_empty stderr
    uniq -c stdout | assert_file expected
}
cat >expected <<'END'
      1 socket.send 1000 1 2 1 6 3 0
      1 socket.receive 1000 1 2 1 6 3 0
      1 socket.send 1000 1 2 1 6 3 0
      1 socket.receive 1000 1 2 1 6 3 0
      1 socket.send 1000 1 2 1 6 3 0
      1 socket.receive 1000 1 2 1 6 3 0
      1 socket.send 70 1 2 1 6 3 0
      1 socket.receive 70 1 2 1 6 3 0
      1 socket.send 100 1 2 1 6 3 0
      1 socket.receive 100 1 2 1 6 3 0
      1 socket.receive -11 0 2 1 6 3 0
      1 socket.send 200 1 2 2 17 1 0
      1 socket.receive 200 1 2 2 17 1 0
      3 socket.send 10 1 2 2 17 1 0
      3 socket.receive 10 1 2 2 17 1 0
END
count_messages
[[ $PLACE != host ]] || exit 0

# Without addresses, tapster cannot read from the kernel's code where sock_recvmsg() is inlined.
if [[ $PLACE == 6.1 ]]; then
    trap 'sysctl -q kernel.kptr_restrict=0' EXIT
    sysctl -q kernel.kptr_restrict=2
    count_messages
    sysctl -q kernel.kptr_restrict=0
fi

run 0 tapster -c 'converse 6 bad open vectors finish datagrams' -e '
  probe socket.{sendmsg, recvmsg, write_iter, read_iter, writev, readv, aio_write, aio_read} {
    if (pid() == target()) printdln(" ", name, size, family, type, protocol, state)
  }
  probe socket.{write_iter, read_iter, writev, readv, aio_write, aio_read}.return, socket.{sendmsg, recvmsg}.return {
    if (pid() == target()) printdln(" ", name, size, success, family, type, protocol, state)
  }
  probe socket.create { if (pid() == target()) printdln(" ", name, family, type, protocol, requester) }
  probe socket.create.return { if (pid() == target()) printdln(" ", name, type, success, err) }
  probe socket.close { if (pid() == target()) printdln(" ", name, family, type, protocol) }
  probe socket.close.return { if (pid() == target()) println(name) }'
assert_empty stderr
sort stdout | uniq -c >counts
assert_file counts <<'END'
      2 socket.aio_read 1 10 1 6 3
      1 socket.aio_read 70 10 1 6 3
      2 socket.aio_read.return 0 1 10 1 6 3
      1 socket.aio_read.return 70 1 10 1 6 3
      1 socket.aio_write 70 10 1 6 3
      1 socket.aio_write.return 70 1 10 1 6 3
      3 socket.close 10 1 6
      2 socket.close 10 2 17
      5 socket.close.return
      2 socket.create 10 1 0 0
      1 socket.create 10 1 17 0
      2 socket.create 10 2 0 0
      1 socket.create.return 1 0 -93
      2 socket.create.return 1 1 0
      2 socket.create.return 2 1 0
      2 socket.read_iter 1 10 1 6 3
      1 socket.read_iter 70 10 1 6 3
      2 socket.read_iter.return 0 1 10 1 6 3
      1 socket.read_iter.return 70 1 10 1 6 3
      1 socket.readv 70 10 1 6 3
      1 socket.readv.return 70 1 10 1 6 3
      2 socket.recvmsg 1 10 1 6 3
      3 socket.recvmsg 10 10 2 17 1
      1 socket.recvmsg 70 10 1 6 3
      1 socket.recvmsg 8192 10 2 17 1
      2 socket.recvmsg.return 0 1 10 1 6 3
      3 socket.recvmsg.return 10 1 10 2 17 1
      1 socket.recvmsg.return 200 1 10 2 17 1
      1 socket.recvmsg.return 70 1 10 1 6 3
      3 socket.sendmsg 10 10 2 17 1
      1 socket.sendmsg 200 10 2 17 1
      1 socket.sendmsg 70 10 1 6 3
      3 socket.sendmsg.return 10 1 10 2 17 1
      1 socket.sendmsg.return 200 1 10 2 17 1
      1 socket.sendmsg.return 70 1 10 1 6 3
      1 socket.write_iter 70 10 1 6 3
      1 socket.write_iter.return 70 1 10 1 6 3
      1 socket.writev 70 10 1 6 3
      1 socket.writev.return 70 1 10 1 6 3
END
