/* Kprobes, one at a time through the kprobe perf event, or thousands in one kprobe_multi link. */
#include "runtime/attach/attach.h"
#include "runtime/attach/links.h"

#include "compiler/target/tracefs.h"
#include "runtime/attach/return_pools.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A kprobe_multi link for returns has a pool with a record for each call in progress, unless the kernel
 * builds it on the function graph tracer. */
enum {
    POOL_CALLS_PER_ADDRESS_AND_CPU = 2,
    POOL_BYTES_PER_CALL = 64, /* and a pointer for each possible CPU */
    USUAL_POOL_CALLS = 1 << 15,
    MOST_POOL_CALLS = 1 << 20,
    USUAL_BYTES_OF_ALL_POOLS = 32 << 20,
};

static bool is_barred(const struct attachments *attachments, const struct hook *hook) {
    vector_each (address, &attachments->barred_parts)
        if (*address == hook->event.function.address)
            return true;
    return false;
}

static int attach_kprobe(struct attachments *attachments, const struct hook *hook, int program_fd) {
    const struct event *event = &hook->event;
    if (is_barred(attachments, hook))
        return -EINVAL;
    if (event->function.pool_calls && attach_with_return_pool(attachments, hook, program_fd) == 0)
        return 0;
    static int type;
    if (type <= 0 && (type = perf_source_type("kprobe")) < 0)
        return type;

    /* Bit 0 of the config asks for returns. An address is exact, and spares the kernel a search. */
    struct perf_event_attr attributes = {
        .type = type, .config = event->kind == EVENT_KRETPROBE, .kprobe_addr = event->function.address};
    if (!event->function.address && event->function.name)
        attributes.kprobe_func =
            (uintptr_t)(event->function.module ? arena_printf(&attachments->arena, "%s:%s",
                                                              event->function.module, event->function.name)
                                               : event->function.name);
    int error =
        link_perf_event(attachments, hook, program_fd, &attributes, -1, 0); /* it fires on every CPU */
    if (error && event->function.hands_over_to)
        vector_push(&attachments->arena, &attachments->barred_parts, event->function.hands_over_to);
    return error;
}

/* The request names no address, so it always fails, but the kernel checks permission first. */
bool kernel_denies_kprobes(void) {
    int type = perf_source_type("kprobe");
    int fd = type < 0 ? type : open_perf_event(&(struct perf_event_attr){.type = type}, -1, 0);
    if (fd >= 0)
        close(fd);
    return fd == -EACCES;
}

/* Asks for a return probe far from the function's entry, which always fails, and returns why. */
static int refusal_of_name(int type, const char *name) {
    int fd = open_perf_event(
        &(struct perf_event_attr){
            .type = type, .config = true, .kprobe_func = (uintptr_t)name, .probe_offset = INT32_MAX + 2U},
        -1, 0);
    if (fd >= 0)
        close(fd);
    return fd;
}

/* Newer kernels refuse an ambiguous name with an error of its own, before they look at the offset. Every
 * kernel has several functions called name_show. */
bool is_unique_kernel_symbol(const char *name) {
    int type = perf_source_type("kprobe");
    if (type <= 0 || refusal_of_name(type, "name_show") != -EADDRNOTAVAIL)
        return false;
    int error = refusal_of_name(type, name);
    return error == -ENOENT || error == -EINVAL;
}

static const char *explain_kprobe(const struct hook *hook, int error) {
    (void)hook;
    switch (-error) {
    case EINVAL:
    case ENOENT:
    case EBUSY:
    case EADDRNOTAVAIL:
    case EOPNOTSUPP:
        return "the kernel does not let this code be probed; try one of its callers";
    case EILSEQ:
        return "no instruction starts at that address";
    default:
        return NULL;
    }
}

static void read_traceable(struct attachments *attachments) {
    static char present;
    FILE *stream = tracefs_open("available_filter_functions");
    if (!stream)
        return;
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, stream) > 0)
        dictionary_put(&attachments->arena, &attachments->traceable,
                       arena_strndup(&attachments->arena, line, strcspn(line, " \n")), &present);
    free(line);
    fclose(stream);
}

/* Returns how many addresses to list in a kprobe_multi link. BPF cannot set the size of the link's pool of
 * return records: the kernel derives it from the length of the list. But the link fires only once at an
 * address however often that is listed, so repeating addresses enlarges the pool for threads that sleep in
 * the calls. */
static size_t addresses_to_list(const struct attachments *attachments, const struct hook **hooks,
                                size_t count) {
    if (hooks[0]->event.kind != EVENT_KRETPROBE || hooks[0]->event.function.is_on_graph)
        return count;
    int64_t cpus = MAX(libbpf_num_possible_cpus(), 1);
    int64_t bytes = USUAL_BYTES_OF_ALL_POOLS / attachments->return_batch_count;
    int64_t calls = MIN(USUAL_POOL_CALLS, bytes / (POOL_BYTES_PER_CALL + cpus * (int64_t)sizeof(void *)));
    for (size_t i = 0; i < count; i++)
        calls = MAX(calls, MIN(hooks[i]->event.function.maxactive, MOST_POOL_CALLS));
    return MAX(count, (size_t)howmany(calls, POOL_CALLS_PER_ADDRESS_AND_CPU * cpus));
}

static int link_as(struct attachments *attachments, const struct hook **hooks, size_t count, int program_fd,
                   enum bpf_attach_type type) {
    struct arena scratch = {0};
    size_t listed = addresses_to_list(attachments, hooks, count);
    unsigned long *addresses = arena_array(&scratch, unsigned long, listed);
    const char **names = arena_array(&scratch, const char *, listed);
    __u64 *cookies = arena_array(&scratch, __u64, listed);
    for (size_t i = 0; i < listed; i++) {
        addresses[i] = hooks[i % count]->event.function.address;
        names[i] = hooks[i % count]->event.function.name;
        cookies[i] = hooks[i % count]->site;
    }
    /* libbpf 1.1 refuses the type of a session. */
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.link_create.prog_fd = program_fd;
    request.link_create.attach_type = type;
    request.link_create.kprobe_multi = (__typeof__(request.link_create.kprobe_multi)){
        .flags = hooks[0]->event.kind == EVENT_KRETPROBE ? BPF_F_KPROBE_MULTI_RETURN : 0,
        .cnt = listed,
        .addrs = addresses[0] ? (uintptr_t)addresses : 0,
        .syms = addresses[0] ? 0 : (uintptr_t)names,
        .cookies = (uintptr_t)cookies};
    int fd = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request);
    fd = fd < 0 ? -errno : fd;
    arena_free(&scratch);
    return keep_link(attachments, hooks[0], fd);
}

static int link_batch(struct attachments *attachments, const struct hook **hooks, size_t count,
                      int program_fd) {
    return link_as(attachments, hooks, count, program_fd, BPF_TRACE_KPROBE_MULTI);
}

int link_session(struct attachments *attachments, hook_list hooks, int program_fd,
                 enum bpf_attach_type type) {
    vector_each (hook, &hooks)
        if (is_barred(attachments, *hook))
            return -EINVAL;
    int error = link_as(attachments, hooks.items, hooks.count, program_fd, type);
    if (!error)
        attachments->links.items[attachments->links.count - 1].is_session = true;
    return error;
}

/* One bad function fails the whole link, and the kernel does not say which, so this bisects the list. */
static void link_by_halves(struct attachments *attachments, const struct hook **hooks, size_t count,
                           int program_fd, failure_list *failed) {
    if (!count || link_batch(attachments, hooks, count, program_fd) == 0)
        return;
    if (count == 1) {
        vector_push(&attachments->arena, failed, (struct failure){hooks[0], -EINVAL});
        return;
    }
    link_by_halves(attachments, hooks, count / 2, program_fd, failed);
    link_by_halves(attachments, hooks + count / 2, count - count / 2, program_fd, failed);
}

/* Compares by address, or by name if the kernel hides addresses, which makes them all 0. */
static int compare_functions(const void *a, const void *b) {
    const struct event *left = &(*(const struct hook *const *)a)->event;
    const struct event *right = &(*(const struct hook *const *)b)->event;
    if (!left->function.address && !right->function.address)
        return strcmp(left->function.name, right->function.name);
    return (left->function.address > right->function.address) -
           (left->function.address < right->function.address);
}

static void attach_kprobe_batch(struct attachments *attachments, hook_list hooks, int program_fd,
                                failure_list *failed) {
    /* A link fires once at an address, however often it lists it, so further hooks there need another
     * link. */
    qsort(hooks.items, hooks.count, sizeof(const struct hook *), compare_functions);
    hook_list distinct = {0}, repeated = {0}, traceable = {0};
    vector_each (hook, &hooks)
        if (is_barred(attachments, *hook))
            vector_push(&attachments->arena, failed, (struct failure){*hook, -EINVAL});
        else
            vector_push(&attachments->arena,
                        hook > hooks.items && compare_functions(hook - 1, hook) == 0 ? &repeated : &distinct,
                        *hook);
    if (repeated.count)
        attach_kprobe_batch(attachments, repeated, program_fd, failed);
    if (!distinct.count || link_batch(attachments, distinct.items, distinct.count, program_fd) == 0)
        return;

    if (!attachments->traceable.count)
        read_traceable(attachments);
    vector_each (hook, &distinct) {
        bool is_traceable = !attachments->traceable.count ||
                            dictionary_get(&attachments->traceable, (*hook)->event.function.name);
        if (is_traceable)
            vector_push(&attachments->arena, &traceable, *hook);
        else
            vector_push(&attachments->arena, failed, (struct failure){*hook, -EINVAL});
    }
    link_by_halves(attachments, traceable.items, traceable.count, program_fd, failed);
}

uint64_t kprobe_link_misses(const struct link *link) {
    /* struct bpf_link_info as of Linux 6.7. Older kernels leave the counts at 0. */
    struct {
        uint32_t type, id, program_id;
        union {
            struct {
                uint64_t addresses, count_and_flags, missed;
            } batch;
            struct {
                uint64_t type, name, length_and_offset, address, missed;
            } single;
        };
    } info;
    memset(&info, 0, sizeof info);
    uint32_t size = sizeof info;
    if (bpf_obj_get_info_by_fd(link->fd, &info, &size) != 0)
        return 0;
    return info.type == BPF_LINK_TYPE_KPROBE_MULTI ? info.batch.missed : info.single.missed;
}

static bool is_batched(const struct hook *hook) {
    return hook->event.function.in_batch;
}

const struct attacher kprobe_attacher = {
    .request.type = BPF_PROG_TYPE_KPROBE,
    .newest_first = true,
    .attach = attach_kprobe,
    .is_batched = is_batched,
    .batch_type = BPF_TRACE_KPROBE_MULTI,
    .attach_batch = attach_kprobe_batch,
    .explain = explain_kprobe,
};

/* Unlike kprobes, these run oldest first: the newest kretprobe replaces the return address first, and so
 * regains control last. Those on the function graph tracer run newest first (attach.c). */
const struct attacher kretprobe_attacher = {
    .request.type = BPF_PROG_TYPE_KPROBE,
    .attach = attach_kprobe,
    .is_batched = is_batched,
    .batch_type = BPF_TRACE_KPROBE_MULTI,
    .attach_batch = attach_kprobe_batch,
    .explain = explain_kprobe,
};
