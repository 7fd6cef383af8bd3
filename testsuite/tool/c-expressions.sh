# shellcheck shell=bash
# on: host
# Constants and integer expressions of C, and the C library's types, are what the C compiler makes of them.

cat >expressions <<'END'
O_CREAT | O_EXCL | O_DIRECTORY
-EIO
/* pure */ AF_INET6 /* unprivileged */
SIGKILL + S_IFMT * MAP_ANONYMOUS - CLONE_NEWNET / 3 % 7
~0U
~0UL >> 1
-8 >> 1
0x80000000 >> 31
-0x80000000
-2147483648
1U - 2
1L - 2U
-1 < 1U
-1L < 1U
-1 < 1UL
-1 / 2U
-7L / 2 + -7 % 3
-1UL / 10
-1UL % 10
CLONE_IO << 1
(unsigned char)-1 + (short)70000
(unsigned)-1
(int)0xffffffff
(uint16_t)-1 - 65536
1 ? -1 : 0U
0 ? 1 : 0 ? 2 : 3
!5 + !0 + (2 && 3) + (0 || 0) + (3 == 3) + (3 != 3) + (2 >= 3) + (2 <= 3)
1 | 2 ^ 7 & 5
1 << 2 + 1
S_ISDIR(040755) * 2 + S_ISREG(040755)
__NR_openat
MSG_DONTWAIT | MSG_NOSIGNAL | MSG_PEEK | MSG_MORE | MSG_ERRQUEUE | SOCK_CLOEXEC
INT_MIN + LONG_MAX + UINT_MAX
IPPROTO_TCP
sizeof(struct iovec) + offsetof(struct sockaddr_in6, sin6_scope_id)
SUM * 3
END

# For each type, some of its members.
cat >members <<'END'
timespec tv_nsec
timeval tv_usec
itimerspec it_value
sockaddr_in sin_port sin_addr
sockaddr_in6 sin6_addr sin6_scope_id
sockaddr_un sun_path
msghdr msg_iov msg_iovlen msg_control msg_flags
mmsghdr msg_len
pollfd revents
epoll_event data
stat st_mode st_size st_blocks
statfs f_bavail f_namelen
rlimit rlim_max
rusage ru_maxrss ru_nivcsw
utsname release machine
flock l_start l_pid
END

{
    printf '#include <%s.h>\n' errno fcntl limits netinet/in poll sched signal stddef stdint stdio time \
        sys/{epoll,mman,resource,socket,stat,statfs,syscall,un,utsname}
    printf '#define SUM 1 + 2\nint main(void) {\n'
    sed 's/.*/printf("%lld\\n", (long long)(&));/' expressions
    awk '{ for (i = 2; i <= NF; i++) printf "printf(\"%%zu\\n\", offsetof(struct %s, %s));\n", $1, $i }' members
    echo '}'
} >judge.c
gcc -w -D_GNU_SOURCE -o judge judge.c

# script PATTERN: prints each expression in the form that the pattern of sed gives it.
script() {
    printf '%%{\n#include <linux/fs.h>\n#define SUM 1 + 2\n%%}\nprobe oneshot {\n'
    sed "s/.*/println($1)/" expressions
    awk '{ for (i = 2; i <= NF; i++) printf "println(&@cast(0, \"%s\", \"<sys/types.h>\")->%s)\n", $1, $i }' members
    echo '}'
}
for form in '%{ & %}' '@const("&")'; do
    script "$form" >script.stp
    run 0 tapster script.stp
    ./judge | assert_file stdout
done

# A function's parameters, in today's form and that of early releases.
cat >functions.stp <<'END'
function is_link(mode) { mode |= 0120000; return %{ S_ISLNK(STAP_ARG_mode) %} }
function pages:long(bytes:long) %{ /* pure */
  STAP_RETVALUE = STAP_ARG_bytes / PAGE_SIZE;
%}
function low_byte:long(n:long) %{ THIS->__retvalue = (signed char)THIS->n; %}
function exiting() %{ STAP_RETURN(PF_EXITING); %}
probe oneshot { printdln(" ", is_link(0777), pages(-1) == (-1 >>> 12), low_byte(511), exiting(), %{ LIMIT * 2 %}) }
END
for executor in auto bpf; do
    run 0 tapster --executor=$executor -DLIMIT='(3 + 4)' functions.stp
    assert_file stdout <<<'1 1 -1 4 14'
done

# tapster does not evaluate #if, so it cannot choose between two definitions. Nor does it follow one for ever.
for definitions in '#if A\n#define X 1\n#else\n#define X 2\n#endif' '#define X (X + X)' '#define X(a) 1'; do
    printf '%%{\n%b\n%%}\nprobe oneshot { println(%%{ X -1 %%}) }\n' "$definitions" >refused.stp
    run 1 tapster refused.stp
    assert_match stderr 'this embedded C cannot run on BPF'
done
