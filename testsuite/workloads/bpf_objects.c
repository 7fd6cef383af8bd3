/* Prints how many BPF programs, maps and links the kernel holds. */
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static int count(enum bpf_cmd next_id) {
    int found = 0;
    for (union bpf_attr query = {0}; syscall(SYS_bpf, next_id, &query, sizeof query) == 0; found++)
        query.start_id = query.next_id;
    return found;
}

int main(void) {
    printf("%d %d %d\n", count(BPF_PROG_GET_NEXT_ID), count(BPF_MAP_GET_NEXT_ID),
           count(BPF_LINK_GET_NEXT_ID));
    return 0;
}
