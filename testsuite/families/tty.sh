# shellcheck shell=bash disable=SC2016
# A line through a pseudo-terminal, and a "serial" port that goes and comes.

run 0 tapster -c use_terminal -e '
  probe tty.open, tty.release { printf("%s %s %d %#o %d\n", pn(), file_name, file_name == "ptmx" ? 2 : inode_number, file_flags & 3, file_mode & 3) }
  probe tty.init { printdln(" ", pn(), driver_name, name, "[" . module . "]") }
  probe tty.resize { printdln(" ", pn(), name, old_row, old_col, old_xpixel, old_ypixel, new_row, new_col, new_xpixel, new_ypixel) }
  probe tty.ioctl { if (cmd == 0x5414) printdln(" ", pn(), name, user_uint16(arg)) }
  probe tty.write, tty.read { printdln(" ", pn(), file_name, driver_name, nr, text_str(buffer)) }
  probe tty.receive { printdln(" ", pn(), name, driver_name, index, id, count, text_str(cp), "[" . fp . "]") }
  probe tty.poll { if (wait_key & 1) printdln(" ", pn(), file_name) }'
assert_empty stderr
sort -u stdout >events
assert_file events <<'END'
tty.init "pty_master" "ptm" []
tty.ioctl "0" 24
tty.ioctl "0" 50
tty.open 0 3 02 3
tty.poll 0
tty.read 0 "pty_slave" 6 hello\n
tty.receive "pts0" "pty_slave" 0 0 6 hello\n []
tty.release 0 3 02 3
tty.release ptmx 2 02 3
tty.resize "pts0" 0 0 0 0 24 80 640 480
tty.resize "pts0" 24 80 640 480 50 132 800 600
tty.write ptmx "pty_master" 6 hello\n
END

run 0 tapster -c 'sh -c "for d in unbind bind; do echo serial8250 >/sys/bus/platform/drivers/serial8250/\$d; done"' -e '
  probe tty.register, tty.unregister { if (index == 3) printdln(" ", pn(), driver_name, name, index, "[" . module . "]") }'
# Later kernels call the driver serial_8250.
sed s/_8250// stdout | sort -u >events
assert_file events <<'END'
tty.register "serial" "ttyS" 3 []
tty.unregister "serial" "ttyS" 3 []
END
