# shellcheck shell=bash disable=SC2016
# timeout: 240
# One file's life on an export that the test serves to itself, as the client, the server and RPC see it.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

modprobe -a nfsd nfsv3 nfsv4
mkdir served mounted state
mount -t tmpfs served served
mount --bind state /var/lib/nfs
mount -t nfsd nfsd /proc/fs/nfsd
touch state/etab state/rmtab
exportfs -o rw,fsid=0,no_root_squash,no_subtree_check "127.0.0.1:$PWD/served"
rpcbind -f &
daemons=$!
wait_for rpcinfo -p 127.0.0.1 >/dev/null 2>&1
rpc.mountd -F -p 2050 &
daemons+=" $!"
trap 'kill $daemons; umount -l served /var/lib/nfs /proc/fs/nfsd' EXIT

cat >workload <<END
set -e
rpc.nfsd --grace-time 10 --lease-time 10 1
live() {
    mount -t nfs -o "\$1,rsize=8192,wsize=8192" "127.0.0.1:\$2" mounted
    use_file mounted/data
    mkdir mounted/folder
    mv mounted/data mounted/folder/moved
    rm -r mounted/folder
    umount mounted
}
live vers=3,nolock,mountport=2050,mountproto=tcp "$PWD/served"
live vers=4.2 /

# Version 4.0 releases a lock's owner without waiting.
mount -t nfs -o vers=4.0 127.0.0.1:/ mounted
flock mounted/data true
umount mounted

# A write to a part of a page reads it first, and a lease on the server's side makes that read start again.
mount -t nfs -o vers=3,nolock,mountport=2050,mountproto=tcp,rsize=8192,wsize=8192 "127.0.0.1:$PWD/served" mounted
head -c 4096 /dev/zero >served/leased
perl -e '\$SIG{IO} = sub { exit }; open F, "+<served/leased"; fcntl F, 1024, 1 or die; \$| = 1; print "\n"; sleep' |
    { read -r leased && printf x 1<>mounted/leased; }
umount mounted

# A call that ends after its first two words is dropped.
bash -c 'exec 3<>/dev/tcp/127.0.0.1/2049; printf "\x80\0\0\x08\1\1\1\1\0\0\0\0" >&3; cat <&3'
exportfs -f
rpc.nfsd 0
END

run 0 tapster -c 'sh workload' "$TOP/testsuite/families/nfs.script"
assert_empty stderr
sort -u stdout >events
assert_file events <<'END'
nfs.aop.readpages 3 8192 2
nfs.aop.set_page_dirty 1 1
nfs.aop.write_begin 0 4096 4096
nfs.aop.write_end 0 4096 4096
nfs.aop.writepage 1 1
nfs.aop.writepages 8192 2 0
nfs.fop.check_flags 2048
nfs.fop.check_flags 32834
nfs.fop.flush data 1 1 0
nfs.fop.fsync 3 3
nfs.fop.fsync data 1 1 0
nfs.fop.llseek -12288 1 SEEK_CUR
nfs.fop.lock 6 0 9223372036854775807 2 1 100640
nfs.fop.lock 6 10 29 1 1 100640
nfs.fop.mmap 8192 1
nfs.fop.open 2 0
nfs.fop.open data 1 1 0
nfs.fop.read.return 8192 8192
nfs.fop.read_iter / data 0 8192 1 1
nfs.fop.release data 1 1 0
nfs.fop.sendfile 8192 100
nfs.fop.write.return 4096 4096
nfs.fop.write.return 8192 8192
nfs.fop.write_iter / data 0 4096 1 1
nfs.fop.write_iter / data 4096 8192 1 1
nfs.proc3.commit 127.0.0.1 6 3 0 0
nfs.proc3.commit_done 127.0.0.1 6 3 0 1
nfs.proc3.commit_setup 127.0.0.1 6 3 0 0
nfs.proc3.create 127.0.0.1 6 3 data 4 1
nfs.proc3.open 127.0.0.1 6 3 data 2 3
nfs.proc3.read 127.0.0.1 6 3 0 8192
nfs.proc3.read 127.0.0.1 6 3 8192 4096
nfs.proc3.read_done 127.0.0.1 6 3 4096 1
nfs.proc3.read_done 127.0.0.1 6 3 8192 1
nfs.proc3.read_setup 127.0.0.1 6 3 0 8192
nfs.proc3.read_setup 127.0.0.1 6 3 8192 4096
nfs.proc3.release 127.0.0.1 6 3 data 2 3
nfs.proc3.remove 127.0.0.1 6 3 moved 5 1
nfs.proc3.rename 127.0.0.1 6 3 data 4 moved 5 1
nfs.proc3.rename_done 127.0.0.1 6 3 0 1
nfs.proc3.rename_setup 127.0.0.1 6 3 1
nfs.proc3.write 127.0.0.1 6 3 0 8192
nfs.proc3.write 127.0.0.1 6 3 8192 4096
nfs.proc3.write_done 127.0.0.1 6 3 4096 1
nfs.proc3.write_done 127.0.0.1 6 3 8192 1
nfs.proc3.write_setup 127.0.0.1 6 3 0 8192
nfs.proc3.write_setup 127.0.0.1 6 3 8192 4096
nfs.proc4.commit 127.0.0.1 6 4 0 0
nfs.proc4.commit_done 127.0.0.1 6 4 0 1
nfs.proc4.commit_setup 127.0.0.1 6 4 0 0
nfs.proc4.create 127.0.0.1 6 4 data 4 1
nfs.proc4.handle_exception -2
nfs.proc4.read 127.0.0.1 6 4 0 8192
nfs.proc4.read 127.0.0.1 6 4 8192 4096
nfs.proc4.read_done 127.0.0.1 6 4 4096 1
nfs.proc4.read_done 127.0.0.1 6 4 8192 1
nfs.proc4.read_setup 127.0.0.1 6 4 0 8192
nfs.proc4.read_setup 127.0.0.1 6 4 8192 4096
nfs.proc4.remove 127.0.0.1 6 4 moved 5 1
nfs.proc4.rename 127.0.0.1 6 4 data 4 moved 5 1
nfs.proc4.rename_done 127.0.0.1 6 4 0 1
nfs.proc4.rename_setup 127.0.0.1 6 4 1
nfs.proc4.write 127.0.0.1 6 4 0 8192
nfs.proc4.write 127.0.0.1 6 4 8192 4096
nfs.proc4.write_done 127.0.0.1 6 4 4096 1
nfs.proc4.write_done 127.0.0.1 6 4 8192 1
nfs.proc4.write_setup 127.0.0.1 6 4 0 8192
nfs.proc4.write_setup 127.0.0.1 6 4 8192 4096
nfsd.close
nfsd.commit 3 0 0 1
nfsd.commit 4 0 0 1
nfsd.create folder 40000 755
nfsd.create folder 40000 777
nfsd.createv3 data 0 640
nfsd.dispatch 127.0.0.1 6 3 0 0 100003 1
nfsd.open 100000
nfsd.open 40000
nfsd.proc3.commit 127.0.0.1 6 3 0 0 0 0 0
nfsd.proc3.create 127.0.0.1 6 3 0 0 data 4
nfsd.proc3.read 127.0.0.1 6 3 0 0 0 8192 8192
nfsd.proc3.read 127.0.0.1 6 3 0 0 8192 4096 4096
nfsd.proc3.remove 127.0.0.1 6 3 0 0 moved 5
nfsd.proc3.rename 127.0.0.1 6 3 0 0 data 4 moved 5 1
nfsd.proc3.write 127.0.0.1 6 3 0 0 0 8192 8192
nfsd.proc3.write 127.0.0.1 6 3 0 0 8192 4096 4096
nfsd.proc4.commit 127.0.0.1 6 4 0 0 0 0 0
nfsd.proc4.create 127.0.0.1 6 4 0 0 data 4
nfsd.proc4.create 127.0.0.1 6 4 0 0 folder 6
nfsd.proc4.read 127.0.0.1 6 4 0 0 0 8192 8192
nfsd.proc4.read 127.0.0.1 6 4 0 0 8192 4096 4096
nfsd.proc4.remove 127.0.0.1 6 4 0 0 folder 6
nfsd.proc4.remove 127.0.0.1 6 4 0 0 moved 5
nfsd.proc4.rename 127.0.0.1 6 4 0 0 data 4 moved 5 1
nfsd.proc4.write 127.0.0.1 6 4 0 0 0 8192 8192
nfsd.proc4.write 127.0.0.1 6 4 0 0 8192 4096 4096
nfsd.read 3 data 0 8192 1 1 1
nfsd.read 3 data 8192 4096 1 1 1
nfsd.read 4 data 0 8192 1 1 1
nfsd.read 4 data 8192 4096 1 1 1
nfsd.rename 127.0.0.1 6 3 0 0 data 4 moved 5 1
nfsd.rename 127.0.0.1 6 4 0 0 data 4 moved 5 1
nfsd.unlink 127.0.0.1 6 3 0 0 folder 6
nfsd.unlink 127.0.0.1 6 3 0 0 moved 5
nfsd.unlink 127.0.0.1 6 4 0 0 folder 6
nfsd.unlink 127.0.0.1 6 4 0 0 moved 5
nfsd.unlink.return 0
nfsd.write 3 data 0 8192 1 1 1
nfsd.write 3 data 8192 4096 1 1 1
nfsd.write 4 data 0 8192 1 1 1
nfsd.write 4 data 8192 4096 1 1 1
sunrpc.clnt.bind_new_program 127.0.0.1 nfs 100003 3 nfsacl 100227 3
sunrpc.clnt.bind_new_program localhost rpcbind 100000 2 rpcbind 100000 4
sunrpc.clnt.call_sync 127.0.0.1 nfs 100003 3 6 2049 9 MKDIR 0
sunrpc.clnt.clone_client 127.0.0.1 nfs 100003 3 6 2049
sunrpc.clnt.clone_client 127.0.0.1 nfs 100003 4 6 2049
sunrpc.clnt.create_client 127.0.0.1 nfs 100003 3 6 0
sunrpc.clnt.create_client 127.0.0.1 nfs 100003 4 6 2049
sunrpc.sched.execute 3 6
sunrpc.sched.execute 4 6
sunrpc.sched.new_task 3 6
sunrpc.sched.new_task 4 6
sunrpc.sched.release_task 3 6
sunrpc.sched.release_task 4 6
sunrpc.svc.authorise nfsd 127.0.0.1 6 1
sunrpc.svc.create nfsd 5 1
sunrpc.svc.destroy nfsd nfsd 0 1 0
sunrpc.svc.process nfsd 127.0.0.1 6 1
sunrpc.svc.process.return nfsd 127.0.0.1 6 1
sunrpc.svc.recv nfsd
sunrpc.svc.register nfsd nfsd 6 2049
sunrpc.svc.send nfsd 127.0.0.1 6 1
END
