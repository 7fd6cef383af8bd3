# shellcheck shell=bash disable=SC2016
# on: guests debuginfo
# timeout: 240
# A module's DWARF gives its lines, parameters, locals and statics at the addresses where it was loaded.

# Only two modules of each architecture have their debuginfo unpacked (lib/kernels.sh).
if [[ $ARCH == x86_64 ]]; then
    module=cpuid other=msr directory=arch/x86/kernel function=cpuid_read
    parameters='\$file:struct file\* .*\$count:' inlined='copy_to_user@include/linux/uaccess.h' dropped_function=cpuid_init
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
    cat >workload <<<'dd if=/dev/cpu/1/cpuid of=leaves bs=48 count=1 status=none && : </dev/cpu/0/msr'
    expected() {
        printf '%s\n' '48 1' '48 48 1' 'msr_open 0 1' 'progress 1 '{0,16,32,48} "$(od -An -tx4 -j4 -N4 leaves | xargs)" 1
    }
else
    module=michael_mic other=md4 directory=crypto function=michael_update
    parameters='\$desc:struct shash_desc\* .*\$len:' inlined='rol32@include/linux/bitops.h' dropped_function=michael_mic_init
    # The hash takes its input 4 bytes at a time, and starts from the halves of its key.
    cat >module.stp <<'END'
global lines, progress, key, start
probe module("michael_mic").function("michael_update") { printdln(" ", $len, kernel_string_n($data, 4)) }
probe module("michael_mic").statement("michael_update@michael_mic.c:*") {
  lines[pp()] = 1
  if (@defined($data)) { if (!start) start = $data; progress[$data - start] = 1 }
  if (@defined($mctx->l) && key == 0) key = $mctx->l
}
probe module("michael_mic").function("michael_update").return {
  printdln(" ", $return, $len, symname($alg->update) == "michael_update")
}
probe module("md4").function("md4_update").return { printdln(" ", ppfunc(), $return, $len) }
probe end {
  foreach (done+ in progress) printdln(" ", "progress", done)
  printf("%x\n", key)
  foreach (line in lines) count++
  println(count > 5)
}
END
    cat >workload <<'END'
python3 -c 'import socket
for name, key in ("michael_mic", b"12345678"), ("md4", None):
    hash = socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET)
    hash.bind(("hash", name))
    if key: hash.setsockopt(socket.SOL_ALG, socket.ALG_SET_KEY, key)
    hash.accept()[0].send(b"twelve bytes")'
END
    modprobe algif_hash
    expected() { printf '%s\n' '12 twel' '0 12 1' 'md4_update 0 12' 'progress '{0,4,8,12} 34333231 1; }
fi
modprobe -a $module $other
trap 'rmmod $module $other' EXIT

run 0 tapster -L "module(\"$module\").function(\"*@*.[ch]\")"
assert_match stdout "^module\(\"$module\"\).function\(\"$function@$directory/$module.c:[0-9]+\"\) $parameters"
assert_match stdout "^module\(\"$module\"\).function\(\"$inlined:[0-9]+\"\)"
assert_no_match stdout $dropped_function

check() {
    run 0 tapster module.stp -c 'sh workload'
    assert_empty stderr
    expected | assert_file stdout
}
check

installed=/usr/lib/debug/lib/modules/$(uname -r)/kernel/$directory/$module.ko
dropped=$(nm "$installed" | grep -o '__UNIQUE_ID_license[0-9_]*$')
run 1 tapster -p2 -e "probe begin { println(&@var(\"$dropped\", \"$module\")) }"
assert_match stderr 'the kernel has dropped that part of the module'

# As with CONFIG_DEBUG_INFO_COMPRESSED_ZSTD.
objcopy --compress-debug-sections=zstd "$installed" compressed.ko
mount --bind compressed.ko "$installed"
trap 'umount "$installed"; rmmod $module $other' EXIT
check

# Another build's file is passed over, and a server may have the right one.
served=served/buildid/$(readelf -n compressed.ko | awk '/Build ID/ { print $3 }')
mkdir -p "$served"
cp compressed.ko "$served/debuginfo"
cp "${installed%/*}/$other.ko" compressed.ko
export DEBUGINFOD_URLS=file://$PWD/served DEBUGINFOD_CACHE_PATH=$PWD/cache
statements="module(\"$module\").statement(\"$function@$module.c:*\")"
run 1 tapster -l "$statements"
assert_match stderr "$module.ko is not from the build that is running"
run 0 tapster --debuginfod -l "$statements"
assert_match stdout "$function@$directory/$module.c:[0-9]+"
