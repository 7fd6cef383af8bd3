# shellcheck shell=bash disable=SC2016
# on: host guests
# timeout: 600
# Every public function has a doc comment, compiles against this kernel's types and passes its verifier in a
# kernel handler; or else it is refused by name.

mapfile -t files < <(find "$TOP/tapsets" -name '*.stp' \( ! -path '*/arch/*' -o -path "*/arch/$ARCH/*" \))
(cd "$TOP" && awk -f doc/tools/definitions.awk "${files[@]#"$TOP/"}") | grep '^function' >functions
assert_between 400 10000 "$(wc -l <functions)"
awk -F '\t' '$5 == "" && $6 != "refused" { print $2 }' functions >undocumented
assert_empty undocumented

# The host's kernel may be built without NFS or SCSI, and so lack their types.
[[ $PLACE != host ]] || sed -Ei '/\t(nfsd|nfs_inode|rpc_client|scsi_device)\.stp\t/d' functions
[[ $PLACE == host ]] || modprobe -a nfs scsi_mod

# Turns signatures into statements that call the functions with arguments that cannot be folded, and use the results.
calls() {
    sed -E 's/\w+:long([,)])/number\1/g; s/\w+:string([,)])/text\1/g
            s/^(\w+):(long|string)(.*)/println(\1\3)/'
}

# Handlers that are loaded and attached, but call nothing. Few of them, since each has the routines verified anew.
grep -v -e 'refused$' -e 'Only for handlers that run in user space' functions | cut -f 4 | calls | split -l 60 - part.
for part in part.*; do
    cat >script.stp <<END
global number, text
probe begin { number = 1; text = "text" }
probe kernel.trace("sys_enter") {
  if (pid() != target() || \$id != 9999) next
$(<"$part")
}
END
    run 0 tapster -w script.stp -c true
    # Recent kernels allow less in a uprobe's handler that holds a lock, since it turns preemption off.
    [[ $PLACE == newest ]] || continue
    sed -i 's/kernel.trace("sys_enter")/process.function("step")/; s/$id != 9999/$thread != number++/' script.stp
    run 0 tapster -w script.stp -c 'preempted 1 0'
done

if [[ $PLACE == host ]]; then
    while IFS=$'\t' read -r _ name _ signature _; do
        run 1 tapster -g -p4 -e "probe begin { number = 1; text = \"\"; $(calls <<<"$signature") }"
        assert_match stderr "error: $name\(\) "
    done < <(grep 'refused$' functions)
fi
