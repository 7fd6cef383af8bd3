/* What the files of sema share among themselves. */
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
    VECTOR(struct location) file_uses; /* for each of those, the user's text that first needed it */
    struct location file_use;          /* that of the file whose probes are being bound */
    struct dictionary own_names;       /* see scope.c */
    struct dictionary globals;         /* by declaration */
    struct dictionary instances;       /* of functions */
    struct dictionary summaries;       /* see summary.c */
    struct dictionary parsed;          /* providers' expressions, by text */
    struct dictionary entry_sites;
    struct dictionary warned;
    struct dictionary assigned_names; /* in the script's handlers; filled when a remedy first needs it */
    node_list counters;               /* the first @perf of each name, in the order of their numbers */
    struct location called_from; /* the place in the user's script that led to the library code at hand */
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
    struct binder *top;               /* of the handler */
    declaration_list overloads;       /* where `next` goes in a function */
    variable_list original_arguments; /* and what it passes there */
    bool is_function;
    unsigned loop_depth;
    /* While probing for @defined, what does not resolve sets `missing` and is no error. */
    bool probing, missing;
};

/* A C object or value on its way to becoming a script expression. */
struct cvalue {
    struct node *expression;  /* NULL if it did not resolve */
    const struct ctype *type; /* NULL for a plain script value */
    bool in_memory;           /* the expression is its address */
    unsigned bit_offset, bit_size;
    cpiece_list pieces; /* of the variable that it is, or is a part of */
    bool is_cast, is_script_value;
};

/* size.c */
void check_size(struct sema *sema);

/* scope.c: which declaration a name means where it stands. */
void open_scope(struct sema *sema);
void use_file(struct sema *sema, const struct script *file);
const struct global_declaration *find_global(struct sema *sema, const char *name, struct location from);
struct variable *global_variable(struct sema *sema, const struct global_declaration *declaration);
/* In order of priority. An `arity` of -1 finds all. */
declaration_list find_functions(struct sema *sema, const char *name, long arity, struct location from);
/* What a call that is not bound yet may run. */
declaration_list functions_of_call(struct sema *sema, const struct node *call);
/* Whether any of those is not built in. The compiler gives no meaning to the name of such a function. */
bool calls_own_function(struct sema *sema, const struct node *call);
const char *suggest_function(struct sema *sema, const char *name);
const char *pointer_key(struct arena *arena, const void *pointer);

/* Reports an error in library code at the place in the user's script that led there. */
_Noreturn void sema_fail(struct sema *sema, struct location location, const char *hint, const char *format,
                         ...) PRINTF_LIKE(4, 5);
void sema_warn(struct sema *sema, struct location location, const char *hint, const char *message);

/* summary.c: facts about trees that are not yet bound. */
struct summary {
    string_list target_variables; /* mentioned in it or in what it calls */
    bool depends_on_probe;
    bool uses_entry;
    bool describes_group; /* has $$parms$ or one of its kin */
};
struct summary summarize(struct sema *sema, const struct node *tree);
struct summary summarize_function(struct sema *sema, const struct function_declaration *declaration);
bool is_free_of_effects(struct sema *sema, const struct node *expression);
bool assigns_to(const struct node *tree, const struct node *variable);

/* prune.c: removes assignments to locals that nothing reads. Returns the names that are still read. */
string_list prune_unread(struct sema *sema, struct node *body);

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
/* A name or an element that is assigned, deleted or iterated. */
struct node *bind_lvalue(struct binder *binder, struct node *node);
/* A `key_count` of -1 leaves open whether it is an array. */
struct node *bind_name(struct binder *binder, struct node *name, long key_count);
void bind_keys(struct binder *binder, node_list *keys, bool allow_wildcards);
bool is_array_element(struct binder *binder, const struct node *node);
/* The caller decrements binding_depth. */
void enter_nesting(struct sema *sema, struct location location);
struct node *fold_binary(struct arena *arena, enum operator_kind op, struct node *left, struct node *right);

/* statements.c */
struct node *bind_statement(struct binder *binder, struct node *node);
struct node *statement_of(struct arena *arena, struct node *expression);
struct node *assignment_statement(struct arena *arena, struct variable *variable, struct node *value);

/* calls.c, operators.c */
struct node *bind_call(struct binder *binder, struct node *call);
struct node *call_overloads(struct binder *binder, struct node *call, declaration_list overloads);
/* A bound call of a builtin or routine, with bound arguments; the last two may be NULL. */
struct node *intrinsic_call(struct binder *binder, const char *name, struct location location,
                            struct node *first, struct node *second);
/* A call, not yet bound, of a built-in function. `argument` may be NULL. */
struct node *library_call(struct arena *arena, const char *name, struct location location,
                          struct node *argument);
bool is_pure_builtin(struct sema *sema, const struct node *call, bool *is_builtin);
struct node *bind_operator(struct binder *binder, struct node *node);
/* Its arguments are bound already. */
struct node *resolve_print(struct sema *sema, struct node *call);
void check_operator(struct sema *sema, const struct node *node);
/* NULL if the operator has no such argument. */
const char *literal_argument(struct binder *binder, const struct node *node, size_t index);
/* What a @choose_defined stands for, not yet bound; any other node as it is. */
struct node *choose_defined(struct binder *binder, struct node *node);
bool names_histogram(const struct node *node);
struct node *bind_histogram(struct binder *binder, struct node *node);
void note_extractor(struct variable *statistic, enum builtin extractor);
enum builtin extractor_named(const char *name);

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
/* Whether $GROUP, such as $$parms for "$parms", prints the variable. */
bool is_in_group(const char *group, const struct cvariable *variable);
/* Whether a group takes the variable's name and width from the site, so that these need not be the same at
 * all sites of a handler. */
bool is_plain_word(struct sema *sema, const struct site *site, const struct cvariable *variable);
/* $$parms and its kin as a tree that is not yet bound, or NULL for another name. */
struct node *expand_variable_group(struct binder *binder, const struct node *variable, int64_t pretty_depth);
struct node *bind_entry(struct binder *binder, struct node *expression, struct location location);

/* counters.c, errno.c */
struct node *bind_errno(struct binder *binder, struct node *node);
struct node *bind_counter(struct binder *binder, struct node *node);

/* Passes over the whole model. */
void number_counters(struct sema *sema);
void infer_types(struct sema *sema);
void analyze_effects(struct sema *sema);
/* task_timers.c. It needs the effects. */
void choose_task_timers(struct sema *sema);
void infer_bounds(struct sema *sema);
/* Returns false if there was nothing to print. */
bool print_unread_globals(struct sema *sema);
/* Returns false if the options ask for none. */
bool add_snapshot_probe(struct sema *sema);
/* `purpose` is an enum element_purpose. */
const char *export_statement(const struct sema *sema, const struct variable *global, int purpose);
