/* Translates a user address to a file address, and tells user space of each new mapping. BPF only. */
#include "runtime/lib/notes.h"

enum {
    MOST_PATH_PARTS = 40,
    MOST_PART_BYTES = 256,
    FILE_PROBES = 32,
    INTERNAL_NAMESPACE = -22, /* MNT_NS_INTERNAL */
};

/* Global only so that the verifier checks them once. */
word claim_number(word slot, word key);
word announce_mapping(word slot, word area);

/* This is read before any mapping, and the kernel raises its count after it has changed one. Without
 * randomised addresses, only the id tells a program from an earlier one that had the same mm_struct. */
INLINE word version_of_mappings(word mm, word address_space) {
    const struct kernel_offsets *offsets = OFFSETS;
    if (!mm || offsets->mm_changes == ABSENT_OFFSET || offsets->mm_id == ABSENT_OFFSET)
        return 0;
    return hash_word(hash_word(address_space, load_kernel_word(mm + offsets->mm_id)),
                     (uint32_t)load_kernel_word(mm + offsets->mm_changes));
}

INLINE word enter(word slot, word task, word pid, word tgid) {
    struct stack_work *work = stack_work(slot);
    word mm = task ? load_kernel_word(task + OFFSETS->task_mm) : 0;
    work->task = task;
    work->mm = mm;
    work->pid = pid;
    work->mapping.end = 0;
    work->address_space = hash_word(hash_word(tgid, mm), load_kernel_word(mm + OFFSETS->mm_start_stack));
    work->mappings_version = version_of_mappings(mm, work->address_space);
    work->steps_salt = work->mappings_version + hash_word(0, STACK_STATE->collections);
    order_accesses();
    return 0;
}

ROUTINE_FUNCTION word enter_process(word slot, word pid, word is_traced) {
    return enter(slot, is_traced ? bpf_get_current_task() : 0, pid, bpf_get_current_pid_tgid() >> 32);
}

ROUTINE_FUNCTION word enter_task(word slot, word task, word pid, word tgid) {
    return enter(slot, task, pid, tgid);
}

ROUTINE_FUNCTION word find_area(word slot, word address) {
    volatile struct stack_work *work = stack_work(slot);
    word entry = kernel_word(work->mm + OFFSETS->mm_root);
    work->last_address = UINT64_MAX;
    for (int level = 0; level < MOST_TREE_LEVELS && entry; level++) {
        bool is_leaf = is_leaf_node(entry);
        entry = descend_areas(entry, address, work->node, &work->last_address);
        if (is_leaf)
            return entry;
    }
    return 0;
}

INLINE word number_to_probe(word key, word probe) {
    return FIRST_CLAIMED_FILE + ((key >> 8) + probe * probe) % (MOST_USER_FILES - FIRST_CLAIMED_FILE);
}

INLINE word edition_of_inode(word inode) {
    const struct kernel_offsets *offsets = OFFSETS;
    return edition_of_file(kernel_word(inode + offsets->inode_size),
                           kernel_word(inode + offsets->inode_seconds),
                           (uint32_t)kernel_word(inode + offsets->inode_nanoseconds));
}

/* Identifies the area's file, or returns 0 if it has none. A file that is written to gets a new key. Under
 * overlayfs the inode is the underlying one, which stat() does not show. */
INLINE word key_of_file(word area) {
    const struct kernel_offsets *offsets = OFFSETS;
    word file = kernel_word(area + offsets->area_file);
    if (!file)
        return 0;
    word inode = kernel_word(file + offsets->file_inode);
    word key =
        hash_word(kernel_word(inode + offsets->inode_block), kernel_word(inode + offsets->inode_number));
    return hash_word(key, edition_of_inode(inode)) | 1;
}

/* Returns the number of the file with that key, and gives a new file a number. Returns 0 if the key is 0, or
 * if the table is full, which is counted as a loss. */
ROUTINE_FUNCTION word claim_number(word slot, word key) {
    (void)slot;
    if (!key)
        return 0;
    /* Entries can be freed, so the search does not stop at a free one. */
    for (word probe = 0; probe < FILE_PROBES; probe++)
        if (file_of(FILE_ADDRESS(number_to_probe(key, probe), 0))->key == key)
            return number_to_probe(key, probe);
    for (word probe = 0; probe < FILE_PROBES; probe++) {
        word number = number_to_probe(key, probe);
        word *held = &file_of(FILE_ADDRESS(number, 0))->key;
        if (!*held)
            __sync_val_compare_and_swap(held, 0, key);
        if (*(volatile word *)held == key)
            return number;
    }
    __sync_fetch_and_add(&CONTROL->losses[LOSS_FILE_TABLE], 1); /* a call would use one call frame too many */
    return 0;
}

/* Starts the walk at the path that the process opened. For an overlayfs file, newer kernels store that path
 * beside the underlying file's path, whose mount is in no namespace. */
INLINE void start_path(volatile struct stack_work *work, word file) {
    const struct kernel_offsets *offsets = OFFSETS;
    word path = file + offsets->file_path;
    word mount = kernel_word(path) - offsets->mount_public;
    word dentry = kernel_word(path + sizeof(word));
    if (offsets->backing_path != ABSENT_OFFSET &&
        kernel_word(mount + offsets->mount_namespace) == (word)INTERNAL_NAMESPACE &&
        kernel_word(dentry + offsets->dentry_parent) != dentry)
        path = file + offsets->backing_path;
    work->mount = kernel_word(path) - offsets->mount_public;
    work->dentry = kernel_word(path + sizeof(word));
}

/* Moves one step towards the root, adding the name to the note. Returns false at the root. */
INLINE bool climb_path(volatile struct stack_work *work, word note_ref) {
    const struct kernel_offsets *offsets = OFFSETS;
    word dentry = work->dentry;
    word mount = work->mount;
    if (dentry == kernel_word(mount + offsets->mount_root)) {
        work->dentry = kernel_word(mount + offsets->mount_point);
        work->mount = kernel_word(mount + offsets->mount_parent);
        return work->mount != mount;
    }
    volatile struct mapping_note *note = HEAP_ALIGNED(struct mapping_note, note_ref);
    note->names_length += (uint8_t)bpf_probe_read_kernel_str(
        heap_at(note_ref + sizeof *note + note->names_length), MOST_PART_BYTES - 1,
        (const void *)kernel_word(dentry + offsets->dentry_name));
    work->dentry = kernel_word(dentry + offsets->dentry_parent);
    return work->dentry != dentry && note->names_length < STACK_PIECE_BYTES;
}

ROUTINE_FUNCTION word announce_mapping(word slot, word area) {
    struct stack_work *work = stack_work(slot);
    word fact = announcement_of(work);
    if (*memory_of(fact) == fact)
        return 0;

    word note_ref = WORK_REF(slot, body);
    struct mapping_note *note = HEAP_ALIGNED(struct mapping_note, note_ref);
    *note = (struct mapping_note){.mapping = work->mapping, .pid = work->pid};
    if (work->mapping.kind == MAPPING_OF_32BIT_VDSO && OFFSETS->mm_vdso_image != ABSENT_OFFSET)
        note->vdso_image = kernel_word(kernel_word(work->mm + OFFSETS->mm_vdso_image) + OFFSETS->vdso_bytes);
    word file = kernel_word(area + OFFSETS->area_file);
    note->edition = edition_of_inode(kernel_word(file + OFFSETS->file_inode));
    start_path(work, file);
    for (int part = 0; part < MOST_PATH_PARTS && climb_path(work, note_ref); part++)
        continue;
    if (send_note(WORK_REF(slot, header), NOTE_MAPPING, work->address_space,
                  sizeof *note + ((volatile struct mapping_note *)note)->names_length,
                  !file_is_ready(work->mapping.file_address)))
        *memory_of(fact) = fact;
    return 0;
}

/* Generated code is in anonymous memory, or in shared memory that is mapped a second time for writing, as in
 * .NET. The loader maps files privately, and the kernel's own areas have operations. */
INLINE bool holds_generated_code(word area, word flags) {
    return flags & AREA_IS_EXECUTABLE &&
           (flags & AREA_IS_SHARED || !kernel_word(area + OFFSETS->area_operations));
}

/* Completes stack_work.mapping, which has the bounds of the area. */
INLINE void identify_mapping(word slot, word area, word address) {
    struct stack_work *work = stack_work(slot);
    struct user_mapping *mapping = &work->mapping;
    word flags = kernel_word(area + OFFSETS->area_flags);
    word key, offset = 0;
    mapping->is_code = flags & AREA_IS_EXECUTABLE;
    if (holds_generated_code(area, flags)) {
        word window = address & -JIT_WINDOW_BYTES;
        mapping->kind = MAPPING_OF_JIT;
        mapping->start = mapping->start > window ? mapping->start : window;
        mapping->end = mapping->end - window < JIT_WINDOW_BYTES ? mapping->end : window + JIT_WINDOW_BYTES;
        key = hash_word(work->address_space, window) | 1;
        offset = mapping->start - window;
    } else if (mapping->start != kernel_word(work->mm + OFFSETS->mm_vdso)) {
        key = key_of_file(area);
        offset = kernel_word(area + OFFSETS->area_page) << CONTROL->page_shift;
    } else if (address > UINT32_MAX) {
        mapping->file_address = FILE_ADDRESS(VDSO_FILE, 0);
        return;
    } else {
        mapping->kind = MAPPING_OF_32BIT_VDSO;
        key = hash_word(0, MAPPING_OF_32BIT_VDSO) | 1;
    }
    word file = claim_number(slot, key);
    if (file)
        mapping->file_address = FILE_ADDRESS(file, offset);
}

INLINE struct remembered_mapping *memory_of_mapping(word slot, word address) {
    enum {
        REGION_SHIFT = 16
    };
    word index = hash_word(stack_work(slot)->address_space, address >> REGION_SHIFT) % REMEMBERED_MAPPINGS;
    return HEAP_ALIGNED(struct remembered_mapping,
                        WORK_REF(slot, mappings) + index * sizeof(struct remembered_mapping));
}

/* A file keeps its number for as long as the announcement of one of its mappings is remembered. */
INLINE bool recall_mapping(word slot, word address) {
    struct stack_work *work = stack_work(slot);
    const struct remembered_mapping *memory = memory_of_mapping(slot, address);
    if (!work->mappings_version || memory->version != work->mappings_version ||
        address < memory->mapping.start || address >= memory->mapping.end ||
        *memory_of(memory->announcement) != memory->announcement)
        return false;
    work->mapping = memory->mapping;
    return true;
}

/* Only the code of files is remembered. Its pages are in use, so that unmapping it flushes the TLB, which is
 * what a kernel without mm_lock_seq counts. */
INLINE bool find_mapping(word slot, word address) {
    struct stack_work *work = stack_work(slot);
    struct user_mapping *mapping = &work->mapping;
    word area = work->mm ? find_area(slot, address) : 0;
    *mapping = (struct user_mapping){.start = kernel_word(area + OFFSETS->area_start),
                                     .end = kernel_word(area + OFFSETS->area_end)};
    if (address < mapping->start || address >= mapping->end) {
        mapping->end = 0;
        return false;
    }
    identify_mapping(slot, area, address);
    if (!mapping->file_address)
        return true;
    announce_mapping(slot, area);
    if (mapping->is_code && mapping->kind != MAPPING_OF_JIT)
        *memory_of_mapping(slot, address) =
            (struct remembered_mapping){work->mappings_version, announcement_of(work), *mapping};
    return true;
}

ROUTINE_FUNCTION word locate(word slot, word address) {
    struct stack_work *work = stack_work(slot);
    struct user_mapping *mapping = &work->mapping;
    work->blob.kind = BLOB_NONE;
    if (is_method_address(address))
        return file_address_of_method(address);
    if (address < mapping->start || address >= mapping->end) {
        if (!recall_mapping(slot, address) && !find_mapping(slot, address))
            return 0;
        if (mapping->is_code && file_of(mapping->file_address)->tables[TABLE_LANGUAGE].root) {
            work->language.space = work->address_space;
            work->language.address = address;
        }
    }
    if (!mapping->file_address)
        return 0;
    word file_address = mapping->file_address + (address - mapping->start);
    return mapping->kind == MAPPING_OF_JIT ? stamp_code(slot, address, file_address) : file_address;
}

ROUTINE_FUNCTION word note_address(word slot, word address) {
    locate(slot, address);
    return 0;
}

ROUTINE_FUNCTION word own_file_at(word slot, word address) {
    enter_process(slot, 0, true);
    word area = find_area(slot, address);
    return area ? claim_number(slot, key_of_file(area)) : 0;
}

ROUTINE_FUNCTION word own_file_size_at(word slot, word address) {
    enter_process(slot, 0, true);
    word file = kernel_word(find_area(slot, address) + OFFSETS->area_file);
    return file ? kernel_word(file + OFFSETS->file_inode) + OFFSETS->inode_size : 0;
}

ROUTINE_FUNCTION word copy_kernel_piece(word slot, word address) {
    return !bpf_probe_read_kernel(stack_work(slot)->body, STACK_PIECE_BYTES, (const void *)address);
}
