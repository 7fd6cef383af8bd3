/* random_script SEED: prints a well-typed script whose output depends on nothing but its text.
 *
 * A template is script text in which a backquote and a letter stand for a random part. Some faults show only
 * where a feature is absent, so two seeds in three shun some of the templates. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define PICK(...) \
    pick((const char *const[]){__VA_ARGS__}, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))

enum {
    FUNCTIONS = 3,
    DEEPEST_EXPRESSION = 3,
    DEEPEST_STATEMENT = 3
};

struct writer {
    uint64_t random;
    int expression_depth, statement_depth;
    int callable; /* functions below this number may be called */
    int loop;     /* numbers the counters, so that each loop has its own */
    char result;  /* the template letter of what `return` takes; 0 in a handler */
    bool in_loop;
    bool may_change_arrays; /* not within foreach, and so not in any function */
};

static struct writer writer;
static uint64_t seed;

static unsigned below(unsigned bound) {
    writer.random += 0x9e3779b97f4a7c15;
    uint64_t mixed = (writer.random ^ writer.random >> 31) * 0xbf58476d1ce4e5b9;
    return (unsigned)((mixed ^ mixed >> 29) >> 16) % bound;
}

/* None, a third or two thirds of all. */
static bool is_shunned(const char *template) {
    uint64_t hash = seed;
    while (*template)
        hash = (hash + (unsigned char)*template ++) * 0x9e3779b97f4a7c15;
    return (hash >> 32) % 3 < seed % 3;
}

static const char *pick(const char *const *choices, size_t count) {
    const char *choice = choices[below(count)];
    for (size_t tries = 0; tries < 2 * count && is_shunned(choice); tries++)
        choice = choices[below(count)];
    return choice;
}

static void expand(const char *template);

static const char *long_template(void) {
    if (writer.expression_depth >= DEEPEST_EXPRESSION || below(4) == 0)
        return PICK("`v", "`v", "`v", "`n", "`n", "`N");
    if (writer.callable && below(8) == 0)
        return PICK("long`f(`l, `s)", "descend(`l & 3, `s)");
    return PICK("(`l `o `l)", "(`l `o `l)", "(`l `o `l)", "(`l `c `l)", "(`s `c `s)", "(`l && `l)",
                "(`l || `l)", "(`l ? `l : `l)", "(!`l)", "(~`l)", "(- `l)", "(`l / (`l | 1))", "(`l % `l)",
                "(`v++)", "(--`v)", "(`v `a `l)", "numbers[`k]", "by_name[`T]", "by_name[`s]",
                "(`T in by_name)", "recent[`l]", "(`k in numbers)", "([`k, `t] in texts)",
                "([`k, *] in texts)", "strlen(`s)", "isinstr(`s, `t)", "strtol(`s, 10)", "(`s =~ `r)",
                "`x(sample)", "`x(samples[`k])", "@hist_log(sample)[`k + 62]");
}

static const char *string_template(void) {
    if (writer.expression_depth >= DEEPEST_EXPRESSION || below(3) == 0)
        return PICK("`w", "`w", "`t");
    if (writer.callable && below(6) == 0)
        return "text`f(`l, `s)";
    return PICK("(`s . `s)", "(`s . `s)", "(`l ? `s : `s)", "sprintf(\"`F\", `l)",
                "sprintf(\"%-5s|%.3s\", `s, `s)", "sprint(`l, `s)", "substr(`s, `k, `k)", "texts[`k, `t]",
                "(`w = `s)", "(`w .= `t)", "text_str(`s)", "str_replace(`s, \"a\", `t)",
                "(`s =~ \"(a+)(.*)\" ? matched(2) : `t)");
}

static const char *array_change(void) {
    return PICK("numbers[`k] `a `l", "numbers[`k]++", "by_name[`T] += `l", "texts[`k, `t] = `s",
                "texts[`k, `t] .= `t", "recent[`l] = `l", "samples[`k] <<< `l % 1000",
                "try { tiny[`k] = `l } catch (`w) {}", "delete numbers[`k]", "delete texts[`k, *]",
                "delete by_name[`T]", "delete recent", "delete samples[`k]");
}

static const char *compound_statement(void) {
    return PICK(
        "if (`l) `b", "if (`l) `b else `b", "if (`l `c `l) `b else `b", "try `b catch { print(\"!\") }",
        "try `b catch (`w) `b", "`<for (`i = 0; `i < `k; `i++) `b", "`<`i = 0; while (`i++ < 4 && `l) `b",
        "`[foreach (`u`d in numbers) `b", "`[foreach (`u in numbers`d limit `k) `b",
        "`[foreach (`w = [`u, key`d] in texts) { print(key) `b }", "`[foreach (`u = key in by_name`d) `b",
        "`[foreach (`u in samples @sum-) `b", "`[foreach (`u in recent) `b");
}

static const char *statement_template(void) {
    unsigned kind = below(20);
    if (kind < 6 && writer.statement_depth < DEEPEST_STATEMENT)
        return compound_statement();
    if (kind < 10 && writer.may_change_arrays)
        return array_change();
    if (kind == 10 && writer.in_loop)
        return PICK("if (`l) break", "if (`l) continue");
    if (kind == 11 && below(3) == 0)
        return writer.result ? PICK("if (`l) return `R", "if (`l) error(`s)")
                             : PICK("if (`l == 2) next", "if (`l) error(`s)");
    return PICK("`v = `l", "`v `a `l", "`w = `s", "`w .= `s", "println(`l)", "printf(\"`F %s\\n\", `l, `s)",
                "printdln(\",\", `l, `s, `l)", "sample <<< `l % 1000", "total += `l", "counts[`k, `T] += `l",
                "spread[`t] <<< `l % 5000");
}

static void expand_deeper(int *depth, const char *template) {
    ++*depth;
    expand(template);
    --*depth;
}

static void write_block(void) {
    struct writer outer = writer;
    printf("{\n");
    for (unsigned count = 1 + below(3); count--;) {
        printf("%*s", 2 * writer.statement_depth + 4, "");
        expand_deeper(&writer.statement_depth, statement_template());
        printf(";\n");
        outer.random = writer.random;
        writer = outer;
    }
    printf("%*s}", 2 * writer.statement_depth + 2, "");
}

static const char *token_template(char letter) {
    switch (letter) {
    case 'v':
        return PICK("a", "b", "c", "d", "e", "first", "second");
    case 'u':
        return PICK("c", "d", "e");
    case 'w':
        return PICK("s", "t", "u", "label");
    case 'k':
        return PICK("0", "1", "2", "3", "(`l & 3)", "(`v & 7)");
    case 'n':
        return PICK("0", "1", "2", "3", "7", "(-1)", "(-5)", "63", "64", "100");
    case 'N':
        return PICK("0x7fffffff", "0x80000000", "0x1fffffff", "0x1ffffff8", "0x7fffffffffffffff",
                    "(-9223372036854775807 - 1)", "4294967296");
    case 't':
        return PICK("\"\"", "\"a\"", "\"baa\"", "\"12\"", "\"exactly8\"", "\"é\\t\"",
                    "\"a text that is longer than thirty-two bytes\"");
    case 'T': /* short enough for lookups in line */
        return PICK("\"\"", "\"a\"", "\"exactly8\"", "\"exactly8+\"", "\"exactly8exactly8\"",
                    "(`v ? \"exactly8+\" : \"a\")", "substr(\"exactly8exactly8\", 0, `k * 4)");
    case 'o':
        return PICK("+", "-", "*", "&", "|", "^", "<<", ">>", ">>>");
    case 'c':
        return PICK("==", "!=", "<", "<=", ">", ">=");
    case 'a':
        return PICK("=", "=", "+=", "-=", "*=", "^=", "|=", "<<=", "/=");
    case 'd':
        return PICK("", "+", "-");
    case 'x':
        return PICK("@count", "@count", "@sum", "@min", "@max", "@avg", "@variance");
    case 'F':
        return PICK("%d", "%x", "%-6d", "%08d", "%#o", "%u", "%+d", "%p");
    default:
        return PICK("\"^a\"", "\"[0-9]+\"", "\"(a|b)*a$\"", "\"t.*y\"");
    }
}

static void write_part(char letter) {
    if (letter == 'R')
        letter = writer.result;
    if (letter == 'l' || letter == 's') {
        expand_deeper(&writer.expression_depth, letter == 'l' ? long_template() : string_template());
    } else if (letter == 'b') {
        write_block();
    } else if (letter == 'f') {
        printf("%u", below(writer.callable));
    } else if (letter == 'i') {
        printf("i%d", writer.loop);
    } else if (letter == '<' || letter == '[') { /* a loop starts, and lasts to the statement's end */
        writer.loop++;
        writer.in_loop = true;
        writer.may_change_arrays &= letter == '<';
    } else {
        expand(token_template(letter));
    }
}

static void expand(const char *template) {
    for (const char *at = template; *at; at++)
        if (*at == '`')
            write_part(*++at);
        else
            putchar(*at);
}

/* Each is read, since optimisation drops an assignment that is not, along with any error in it. */
#define LOCALS                                                       \
    "  b = `n; c = 1; d = 2; e = `N; t = `t; u = \"\"; key = \"\"\n" \
    "  if (a == 123456789) printdln(\" \", b, c, d, e, s, t, u, key)\n"

int main(int argc, char **argv) {
    if (argc != 2)
        return EXIT_FAILURE;
    seed = strtoull(argv[1], NULL, 10);
    writer.random = seed << 32;
    expand("global first = -7, second, label = `t, numbers, by_name, texts, recent%[3], tiny[2], sample, "
           "samples\n"
           "global total, counts, spread\n");
    for (; writer.callable < FUNCTIONS; writer.callable++) {
        writer.statement_depth = DEEPEST_STATEMENT - 1;
        writer.expression_depth = 1;
        writer.result = 'l';
        printf("function long%d:long(a:long, s:string) {\n", writer.callable);
        expand(LOCALS "  `b\n  return `l\n}\n");
        writer.result = 's';
        printf("function text%d:string(a:long, s:string) {\n", writer.callable);
        expand(LOCALS "  `b\n  return `s\n}\n");
        if (!writer.callable)
            expand("function descend:long(depth:long, s:string) {\n  a = depth\n" LOCALS
                   "  return depth <= 0 ? `l : `l + descend(depth - 1, `s) * `l + strlen(s . t)\n}\n");
    }
    writer = (struct writer){.random = writer.random, .callable = FUNCTIONS, .may_change_arrays = true};
    expand("probe begin(-1) {\n  numbers[1] = 5; numbers[0] = 9; by_name[\"a\"] = 2; texts[1, \"a\"] = "
           "\"x\"; recent[1] = 1; tiny[0] = 0\n"
           "  second = 3; sample <<< 4; samples[1] <<< 2; total = 0; counts[0, \"\"] = 0; spread[\"a\"] <<< "
           "1\n}\n");
    for (unsigned handlers = 1 + below(2); handlers--;) {
        expand("probe trigger {\n  a = `n; s = `t\n" LOCALS);
        for (unsigned parts = 1 + below(3); parts--;)
            expand("  try `b catch (message) { println(message) }\n");
        expand("  printdln(\" \", a, b, c, d, e, s, t, u)\n}\n");
    }
    expand("probe end {\n  printdln(\" \", first, second, label, total, @count(sample), @sum(sample), "
           "@min(sample), @variance(sample))\n"
           "  foreach (v = k in numbers) printdln(\" \", k, v)\n  foreach (v = name in by_name) printdln(\" "
           "\", name, v)\n"
           "  foreach (w = [k, name] in texts) printdln(\" \", k, name, w)\n  foreach (v = k in recent) "
           "printdln(\" \", k, v)\n"
           "  foreach (v = k in tiny) printdln(\" \", k, v)\n  foreach (k in samples) printdln(\" \", k, "
           "@avg(samples[k]))\n"
           "  foreach (v = [k, name] in counts) printdln(\" \", k, name, v)\n"
           "  foreach (name in spread) { printdln(\" \", name, @max(spread[name]), @variance(spread[name])); "
           "print(@hist_log(spread[name])) }\n}\n");
    return EXIT_SUCCESS;
}
