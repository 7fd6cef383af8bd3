/* The USDT marks of a program, read from the ELF notes that <sys/sdt.h> leaves. */
#pragma once

#include "compiler/target/executable.h"

struct mark {
    const char *provider, *name, *arguments;
    uint64_t address;
    /* The address of a counter of tracers, or 0. The program skips the mark while the counter is zero. */
    uint64_t semaphore;
};

typedef VECTOR(struct mark) mark_list;

mark_list image_marks(struct image *image);
/* Returns 0 if there is no mark at the address, or if the mark has no semaphore. */
uint64_t semaphore_of_mark_at(struct image *image, uint64_t address);
/* $arg1 and so on, in the "registers" context at the mark. */
cvariable_list mark_variables(struct image *image, const struct mark *mark);
