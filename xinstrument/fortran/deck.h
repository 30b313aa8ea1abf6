/* A Fortran source: its lines with those that it includes, the statements on them, and the lines to put between.
 *
 * The two source forms differ only in how lines make statements. The lexer squeezes the blanks out of either, which
 * loses nothing, as all of the language can be written in fixed form. The parser then tells what kind each statement
 * is, and matches the blocks. It builds no expressions and reads no modules. */
#pragma once

#include "xinstrument/common/directive.h"
#include "xinstrument/common/job.h"

/* Begins an inserted line that continues the one before. */
#define CONTINUATION "     &"

enum { LABEL_COLUMNS = 5, BODY_COLUMN = 6, LABEL_MAX = 99999, CARD_END = 1 << 30 };
enum { NO_STATEMENT = -1, NO_UNIT = -1, UNKNOWN_EXTENT = -1 };

/* A line. Its text may be blanked in place. */
struct card {
	enum { CARD_COMMENT, CARD_DIRECTIVE, CARD_INCLUDE, CARD_INITIAL, CARD_CONTINUATION } type;
	char *text;
	int length;
	int label_end, body, body_end; /* offsets: fixed form's label ends; code lies from one to the other */
	const struct word *file;
	int line;
	int includer; /* the card that included it, or -1 */
	bool edited;  /* for an INCLUDE: something in its file is */
	struct directive directive;
};

/* Before a byte of a card. Offset 0 is before the card, and CARD_END after it. */
struct card_place {
	int card, offset;
};

enum verb {
	VERB_UNKNOWN,
	VERB_PROGRAM, /* these four, and no others, begin a unit */
	VERB_ROUTINE,
	VERB_MODULE, /* and SUBMODULE */
	VERB_BLOCK_DATA,
	VERB_DECLARATION, /* one that can make arrays */
	VERB_COMPONENT,	  /* such a one in a type */
	VERB_SPECIFICATION,
	VERB_DEFINITION, /* of an interface or a type, up to its end */
	VERB_END_DEFINITION,
	VERB_ANYWHERE, /* FORMAT and DATA */
	VERB_ENTRY,
	VERB_ASSIGNMENT, /* or a statement function. From here on they are executable. */
	VERB_PLAIN,
	VERB_DO,
	VERB_END_DO,
	VERB_BLOCK_IF,	/* and SELECT */
	VERB_BLOCK,	/* and ASSOCIATE, CRITICAL and CHANGE TEAM, which are no constructs of ours */
	VERB_END_BLOCK, /* of either of those */
	VERB_LOGICAL_IF,
	VERB_ARITHMETIC_IF,
	VERB_GOTO,
	VERB_ASSIGN,
	VERB_CALL,
	VERB_IO,
	VERB_RETURN,
	VERB_EXIT, /* and CYCLE */
	VERB_END,  /* and CONTAINS */
};

/* What a statement does. `text` is all of it, and `rest` what follows the keyword. */
struct action {
	enum verb verb;
	const char *keyword, *text, *rest;
};

struct statement {
	/* In capitals, without blanks and comments, with one ' for each character or Hollerith constant. */
	char *text;
	struct card_place *places; /* of each of those bytes */
	struct card_place before, after;
	int label;
	struct action action;
	struct action then; /* of a logical IF; otherwise the same as `action` */

	struct construct *around;    /* the innermost one around its label */
	struct construct *construct; /* that it begins, or is */
	struct construct *call;	     /* that `then` is */
	const char *buffers;	     /* the text of a probe to put before `then` */
	int block;		     /* the statement that began the innermost block around it */
	int end;		     /* of a block: its last statement */
	bool is_target;
	struct landing landing;
};

/* A name that a unit declares. */
struct entity {
	const struct word *key;
	bool is_array, is_constant;
	int64_t elements; /* of an array, or UNKNOWN_EXTENT */
	int64_t value;	  /* of a constant */
};

/* A main program, a subprogram or a module. Those that it contains follow it in the deck. */
struct program_unit {
	int first, end;	  /* statements; `end` is its CONTAINS, or else its END */
	int last;	  /* its END */
	int declarations; /* more may go before this one */
	int executable;	  /* the routine starts before this one */
	int host;
	const struct word *name;   /* with those of its hosts */
	struct construct *routine; /* NULL if it runs nothing */
	unsigned directives;	   /* the traits of all in it */
	struct map entities;
	bool declares_all; /* IMPLICIT NONE holds */
};

struct deck {
	struct source_job *job;
	const struct word *original; /* the file that the compiler would take for the main one */
	int width;		     /* the last column that is read; 0 for no limit */
	bool free_form, openmp, debug_lines, backslashes;
	bool shuns_common;   /* the standard in force warns of COMMON, or the library could not reach it */
	struct buffer files; /* of struct buffer: the texts that the cards point into */
	struct buffer folders;
	bool asked; /* the compiler, for more folders */
	struct buffer cards, statements, units, insertions;
	struct map routines; /* the names of all in it */
};

static inline struct card *card_at(const struct deck *deck, int index)
{
	return BUFFER_ITEMS(&deck->cards, struct card) + index;
}

static inline int card_count(const struct deck *deck)
{
	return (int)BUFFER_COUNT(&deck->cards, struct card);
}

static inline struct statement *statement_at(const struct deck *deck, int index)
{
	return BUFFER_ITEMS(&deck->statements, struct statement) + index;
}

static inline int statement_count(const struct deck *deck)
{
	return (int)BUFFER_COUNT(&deck->statements, struct statement);
}

static inline struct program_unit *unit_at(const struct deck *deck, int index)
{
	return index == NO_UNIT ? NULL : BUFFER_ITEMS(&deck->units, struct program_unit) + index;
}

/* cards.c */
int cards_read(struct deck *, const struct buffer *text);

/* The compiler's folder that has omp_lib.h, or NULL. gfortran leaves it out when it only preprocesses. */
const char *intrinsic_folder(const struct command *);

/* Sets the cause, with the card's file and line. */
int card_fault(const struct card *, const char *cause);

/* forms.c: sets a card's type and fields. In free form only the lexer can tell that it is a continuation. */
void card_classify(const struct deck *, struct card *);

/* directives.c: gives each card of a directive the meaning of the whole. */
void directives_read(struct deck *);

/* The directives directly before a statement. `first` gets the place before the earliest that has one of the `wanted`
 * traits and none of the `unwanted`; 0 wants any. */
struct directive directives_before(const struct deck *, const struct statement *, unsigned wanted, unsigned unwanted,
				   struct card_place *first);

/* Of the traits of a unit's directives, those that bear on all of it. */
unsigned directives_within(const struct deck *, const struct program_unit *);

/* statements.c: joins cards to statements. */
int statements_read(struct deck *);

/* syntax.c: all on squeezed text. */
enum unit_position { WITHIN_UNIT, BEFORE_UNIT, AFTER_CONTAINS };

/* A routine's keyword is MODULE if its interface lies in a module, and otherwise empty. */
struct action action_of(const char *text, enum unit_position);
const char *name_end(const char *text);

/* Past the parenthesis that matches the one at `text`, or at the text's end. */
const char *group_end(const char *text);

/* The next comma outside parentheses, or the end of the list. */
const char *item_end(const char *text);

/* In small letters. NULL if no name starts there. */
const struct word *name_at(const char *text);

/* Reads a label and moves past it. 0 if there is none. */
int label_take(const char **text);

/* Past a type's length or kind. */
const char *selector_end(const char *text);

/* The name that a construct begins with, as in OUTER: DO. */
const struct word *construct_name_of(const char *text);

/* units.c: finds the units and their constructs. */
int units_read(struct deck *);
int statement_fault(const struct deck *, const struct statement *, const char *cause);

/* names.c: fills in what a unit declares. Its host comes first. */
void names_read(const struct deck *, struct program_unit *);

/* What the unit or a host declares by this name, or NULL. A component's name has a % before it. */
const struct entity *entity_named(const struct deck *, const struct program_unit *, const struct word *name);

/* Reads a sum of products of numbers and named constants, up to a comma, a colon, a parenthesis or the end. */
bool constant_take(const struct deck *, const struct program_unit *, const char **text, int64_t *value);

/* The elements that a list in parentheses spans, or UNKNOWN_EXTENT. An item without a colon is a bound in a
 * declaration, and elsewhere one element. */
int64_t extent_of(const struct deck *, const struct program_unit *, const char *list, bool declares);

/* work.c: tells a unit's constructs how much they do. */
void work_count(const struct deck *, const struct program_unit *);

/* blocks.c */
int blocks_read(struct deck *, struct program_unit *);

/* The label that a DO names as its last statement, or 0. */
int do_label(const struct statement *);

/* jumps.c: marks the targets and, when the constructs have been chosen, fills in their landings. */
void jumps_follow_unit(struct deck *, const struct program_unit *);

/* The construct that an EXIT or a CYCLE must close by itself, or NULL. */
struct construct *exit_closes(const struct deck *, const struct statement *);

/* probes.c */
int probes_place_in_unit(struct deck *, const struct program_unit *);

/* output.c: `lines` are whole lines of fixed form, which the compiler will ascribe to the card. Those at one place keep
 * their order, but for declarations, which come first. */
void insert_lines(struct deck *, struct card_place, const struct buffer *lines);
void insert_declarations(struct deck *, struct card_place, const struct buffer *lines);
void blank_out(struct deck *, struct card_place);
void deck_write(struct deck *);
