/* Calls getsid as many times as its argument says, on each of two processes. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char *argv[]) {
    long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pid_t child = fork();
    for (long call = 0; call < calls; call++)
        getsid(0);
    return child < 0 || (child > 0 && wait(NULL) < 0);
}
