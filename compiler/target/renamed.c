#include "compiler/target/renamed.h"

#include "compiler/target/kernel.h"

#include <string.h>

/* A name that was changed more than once has several rows. The first that applies wins. */
static const char *const functions[][2] = {
    {"__alloc_pages", "__alloc_pages_noprof"},
    {"__alloc_pages_nodemask", "__alloc_pages"},
    {"__alloc_pages_nodemask", "__alloc_pages_noprof"},
    {"__do_page_cache_readahead", "page_cache_ra_unbounded"},
    {"__do_page_fault", "handle_mm_fault"},
    {"__generic_file_aio_write", "__generic_file_write_iter"},
    {"__kmalloc", "__kmalloc_noprof"},
    {"__make_request", "blk_mq_submit_bio"},
    {"__set_page_dirty_nobuffers", "filemap_dirty_folio"},
    {"_do_fork", "kernel_clone"},
    {"account_page_dirtied", "__folio_mark_dirty"},
    {"add_to_page_cache_lru", "filemap_add_folio"},
    {"blk_finish_request", "blk_mq_end_request"},
    {"blk_mq_make_request", "blk_mq_submit_bio"},
    {"blk_queue_bio", "blk_mq_submit_bio"},
    {"blk_start_request", "blk_mq_start_request"},
    {"del_timer", "timer_delete"},
    {"del_timer_sync", "timer_delete_sync"},
    {"dev_queue_xmit", "__dev_queue_xmit"},
    {"do_execve", "bprm_execve"},
    {"do_execve_common", "bprm_execve"},
    {"do_filp_open", "do_file_open"},
    {"do_fork", "kernel_clone"},
    {"do_page_fault", "handle_mm_fault"},
    {"do_sync_read", "vfs_read"},
    {"do_sync_write", "vfs_write"},
    {"futex_wait_queue_me", "futex_wait_queue"},
    {"futex_wait_queue_me", "futex_do_wait"},
    {"generic_file_aio_read", "generic_file_read_iter"},
    {"generic_file_aio_write", "generic_file_write_iter"},
    {"generic_file_buffered_read", "filemap_read"},
    {"generic_file_buffered_write", "generic_perform_write"},
    {"generic_make_request", "submit_bio_noacct"},
    {"get_signal_to_deliver", "get_signal"},
    {"ip_route_input", "ip_route_input_noref"},
    {"kfree_skb", "kfree_skb_reason"},
    {"kfree_skb", "sk_skb_reason_drop"},
    {"kfree_skb_reason", "sk_skb_reason_drop"},
    {"kmem_cache_alloc", "kmem_cache_alloc_noprof"},
    {"lock_page_killable", "__folio_lock_killable"},
    {"mem_cgroup_try_charge", "__mem_cgroup_charge"},
    {"scheduler_tick", "sched_tick"},
    {"send_signal", "send_signal_locked"},
    {"shrink_zone", "shrink_node"},
    {"swap_readpage", "swap_read_folio"},
    {"tcp_drop", "tcp_drop_reason"},
    {"tcp_transmit_skb", "__tcp_transmit_skb"},
    {"vfs_readdir", "iterate_dir"},
    {"wait_on_page_bit", "folio_wait_bit"},
};

static const char *const tracepoints[][2] = {
    {"block_rq_abort", "block_rq_error"},
    {"block_sleeprq", "block_getrq"},
    {"kmalloc_node", "kmalloc"},
    {"kmem_cache_alloc_node", "kmem_cache_alloc"},
    {"mm_page_free_direct", "mm_page_free"},
    {"mm_pagevec_free", "mm_page_free_batched"},
    {"mm_vmscan_writepage", "mm_vmscan_write_folio"},
    {"power_frequency", "cpu_frequency"},
    {"power_start", "cpu_idle"},
    {"sched_signal_send", "signal_generate"},
    {"tcp_set_state", "inet_sock_set_state"},
    {"wait_on_page_writeback", "folio_wait_writeback"},
    {"workqueue_execution", "workqueue_execute_start"},
    {"workqueue_insertion", "workqueue_queue_work"},
    {"writeback_dirty_page", "writeback_dirty_folio"},
};

/* The structure, its old member, and the way to that value now. */
static const char *const members[][3] = {
    {"struct bio", "bi_error", "bi_status"},
    {"struct bio", "bi_disk", "bi_bdev->bd_disk"},
    {"struct bio", "bi_rw", "bi_opf"},
    {"struct file", "f_dentry", "f_path->dentry"},
    {"struct file", "f_vfsmnt", "f_path->mnt"},
    {"struct inet_sock", "daddr", "sk->__sk_common->skc_daddr"},
    {"struct inet_sock", "dport", "sk->__sk_common->skc_dport"},
    {"struct inet_sock", "inet_daddr", "sk->__sk_common->skc_daddr"},
    {"struct inet_sock", "inet_dport", "sk->__sk_common->skc_dport"},
    {"struct inet_sock", "inet_num", "sk->__sk_common->skc_num"},
    {"struct inet_sock", "inet_rcv_saddr", "sk->__sk_common->skc_rcv_saddr"},
    {"struct inet_sock", "num", "sk->__sk_common->skc_num"},
    {"struct inet_sock", "saddr", "inet_saddr"},
    {"struct inet_sock", "sport", "inet_sport"},
    {"struct inode", "i_atime", "i_atime_sec"},
    {"struct inode", "i_ctime", "i_ctime_sec"},
    {"struct inode", "i_mtime", "i_mtime_sec"},
    {"struct inode", "i_mutex", "i_rwsem"},
    {"struct mm_struct", "mmap", "mm_mt"},
    {"struct mm_struct", "mmap_sem", "mmap_lock"},
    {"struct msghdr", "msg_iov", "msg_iter->__iov"},
    {"struct msghdr", "msg_iov", "msg_iter->iov"},
    {"struct msghdr", "msg_iovlen", "msg_iter->nr_segs"},
    {"struct page", "_count", "_refcount"},
    {"struct request", "rq_disk", "q->disk"},
    {"struct sk_buff", "iif", "skb_iif"},
    {"struct task_struct", "cpu", "thread_info->cpu"},
    {"struct task_struct", "cpus_allowed", "cpus_mask"},
    {"struct task_struct", "egid", "cred->egid->val"},
    {"struct task_struct", "euid", "cred->euid->val"},
    {"struct task_struct", "gid", "cred->gid->val"},
    {"struct task_struct", "real_start_time", "start_boottime"},
    {"struct task_struct", "uid", "cred->uid->val"},
    {"struct tcp_sock", "srtt", "srtt_us"},
};

/* The old parameter, today's, and the way from that to the old value. */
static const char *const variables_by_name[][3] = {
    {"filp", "file", ""},
    {"file", "filp", ""},
    {"file", "iocb", "ki_filp"},
    {"filp", "iocb", "ki_filp"},
    {"pos", "iocb", "ki_pos"},
    {"q", "rq", "q"},
    {"q", "bio", "bi_bdev->bd_queue"},
    {"page", "folio", ""},
    {"mm", "vma", "vm_mm"},
    {"vma", "vmf", "vma"},
    {"address", "vmf", "address"},
    {"dentry", "path", "dentry"},
    {"mnt", "path", "mnt"},
    {"rw", "bio", "bi_opf"},
    {"sk", "sock", "sk"},
    {"clone_flags", "args", "flags"},
};

const char *hint_for_gone_function(struct target *target, const char *name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(functions[i][0], name) == 0 && target_symbols_named(target, functions[i][1]).count)
            return arena_printf(target_arena(target), "the kernel has replaced it with %s", functions[i][1]);
    return NULL;
}

const char *hint_for_gone_tracepoint(struct target *target, const char *name) {
    for (size_t i = 0; i < COUNT_OF(tracepoints); i++) {
        tracepoint_list found = {0};
        if (strcmp(tracepoints[i][0], name) == 0)
            btf_find_tracepoints(target_kernel(target), tracepoints[i][1], &found);
        if (found.count)
            return arena_printf(target_arena(target), "it is gone from the kernel; the nearest is %s",
                                tracepoints[i][1]);
    }
    return NULL;
}

static bool has_members(const struct ctype *type) {
    return type->kind == CTYPE_STRUCT || type->kind == CTYPE_UNION;
}

/* `path` is members with -> between them, or "". */
static bool has_path(struct arena *arena, const struct ctype *type, const char *path) {
    char *rest;
    for (char *name = strtok_r(arena_strdup(arena, path), "->", &rest); name;
         name = strtok_r(NULL, "->", &rest)) {
        struct cmember member;
        type = type->kind == CTYPE_POINTER ? ctype_target(type) : type;
        if (!has_members(type) || !ctype_find_member(type, name, &member))
            return false;
        type = member.type;
    }
    return true;
}

/* Searches the structures that lie directly within this one. */
static const char *nested_path(struct arena *arena, const struct ctype *type, const char *name) {
    cmember_list all = ctype_members(type);
    vector_each (member, &all) {
        const char *path = !has_members(member->type) ? NULL
                           : !*member->name           ? nested_path(arena, member->type, name)
                           : has_path(arena, member->type, name)
                               ? arena_printf(arena, "%s->%s", member->name, name)
                               : NULL;
        if (path)
            return path;
    }
    return NULL;
}

static const char *path_to_member(struct arena *arena, const struct ctype *type, const char *name) {
    if (image_is_user_space(type->image))
        return nested_path(arena, type, name);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (strcmp(members[i][0], ctype_name(type)) == 0 && strcmp(members[i][1], name) == 0 &&
            has_path(arena, type, members[i][2]))
            return members[i][2];
    /* The kernel prefixes a member that should be read through a function, and has sk_NAME as a macro. */
    const char *hidden = arena_printf(arena, "__%s", name);
    if (has_path(arena, type, hidden))
        return hidden;
    const char *common = strncmp(name, "sk_", strlen("sk_")) == 0
                             ? nested_path(arena, type, arena_printf(arena, "skc_%s", name + strlen("sk_")))
                             : NULL;
    return common ? common : nested_path(arena, type, name);
}

const char *hint_for_gone_member(struct target *target, const struct ctype *type, const char *name) {
    const char *path = path_to_member(target_arena(target), type, name);
    return path ? arena_printf(target_arena(target), "it has ->%s instead", path) : NULL;
}

const char *hint_for_gone_variable(struct target *target, const cvariable_list *variables, const char *name) {
    struct arena *arena = target_arena(target);
    for (size_t i = 0; i < COUNT_OF(variables_by_name); i++) {
        const char *const *row = variables_by_name[i];
        vector_each (variable, variables)
            if (strcmp(row[0], name) == 0 && strcmp(row[1], variable->name) == 0 && variable->type &&
                !image_is_user_space(variable->type->image) && has_path(arena, variable->type, row[2]))
                return arena_printf(arena, "this kernel has $%s%s%s instead", row[1], *row[2] ? "->" : "",
                                    row[2]);
    }
    return NULL;
}
