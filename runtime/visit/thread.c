/* The interpreter asks the kernel about the current task by calling routines. Here those that concern the
 * task are answered for the visited thread instead, so the library's functions work in a visit unchanged.
 *
 * The thread is never stopped. Its task_struct, its registers, its kernel stack and the top of its user stack
 * are copied first, and the copy counts only if the thread did not run meanwhile. All else is read live. */
#include "runtime/visit/thread.h"

#include "compiler/arch/syscalls.h"
#include "compiler/target/kernel.h"
#include "runtime/arch/unwind.h"
#include "runtime/kernel/clock.h"
#include "runtime/lib/stack_work.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MOST_CAPTURES = 8,
    MOST_LOCK_POLLS = 200,
    LOCK_BLOCKS_READERS = 3, /* RWSEM_WRITER_LOCKED and RWSEM_FLAG_WAITERS */
    RED_ZONE_BYTES = 128,
    NAME_BYTES = 16,
    /* More than any string holds, and a multiple of every size of a page. */
    WINDOW_BYTES = 64 * 1024,
    MOST_TEXT_BYTES = MAX_EXCHANGE_LENGTH + sizeof(word),
};

static const char stuck_memory[] = "one of its threads hangs with the lock of its address space taken";

static word call_real_kernel(const struct visited_thread *thread, enum routine_id routine,
                             const word arguments[5]) {
    const struct kernel_caller *kernel = &thread->services.interpreter->kernel;
    return kernel->call(kernel->data, routine, arguments);
}

static word own_slot(const struct visited_thread *thread) {
    return thread->interpreter.program->interpreter_slot;
}

/* Gives 0 for memory that cannot be read. */
static word read_live(const struct visited_thread *thread, word address, size_t size) {
    call_real_kernel(thread, ROUTINE_read_kernel, (word[5]){own_slot(thread), address, size});
    return SLOT(own_slot(thread))->result;
}

static word copied_member(const struct visited_thread *thread, uint64_t offset, size_t size) {
    word value = 0;
    memcpy(&value, thread->capturer.capture->task_bytes + offset, size);
    return value;
}

/* The index counts the words of struct pt_regs. */
static word thread_register(const struct visited_thread *thread, word index) {
    return index < COUNT_OF(thread->capturer.capture->registers) ? thread->capturer.capture->registers[index]
                                                                 : 0;
}

/* A context switch is counted before the thread leaves the CPU, so reading on_cpu before the counters misses
 * no run. */
static bool has_run_since_capture(const struct visited_thread *thread) {
    word task = thread->capturer.capture->task;
    if (read_live(thread, task + thread->offsets.on_cpu, 1))
        return true;
    const uint64_t counters[] = {thread->offsets.nvcsw, thread->offsets.nivcsw};
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (read_live(thread, task + counters[i], sizeof(word)) !=
            copied_member(thread, counters[i], sizeof(word)))
            return true;
    return false;
}

static bool copy_if_within(void *to, word address, size_t size, const void *bytes, word start, size_t count) {
    bool is_within = size <= count && address - start <= count - size;
    if (is_within)
        memcpy(to, (const char *)bytes + (address - start), size);
    return is_within;
}

/* Returns how many bytes could be read. */
static size_t read_process(const struct visited_thread *thread, void *to, word address, size_t size) {
    struct iovec local = {to, size};
    struct iovec remote = {(void *)address, size}; // NOLINT(performance-no-int-to-ptr)
    ssize_t count = process_vm_readv(thread->thread_id, &local, 1, &remote, 1, 0);
    return count < 0 ? 0 : (size_t)count;
}

static void note_obstacle(struct visited_thread *thread, const char *obstacle) {
    thread->memory_obstacle = obstacle;
    thread->obstructed_process = thread->process_id;
}

/* As read_process, for a handler. If none of the process's memory can be read, it records why for a
 * warning. */
static size_t read_for_handler(struct visited_thread *thread, void *to, word address, size_t size) {
    errno = 0;
    size_t count = thread->is_memory_stuck ? 0 : read_process(thread, to, address, size);
    if (thread->is_memory_stuck)
        note_obstacle(thread, stuck_memory);
    else if (errno == EPERM)
        note_obstacle(thread, "that takes root or CAP_SYS_PTRACE");
    return count;
}

static bool read_user_bytes(struct visited_thread *thread, void *to, word address, size_t size) {
    if (copy_if_within(to, address, size, thread->stack, thread->stack_start, thread->stack_size))
        return true;
    thread->read_live_stack = true;
    return read_for_handler(thread, to, address, size) == size;
}

static word read_stack_word(const void *thread, word address) {
    word value;
    return read_user_bytes((struct visited_thread *)thread, &value, address, sizeof value) ? value : 0;
}

static word answer_read_kernel(struct visited_thread *thread, const word arguments[5]) {
    const struct capturer *capturer = &thread->capturer;
    const struct capture *capture = capturer->capture;
    word *result = &SLOT(arguments[0])->result, address = arguments[1],
         size = MIN(arguments[2], sizeof(word));
    *result = 0;
    if (copy_if_within(result, address, size, capture->task_bytes, capture->task, capturer->task_size) ||
        copy_if_within(result, address, size, capture->registers, capture->registers_address,
                       capturer->registers_size))
        return 0;
    return call_real_kernel(thread, ROUTINE_read_kernel, arguments);
}

static word answer_read_user(struct visited_thread *thread, const word arguments[5]) {
    word *result = &SLOT(arguments[0])->result;
    *result = 0;
    return !read_user_bytes(thread, result, arguments[1], MIN(arguments[2], sizeof(word)));
}

/* The routines that read text run in tapster's own address space, so they get a copy there. The copy ends at
 * an inaccessible page exactly where the thread's memory stops being readable. */
static word answer_read_text(struct visited_thread *thread, enum routine_id routine,
                             const word arguments[5]) {
    size_t size = read_for_handler(thread, thread->text_window, arguments[2], MOST_TEXT_BYTES);
    char *copy = memmove(thread->text_window + WINDOW_BYTES - size, thread->text_window, size);
    return call_real_kernel(thread, routine,
                            (word[5]){arguments[0], arguments[1], (word)copy, arguments[3], arguments[4]});
}

static word answer_name(const struct visited_thread *thread, const word arguments[5]) {
    word sink = arguments[1];
    const char *name = thread->capturer.capture->task_bytes + thread->offsets.comm;
    size_t length = strnlen(name, NAME_BYTES - 1), kept = MIN(length, room_in(sink));
    memcpy(HEAP(char, text_of(sink) + length_of(sink)), name, kept);
    set_length(sink, length_of(sink) + kept);
    return count_if_cut(arguments[0], kept < length);
}

static word answer_gid_and_uid(const struct visited_thread *thread) {
    word cred = copied_member(thread, thread->offsets.cred, sizeof(word));
    return read_live(thread, cred + thread->offsets.gid, sizeof(uint32_t)) << 32 |
           read_live(thread, cred + thread->offsets.uid, sizeof(uint32_t));
}

static word answer_unwind_kernel(const struct visited_thread *thread, word slot, word limit) {
    const struct capture *capture = thread->capturer.capture;
    word list = WORK_REF(slot, kernel);
    stack_work(slot)->tails[LIST_KERNEL].frame = 0;
    clear_list(list);
    if (thread->is_on_cpu || copied_member(thread, thread->offsets.exit_state, sizeof(int)))
        return 0;
    word count = MAX(capture->frame_bytes, 0) / sizeof(word);
    for (word index = 0; index < MIN(count, limit); index++)
        push_frame(list, capture->frames[index]);
    if (capture->frame_bytes < 0)
        cut_list(list, LOSS_BROKEN_STACK);
    else if (count > limit)
        cut_list(list, LOSS_CUT_STACK);
    else if (count >= MOST_KERNEL_FRAMES - CONTROL->frames_withheld)
        cut_list(list, LOSS_DEEP_STACK);
    return 0;
}

static word answer_unwind_user(struct visited_thread *thread, const word arguments[5]) {
    word list = WORK_REF(arguments[0], user);
    if (thread->is_memory_stuck) {
        note_obstacle(thread, stuck_memory);
        clear_list(list);
        cut_list(list, LOSS_BROKEN_STACK);
        return 0;
    }
    thread->read_live_stack = false;
    symbols_unwind_visited(thread->services.symbols, arguments, thread->capturer.capture->registers,
                           read_stack_word, thread);
    /* The thread has run, so the stack beyond the copy may hold other calls by now. */
    if (thread->read_live_stack && has_run_since_capture(thread)) {
        list_at(list)->count = MIN(list_at(list)->count, 1);
        cut_list(list, LOSS_BROKEN_STACK);
    }
    return 0;
}

static bool read_for_walk(void *thread, void *to, word address, size_t size) {
    return read_for_handler(thread, to, address, size) == size;
}

/* An interpreter's frames are not in the copy of the stack. A thread that waits for Python's GIL wakes often,
 * so the frames count if the thread is back at the same place. */
static word answer_weave(struct visited_thread *thread, word slot, word limit) {
    if (!weave_frames(slot, limit))
        return false;
    word registers = thread->capturer.capture->registers_address, list = WORK_REF(slot, user);
    bool has_moved = false;
    const word places[] = {UNWIND_IP, UNWIND_SP};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        has_moved |= read_live(thread, registers + places[i] * sizeof(word), sizeof(word)) !=
                     thread_register(thread, places[i]);
    if (has_moved && *frame_at(list, list_at(list)->count - 1) != FRAME_CUT)
        cut_list(list, LOSS_TORN_STACK);
    return true;
}

static word answer(void *data, enum routine_id routine, const word arguments[5]) {
    struct visited_thread *thread = data;
    switch (routine) {
    case ROUTINE_current_task:
        return thread->capturer.capture->task;
    case ROUTINE_pid_and_tid:
        return copied_member(thread, thread->offsets.tgid, sizeof(int)) << 32 |
               copied_member(thread, thread->offsets.pid, sizeof(int));
    case ROUTINE_gid_and_uid:
        return answer_gid_and_uid(thread);
    case ROUTINE_current_cpu:
        return copied_member(thread, thread->offsets.cpu, sizeof(uint32_t));
    case ROUTINE_current_name:
        return answer_name(thread, arguments);
    case ROUTINE_user_registers:
        return thread->capturer.capture->registers_address;
    case ROUTINE_argument_register:
        return thread_register(thread, arguments[1]);
    case ROUTINE_read_kernel:
        return answer_read_kernel(thread, arguments);
    case ROUTINE_read_user:
        return answer_read_user(thread, arguments);
    case ROUTINE_read_user_string:
    case ROUTINE_read_user_quoted:
        return answer_read_text(thread, routine, arguments);
    case ROUTINE_unwind_kernel:
        return answer_unwind_kernel(thread, arguments[0], arguments[2]);
    case ROUTINE_unwind_user:
        return answer_unwind_user(thread, arguments);
    case ROUTINE_find_language: /* which may open the process's files */
        if (!thread->is_memory_stuck)
            return symbols_call_for_visited(thread->services.symbols, routine, arguments);
        note_obstacle(thread, stuck_memory);
        return LANGUAGE_NONE;
    case ROUTINE_weave_frames:
        return answer_weave(thread, arguments[0], arguments[1]);
    default:
        return NEEDS_OF_ROUTINE(routines[routine].flags) & (NEED_USER_FILES | NEED_HANDLES)
                   ? symbols_call_for_visited(thread->services.symbols, routine, arguments)
                   : call_real_kernel(thread, routine, arguments);
    }
}

static bool find_offsets(struct visited_thread *thread, struct target *target) {
    bool has_all = kernel_member_offset(target, "task_struct", "thread_info.cpu", &thread->offsets.cpu) &&
                   kernel_member_offset(target, "task_struct", "cred", &thread->offsets.cred) &&
                   kernel_member_offset(target, "cred", "uid", &thread->offsets.uid) &&
                   kernel_member_offset(target, "cred", "gid", &thread->offsets.gid);
    kernel_member_offset(target, "mm_struct", "mmap_lock.count", &thread->offsets.memory_lock);
#define FIND_MEMBER(name) \
    has_all &= kernel_member_offset(target, "task_struct", #name, &thread->offsets.name);
    TASK_MEMBERS(FIND_MEMBER)
#undef FIND_MEMBER
    return has_all;
}

int thread_open(struct visited_thread *thread, const struct visit_services *services) {
    const struct program *program = services->interpreter->program;
    thread->services = *services;
    thread->interpreter =
        (struct interpreter){.program = program, .kernel = {answer, thread}, .context = thread->context};
    thread->text_window = NULL;
    int error = capturer_open(&thread->capturer, program->target);
    if (error || !find_offsets(thread, program->target))
        return error ? error : -EOPNOTSUPP;
    thread->context[2] = call_real_kernel(thread, ROUTINE_current_task, (word[5]){own_slot(thread)});

    char *window = mmap(NULL, (size_t)2 * WINDOW_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (window == MAP_FAILED)
        return -errno;
    thread->text_window = window;
    return mprotect(window, WINDOW_BYTES, PROT_READ | PROT_WRITE) ? -errno : 0;
}

void thread_close(struct visited_thread *thread) {
    if (thread->services.symbols)
        symbols_visit(thread->services.symbols, NULL);
    if (thread->text_window)
        munmap(thread->text_window, (size_t)2 * WINDOW_BYTES);
    capturer_close(&thread->capturer);
}

/* Reading a process's memory, or opening one of its files, waits for its mmap_lock. In a process that hangs
 * with that lock taken, tapster would hang too, and beyond the reach of any signal. */
static bool is_memory_stuck(struct visited_thread *thread) {
    word mm = copied_member(thread, thread->offsets.mm, sizeof(word));
    for (int polls = 0; mm && thread->offsets.memory_lock; polls++) {
        if (!(read_live(thread, mm + thread->offsets.memory_lock, sizeof(word)) & LOCK_BLOCKS_READERS))
            break;
        if (mm == thread->stuck_mm || polls == MOST_LOCK_POLLS) {
            thread->stuck_mm = mm;
            return true;
        }
        sleep_ns(NS_PER_MS);
    }
    return false;
}

/* The copy stays within the stack's own mapping, since a read brings in the pages that it touches. */
static void copy_stack(struct visited_thread *thread) {
    struct symbols *symbols = thread->services.symbols;
    thread->stack_size = 0;
    if (!symbols)
        return;
    thread->task = (struct visited_task){
        .task = thread->capturer.capture->task,
        .pid = (word)thread->process_id,
        .tgid = copied_member(thread, thread->offsets.tgid, sizeof(int)),
        .drain_ring = thread->services.drain_ring,
        .data = thread->services.data,
        .read = read_for_walk,
        .thread = thread,
    };
    symbols_visit(symbols, &thread->task);
    if (thread->is_on_cpu || thread->is_memory_stuck ||
        !(thread->interpreter.program->stack_needs & NEED_USER_FILES))
        return;
    word stack_pointer = thread_register(thread, UNWIND_SP);
    struct user_mapping mapping = symbols_visited_mapping(symbols, stack_pointer);
    if (!mapping.end)
        return;
    thread->stack_start = MAX(mapping.start, stack_pointer - RED_ZONE_BYTES);
    thread->stack_size = read_process(thread, thread->stack, thread->stack_start,
                                      MIN(sizeof thread->stack, mapping.end - thread->stack_start));
}

static void find_syscall(struct visited_thread *thread) {
    /* Kernel threads, and the workers of io_uring, have never been in user mode. */
    bool has_registers =
        copied_member(thread, thread->offsets.mm, sizeof(word)) && thread_register(thread, UNWIND_IP);
    int number =
        has_registers ? MAX((int)thread_register(thread, SAVED_SYSCALL_NUMBER), NO_SYSCALL) : NO_SYSCALL;
    bool is_compat = copied_member(thread, COMPAT_FLAG_OFFSET, sizeof(uint32_t)) & COMPAT_FLAG;
    thread->syscall_key = NO_SYSCALL;
    if (number != NO_SYSCALL && number < SYSCALL_FIRST_MULTIPLEXED)
        thread->syscall_key = (int)demultiplexed_key(SYSCALL_KEY(number, is_compat),
                                                     thread_register(thread, SAVED_MULTIPLEXED_CALL));
    thread->context[0] = thread->capturer.capture->registers_address;
    thread->context[1] = (word)(int64_t)number;
}

int thread_enter(struct visited_thread *thread, int process_id, int thread_id) {
    struct capture *capture = thread->capturer.capture;
    thread->process_id = process_id;
    thread->thread_id = thread_id;
    for (int count = 1;; count++) {
        int error = capture_thread(&thread->capturer, thread_id);
        if (error || !capture->task)
            return error ? error : -ESRCH;
        /* A thread that runs during every capture is treated as running. */
        if (count == MOST_CAPTURES)
            capture->task_bytes[thread->offsets.on_cpu] = 1;
        thread->is_on_cpu = capture->task_bytes[thread->offsets.on_cpu];
        thread->is_memory_stuck = is_memory_stuck(thread);
        copy_stack(thread);
        if (thread->is_on_cpu || !has_run_since_capture(thread))
            break;
    }
    if (thread->is_on_cpu)
        memset(capture->registers, 0, sizeof capture->registers);
    find_syscall(thread);
    return 0;
}
