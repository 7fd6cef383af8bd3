# shellcheck shell=bash
# on: guests arm64
# The variables of kvm.entry and kvm.exit on arm64.

run 0 tapster -c tiny_machine -e '
  global exits, balance
  probe kvm.entry { if (vcpu_id == 3 && name == "entry") balance++ }
  probe kvm.exit {
    balance--
    if (reason =~ "^(HVC64|DABT_LOW)$") exits[name, vcpu_id, @cast(vcpu, "kvm_vcpu")->vcpu_idx, isa, reason_code, reason]++
  }
  probe end {
    foreach (count = [name, id, index, isa, code, reason] in exits-) printf("%s %d %d %d %#x %s %d\n", name, id, index, isa, code, reason, count)
    println(balance)
  }'
assert_empty stderr
assert_file stdout <<END
exit 3 0 0 0x16 HVC64 25
exit 3 0 0 0x24 DABT_LOW 11
0
END
