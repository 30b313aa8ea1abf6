/* A C source as libclang sees it, tied to places in its text. Probes are text put between its pieces. */
#pragma once

#include <clang-c/Index.h>

#include "xinstrument/common/directive.h"
#include "xinstrument/common/job.h"

enum { NO_PIECE = -1 };

/* A token, a whole directive or _Pragma, or a whole use of a macro. Comments and code under a false #if are none. */
struct piece {
	enum { PIECE_TOKEN, PIECE_DIRECTIVE, PIECE_MACRO } type;
	unsigned begin, end;
	int branch;	/* which arm of which #if its beginning lies in */
	bool offloaded; /* under `omp declare target` */
};

struct c_source {
	struct source_job *job;
	struct buffer text;
	CXIndex index;
	CXTranslationUnit unit;
	CXFile file;
	bool has_bad_inclusion; /* the copy would not include what the source does */
	CXFile noted;		/* the latest included file that a note speaks of */
	struct buffer pieces;
	struct buffer expansions; /* pieces for the macros, before they take their place among the rest */
	struct map macros;	  /* struct macro */
	struct buffer errors;	  /* the offsets, as unsigned, at which libclang found fault */
	struct buffer nodes;	  /* pointers, parents first */
	struct buffer edits;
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
	struct syntax_node *parent, *child, *last_child, *previous, *next;
	struct construct *around;    /* the innermost construct that it is, or lies in */
	struct construct *construct; /* the one that is put around it */
	const char *buffers;	     /* the text of a probe to put before it */
	bool hosts_call;	     /* it is, or is the macro that holds, a library call */
	bool jumped_into;	     /* its construct cannot be a scope */
	int scope;		     /* the number of its construct's scope */
	struct landing landing;	     /* a label's */
};

#define NODE_EACH(source, item) BUFFER_EACH (&(source)->nodes, struct syntax_node *, item)

/* parse.c: fills in all but the pieces, nodes and edits. */
int source_parse(struct c_source *);
const struct word *word_of_clang(CXString);
const struct word *cursor_name(CXCursor);

/* The file and line that the compiler would report for an offset. `path` may be NULL. */
int source_line(const struct c_source *, unsigned offset, const struct word **path);

/* pieces.c */
void pieces_read(struct c_source *);
int piece_count(const struct c_source *);
const struct piece *piece_at(const struct c_source *, int index);

/* The last piece that begins at or before the offset. */
int piece_holding(const struct c_source *, unsigned offset);
bool piece_is(const struct c_source *, int index, const char *token);

/* The nearest piece in the direction of `step`, 1 or -1, that is no directive. NO_PIECE if there is none. */
int piece_beside(const struct c_source *, int index, int step);

/* A directive's text after its name, if it has this name; else NULL. */
const char *directive_named(const struct c_source *, const struct piece *, const char *name);

/* nodes.c: reads the functions that the source defines. */
void nodes_read(struct c_source *);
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

/* buffers.c: the probe text for a call's variables, or NULL. */
const char *call_buffers_text(const struct syntax_node *call);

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
void edits_apply(struct c_source *);
