/* The maps of a run. User space maps the heap, and so shares its bytes with the kernel's handlers. */
#include "runtime/load/load.h"

#include "compiler/abi/counters.h"
#include "compiler/abi/file_tables.h"
#include "runtime/lib/pool.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int freeze_formats(int fd) {
    const struct kernel_formats formats = {.symbol = "%ps", .symbol_with_offset = "%pS"};
    int error = bpf_map_update_elem(fd, &(uint32_t){0}, &formats, BPF_ANY);
    return error ? error : bpf_map_freeze(fd);
}

int create_segment(size_t pages) {
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE | BPF_F_INNER_MAP);
    return bpf_map_create(BPF_MAP_TYPE_ARRAY, "tapster_pool", sizeof(uint32_t), POOL_PAGE_BYTES, pages,
                          &options);
}

static int create_map(const struct maps *maps, enum map_index map, size_t ring_size) {
    const struct {
        const char *name;
        enum bpf_map_type type;
        size_t key_size, value_size, capacity;
        uint32_t flags;
    } shapes[MAP_COUNT] = {
        [MAP_HEAP] = {"tapster_heap", BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), maps->heap_size, 1,
                      BPF_F_MMAPABLE},
        [MAP_RING] = {"tapster_ring", BPF_MAP_TYPE_RINGBUF, 0, 0, ring_size, 0},
        [MAP_SEGMENTS] = {"tapster_segment", BPF_MAP_TYPE_ARRAY_OF_MAPS, sizeof(uint32_t), sizeof(uint32_t),
                          POOL_MOST_SEGMENTS, 0},
        [MAP_BELL] = {"tapster_bell", BPF_MAP_TYPE_RINGBUF, 0, 0, getpagesize(), 0},
        [MAP_FORMATS] = {"tapster_formats", BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
                         sizeof(struct kernel_formats), 1, BPF_F_RDONLY_PROG},
        [MAP_PAGES] = {"tapster_pages", BPF_MAP_TYPE_HASH, sizeof(uint32_t), sizeof(struct page), MOST_PAGES,
                       BPF_F_NO_PREALLOC},
        [MAP_COUNTERS] = {"tapster_counter", BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(uint32_t),
                          sizeof(uint32_t), (size_t)libbpf_num_possible_cpus() * MOST_COUNTERS, 0},
        /* Preallocated, as entries are added while the scheduler's locks are held. */
        [MAP_THREAD_COUNTS] = {"tapster_counts", BPF_MAP_TYPE_HASH, sizeof(word),
                               sizeof(struct thread_counts), MOST_COUNTED_THREADS, 0},
    };
    /* A map of maps needs an example of its inner maps. */
    int example = map == MAP_SEGMENTS ? create_segment(1) : 0;
    if (example < 0)
        return example;
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = shapes[map].flags, .inner_map_fd = example);
    int fd = bpf_map_create(shapes[map].type, shapes[map].name, shapes[map].key_size, shapes[map].value_size,
                            shapes[map].capacity, &options);
    if (map == MAP_SEGMENTS)
        close(example);
    return fd;
}

static int create_maps(struct maps *maps, const struct program *program, size_t ring_size) {
    unsigned wanted = program->maps | 1U << MAP_HEAP | 1U << MAP_RING | 1U << MAP_FORMATS;
    if (program->stack_needs & NEED_USER_FILES)
        wanted |= 1U << MAP_PAGES;
    if (wanted & 1U << MAP_BELL)
        wanted |= 1U << MAP_SEGMENTS;
    for (enum map_index map = 0; map < MAP_COUNT; map++)
        if (wanted >> map & 1 && (maps->fds[map] = create_map(maps, map, ring_size)) < 0)
            return maps->fds[map];
    return freeze_formats(maps->fds[MAP_FORMATS]);
}

/* The pool grows into the addresses after the heap. Reserving them all would count against RLIMIT_AS, so
 * instead the heap is mapped far from where the kernel puts programs, libraries and stacks. */
static int map_heap(struct maps *maps) {
    void *const lonely_address = (void *)((uintptr_t)1 << 45); // NOLINT(performance-no-int-to-ptr)
    int fd = maps->fds[MAP_HEAP];
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    void *heap = mmap(lonely_address, maps->heap_size, PROT_READ | PROT_WRITE, flags, fd, 0);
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
