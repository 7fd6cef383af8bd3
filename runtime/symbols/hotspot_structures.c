/* Learns the layout of a HotSpot JVM from the JVM itself. libjvm.so exports tables of the offsets of its
 * structures' members, for debuggers. They are read from the process's memory, which does not disturb it. */
#include "compiler/base/dictionary.h"
#include "compiler/target/debug_files.h"
#include "runtime/symbols/jit.h"
#include "runtime/symbols/table_readers.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MOST_TABLE_ROWS = 4096,
    LONGEST_NAME = 64,
};

struct reading {
    struct arena arena;
    struct hotspot *hotspot;
    Elf *elf;
    word bias;                /* what the loader has added to the library's addresses */
    struct dictionary values; /* "Type::member" gives an offset or an address, and "Type" a size */
    const char *missing;
};

bool read_hotspot(const struct hotspot *hotspot, word address, void *to, size_t size) {
    return pread(hotspot->memory, to, size, (off_t)address) == (ssize_t)size;
}

word hotspot_word(const void *hotspot, word address) {
    word value;
    return read_hotspot(hotspot, address, &value, sizeof value) ? value : 0;
}

static word exported(struct reading *reading, const char *table, const char *variable) {
    const char *name = arena_printf(&reading->arena, "gHotSpotVM%s%s", table, variable);
    GElf_Sym symbol;
    if (find_symbol(reading->elf, ".dynsym", name, &symbol))
        return hotspot_word(reading->hotspot, reading->bias + symbol.st_value);
    reading->missing = name;
    return 0;
}

static const char *name_at(struct reading *reading, word pointer) {
    char *name = arena_alloc(&reading->arena, LONGEST_NAME + 1);
    read_hotspot(reading->hotspot, hotspot_word(reading->hotspot, pointer), name, LONGEST_NAME);
    return name;
}

static void put_value(struct reading *reading, const char *name, word value) {
    dictionary_put(&reading->arena, &reading->values, name,
                   arena_copy(&reading->arena, &value, sizeof value));
}

static void read_members(struct reading *reading) {
    const struct hotspot *hotspot = reading->hotspot;
    word row = exported(reading, "Struct", "s"), stride = exported(reading, "Struct", "EntryArrayStride");
    word type = exported(reading, "Struct", "EntryTypeNameOffset");
    word member = exported(reading, "Struct", "EntryFieldNameOffset");
    word is_static = exported(reading, "Struct", "EntryIsStaticOffset");
    word offset = exported(reading, "Struct", "EntryOffsetOffset");
    word address = exported(reading, "Struct", "EntryAddressOffset");
    for (int count = 0; count < MOST_TABLE_ROWS && hotspot_word(hotspot, row + type); count++, row += stride)
        put_value(reading,
                  arena_printf(&reading->arena, "%s::%s", name_at(reading, row + type),
                               name_at(reading, row + member)),
                  hotspot_word(hotspot,
                               row + ((uint32_t)hotspot_word(hotspot, row + is_static) ? address : offset)));
}

static void read_sizes(struct reading *reading) {
    const struct hotspot *hotspot = reading->hotspot;
    word row = exported(reading, "Type", "s"), stride = exported(reading, "Type", "EntryArrayStride");
    word type = exported(reading, "Type", "EntryTypeNameOffset");
    word size = exported(reading, "Type", "EntrySizeOffset");
    for (int count = 0; count < MOST_TABLE_ROWS && hotspot_word(hotspot, row + type); count++, row += stride)
        put_value(reading, name_at(reading, row + type), hotspot_word(hotspot, row + size));
}

static bool has(const struct reading *reading, const char *name) {
    return dictionary_get(&reading->values, name);
}

/* Returns -1 for a member that this release lacks. */
static int16_t optional(const struct reading *reading, const char *name) {
    const word *value = dictionary_get(&reading->values, name);
    return (int16_t)(value ? *value : (word)-1);
}

static word required(struct reading *reading, const char *name) {
    const word *value = dictionary_get(&reading->values, name);
    reading->missing = value || reading->missing ? reading->missing : name;
    return value ? *value : 0;
}

static word either(struct reading *reading, const char *name, const char *other_name) {
    return required(reading, has(reading, name) ? name : other_name);
}

static void read_offsets(struct reading *reading) {
    struct hotspot *hotspot = reading->hotspot;
    struct hotspot_layout *layout = &hotspot->layout;
    layout->block_header_size = required(reading, "HeapBlock");
    layout->blob_name = required(reading, "CodeBlob::_name");
    layout->blob_frame_size = required(reading, "CodeBlob::_frame_size");
    layout->blob_frame_complete = required(reading, "CodeBlob::_frame_complete_offset");
    layout->blob_code = either(reading, "CodeBlob::_code_begin", "CodeBlob::_code_offset");
    layout->has_code_pointer = has(reading, "CodeBlob::_code_begin");
    layout->nmethod_id = required(reading, "nmethod::_compile_id");
    layout->method_constants = required(reading, "Method::_constMethod");
    layout->constants_pool = required(reading, "ConstMethod::_constants");
    layout->constants_name_index = required(reading, "ConstMethod::_name_index");
    layout->pool_class = required(reading, "ConstantPool::_pool_holder");
    layout->class_name = required(reading, "Klass::_name");
    hotspot->interpreter_queue = required(reading, "AbstractInterpreter::_code");
    hotspot->heaps = either(reading, "CodeCache::_heap", "CodeCache::_heaps");
    hotspot->has_one_heap = has(reading, "CodeCache::_heap");
    hotspot->array_items = required(reading, "GrowableArray<int>::_data");
    /* Java 11 does not describe the length, which is the first member. */
    hotspot->array_length = MAX(optional(reading, "GrowableArrayBase::_len"), 0);
    hotspot->heap_memory = required(reading, "CodeHeap::_memory");
    hotspot->heap_map = required(reading, "CodeHeap::_segmap");
    hotspot->heap_shift = required(reading, "CodeHeap::_log2_segment_size");
    hotspot->space_start = required(reading, "VirtualSpace::_low_boundary");
    hotspot->space_end = required(reading, "VirtualSpace::_high_boundary");
    hotspot->queue_buffer = required(reading, "StubQueue::_stub_buffer");
    hotspot->queue_limit = required(reading, "StubQueue::_buffer_limit");
    hotspot->blob_size = required(reading, "CodeBlob::_size");
    hotspot->nmethod_method = either(reading, "CompiledMethod::_method", "nmethod::_method");
    hotspot->pool_size = required(reading, "ConstantPool");
    hotspot->symbol_length = required(reading, "Symbol::_length");
    hotspot->symbol_text = required(reading, "Symbol::_body");
    hotspot->site_size = required(reading, "PcDesc");
    hotspot->site_offset = required(reading, "PcDesc::_pc_offset");
    hotspot->site_scope = required(reading, "PcDesc::_scope_decode_offset");
}

/* Up to Java 22 all parts are in the blob. Java 23 moved the sites and their scopes out, and 25 the list of
 * methods too. If a part is elsewhere still, what is read there does not lead to the method, and is dropped.
 */
static void find_parts(struct reading *reading) {
    struct hotspot *hotspot = reading->hotspot;
    /* Java 8 gives the version of its virtual machine, which is 25. */
    word version = required(reading, "Abstract_VM_Version::_vm_major_version");
    hotspot->avoids_zero_bytes = !hotspot->has_one_heap && (uint32_t)hotspot_word(hotspot, version) >= 20;
    int16_t outside = optional(reading, "nmethod::_immutable_data");
    int16_t scopes = optional(reading, "nmethod::_scopes_data_offset");
    int16_t methods = optional(reading, "nmethod::_metadata_offset");
    hotspot->sites = (struct hotspot_part){outside, optional(reading, "nmethod::_scopes_pcs_offset"), -1};
    hotspot->sites_end = (struct hotspot_part){
        outside, (int16_t)(outside < 0 ? optional(reading, "nmethod::_dependencies_offset") : scopes), -1};
    hotspot->scopes = (struct hotspot_part){
        (int16_t)(scopes < 0 ? optional(reading, "CompiledMethod::_scopes_data_begin") : outside), scopes,
        -1};
    if (has(reading, "CodeBlob::_mutable_data"))
        hotspot->methods = (struct hotspot_part){optional(reading, "CodeBlob::_mutable_data"),
                                                 optional(reading, "CodeBlob::_relocation_size"), -1};
    else if (outside >= 0)
        hotspot->methods = (struct hotspot_part){-1, optional(reading, "CodeBlob::_data_offset"), methods};
    else
        hotspot->methods = (struct hotspot_part){-1, methods, -1};
}

static GElf_Phdr code_segment(Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            return segment;
    return (GElf_Phdr){0};
}

static void read_heaps(struct hotspot *hotspot) {
    word array = hotspot_word(hotspot, hotspot->heaps);
    word items = hotspot->has_one_heap ? hotspot->heaps : hotspot_word(hotspot, array + hotspot->array_items);
    uint32_t count = hotspot->has_one_heap ? 1 : hotspot_word(hotspot, array + hotspot->array_length);
    for (uint32_t i = 0; i < count && i < MOST_CODE_HEAPS; i++) {
        word heap = hotspot_word(hotspot, items + i * sizeof(word));
        hotspot->layout.segment_shift = hotspot_word(hotspot, heap + hotspot->heap_shift);
        hotspot->layout.heaps[i] = (struct code_heap){
            hotspot_word(hotspot, heap + hotspot->heap_memory + hotspot->space_start),
            hotspot_word(hotspot, heap + hotspot->heap_memory + hotspot->space_end),
            hotspot_word(hotspot, heap + hotspot->heap_map + hotspot->space_start),
        };
    }
}

bool find_hotspot_code(struct hotspot *hotspot) {
    word queue = hotspot->layout.interpreter_start ? 0 : hotspot_word(hotspot, hotspot->interpreter_queue);
    word start = queue ? hotspot_word(hotspot, queue + hotspot->queue_buffer) : 0;
    if (start) {
        hotspot->layout.interpreter_start = start;
        hotspot->layout.interpreter_end =
            start + (uint32_t)hotspot_word(hotspot, queue + hotspot->queue_limit);
        read_heaps(hotspot);
    }
    return start;
}

static const char *read_structures(struct reading *reading, struct arena *arena) {
    if (reading->hotspot->memory < 0 || !reading->elf)
        return "its memory cannot be read";
    if (gelf_getclass(reading->elf) != ELFCLASS64)
        return "it is a 32-bit one";
    read_members(reading);
    read_sizes(reading);
    read_offsets(reading);
    find_parts(reading);
    if (!hotspot_word(reading->hotspot, reading->bias + code_segment(reading->elf).p_vaddr))
        return "its memory cannot be read";
    return reading->missing ? arena_printf(arena, "it does not describe %s", reading->missing) : NULL;
}

struct hotspot *open_hotspot(struct jit_process *process, const char *library, word start, word offset,
                             const char **why) {
    char path[MAPPING_PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/mem", process->pid);
    struct hotspot *hotspot = arena_new(&process->arena, struct hotspot);
    hotspot->memory = open(path, O_RDONLY | O_CLOEXEC);
    struct reading reading = {.hotspot = hotspot};
    reading.elf =
        open_elf_file(&(struct debug_search){.arena = &reading.arena, .access = ELF_C_READ}, library).elf;
    GElf_Phdr code = code_segment(reading.elf);
    reading.bias = start - offset + code.p_offset - code.p_vaddr;
    *why = read_structures(&reading, &process->arena);
    arena_free(&reading.arena);
    if (*why && hotspot->memory >= 0)
        close(hotspot->memory);
    return *why ? NULL : hotspot;
}
