/* The x86-64 decoder against Zydis: on real libraries, and on random bytes behind every opcode.
 *
 * on: host x86_64
 */
#include "compiler/arch/decoder.h"
#include "compiler/base/vector.h"
#include "compiler/target/sections.h"

#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

struct reference {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static uint64_t holder_of(ZydisRegister name) {
    static const unsigned numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    unsigned index = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_RAX;
    return index < COUNT_OF(numbers) ? HOLDER(numbers[index]) : 0;
}

static struct usage expected_usage(const struct reference *reference) {
    struct usage usage = {0};
    for (unsigned i = 0; i < reference->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &reference->operands[i];
        bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            usage.reads |=
                operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? holder_of(operand->reg.value) : 0;
            usage.writes |= is_written ? holder_of(operand->reg.value) : 0;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            usage.reads |= holder_of(operand->mem.base) | holder_of(operand->mem.index);
            usage.stores |= is_written;
            if (is_written && operand->mem.base == ZYDIS_REGISTER_RSP && !operand->mem.index &&
                operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
                usage.writes |= stack_slots_overlapping(operand->mem.disp.value, operand->size / 8);
        }
    }
    return usage;
}

static enum flow expected_flow(const ZydisDecodedInstruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return FLOW_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
        return FLOW_TRAP;
    case ZYDIS_MNEMONIC_XEND:
        return FLOW_ONWARD;
    default:
        return instruction->meta.category == ZYDIS_CATEGORY_COND_BR ? FLOW_CONDITIONAL_JUMP : FLOW_ONWARD;
    }
}

/* Returns what is wrong, or NULL. */
static const char *flaw_in(const struct cursor *cursor, const struct reference *reference) {
    ZyanU64 target = 0;
    if (reference->instruction.raw.imm[0].is_relative)
        ZydisCalcAbsoluteAddress(&reference->instruction, reference->operands, cursor->address, &target);
    if (cursor->next - cursor->address != reference->instruction.length)
        return "length";
    if (cursor->flow != expected_flow(&reference->instruction) || cursor->target != target)
        return "flow";
    struct usage usage = usage_of(cursor), expected = expected_usage(reference);
    if (usage.reads & ~expected.reads)
        return "reads";
    bool misses_write = expected.writes & ~usage.writes || expected.stores > usage.stores;
    return misses_write && cursor->flow != FLOW_CALL && cursor->flow != FLOW_RETURN ? "writes" : NULL;
}

/* Returns the instruction's length, or 0 if Zydis finds none. */
static unsigned compare_at(const uint8_t *bytes, size_t size) {
    const uint64_t address = 0x7000000000;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    struct reference reference;
    struct cursor cursor = {.bytes = bytes, .start = address, .end = address + size, .next = address};
    bool is_decoded = advance(&cursor);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, bytes, size, &reference.instruction, reference.operands)))
        return 0;
    /* Only the Xeon Phi had these. */
    if (strncmp(ZydisISAExtGetString(reference.instruction.meta.isa_ext), "KNC", strlen("KNC")) == 0)
        return 0;
    /* The length of a jump with an operand size prefix depends on the processor. */
    bool is_ambiguous = reference.instruction.raw.imm[0].is_relative &&
                        memchr(bytes, 0x66, reference.instruction.raw.prefix_count);
    const char *flaw = is_decoded ? flaw_in(&cursor, &reference) : is_ambiguous ? NULL : "not decoded";
    if (flaw) {
        for (unsigned i = 0; i < reference.instruction.length; i++)
            print_error("%02x ", bytes[i]);
        fail_msg("%s: %s", ZydisMnemonicGetString(reference.instruction.mnemonic), flaw);
    }
    cursor.next = address;
    cursor.end = address + reference.instruction.length - 1;
    assert_false(advance(&cursor));
    return reference.instruction.length;
}

/* These have AVX-512, XOP and hand-written assembly. */
static void real_code_agrees(void **state) {
    (void)state;
    static const char *const paths[] = {"/lib/x86_64-linux-gnu/libc.so.6",
                                        "/lib/x86_64-linux-gnu/libmvec.so.1",
                                        "/lib/x86_64-linux-gnu/libcrypto.so.3"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        int fd = open(paths[i], O_RDONLY);
        Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
        struct bytes code = bytes_of(elf_section(elf, ".text", NULL));
        size_t count = 0;
        for (unsigned length; code.next < code.end; code.next += length ? length : 1, count += length > 0)
            length = compare_at(code.next, code.end - code.next);
        assert_true(count > 20000);
        elf_end(elf);
        close(fd);
    }
}

static void every_opcode_agrees(void **state) {
    (void)state;
    static const char *const prefixes[] = {"",     "\x66", "\x67", "\xf2",     "\xf3",
                                           "\xf0", "\x48", "\x45", "\x66\x48", "\x48\x66"};
    /* A question mark stands for a random byte. */
    static const char *const maps[] = {"",           "\x0f",       "\x0f\x38",   "\x0f\x3a",
                                       "\xc5?",      "\xc4\xe1?",  "\xc4\xe2?",  "\xc4\xe3?",
                                       "\x62\xf1??", "\x62\xf2??", "\x62\xf3??", "\x62\xf5??",
                                       "\x62\xf6??", "\x8f\xe8?",  "\x8f\xe9?",  "\x8f\xea?"};
    size_t count = 0;
    for (size_t map = 0; map < COUNT_OF(maps); map++)
        for (unsigned trial = 0; trial < 256 * 400; trial++) {
            uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH], *next = bytes;
            for (size_t i = 0; i < sizeof bytes; i++)
                bytes[i] = random();
            for (const char *at = strchr(maps[map], '?') ? "" : prefixes[random() % COUNT_OF(prefixes)]; *at;
                 at++)
                *next++ = *at;
            for (const char *at = maps[map]; *at; at++, next++)
                *next = *at == '?' ? *next : *at;
            *next = trial;
            count += compare_at(bytes, sizeof bytes) > 0;
        }
    assert_true(count > 100000);
}

int main(void) {
    elf_version(EV_CURRENT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_code_agrees),
        cmocka_unit_test(every_opcode_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
