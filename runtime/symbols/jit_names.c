/* Names the frames in generated code, and says what to do if a process does not tell its names. */
#include "runtime/symbols/jit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A JVM frees code only after it has collected garbage a few times. Until then, what is at an address is what
 * a handler saw there before it could read stamps. */
#define SHORTEST_LIFE_OF_CODE_NS NS_PER_SECOND

static struct jit_process *process_at(const struct symbols *symbols, word file_address, word *address) {
    const struct known_file *file = symbols->files[FILE_NUMBER_OF(file_address)];
    *address = file ? file->window + file_address % JIT_WINDOW_BYTES : 0;
    return file ? file->jit : NULL;
}

bool is_generated(const struct symbols *symbols, word file_address) {
    word address;
    return FILE_NUMBER_OF(file_address) == METHODS_FILE || process_at(symbols, file_address, &address);
}

void take_jit_note(struct symbols *symbols, enum note_kind kind, word file_address, const word body[2]) {
    word address;
    struct jit_process *process = process_at(symbols, file_address, &address);
    if (!process || !process->hotspot)
        return;
    if (kind == NOTE_JAVA_METHOD)
        learn_java_method(symbols, process, body[0], body[1]);
    else
        learn_hotspot_code(symbols, process, address, stamp_of(file_address), false);
}

void explain_generated_code(const struct symbols *symbols, FILE *stream) {
    for (const struct jit_process *process = symbols->jit.processes; process; process = process->next)
        if (!process->hotspot && process->log.fd < 0)
            fprintf(stream,
                    "tapster: no symbols: process %d generates code, and has no perf map or jitdump\n",
                    (int)process->pid);
}

static void explain_missing_name(struct symbols *symbols, const struct jit_process *process) {
    const struct jit_runtime *runtime = process->runtime;
    if (process->log.fd < 0 && process->refusal)
        warn_once(symbols, WARNED_OF_REFUSED_LOG, "the %s of process %d is not used, because %s",
                  process->is_jitdump_refused ? "jitdump" : "perf map", (int)process->pid, process->refusal);
    if (!runtime || process->hotspot || (process->log.fd >= 0 && !process->log.is_buffered))
        return;
    if (process->hotspot_failure)
        warn_once(symbols, runtime->warning, "tapster cannot read the JVM of process %d, because %s; %s",
                  (int)process->pid, process->hotspot_failure, runtime->advice);
    else
        warn_once(symbols, runtime->warning, "the code that %s generates in process %d has no names; %s",
                  runtime->name, (int)process->pid, runtime->advice);
}

static const struct code_entry *code_at(struct symbols *symbols, word file_address, word *address,
                                        bool *is_sure) {
    struct jit_process *process = process_at(symbols, file_address, address);
    word stamp = stamp_of(file_address);
    refresh_jit_process(symbols, process);
    const struct code_log *log = &process->log;
    /* A log that has turned out to be buffered or rewritten did not tell the time before that either. */
    if (!process->hotspot && (log->is_buffered || log->is_unreliable))
        stamp = 0;
    const struct code_entry *entry = find_code(process, *address, stamp, is_sure);
    if (!entry && process->hotspot && !stamp) {
        learn_hotspot_code(symbols, process, *address, 0,
                           clock_ns(CLOCK_MONOTONIC) - process->opened_ns > SHORTEST_LIFE_OF_CODE_NS);
        entry = find_code(process, *address, 0, is_sure);
    }
    if (!entry)
        explain_missing_name(symbols, process);
    else if (process->hotspot)
        *is_sure &= stamp || !entry->is_doubtful;
    else if (log->is_unreliable || (log->is_abandoned && (!stamp || stamp >= log->last_stamp)) ||
             (log->is_buffered && is_alive(process->pid)))
        *is_sure = false;
    return entry;
}

struct generated_code generated_code_at(struct symbols *symbols, word file_address) {
    if (FILE_NUMBER_OF(file_address) == METHODS_FILE) {
        const char *name = kept_text(symbols, key_of_method(wide_offset_of(file_address)));
        /* A return address is looked up one byte early, and must come out at offset 0 all the same. */
        return (struct generated_code){name, name ? "JVM" : NULL, (file_address & 3) - 2, 0};
    }
    word address;
    bool is_sure;
    const struct code_entry *entry = code_at(symbols, file_address, &address, &is_sure);
    if (!entry)
        return (struct generated_code){0};
    const struct jit_process *process = process_at(symbols, file_address, &address);
    struct generated_code code = {entry->name, module_of_code(process), address - entry->start,
                                  entry->end - entry->start};
    if (!is_sure) {
        snprintf(symbols->jit.marked_name, sizeof symbols->jit.marked_name, "%s" DOUBTFUL_NAME_MARK,
                 code.name);
        code.name = symbols->jit.marked_name;
        warn_once(symbols, WARNED_OF_DOUBTFUL_NAME,
                  "a name that ends in " DOUBTFUL_NAME_MARK " may be wrong, as process %d may have had other "
                  "code at that address at the time",
                  (int)process->pid);
    }
    return code;
}

static int compare_with_site(const void *address, const void *site) {
    word wanted = *(const word *)address, own = ((const struct call_site *)site)->return_address;
    return wanted < own ? -1 : wanted > own;
}

size_t generated_inlined_calls(struct symbols *symbols, word file_address, struct inlined_call *calls) {
    word address;
    bool is_sure;
    const struct jit_process *process = process_at(symbols, file_address, &address);
    const struct code_entry *entry =
        process && process->hotspot ? code_at(symbols, file_address, &address, &is_sure) : NULL;
    /* The JVM describes only calls, and the file address of one is that of its last byte. */
    address++;
    const struct call_site *site =
        entry && is_sure && entry->sites
            ? bsearch(&address, entry->sites, entry->site_count, sizeof *entry->sites, compare_with_site)
            : NULL;
    size_t count = 0;
    for (const struct inlined_method *method = site ? site->innermost : NULL; method; method = method->caller)
        calls[count++] = (struct inlined_call){.name = method->name};
    return count;
}
