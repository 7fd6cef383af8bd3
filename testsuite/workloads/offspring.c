/* Makes a thread, and then a child at nice 5 that moves from CPU 0 to CPU 1, sleeps, fails to run /missing
 * and runs this program again, to exit with 7.
 *
 * cflags: -static
 */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void move_to(int cpu) {
    cpu_set_t one = {0};
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void *do_nothing(void *unused) {
    return unused;
}

int main(int argc, char **argv) {
    if (argc > 1)
        return 7;
    move_to(0);
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);

    setpriority(PRIO_PROCESS, 0, 5);
    pid_t child = fork();
    if (child == 0) {
        move_to(1);
        usleep(500000);
        /* On the stack, the paths are sure to be in memory. */
        char missing[] = "/missing", self[] = "/proc/self/exe";
        execl(missing, missing, NULL);
        execl(self, argv[0], "again", NULL);
    }
    return waitpid(child, NULL, 0) != child;
}
