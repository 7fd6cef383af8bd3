# shellcheck shell=bash
# on: host guests
# errsnoop.stp counts failed calls by program, call, error and arguments.

# Without a cache for its own libraries, the loader of an arm64 guest would add failures.
[[ $PLACE == host || $ARCH == x86_64 ]] || ldconfig

run 0 tapster "$TOP/examples/process/errsnoop.stp" -G interval=1000 -G top=2 -c failures
assert_empty stderr
assert_file stdout <<'END'
  COUNT PROGRAM          ERROR          CALL
      7 failures         ENOENT         openat, with 7 different arguments
      1 failures         ENOENT           openat(AT_FDCWD, "missing/0", O_RDONLY)
      1 failures         ENOENT           openat(AT_FDCWD, "missing/1", O_RDONLY)
      1 failures         ENOENT           openat(AT_FDCWD, "missing/2", O_RDONLY)
      3 failures         EBADF          close(77)
END
