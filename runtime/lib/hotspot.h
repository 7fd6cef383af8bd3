/* Unwinds the code of the HotSpot JVM. Handlers use this, and so does user space.
 *
 * HotSpot's compilers use the frame pointer as an ordinary register, but each piece of code has a header that
 * gives the size of its frame. Its interpreter keeps a frame pointer, and the Method in the frame. */
#pragma once

#include "compiler/abi/jit.h"
#include "runtime/lib/string_words.h"
#include "runtime/lib/unwind_rule.h"

enum {
    FREE_SEGMENT = 0xff,
    MOST_SEGMENT_HOPS = 32, /* each goes back by up to 254 segments of 64 or 128 bytes */
    LARGEST_INTERPRETED_FRAME = 1 << 20,
    /* In an interpreted frame, in bytes below the frame pointer. */
    INTERPRETED_CALLER_SP = 8,
    INTERPRETED_LAST_SP = 16,
    INTERPRETED_METHOD = 24,
};

/* The first bytes of a blob's name, as a little-endian number. */
#define NAME_OF_METHOD 0x00646f6874656d6eULL        /* "nmethod" */
#define NAME_OF_NATIVE_METHOD 0x6e2065766974616eULL /* "native n" */
#define NAME_OF_ADAPTERS 0x2f433249U                /* "I2C/" */

/* The JVM's own structures may be read at any time, but a stack only as it was at the hit. */
struct hotspot_memory {
    stack_reader *read_stack, *read_vm;
    const void *stack, *vm;
};

INLINE word vm_word(struct hotspot_memory memory, word address) {
    return memory.read_vm(memory.vm, address);
}

INLINE word stack_word(struct hotspot_memory memory, word address) {
    return memory.read_stack(memory.stack, address);
}

/* Returns the address of the CodeBlob that holds the address, or 0. */
INLINE word find_blob_start(const struct hotspot_layout *layout, word address, struct hotspot_memory memory) {
    word start = 0, map = 0;
    for (int i = 0; i < MOST_CODE_HEAPS; i++)
        if (address - layout->heaps[i].start < layout->heaps[i].end - layout->heaps[i].start) {
            start = layout->heaps[i].start;
            map = layout->heaps[i].segment_map;
        }
    word segment = (address - start) >> layout->segment_shift % 64;
    for (int hops = 0; start && hops < MOST_SEGMENT_HOPS; hops++) {
        uint8_t back = vm_word(memory, map + segment);
        if (back == FREE_SEGMENT)
            break;
        if (!back)
            return start + (segment << layout->segment_shift % 64) + layout->block_header_size;
        segment -= back;
    }
    return 0;
}

INLINE struct hotspot_blob find_blob(const struct hotspot_layout *layout, word address,
                                     struct hotspot_memory memory) {
    if (address - layout->interpreter_start < layout->interpreter_end - layout->interpreter_start)
        return (struct hotspot_blob){BLOB_INTERPRETER, 1, layout->interpreter_start};
    word start = find_blob_start(layout, address, memory);
    word name = start ? vm_word(memory, vm_word(memory, start + layout->blob_name)) : 0;
    if (name == NAME_OF_METHOD || name == NAME_OF_NATIVE_METHOD)
        return (struct hotspot_blob){
            BLOB_METHOD, (uint32_t)vm_word(memory, start + layout->nmethod_id) % LAST_STAMP + 1, start};
    if (!name)
        return (struct hotspot_blob){0};
    return (struct hotspot_blob){(uint32_t)name == NAME_OF_ADAPTERS ? BLOB_ADAPTER : BLOB_STUB,
                                 name % LAST_STAMP + 1, start};
}

INLINE word code_of_blob(const struct hotspot_layout *layout, word blob, struct hotspot_memory memory) {
    word code = vm_word(memory, blob + layout->blob_code);
    return layout->has_code_pointer ? code : blob + (uint32_t)code;
}

/* Returns the method address of a Method in that address space, or 0 if it is not one. A class may be
 * unloaded and its memory used again, so the hash covers more than the pointer. */
INLINE word identify_method(const struct hotspot_layout *layout, word address_space, word method,
                            struct hotspot_memory memory) {
    word constants = vm_word(memory, method + layout->method_constants);
    word pool = vm_word(memory, constants + layout->constants_pool);
    word class_name = vm_word(memory, vm_word(memory, pool + layout->pool_class) + layout->class_name);
    if (!class_name)
        return 0;
    /* A Symbol starts with a random hash, or in old releases with its length. */
    word names = (uint16_t)vm_word(memory, class_name) << 16 |
                 (uint16_t)vm_word(memory, constants + layout->constants_name_index);
    return method_address(hash_word(hash_word(hash_word(address_space, method), class_name), names));
}

/* Returns the Method of the interpreted frame at the cursor, or 0 if the frame is only being built. */
INLINE word interpreted_method(const struct unwind_cursor *cursor, struct hotspot_memory memory) {
    word slot = cursor->registers[UNWIND_FP] - INTERPRETED_METHOD;
    return slot >= cursor->registers[UNWIND_SP] ? stack_word(memory, slot) : 0;
}

/* While the interpreter enters or leaves a method, the frame pointer is still that of an older interpreted
 * frame. If compiled frames lie between the two, following it would skip them. That older frame is then in
 * the middle of a call, and has recorded a stack pointer that is not the one in use. */
INLINE bool may_skip_frames(const word *registers, struct hotspot_memory memory) {
    word fp = registers[UNWIND_FP], sp = registers[UNWIND_SP];
    word last_sp = fp - sp >= INTERPRETED_LAST_SP ? stack_word(memory, fp - INTERPRETED_LAST_SP) : 0;
    if ((int64_t)last_sp < 0) /* newer releases count words from the frame pointer */
        last_sp = fp + last_sp * sizeof(word);
    return last_sp && last_sp != registers[HOTSPOT_CALLER_SP] && last_sp - sp > sizeof(word);
}

INLINE enum step_outcome leave_interpreted_frame(struct unwind_cursor *cursor, struct hotspot_memory memory) {
    word *registers = cursor->registers;
    word fp = registers[UNWIND_FP], sp = registers[UNWIND_SP];
    if (fp - sp > LARGEST_INTERPRETED_FRAME ||
        (cursor->was_interrupted && may_skip_frames(registers, memory)))
        return STEP_FAILED;
    registers[UNWIND_SP] =
        fp == sp ? registers[HOTSPOT_CALLER_SP] : stack_word(memory, fp - INTERPRETED_CALLER_SP);
    registers[UNWIND_FP] = stack_word(memory, fp);
    registers[UNWIND_IP] = stack_word(memory, fp + sizeof(word));
    return STEP_TAKEN;
}

INLINE enum step_outcome leave_generated_frame(struct unwind_cursor *cursor,
                                               const struct hotspot_layout *layout, struct hotspot_blob blob,
                                               struct hotspot_memory memory) {
    word *registers = cursor->registers;
    word ip = registers[UNWIND_IP], sp = registers[UNWIND_SP];
    int32_t frame_words = (int32_t)vm_word(memory, blob.start + layout->blob_frame_size);
    enum frame_state state = FRAME_IS_BUILT;
    if (cursor->was_interrupted && frame_words > 0) {
        word body = code_of_blob(layout, blob.start, memory) +
                    (int16_t)vm_word(memory, blob.start + layout->blob_frame_complete);
        state = state_of_hotspot_frame(ip, body > ip ? body - ip : 0, memory.read_vm, memory.vm);
    } else if (cursor->was_interrupted) {
        state = state_of_hotspot_stub(ip, stack_word(memory, sp), memory.read_vm, memory.vm);
        if (blob.kind == BLOB_ADAPTER && state != FRAME_IS_ABSENT)
            return STEP_FAILED;
    }
    if (state == FRAME_IS_ABSENT || state == FRAME_HAS_ONLY_LINK) {
        leave_unbuilt_frame(registers, state, memory.read_stack, memory.stack);
        return STEP_TAKEN;
    }
    /* A stub whose header gives no size keeps a frame pointer. */
    word end = frame_words > 0 ? sp + frame_words * sizeof(word) : registers[UNWIND_FP] + 2 * sizeof(word);
    if (state != FRAME_LACKS_LINK)
        registers[UNWIND_FP] = stack_word(memory, end - 2 * sizeof(word));
    registers[UNWIND_IP] = stack_word(memory, end - sizeof(word));
    registers[UNWIND_SP] = end;
    return state == FRAME_IS_UNKNOWN || end <= sp ? STEP_FAILED : STEP_TAKEN;
}

/* As step_to_caller, for a cursor in that blob. */
INLINE enum step_outcome step_in_hotspot(struct unwind_cursor *cursor, const struct hotspot_layout *layout,
                                         struct hotspot_blob blob, struct hotspot_memory memory) {
    enum step_outcome outcome = blob.kind == BLOB_INTERPRETER
                                    ? leave_interpreted_frame(cursor, memory)
                                    : leave_generated_frame(cursor, layout, blob, memory);
    cursor->was_interrupted = cursor->followed_frame_pointer = false;
    cursor->registers[UNWIND_IP] =
        without_signature(cursor->registers[UNWIND_IP], CONTROL->user_address_mask);
    return cursor->registers[UNWIND_IP] ? outcome : STEP_FAILED;
}
