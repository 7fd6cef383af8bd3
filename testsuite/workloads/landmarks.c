/* Passes look() three addresses, and writes to `offsets` how far each lies from the start of its file. First
 * it fails with EBADF in a second thread and with ENOENT in its own. At last it sets a signal's action, and
 * exits with 3. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int datum = 1;

__attribute__((noipa)) static void look(const void *code, const void *library, const void *data) {
    __asm__ volatile("" : : "r"(code), "r"(library), "r"(data));
}

__attribute__((noipa)) static void after_failure(void) {}

static void *fail_to_close(void *unused) {
    close(-1);
    after_failure();
    return unused;
}

static size_t offset_of(const void *address) {
    Dl_info file;
    return dladdr(address, &file) ? (size_t)((const char *)address - (const char *)file.dli_fbase) : 0;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, fail_to_close, NULL);
    pthread_join(thread, NULL);
    open("/no/such/file", O_RDONLY);
    after_failure();

    look(main, puts, &datum);
    FILE *offsets = fopen("offsets", "w");
    fprintf(offsets, "%zx %zx %zx\n", offset_of(main), offset_of(puts), offset_of(&datum));
    fclose(offsets);

    struct sigaction action = {.sa_handler = SIG_IGN};
    sigaddset(&action.sa_mask, SIGINT);
    sigaddset(&action.sa_mask, SIGTERM);
    sigaction(SIGUSR1, &action, NULL);
    return 3;
}
