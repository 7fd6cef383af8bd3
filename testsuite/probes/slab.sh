# shellcheck shell=bash
# on: host guests
# The variables of vm's probes of the kernel's allocators, for a buffer, a path and a perf event.

run 0 tapster -c allocations -e '
  @define in_step(name) %( (pid() == target() && execname() == @name) %)
  probe vm.kmalloc, vm.kmalloc_node {
    if (@in_step("allocating") && bytes_req == 1000)
      printdln(" ", ptr, name, bytes_alloc, gfp_flags & 0xcc0, gfp_flag_name =~ "^GFP_USER", caller_function == symname(call_site))
  }
  probe vm.kmem_cache_alloc, vm.kmem_cache_alloc_node {
    if (@in_step("allocating") && caller_function =~ "getname")
      printdln(" ", ptr, name, bytes_req > 100, bytes_alloc >= bytes_req, gfp_flag_name =~ "^GFP_KERNEL")
  }
  probe vm.kfree, vm.kmem_cache_free { if (@in_step("allocating")) printdln(" ", ptr, name, call_site < 0, caller_function !~ "^0x") }
  probe vm.kmalloc_node, vm.kmem_cache_alloc_node {
    if (@in_step("on a node") && caller_function =~ "^(rb_alloc|perf_event_alloc)")
      printdln(" ", ptr, name, caller_function =~ "^rb", bytes_req <= bytes_alloc, gfp_flag_name =~ "^GFP_KERNEL")
  }
  probe end { printdln(" ", 0, gfp_flag_str(0xdc0), gfp_flag_str(0x2820), gfp_flag_str(0x100cca)) }'
# Interrupts allocate and free too, and the kernel holds back their hits within a handler.
assert_equal '' "$(sed '/hits\? skipped by the kernel/d' stderr)"
# Keeps the frees of the objects that were seen.
awk '$2 !~ /free/ || live[$1] { live[$1] = $2 !~ /free/; sub(/^[^ ]* /, ""); print }' stdout >events
assert_file events <<END
kmalloc 1024 3264 1 1
kfree 1 1
kmem_cache_alloc 1 1 1
kmem_cache_free 1 1
kmem_cache_alloc_node 0 1 1
kmalloc_node 1 1 1
GFP_KERNEL|__GFP_ZERO GFP_ATOMIC|__GFP_NOWARN GFP_HIGHUSER_MOVABLE
END
