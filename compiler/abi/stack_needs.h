/* What a script needs of the runtime in order to take stacks and to name their frames. */
#pragma once

enum stack_need {
    NEED_STACK_MEMORY = 1 << 0, /* struct stack_state, and a struct stack_work in each slot */
    NEED_USER_FILES = 1 << 1,
    NEED_HANDLES = 1 << 2,
    NEED_OLD_MAPPINGS = 1 << 3, /* the script may name an address after its process has gone */
    NEED_KERNEL_NAMES = 1 << 4,
    NEED_LANGUAGE_TABLES = 1 << 8, /* the kernel searches these even for the handlers of user space */
    NEED_RUBY = 1 << 10,           /* the script asks for stacks that only Ruby has */
    /* The following matter only for handlers that run as BPF, since user space builds a table on demand. */
    NEED_UNWIND_TABLES = 1 << 5,
    NEED_SYMBOL_TABLES = 1 << 6,
    NEED_LINE_TABLES = 1 << 7,
    NEED_TABLES_AHEAD = 1 << 9, /* build tables before they are needed, or hits would be lost */
    NEED_ANY_TABLE = NEED_TABLES_AHEAD | NEED_UNWIND_TABLES | NEED_SYMBOL_TABLES | NEED_LINE_TABLES,
};
