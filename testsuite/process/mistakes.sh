# shellcheck shell=bash disable=SC2016
# on: host
# A point that cannot be had is an error that names the file and says why.
orders=$(command -v orders)
libc=/lib/x86_64-linux-gnu/libc.so.6

# refused REGEX PROBE
refused() {
    run 1 tapster -p4 -e "probe $2"
    assert_match stderr "$1"
}

for size in 10 70 5000 $(($(stat -c %s "$orders") - 1)); do
    head -c "$size" "$orders" >short
    refused 'error: /.*/short is truncated or damaged' 'process("./short").function("main") { }'
done
cp "$orders" foreign
printf '\267' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
refused 'foreign is not for x86-64' 'process("./foreign").mark("*") { }'
refused 'foreign is not for x86-64' 'begin { println(@cast(0, "order", "./foreign")->id) }'
echo 'some words' >text
refused 'text is not an ELF program' 'process("./text").function("main") { }'
mkfifo pipe
refused 'pipe is not a regular file' 'process("./pipe").function("main") { }'
refused 'cannot read ./absent' 'process("./absent").function("main") { }'
refused "no program 'absent' in .PATH" 'process("absent").begin { }'
refused 'no process with the id 4194304' 'process(4194304).function("main") { }'
refused 'give -c or -x' 'process.function("main") { }'

refused 'did you mean price' 'process("orders").function("prize") { }'
refused 'it is in a library' 'process("orders").function("fork") { }'
refused 'inlined everywhere' 'process("orders").function("twice").return { }'
refused 'would crash the program' 'process("orders").function("_start").return { }'
refused 'did you mean sizes' 'process("orders").mark("size") { }'
refused "uses no library 'libssl'" 'process("orders").library("libssl").function("*") { }'
refused 'chooses, at load time' "process(\"$libc\").function(\"gettimeofday\") { }"
refused 'register.* probes cannot read' 'process("orders").function("stretch") { println($factor) }'
call=$(objdump -d "$orders" | awk -F '[ :]+' '/call.*<note>/ && !seen++ { print "0x" $2 }')
refused 'no instruction is known to start' "process(\"orders\").statement($((call + 1))) { }"

echo 'int main(void) { __asm__(".globl locked, vector; .type locked, @function; .type vector, @function;"
    "locked: lock incl (%rdi); vector: vmovdqu %ymm0, (%rdi)"); }' | gcc -x c -o odd -
refused 'cannot probe the instruction' 'process("./odd").function("locked") { }'
refused 'cannot probe the instruction' 'process("./odd").function("vector") { }'

# An optional point that exists is not dropped in silence, unless another stands in for it.
run 0 tapster -p4 -e 'probe process("./odd").{function("main"), function("locked")?, function("absent")?} { println(1) }'
assert_match stderr 'warning: a site is left out; cannot probe .*locked.*: the kernel cannot probe the instruction'
assert_no_match stderr 'warning.*absent'
run 0 tapster -p4 -e 'probe process("./odd").function("locked")!, process("./odd").function("main") { println(1) }'
assert_empty stderr
run 0 tapster -p4 -e 'probe process("./odd").function("locked")!, process("./odd").function("absent")? { println(1) } probe begin { }'
assert_match stderr 'warning: a site is left out; cannot probe .*locked'

# A probe may follow a leading broadcast, unless a loop starts there.
echo 'int main(void) { __asm__(".globl fills, loops; .type fills, @function; .type loops, @function;"
    "fills: vpbroadcastb %esi, %zmm16; mov %rdi, %rax; ret;"
    "loops: vpbroadcastb %esi, %zmm16; 1: dec %rdi; jnz 1b; ret"); }' | gcc -x c -o broadcasts -
run 0 tapster -p4 -e 'probe process("./broadcasts").function("fills").{call,return} { println(1) }'
refused 'cannot probe the instruction' 'process("./broadcasts").function("loops") { }'

strip -g -o bare "$orders"
refused 'needs the DWARF of /.*/bare' 'process("./bare").statement("price@orders.c:*") { }'
refused 'install the debuginfo of /.*/bare, or use long_arg' 'process("./bare").function("price") { println($order) }'
refused 'only the address of this variable' 'process("./bare").function("price") { println(@var("orders_seen")) }'

# DWARF that cannot be read is named with the cause.
source=$TOP/testsuite/workloads/orders.c
needs_dwarf() {
    refused "$1" 'process("./built").function("price") { println($order->id) }'
    refused "$1" 'process("./built").statement("price@orders.c:*") { }'
    refused "$1" 'begin { println(@cast(0, "order", "./built")->id) }'
}
gcc -g -gsplit-dwarf -gdwarf-4 -c "$source"
gcc -pthread -o built orders.o
objcopy --compress-debug-sections=zstd orders.dwo
needs_dwarf 'objcopy --decompress-debug-sections on /.*/orders.dwo .*cannot read zstd'
objcopy --decompress-debug-sections orders.dwo
dwp -e built
gcc -g -gsplit-dwarf -gdwarf-4 -O1 -c "$source"
needs_dwarf 'orders.dwo is from another build'
rm orders.dwo
needs_dwarf 'restore /.*/orders.dwo .*cannot read its DWARF from /.*/built.dwp'
rm built.dwp
needs_dwarf 'restore /.*/orders.dwo .-gsplit-dwarf put DWARF of /.*/built there'
gcc -g -pthread -o built orders.o -x c - <<<'int other;'
run 0 tapster -l 'process("./built").function("price")'
assert_match stderr 'part of the DWARF of /.*/built cannot be read: restore /.*/orders.dwo'
for version in 4 5; do
    gcc -g -gsplit-dwarf -gdwarf-$version -fdebug-types-section -pthread -o built "$source"
    needs_dwarf 'build /.*/built without -fdebug-types-section'
done
for form in --quiet --dwarf-5; do
    cp "$orders" built
    cp "$orders" twin
    dwz $form -m supplement -r built twin
    rm supplement
    needs_dwarf 'restore /.*/supplement .dwz moved DWARF of /.*/built there'
done

# A script stands for its interpreter, and an alias for the function that it names.
printf '#!/usr/bin/env orders\n' >script
run 0 tapster -l 'process("./script").function("price")'
assert_match stdout '/orders"\)\.function\("price@.*orders\.c:[0-9]+"\)$'
run 0 tapster -L 'process("orders").library("libc").function("malloc").call'
assert_match stdout 'libc\.so\.6"\)\.function\("malloc@.*\$bytes:'

# A library may be named without its path or its version.
for library in libc libc.so.6; do
    run 0 tapster -c 'getsids 3' -e 'global n; probe process("'$library'").function("getsid") { n += target_set_pid(pid()) } probe end { println(n) }'
    assert_equal 6 "$(<stdout)"
done
