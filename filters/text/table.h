/* This folder has event lines and tables, in and out. It does not know what events mean.
 *
 * The one writer of tables, streams and key-and-value files, as text, CSV or JSON.
 *
 *	table_begin(table, TABLE_ALIGNED, "from to messages bytes");
 *	table_integer(table, from); ... one call a cell; a row ends after its last column
 */
#pragma once

#include "filters/text/sink.h"
#include "monitor/trace/event/ident.h"

enum table_shape {
	TABLE_ALIGNED, /* a header, and columns padded with spaces */
	TABLE_STREAM,  /* a header, and tabs */
	TABLE_PAIRS,   /* two columns and no header; a value is free text to the end of its line */
};

enum table_syntax { TABLE_TEXT, TABLE_CSV, TABLE_JSON };

struct table;
struct trace;

/* Makes one table of the tree from a trace: table_begin, then cells. -1 with a fault. */
typedef int table_function(struct trace *, struct table *);

/* table_close ends the text and frees the table, but leaves the sink open. Memory does not grow with the rows. */
struct table *table_open(struct sink *, enum table_syntax);
int table_close(struct table *);

/* For one who chooses among the rows. Each is written as a bare JSON object, and then `end_row` gets its number in the
 * column `ranking`, or else 0. That may be NULL. Not for pairs. */
struct table *table_open_rows(struct sink *, const char *ranking, void (*end_row)(void *, double rank), void *context);

/* Before table_begin, for a table of a trace with gaps. Text ends with the note, as a comment. CSV and JSON have no
 * comments, and get the window as a last column. Pairs get it as a pair. Either may be NULL. */
void table_rests_on(struct table *, const char *note, const char *window);

void table_begin(struct table *, enum table_shape, const char *columns);

void table_none(struct table *);
void table_word(struct table *, const struct word *);	/* NULL is none */
void table_ident(struct table *, const struct ident *); /* likewise */
void table_text(struct table *, const char *);		/* likewise */
void table_token(struct table *, const char *);		/* likewise, for text that is escaped already */
void table_integer(struct table *, int64_t);
void table_seconds(struct table *, int64_t nanoseconds);
void table_real(struct table *, double, int decimals); /* NaN is none */

/* `value`, unless it equals `none`: for peers, tags and sizes. */
void table_optional(struct table *, int64_t value, int64_t none);

/* Seconds, or none if negative, as NONE is. */
void table_moment(struct table *, int64_t nanoseconds);

/* 100 * part / whole with two decimals, or none if the whole is 0. */
void table_percent(struct table *, double part, double whole);

/* True once the sink has failed, so that a long stream may stop early. */
bool table_failed(const struct table *);

/* Opens a table on the sink, has `make` fill it, and closes it. */
int table_write(table_function *make, struct trace *, struct sink *, enum table_syntax);
