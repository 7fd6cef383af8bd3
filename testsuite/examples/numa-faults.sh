# shellcheck shell=bash
# on: guests kallsyms-all
# numa-faults.stp finds the node of each page, and tells it from that of the CPU.

run 0 tapster "$TOP/examples/memory/numa-faults.stp" -c 'pages nodes'
assert_empty stderr
node=$(sed -n 's/^on node //p' stdout)
awk '$1 == "bound" { $1 = $1; print }' stdout >counts
assert_file counts <<END
bound 1 70 $((node == 1 ? 70 : 0)) $((node == 1 ? 0 : 70))
bound 0 30 $((node == 0 ? 30 : 0)) $((node == 0 ? 0 : 30))
END
