# shellcheck shell=bash
# on: host guests
# The variables of vm's probes of faults and mappings. Some need a kernel whose functions can be probed.

cat >script.stp <<'END'
global seen, pending
@define ours %( (pid() == target() && address >> 24 == 0x500) %)
probe vm.mmap, vm.munmap { if (@ours) printf("%s %p %d\n", name, address, length) }
probe vm.brk { if (pid() == target() && execname() == "heap") printf("%s %d from %#x\n", name, length, address) }
probe vm.pagefault {
  if (!@ours) next
  seen[execname(), name, sprintf("write %d offset %d", write_access, address & 0xfff)]++
  pending[tid()] = 1
}
probe vm.pagefault.return {
  if (!(tid() in pending)) next
  delete pending[tid()]
  if (execname() == "fresh") seen[execname(), name, sprintf("minor %d", vm_fault_contains(fault_type, VM_FAULT_MINOR))]++
}
%( @1 != "host" %?
  probe vm.write_shared { if (@ours) seen[execname(), name, sprintf("offset %d", address & 0xfff)]++ }
  probe vm.write_shared_copy { if (@ours) seen[execname(), name, sprintf("zero %d offset %d", zero, address & 0xfff)]++ }
%)
probe end { foreach (count = [step, probe_name, what] in seen) printdln(" ", step, probe_name, what, count) }
END
run 0 tapster script.stp "$PLACE" -c 'pages anonymous'
assert_empty stderr
heap=$(sed -n 's/^heap grew from //p' stdout)
grep -v '^heap grew\|write_shared' stdout | sort >common
assert_file common <<END
brk 20480 from $heap
copier pagefault write 1 offset 8 20
fresh pagefault minor 1 300
fresh pagefault write 1 offset 8 300
mmap 0x500000000 1392640
munmap 0x500000000 1392640
zeroes pagefault write 0 offset 8 40
zeroes pagefault write 1 offset 8 7
END
[[ $PLACE != host ]] || exit 0

grep write_shared stdout | sort >copies
assert_file copies <<END
copier write_shared offset 8 20
copier write_shared_copy zero 0 offset 8 20
zeroes write_shared offset 8 7
zeroes write_shared_copy zero 1 offset 8 7
END

# shellcheck source=testsuite/lib/cgroup.sh
. "$TOP/testsuite/lib/cgroup.sh"
make_small_cgroup
echo 'echo $$ >cgroups/small/cgroup.procs; exec dd if=/dev/zero of=/dev/null bs=64M count=1' >glutton
run 0 tapster -c 'sh -c "sh glutton; true"' -e 'probe vm.oom_kill { printdln(" ", name, task_execname(task), execname()) }'
assert_file stdout <<<'oom_kill dd dd'
