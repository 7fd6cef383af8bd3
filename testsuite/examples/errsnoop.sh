# shellcheck shell=bash
# errsnoop.stp counts failed calls by program, call and error.

run 0 tapster "$TOP/examples/process/errsnoop.stp" -G interval=1000 -G top=2 -c failures
assert_empty stderr
assert_file stdout <<'END'
  COUNT PROGRAM          ERROR          CALL
      7 failures         ENOENT         openat(AT_FDCWD, "missing/6", O_RDONLY)
      3 failures         EBADF          close(77)
END
