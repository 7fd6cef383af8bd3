/* Gives the tapsets what a walk through an interpreter's stack has found. */
#include "runtime/lib/language_walk.h"

ROUTINE_FUNCTION word walked_fact(word slot, word fact) {
    const struct language_work *work = language_work(slot);
    return fact == WALKED_NAME         ? work->name
           : fact == WALKED_NAME_SIZE  ? work->code.name.size
           : fact == WALKED_NAME_WIDTH ? work->code.name.width
           : fact == WALKED_FILE       ? work->file
           : fact == WALKED_FILE_SIZE  ? work->code.file.size
                                       : work->position;
}

ROUTINE_FUNCTION word python_offset(word slot, word field) {
    return *HEAP(uint16_t, WORK_REF(slot, language.facts.python.layout) + field * sizeof(uint16_t));
}
