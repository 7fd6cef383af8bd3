# shellcheck shell=bash
# timeout: 240
# Every alias of a kernel event compiles with all of its variables, whichever functions this kernel has.
# shellcheck source=testsuite/lib/aliases.sh
. "$TOP/testsuite/lib/aliases.sh"

[[ $ARCH != x86_64 ]] || modprobe kvm_amd
modprobe -a scsi_mod bridge nfsd nfsv2 nfsv3 nfsv4
# The variables of a helper alias, or of NFS version 2, are compiled where the kernel has its points.
# nfs.proc3 and its kin need a suffix.
list_aliases | awk '!/^(__)?(go|heap|json|procfs|oneshot|timer)|^nfs\.proc[234]/ {
    sub(/,.*/, "", $1)
    printf "probe %s%s {", $1, /^(__|nfsd\.proc2)/ ? " ?" : ""
    for (i = 2; i <= NF; i++) if ($i != "=") printf " print(%s)", $i
    print " next }"
}' >everything.stp
assert_between 300 2000 "$(wc -l <everything.stp)"
run 0 tapster -p2 everything.stp
assert_empty stderr
