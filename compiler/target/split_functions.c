/* Gathers the pieces of an image's split functions from its symbols. */
#include "compiler/target/split_functions.h"

#include "compiler/target/go.h"
#include "compiler/target/image.h"
#include "compiler/target/instructions.h"
#include "compiler/target/symbol_roles.h"

#include <string.h>

struct split_index {
    bool is_ready;
    code_symbol_list in_file; /* one of these two is empty */
    kernel_symbol_list in_kernel;
    struct dictionary by_name;    /* without suffixes */
    struct dictionary by_address; /* for heads, which may have other names */
};

static struct split_function *function_named(const struct split_index *index, const char *symbol) {
    size_t length = strcspn(symbol, ".");
    return dictionary_get(&index->by_name, symbol[length] ? strndupa(symbol, length) : symbol);
}

static void note_if_part(struct arena *arena, struct split_index *index, const char *symbol) {
    if (symbol_role(symbol) == SYMBOL_PART && !function_named(index, symbol))
        dictionary_put(arena, &index->by_name, arena_strndup(arena, symbol, strcspn(symbol, ".")),
                       arena_new(arena, struct split_function));
}

static void note_if_piece(struct arena *arena, struct split_index *index, struct function_code code) {
    struct split_function *function = function_named(index, code.symbol);
    if (!function)
        return;
    vector_each (piece, &function->pieces)
        if (code.address && piece->address == code.address)
            return;
    vector_push(arena, &function->pieces, code);
    if (code.address && symbol_role(code.symbol) < SYMBOL_PART)
        dictionary_put(arena, &index->by_address, address_key(arena, code.address), function);
}

static void build_index(struct image *image, struct split_index *index) {
    struct arena *arena = image->target->arena;
    if (image->is_user_space)
        index->in_file = image_functions(image);
    else
        index->in_kernel = image_text_symbols(image);
    /* Go's names have dots of their own. */
    vector_each (symbol, &index->in_file)
        if (strchr(symbol->name, '.') && !is_go_code(image, symbol->address))
            note_if_part(arena, index, symbol->name);
    vector_each (symbol, &index->in_kernel)
        note_if_part(arena, index, symbol->name);
    vector_each (symbol, &index->in_file)
        if (index->by_name.count && !is_go_code(image, symbol->address))
            note_if_piece(arena, index,
                          (struct function_code){
                              .symbol = symbol->name, .address = symbol->address, .size = symbol->size});
    vector_each (symbol, &index->in_kernel)
        note_if_piece(arena, index,
                      (struct function_code){.symbol = symbol->name, .address = symbol->address});
    index->is_ready = true;
}

/* Whether another function has the same address, because the compiler has folded identical code. */
static bool is_shared(const struct split_index *index, const struct function_code *code) {
    const struct split_function *own = function_named(index, code->symbol);
    vector_each (symbol, &index->in_file)
        if (symbol->address == code->address && function_named(index, symbol->name) != own)
            return true;
    vector_each (symbol, &index->in_kernel)
        if (symbol->address == code->address && function_named(index, symbol->name) != own)
            return true;
    return false;
}

const struct split_function *find_split_function(struct image *image, const char *symbol, uint64_t address) {
    struct arena *arena = image->target->arena;
    struct split_index *index =
        target_memory(image->target, arena_printf(arena, "split %p", (void *)image), sizeof *index);
    if (!index->is_ready)
        build_index(image, index);
    struct split_function *function = function_named(index, symbol);
    if (!function)
        function = dictionary_get(&index->by_address, address_key(arena, address));
    if (!function || function->is_analyzed)
        return function;

    function->is_analyzed = true;
    vector_each (piece, &function->pieces) {
        if (symbol_role(piece->symbol) == SYMBOL_PART)
            vector_push(arena, &function->parts,
                        (struct function_part){.symbol = piece->symbol, .address = piece->address});
        if (!function->obstacle)
            function->obstacle = read_function_code(image, piece);
        if (!function->obstacle && symbol_role(piece->symbol) == SYMBOL_PART && is_shared(index, piece))
            function->obstacle = "another function shares that part";
    }
    if (!function->obstacle)
        find_handovers(arena, function);
    return function;
}
