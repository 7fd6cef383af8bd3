/* The members of kernel structures that the routines for stacks read. The compiler fills them in from BTF. */
#pragma once

#include "compiler/abi/heap.h"

/* OFFSET(name, structure, member, its other names...). A member that the kernel lacks gets ABSENT_OFFSET. */
#define KERNEL_OFFSETS(OFFSET)                                                                 \
    OFFSET(task_mm, "task_struct", "mm")                                                       \
    OFFSET(task_utask, "task_struct", "utask")                                                 \
    OFFSET(task_thread_pointer, "task_struct", THREAD_POINTER_MEMBER)                          \
    OFFSET(task_id_address, "task_struct", "clear_child_tid")                                  \
    OFFSET(utask_returns, "uprobe_task", "return_instances")                                   \
    OFFSET(return_stack, "return_instance", "stack")                                           \
    OFFSET(return_address, "return_instance", "orig_ret_vaddr")                                \
    OFFSET(return_next, "return_instance", "next")                                             \
    OFFSET(mm_root, "mm_struct", "mm_mt.ma_root")                                              \
    OFFSET(mm_vdso, "mm_struct", "context.vdso")                                               \
    OFFSET(mm_vdso_image, "mm_struct", "context.vdso_image")                                   \
    OFFSET(vdso_bytes, "vdso_image", "data")                                                   \
    OFFSET(mm_start_stack, "mm_struct", "start_stack")                                         \
    OFFSET(mm_start_code, "mm_struct", "start_code")                                           \
    OFFSET(mm_code_pages, "mm_struct", "exec_vm")                                              \
    OFFSET(mm_changes, "mm_struct", "mm_lock_seq", "context.tlb_gen")                          \
    OFFSET(mm_id, "mm_struct", "context.ctx_id", "context.id")                                 \
    OFFSET(area_start, "vm_area_struct", "vm_start")                                           \
    OFFSET(area_end, "vm_area_struct", "vm_end")                                               \
    OFFSET(area_flags, "vm_area_struct", "vm_flags")                                           \
    OFFSET(area_page, "vm_area_struct", "vm_pgoff")                                            \
    OFFSET(area_operations, "vm_area_struct", "vm_ops")                                        \
    OFFSET(area_file, "vm_area_struct", "vm_file")                                             \
    OFFSET(file_inode, "file", "f_inode")                                                      \
    OFFSET(file_path, "file", "f_path")                                                        \
    OFFSET(backing_path, "backing_file", "user_path")                                          \
    OFFSET(inode_number, "inode", "i_ino")                                                     \
    OFFSET(inode_size, "inode", "i_size")                                                      \
    OFFSET(inode_block, "inode", "i_sb")                                                       \
    OFFSET(inode_seconds, "inode", "i_mtime_sec", "__i_mtime", "i_mtime")                      \
    OFFSET(inode_nanoseconds, "inode", "i_mtime_nsec", "__i_mtime.tv_nsec", "i_mtime.tv_nsec") \
    OFFSET(dentry_parent, "dentry", "d_parent")                                                \
    OFFSET(dentry_name, "dentry", "d_name.name")                                               \
    OFFSET(mount_public, "mount", "mnt")                                                       \
    OFFSET(mount_root, "mount", "mnt.mnt_root")                                                \
    OFFSET(mount_parent, "mount", "mnt_parent")                                                \
    OFFSET(mount_point, "mount", "mnt_mountpoint")                                             \
    OFFSET(mount_namespace, "mount", "mnt_ns")

#define ABSENT_OFFSET ((word)-1)

struct kernel_offsets {
#define OFFSET_FIELD(name, ...) word name;
    KERNEL_OFFSETS(OFFSET_FIELD)
#undef OFFSET_FIELD
};
