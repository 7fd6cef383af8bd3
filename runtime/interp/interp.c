#include "runtime/interp/interp.h"

#include <stdlib.h>

void interpret(const struct interpreter *interpreter, const struct ir_handler *handler, unsigned site) {
    (void)interpreter, (void)handler, (void)site;
    abort(); /* no program has a handler yet */
}
