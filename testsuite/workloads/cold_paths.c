/* Passes text in pages that it has never touched, to functions and to system calls; and recurses deeply.
 * cflags: -fno-optimize-sibling-calls */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

/* The text lies at `offset` in a new mapping of a file. Only pages before the text's last are resident. */
static char *cold_at(size_t offset, const char *text) {
    int fd = memfd_create("text", 0);
    if (pwrite(fd, text, strlen(text) + 1, (off_t)offset) < 0)
        _exit(1);
    char *pages = mmap(NULL, 2 * (size_t)PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    close(fd);
    if (offset)
        pages[0] = 1; /* a write brings in no neighbours */
    return pages + offset;
}

static char *cold(const char *text) {
    return cold_at(0, text);
}

#define TRACED(name)                                                                 \
    __attribute__((noipa)) static void name(const char *first, const char *second) { \
        __asm__ volatile("" : : "r"(first), "r"(second));                            \
    }

TRACED(plain)
TRACED(after_changes)
TRACED(at_return)
TRACED(with_bad_pointer)
TRACED(in_loop)

__attribute__((noipa)) static int descend(int depth) {
    return depth > 1 ? descend(depth - 1) + 1 : 1;
}

int main(void) {
    plain(cold("one"), cold_at(PAGE - 3, "across pages"));
    plain(cold(""), cold("after an empty one"));
    after_changes(cold("two"), cold_at(PAGE - 3, "across again"));
    at_return(cold("three"), cold("four"));
    with_bad_pointer((char *)PAGE, cold("five"));
    const char *texts[] = {cold("six"), cold("seven"), cold("eight"), NULL};
    in_loop((const char *)texts, NULL);
    descend(100);

    open(cold("/dev/../dev/null"), O_WRONLY);
    open(cold_at(PAGE - 3, "/no/such/file"), O_WRONLY);
    open("", O_WRONLY);
    execve(cold("/no/such/program"), (char *[]){(char[]){"nothing"}, NULL}, NULL);
    execve(cold("/bin/true"), (char *[]){cold("true"), cold("--so"), NULL}, NULL);
    return 1;
}
