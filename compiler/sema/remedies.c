#include "compiler/sema/remedies.h"

#include "compiler/sema/c_expressions.h"

#include <ctype.h>
#include <string.h>

struct remedy {
    const char *names; /* with a space before and after each name */
    const char *advice;
};

static const struct remedy function_remedies[] = {
    {" comm procname progname ", "the name of the current program is execname()"},
    {" getpid gettid getuid getppid ", "write pid(), tid(), uid() or ppid()"},
    {" len length size ", "strlen() gives the length of a string; count an array's elements with foreach"},
    {" min max ", "write a < b ? a : b for two values; for many, add them to a global with <<<, and read it "
                  "with @min or @max"},
    {" abs ", "write n < 0 ? -n : n"},
    {" count sum avg mean stats ",
     "add values to a global with <<<, and read it with @count, @sum, @min, @max or @avg"},
    {" hist lhist quantize histogram ",
     "add values to a global with <<<, and print @hist_log or @hist_linear of it"},
    {" str copyinstr ", "user_string() and kernel_string() read the text at an address"},
    {" time now nsecs timestamp ", "write gettimeofday_ns(), or ctime(gettimeofday_s()) for the date"},
    {" sleep usleep wait ", "a handler cannot wait; do the later part in probe timer.ms(N)"},
    {" sizeof ", "the size of a type is written @const(\"sizeof(struct TYPE)\")"},
    {" elif elsif elseif ", "write else if"},
    {" switch ", "there is no switch; write if and else if"},
    {" strcmp strncmp streq ", "== and < compare strings, and isinstr() or =~ look within one"},
    {" strcat concat ", "strings are joined with . and .="},
    {" strstr contains startswith ", "write isinstr(text, part), or text =~ \"^start\""},
    {" atoi int ", "strtol(text, 10) turns a string into a number"},
    {" itoa tostring string ", "sprint() and sprintf() turn a number into a string"},
    {" kstack ", "write backtrace(), or print_backtrace()"},
    {" ksym usym ", "symname() and usymname() name an address"},
    {" puts echo ", "write println()"},
    {" quit ", "exit() ends the run"},
    {" exit ", "exit() takes no status; error(\"why\") ends the run with status 1"},
    {" fprintf printk bpf_printk bpf_trace_printk trace ",
     "printf() writes to standard output, and warn() to standard error"},
    {" clear zero del ", "delete a empties an array, and delete a[key] removes one element"},
    {" append push ", "an array has keys instead of an order; write a[n++] = value"},
    {" sort sorted asort ", "foreach (key+ in a) sorts by key, and foreach (key in a-) by value"},
    {" split strtok ",
     "tokenize(text, \" \") gives the first part, and tokenize(\"\", \" \") each further one"},
    {" index find ", "strpos(text, part) gives the position of a part"},
    {" replace gsub sub ", "write str_replace(text, old, new)"},
    {" match ", "write text =~ \"pattern\"; matched(1) then gives the first group"},
    {" rand random ", "randint(n) gives a number from 0 to n - 1"},
    {" malloc free ", "a script allocates nothing; strings and global arrays grow by themselves"},
    {" strerror perror ", "errno_str() names an error number"},
    {" hex ", "write sprintf(\"%x\", n)"},
    {" ntop inet_ntoa inet_ntop ", "write ip_ntop(address), or format_ipaddr(address, family)"},
    {" strftime ", "ctime(gettimeofday_s()) gives the date and time"},
    {" getenv ", "env_var(\"NAME\") reads the traced process's environment"},
    {0},
};

static const struct remedy variable_remedies[] = {
    {" comm ", "the name of the current program is execname()"},
    {" true false True False ", "there are no booleans; write 1 or 0"},
    {" null nil None nullptr ", "write 0 or NULL"},
    {" int long char unsigned var let my local auto const string size_t u32 u64 uint32_t uint64_t ",
     "variables are not declared; their types follow from their use"},
    {" nsecs timestamp ", "write gettimeofday_ns()"},
    {" arg0 arg1 arg2 args ",
     "parameters are $NAME, which -L lists, or long_arg(1), pointer_arg(1) and so on"},
    {" retval ret ", "a result is known only in a .return probe, as $return or returnval()"},
    {" curtask current ", "write task_current()"},
    {" kstack ", "write backtrace()"},
    {" ustack ", "write ubacktrace()"},
    {" func ", "write ppfunc()"},
    {" elapsed ", "keep gettimeofday_ns() in a global in probe begin, and subtract that"},
    {" username ", "uid() gives the user's number"},
    {" errno ",
     "a failed system call returns minus its error; in a .return probe, errno_str(retval) names it"},
    {" length ", "strlen(text) gives the length of a string"},
    {" del ", "write delete a[key]"},
    {" then fi done ", "a block goes in braces"},
    {" goto ", "there is no goto; break leaves a loop, and next a handler"},
    {" pass ", "an empty block is { }"},
    {" throw raise ", "error(\"why\") raises an error, which try and catch can handle"},
    {" print println printf ", "a call needs parentheses, as in println(\"hello\")"},
    {" NR ", "count the hits yourself, with global n and n++"},
    {0},
};

static const struct remedy operator_remedies[] = {
    {" hist histogram quantize ", "write @hist_log(NAME)"},
    {" lhist lquantize hist_linear ", "write @hist_linear(NAME, LOW, HIGH, STEP)"},
    {" mean average ", "write @avg(NAME)"},
    {" median quantile p50 p90 p95 p99 ",
     "write @percentile(NAME, 50) for the median, or any other percentage"},
    {0},
};

/* By a name that the C mentions. The first row that applies wins, so particular names come before common
 * ones. */
static const struct remedy embedded_remedies[] = {
    {" send_sig send_sig_info force_sig kill_pid panic mdelay udelay msleep copy_to_user put_user ",
     "tapster only observes, so there is nothing to take its place"},
    {" d_path file_path ", "fullpath_struct_file() and fullpath_struct_path() give a file's path"},
    {" d_name d_iname ", "d_name() gives the name in a dentry"},
    {" fget fcheck fcheck_files files_fdtable lookup_fd_rcu ", "task_fd_lookup() gives a descriptor's file"},
    {" find_task_by_pid find_task_by_vpid find_get_pid find_vpid pid_task ", "pid2task() finds a task"},
    {" for_each_process for_each_thread do_each_thread for_each_process_thread ",
     "probe thread.at_begin visits every thread"},
    {" dump_stack show_stack stack_trace_save ", "print_backtrace() prints the kernel's stack"},
    {" get_mm_rss get_mm_counter ", "proc_mem_rss() gives a process's resident pages"},
    {" current_uid current_euid from_kuid from_kuid_munged ", "uid(), euid() and task_uid() give users' ids"},
    {" get_task_comm comm ", "execname() and task_execname() give a task's name"},
    {" real_parent ", "ppid() and task_parent() give a task's parent"},
    {" task_pid_nr task_tgid_nr task_pid_vnr task_tgid_vnr tgid ",
     "pid(), tid() and task_pid() give a task's ids"},
    {" smp_processor_id raw_smp_processor_id ", "cpu() gives the current CPU"},
    {" in_interrupt in_irq in_softirq ", "the library has in_interrupt()"},
    {" jiffies jiffies_64 get_jiffies_64 ", "the library has jiffies()"},
    {" ktime_get ktime_get_ns sched_clock local_clock ", "the library has ktime_get_ns()"},
    {" do_gettimeofday getnstimeofday ktime_get_real ktime_get_real_ns ktime_get_real_ts64 ",
     "gettimeofday_ns() gives the time of day"},
    {" get_cycles rdtsc ", "the library has get_cycles()"},
    {" get_random_bytes get_random_u32 prandom_u32 ", "randint() gives a random number"},
    {" kallsyms_lookup sprint_symbol ", "symname() names an address"},
    {" kallsyms_lookup_name ", "&@var(\"NAME\") is a symbol's address"},
    {" bdevname ", "the library has bdevname()"},
    {" NIPQUAD NIP6 ", "ip_ntop() and format_ipaddr() turn an address into text"},
    {" ip_hdr tcp_hdr udp_hdr skb_network_header skb_transport_header ",
     "the probes tcp.receive and netfilter.ip.* have the fields of a packet's headers as variables"},
    {" ntohs ntohl htons htonl be16_to_cpu be32_to_cpu ",
     "the library has ntohs(), ntohl(), htons() and htonl()"},
    {" tcp_sk inet_sk inet_csk ",
     "@cast(sk, \"tcp_sock\") and @cast(sk, \"inet_sock\") reach a socket's members"},
    {" container_of list_entry ", "write @container_of(pointer, \"type\", member)"},
    {" atomic_read atomic_long_read ", "the library has atomic_read() and atomic_long_read()"},
    {" strncpy_from_user _stp_strncpy_from_user ", "user_string() reads a process's text"},
    {" copy_from_user _stp_copy_from_user get_user uread ",
     "user_long() and user_int() read a process's memory"},
    {" kderef_string ", "kernel_string() reads the kernel's text"},
    {" kread kderef ", "@cast(pointer, \"type\")->member and kernel_long() read the kernel's memory"},
    {" simple_strtol simple_strtoul kstrtol ", "strtol() turns a string into a number"},
    {" strstr strncmp strcmp ", "isinstr(), == and =~ compare strings"},
    {" printk pr_info STAP_PRINTF _stp_printf ", "printf() prints"},
    {" snprintf sprintf strlcpy strscpy ", "sprintf() makes a string, and kernel_string() reads one"},
    {" current ", "task_current() is the current task, as in task_current()->flags"},
    {0},
};

static const char *look_up(const struct remedy *remedies, const char *name) {
    size_t length = strlen(name);
    for (; remedies->names; remedies++)
        for (const char *at = remedies->names; (at = strstr(at, name)); at += length)
            if (at[-1] == ' ' && at[length] == ' ')
                return remedies->advice;
    return NULL;
}

const char *remedy_for_function(const char *name) {
    return look_up(function_remedies, name);
}

const char *remedy_for_embedded_c(const string_list *names) {
    for (const struct remedy *row = embedded_remedies; row->names; row++)
        vector_each (name, names)
            if (look_up((const struct remedy[]){*row, {0}}, *name))
                return row->advice;
    return NULL;
}

static const char *text_behind(struct location location) {
    const char *end = location.source ? location.source->text + location.offset + location.length : "";
    return end + strspn(end, " \t");
}

static bool is_assigned_there(struct location location) {
    const char *next = text_behind(location);
    return (next[0] == '=' && !strchr("=~", next[1])) || strncmp(next, "+=", 2) == 0 ||
           strncmp(next, "++", 2) == 0;
}

const char *remedy_for_operator(const struct node *node) {
    if (!node->list.count && (is_assigned_there(node->location) || *text_behind(node->location) == '['))
        return "the script's own variables have no @; write global a, and then a[key]++ or a[key] <<< value";
    return look_up(operator_remedies, node->text);
}

static void note_assigned_names(struct node **link, void *data) {
    struct sema *sema = data;
    struct node *node = *link;
    if ((node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX) && node->left->kind == NODE_NAME)
        dictionary_put(sema->arena, &sema->assigned_names, node->left->text, node);
    node_each_child(node, note_assigned_names, data);
}

static bool is_assigned_in_a_handler(struct sema *sema, const char *name) {
    if (!sema->assigned_names.count) {
        dictionary_put(sema->arena, &sema->assigned_names, "", sema); /* so that it is not filled again */
        vector_each (probe, &sema->script->probes)
            note_assigned_names(&(*probe)->body, sema);
    }
    return dictionary_get(&sema->assigned_names, name);
}

/* Suggests the $variable for a bare name. For example, perf and bpftrace show a tracepoint's field prev_pid,
 * where a script writes $prev->pid. */
static const char *remedy_for_field(struct sema *sema, const struct site *site, const char *name) {
    cvariable_list variables = site_variables(sema, site);
    vector_each (variable, &variables) {
        size_t length = strlen(variable->name);
        struct cmember member;
        if (strcmp(variable->name, name) == 0)
            return arena_printf(sema->arena, "the probed code's variables start with $; write $%s", name);
        if (strncmp(variable->name, name, length) == 0 && name[length] == '_' && variable->type &&
            variable->type->kind == CTYPE_POINTER && ctype_target(variable->type)->kind == CTYPE_STRUCT &&
            ctype_find_member(ctype_target(variable->type), name + length + 1, &member))
            return arena_printf(sema->arena, "write $%s->%s", variable->name, name + length + 1);
    }
    return NULL;
}

static const char *remedy_for_constant(struct sema *sema, const struct variable *variable) {
    struct arena *arena = sema->arena;
    const char *name = variable->name, *script = variable->location.source->text;
    if (strstr(script, arena_printf(arena, "#define %s ", name)))
        return arena_printf(arena, "# starts a comment; write @define %s %%( VALUE %%), and use it as @%s",
                            name, name);
    if (strstr(script, arena_printf(arena, "@define %s ", name)))
        return arena_printf(arena, "a macro is used as @%s", name);
    if (strlen(name) < 3 || name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789")])
        return NULL;
    if (is_c_constant(sema, name, variable->location))
        return arena_printf(arena, "a constant of C is written @const(\"%s\")", name);
    return "tapster knows no constant of C by that name; write the number";
}

static const char *remedy_for_name(struct sema *sema, const char *name, struct location location) {
    const char *advice = look_up(variable_remedies, name);
    if (advice || !find_functions(sema, name, 0, location).count)
        return advice;
    return arena_printf(sema->arena, "to call the function, write %s()", name);
}

static bool follows_comparison(struct location location) {
    const char *start = location.source->text, *end = start + location.offset;
    while (end > start && end[-1] == ' ')
        end--;
    return end - start >= 2 && end[-1] == '=' && (end[-2] == '=' || end[-2] == '!');
}

const char *remedy_for_variable(struct sema *sema, const struct function *function,
                                const struct variable *variable) {
    const char *name = variable->name;
    const char *advice = remedy_for_field(sema, function->site, name);
    if (!advice && is_assigned_in_a_handler(sema, name))
        advice = arena_printf(
            sema->arena,
            "each handler and function has its own variables; to share this one, declare 'global %s'", name);
    if (!advice)
        advice = remedy_for_name(sema, name, variable->location);
    if (!advice)
        advice = remedy_for_constant(sema, variable);
    if (!advice && variable->type == TYPE_STRING && follows_comparison(variable->location))
        advice = arena_printf(sema->arena, "if it is meant as text, write \"%s\"", name);
    return advice;
}

const char *remedy_for_target_variable(struct binder *binder, const struct node *node) {
    struct sema *sema = binder->sema;
    const char *name = node->text;
    if (strcmp(name, "return") == 0)
        return "only a .return probe has it, and only if the function gives a value";
    if (is_library_location(node->location))
        return NULL;
    if (strcmp(name, "retval") == 0)
        return "in a .return probe, the result is $return";
    if (is_assigned_there(node->location) || find_global(sema, name, node->location) ||
        is_assigned_in_a_handler(sema, name))
        return arena_printf(sema->arena, "the script's own variables have no $; write %s", name);
    if (strstr(" pid tid uid cpu comm ", arena_printf(sema->arena, " %s ", name)))
        return arena_printf(sema->arena, "for the current task, write %s()",
                            strcmp(name, "comm") == 0 ? "execname" : name);
    return remedy_for_field(sema, binder_site(binder), name);
}

static const char bpftrace_arguments[] =
    "there is no args; the parameters are $NAME, and -L with the probe point lists them";

static bool is_named(const struct node *node, const char *name) {
    return node->kind == NODE_NAME && strcmp(node->text, name) == 0;
}

const char *remedy_for_untyped_pointer(struct binder *binder, const struct node *node) {
    const struct node *left = node->left;
    if (node->kind == NODE_INDEX && left->kind == NODE_INDEX)
        return "arrays do not nest; write a[x, y] for two keys";
    if (is_named(left, "args"))
        return bpftrace_arguments;
    const char *advice = NULL;
    if (left->kind == NODE_NAME && !is_assigned_in_a_handler(binder->sema, left->text))
        advice = is_named(left, "curtask") || is_named(left, "current")
                     ? "write task_current()"
                     : remedy_for_field(binder->sema, binder_site(binder), left->text);
    return advice ? advice : "say what it points to with @cast(value, \"type\")";
}

const char *remedy_for_format(const char *format) {
    for (const char *at = format; (at = strchr(at, '%')); at += *at != '\0') {
        at += 1 + strspn(at + 1, "0123456789-+#.*l");
        if (!*at || *at == '\n')
            return "write %% for a per cent sign";
        if (strchr("feg", *at))
            return "numbers have no fractions; print n / 100 and n % 100 with \"%d.%02d\"";
        if (strchr("hzjt", *at))
            return "every number has 64 bits; write %d, %u or %x without a size";
    }
    return strchr(format, '%') ? NULL : "the format has %d for each number, and %s for each string";
}

static char first_character(const struct node *node) {
    return node->location.source ? node->location.source->text[node->location.offset] : '\0';
}

static bool follows_decimal_point(const struct node *node) {
    const struct location *at = &node->location;
    return at->source && at->offset > 1 && isdigit((unsigned char)first_character(node)) &&
           at->source->text[at->offset - 1] == '.' &&
           isdigit((unsigned char)at->source->text[at->offset - 2]);
}

static const char *remedy_for_comparison(const struct node *comparison) {
    const struct node *text = comparison->left->kind == NODE_STRING ? comparison->left : comparison->right;
    if (text->kind != NODE_STRING)
        return "a string is compared with a string; strtol(text, 10) turns one into a number";
    if (*text->text && !text->text[strspn(text->text, "0123456789")])
        return "write the number without quotes";
    return "a number is compared with a number; user_string() or kernel_string() reads the text at a char *";
}

static const char *remedy_for_concatenation(const struct node *operation, const struct node *operand) {
    if (follows_decimal_point(operation->right))
        return "numbers have no fractions, and . joins strings; use a smaller unit, or the fp_ functions";
    if (is_named(operation->left, "args"))
        return bpftrace_arguments;
    if (operand == operation->left && first_character(operand) == '$' && operation->right->kind == NODE_NAME)
        return ". joins strings; a member is reached with ->, even in a struct that is no pointer";
    return ". joins strings; sprint() turns a number into one";
}

const char *remedy_for_operand(const struct node *operation, const struct node *operand) {
    if (operation->op >= OP_EQUAL && operation->op <= OP_GREATER_EQUAL)
        return remedy_for_comparison(operation);
    switch (operation->op) {
    case OP_CONCATENATE:
        return remedy_for_concatenation(operation, operand);
    case OP_ADD:
        return operation->kind == NODE_POSTFIX ? NULL : "strings are joined with . and .=";
    case OP_REMAINDER:
        return "sprintf(\"%d\", n) puts values into a string";
    case OP_ACCUMULATE:
        return "a statistic holds numbers; to count strings, use them as keys, as in a[text]++";
    case OP_AND:
    case OP_OR:
        return operand->kind == NODE_STRING ? "compare each time, as in s == \"a\" || s == \"b\""
                                            : STRING_AS_CONDITION;
    case OP_NOT:
        return STRING_AS_CONDITION;
    case OP_MATCH:
    case OP_NOT_MATCH:
        return "user_string() or kernel_string() reads the text at a char *";
    default:
        return NULL;
    }
}

const char *remedy_for_argument(struct arena *arena, const struct node *call) {
    const struct function *function = call->meaning->function;
    if (strncmp(function->name, "__", 2) == 0)
        return NULL;
    if (!is_library_location(function->location))
        return "a parameter has one type in all calls of its function";
    if (strcmp(function->name, "user_string") == 0 || strcmp(function->name, "kernel_string") == 0)
        return "this is text already, and needs no reading";
    const char *list = "";
    for (size_t i = 0; i < function->parameter_count; i++)
        list = arena_printf(arena, "%s%s%s:%s", list, i ? ", " : "", function->locals.items[i]->name,
                            value_type_name(function->locals.items[i]->type));
    return arena_printf(arena, "it is called as %s(%s)", function->name, list);
}
