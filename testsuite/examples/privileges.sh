# shellcheck shell=bash
# capability-checks.stp and id-changes.stp follow a process that gives up root's privileges.

run 0 tapster --example capability-checks -o report -c 'lives drop'
assert_empty stderr
awk '$3 ~ /chroot|setuid/ { $1 = $1; print }' report | sort >checks
assert_file checks <<END
lives CAP_SETUID setuid denied 1
lives CAP_SETUID setuid granted 1
lives CAP_SYS_CHROOT chroot denied 5
lives CAP_SYS_CHROOT chroot granted 3
END

# The names are those of the kernel's header.
run 0 tapster -o report -c 'lives drop' -e 'probe capability_check {
    if (in_target() && cap == @const("CAP_SYS_CHROOT") && !granted) {
        println(capability_name(@const("CAP_CHOWN")), " ", capability_name(@const("CAP_CHECKPOINT_RESTORE")), " ",
                capability_name(63), " ", audited)
    } }'
assert_equal 'CAP_CHOWN CAP_CHECKPOINT_RESTORE 63 1' "$(sort -u report)"

run 0 tapster --example id-changes -o report -c 'lives drop'
assert_empty stderr
sed -E -n "s/ +/ /g; s/^ ?$(<stdout) //p" report >changes
assert_file changes <<END
lives 0 0 setresgid(65534, 65534, 65534) = 0
lives 0 65534 setuid(65534) = 0
lives 65534 65534 setuid(0) = -1 (EPERM)
END
