/* Makes system calls that reach kernel functions with parameters of every kind, and known values.
 *
 * cflags: -static
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void) {
    int failed = open("/proc/loadavg", O_RDONLY | O_NOFOLLOW) < 0;
    failed |= access("/usr/bin/env", X_OK);
    failed |= socket(AF_INET, SOCK_DGRAM, 0) < 0;
    int zeroes = open("/dev/zero", O_RDONLY);
    failed |= mmap((void *)0x70000000, 12288, PROT_READ, MAP_PRIVATE, zeroes, 5 << 12) == MAP_FAILED;
    failed |= setgid(77);
    return failed || getgid() != 77;
}
