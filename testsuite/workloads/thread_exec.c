/* Becomes true(1) by execveat, from a thread that is not the first. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static void *replace_process(void *arguments) {
    execveat(AT_FDCWD, "/bin/true", arguments, environ, 0);
    _exit(1);
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (argc != 1 || pthread_create(&thread, NULL, replace_process, argv))
        return 1;
    pause();
}
