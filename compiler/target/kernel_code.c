#include "compiler/target/kernel_code.h"

#include "compiler/arch/idioms.h"
#include "compiler/target/image.h"

#include <string.h>
#include <sys/param.h>

enum {
    PAGE_BYTES = 4096, /* or a part of one, where pages are larger */
    LONGEST_FUNCTION = 16 * PAGE_BYTES,
    KPROBE_BUCKETS = 64,
    MOST_KPROBES = 1 << 20,
    KPROBE_FLAG_OPTIMIZED = 4,
    KPROBE_FLAG_FTRACE = 8,
};

/* The bytes that a kprobe has overwritten. A plain kprobe replaces the start of an instruction with a
 * breakpoint. An optimized one puts a jump there, which is as long as a call. */
struct patch {
    uint64_t address, length;
    uint8_t original[CALL_BYTES];
};

struct patches {
    bool were_sought, are_known;
    VECTOR(struct patch) list;
};

static bool read_kernel(struct target *target, uint64_t address, void *buffer, size_t size) {
    return target->options->read_kernel && target->options->read_kernel(target, address, buffer, size);
}

static bool read_member(struct target *target, uint64_t address, const char *structure, const char *path,
                        void *buffer, size_t size) {
    uint64_t offset;
    return kernel_member_offset(target, structure, path, &offset) &&
           read_kernel(target, address + offset, buffer, size);
}

/* struct kprobe starts with its node in the hash table, and struct optimized_kprobe starts with a struct
 * kprobe. */
static bool note_patch(struct target *target, uint64_t kprobe, struct patches *patches) {
    struct patch patch = {0};
    uint32_t flags;
    if (!read_member(target, kprobe, "kprobe", "flags", &flags, sizeof flags))
        return false;
    if (flags & KPROBE_FLAG_FTRACE)
        return true;
    patch.length = flags & KPROBE_FLAG_OPTIMIZED ? sizeof patch.original : BREAKPOINT_BYTES;
    if (!read_member(target, kprobe, "kprobe", "addr", &patch.address, sizeof patch.address) ||
        !read_member(target, kprobe, "kprobe", "opcode", patch.original, BREAKPOINT_BYTES) ||
        (patch.length > BREAKPOINT_BYTES &&
         !read_member(target, kprobe, "optimized_kprobe", "optinsn.copied_insn",
                      patch.original + BREAKPOINT_BYTES, patch.length - BREAKPOINT_BYTES)))
        return false;
    vector_push(target->arena, &patches->list, patch);
    return true;
}

static bool find_patches(struct target *target, struct patches *patches) {
    uint64_t buckets[KPROBE_BUCKETS], table = target_symbol_address(target, "kprobe_table");
    if (!table || !read_kernel(target, table, buckets, sizeof buckets))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < KPROBE_BUCKETS; i++)
        for (uint64_t kprobe = buckets[i]; kprobe;)
            if (++count > MOST_KPROBES || !note_patch(target, kprobe, patches) ||
                !read_kernel(target, kprobe, &kprobe, sizeof kprobe))
                return false;
    return true;
}

/* A function ends where the next symbol starts. A module's symbols are in no order. */
static void find_extent(struct image *image, struct function_code *code) {
    kernel_symbol_list symbols = image_text_symbols(image);
    code->size = LONGEST_FUNCTION;
    vector_each (symbol, &symbols) {
        if (symbol->address > code->address)
            code->size = MIN(code->size, symbol->address - code->address);
        else if (code->address - symbol->address <= 64 && strncmp(symbol->name, "__pfx_", 6) == 0 &&
                 strcmp(symbol->name + 6, code->symbol) == 0)
            code->padding = code->address - symbol->address;
    }
}

/* Stops early at a page that cannot be read. Returns how many bytes it has read. */
static uint64_t read_pages(struct target *target, uint64_t address, uint8_t *bytes, uint64_t size) {
    uint64_t done = 0;
    for (uint64_t length; done < size; done += length) {
        length = MIN(size - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
        if (!read_kernel(target, address + done, bytes + done, length))
            break;
    }
    return done;
}

const char *read_kernel_code(struct image *image, struct function_code *code) {
    struct target *target = image->target;
    if (!code->address)
        return "/proc/kallsyms hides where its code is";
    find_extent(image, code);
    uint8_t *bytes = arena_alloc(target->arena, code->size);
    uint64_t done = read_pages(target, code->address, bytes, code->size);
    code->bytes = bytes;
    code->size = done;
    if (!done)
        return "reading its code takes CAP_BPF and CAP_PERFMON";

    if (!may_hold_kprobe((struct cursor){
            .bytes = bytes, .start = code->address, .end = code->address + done, .next = code->address}))
        return NULL;
    struct patches *patches = target_memory(target, "kprobe patches", sizeof *patches);
    if (!patches->were_sought)
        patches->are_known = find_patches(target, patches);
    patches->were_sought = true;
    vector_each (patch, &patches->list)
        for (uint64_t i = 0; i < patch->length; i++)
            if (patch->address + i - code->address < code->size)
                bytes[patch->address + i - code->address] = patch->original[i];
    return patches->are_known ? NULL
                              : "the kernel does not show which of its code other kprobes have patched";
}

/* Only /proc/kallsyms tells where a function ends, and reading that is slow. So the search stops at the first
 * instruction that the processor cannot pass, unless a conditional jump has led beyond it. */
static bool find_call(struct target *target, const char *caller, const char *callee) {
    if (!target->options->look_up_address)
        return false;
    uint64_t start = target->options->look_up_address(target, caller);
    uint64_t wanted = target->options->look_up_address(target, callee);
    if (!start || !wanted)
        return false;
    uint8_t bytes[PAGE_BYTES];
    uint64_t end = start + read_pages(target, start, bytes, sizeof bytes), reached = start;
    struct cursor cursor = {.bytes = bytes, .start = start, .end = end, .next = start};
    while (cursor.next <= reached && advance(&cursor)) {
        if (cursor.target == wanted)
            return true;
        if (cursor.flow == FLOW_CONDITIONAL_JUMP && cursor.target < end)
            reached = MAX(reached, cursor.target);
        if (cursor.flow != FLOW_JUMP && cursor.flow != FLOW_RETURN)
            reached = MAX(reached, cursor.next);
    }
    return false;
}

/* The answer is kept, as another tracer may patch the code between two questions. */
bool kernel_function_calls(struct target *target, const char *caller, const char *callee) {
    struct {
        bool is_known, calls;
    } *answer =
        target_memory(target, arena_printf(target->arena, "%s calls %s", caller, callee), sizeof *answer);
    if (!answer->is_known)
        answer->calls = find_call(target, caller, callee);
    answer->is_known = true;
    return answer->calls;
}
