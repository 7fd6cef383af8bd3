/* reloading COUNT LIBRARY...: that many times, loads each library, calls getppid twice through its function
 * `enter`, and unloads it. It fails unless all come to the same address.
 *
 * cflags: -fno-optimize-sibling-calls
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static __attribute__((noipa)) void mark(void) {
    getppid();
}

int main(int argc, char **argv) {
    void *address = NULL;
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--)
        for (int i = 2; i < argc; i++) {
            void *library = dlopen(argv[i], RTLD_NOW);
            void *enter = library ? dlsym(library, "enter") : NULL;
            if (!enter || (address && enter != address))
                return EXIT_FAILURE;
            address = enter;
            for (int call = 0; call < 2; call++)
                ((void (*)(void (*)(void)))enter)(mark);
            dlclose(library);
        }
    return EXIT_SUCCESS;
}
