/* With a link for each, the kernel looks a function up in two tracers, ftrace and the function graph tracer,
 * and saves its registers twice. A session uses only the second, and runs one program at both ends of a call.
 * That program is made of the two handlers' programs and an entry function that chooses between them. */
#include "runtime/attach/sessions.h"

#include "compiler/bpf/instruction.h"
#include "compiler/target/kernel.h"
#include "runtime/load/prologue.h"

/* The graph tracer skips a call when too many are in progress in its thread. A few functions never get
 * there, but the entries of a wide wildcard could. */
enum {
    MOST_SESSION_FUNCTIONS = 16
};

static bool is_kernel_function(const struct hook *hook) {
    enum event_kind kind = hook->event.kind;
    return kind == EVENT_KPROBE || kind == EVENT_KRETPROBE || kind == EVENT_FENTRY || kind == EVENT_FEXIT;
}

static bool probes_any_of(const struct group *group, const struct group *returns) {
    vector_each (hook, &group->hooks)
        vector_each (other, &returns->hooks)
            if (is_kernel_function(*hook) &&
                (*hook)->event.function.address == (*other)->event.function.address)
                return true;
    return false;
}

/* A function has one cookie for both ends, and one link cannot be switched off by halves. */
static bool are_alike(const struct group *entries, const struct group *returns) {
    if (!entries->is_batch || entries->hooks.count != returns->hooks.count)
        return false;
    for (size_t i = 0; i < entries->hooks.count; i++) {
        const struct hook *entry = entries->hooks.items[i], *exit = returns->hooks.items[i];
        if (entry->event.kind != EVENT_KPROBE || !entry->event.function.address ||
            entry->event.function.address != exit->event.function.address || entry->site != exit->site ||
            entry->off_switch.ref || exit->off_switch.ref)
            return false;
    }
    return true;
}

/* Any third probe on the functions would have no certain order among these two. */
static struct group *entries_for(const struct attachments *attachments, const struct group *returns) {
    struct group *found = NULL;
    vector_each (group, &attachments->groups) {
        if (*group == returns || !probes_any_of(*group, returns))
            continue;
        if (found || !are_alike(*group, returns))
            return NULL;
        found = *group;
    }
    return found;
}

static struct bytecode session_code(struct arena *arena, const struct group *entries,
                                    const struct group *returns, uint32_t is_return_function) {
    /* A result of 0 at the entry asks for the return too. */
    const struct bpf_insn entry[] = {
        insn_alu(BPF_MOV, BPF_REG_6, BPF_REG_1),
        insn_call_kernel(is_return_function),
        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_6),
        insn_branch_immediate(BPF_JSET, BPF_REG_0, UINT8_MAX, 2),
        insn_call(3),
        insn_exit(),
        insn_call(1 + (int)entries->code.instructions.count),
        insn_exit(),
    };
    struct bytecode code = with_new_entry(arena, &entries->code, entry, COUNT_OF(entry));
    append_bytecode(arena, &code, &returns->code);
    return code;
}

void join_sessions(struct attachments *attachments) {
    struct target *target = attachments->target;
    vector_each (item, &attachments->groups) {
        struct group *returns = *item;
        const struct event *event = &returns->hooks.items[0]->event;
        if (event->kind != EVENT_KRETPROBE || !event->function.is_on_graph || !returns->is_batch ||
            returns->hooks.count > MOST_SESSION_FUNCTIONS)
            continue;
        struct group *entries = entries_for(attachments, returns);
        uint32_t is_return = entries ? btf_function_id(target_kernel(target), "bpf_session_is_return") : 0;
        int64_t type;
        if (!is_return || !target_find_enumerator(target, "BPF_TRACE_KPROBE_SESSION", &type))
            continue;
        entries->code = session_code(&attachments->arena, entries, returns, is_return);
        entries->request.expected_attach_type = (enum bpf_attach_type)type;
        entries->session_returns = returns;
        returns->is_in_session = true;
    }
}
