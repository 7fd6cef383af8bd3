# shellcheck shell=bash
# Arguments, registers and results are the same whichever way a probe is attached.

cat >arguments.stp <<'END'
@define by_arch(x86_64, arm64) %( %( arch == "x86_64" %? @x86_64 %: @arm64 %) %)
function is_ours() { return pid() == target() && execname() == "sitter" }

probe syscall.getsid {
  if (!is_ours() || !pointer_arg(1)) next
  printdln(" ", "syscall", int_arg(2), long_arg(3), uint_arg(3), u64_arg(4), s32_arg(5), ulong_arg(6), register(@by_arch("r10", "x3")),
           register(@by_arch("edx", "w2")), u_register(@by_arch("edx", "w2")), register(@by_arch("orig_rax", "x8")), is_return(),
           user_mode(), uaddr() == register(@by_arch("rip", "pc")))
  try { println(int_arg(7)) } catch (message) { println(message) }
  try { println(register("bx2")) } catch (message) { println(message) }
}
probe syscall.getsid.return { if (is_ours() && returnval() < 0) printdln(" ", errno_str(returnval()), is_return()) }

probe kernel.function("vfs_write") {
  if (is_ours())
    printdln(" ", probe_type(), pointer_arg(1) == $file, ulong_arg(3) == $count, register(@by_arch("rsi", "x1")) == $buf, symname(addr()),
             probefunc(), ppfunc(), probemod(), registers_valid(), stack_used() > 0 && stack_used() < 4096)
}
probe kernel.function("vfs_write").return {
  if (is_ours()) printdln(" ", probe_type(), returnval() == $return, register(@by_arch("rax", "x0")) == $return, is_return(), probefunc())
}
probe kprobe.function("ksys_write") {
  if (is_ours())
    printdln(" ", probe_type(), int_arg(1), user_string_n(pointer_arg(2), 3), @by_arch(register("cs") == 16, (register("pstate") & 0xc) != 0), symname(addr()),
             stack_used() + stack_unused() == stack_size(), @by_arch(kernel_pointer(register("sp")), register("lr")) == caller_addr())
}
probe begin {
  printdln(" ", probe_type(), registers_valid(), addr(), user_mode(), is_return(), pp())
  try { println(int_arg(1)) } catch (message) { println(message) }
}
END

run 0 tapster arguments.stp -c self_portrait
assert_file stdout <<END
begin_end 0 0 0 0 begin
cannot access function args in this context
kprobe 3 pat 1 ksys_write 1 1
kprobe 1 1 1 vfs_write vfs_write vfs_write kernel 1 1
kretprobe 1 1 1 ksys_write
syscall 2 -3 4294967293 4 5 6 4 -3 4294967293 $SYS_GETSID 0 0 1
cannot access arg(7)
Unknown register: bx2
ESRCH 1
END
