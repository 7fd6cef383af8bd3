/* Parses a POSIX extended regular expression to a tree, and unrolls the tree to an NFA. */
#include "compiler/text/nfa.h"

#include "compiler/abi/regex.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PATTERN_LENGTH = 4096, /* which also bounds this file's recursion */
    MAX_REPEAT = 1000,
    MAX_UNROLLED_TERMS = 16 * NFA_MAX_NODES,
    UNBOUNDED = -1,
};

struct term {
    enum {
        TERM_EMPTY,
        TERM_LEAF,
        TERM_SEQUENCE,
        TERM_CHOICE,
        TERM_REPEAT,
        TERM_GROUP,
    } kind;
    const struct term *first, *second;
    struct nfa_node leaf;
    long least, most;
    unsigned group;
};

struct builder {
    struct arena *arena;
    const char *text; /* what is left to parse */
    const char *error;
    unsigned group_count, depth, unrolled_terms;
    struct nfa *nfa;
};

static const struct term empty_term = {.kind = TERM_EMPTY};

/* Keeps the first error, and ends the parse. */
static const struct term *refuse(struct builder *builder, const char *error) {
    if (!builder->error)
        builder->error = error;
    builder->text = "";
    return &empty_term;
}

static bool take(struct builder *builder, char wanted) {
    if (*builder->text != wanted)
        return false;
    builder->text++;
    return true;
}

static const struct term *new_term(struct builder *builder, struct term term) {
    return arena_copy(builder->arena, &term, sizeof(term));
}

static const struct term *new_leaf(struct builder *builder, enum nfa_kind kind,
                                   const struct byte_set *bytes) {
    return new_term(builder, (struct term){.kind = TERM_LEAF, .leaf = {.kind = kind, .bytes = bytes}});
}

static void add_range(struct byte_set *set, unsigned char low, unsigned char high) {
    for (unsigned byte = low; byte <= high; byte++)
        set->bits[byte / 64] |= (word)1 << byte % 64;
}

static const struct term *new_range(struct builder *builder, unsigned char low, unsigned char high) {
    struct byte_set *set = arena_new(builder->arena, struct byte_set);
    add_range(set, low, high);
    return new_leaf(builder, NFA_BYTE, set);
}

static void parse_named_class(struct builder *builder, struct byte_set *set) {
    static const struct {
        const char *name;
        int (*has)(int);
    } classes[] = {
        {"[:alnum:]", isalnum}, {"[:alpha:]", isalpha}, {"[:blank:]", isblank}, {"[:cntrl:]", iscntrl},
        {"[:digit:]", isdigit}, {"[:graph:]", isgraph}, {"[:lower:]", islower}, {"[:print:]", isprint},
        {"[:punct:]", ispunct}, {"[:space:]", isspace}, {"[:upper:]", isupper}, {"[:xdigit:]", isxdigit},
    };
    for (size_t index = 0; index < COUNT_OF(classes); index++) {
        size_t length = strlen(classes[index].name);
        if (strncmp(builder->text, classes[index].name, length) != 0)
            continue;
        builder->text += length;
        for (int byte = 1; byte < 128; byte++)
            if (classes[index].has(byte))
                add_range(set, byte, byte);
        return;
    }
    refuse(builder, "unknown character class");
}

/* Parses one byte of a bracket expression, written as x, [.x.] or [=x=]. Unlike POSIX, SystemTap also takes a
 * backslash as an escape here. */
static unsigned char parse_bracket_byte(struct builder *builder) {
    const char *text = builder->text;
    if (text[0] == '\\' && text[1]) {
        builder->text += 2;
        return text[1];
    }
    bool is_wrapped = text[0] == '[' && (text[1] == '.' || text[1] == '=') && text[2] && text[3] == text[1] &&
                      text[4] == ']';
    builder->text += is_wrapped ? 5 : 1;
    return text[is_wrapped ? 2 : 0];
}

static const struct term *parse_brackets(struct builder *builder) {
    struct byte_set *set = arena_new(builder->arena, struct byte_set);
    bool is_negated = take(builder, '^');
    do {
        if (!*builder->text)
            return refuse(builder, "a [ has no ]");
        if (strncmp(builder->text, "[:", 2) == 0) {
            parse_named_class(builder, set);
            continue;
        }
        unsigned char low = parse_bracket_byte(builder), high = low;
        if (builder->text[0] == '-' && builder->text[1] && builder->text[1] != ']') {
            builder->text++;
            high = parse_bracket_byte(builder);
        }
        if (high < low)
            return refuse(builder, "a range ends before it starts");
        add_range(set, low, high);
    } while (!take(builder, ']'));
    for (size_t index = 0; is_negated && index < COUNT_OF(set->bits); index++)
        set->bits[index] = ~set->bits[index];
    return new_leaf(builder, NFA_BYTE, set);
}

static const struct term *parse_escape(struct builder *builder) {
    char byte = *builder->text;
    if (!byte)
        return refuse(builder, "a backslash ends the pattern");
    if (byte >= '1' && byte <= '9')
        return refuse(builder, "back-references are not supported");
    builder->text++;
    return new_range(builder, byte, byte);
}

static const struct term *parse_choice(struct builder *builder);

static const struct term *parse_group(struct builder *builder) {
    unsigned group = builder->group_count++;
    builder->depth++;
    const struct term *body = parse_choice(builder);
    builder->depth--;
    if (!take(builder, ')'))
        return refuse(builder, "a ( has no )");
    return new_term(builder, (struct term){.kind = TERM_GROUP, .first = body, .group = group});
}

static const struct term *parse_atom(struct builder *builder) {
    char byte = *builder->text++;
    switch (byte) {
    case '(':
        return parse_group(builder);
    case '[':
        return parse_brackets(builder);
    case '\\':
        return parse_escape(builder);
    case '.':
        return new_range(builder, 1, 255);
    case '^':
        return new_leaf(builder, NFA_START, NULL);
    case '$':
        return new_leaf(builder, NFA_END, NULL);
    case '*':
    case '+':
    case '?':
        return refuse(builder, arena_printf(builder->arena, "a %c has nothing to repeat%s", byte,
                                            byte == '*' ? "; write .* for any text" : ""));
    default:
        return new_range(builder, byte, byte);
    }
}

static long parse_count(struct builder *builder, long absent) {
    if (!isdigit((unsigned char)*builder->text))
        return absent;
    char *end;
    long count = strtol(builder->text, &end, 10);
    builder->text = end;
    if (count > MAX_REPEAT)
        refuse(builder, arena_printf(builder->arena, "a repeat count is more than %d", MAX_REPEAT));
    return count;
}

/* Parses a repeat count such as {2,5}. As in egrep, a { that starts no count is an ordinary character. */
static bool take_bounds(struct builder *builder, struct term *repeat) {
    if (builder->text[0] != '{' || !(isdigit((unsigned char)builder->text[1]) || builder->text[1] == ','))
        return false;
    builder->text++;
    repeat->least = parse_count(builder, 0);
    repeat->most = take(builder, ',') ? parse_count(builder, UNBOUNDED) : repeat->least;
    if (!take(builder, '}'))
        refuse(builder, "a { has no }");
    else if (repeat->most != UNBOUNDED && repeat->most < repeat->least)
        refuse(builder, "a repeat's bounds are in the wrong order");
    return true;
}

static const struct term *parse_repeats(struct builder *builder) {
    const struct term *term = parse_atom(builder);
    for (;;) {
        struct term repeat = {.kind = TERM_REPEAT, .first = term, .most = UNBOUNDED};
        if (take(builder, '+'))
            repeat.least = 1;
        else if (take(builder, '?'))
            repeat.most = 1;
        else if (!take(builder, '*') && !take_bounds(builder, &repeat))
            return term;
        term = new_term(builder, repeat);
    }
}

static const struct term *parse_choice(struct builder *builder) {
    const struct term *term = &empty_term;
    while (*builder->text && *builder->text != '|' && !(*builder->text == ')' && builder->depth)) {
        const struct term *next = parse_repeats(builder);
        term = new_term(builder, (struct term){.kind = TERM_SEQUENCE, .first = term, .second = next});
    }
    if (!take(builder, '|'))
        return term;
    const struct term *rest = parse_choice(builder);
    return new_term(builder, (struct term){.kind = TERM_CHOICE, .first = term, .second = rest});
}

static unsigned add_node(struct builder *builder, struct nfa_node node) {
    vector_push(builder->arena, &builder->nfa->nodes, node);
    return builder->nfa->nodes.count - 1;
}

static unsigned add_fork(struct builder *builder, unsigned preferred, unsigned other) {
    return add_node(builder, (struct nfa_node){.kind = NFA_FORK, .next = preferred, .other = other});
}

static unsigned add_tag(struct builder *builder, unsigned tag, unsigned next) {
    if (!builder->nfa->group_count)
        return next;
    return add_node(builder, (struct nfa_node){.kind = NFA_TAG, .tag = tag, .next = next});
}

static unsigned unroll(struct builder *builder, const struct term *term, unsigned next);

static unsigned unroll_repeat(struct builder *builder, const struct term *repeat, unsigned next) {
    unsigned start = next;
    long required = repeat->least;
    if (repeat->most == UNBOUNDED) {
        unsigned loop = add_fork(builder, 0, next);
        start = unroll(builder, repeat->first, loop);
        builder->nfa->nodes.items[loop].next = start;
        if (required-- == 0)
            start = add_fork(builder, start, next);
    }
    for (long count = repeat->least; count < repeat->most; count++)
        start = add_fork(builder, unroll(builder, repeat->first, start), next);
    for (long count = 0; count < required; count++)
        start = unroll(builder, repeat->first, start);
    return start;
}

/* Adds nodes that match `term` and go on to `next`. Returns the first of them. */
static unsigned unroll(struct builder *builder, const struct term *term, unsigned next) {
    if (++builder->unrolled_terms > MAX_UNROLLED_TERMS || builder->nfa->nodes.count >= NFA_MAX_NODES)
        refuse(builder, "the pattern is too large once its repeats are written out");
    if (builder->error)
        return next;
    switch (term->kind) {
    case TERM_EMPTY:
        break;
    case TERM_LEAF:
        return add_node(builder,
                        (struct nfa_node){.kind = term->leaf.kind, .bytes = term->leaf.bytes, .next = next});
    case TERM_SEQUENCE:
        return unroll(builder, term->first, unroll(builder, term->second, next));
    case TERM_CHOICE: {
        unsigned first = unroll(builder, term->first, next);
        return add_fork(builder, first, unroll(builder, term->second, next));
    }
    case TERM_REPEAT:
        return unroll_repeat(builder, term, next);
    case TERM_GROUP:
        next = add_tag(builder, 2 * term->group + 1, next);
        return add_tag(builder, 2 * term->group, unroll(builder, term->first, next));
    }
    return next;
}

const char *build_nfa(struct arena *arena, const char *pattern, bool captures, struct nfa *nfa) {
    if (strlen(pattern) > MAX_PATTERN_LENGTH)
        return arena_printf(arena, "the pattern is longer than %d bytes", MAX_PATTERN_LENGTH);
    struct builder builder = {.arena = arena, .text = pattern, .group_count = 1, .nfa = nfa};
    struct term whole = {.kind = TERM_GROUP, .first = parse_choice(&builder)};
    if (captures && builder.group_count > REGEX_MAX_GROUPS)
        refuse(&builder,
               arena_printf(arena, "matched() can tell only %d groups apart", REGEX_MAX_GROUPS - 1));
    *nfa = (struct nfa){.group_count = captures ? builder.group_count : 0};
    nfa->start = unroll(&builder, &whole, add_node(&builder, (struct nfa_node){.kind = NFA_ACCEPT}));
    return builder.error;
}
