# shellcheck shell=bash disable=SC2016
# errno, registers by their DWARF numbers, offsets and build ids, and probe points that give an address.

program=$(command -v landmarks)
libc=$(ldd "$program" | awk '/libc\.so/ { print $3 }')
build_id() { readelf -n "$1" | awk '/Build ID/ { print $3 }'; }
address() { echo "0x$(nm "$program" | awk -v name="$1" '$3 == name { print $1 }')"; }

# DWARF's numbers for the registers of three arguments, the stack pointer and the instruction pointer.
numbers=(5 4 1 7 16)
[[ $ARCH == x86_64 ]] || numbers=(0 1 2 31 32)
unknown=$((numbers[4] + 1))

cat >script.stp <<'END'
function last_error() { return @errno }
probe process.function($1).exported { println("main ", ppfunc()) }
probe process.function("after_failure") { println(errno_str(@errno), " ", last_error()) }
probe process.statement($2).nearest {
  printf("%x %x %x\n", umodaddr(ulong_arg(1)), umodaddr(ulong_arg(2)), umodaddr(ulong_arg(3)))
  for (i = 1; i <= 3; i++) println(umodbuildid(ulong_arg(i)))
  printdln(" ", arch_bytes(), uarch_bytes(), @uregister($3) == ulong_arg(1), @uregister($4) == ulong_arg(2),
           @uregister($5) == ulong_arg(3), @uregister($6) == register("sp"), @uregister($7) == uaddr())
  try { println(umodaddr(8)) } catch (message) { println(message) }
  try { println(umodbuildid(8)) } catch (message) { println(message) }
  try { println(@uregister($7 + 1)) } catch (message) { println(message) }
}
probe kprobe.function("do_sigaction") {
  if (pid() == target() && int_arg(1) == 10)
    printdln(" ", @kregister($3), @uregister($3), @kderef(8, @kregister($4)), sigset_mask_str(get_sigaction_mask(pointer_arg(2))),
             sigset_mask_str(get_sigset(&@cast(pointer_arg(2), "k_sigaction")->sa->sa_mask)))
}
probe syscall.exit_group { if (pid() == target()) println("exit ", @errno) }
probe syscall.exit_group.return, syscall.exit.return { println("never ", retstr) }
probe kprocess.exit { if (tid() == target()) printdln(" ", WIFEXITED(code), WEXITSTATUS(code), WTERMSIG(code)) }
END
tapster -g -w -c landmarks script.stp "$(address main)" "$(address look)" "${numbers[@]}" >stdout || true
assert_file stdout <<END
main main
EBADF 9
ENOENT 2
$(<offsets)
$(build_id "$program")
$(build_id "$libc")
$(build_id "$program")
8 8 1 1 1 1 1
umodaddr 0x8 unknown
umodbuildid 0x8 unknown
there is no register $unknown
10 10 1 2,15 2,15
exit 2
1 3 0
END

run 1 tapster -p2 -c landmarks -e 'probe process.function($1).exported { }' "$(address look)"
assert_match stderr 'has no exported function at'
