/* How much memory this process could still take without making the host or its cgroup run short. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct free_memory {
    size_t bytes;
    bool is_of_cgroup; /* rather than of the host */
};

struct free_memory find_free_memory(void);
