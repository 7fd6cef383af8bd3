/* cold_names FILE [evicted]: passes paths in all sorts of pages that it has never touched. It creates FILE,
 * and with a second argument, drops the file from the page cache before each call. Every call fails. */
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096L
#define MIB (1L << 20)

static int file;
static bool evicts;

/* Maps the whole file anew, with the text at that offset. */
static char *cold_at(off_t offset, const char *text, int protection) {
    if (pwrite(file, text, strlen(text) + 1, offset) < 0)
        _exit(1);
    if (evicts && (fdatasync(file) || posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED)))
        _exit(1);
    return (char *)mmap(NULL, offset + 2 * PAGE, protection, MAP_PRIVATE, file, 0) + offset;
}

static char *cold(const char *text) {
    static off_t offset;
    return cold_at(offset += 16 * MIB, text, PROT_READ);
}

/* The mode marks the call for the test. */
static void try_open(const char *path) {
    syscall(SYS_openat, AT_FDCWD, path, O_WRONLY, 0123);
}

static void open_unreadable_paths(void) {
    try_open((char *)PAGE);
    try_open(cold_at(0, "/no/access", PROT_NONE));
    try_open((char *)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file, 4096 * MIB)); /* beyond the file's end */
    char *endless = cold_at(PAGE - 4, "/no/end", PROT_READ);
    munmap(endless + 4, PAGE);
    try_open(endless);
}

#ifdef __x86_64__
static void call_with_32_bits(void) {
    enum {
        UNLINK = 10
    };
    off_t offset = 3 * MIB;
    cold_at(offset, "/no/narrow", PROT_READ);
    char *path = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_32BIT, file, offset);
    long result = UNLINK;
    __asm__ volatile("int $0x80" : "+a"(result) : "b"(path + (1L << 40)) : "memory");
}
#endif

int main(int argc, char **argv) {
    evicts = argc > 2;
    file = argc > 1 ? open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;
    try_open(cold_at(0, "/no/first", PROT_READ));
    try_open(cold_at(PAGE - 3, "/no/across", PROT_READ));
    try_open(cold_at(2 * PAGE - sizeof "/no/more", "/no/more", PROT_READ));
    try_open(cold_at(1100 * MIB + 5 * PAGE + 7, "/no/far", PROT_READ));

    /* One large write makes large folios, where the file system has them. */
    static char block[MIB];
    memcpy(block + 77 * PAGE, "/no/large", sizeof "/no/large");
    if (pwrite(file, block, sizeof block, 4 * MIB) < 0)
        return 1;
    try_open(cold_at(4 * MIB + 77 * PAGE, "/no/large", PROT_READ));

    /* The first page is a private copy, and the second is still the file's. */
    char *changed = cold_at(PAGE - 5, "/no/xcopy", PROT_READ | PROT_WRITE);
    changed[4] = 'a';
    try_open(changed);

    /* If there is swap, the copy goes there, while the cache has the file's text. */
    changed = cold_at(8 * PAGE, "/no/stale", PROT_READ | PROT_WRITE);
    memcpy(changed, "/no/fresh", sizeof "/no/fresh");
    madvise(changed, PAGE, MADV_PAGEOUT);
    try_open(changed);

    try_open(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    open_unreadable_paths();

    syscall(SYS_renameat, AT_FDCWD, cold("/no/old"), AT_FDCWD, cold("/no/new"));
    syscall(SYS_mount, cold("/no/device"), cold("/no/place"), cold("nofs"), 0, NULL);
    syscall(SYS_mkdirat, AT_FDCWD, cold("/no/such/\"directory\""), 0700);
#ifdef __x86_64__
    call_with_32_bits();
#endif
    syscall(SYS_execve, cold("/no/program"), NULL, NULL);
    return 0;
}
