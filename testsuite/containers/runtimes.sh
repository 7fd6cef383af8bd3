# shellcheck shell=bash disable=SC2016
# on: guests x86_64
# timeout: 400
# Two containers of real runtimes do the same work on the same image, and --container sees exactly one of them.
# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"

make_image
add_to_image "$(command -v transfer)" /app/transfer
# The program has no symbols, and its debuginfo is only in the image.
add_to_image "$(command -v stacks)" /app/sorter
id=$(readelf -n image/app/sorter | awk '/Build ID/ { print $3 }')
mkdir -p "image/usr/lib/debug/.build-id/${id::2}"
objcopy --only-keep-debug image/app/sorter "image/usr/lib/debug/.build-id/${id::2}/${id:2}.debug"
strip image/app/sorter
ln -s /app/sorter image/bin/true # on the host, this path is another program
start_container runc web sleep 1000
start_container crun db sleep 1000

# These processes join the containers from outside, so they do not descend from their first processes.
cat >transfers <<'END'
runc exec web transfer 300 200 1000 &
crun exec db transfer 300 200 1000
wait
transfer 300 200 1000
END
for name in web db; do
    run 0 tapster --container $name --example iotop -G interval=1000 -c 'sh transfers'
    assert_empty stderr
    assert_match stdout '^transfer +301 +300000 +200 +200000$'
done
run 0 tapster --container db --example strace -c 'sh transfers'
assert_equal '300 200' "$(grep -c ' read(3, .*, 1000) = 1000$' stdout) $(grep -c ' write(4, .*, 1000) = 1000$' stdout)"
assert_equal 1 "$(grep ' read(3, .*, 1000) = 1000$' stdout | cut -d ' ' -f 1 | sort -u | wc -l)"

# A name means the container's file, and links are followed inside it. Both containers map the same inode.
echo 'runc exec web sorter deep 7; crun exec db sorter deep 4' >descents
run 0 tapster --container web -c 'sh descents' -e '
    global calls
    probe process("/bin/true").function("descend"), process("sorter").function("mark").return,
          process("/app/s*r").library("libc").function("getppid") { calls[pp()]++ }'
assert_empty stderr
assert_match stdout '^calls\["process\("/app/sorter"\).function\("descend"\)"\]=7$'
assert_match stdout '^calls\["process\("/app/sorter"\).function\("mark"\).return"\]=1$'
assert_match stdout '^calls\["process\("/app/sorter"\).library\("/lib/.*/libc.so.6"\).function\(".*getppid.*"\)"\]=1$'
run 1 tapster --container web -e 'probe process("/usr/bin/env").function("*") { }'
assert_match stderr "there is no '/usr/bin/env' in the target.s root directory"
run 0 tapster --container web -c 'crun exec db sorter deep 4' -e 'probe process("sorter").function("descend") { print(1) }'
assert_match stderr 'never fired: the container web was idle or blocked for the whole run$'

# Without --container, the root comes from --target-namespaces or --sysroot, and all processes count.
web=$(runc state web | jq .pid)
for option in --target-namespaces="$web" --sysroot=image; do
    run 0 tapster "$option" -c 'sh descents' -e 'global calls; probe process("/bin/true").function("descend") { calls++ }'
    assert_file stdout <<<'calls=11'
done

# The functions agree with what the container's own shell says of itself.
run 0 tapster --container db -c "crun exec db sh -c 'echo \$\$'" -e '
    probe syscall.exit_group { printdln(" ", ns_pid(), container_pid(), container_tid(), container_name(), cgroup_path()) }'
own=$(grep -x '[0-9]*' stdout)
assert_match stdout "^$own $own $own db /machine/db\$"

# -x NAME picks the container's process among those of that name.
run 0 tapster --container web -x sleep -e 'probe thread.now { printdln(" ", pid(), target(), ns_pid()) }'
assert_file stdout <<<"$web $web 1"
run 1 tapster --container db -x "$web" -e 'probe oneshot { }'
assert_match stderr 'that process is not in the container db'

# The profile is printed when the container and its mounts are gone.
cat >sorts <<'END'
runc exec web sorter sort 500 &
crun exec db sorter clock 500
wait
runc delete --force web && umount web/root
END
run 0 tapster --container web --example oncpu -c 'sh sorts'
weight() { awk -v pattern="$1" '$0 ~ pattern { sum += $NF } END { print sum + 0 }' stdout; }
assert_between 20 1000 "$(weight '^sorter;_start;.*;main;sort_with;qsort_r;.*;(heavy|light);spin')"
assert_no_match stdout '^(crun|sh|tapster);|;main;microseconds'

# A restart is reported, whether or not the answer is empty.
echo 'crun exec db transfer 1 0 1; crun delete --force db; crun run --detach --bundle db db' >restart
run 0 tapster --container db -c 'sh restart' -e 'global reads; probe syscall.read { if (execname() == "transfer") reads++ }'
assert_file stdout <<<'reads=2'
assert_file stderr <<<'tapster: warning: the container db was restarted during the run, and the new one was not traced'
run 0 tapster --container db -c 'crun delete --force db' -e 'probe syscall.getpgid { print(1) }'
assert_match stderr 'never fired: the container db has exited$'
