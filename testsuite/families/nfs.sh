# shellcheck shell=bash disable=SC2016
# timeout: 400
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
trap 'rpc.nfsd 0; kill $daemons; umount -l served /var/lib/nfs /proc/fs/nfsd' EXIT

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
END

run 0 tapster -c 'sh workload' "$TOP/testsuite/families/nfs.script"
assert_empty stderr
sort -u stdout >events
sort <<END | assert_file events
client 127.0.0.1 2049 2049 6 6 3 3 0 0 1 1
inode 127.0.0.1 6 1 8192 3 1
nfs.aop.readpages 3 8192 2
nfs.aop.set_page_dirty 1 1
nfs.aop.write_begin 0 4096 4096
nfs.aop.write_end 0 4096 4096
nfs.aop.writepage 1 1
nfs.aop.writepages 8192 2 0
nfs.fop.aio_read / data 0 8192 1 1
nfs.fop.aio_write / data 0 4096 1 1
nfs.fop.aio_write / data 4096 8192 1 1
nfs.fop.check_flags 2048
nfs.fop.check_flags $((O_LARGEFILE | 66))
nfs.fop.flush data 1 1 0
nfs.fop.fsync 3 3
nfs.fop.fsync data 1 1 0
nfs.fop.llseek -12288 1 SEEK_CUR
nfs.fop.lock 6 0 9223372036854775807 2 1 100640
nfs.fop.lock 6 10 29 1 1 100640
nfs.fop.mmap 8192 1
nfs.fop.open 2 0
nfs.fop.open data 1 1 0
nfs.fop.read / data 0 8192 1 1
nfs.fop.read.return 8192 8192
nfs.fop.read_iter / data 0 8192 1 1
nfs.fop.release data 1 1 0
nfs.fop.sendfile 8192 100
nfs.fop.write / data 0 4096 1 1
nfs.fop.write / data 4096 8192 1 1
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
sunrpc.clnt.call_sync.return MKDIR 0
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
sunrpc.svc.process nfsd 127.0.0.1 6 1
sunrpc.svc.process.return nfsd 127.0.0.1 6 1
sunrpc.svc.recv nfsd
sunrpc.svc.register nfsd nfsd 6 2049
sunrpc.svc.send nfsd 127.0.0.1 6 1
END

# The rarer events, and the end of the server.
cat >workload <<END
set -e
# Version 4.0 releases a lock's owner without waiting.
mount -t nfs -o vers=4.0 127.0.0.1:/ mounted
flock mounted/data true
test ! -e mounted/missing
umount mounted

# A write to a part of a page reads it first, and a lease on the server's side makes that read start again.
mount -t nfs -o vers=3,nolock,mountport=2050,mountproto=tcp,rsize=8192,wsize=8192 "127.0.0.1:$PWD/served" mounted
head -c 4096 /dev/zero >served/leased
perl -e '\$SIG{IO} = sub { exit }; open F, "+<served/leased"; fcntl F, 1024, 1 or die; \$| = 1; print "\n"; sleep' |
    { read -r leased && printf x 1<>mounted/leased; }
test ! -e mounted/missing
umount mounted

# A call that ends after its first two words is dropped.
bash -c 'exec 3<>/dev/tcp/127.0.0.1/2049; printf "\x80\0\0\x08\1\1\1\1\0\0\0\0" >&3; cat <&3'
exportfs -f
rpc.nfsd 0
END
run 0 tapster -c 'sh workload' -e '
  probe nfs.aop.readpage { printdln(" ", name, page_index, size, i_size, rsize, d_name(file->f_path->dentry)) }
  probe nfs.{proc3, proc4}.lookup { if (filename == "missing") printdln(" ", name, server_ip, name_len) }
  probe nfsd.{proc3, proc4}.lookup, nfsd.lookup { if (filename == "missing") printdln(" ", name, client_ip, version, filelen) }
  @define peer %( name, servername, progname, prog, vers, prot, port %)
  probe sunrpc.clnt.call_async { if (procname == "RELEASE_LOCKOWNER") printdln(" ", @peer, procname, dead) }
  probe sunrpc.clnt.restart_call { if (vers == 3) printdln(" ", @peer, xid != 0) }
  probe sunrpc.sched.delay { if (vers == 3) printdln(" ", name, prog, delay / HZ()) }
  probe sunrpc.clnt.shutdown_client { if (prog == 100003 && vers == 3 && om_bytes_sent > 4096) printdln(" ", @peer, om_ops > 3) }
  probe sunrpc.clnt.shutdown_client.return, sunrpc.svc.destroy.return { printdln(" ", name, retstr) }
  probe sunrpc.svc.drop { if (rq_xid == 0x01010101) printdln(" ", name, sv_name, ip_ntop(peer_ip), rq_prot) }
  probe sunrpc.svc.destroy { if (sv_prog == 100003) printdln(" ", name, sv_name, sv_progname, sv_nrthreads, rpccnt > 20, rpcbadauth) }'
assert_empty stderr
sort -u stdout >events
assert_file events <<'END'
nfs.aop.readpage 0 1 4096 8192 leased
nfs.proc3.lookup 127.0.0.1 7
nfs.proc4.lookup 127.0.0.1 7
nfsd.lookup 127.0.0.1 3 7
nfsd.lookup 127.0.0.1 4 7
nfsd.proc3.lookup 127.0.0.1 3 7
nfsd.proc4.lookup 127.0.0.1 4 7
sunrpc.clnt.call_async 127.0.0.1 nfs 100003 4 6 2049 RELEASE_LOCKOWNER 0
sunrpc.clnt.restart_call 127.0.0.1 nfs 100003 3 6 2049 1
sunrpc.clnt.shutdown_client 127.0.0.1 nfs 100003 3 6 2049 1
sunrpc.clnt.shutdown_client.return N/A
sunrpc.sched.delay 100003 5
sunrpc.svc.destroy nfsd nfsd 0 1 0
sunrpc.svc.destroy.return N/A
sunrpc.svc.drop nfsd 127.0.0.1 6
END
