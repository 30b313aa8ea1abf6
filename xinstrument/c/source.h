/* A C or C++ source as libclang sees it, tied to places in its text. Probes are text put between its pieces. */
#pragma once

#include <clang-c/Index.h>

#include "xinstrument/common/directive.h"
#include "xinstrument/common/job.h"

enum { NO_PIECE = -1 };

/* A token, a whole directive or _Pragma, or a whole use of a macro. Comments and code under a false #if are none. */
struct piece {
	enum { PIECE_TOKEN, PIECE_DIRECTIVE, PIECE_MACRO } type;
	unsigned begin, end;
	CXSourceLocation location;
	bool starts_node, is_skipped; /* only a directive may be the latter */
	int branch;		      /* which arm of which #if its beginning lies in */
	bool offloaded;		      /* under `omp declare target` */
};

/* What the compiler reads at once. */
struct c_unit {
	struct source_job *job;
	CXIndex index;
	CXTranslationUnit unit;
	int standard;		   /* of C++, as __cplusplus has it; 0 for C */
	bool probes_are_constexpr; /* as aims.h makes them, if it can */
	struct buffer sources;	   /* pointers: the file that is compiled, and then the program's own headers */
	struct buffer inclusions;
	struct map macros, files, functions;
	bool has_bad_inclusion; /* the copy would not include what the source does */
	CXFile noted;		/* the latest included file that a note speaks of */
};

/* One file that may get probes. */
struct c_source {
	struct c_unit *whole;
	struct source_job *job;
	CXFile file;
	const char *name; /* as the compiler has it */
	bool is_header;
	const char *obstacle, *copy; /* why a header can have no copy; or that copy's path, once it is needed */
	struct buffer text;
	struct buffer pieces;
	struct buffer expansions; /* pieces for the macros, before they take their place among the rest */
	struct buffer errors;	  /* the offsets, as unsigned, at which libclang found fault */
	struct buffer nodes;	  /* pointers, parents first */
	struct buffer edits;
};

struct known_file {
	CXFile key;
	struct c_source *source;
	size_t searched; /* the length of `sources` when it was last looked for */
};

struct known_function {
	const struct word *key;
	struct syntax_node *node;
};

struct macro {
	const struct word *key;
	CXCursor definition;
	bool examined, has_pragma;
	struct directive pragma; /* what its _Pragma operators ask, and those of the macros that it uses */
};

/* A function, or a statement or expression in one. */
struct syntax_node {
	CXCursor cursor;
	enum CXCursorKind kind;
	int first, last; /* pieces; NO_PIECE if it lies in another file */
	int depth;
	enum { NO_ARM, THEN_ARM, ELSE_ARM } arm; /* of the `if` that is its parent */
	bool is_condition;			 /* of that `if` */
	bool is_sealed;				 /* a pragma allows no call in it */
	struct syntax_node *parent, *child, *last_child, *previous, *next;
	struct construct *around;    /* the innermost construct that it is, or lies in */
	struct construct *construct; /* the one that is put around it */
	const char *buffers;	     /* the text of a probe to put before it */
	bool hosts_call;	     /* it is, or is the macro that holds, a library call */
	bool jumped_into;	     /* its construct cannot be a scope */
	int scope;		     /* the number of its construct's scope */
	struct landing landing;	     /* a label's */

	/* A function's. */
	const struct word *name;  /* for a lambda, that of the variable that it initializes outside any function */
	struct syntax_node *site; /* where it lies in another function */
	bool suspends, is_repeated;
};

#define SOURCE_EACH(whole, item) BUFFER_EACH (&(whole)->sources, struct c_source *, item)
#define NODE_EACH(source, item) BUFFER_EACH (&(source)->nodes, struct syntax_node *, item)

/* parse.c: finds the sources, and fills in all but their pieces, nodes and edits. */
int unit_parse(struct c_unit *);
const struct word *word_of_clang(CXString);
const struct word *cursor_name(CXCursor);

/* Notes that libclang has not understood the text at an offset. */
void source_add_error(struct c_source *, unsigned offset, unsigned line, const char *cause);

/* headers.c. The first source that is added is the file that is compiled. NULL with a fault. */
struct c_source *source_add(struct c_unit *, const char *name, const char *path);

/* NULL for a file that is not the program's own. */
struct c_source *source_of(struct c_unit *, CXFile);

/* Takes each #include in order, and then settles which headers can have a copy. */
int inclusion_read(struct c_unit *, CXCursor directive);
void headers_settle(struct c_unit *);

/* Once the probes are placed: if a header has any, gives headers copies and has the sources include those. */
int headers_redirect(struct c_unit *);

/* pieces.c */
void pieces_read(struct c_source *);
int piece_count(const struct c_source *);
const struct piece *piece_at(const struct c_source *, int index);

/* The file and line that the compiler would report for an offset in a piece, or at its end. `path` may be NULL. */
int source_line(const struct c_source *, unsigned offset, const struct word **path);

/* The last piece that begins at or before the offset. */
int piece_holding(const struct c_source *, unsigned offset);
bool piece_is(const struct c_source *, int index, const char *token);

/* The nearest piece in the direction of `step`, 1 or -1, that is no directive. NO_PIECE if there is none. */
int piece_beside(const struct c_source *, int index, int step);

/* A directive's text after its name, if it has this name; else NULL. */
const char *directive_named(const struct c_source *, const struct piece *, const char *name);

/* functions.c: reads the functions that the sources define. */
void functions_read(struct c_unit *);
bool cursor_is_function(CXCursor);

/* Whether a function's head, with its macros expanded, holds the text. */
bool declaration_says(CXCursor function, const char *text);

/* What a definition is known by, and the source that has it. NULL for both if none has. */
const struct word *function_key(struct c_unit *, CXCursor function, struct c_source **);

/* nodes.c: adds a function, whose one child is its body, if it has one. */
struct syntax_node *nodes_read(struct c_source *, CXCursor function, const CXCursor *body);

/* The block with which a function starts, or NULL. */
const struct syntax_node *function_block(const struct syntax_node *);

/* A lambda or a local class. What lies in it has no nodes in this function. */
bool node_holds_functions(const struct syntax_node *);
bool node_is_loop(const struct syntax_node *);
bool node_is_label(const struct syntax_node *);
bool node_is_statement(const struct syntax_node *); /* by its place: it may be an expression */
bool node_contains(const struct syntax_node *, enum CXCursorKind);

/* Whether text can go just before and after it, with no macro reaching across. */
bool node_stands_apart(const struct c_source *, const struct syntax_node *);

/* A statement's last piece, with its semicolon. */
int statement_last(const struct c_source *, const struct syntax_node *);

/* Whether a macro brings that semicolon, or stands before it. */
bool statement_end_is_hidden(const struct c_source *, const struct syntax_node *);

/* pragmas.c */
struct preamble {
	struct directive directive; /* all that the pragmas before a statement ask */
	int first;		    /* the piece before which it can be wrapped, or NO_PIECE */
};
struct preamble statement_preamble(struct c_source *, const struct syntax_node *);
void pragmas_mark_offloaded(struct c_source *);

/* constructs.c: makes the outline. */
void constructs_find(struct c_source *);

/* work.c: adds what the node itself does to the construct around it. */
void node_weigh(struct c_source *, const struct syntax_node *);
int64_t loop_turns(const struct syntax_node *);
bool node_is_zero(const struct syntax_node *);
CXCursor call_callee(const struct syntax_node *call);

/* Whether it leads to an exception or the program's end, and so hardly ever runs. */
bool node_is_dead_end(const struct syntax_node *);

/* buffers.c: the probe text for a call's variables, or NULL. */
const char *call_buffers_text(const struct syntax_node *call, const char *name);

/* jumps.c: for the nodes of one function, from `first` up to `end`. It may add obstacles. */
void jumps_follow(const struct c_source *, struct syntax_node **first, struct syntax_node **end);

/* The construct that a break or continue must close by itself, or NULL. */
struct construct *jump_closes(const struct syntax_node *jump);

/* The colon of a label, or NO_PIECE if nothing can be put after it. */
int label_colon(const struct c_source *, const struct syntax_node *label);

/* probes.c */
void probes_place(struct c_source *);

/* edits.c: at one place, what has the lower rank goes on the outside. */
void insert_before(struct c_source *, int piece, int rank, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
void insert_after(struct c_source *, int piece, int rank, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
void replace_piece(struct c_source *, int piece, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Gives the job the source's new text. */
void edits_apply(struct c_source *);
