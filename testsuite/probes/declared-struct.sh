# shellcheck shell=bash
# The kernel only declares struct rpc_iostats, which the module sunrpc defines.

modprobe sunrpc
run 0 tapster -e 'probe oneshot {
  metrics = &@cast(task_current(), "rpc_clnt", "kernel")->cl_metrics[0]
  println(&metrics[1] - metrics == @cast_module_sizeof("sunrpc", "rpc_iostats"), &metrics->om_ops - metrics)
}'
assert_file stdout <<<18
