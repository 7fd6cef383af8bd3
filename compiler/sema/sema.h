/* Declarations that the files of sema share.
 *
 * To "bind" a tree is to resolve its names, fold its constants, and turn its uses of C variables into reads
 * of memory. */
#pragma once

#include "compiler/base/dictionary.h"
#include "compiler/sema/model.h"

struct sema {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct options *options;
    struct syntax_context *syntax;
    struct probe_context *probes;
    const struct script *script; /* the user's */
    struct model *model;

    script_list files;                 /* the user's, then each tapset that it has used */
    VECTOR(struct location) file_uses; /* for each file, the user's text that first needed it */
    struct location file_use;          /* the entry of file_uses for the file being bound */
    struct dictionary own_names;       /* the script's globals and functions, by name */
    struct dictionary globals;         /* by declaration */
    struct dictionary instances;       /* bound functions: see call_overloads() */
    struct dictionary summaries;       /* see summary.c */
    struct dictionary parsed;          /* providers' expressions, by text */
    struct dictionary entry_sites;
    struct dictionary warned;
    struct dictionary assigned_names; /* in the script's handlers; filled when a remedy first needs it */
    struct dictionary c_definitions;  /* the #defines of the script's embedded C; filled on first use */
    node_list counters;               /* the first @perf of each name, in the order of their numbers */
    struct location called_from; /* the location in the user's script that led to the current library code */
    unsigned binding_depth;
};

typedef VECTOR(const struct function_declaration *) declaration_list;

/* The state of binding one function or handler. */
struct binder {
    struct sema *sema;
    struct function *function;
    struct dictionary locals;
    struct handler *handler;          /* NULL in a function that does not depend on its probe */
    const struct node *probe_body;    /* for @probewrite */
    struct binder *entry;             /* of the entry handler, once @entry needs one */
    struct binder *top;               /* the binder of the handler's own body */
    declaration_list overloads;       /* the remaining overloads, which `next` in a function calls */
    variable_list original_arguments; /* the arguments that `next` passes to them */
    bool is_function;
    unsigned loop_depth;
    /* `probing` is set within @defined. A name that does not resolve then sets `missing`, and is no error. */
    bool probing, missing;
};

/* A C object or value that is being turned into a script expression. */
struct cvalue {
    struct node *expression;  /* NULL if it did not resolve */
    const struct ctype *type; /* NULL for a plain script value */
    bool in_memory;           /* the expression is its address */
    unsigned bit_offset, bit_size;
    cpiece_list pieces; /* of the enclosing variable, if that is split into pieces */
    bool is_cast, is_script_value;
};

/* size.c */
void check_size(struct sema *sema);

/* scope.c: finds the declaration that a name refers to. */
void open_scope(struct sema *sema);
void use_file(struct sema *sema, const struct script *file);
const struct global_declaration *find_global(struct sema *sema, const char *name, struct location from);
struct variable *global_variable(struct sema *sema, const struct global_declaration *declaration);
/* Returns the overloads in order of priority. An `arity` of -1 matches any number of parameters. */
declaration_list find_functions(struct sema *sema, const char *name, long arity, struct location from);
/* Returns the overloads that an unbound call may run. */
declaration_list functions_of_call(struct sema *sema, const struct node *call);
/* Whether the call may run a function that is not built in. The compiler then assumes nothing from the
 * function's name. */
bool calls_own_function(struct sema *sema, const struct node *call);
const char *suggest_function(struct sema *sema, const char *name);
const char *pointer_key(struct arena *arena, const void *pointer);

/* Reports an error and stops. An error in library code is shown at the location in the user's script that led
 * there. `hint` may be NULL. */
_Noreturn void sema_fail(struct sema *sema, struct location location, const char *hint, const char *format,
                         ...) PRINTF_LIKE(4, 5);
void sema_warn(struct sema *sema, struct location location, const char *hint, const char *message);

/* summary.c: facts about trees that are not yet bound. */
struct summary {
    string_list target_variables; /* named in the tree, or in the functions that it calls */
    bool depends_on_probe;
    bool uses_entry;
    bool describes_group; /* pretty-prints a group of variables, as $$parms$ does */
};
struct summary summarize(struct sema *sema, const struct node *tree);
struct summary summarize_function(struct sema *sema, const struct function_declaration *declaration);
bool is_free_of_effects(struct sema *sema, const struct node *expression);
bool assigns_to(const struct node *tree, const struct node *variable);

/* prune.c: removes assignments to locals that nothing reads. Returns the names that are still read. */
string_list prune_unread(struct sema *sema, struct node *body);

/* container_facts.c: each replaces a call of the intrinsic of the same name. */
struct node *fold_target_number(struct binder *binder, struct node *call);
struct node *fold_mapped_id(struct binder *binder, struct node *call);
struct node *fold_container_names(struct binder *binder, struct node *call);
struct node *fold_per_cpu_offset(struct binder *binder, struct node *call);

/* handlers.c */
void add_handlers(struct sema *sema, const struct probe *probe);
void add_handlers_at(struct sema *sema, const struct probe *probe, expansion_list expansions);
struct node *provider_expression(struct sema *sema, const char *text);
struct node *bind_guard(struct binder *binder);
void relocate(struct node *tree, struct location location);

/* bind.c */
struct function *new_function(struct sema *sema, const char *name, struct location location);
struct variable *add_local(struct binder *binder, const char *name, struct location location);
struct node *variable_node(struct arena *arena, struct variable *variable, struct location location);
struct meaning *meaning_of(struct arena *arena, struct node *node);
const struct ctype *ctype_of(const struct node *node);
void assign_ctype(struct sema *sema, struct variable *variable, const struct ctype *ctype);
struct node *bind_expression(struct binder *binder, struct node *node);
/* Binds an lvalue: a variable or an array's element that is assigned, or whose statistic is read. */
struct node *bind_lvalue(struct binder *binder, struct node *node);
/* Binds a variable's name. `key_count` is 0 for a scalar, or -1 if the variable may be a scalar or an
 * array. */
struct node *bind_name(struct binder *binder, struct node *name, long key_count);
void bind_keys(struct binder *binder, node_list *keys, bool allow_wildcards);
bool is_array_element(struct binder *binder, const struct node *node);
/* Increments binding_depth, and fails if that gets too large. The caller decrements it. */
void enter_nesting(struct sema *sema, struct location location);
struct node *fold_binary(struct arena *arena, enum operator_kind op, struct node *left, struct node *right);

/* statements.c */
struct node *bind_statement(struct binder *binder, struct node *node);
struct node *statement_of(struct arena *arena, struct node *expression);
struct node *assignment_statement(struct arena *arena, struct variable *variable, struct node *value);

/* calls.c, operators.c */
struct node *bind_call(struct binder *binder, struct node *call);
struct node *call_overloads(struct binder *binder, struct node *call, declaration_list overloads);
/* Makes a bound call of an intrinsic or a routine. `first` and `second` are its bound arguments, and may be
 * NULL. */
struct node *intrinsic_call(struct binder *binder, const char *name, struct location location,
                            struct node *first, struct node *second);
/* Makes an unbound call of a function of the built-in tapsets. `argument` may be NULL. */
struct node *library_call(struct arena *arena, const char *name, struct location location,
                          struct node *argument);
bool is_pure_builtin(struct sema *sema, const struct node *call, bool *is_builtin);
struct node *bind_operator(struct binder *binder, struct node *node);
/* Binds a call of the print families whose arguments are bound already. */
struct node *resolve_print(struct sema *sema, struct node *call);
void check_operator(struct sema *sema, const struct node *node);
/* Returns the text of an @operator's argument, which must be a string literal, or NULL if there are fewer
 * arguments. */
const char *literal_argument(struct binder *binder, const struct node *node, size_t index);
/* Returns the unbound argument that a @choose_defined selects. Any other node is returned as it is. */
struct node *choose_defined(struct binder *binder, struct node *node);
bool names_histogram(const struct node *node);
struct node *bind_histogram(struct binder *binder, struct node *node);
void note_extractor(struct variable *statistic, enum builtin extractor);
enum builtin extractor_named(const char *name);
/* Returns the index of the percentile among those of the statistic, and adds it if it is new. */
unsigned bind_percentage(struct sema *sema, struct variable *statistic, const struct node *percentage);

/* cvalues.c, pretty.c, entry.c */
struct cvalue bind_cvalue(struct binder *binder, struct node *node);
struct node *bind_target_expression(struct binder *binder, struct node *node);
struct cvalue cvalue_member(struct binder *binder, struct cvalue object, const struct cmember *member);
struct cvalue cvalue_target(struct binder *binder, struct cvalue pointer);
struct node *cvalue_read(struct binder *binder, struct cvalue value);
struct cvalue unresolved(struct binder *binder, struct location location, const char *hint, const char *why);
const struct site *binder_site(const struct binder *binder);
cvariable_list site_variables(struct sema *sema, const struct site *site);
const struct cvariable *find_site_variable(struct sema *sema, const struct site *site, const char *name);
bool is_read_at_entry(struct binder *binder, const struct node *node);
struct cvalue probe_at_entry(struct binder *binder, struct node *expression);
const struct site *entry_site_of(struct sema *sema, const struct site *site);
struct node *bind_pretty(struct binder *binder, struct node *node);
/* Whether a group such as $$parms prints the variable. `group` is the name without its first $, as in
 * "$parms". */
bool is_in_group(const char *group, const struct cvariable *variable);
/* Whether the variable is an integer or a pointer that a group such as $$parms can print with a name and a
 * width from the site's attributes. Sites that differ only in those two can then share a handler. */
bool is_plain_word(struct sema *sema, const struct site *site, const struct cvariable *variable);
/* Returns the unbound tree for $$vars, $$parms, $$locals or $$return, or NULL for any other node. */
struct node *expand_variable_group(struct binder *binder, const struct node *variable, int64_t pretty_depth);
struct node *bind_entry(struct binder *binder, struct node *expression, struct location location);

/* rows.c: completes a bound call of the print families whose format may name its fields. */
struct node *bind_row(struct binder *binder, struct node *call);

/* metrics.c */
struct node *bind_metric(struct binder *binder, struct node *node);
/* Checks each @metric against its global, whose type must be known by now, and lists them in the model. */
void collect_metrics(struct sema *sema);

/* embedded_c.c */
struct node *bind_const(struct binder *binder, struct node *node);
/* C that cannot be translated stays a NODE_EMBEDDED, which is an error only if a handler reaches it. */
struct node *bind_embedded_expression(struct binder *binder, struct node *node);
struct node *bind_embedded_body(struct binder *binder, struct node *node);
/* The parameters that embedded C may read. */
string_list embedded_parameters(struct arena *arena, const struct node *node);

/* counters.c, errno.c */
struct node *bind_errno(struct binder *binder, struct node *node);
struct node *bind_counter(struct binder *binder, struct node *node);

/* Passes over the whole model. */
void number_counters(struct sema *sema);
void infer_types(struct sema *sema);
void analyze_effects(struct sema *sema);
/* task_timers.c. analyze_effects() must have run. */
void choose_task_timers(struct sema *sema);
void infer_bounds(struct sema *sema);
/* Adds an end probe that prints the globals that the script never reads. Returns false if there are none. */
bool print_unread_globals(struct sema *sema);
bool has_prometheus_handler(const struct model *model);
/* Adds the probe that sends all globals as data. Returns false if the options do not call for one. */
bool add_snapshot_probe(struct sema *sema);
/* Adds the probe for the key of --monitor that resets the globals. That option also adds a snapshot probe. */
void add_reset_probe(struct sema *sema);
/* Adds probes that send each statistic with percentiles as data at the end. Returns whether there is any. */
bool add_percentile_probes(struct sema *sema);
/* Returns script text that sends a global as data. `purpose` is an enum element_purpose. */
const char *export_statement(const struct sema *sema, const struct variable *global, int purpose);
