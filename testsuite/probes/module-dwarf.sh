# shellcheck shell=bash disable=SC2016
# on: guests debuginfo x86_64
# timeout: 240
# A module's DWARF gives its lines, parameters, locals and statics at the addresses where it was loaded.
modprobe -a cpuid msr
trap 'rmmod cpuid msr' EXIT

run 0 tapster -L 'module("cpuid").function("*@*.[ch]")'
assert_match stdout '^module\("cpuid"\).function\("cpuid_read@arch/x86/kernel/cpuid.c:[0-9]+"\) \$file:struct file\* .*\$count:'
assert_match stdout '^module\("cpuid"\).function\("copy_to_user@include/linux/uaccess.h:[0-9]+"\)'
assert_no_match stdout cpuid_init

# Leaf 0 of the instruction gives the vendor's name, and each leaf takes 16 bytes.
cat >module.stp <<'END'
global lines, progress, vendor
probe module("cpuid").function("cpuid_read") { printdln(" ", $count, $file->f_inode->i_rdev == MKDEV(203, 1)) }
probe module("cpuid").statement("cpuid_read@cpuid.c:*") {
  lines[pp()] = 1
  if (@defined($bytes) && @defined($cpu)) progress[$cpu, $bytes] = 1
}
probe module("cpuid").statement("cpuid_read@cpuid.c:*") {
  if (@defined($cmd->regs->ebx) && @defined($bytes))
    if ($bytes == 16 && vendor == 0) vendor = $cmd->regs->ebx
}
probe module("cpuid").function("cpuid_read").return {
  printdln(" ", $return, $count, symname($cpuid_fops->read) == "cpuid_read")
}
probe module("msr").function("msr_open").return { printdln(" ", ppfunc(), $return, $inode->i_rdev == MKDEV(202, 0)) }
probe end {
  foreach ([cpu, bytes+] in progress) printdln(" ", "progress", cpu, bytes)
  printf("%x\n", vendor)
  foreach (line in lines) count++
  println(count > 10)
}
END
check() {
    run 0 tapster module.stp -c 'dd if=/dev/cpu/1/cpuid of=leaves bs=48 count=1 status=none && : </dev/cpu/0/msr'
    assert_empty stderr
    assert_file stdout <<END
48 1
48 48 1
msr_open 0 1
progress 1 0
progress 1 16
progress 1 32
progress 1 48
$(od -An -tx4 -j4 -N4 leaves | xargs)
1
END
}
check

installed=/usr/lib/debug/lib/modules/$(uname -r)/kernel/arch/x86/kernel/cpuid.ko
dropped=$(nm "$installed" | grep -o '__UNIQUE_ID_license[0-9_]*$')
run 1 tapster -p2 -e "probe begin { println(&@var(\"$dropped\", \"cpuid\")) }"
assert_match stderr 'the kernel has dropped that part of the module'

# As with CONFIG_DEBUG_INFO_COMPRESSED_ZSTD.
objcopy --compress-debug-sections=zstd "$installed" compressed.ko
mount --bind compressed.ko "$installed"
trap 'umount "$installed"; rmmod cpuid msr' EXIT
check

# Another build's file is passed over, and a server may have the right one.
served=served/buildid/$(readelf -n compressed.ko | awk '/Build ID/ { print $3 }')
mkdir -p "$served"
cp compressed.ko "$served/debuginfo"
cp "${installed%/*}/msr.ko" compressed.ko
export DEBUGINFOD_URLS=file://$PWD/served DEBUGINFOD_CACHE_PATH=$PWD/cache
run 1 tapster -l 'module("cpuid").statement("cpuid_read@cpuid.c:*")'
assert_match stderr 'cpuid.ko is not from the build that is running'
run 0 tapster --debuginfod -l 'module("cpuid").statement("cpuid_read@cpuid.c:*")'
assert_match stdout 'cpuid_read@arch/x86/kernel/cpuid.c:[0-9]+'
