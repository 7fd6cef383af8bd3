/* The maps of a run. User space maps the heap, and so shares its bytes with the kernel's handlers. */
#include "runtime/load/load.h"

#include "runtime/lib/lib.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int freeze_formats(int fd) {
    const struct kernel_formats formats = {.symbol = "%ps", .symbol_with_offset = "%pS"};
    int error = bpf_map_update_elem(fd, &(uint32_t){0}, &formats, BPF_ANY);
    return error ? error : bpf_map_freeze(fd);
}

static int create_maps(struct maps *maps, const struct program *program, size_t ring_size) {
    const struct {
        const char *name;
        enum bpf_map_type type;
        size_t key_size, value_size, capacity;
        uint32_t flags;
    } shapes[MAP_COUNT] = {
        [MAP_HEAP] = {"tapster_heap", BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), maps->heap_size, 1,
                      BPF_F_MMAPABLE},
        [MAP_RING] = {"tapster_ring", BPF_MAP_TYPE_RINGBUF, 0, 0, ring_size, 0},
        [MAP_ENTRY_VALUES] = {"tapster_entry", BPF_MAP_TYPE_HASH, sizeof(struct entry_key),
                              program->entry_values_size, program->entry_values_capacity, 0},
        [MAP_FORMATS] = {"tapster_formats", BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
                         sizeof(struct kernel_formats), 1, BPF_F_RDONLY_PROG},
        [MAP_PAGES] = {"tapster_pages", BPF_MAP_TYPE_HASH, sizeof(uint32_t), sizeof(struct page), MOST_PAGES,
                       BPF_F_NO_PREALLOC},
    };

    for (int map = 0; map < MAP_COUNT; map++) {
        if ((map == MAP_ENTRY_VALUES && !program->entry_values_size) ||
            (map == MAP_PAGES && !(program->stack_needs & NEED_USER_FILES)))
            continue;
        LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = shapes[map].flags);
        int fd = bpf_map_create(shapes[map].type, shapes[map].name, shapes[map].key_size,
                                shapes[map].value_size, shapes[map].capacity, &options);
        if (fd < 0)
            return fd;
        maps->fds[map] = fd;
    }
    return freeze_formats(maps->fds[MAP_FORMATS]);
}

static int map_heap(struct maps *maps) {
    int fd = maps->fds[MAP_HEAP];
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    void *heap = mmap(NULL, maps->heap_size, PROT_READ | PROT_WRITE, flags, fd, 0);
    if (heap == MAP_FAILED)
        return -errno;
    maps->heap = heap;
    return 0;
}

int maps_open(struct maps *maps, const struct program *program, size_t ring_size) {
    *maps = (struct maps){.heap_size = program->heap_size + HEAP_SLACK};
    for (int map = 0; map < MAP_COUNT; map++)
        maps->fds[map] = -1;

    int error = program->needs_kernel ? create_maps(maps, program, ring_size) : 0;
    if (!error)
        error = map_heap(maps);
    if (error) {
        maps_close(maps);
        return error;
    }

    memcpy(maps->heap, program->image, program->image_size);
    heap_base = maps->heap;
    CONTROL->ring_size = ring_size;
    return 0;
}

void maps_close(struct maps *maps) {
    if (maps->heap) {
        if (heap_base == maps->heap)
            heap_base = NULL;
        munmap(maps->heap, maps->heap_size);
        maps->heap = NULL;
    }
    for (int map = 0; map < MAP_COUNT; map++) {
        if (maps->fds[map] >= 0)
            close(maps->fds[map]);
        maps->fds[map] = -1;
    }
}
