/* Reads the names of Java methods from a HotSpot JVM's memory. That is done as soon as a handler reports a
 * method, because the JVM may free it, or exit, long before the stack is printed. */
#include "compiler/base/bytes.h"
#include "runtime/lib/hotspot.h"
#include "runtime/symbols/jit.h"

#include <string.h>
#include <sys/param.h>

enum {
    MOST_CALL_SITES = 1 << 14,
    LONGEST_SCOPE_START = 10, /* two numbers of up to five bytes */
};

static struct hotspot_memory memory_of_vm(const struct hotspot *hotspot) {
    return (struct hotspot_memory){.read_vm = hotspot_word, .vm = hotspot};
}

/* Returns the length of the text, or 0. */
static size_t read_symbol(const struct hotspot *hotspot, word symbol, char *to, size_t room) {
    size_t length = MIN((uint16_t)hotspot_word(hotspot, symbol + hotspot->symbol_length), room);
    return read_hotspot(hotspot, symbol + hotspot->symbol_text, to, length) ? length : 0;
}

/* Spells the name as a Java stack trace does, such as "java.util.HashMap.get". */
static bool read_method_name(const struct hotspot *hotspot, word method, char name[MOST_NAME_BYTES]) {
    const struct hotspot_layout *layout = &hotspot->layout;
    word constants = hotspot_word(hotspot, method + layout->method_constants);
    word pool = hotspot_word(hotspot, constants + layout->constants_pool);
    word class = hotspot_word(hotspot, pool + layout->pool_class);
    uint16_t index = hotspot_word(hotspot, constants + layout->constants_name_index);
    size_t class_length =
        read_symbol(hotspot, hotspot_word(hotspot, class + layout->class_name), name, MOST_NAME_BYTES / 2);
    for (size_t i = 0; i < class_length; i++)
        name[i] = (char)(name[i] == '/' ? '.' : name[i]);
    name[class_length] = '.';
    size_t own_length =
        read_symbol(hotspot, hotspot_word(hotspot, pool + hotspot->pool_size + index * sizeof(word)),
                    name + class_length + 1, MOST_NAME_BYTES / 2 - 2);
    name[class_length + 1 + own_length] = '\0';
    return class_length && own_length;
}

void learn_java_method(struct symbols *symbols, struct jit_process *process, word method, word address) {
    const struct hotspot *hotspot = process->hotspot;
    char name[MOST_NAME_BYTES];
    const char *known = kept_text(symbols, key_of_method(address));
    if (known) {
        keep_text(symbols, key_of_method(address), known); /* which marks it as in use */
    } else if (read_method_name(hotspot, method, name) &&
               identify_method(&hotspot->layout, process->space, method, memory_of_vm(hotspot)) == address) {
        make_name_harmless(name);
        keep_text(symbols, key_of_method(address), name);
    }
}

/* The JIT compiler records a "scope" for each call: the offset of the scope into which this one is inlined,
 * or 0, and the number of its method in a list. */
struct scope_reader {
    struct symbols *symbols;
    struct jit_process *process;
    word scopes, methods, root_method;
    unsigned lowest_byte;
    struct word_map names; /* by the number of the method; each value points to its name */
    bool has_failed;
};

/* HotSpot's UNSIGNED5 encoding: six bits count in each byte, and a byte below 192 is the last. */
static uint32_t take_number(struct bytes *bytes, unsigned lowest_byte) {
    const unsigned first_continuing = 192, bits = 6, longest = 5;
    uint32_t sum = 0;
    for (unsigned i = 0, byte = first_continuing; i < longest && byte >= first_continuing; i++) {
        byte = take_fixed(bytes, 1);
        sum += (byte - lowest_byte) << bits * i;
    }
    return sum;
}

static const char *name_of_inlined(struct scope_reader *reader, uint32_t number, word method) {
    const char **known = word_map_get(&reader->names, number);
    char name[MOST_NAME_BYTES];
    if (!known && read_method_name(reader->process->hotspot, method, name) &&
        spend_on_code(reader->symbols, reader->process, strlen(name))) {
        known = resize_block(NULL, sizeof *known);
        *known = copy_code_name(reader->process, name, sizeof name);
        word_map_put(&reader->names, number, known);
    }
    return known ? *known : NULL;
}

/* Returns the inlined methods of a scope. Sets has_failed unless they lead to the compiled method. */
static const struct inlined_method *read_scope(struct scope_reader *reader, uint32_t offset) {
    const struct hotspot *hotspot = reader->process->hotspot;
    const struct inlined_method *innermost = NULL, **link = &innermost;
    for (int depth = 0; depth < MOST_INLINED_CALLS; depth++) {
        uint8_t start[LONGEST_SCOPE_START] = {0};
        read_hotspot(hotspot, reader->scopes + offset, start, sizeof start);
        struct bytes bytes = {start, start + sizeof start};
        offset = take_number(&bytes, reader->lowest_byte);
        uint32_t number = take_number(&bytes, reader->lowest_byte);
        word method = hotspot_word(hotspot, reader->methods + (number - 1) * sizeof(word));
        if (!offset && method == reader->root_method)
            return innermost;
        const char *name = offset ? name_of_inlined(reader, number, method) : NULL;
        if (!name || !spend_on_code(reader->symbols, reader->process, sizeof(struct inlined_method)))
            break;
        struct inlined_method *inlined = arena_new(&reader->process->arena, struct inlined_method);
        inlined->name = name;
        *link = inlined;
        link = &inlined->caller;
    }
    reader->has_failed = true;
    return NULL;
}

static word address_of_part(const struct hotspot *hotspot, word blob, struct hotspot_part part) {
    return (part.pointer < 0 ? blob : hotspot_word(hotspot, blob + part.pointer)) +
           (part.offset < 0 ? 0 : (uint32_t)hotspot_word(hotspot, blob + part.offset)) +
           (part.short_offset < 0 ? 0 : (uint16_t)hotspot_word(hotspot, blob + part.short_offset));
}

static void read_call_sites(struct symbols *symbols, struct jit_process *process, word method,
                            struct code_entry *entry) {
    const struct hotspot *hotspot = process->hotspot;
    word blob = entry->start, code = code_of_blob(&hotspot->layout, blob, memory_of_vm(hotspot));
    word first = address_of_part(hotspot, blob, hotspot->sites);
    word count = (address_of_part(hotspot, blob, hotspot->sites_end) - first) / MAX(hotspot->site_size, 1);
    struct scope_reader reader = {.symbols = symbols,
                                  .process = process,
                                  .scopes = address_of_part(hotspot, blob, hotspot->scopes),
                                  .methods = address_of_part(hotspot, blob, hotspot->methods),
                                  .root_method = method,
                                  .lowest_byte = hotspot->avoids_zero_bytes};
    struct arena scratch = {0};
    VECTOR(struct call_site) sites = {0};
    for (word i = 0; i < count && count <= MOST_CALL_SITES && !reader.has_failed; i++) {
        word site = first + i * hotspot->site_size;
        uint32_t scope = hotspot_word(hotspot, site + hotspot->site_scope);
        const struct inlined_method *innermost = scope ? read_scope(&reader, scope) : NULL;
        if (innermost)
            vector_push(&scratch, &sites,
                        (struct call_site){
                            code + (uint32_t)hotspot_word(hotspot, site + hotspot->site_offset), innermost});
    }
    size_t size = sites.count * sizeof *sites.items;
    if (size && !reader.has_failed && spend_on_code(symbols, process, size)) {
        entry->sites = arena_copy(&process->arena, sites.items, size);
        entry->site_count = sites.count;
    }
    word_map_free(&reader.names);
    arena_free(&scratch);
}

void learn_hotspot_code(struct symbols *symbols, struct jit_process *process, word address, word stamp,
                        bool is_doubtful) {
    const struct hotspot *hotspot = process->hotspot;
    bool is_sure;
    if (stamp && find_code(process, address, stamp, &is_sure))
        return;
    struct hotspot_blob blob = find_blob(&hotspot->layout, address, memory_of_vm(hotspot));
    if (!blob.kind || (stamp && stamp != blob.stamp))
        return;
    char name[MOST_NAME_BYTES] = "Interpreter";
    word end = hotspot->layout.interpreter_end, method = 0;
    if (blob.kind != BLOB_INTERPRETER)
        end = blob.start + (uint32_t)hotspot_word(hotspot, blob.start + hotspot->blob_size);
    if (blob.kind == BLOB_METHOD) {
        method = hotspot_word(hotspot, blob.start + hotspot->nmethod_method);
        if (!read_method_name(hotspot, method, name))
            return;
    } else if (blob.kind != BLOB_INTERPRETER) {
        const size_t longest_stub_name = 100;
        read_hotspot(hotspot, hotspot_word(hotspot, blob.start + hotspot->layout.blob_name), name,
                     longest_stub_name);
    }
    /* The code may have been freed while it was read. */
    if (address < blob.start || address >= end ||
        find_blob(&hotspot->layout, address, memory_of_vm(hotspot)).stamp != blob.stamp)
        return;
    struct code_entry *entry = add_code(
        symbols, process,
        (struct code_entry){
            .start = blob.start, .end = end, .name = name, .stamp = blob.stamp, .is_doubtful = is_doubtful});
    if (entry && method)
        read_call_sites(symbols, process, method, entry);
}
