/* bpftrace's built-in variables and functions. Most are one call of the library; those whose names start with
 * bt_ are in tapsets/bpftrace. */
#include "compiler/bpftrace/translator.h"

#include "compiler/probes/syscall/catalog.h"
#include "compiler/syntax/print.h"
#include "compiler/target/kernel.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

static const struct type small_type = {KIND_INTEGER, .size = 4}, name_type = {KIND_STRING, .size = 16};
static const struct type error_type = {KIND_FILTERED, 8, .detail = "error"},
                         user_type = {KIND_FILTERED, 8, .detail = "user"};
static const struct type mark_argument_type = {KIND_INTEGER, 8, .is_signed = true, .space = SPACE_USER};
static const struct type signal_type = {KIND_FILTERED, 8, .detail = "signal"};
static const struct type cgroup_type = {KIND_FILTERED, 8, .detail = "cgroup:unified:"};

/* In `parameters`, n is a number and s is a string. In `text`, $1 is the first argument. */
static const struct simple_built_in {
    const char *name, *parameters;
    const struct type *type;
    const char *text;
} simple_built_ins[] = {
    {"cgroup", "", &uint64_type, "cgroup_id()"},
    {"cgroup_path", "n", &cgroup_type, "$1"},
    {"comm", "", &name_type, "execname()"},
    {"comm", "n", &name_type, "pid2execname($1)"},
    {"cpid", "", &small_type, "target()"},
    {"cpu", "", &small_type, "cpu()"},
    {"elapsed", "", &uint64_type, "bt_elapsed()"},
    {"gid", "", &uint64_type, "gid()"},
    {"is_err", "n", &boolean_type, "bt_below(-4096, $1)"},
    {"jiffies", "", &uint64_type, "jiffies()"},
    {"ksym", "n", &string_type, "symname($1)"},
    {"leader_comm", "", &name_type, "task_execname(task_current()->group_leader)"},
    {"leader_comm", "n", &name_type, "task_execname(@cast($1, \"task_struct\", \"kernel\")->group_leader)"},
    {"leader_tid", "", &small_type, "pid()"},
    {"leader_tid", "n", &small_type, "task_pid($1)"},
    {"numaid", "", &small_type, "bt_numa_node()"},
    {"pcomm", "", &name_type, "bt_parent_name(task_current())"},
    {"pcomm", "n", &name_type, "bt_parent_name($1)"},
    {"ppid", "", &small_type, "bt_parent_id(task_current())"},
    {"ppid", "n", &small_type, "bt_parent_id($1)"},
    {"rand", "", &uint64_type, "bt_random()"},
    {"signal_name", "n", &signal_type, "$1"},
    {"str_concat", "ss", &string_type, "($1 . $2)"},
    {"strcontains", "ss", &boolean_type, "isinstr($1, $2)"},
    {"strerror", "n", &error_type, "$1"},
    {"strlen", "s", &int64_type, "strlen($1)"},
    {"strncmp", "ssn", &uint64_type, "bt_strncmp($1, $2, $3)"},
    {"strstr", "ss", &int64_type, "strpos($1, $2)"},
    {"syscall_name", "n", &string_type, "bt_syscall_name($1)"},
    {"uid", "", &uint64_type, "uid()"},
    {"usermode", "", &small_type, "user_mode()"},
    {"username", "", &user_type, "uid()"},
    {"usym", "n", &string_type, "usymname($1)"},
};

static struct value call_simple(struct translator *translator, const struct term *call,
                                const struct simple_built_in *row) {
    value_list values = operands(translator, &call->parts, 0);
    const char *texts[4] = {NULL};
    for (size_t i = 0; i < values.count; i++) {
        const struct type *type = values.items[i].type;
        if (row->parameters[i] == 'n' ? !is_number(type) : type->kind != KIND_STRING) {
            reject(translator, PART(call, i)->location, "%s needs a %s here, not %s", call->text,
                   row->parameters[i] == 'n' ? "number" : "string", type_name(translator, type));
            return zero_of(translator, row->type);
        }
        texts[i] = TEXT("%zu%s", i + 1, values.items[i].text);
    }
    struct value value = typed(row->type, fill_in(translator->arena, row->text, texts));
    value.fits_int = row->type == &small_type;
    return value;
}

/* The word in an argument such as the perf of kstack(perf), or "". */
static const char *word_at(const struct term *call, size_t index) {
    return index < call->parts.count && PART(call, index)->kind == TERM_NAME ? PART(call, index)->text : "";
}

static struct value truth(struct translator *translator, const struct term *term) {
    bool is_true = term->text[0] == 't' || (term->text[0] == 'h' && translator->options->command);
    return number_value(translator, &boolean_type, is_true);
}

static struct value task_id(struct translator *translator, const struct term *call) {
    if (call->parts.count && !is_one_of(word_at(call, 0), "curr_ns init"))
        return reject(translator, call->location, "%s takes curr_ns or init", call->text);
    const char *text = TEXT(strcmp(word_at(call, 0), "init") == 0 ? "bt_initial_%s()" : "%s()", call->text);
    return (struct value){.type = &uint32_type, .text = text, .fits_int = true};
}

static struct value nanoseconds(struct translator *translator, const struct term *call) {
    const char *clock = call->parts.count ? word_at(call, 0) : "boot";
    if (!is_one_of(clock, "boot monotonic tai sw_tai"))
        return reject(translator, call->location, "nsecs takes boot, monotonic, tai or sw_tai");
    return typed(&uint64_type, *clock == 'b'   ? "bt_nsecs()"
                               : *clock == 'm' ? "ktime_get_ns()"
                                               : "bt_tai_nsecs()");
}

static struct value cpu_count(struct translator *translator, const struct term *call) {
    (void)call;
    return number_value(translator, &uint64_type, target_possible_cpus(translator->probes->target));
}

static struct value current_task(struct translator *translator, const struct term *call) {
    const struct ctype *task = find_c_type(translator, "struct task_struct");
    return task ? typed(type_of_c(translator, ctype_pointer_to(task), SPACE_KERNEL), "task_current()")
                : reject(translator, call->location, "the kernel's BTF has no struct task_struct");
}

static struct value about_probe(struct translator *translator, const struct term *call) {
    const struct variant *variant = translator->variant;
    if (strcmp(call->text, "probe") == 0)
        return typed(&string_type, variant->name);
    if (strcmp(call->text, "probetype") == 0)
        return literal_string(translator, variant->kind <= POINT_END ? "special" : variant->provider);
    if (variant->kind < POINT_PROFILE || variant->kind == POINT_TRACEPOINT ||
        variant->kind == POINT_RAW_TRACEPOINT)
        return reject(translator, call->location, "a %s probe has no func", variant->provider);
    return typed(&string_type, variant->kind < POINT_KPROBE  ? "probefunc()"
                               : variant->kind == POINT_USDT ? "usymname(uaddr())"
                                                             : "ppfunc()");
}

static const struct cvariable *field_named(const struct variant *variant, const char *name) {
    vector_each (field, &variant->fields)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

static struct value register_word(struct translator *translator, const char *text) {
    enum address_space space = is_in_user_space(translator->variant->kind) ? SPACE_USER : SPACE_ANY;
    return typed(new_type(translator, (struct type){KIND_INTEGER, 8, .space = space}), text);
}

static struct value numbered_argument(struct translator *translator, const struct term *term) {
    const struct variant *variant = translator->variant;
    unsigned long number = strtoul(term->text + strlen("arg"), NULL, 10) + 1;
    const struct cvariable *field = field_named(variant, TEXT("arg%lu", number));
    if (variant->kind == POINT_USDT && field)
        return typed(&mark_argument_type, value_of_field(translator, field, term->location).text);
    if (variant->kind == POINT_KPROBE || variant->kind == POINT_UPROBE || variant->kind == POINT_FENTRY ||
        variant->kind == POINT_FEXIT || variant->kind == POINT_RAW_TRACEPOINT)
        return register_word(translator, TEXT("ulong_arg(%lu)", number));
    return reject(translator, term->location, "this %s probe has no %s", variant->provider, term->text);
}

static struct value result(struct translator *translator, const struct term *term) {
    const struct variant *variant = translator->variant;
    if (variant->kind == POINT_KRETPROBE || variant->kind == POINT_URETPROBE)
        return register_word(translator, "returnval()");
    if (variant->kind == POINT_FEXIT && field_named(variant, "return"))
        return value_of_field(translator, field_named(variant, "return"), term->location);
    return reject(translator, term->location, "this %s probe has no retval", variant->provider);
}

static struct value all_arguments(struct translator *translator, const struct term *term) {
    value_list parts = {0};
    string_list names = {0};
    vector_each (field, &translator->variant->fields) {
        if (!field->is_parameter)
            continue;
        vector_push(translator->arena, &parts,
                    loaded(translator, value_of_field(translator, field, term->location), term->location));
        vector_push(translator->arena, &names, field->name);
    }
    return parts.count ? composite(translator, KIND_RECORD, parts, names.items)
                       : reject(translator, term->location, "this %s probe has no args",
                                translator->variant->provider);
}

static struct value named_register(struct translator *translator, const struct term *call) {
    const char *name = constant_string(translator, PART(call, 0));
    enum point_kind kind = translator->variant->kind;
    if (kind < POINT_PROFILE || (kind >= POINT_FENTRY && kind <= POINT_RAW_TRACEPOINT))
        return reject(translator, call->location, "a %s probe has no registers",
                      translator->variant->provider);
    if (is_one_of(name, "ip pc"))
        return register_word(translator, "bt_instruction_pointer()");
    return register_word(translator, TEXT("u_register(%s)", quoted_text(translator->arena, name)));
}

static struct value stack(struct translator *translator, const struct term *call) {
    bool has_mode = is_one_of(word_at(call, 0), "bpftrace perf raw build_id");
    const char *mode = has_mode ? word_at(call, 0) : translator->settings.stack_mode;
    if (strcmp(mode, "build_id") == 0 || call->parts.count > 1U + has_mode)
        return reject(translator, call->location,
                      "%s takes bpftrace, perf or raw, and then a number of frames", call->text);
    const char *filter =
        TEXT("%s_stack%s", call->text[0] == 'k' ? "kernel" : "user", *mode == 'b' ? "" : TEXT(":%s", mode));
    int64_t frames =
        call->parts.count > has_mode ? constant_number(translator, vector_last(&call->parts)) : INT64_MAX;
    if (frames < 1)
        reject(translator, call->location, "a stack has at least one frame");
    const char *limit = frames == INT64_MAX ? "" : TEXT("%" PRId64, frames);
    return typed(new_type(translator, (struct type){KIND_STACK, .detail = filter}),
                 call->text[0] == 'k' && !*limit ? "backtrace()" : TEXT("bt_%s(%s)", call->text, limit));
}

/* A positional parameter is text here even if it looks like a number, and adding to it skips its start. */
static const char *parameter_text(struct translator *translator, const struct term *term) {
    if (term->kind == TERM_PARAMETER && term->number > 0)
        return (size_t)term->number <= translator->positional.count
                   ? translator->positional.items[term->number - 1]
                   : "";
    const char *text =
        term->kind == TERM_BINARY && term->op == OP_ADD ? parameter_text(translator, PART(term, 0)) : NULL;
    return text ? text + strnlen(text, (size_t)constant_number(translator, PART(term, 1))) : NULL;
}

/* The length counts the final NUL, unless the text and the length are both literals. */
static struct value string(struct translator *translator, const struct term *call) {
    const struct settings *settings = &translator->settings;
    const char *given = parameter_text(translator, PART(call, 0));
    struct value source = given ? literal_string(translator, given) : operand(translator, PART(call, 0));
    struct value size = call->parts.count > 1 ? number_operand(translator, PART(call, 1)) : no_value;
    if (size.is_constant && size.number < 0)
        return reject(translator, PART(call, 1)->location, "the length of a string cannot be negative");
    if (source.type->kind == KIND_STRING && size.type == &none_type)
        return source;
    if (source.string && size.is_constant)
        return literal_string(translator, arena_strndup(translator->arena, source.string,
                                                        strnlen(source.string, (size_t)size.number)));
    /* Reading one byte more than the limit allows shows whether the limit has cut the text. */
    int64_t limit = settings->max_strlen;
    bool may_be_cut = !size.is_constant || size.number > limit;
    int64_t most = may_be_cut ? limit : MAX(size.number - 1, 0);
    const char *length = size.is_constant || size.type == &none_type
                             ? TEXT("%" PRId64, most)
                             : TEXT("bt_at_most(%s, %" PRId64 ") - 1", size.text, most + 1);
    const struct type *type =
        new_type(translator, (struct type){KIND_STRING, .size = (unsigned)MIN(most + 1, limit)});
    if (source.type->kind == KIND_STRING)
        return typed(type, TEXT("substr(%s, 0, %s)", source.text, length));
    if (source.type->kind > KIND_OBJECT)
        return reject(translator, PART(call, 0)->location, "str needs an address, not %s",
                      type_name(translator, source.type));
    translator->pass.longest_string =
        MAX(translator->pass.longest_string, most + (int64_t)strlen(settings->cut_mark));
    const char *text = read_string(translator, source, length);
    return typed(type, may_be_cut ? TEXT("bt_cut(%s, %" PRId64 ", %s)", text, limit - 1,
                                         quoted_text(translator->arena, settings->cut_mark))
                                  : text);
}

static struct value buffer(struct translator *translator, const struct term *call) {
    static const struct type buffer_type = {.kind = KIND_BUFFER};
    struct value source = value_of_term(translator, PART(call, 0));
    bool has_own_size = source.type->kind == KIND_OBJECT || source.type->kind == KIND_ARRAY ||
                        source.type->kind == KIND_STRING;
    if (!has_own_size && (call->parts.count < 2 || !is_number(source.type)))
        return reject(translator, call->location, "buf needs an array, or an address and a length");
    struct value size = call->parts.count > 1 ? number_operand(translator, PART(call, 1))
                                              : literal_number(translator, source.type->size, false);
    int64_t most = MAX(translator->settings.max_strlen - (int64_t)sizeof(uint32_t), 0);
    most = size.is_constant && size.number >= 0 ? MIN(size.number, most) : most;
    translator->pass.longest_string = MAX(translator->pass.longest_string, 2 * most);
    const char *length =
        size.is_constant ? TEXT("%" PRId64, most) : TEXT("bt_at_most(%s, %" PRId64 ")", size.text, most);
    if (source.type->kind != KIND_ARRAY)
        return typed(&buffer_type,
                     TEXT("bt_%s_in_hex(%s, %s)", source.type->kind == KIND_STRING ? "string" : "memory",
                          source.text, length));
    source = pinned(translator, source);
    const char *text = "\"\"";
    for (unsigned i = 0; i < source.type->size; i++)
        text = TEXT("%s . sprintf(\"%%02x\", %s)", text, bytes_in(translator, source, i, 1));
    return typed(&buffer_type, TEXT("substr(%s, 0, 2 * (%s))", text, length));
}

static bool holds_bytes(struct value value, unsigned size) {
    return (value.type->kind == KIND_OBJECT || value.type->kind == KIND_ARRAY) && value.type->size == size;
}

static struct value address_text(struct translator *translator, const struct term *call) {
    const char *family = call->parts.count > 1 ? number_operand(translator, PART(call, 0)).text : NULL;
    struct value address = pinned(translator, value_of_term(translator, vector_last(&call->parts)));
    bool is_long = holds_bytes(address, sizeof(struct in6_addr));
    if (!is_long && !is_number(address.type) && !holds_bytes(address, sizeof(struct in_addr)))
        return reject(translator, call->location, "ntop needs a number, or an array of 4 or 16 bytes");
    const char *first =
        is_number(address.type) ? address.text : bytes_in(translator, address, 0, is_long ? 8 : 4);
    return typed(&string_type, TEXT("bt_ntop(%s, %s, %s)",
                                    family    ? family
                                    : is_long ? "AF_INET6()"
                                              : "AF_INET()",
                                    first, is_long ? bytes_in(translator, address, 8, 8) : "0"));
}

static struct value address_bytes(struct translator *translator, const struct term *call) {
    const char *text = constant_string(translator, PART(call, 0));
    unsigned char bytes[sizeof(struct in6_addr)];
    if (inet_pton(strchr(text, ':') ? AF_INET6 : AF_INET, text, bytes) != 1)
        return reject(translator, PART(call, 0)->location, "this is not an IP address");
    value_list parts = {0};
    for (size_t i = 0; i < (strchr(text, ':') ? sizeof(struct in6_addr) : sizeof(struct in_addr)); i++)
        vector_push(translator->arena, &parts,
                    number_value(translator, integer_type(translator, 1, false), bytes[i]));
    return composite(translator, KIND_ARRAY, parts, NULL);
}

static struct value mac_address(struct translator *translator, const struct term *call) {
    struct value address = pinned(translator, value_of_term(translator, PART(call, 0)));
    if (!holds_bytes(address, 6) && !is_number(address.type))
        return reject(translator, call->location, "macaddr needs an array of 6 bytes, or its address");
    return typed(&string_type,
                 TEXT("bt_macaddr(%s)", is_number(address.type) ? TEXT("bt_read(%s, 6)", address.text)
                                                                : bytes_in(translator, address, 0, 6)));
}

static struct value swapped_bytes(struct translator *translator, const struct term *call) {
    struct value value = number_operand(translator, PART(call, 0));
    unsigned size = value.type->size;
    const struct type *type = integer_type(translator, size, false);
    return size == 1 ? narrowed(translator, value, type)
                     : typed(type, TEXT("%s(%s)",
                                        size == 2   ? "ntohs"
                                        : size == 4 ? "ntohl"
                                                    : "ntohll",
                                        value.text));
}

static struct value in_space(struct translator *translator, const struct term *call) {
    struct value value = value_of_term(translator, PART(call, 0));
    if (value.type->kind > KIND_OBJECT)
        return reject(translator, call->location, "%s needs an address", call->text);
    struct type type = *value.type;
    type.space = call->text[0] == 'k' ? SPACE_KERNEL : SPACE_USER;
    return typed(new_type(translator, type), value.text);
}

static struct value symbol_address(struct translator *translator, const struct term *call) {
    const char *name = constant_string(translator, PART(call, 0)),
               *quoted = quoted_text(translator->arena, name);
    struct target *target = translator->probes->target;
    if (call->text[0] == 'u' && !is_in_user_space(translator->variant->kind))
        return reject(translator, call->location,
                      "uaddr works only in a uprobe, a uretprobe or a usdt probe");
    if (call->text[0] == 'u')
        return typed(type_of_c(translator, ctype_pointer_to(find_c_type(translator, "uint64")), SPACE_USER),
                     TEXT("(&@var(%s))", quoted));
    if (!target_why_hidden(target, name) && !target_symbol_address(target, name))
        return reject(translator, PART(call, 0)->location, "the kernel has no symbol '%s'", name);
    return typed(new_type(translator, (struct type){KIND_INTEGER, 8, .space = SPACE_KERNEL}),
                 TEXT("__kernel_symbol(%s)", quoted));
}

static struct value cgroup_id(struct translator *translator, const struct term *call) {
    const char *path = constant_string(translator, PART(call, 0));
    struct stat status;
    return stat(path, &status) == 0 ? number_value(translator, &uint64_type, (int64_t)status.st_ino)
                                    : reject(translator, call->location, "there is no cgroup %s", path);
}

static struct value file_path(struct translator *translator, const struct term *call) {
    struct value path = value_of_term(translator, PART(call, 0));
    if (!path.type->ctype || strcmp(ctype_name(path.type->ctype), "struct path") != 0)
        return reject(translator, call->location, "path needs a struct path");
    const char *text = TEXT("__or_else(fullpath_struct_path(%s), \"\")", path.text);
    return typed(&string_type, call->parts.count > 1 ? TEXT("substr(%s, 0, %s - 1)", text,
                                                            number_operand(translator, PART(call, 1)).text)
                                                     : text);
}

static struct value size_of(struct translator *translator, const struct term *call) {
    const struct type *type = type_named(translator, PART(call, 0), 0);
    if (type && !type->size && !type->ctype)
        return reject(translator, call->location, "the size of this %s is not known",
                      type_name(translator, type));
    return literal_number(translator, type ? type->size : 0, false);
}

/* Follows a path such as a.b.c from the type in `member`. */
static bool follow_members(const struct term *path, struct cmember *member) {
    if (path->kind != TERM_NAME && (path->kind != TERM_MEMBER || !follow_members(PART(path, 0), member)))
        return false;
    uint64_t outer = member->bit_offset;
    bool is_found = ctype_find_member(member->type, path->text, member);
    member->bit_offset += outer;
    return is_found;
}

/* Both offsetof and container_of end in a type and a member. */
static struct value offset_of(struct translator *translator, const struct term *call) {
    const struct ctype *ctype = c_type_of(translator, PART(call, call->parts.count - 2));
    struct cmember member = {.type = ctype};
    if (!ctype || !follow_members(vector_last(&call->parts), &member))
        return reject(translator, vector_last(&call->parts)->location, "the type has no such member");
    if (call->parts.count == 2)
        return literal_number(translator, (int64_t)(member.bit_offset / 8), false);
    struct value inner = number_operand(translator, PART(call, 0));
    return typed(type_of_c(translator, ctype_pointer_to(ctype), inner.type->space),
                 TEXT("(%s - %" PRIu64 ")", inner.text, member.bit_offset / 8));
}

static struct value type_test(struct translator *translator, const struct term *call) {
    size_t start = translator->pass.lines.count;
    struct value value = operand(translator, PART(call, 0));
    take_lines(translator, start);
    const struct type *type = value.type;
    const bool answers[] = {
        ['a'] = type->kind == KIND_ARRAY || (type->kind == KIND_OBJECT && type->ctype->kind == CTYPE_ARRAY),
        ['i'] = type->kind <= KIND_INTEGER,
        ['l'] = value.is_constant,
        ['p'] = type->kind == KIND_POINTER,
        ['s'] = type->kind == KIND_STRING,
        ['u'] = type->kind == KIND_INTEGER && !type->is_signed,
    };
    return number_value(translator, &boolean_type, answers[(int)call->text[strlen("is_")]]);
}

static struct value named_parameter(struct translator *translator, const struct term *call) {
    const char *name = constant_string(translator, PART(call, 0)), *given = NULL;
    struct value value = call->parts.count > 1 ? operand(translator, PART(call, 1))
                                               : number_value(translator, &boolean_type, false);
    if (!value.is_constant)
        return reject(translator, call->location, "the default of getopt must be a literal");
    dictionary_put(translator->arena, &translator->named_used, name, translator);
    const char *option = TEXT("--%s", name);
    vector_each (word, &translator->options->arguments)
        if (strncmp(*word, option, strlen(option)) == 0 && strchr("=", (*word)[strlen(option)]))
            given = *word + strlen(option);
    if (value.type->kind == KIND_BOOLEAN && given && (!*given || is_one_of(given, "=true =false =1 =0")))
        return number_value(translator, &boolean_type, !is_one_of(given, "=false =0"));
    if (value.string && given && *given)
        return literal_string(translator, given + 1);
    if (value.type->kind == KIND_INTEGER &&
        (!given || (*given && given[1] && !(value = parameter_value(translator, given + 1)).string)))
        return number_value(translator, value.type->is_signed ? &int64_type : &uint64_type, value.number);
    return given ? reject(translator, call->location, "%s%s does not suit this parameter's default", option,
                          given)
                 : value;
}

static struct value timestamp(struct translator *translator, const char *format, const char *nanoseconds) {
    const char *filter = "time:";
    for (size_t length; *format; format += length) {
        length = *format == '}' ? 1 : strcspn(format, "}");
        filter = TEXT("%s%.*s%s", filter, (int)length, format, *format == '}' ? "}" : "");
    }
    return typed(new_type(translator, (struct type){KIND_FILTERED, 8, .detail = filter}), nanoseconds);
}

static struct value format_time(struct translator *translator, const struct term *call) {
    const char *format = call->parts.count ? constant_string(translator, PART(call, 0)) : "%H:%M:%S\n";
    if (call->parts.count == 2)
        return timestamp(translator, format, number_operand(translator, PART(call, 1)).text);
    print_record(translator, "time", timestamp(translator, format, "bt_nsecs()"), "");
    return no_value;
}

static struct value print(struct translator *translator, const struct term *call) {
    struct map *map = whole_map(translator, PART(call, 0));
    int64_t top = call->parts.count > 1 ? constant_number(translator, PART(call, 1)) : 0;
    int64_t divisor = call->parts.count > 2 ? constant_number(translator, PART(call, 2)) : 0;
    if (top < 0 || divisor < 0 || (!map && call->parts.count > 1))
        return reject(translator, call->location,
                      "only a map takes further arguments, which cannot be negative");
    if (map)
        LINE("%s;", map_report(translator, map, top, divisor));
    else
        print_record(translator, "value", operand(translator, PART(call, 0)), "\n");
    return no_value;
}

static struct value print_format(struct translator *translator, const struct term *call) {
    if (strcmp(call->text, "printf") == 0)
        call_printf(translator, call);
    else
        call_message(translator, call, call->text[0] == 'w' ? "WARNING" : "ERROR", 0);
    return no_value;
}

/* For cat and system. Text from a traced program must not reach a shell, where it could run as a command. */
static struct value print_output_of(struct translator *translator, const struct term *call) {
    static const struct type file_type = {KIND_STACK, .detail = "file"},
                             command_type = {KIND_STACK, .detail = "command"};
    bool runs = call->text[0] == 's';
    if (runs && !translator->options->guru_mode)
        return reject(translator, call->location, "system needs --unsafe, or -g under the name tapster");
    for (size_t i = 1, start = translator->pass.lines.count; runs && i < call->parts.count; i++) {
        struct value value = operand(translator, PART(call, i));
        take_lines(translator, start);
        if (!value.is_constant &&
            (!is_number(value.type) || strstr(constant_string(translator, PART(call, 0)), "%c")))
            return reject(translator, PART(call, i)->location,
                          "system takes only numbers and literals, since a shell would run traced text");
    }
    print_record(translator, runs ? "syscall" : "cat",
                 typed(runs ? &command_type : &file_type, formatted(translator, call, 0).text), "");
    return no_value;
}

static struct value join(struct translator *translator, const struct term *call) {
    const char *array = number_operand(translator, PART(call, 0)).text;
    const char *separator = call->parts.count > 1 ? constant_string(translator, PART(call, 1)) : " ";
    translator->pass.longest_string =
        MAX(translator->pass.longest_string, translator->settings.max_strlen - 1);
    LINE("bt_join%s(%s, %s);", translator->options->bpftrace_json ? "_json" : "", array,
         quoted_text(translator->arena, separator));
    return no_value;
}

static struct value leave(struct translator *translator, const struct term *call) {
    LINE("%s; next;",
         call->parts.count ? TEXT("bt_exit(%s)", number_operand(translator, PART(call, 0)).text) : "exit()");
    return no_value;
}

static struct value assertion(struct translator *translator, const struct term *call) {
    if (strcmp(call->text, "assert") != 0) {
        bool has_test = call->text[0] == 's';
        return has_test && constant_number(translator, PART(call, 0))
                   ? no_value
                   : reject(translator, call->location, "%s",
                            constant_string(translator, PART(call, has_test)));
    }
    LINE("if (!%s) {", number_operand(translator, PART(call, 0)).text);
    call_message(translator, call, "ERROR", 1);
    add_line(translator, "bt_exit(1); next; }");
    return no_value;
}

static struct value length(struct translator *translator, const struct term *call) {
    struct map *map = whole_map(translator, PART(call, 0));
    if (map && map->has_keys)
        return saved(translator, typed(&int64_type, map_length(translator, map)));
    struct value value = map ? no_value : operand(translator, PART(call, 0));
    if (value.type->kind != KIND_STACK)
        reject(translator, call->location, "len needs a map with keys, or a stack");
    return typed(&int64_type, TEXT("bt_stack_length(%s)", value.text));
}

static struct value change_map(struct translator *translator, const struct term *call) {
    struct map *map = whole_map(translator, PART(call, 0));
    if (!map)
        return reject(translator, PART(call, 0)->location, "%s needs a map without keys", call->text);
    if (call->text[0] == 'z')
        zero_map(translator, map);
    else
        delete_element(translator, (struct element_of_map){map, ""});
    return no_value;
}

/* For has_key, find and delete. The key follows the map, or for delete it may be in brackets. */
static struct value use_key(struct translator *translator, const struct term *call) {
    const struct term *first = PART(call, 0);
    bool deletes = call->text[0] == 'd', finds = call->text[0] == 'f',
         is_used = translator->discarded != call;
    if (first->kind != TERM_MAP || (first->parts.count && !deletes))
        return reject(translator, first->location, "%s needs a map here", call->text);
    if (deletes && first->parts.count && call->parts.count > 1) {
        for (size_t i = 0; i < call->parts.count; i++)
            perform(translator, &(struct term){TERM_CALL, .location = call->location, .text = call->text,
                                               .parts = {&PART(call, i), 1, 1}});
        return no_value;
    }
    struct map *map = map_named(translator, first->text, first->location);
    term_list keys =
        first->parts.count ? first->parts : (term_list){&PART(call, 1), call->parts.count - 1 - finds, 0};
    struct element_of_map element =
        element_with_keys(translator, map, &keys, call->location,
                          finds || (deletes && is_used) || globals_of(translator, map).count > 1);
    struct value exists = typed(&boolean_type, element_exists(translator, element));
    exists = finds || (deletes && is_used) ? saved(translator, exists) : exists;
    if (deletes)
        delete_element(translator, element);
    if (finds) {
        LINE("if (%s) {", exists.text);
        assign(translator, vector_last(&call->parts), read_element(translator, element, call->location));
        add_line(translator, "}");
    }
    return exists;
}

enum {
    MANY = 1000
};

static const struct built_in {
    const char *names;
    size_t least, most;
    struct value (*call)(struct translator *translator, const struct term *call);
} built_ins[] = {
    {"args", 0, 0, all_arguments},
    {"assert static_assert", 2, 2, assertion},
    {"bswap", 1, 1, swapped_bytes},
    {"buf", 1, 2, buffer},
    {"cat system", 1, MANY, print_output_of},
    {"cgroupid", 1, 1, cgroup_id},
    {"clear zero", 1, 1, change_map},
    {"container_of", 3, 3, offset_of},
    {"curtask", 0, 0, current_task},
    {"delete", 1, MANY, use_key},
    {"exit", 0, 1, leave},
    {"fail", 1, MANY, assertion},
    {"find", 3, 3, use_key},
    {"getopt", 1, 3, named_parameter},
    {"has_key", 2, 2, use_key},
    {"is_array is_integer is_literal is_ptr is_str is_unsigned_integer", 1, 1, type_test},
    {"join", 1, 2, join},
    {"kaddr uaddr", 1, 1, symbol_address},
    {"kptr uptr", 1, 1, in_space},
    {"kstack ustack", 0, 2, stack},
    {"len", 1, 1, length},
    {"macaddr", 1, 1, mac_address},
    {"ncpus", 0, 0, cpu_count},
    {"nsecs", 0, 1, nanoseconds},
    {"ntop", 1, 2, address_text},
    {"offsetof", 2, 2, offset_of},
    {"path", 1, 2, file_path},
    {"pid tid", 0, 1, task_id},
    {"print", 1, 3, print},
    {"printf warnf errorf", 1, MANY, print_format},
    {"probe probetype func", 0, 0, about_probe},
    {"pton", 1, 1, address_bytes},
    {"reg", 1, 1, named_register},
    {"retval", 0, 0, result},
    {"sizeof", 1, 1, size_of},
    {"str", 1, 2, string},
    {"strftime", 2, 2, format_time},
    {"time", 0, 1, format_time},
    {"true false has_cpid", 0, 0, truth},
};

static const char *why_refused(const char *name) {
    if (is_one_of(name, "override signal signal_thread write_user"))
        return "is refused: tapster never changes what the traced system does";
    if (is_one_of(name, "count sum min max avg stats hist lhist"))
        return "can only be assigned to a map";
    if (is_one_of(
            name,
            "config ctx debugf default_str_length dw_ustack elf_info elf_is_exe kfunc_allowed kfunc_exist "
            "memcmp percpu_kaddr skboutput socket_cookie strcap tseries typeinfo unwatch usdt_arg") ||
        fnmatch("sarg[0-9]", name, 0) == 0)
        return "is not supported";
    return NULL;
}

struct value call_built_in(struct translator *translator, const struct term *term) {
    const char *name = term->text;
    size_t count = term->parts.count;
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(simple_built_ins); i++) {
        const struct simple_built_in *row = &simple_built_ins[i];
        is_known |= strcmp(name, row->name) == 0;
        if (strcmp(name, row->name) == 0 && count == strlen(row->parameters))
            return call_simple(translator, term, row);
    }
    for (const struct built_in *row = built_ins; row < built_ins + COUNT_OF(built_ins); row++) {
        is_known |= is_one_of(name, row->names);
        if (is_one_of(name, row->names) && count >= row->least && count <= row->most)
            return row->call(translator, term);
    }
    if (fnmatch("arg[0-9]?([0-9])", name, FNM_EXTMATCH) == 0 && !count)
        return numbered_argument(translator, term);
    if (why_refused(name))
        return reject(translator, term->location, "%s %s", name, why_refused(name));
    if (is_known)
        return reject(translator, term->location, "%s cannot take %zu argument%s", name, count,
                      count == 1 ? "" : "s");
    return (struct value){0};
}

void offer_built_ins(struct arena *arena, struct near_matches *near) {
    for (size_t i = 0; i < COUNT_OF(simple_built_ins); i++)
        if (!i || strcmp(simple_built_ins[i].name, simple_built_ins[i - 1].name) != 0)
            near_matches_offer(near, simple_built_ins[i].name);
    for (size_t i = 0; i < COUNT_OF(built_ins); i++) {
        string_list names = split_words(arena, built_ins[i].names);
        vector_each (name, &names)
            near_matches_offer(near, *name);
    }
}
