/* A small JIT compiler, which logs its code for profilers as real ones do: jit STEP...
 *
 *   map, dump    starts a perf map in /tmp, or a jitdump in the current directory
 *   load=NAME    puts new code where the last code was, and logs it
 *   move         moves that code to another address, and logs that in the jitdump
 *   call         calls the code, which calls mark(), which calls getppid()
 *   await=FILE   waits until the file is not empty
 *   sh=COMMAND   runs a command, with $MAP set to the path of the perf map
 *
 * cflags: -O1 -g0 -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-stack-protector
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    CODE_BYTES = 256,
    AREA_BYTES = 4096,
    CODE_LOAD = 0,
    CODE_MOVE = 1,
};

/* The linker defines these at the ends of the section. */
extern const char template_start[] __asm__("__start_template"), template_end[] __asm__("__stop_template");

static int map = -1, dump = -1;
static char *code;
static volatile long sink;

__attribute__((section("template"), used)) static void relay(void (*next)(void)) {
    next();
}

__attribute__((noipa)) static void mark(void) {
    sink = getppid();
}

static void add_record(uint32_t kind, const uint64_t *numbers, size_t count, const char *name) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    struct {
        uint32_t kind, size;
        uint64_t time;
        uint32_t pid, tid;
    } start = {kind, 0, now.tv_sec * 1000000000ULL + now.tv_nsec, getpid(), getpid()};
    struct iovec parts[] = {{&start, sizeof start},
                            {(void *)numbers, count * sizeof *numbers},
                            {(void *)name, name ? strlen(name) + 1 : 0},
                            {code, name ? CODE_BYTES : 0}};
    for (int i = 0; i < 4; i++)
        start.size += parts[i].iov_len;
    sink = writev(dump, parts, 4);
}

/* A profiler finds a jitdump by this mapping of it. */
static void start_dump(void) {
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = open(path, O_CREAT | O_TRUNC | O_RDWR, 0600);
    const uint32_t header[10] = {0x4a695444, 1, sizeof header, 0, 0, getpid()};
    sink = write(dump, header, sizeof header);
    sink = (long)mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0);
}

static void put_code(void) {
    memcpy(code, template_start, (uintptr_t)template_end - (uintptr_t)template_start);
    __builtin___clear_cache(code, code + CODE_BYTES);
}

static void load(const char *name) {
    put_code();
    if (map >= 0)
        dprintf(map, "%lx %x %s\n", (unsigned long)code, CODE_BYTES, name);
    if (dump >= 0)
        add_record(CODE_LOAD, (uint64_t[]){(uintptr_t)code, (uintptr_t)code, CODE_BYTES, 0}, 4, name);
}

static void move(void) {
    uintptr_t from = (uintptr_t)code;
    code += CODE_BYTES;
    put_code();
    add_record(CODE_MOVE, (uint64_t[]){(uintptr_t)code, from, (uintptr_t)code, CODE_BYTES, 0}, 5, NULL);
}

static void await_file(const char *path) {
    for (struct stat status; stat(path, &status) != 0 || !status.st_size;)
        usleep(10000);
}

int main(int argc, char **argv) {
    char map_path[64];
    snprintf(map_path, sizeof map_path, "/tmp/perf-%d.map", getpid());
    setenv("MAP", map_path, 1);
    code = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 1; i < argc; i++) {
        char *value = argv[i];
        const char *step = strsep(&value, "=");
        if (!strcmp(step, "map"))
            map = open(map_path, O_CREAT | O_TRUNC | O_WRONLY | O_APPEND, 0600);
        else if (!strcmp(step, "dump"))
            start_dump();
        else if (!strcmp(step, "load"))
            load(value);
        else if (!strcmp(step, "move"))
            move();
        else if (!strcmp(step, "call"))
            ((__typeof__(relay) *)code)(mark);
        else if (!strcmp(step, "await"))
            await_file(value);
        else if (strcmp(step, "sh") != 0 || system(value) != 0) // NOLINT(cert-env33-c)
            return 1;
    }
    return 0;
}
