/* How much memory this process could still take without making the host or its cgroup run short. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct free_memory {
    size_t bytes;
    bool is_of_cgroup; /* rather than of the host */
    /* The hard limit and the room of the cgroup that would have the least room if it dropped all of its page
     * cache. Both are SIZE_MAX if no cgroup has a hard limit. Taking more than that room gets a process in
     * the cgroup killed. */
    size_t cgroup_limit, cgroup_room;
};

struct free_memory find_free_memory(void);

static inline double in_mebibytes(size_t bytes) {
    return (double)bytes / (1 << 20);
}
