/* Stamps the addresses of generated code (compiler/abi/jit.h), and unwinds HotSpot's. BPF only. */
#include "runtime/lib/hotspot.h"
#include "runtime/lib/notes.h"

#define CURRENT_PROCESS ((struct hotspot_memory){user_word, user_word, NULL, NULL})

/* Has user space read the name of some code from the JVM, while that code still exists. */
INLINE void announce_once(word slot, enum note_kind kind, word subject, word fact, word first, word second) {
    if (was_sent(fact))
        return;
    stack_work(slot)->body[0] = first;
    stack_work(slot)->body[1] = second;
    if (send_note(WORK_REF(slot, header), kind, subject, 2 * sizeof(word), true))
        *memory_of(fact) = fact;
}

ROUTINE_FUNCTION word stamp_code(word slot, word address, word file_address) {
    struct stack_work *work = stack_work(slot);
    const struct jit_facts *facts = facts_of_window(file_address);
    if (!facts)
        return file_address;
    if (facts->log_size) {
        word size = kernel_word(facts->log_size);
        return with_stamp(file_address,
                          size == facts->known_size ? facts->known_stamp : stamp_for_size(facts, size));
    }
    /* The memory of a visited task cannot be read from here. */
    if (work->task != bpf_get_current_task())
        return file_address;
    work->blob = find_blob(&facts->hotspot, address, CURRENT_PROCESS);
    file_address = with_stamp(file_address, work->blob.stamp);
    if (work->blob.kind)
        announce_once(slot, NOTE_JIT_CODE, file_address,
                      hash_word(hash_word(work->address_space, work->blob.start), work->blob.stamp), 0, 0);
    return file_address;
}

ROUTINE_FUNCTION word interpreted_frame(word slot, word file_address) {
    struct stack_work *work = stack_work(slot);
    const struct jit_facts *facts = facts_of_window(file_address);
    word method = interpreted_method(&work->cursor, CURRENT_PROCESS);
    word frame = facts ? identify_method(&facts->hotspot, work->address_space, method, CURRENT_PROCESS) : 0;
    if (!frame)
        return work->cursor.registers[UNWIND_IP];
    announce_once(slot, NOTE_JAVA_METHOD, file_address, frame, method, frame);
    return frame;
}

ROUTINE_FUNCTION word take_hotspot_step(word slot, word file_address) {
    struct stack_work *work = stack_work(slot);
    const struct jit_facts *facts = facts_of_window(file_address);
    return facts ? step_in_hotspot(&work->cursor, &facts->hotspot, work->blob, CURRENT_PROCESS) : STEP_FAILED;
}
