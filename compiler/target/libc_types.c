#include "compiler/target/libc_types.h"

#include <string.h>

/* The C library's name, and the kernel's if it is another. A name alone proves nothing: the kernel has its
 * own struct msghdr and struct sigaction. */
static const char *const shared_types[][2] = {
    {"cmsghdr"},
    {"dirent64", "linux_dirent64"},
    {"epoll_event"},
    {"ethhdr"},
    {"flock"},
    {"icmphdr"},
    {"in6_addr"},
    {"in_addr"},
    {"iovec"},
    {"iphdr"},
    {"itimerspec", "__kernel_itimerspec"},
    {"itimerval", "__kernel_old_itimerval"},
    {"linger"},
    {"mmsghdr"},
    {"msghdr", "user_msghdr"},
    {"pollfd"},
    {"rlimit"},
    {"rusage"},
    {"sembuf"},
    {"sockaddr"},
    {"sockaddr_in"},
    {"sockaddr_in6"},
    {"sockaddr_nl"},
    {"sockaddr_storage", "__kernel_sockaddr_storage"},
    {"sockaddr_un"},
    {"stat"},
    {"statfs"},
    {"statx"},
    {"sysinfo"},
    {"tcp_info"},
    {"tcphdr"},
    {"timespec", "__kernel_timespec"},
    {"timeval", "__kernel_old_timeval"},
    {"tms"},
    {"ucred"},
    {"udphdr"},
    {"utsname", "new_utsname"},
    {"winsize"},
    {"gid_t"},
    {"int16_t", "s16"},
    {"int32_t", "s32"},
    {"int64_t", "s64"},
    {"int8_t", "s8"},
    {"off_t"},
    {"pid_t"},
    {"size_t"},
    {"socklen_t", "u32"},
    {"ssize_t"},
    {"time_t", "s64"},
    {"uid_t"},
    {"uint16_t", "u16"},
    {"uint32_t", "u32"},
    {"uint64_t", "u64"},
    {"uint8_t", "u8"},
};

const struct ctype *find_libc_type(struct image *image, enum type_tag tag, const char *name) {
    for (size_t i = 0; i < COUNT_OF(shared_types); i++)
        if (strcmp(shared_types[i][0], name) == 0)
            return btf_find_type(image, tag, shared_types[i][1] ? shared_types[i][1] : name);
    return tag == TAG_ANY ? basic_type(image, name) : NULL;
}
