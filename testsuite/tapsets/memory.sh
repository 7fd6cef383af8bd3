# shellcheck shell=bash
# on: host guests
# Reading a process's memory and the kernel's, at good addresses and at bad ones.

cat >memory.stp <<'END'
@define first %( %( arch == "x86_64" %? di %: orig_x0 %) %)
@define show(value) %( try { println(@value) } catch (message) { println("error: ", message) } %)

probe kernel.trace("sys_enter") {
  if ($id != %( arch == "x86_64" %? 124 %: 156 %) || pid() != target() || !$regs->@first) next
  at = $regs->@first
  printdln(" ", user_char(at), user_short(at), user_ushort(at), user_int(at), user_long(at), user_ulong(at) == user_int64(at))
  printdln(" ", user_int8(at), user_uint8(at), user_int16(at), user_uint16(at), user_int32(at), user_uint32(at))
  printdln("|", user_string(at + 12), user_string_n(at + 8, 3), user_string_n(at + 8, 0), user_string_quoted(at + 8))
  printdln("|", user_string_n_quoted(at + 8, 4), user_string_n_quoted(at + 8, 12, 8), user_buffer_quoted(at + 18, 4, 100))
  printdln("|", user_string_utf16(at + 32), user_string_utf32(at + 48), kernel_or_user_string_quoted(at + 12))
  printdln("|", user_int(8), user_int_warn(8), user_string(8, "none"), user_string_nofault(8), user_string_warn(16, "warned"),
           user_string_quoted(8), user_buffer_quoted(8, 1, 9), user_string_utf16(8, "none"), user_string_quoted_utf32(8))
  @show(user_int_error(8)) @show(user_string(8)) @show(user_string_utf32(at))

  name = &task_current()->comm[0]
  printdln("|", kernel_string(name), kernel_string_n(name, 3), kernel_string_quoted(name), kernel_buffer_quoted(name + 4, 3),
           kernel_or_user_string_quoted(name))
  printf("%x %x %x %x\n", kernel_char(name), kernel_short(name), kernel_int(name), kernel_long(name) & 0xffffffffffffff)
  third = &$regs->%( arch == "x86_64" %? dx %: regs[2] %)
  printdln(" ", kernel_char(third), kernel_short(third), kernel_int(third), kernel_pointer(third), atomic_read(third))
  printdln("|", kernel_string(8, "none"), kernel_string_quoted(8), kernel_buffer_quoted(8, 3))
  @show(kernel_long(8))
  printdln(" ", @offsetof("struct list_head", prev), &@container_of(&$regs->@first, "struct pt_regs", @first) == $regs,
           @cast_module_sizeof("kernel", "struct list_head"), @type_sizeof($regs) == @cast_module_sizeof("kernel", "struct pt_regs"), @task(task_current())->tgid > 0,
           @type_member_defined("pt_regs", sp), @type_member_defined("pt_regs", none))
}
END

run 0 tapster memory.stp -c self_portrait
assert_file stdout <<'END'
-8 -1800 63736 -84281096 -72623859790382856 1
-8 248 -1800 63736 -84281096 4210686200
"quoted"|tab||"tab\t\"quoted\""
"tab\t"|"tab"...|"d\"\0\0"
żó🐢|żó🐢|"\"quoted\""
0|0|none||warned|0x8|0x8|none|0x8
error: read fault at user address 0x8
error: user string copy fault at 0x8
error: invalid UTF-32
sitter|sit|"sitter"|"er\0"|"sitter"
73 6973 74746973 726574746973
-3 -3 -3 -3 -3
none|0x8|0x8
error: read fault at kernel address 0x8
8 1 16 1 1 1 0
END
assert_match stderr 'WARNING: read fault at user address 0x8'
assert_match stderr 'WARNING: user string copy fault at 0x10'
