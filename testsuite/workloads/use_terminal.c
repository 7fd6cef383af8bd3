/* use_terminal: opens a pseudo-terminal, gives it a size, and sends a line through it.
 *
 * cflags: -static
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d", __LINE__))

int main(void) {
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(master >= 0 && unlockpt(master) == 0);
    int slave = open(ptsname(master), O_RDWR | O_NOCTTY);
    struct termios settings;
    CHECK(tcgetattr(slave, &settings) == 0);
    settings.c_lflag &= ~ECHO;
    CHECK(tcsetattr(slave, TCSANOW, &settings) == 0);
    CHECK(ioctl(slave, TIOCSWINSZ, &(struct winsize){24, 80, 640, 480}) == 0);
    CHECK(ioctl(slave, TIOCSWINSZ, &(struct winsize){50, 132, 800, 600}) == 0);

    char line[100];
    CHECK(write(master, "hello\n", 6) == 6 && poll(&(struct pollfd){slave, POLLIN, 0}, 1, -1) == 1);
    CHECK(read(slave, line, sizeof line) == 6);
    return close(slave) != 0;
}
