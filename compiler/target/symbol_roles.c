#include "compiler/target/symbol_roles.h"

#include "compiler/base/arena.h"

#include <ctype.h>
#include <string.h>

static enum symbol_role role_of_suffix(const char *suffix) {
    static const struct {
        const char *name;
        enum symbol_role role;
    } known[] = {
        {"llvm", SYMBOL_WHOLE},       {"lto_priv", SYMBOL_WHOLE},    {"__uniq", SYMBOL_WHOLE},
        {"localalias", SYMBOL_WHOLE}, {"cfi", SYMBOL_WHOLE},         {"part", SYMBOL_PART},
        {"cold", SYMBOL_FRAGMENT},    {"resolver", SYMBOL_FRAGMENT}, {"cfi_jt", SYMBOL_FRAGMENT},
        {"_omp_fn", SYMBOL_FRAGMENT}, {"_loopfn", SYMBOL_FRAGMENT},  {"omp_outlined", SYMBOL_FRAGMENT},
    };
    size_t length = strcspn(suffix, ".");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strncmp(suffix, known[i].name, length) == 0 && !known[i].name[length])
            return known[i].role;
    return isdigit((unsigned char)*suffix) ? SYMBOL_WHOLE : SYMBOL_CLONE;
}

enum symbol_role symbol_role(const char *symbol) {
    enum symbol_role role = SYMBOL_WHOLE;
    /* Rust's mangling writes ".." for "::". */
    for (const char *scope; (scope = strstr(symbol, ".."));)
        symbol = scope + 2;
    while ((symbol = strchr(symbol, '.'))) {
        enum symbol_role own = role_of_suffix(++symbol);
        role = own > role ? own : role;
    }
    return role;
}

bool has_reshaped_values(const char *symbol) {
    return strstr(symbol, ".isra.") || strstr(symbol, ".argprom") || strstr(symbol, ".retelim");
}
