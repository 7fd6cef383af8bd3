#include "compiler/abi/event.h"

const struct event_traits event_traits[EVENT_KIND_COUNT] = {
    [EVENT_NEVER] = {"never", SITE_FROM_SESSION, "none"},
    [EVENT_BEGIN] = {"begin", SITE_FROM_SESSION, "none"},
    [EVENT_END] = {"end", SITE_FROM_SESSION, "none"},
    [EVENT_ERROR] = {"error", SITE_FROM_SESSION, "none"},
    [EVENT_THREAD_AT_BEGIN] = {"thread", SITE_FROM_SESSION, "syscall"},
    [EVENT_THREAD_AT_END] = {"thread", SITE_FROM_SESSION, "syscall"},
    [EVENT_TIMER] = {"timer", SITE_FROM_SESSION, "none"},
    [EVENT_INPUT_CHAR] = {"input_char", SITE_FROM_SESSION, "none"},
    [EVENT_INPUT_LINE] = {"input_line", SITE_FROM_SESSION, "none"},
    [EVENT_FILE_READ] = {"file_read", SITE_FROM_SESSION, "none"},
    [EVENT_FILE_REPLY] = {"file_reply", SITE_FROM_SESSION, "none"},
    [EVENT_PROMETHEUS] = {"prometheus", SITE_FROM_SESSION, "none"},
    [EVENT_SNAPSHOT] = {"snapshot", SITE_FROM_SESSION, "none"},
    [EVENT_RESET] = {"reset", SITE_FROM_SESSION, "none"},
    [EVENT_FILE_WRITE] = {"file_write", SITE_FROM_SESSION, "none"},
    [EVENT_TRACEPOINT] = {"tracepoint", SITE_FROM_PATCH, "arguments"},
    [EVENT_TRACE_RECORD] = {"tracepoint", SITE_FROM_COOKIE, "record"},
    [EVENT_SYSCALL_ENTER] = {"syscall_enter", SITE_FROM_SYSCALL_NUMBER, "syscall"},
    [EVENT_SYSCALL_EXIT] = {"syscall_exit", SITE_FROM_SYSCALL_NUMBER, "syscall"},
    [EVENT_FENTRY] = {"fentry", SITE_FROM_PATCH, "arguments"},
    [EVENT_FEXIT] = {"fexit", SITE_FROM_PATCH, "arguments"},
    [EVENT_KPROBE] = {"kprobe", SITE_FROM_COOKIE, "registers"},
    [EVENT_KRETPROBE] = {"kretprobe", SITE_FROM_COOKIE, "registers"},
    [EVENT_PERF] = {"perf", SITE_FROM_COOKIE, "registers"},
    [EVENT_TASK_TIMER] = {"timer", SITE_FROM_COOKIE, "registers"},
    [EVENT_UPROBE] = {"uprobe", SITE_FROM_COOKIE, "registers"},
    [EVENT_URETPROBE] = {"uretprobe", SITE_FROM_COOKIE, "registers"},
};

bool event_table_key(const struct event *event, int *key) {
    if (event_traits[event->kind].site_source != SITE_FROM_SYSCALL_NUMBER)
        return false;
    *key = event->syscall.key;
    return true;
}
