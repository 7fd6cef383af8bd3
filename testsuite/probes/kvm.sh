# shellcheck shell=bash
# on: guests x86_64
# The variables of kvm.entry and kvm.exit under AMD-V. kvm-arm64.sh has those of arm64.

modprobe kvm_amd
# shellcheck disable=SC2016 # a variable of the script
run 0 tapster -c tiny_machine -e '
  global exits, balance, halts
  probe kernel.trace("kvm_exit") { if ($exit_reason == 0x78) halts++ }
  probe kvm.entry { if (vcpu_id == 3 && name == "entry") balance++ }
  probe kvm.exit {
    balance--
    if (reason =~ "^(CPUID|IOIO|HLT)$") exits[name, vcpu_id, @cast(vcpu, "kvm_vcpu", "kvm")->vcpu_idx, isa, reason_code, reason]++
  }
  probe end {
    foreach (count = [name, id, index, isa, code, reason] in exits-) printf("%s %d %d %d %#x %s %d\n", name, id, index, isa, code, reason, count)
    println(balance, " ", halts)
  }'
assert_empty stderr
assert_file stdout <<END
exit 3 0 2 0x72 CPUID 25
exit 3 0 2 0x7b IOIO 10
exit 3 0 2 0x78 HLT 1
0 1
END
