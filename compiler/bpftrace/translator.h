/* What the files of the translator share.
 *
 * The translator writes lines of tapster's own language, each with the location of the statement that it came
 * from. An expression becomes text, with a type of bpftrace's. Whatever in it needs statements, such as a
 * block or a macro, is written as lines before the statement that uses the text.
 *
 * The type of a map or a variable comes from all assignments to it, which may follow its uses. So the whole
 * script is translated again until no type changes. Until then an error may only mean that a type is not
 * known yet, so reject() notes it and the translation goes on. */
#pragma once

#include "compiler/base/dictionary.h"
#include "compiler/bpftrace/term.h"
#include "compiler/probes/provider.h"
#include "compiler/syntax/context.h"

enum type_kind {
    /* These are held in a long. An integer is always extended to 64 bits, as its sign requires. */
    KIND_UNKNOWN, /* serves as an integer */
    KIND_INTEGER,
    KIND_BOOLEAN,
    KIND_POINTER,
    KIND_OBJECT,   /* the address of a struct or an array */
    KIND_FILTERED, /* a number that stands for the text which printf's filter makes of it, such as a time */
    /* These are held in a string. */
    KIND_STRING,
    KIND_BUFFER, /* in hex */
    KIND_STACK,  /* or any other text that a filter of printf turns into what is printed */
    /* These have parts, each held on its own. */
    KIND_TUPLE,
    KIND_RECORD,
    KIND_ARRAY,
    KIND_NONE,
};

/* Whose memory an address is in. With SPACE_ANY, the handler tells by the address. */
enum address_space {
    SPACE_ANY,
    SPACE_KERNEL,
    SPACE_USER,
};

struct type_part {
    const char *name; /* in a record */
    const struct type *type;
};

struct type {
    enum type_kind kind;
    unsigned size;
    bool is_signed;
    bool is_flexible; /* it comes only from literals that are not negative, and takes the sign of another type
                       */
    enum address_space space;
    const struct ctype *ctype; /* of an object, or of what a pointer points to */
    const char *detail; /* the filter that prints it; for an enum, the expression of its list of names */
    VECTOR(struct type_part) parts;
};

typedef VECTOR(struct value) value_list;

struct value {
    const struct type *type;
    const char *text; /* safe to use as an operand; NULL if the value has parts */
    value_list parts;
    const char
        *path; /* of a pointer or an object in the kernel: an expression to which -> applies; or NULL */
    bool is_constant; /* then it is `number` or `string` */
    bool fits_int;    /* whatever its type says */
    int64_t number;
    const char *string;
};

/* A variable, or the keys or the values of a map. Its type lasts from one pass to the next. */
struct slot_type {
    const char *name; /* for messages */
    const struct type *type;
    bool is_declared; /* by let, so assignments do not change it */
};

struct scratch_variable {
    const char *name;
    struct slot_type *slot;
};

enum aggregation {
    HOLDS_PLAIN,
    HOLDS_COUNT,
    HOLDS_SUM,
    /* These are statistics. */
    HOLDS_MIN,
    HOLDS_MAX,
    HOLDS_AVG,
    HOLDS_STATS,
    HOLDS_HIST,
    HOLDS_LHIST,
};

struct map {
    const char *name;   /* with its @ */
    const char *global; /* its name in the translation */
    struct location location;
    enum aggregation aggregation;
    int64_t shape[3]; /* the further arguments of hist or lhist */
    struct slot_type key, value;
    bool has_keys, has_no_keys, is_assigned, is_zeroed;
    int64_t capacity; /* of an lruhash, or 0 */
    unsigned changes; /* counts the statements that change it */
};

struct element_of_map {
    struct map *map;
    const char *keys; /* with their brackets, or "" */
};

/* A block. The outermost one of a probe or a macro is a "frame", beyond which no name is looked up. */
struct scope {
    struct scope *outer, *frame;
    struct dictionary
        names;       /* a struct scratch_variable for $x, a struct map for @x, a struct argument for x */
    const char *key; /* of a frame: the same in each pass */
    struct dictionary ended; /* of a frame: the names of variables whose blocks have ended */
};

/* The argument of a macro, which is translated wherever the macro uses it. */
struct argument {
    const struct term *term;
    struct scope *scope;
};

enum point_kind {
    POINT_BEGIN,
    POINT_END,
    POINT_INTERVAL,
    POINT_PROFILE,
    POINT_SOFTWARE,
    POINT_HARDWARE,
    POINT_KPROBE,
    POINT_KRETPROBE,
    POINT_FENTRY,
    POINT_FEXIT,
    POINT_TRACEPOINT,
    POINT_RAW_TRACEPOINT,
    POINT_UPROBE,
    POINT_URETPROBE,
    POINT_USDT,
};

struct line {
    const char *text;
    struct location location;
};

typedef VECTOR(struct line) line_list;

/* Those attach points of a probe for which its body has the same translation. */
struct variant {
    const struct term *probe;
    enum point_kind kind;
    const char *provider;  /* in full, as in "kprobe" */
    const char *name;      /* an expression for the built-in `probe` */
    cvariable_list fields; /* what `args` has */
    const char *signature; /* equal for the sites that can share it */
    bool is_system_call;
    line_list points;
};

typedef VECTOR(struct variant *) variant_list;

struct settings {
    const char *missing_probes; /* "error", "warn", "ignore", or "" if not given */
    const char *stack_mode, *cut_mark;
    int64_t max_strlen;
    bool prints_maps;
};

struct translator {
    struct arena *arena;
    struct syntax_context *syntax;
    struct probe_context *probes;
    const struct options *options;
    term_list declarations;
    struct settings settings;
    string_list positional;       /* the parameters $1, $2 and so on */
    struct dictionary macros;     /* a term_list for each name */
    struct dictionary c_names;    /* the script's own types, and constants that have been looked up */
    struct dictionary named_used; /* the named parameters that getopt asks for */
    variant_list variants;
    size_t site_count, text_bytes, terms_seen;

    /* These last from one pass to the next. */
    VECTOR(struct map *) maps;
    struct dictionary maps_by_name, global_names, slots, outliving;
    bool has_changed;

    /* These start anew in each pass. */
    struct pass {
        line_list lines, helpers;
        struct dictionary helper_names;
        struct line error;
        bool has_loop;
        int64_t longest_string;
    } pass;

    /* These describe what is being translated. */
    const struct variant *variant;
    struct scope *scope;
    struct dictionary local_names;
    struct location statement;
    const struct term *discarded; /* its value is not used */
    unsigned depth, macro_depth, loops;
};

/* values.c: lines, names, types and values. */
extern const struct type unknown_type, none_type, boolean_type, string_type, int64_type, uint64_type,
    uint32_type;
extern const struct value no_value;

const char *text_of(struct translator *translator, const char *format, ...) PRINTF_LIKE(2, 3);
#define TEXT(...) text_of(translator, __VA_ARGS__)
void add_line(struct translator *translator, const char *text);
#define LINE(...) add_line(translator, TEXT(__VA_ARGS__))
/* Removes and returns the lines from `start` on. */
line_list take_lines(struct translator *translator, size_t start);
void add_lines(struct translator *translator, line_list lines);
/* Notes the error, and returns a value of unknown type. */
struct value reject(struct translator *translator, struct location location, const char *format, ...)
    PRINTF_LIKE(3, 4);
bool is_one_of(const char *text, const char *alternatives);
/* Returns a name like `wanted` that is not in use, and adds it to `names`. It has no double underscore, so
 * further names can be made from it with one. */
const char *new_name(struct translator *translator, struct dictionary *names, const char *wanted);

const struct type *new_type(struct translator *translator, struct type type);
const struct type *integer_type(struct translator *translator, unsigned size, bool is_signed);
bool is_number(const struct type *type);
bool is_text(const struct type *type);
bool has_parts(const struct type *type);
const char *type_name(struct translator *translator, const struct type *type);
/* The type that holds the values of both, or NULL. It is `first` itself if that does. */
const struct type *common_type(struct translator *translator, const struct type *first,
                               const struct type *second);
/* Makes the slot's type hold `type` too, or refuses. */
void widen(struct translator *translator, struct slot_type *slot, const struct type *type,
           struct location location);

struct value typed(const struct type *type, const char *text);
struct value number_value(struct translator *translator, const struct type *type, int64_t number);
struct value literal_number(struct translator *translator, int64_t number, bool is_negative);
struct value literal_string(struct translator *translator, const char *string);
/* `names` is NULL unless the kind is KIND_RECORD. */
struct value composite(struct translator *translator, enum type_kind kind, value_list parts,
                       const char **names);
/* The value in the variables or arrays whose names start with `name`. `keys` follows each name. */
struct value stored(struct translator *translator, const struct type *type, const char *name,
                    const char *keys);
struct value zero_of(struct translator *translator, const struct type *type);
/* The parts that have no parts themselves, in order. */
value_list leaves_of(struct translator *translator, struct value value);
const char *joined_leaves(struct translator *translator, struct value value);
void copy_value(struct translator *translator, struct value to, struct value from);
/* Evaluates the value now, into a new variable. pinned() does so only if using its text twice would cost
 * more, or could give two results. */
struct value saved(struct translator *translator, struct value value);
struct value pinned(struct translator *translator, struct value value);
/* The low bytes of a number, as an integer of that type. */
struct value narrowed(struct translator *translator, struct value value, const struct type *type);

/* c_types.c. These return NULL after refusing. */
const struct ctype *c_type_of(struct translator *translator, const struct term *term);
const struct ctype *find_c_type(struct translator *translator, const char *name);
const struct type *type_of_c(struct translator *translator, const struct ctype *ctype,
                             enum address_space space);
/* `size` is that of the value which a cast such as (int8[]) converts. */
const struct type *type_named(struct translator *translator, const struct term *term, unsigned size);
bool names_type(struct translator *translator, const struct term *term);
void declare_c(struct translator *translator, const struct term *declaration);
bool find_c_constant(struct translator *translator, const char *name, struct value *value);

/* memory.c */
struct value member_of(struct translator *translator, struct value base, const struct term *term);
struct value element_at(struct translator *translator, struct value base, struct value index,
                        struct location location);
struct value dereferenced(struct translator *translator, struct value pointer, struct location location);
struct value address_of(struct translator *translator, const struct term *term);
struct value cast(struct translator *translator, const struct term *term);
struct value value_of_field(struct translator *translator, const struct cvariable *field,
                            struct location location);
/* Reads an array of characters as a string, and leaves any other value as it is. */
struct value as_string_if_text(struct translator *translator, struct value value);
/* Reads an object into parts, and leaves any other value as it is. */
struct value loaded(struct translator *translator, struct value value, struct location location);
/* Up to 8 bytes of a pinned value, as an unsigned number. */
const char *bytes_in(struct translator *translator, struct value value, unsigned offset, unsigned count);
const char *read_string(struct translator *translator, struct value address, const char *most);

/* expressions.c. value_of_term() leaves an array of characters as an object, and operand() makes it a string.
 */
struct value value_of_term(struct translator *translator, const struct term *term);
struct value operand(struct translator *translator, const struct term *term);
/* The terms from `first` on, in order, even if a later one has statements. */
value_list operands(struct translator *translator, const term_list *terms, size_t first);
struct value expect_number(struct translator *translator, struct value value, struct location location);
struct value number_operand(struct translator *translator, const struct term *term);
int64_t constant_number(struct translator *translator, const struct term *term);
const char *constant_string(struct translator *translator, const struct term *term);
struct value apply_operator(struct translator *translator, enum operator_kind op, struct value left,
                            struct value right, struct location location);
struct value parameter_value(struct translator *translator, const char *text);

/* statements.c */
void perform(struct translator *translator, const struct term *term);
struct value evaluate_statement(struct translator *translator, const struct term *term);
void *look_up(const struct scope *scope, const char *name);
struct value variable_value(struct translator *translator, const struct term *term);
void assign(struct translator *translator, const struct term *target, struct value value);
/* Returns false if the script has no such macro. */
bool expand_macro(struct translator *translator, const struct term *call, struct value *result);
struct scope *new_frame(struct translator *translator, const char *key);

/* maps.c */
struct map *map_named(struct translator *translator, const char *name, struct location location);
/* The map that the term names without keys, or NULL. */
struct map *whole_map(struct translator *translator, const struct term *term);
/* `keys` may be empty. */
struct element_of_map element_with_keys(struct translator *translator, struct map *map, const term_list *keys,
                                        struct location location, bool is_used_twice);
struct value element_value(struct translator *translator, struct element_of_map element);
struct value read_element(struct translator *translator, struct element_of_map element,
                          struct location location);
void write_element(struct translator *translator, struct element_of_map element, struct value value,
                   struct location location);
void add_to_element(struct translator *translator, struct element_of_map element, enum operator_kind op,
                    struct value amount, struct location location);
/* HOLDS_PLAIN unless the term is a call of count(), hist() or the like. */
enum aggregation aggregation_of(const struct translator *translator, const struct term *call);
void aggregate(struct translator *translator, const struct term *target, const struct term *call);
const char *element_exists(struct translator *translator, struct element_of_map element);
void delete_element(struct translator *translator, struct element_of_map element);
void zero_map(struct translator *translator, struct map *map);
/* The names of the arrays or scalars that hold the map. */
string_list globals_of(struct translator *translator, const struct map *map);
/* Declares a helper of a map, unless that is done. Returns whether it is new. */
bool is_new_helper(struct translator *translator, const char *name);

enum walk_order {
    WALK_ANY,
    WALK_COPY, /* the loop changes the map */
    WALK_SORTED,
};

/* Opens a loop over a map, which sets the new variables of `key`. */
void open_walk(struct translator *translator, struct map *map, struct value key, enum walk_order order);
struct value new_key(struct translator *translator, const struct map *map, struct element_of_map *element);

/* map_reports.c. Each returns a call of a function that it adds to the script. */
const char *map_length(struct translator *translator, struct map *map);
const char *map_report(struct translator *translator, struct map *map, int64_t top, int64_t divisor);

/* printing.c */
enum print_style {
    PRINT_TEXT,
    PRINT_ESCAPED,  /* text within a string of JSON */
    PRINT_JSON_KEY, /* the same, without spaces */
    PRINT_JSON,
};

/* A call of printf that is being put together. */
struct printing {
    const char *format, *arguments;
};

void print_literal(struct translator *translator, struct printing *printing, const char *text);
void print_value(struct translator *translator, struct printing *printing, struct value value,
                 enum print_style style);
void finish_printing(struct translator *translator, struct printing printing);
/* Prints a value on a line of its own, or as a record of JSON of that type. */
void print_record(struct translator *translator, const char *type, struct value value, const char *end);
void call_printf(struct translator *translator, const struct term *call);
void call_message(struct translator *translator, const struct term *call, const char *severity,
                  size_t format);
/* The text of a call with a format, as a string. */
struct value formatted(struct translator *translator, const struct term *call, size_t format);

/* built_ins.c. The term is a TERM_CALL or a TERM_NAME. The result has no type if nothing built in has that
 * name. */
struct value call_built_in(struct translator *translator, const struct term *term);
void offer_built_ins(struct arena *arena, struct near_matches *near);

/* points.c */
void add_variants(struct translator *translator, const struct term *probe);
bool is_in_user_space(enum point_kind kind);
