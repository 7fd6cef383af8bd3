/* bpf_rdonly_cast() makes the verifier take any number for a pointer to a struct. The kernel removes the
 * call, and guards each load through that pointer against faults. */
#include "compiler/bpf/direct_loads.h"

#include "compiler/arch/machine.h"
#include "compiler/target/btf.h"
#include "compiler/target/kernel.h"

struct cast {
    bool was_sought;
    uint32_t function, type; /* ids in BTF; `function` is 0 if the kernel lacks what is needed */
};

/* The guard failed for some addresses until Linux 6.9, which added bpf_arch_uaddress_limit() for it. Any
 * struct that starts with a 64-bit number would do. */
static const struct cast *find_cast(struct target *target) {
    struct cast *cast = target_memory(target, "direct loads", sizeof *cast);
    struct image *kernel = target_kernel(target);
    if (!cast->was_sought && btf_function_id(kernel, "bpf_arch_uaddress_limit")) {
        cast->type = btf_struct_id(kernel, "timespec64");
        cast->function = cast->type ? btf_function_id(kernel, "bpf_rdonly_cast") : 0;
    }
    cast->was_sought = true;
    return cast;
}

bool can_load_directly(struct target *target, const struct options *options) {
    return GUARDS_ANY_DIRECT_LOAD && options->has_jit && !options->unoptimized && find_cast(target)->function;
}

void put_direct_load(struct assembler *code, struct target *target, int size) {
    const struct cast *cast = find_cast(target);
    put_constant(code, BPF_REG_2, cast->type);
    put(code, insn_call_kernel(cast->function));
    put(code, insn_load(size, BPF_REG_0, BPF_REG_0, 0));
}

struct generated_function *direct_loader(struct arena *arena, struct target *target,
                                         const struct options *options) {
    if (!can_load_directly(target, options))
        return NULL;
    struct assembler code = {.arena = arena};
    struct generated_function *function = arena_new(arena, struct generated_function);
    put_direct_load(&code, target, BPF_DW);
    put(&code, insn_exit());
    assemble(&code, function);
    return function;
}
