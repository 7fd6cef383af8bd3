/* transfer READS WRITES SIZE: makes that many reads and writes of SIZE bytes, and one read that fails.
 *
 * It is static so that no dynamic loader adds reads of its own.
 * cflags: -static
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static char buffer[1 << 20];

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    long reads = strtol(argv[1], NULL, 10);
    long writes = strtol(argv[2], NULL, 10);
    long size = strtol(argv[3], NULL, 10);
    int source = open("/dev/zero", O_RDONLY);
    int sink = open("/dev/null", O_WRONLY);
    if (size > (long)sizeof buffer || source < 0 || sink < 0)
        return 2;

    while (reads-- > 0)
        if (read(source, buffer, size) != size)
            return 1;
    while (writes-- > 0)
        if (write(sink, buffer, size) != size)
            return 1;
    return read(sink, buffer, size) >= 0;
}
