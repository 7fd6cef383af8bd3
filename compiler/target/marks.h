/* The USDT marks that a program's authors put in it, from the notes that <sys/sdt.h> leaves. */
#pragma once

#include "compiler/target/executable.h"

struct mark {
    const char *provider, *name, *arguments;
    uint64_t address;
    uint64_t
        semaphore; /* the address of a count of tracers, without which the program skips the mark; or 0 */
};

typedef VECTOR(struct mark) mark_list;

mark_list image_marks(struct image *image);
/* 0 if there is no mark there, or it has none. */
uint64_t semaphore_of_mark_at(struct image *image, uint64_t address);
/* $arg1 and so on, in the "registers" context at the mark. */
cvariable_list mark_variables(struct image *image, const struct mark *mark);
