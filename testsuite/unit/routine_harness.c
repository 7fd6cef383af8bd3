/* See routine_harness.h. */
#include "testsuite/unit/routine_harness.h"

#include "compiler/bpf/instruction.h"
#include "compiler/target/target.h"
#include "runtime/lib/native.h"
#include "runtime/lib/pool.h"
#include "runtime/store/growth.h"

#include <bpf/libbpf.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    GENERATED_FRAMES = 4,
    STACK_OF_FRAME = 32,
    POOL_BYTES = 1 << 20,
    COPY_BYTES = 2048,
    MOST_CPUS = 1024,
    LOG_END_SHOWN = 4000,
    /* The callers' arguments and result pass through the heap, so that they load as any type of program. */
    CALL_AREA = HEAP_POOL + sizeof(struct pool),
    CALL_RESULT = 5 * sizeof(word),
};

struct harness harness;

static word heap_used;
static struct ring_buffer *ring;
static int caller_fds[ROUTINE_COUNT]; /* 0 until loaded */

word harness_alloc(size_t size) {
    word ref = heap_used;
    heap_used += (size + 7) & ~(size_t)7;
    assert_true(heap_used <= HARNESS_HEAP_SIZE - POOL_BYTES);
    return ref;
}

word harness_copy(const void *bytes, size_t size) {
    word ref = harness_alloc(size);
    memcpy(heap_at(ref), bytes, size);
    return ref;
}

word harness_string(const char *text) {
    size_t length = strlen(text);
    word ref = harness_alloc(STRING_SIZE(length));
    HEAP(struct string, ref)->length = length;
    memcpy(HEAP(struct string, ref)->text, text, length);
    return ref;
}

word harness_sink(size_t capacity) {
    return SINK(harness_alloc(STRING_SIZE(capacity)), capacity);
}

const char *harness_text(word ref) {
    const struct string *string = HEAP(struct string, ref);
    for (word index = string->length; index % sizeof(word); index++)
        assert_int_equal(string->text[index], 0);
    assert_int_equal(strnlen(string->text, string->length), string->length);
    return arena_strndup(&harness.arena, string->text, string->length);
}

static int keep_record(void *context, void *bytes, size_t size) {
    (void)context;
    const struct record_header *header = arena_copy(&harness.arena, bytes, size);
    vector_push(&harness.arena, &harness.records,
                (struct harness_record){*header, (const char *)(header + 1), size - sizeof *header});
    return 0;
}

size_t harness_read_records(void) {
    assert_true(ring_buffer__consume(ring) >= 0);
    return harness.records.count;
}

static void lay_out_heap(void) {
    struct control *control = CONTROL;
    control->state = STATE_RUNNING;
    control->string_capacity = HARNESS_STRING_CAPACITY;
    control->shard_copy_offset = sizeof(struct slot);
    control->entry_copy_offsets[0] = control->shard_copy_offset + COPY_BYTES;
    control->entry_copy_offsets[1] = control->entry_copy_offsets[0] + COPY_BYTES;
    control->error_text_offset = control->entry_copy_offsets[1] + COPY_BYTES;
    control->match_subject_offset = control->error_text_offset + STRING_SIZE(HARNESS_STRING_CAPACITY);
    control->record_offset = control->match_subject_offset + STRING_SIZE(HARNESS_STRING_CAPACITY);
    control->record_capacity = HARNESS_RECORD_CAPACITY;
    control->slot_size = control->record_offset + control->record_capacity;
    control->home_count = libbpf_num_possible_cpus();
    control->slot_count = 2 * control->home_count + SPARE_WINDOW - 1;
    control->overload_threshold_ns = UINT64_MAX;
    control->max_skipped = 100;
    control->max_trylock = 1000;

    heap_used = CALL_AREA + CALL_RESULT + sizeof(word);
    control->slots = harness_alloc(control->slot_count * control->slot_size);
    control->cpu_slots = harness_alloc((MOST_CPUS + 1) * sizeof(struct cpu_slots));
    control->cpu_mask = MOST_CPUS - 1;
    harness.slot = harness_alloc(control->slot_size);
    SLOT(harness.slot)->cpu = MOST_CPUS;
    *POOL = (struct pool){.heap_size = HARNESS_HEAP_SIZE,
                          .start = POOL_FAR - POOL_BYTES,
                          .hit_bytes = COPY_BYTES,
                          .chunk_bytes = POOL_PAGE_BYTES / 8,
                          .limit = POOL_FAR,
                          .next = POOL_FAR - POOL_BYTES};
}

void harness_use_far_memory(void) {
    POOL->next = POOL_FAR;
    pool_grow_for(0);
}

static int open_harness(bool in_bpf) {
    harness = (struct harness){.in_bpf = in_bpf, .string_capacity = HARNESS_STRING_CAPACITY};
    const struct program program = {
        .image = "",
        .heap_size = HARNESS_HEAP_SIZE,
        .needs_kernel = true,
        .maps = (1U << MAP_COUNT) - 1,
        .stack_needs = NEED_USER_FILES,
    };
    int error = maps_open(&harness.maps, &program, HARNESS_RING_SIZE);
    if (error) {
        print_error("cannot create BPF maps, for which this test needs root: %s\n", strerror(-error));
        return -1;
    }
    lay_out_heap();
    set_record_receiver(keep_record, NULL);
    ring = ring_buffer__new(harness.maps.fds[MAP_RING], keep_record, NULL, NULL);
    return ring ? growth_open(&harness.maps, &program, &(struct options){0}) : -1;
}

int harness_open_native(void **state) {
    (void)state;
    return open_harness(false);
}

int harness_open_bpf(void **state) {
    (void)state;
    return open_harness(true);
}

int harness_close(void **state) {
    (void)state;
    for (int routine = 0; routine < ROUTINE_COUNT; routine++)
        if (caller_fds[routine])
            close(caller_fds[routine]);
    memset(caller_fds, 0, sizeof caller_fds);
    ring_buffer__free(ring);
    growth_close();
    maps_close(&harness.maps);
    arena_free(&harness.arena);
    return 0;
}

static void add_function(generated_function_list *functions, const struct bpf_insn *code, size_t count) {
    struct generated_function *function = arena_new(&harness.arena, struct generated_function);
    function->name = arena_printf(&harness.arena, "frame_%zu", functions->count);
    for (size_t index = 0; index < count; index++)
        vector_push(&harness.arena, &function->instructions, code[index]);
    vector_push(&harness.arena, functions, function);
}

static struct bytecode link_functions(generated_function_list functions) {
    struct bytecode bytecode = {.site_patch = -1};
    static struct diagnostics diagnostics;
    static const struct options options;
    static struct arena lasting;
    static struct target *target;
    diagnostics.stream = stderr;
    target = target ? target : target_open(&lasting, &diagnostics, &options);
    link_bytecode(&harness.arena, functions, 0,
                  &(struct link_constants){HARNESS_HEAP_SIZE, harness.string_capacity, target, NULL},
                  &bytecode);
    return bytecode;
}

struct bytecode harness_link(const struct bpf_insn *instructions, size_t count) {
    generated_function_list functions = {0};
    add_function(&functions, instructions, count);
    return link_functions(functions);
}

bool is_called_only_at_entry(enum routine_id routine) {
    return routine == ROUTINE_walk_from_registers || routine == ROUTINE_walk_from_context ||
           routine == ROUTINE_learn_walk_start;
}

struct bytecode harness_caller(enum routine_id routine) {
    const struct bpf_insn use_stack = insn_store_immediate(BPF_DW, BPF_REG_10, -STACK_OF_FRAME, 0);
    generated_function_list functions = {0};
    for (int frame = 1; frame < (is_called_only_at_entry(routine) ? 2 : GENERATED_FRAMES); frame++) {
        const struct bpf_insn code[] = {use_stack, insn_call(GENERATED_SYMBOL(frame)), insn_exit()};
        add_function(&functions, code, COUNT_OF(code));
    }

    const struct wide_insn area = insn_map_value(BPF_REG_6, MAP_HEAP, CALL_AREA);
    const struct bpf_insn code[] = {
        use_stack,
        area.first,
        area.second,
        insn_load(BPF_DW, BPF_REG_1, BPF_REG_6, 0),
        insn_load(BPF_DW, BPF_REG_2, BPF_REG_6, 8),
        insn_load(BPF_DW, BPF_REG_3, BPF_REG_6, 16),
        insn_load(BPF_DW, BPF_REG_4, BPF_REG_6, 24),
        insn_load(BPF_DW, BPF_REG_5, BPF_REG_6, 32),
        insn_call(routine),
        insn_store(BPF_DW, BPF_REG_6, CALL_RESULT, BPF_REG_0),
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 0),
        insn_exit(),
    };
    add_function(&functions, code, COUNT_OF(code));
    return link_functions(functions);
}

int harness_load(const struct bytecode *bytecode, const struct load_request *request) {
    int fd = load_bytecode(&harness.maps, bytecode, request);
    if (fd < 0) {
        char *log = verifier_log(&harness.maps, bytecode, request, VERIFIER_TRACE);
        size_t length = strlen(log);
        fputs(log + (length > LOG_END_SHOWN ? length - LOG_END_SHOWN : 0), stderr);
        free(log);
        fail_msg("loading failed: %s", strerror(-fd));
    }
    return fd;
}

word harness_run(enum routine_id routine, const word arguments[5]) {
    unsigned flags = routines[routine].flags;
    if (flags & ROUTINE_USER_ONLY || !(harness.in_bpf || flags & ROUTINE_KERNEL_ONLY))
        return call_routine(routine, arguments);

    if (!caller_fds[routine]) {
        struct bytecode caller = harness_caller(routine);
        caller_fds[routine] =
            harness_load(&caller, &(struct load_request){.type = BPF_PROG_TYPE_RAW_TRACEPOINT});
    }
    memcpy(heap_at(CALL_AREA), arguments, CALL_RESULT);
    assert_int_equal(run_on_demand(caller_fds[routine], NULL, 0, NULL), 0);
    return *HEAP(word, CALL_AREA + CALL_RESULT);
}

int harness_stay_on_this_cpu(void) {
    int cpu = sched_getcpu();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    return cpu;
}
