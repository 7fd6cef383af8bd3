# shellcheck shell=bash disable=SC2016
# Text that is not resident at a call's entry is read again at its return. A script's own functions still run once,
# whatever their names.

run 0 tapster -c cold_paths -e '
  global arg_calls, string_calls
  function path_arg(n) { arg_calls[tid()]++; return pointer_arg(n) }
  function user_string_counted(address) { string_calls[tid()]++; return "own" }
  function __readable_text(address) { return 0 }
  probe syscall.openat.return {
    if (pid() != target()) next
    try { if (@entry(user_string(path_arg(2))) == "none") next } catch { }
    if (@entry(user_string_quoted($filename)) == "\"/dev/../dev/null\"")
      printdln(" ", arg_calls[tid()], @entry(user_string_counted($filename)), string_calls[tid()])
    delete arg_calls[tid()]
    delete string_calls[tid()]
  }'
assert_equal '1 own 1' "$(<stdout)"
