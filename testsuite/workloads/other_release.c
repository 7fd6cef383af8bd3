/* Preloaded, it makes uname() give the release of RHEL 9, whose kernel has most features of Linux 6.
 * cflags: -shared -fPIC */
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The commands that the program starts are left as they are. */
__attribute__((constructor)) static void stop_preloading(void) {
    unsetenv("LD_PRELOAD");
}

int uname(struct utsname *name) {
    static const char release[] = "5.14.0-503.el9";
    int result = (int)syscall(SYS_uname, name);
    memcpy(name->release, release, sizeof release);
    return result;
}
