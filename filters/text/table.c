#include "filters/text/table.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "filters/text/align.h"
#include "filters/text/quote.h"
#include "monitor/base/decimal.h"

enum cell_type { CELL_NONE, CELL_NUMBER, CELL_TEXT, CELL_TOKEN };

struct table {
	struct sink *sink;
	enum table_syntax syntax;
	enum table_shape shape;
	struct buffer columns; /* of const struct word * */
	size_t column, column_count;
	uint64_t rows;
	struct aligner *aligner;
	struct buffer token;
	const char *note, *window;
	bool has_window_column;
	struct { /* for table_open_rows */
		void (*end_row)(void *, double rank);
		void *context;
		const struct word *ranking;
		double rank;
	} chooser;
};

struct table *table_open(struct sink *sink, enum table_syntax syntax)
{
	struct table *table = allocate(1, sizeof *table);
	table->sink = sink;
	table->syntax = syntax;
	return table;
}

struct table *table_open_rows(struct sink *sink, const char *ranking, void (*end_row)(void *, double), void *context)
{
	struct table *table = table_open(sink, TABLE_JSON);
	table->chooser.end_row = end_row;
	table->chooser.context = context;
	table->chooser.ranking = ranking ? word_of(ranking) : NULL;
	return table;
}

/* Of JSON: what stands around the rows, and between them. */
static void put_frame(struct table *table, const char *text)
{
	if (!table->chooser.end_row)
		sink_text(table->sink, text);
}

static void put_separated(struct table *table, const char *cell, size_t length, char separator)
{
	char *to = mempcpy(sink_room(table->sink, length + 1), cell, length);
	*to = table->column + 1 == table->column_count ? '\n' : separator;
	sink_advance(table->sink, to + 1);
}

/* The value of a pair keeps its spaces. */
static size_t escape(struct table *table, const char *text, size_t length)
{
	char *token = must_alloc(buffer_room(&table->token, 4 * length)), *to = token;
	if (table->shape != TABLE_PAIRS || table->column == 0)
		return token_escape(token, text, length, "");
	for (size_t i = 0; i < length; i++)
		if ((unsigned char)text[i] < ' ' || text[i] == 0x7f || text[i] == '\\')
			to += token_escape(to, text + i, 1, "");
		else
			*to++ = text[i];
	return (size_t)(to - token);
}

static void put_as_text(struct table *table, enum cell_type type, const char *cell, size_t length)
{
	if (type == CELL_TEXT) {
		length = escape(table, cell, length);
		cell = table->token.data;
	}
	if (table->aligner)
		aligner_add(table->aligner, cell, length, type == CELL_NUMBER);
	else
		put_separated(table, cell, length, table->shape == TABLE_PAIRS ? ' ' : '\t');
}

static void put_as_csv(struct table *table, enum cell_type type, const char *cell, size_t length)
{
	/* A text that holds what looks like an escape must be escaped itself, or it would be read back as another. */
	if (type == CELL_TEXT && token_unescape(NULL, cell, length) != length) {
		length = escape(table, cell, length);
		cell = table->token.data;
	}
	if (type >= CELL_TEXT)
		quote_csv(table->sink, cell, length);
	put_separated(table, cell, type == CELL_NUMBER ? length : 0, ',');
}

/* Rows are an array of objects, and pairs are one object. */
static void put_as_json(struct table *table, enum cell_type type, const char *cell, size_t length)
{
	struct sink *sink = table->sink;
	bool pairs = table->shape == TABLE_PAIRS;
	if (table->column == 0)
		put_frame(table, table->rows ? ",\n" : "\n");
	if (!pairs) {
		const struct word *name = BUFFER_ITEMS(&table->columns, const struct word *)[table->column];
		sink_text(sink, table->column ? "," : "{");
		quote_json(sink, name->text, name->length);
	}
	if (!pairs || table->column)
		sink_text(sink, ":");
	if (type >= CELL_TEXT || (pairs && table->column == 0))
		quote_json(sink, cell, length);
	else if (type == CELL_NUMBER)
		sink_bytes(sink, cell, length);
	else
		sink_text(sink, "null");
	if (!pairs && table->column + 1 == table->column_count)
		sink_text(sink, "}");
}

static void put(struct table *table, enum cell_type type, const char *cell, size_t length)
{
	static void (*const writers[])(struct table *, enum cell_type, const char *, size_t) = {
		[TABLE_TEXT] = put_as_text, [TABLE_CSV] = put_as_csv, [TABLE_JSON] = put_as_json};
	writers[table->syntax](table, type, cell, length);
	if (++table->column == table->column_count) {
		table->column = 0;
		table->rows++;
		if (table->chooser.end_row)
			table->chooser.end_row(table->chooser.context, table->chooser.rank);
		table->chooser.rank = 0;
	} else if (table->has_window_column && table->column + 1 == table->column_count) {
		put(table, CELL_TEXT, table->window, strlen(table->window));
	}
}

static void put_number(struct table *table, double value, const char *digits, size_t length)
{
	if (table->chooser.ranking &&
	    table->chooser.ranking == BUFFER_ITEMS(&table->columns, const struct word *)[table->column])
		table->chooser.rank = value;
	put(table, CELL_NUMBER, digits, length);
}

void table_rests_on(struct table *table, const char *note, const char *window)
{
	table->note = note;
	table->window = window;
}

static void put_header(struct table *table)
{
	bool text = table->syntax == TABLE_TEXT;
	if (text && table->shape == TABLE_ALIGNED)
		table->aligner = aligner_open(table->column_count);
	BUFFER_EACH (&table->columns, const struct word *, name) {
		const struct word *title = text && !table->column ? word_format("#%s", (*name)->text) : *name;
		put(table, CELL_TOKEN, title->text, title->length);
	}
}

void table_begin(struct table *table, enum table_shape shape, const char *columns)
{
	table->shape = shape;
	for (size_t length; (length = strcspn(columns += strspn(columns, " "), " ")); columns += length)
		*BUFFER_PUSH(&table->columns, const struct word *) = word_intern(columns, length);
	bool has_window_column = table->window && table->syntax != TABLE_TEXT && shape != TABLE_PAIRS;
	if (has_window_column)
		*BUFFER_PUSH(&table->columns, const struct word *) = word_of("rests-on");
	table->column_count = BUFFER_COUNT(&table->columns, const struct word *);
	if (table->syntax == TABLE_JSON)
		put_frame(table, shape == TABLE_PAIRS ? "{" : "[");
	else if (table->syntax != TABLE_TEXT || shape != TABLE_PAIRS)
		put_header(table);
	table->has_window_column = has_window_column;
}

void table_none(struct table *table)
{
	put(table, CELL_NONE, "-", 1);
}

void table_word(struct table *table, const struct word *word)
{
	if (!word)
		table_none(table);
	else if (table->syntax == TABLE_TEXT && table->shape != TABLE_PAIRS)
		put(table, CELL_TOKEN, word->token, word->token_length);
	else
		put(table, CELL_TEXT, word->text, word->length);
}

void table_ident(struct table *table, const struct ident *ident)
{
	char room[IDENT_ROOM];
	if (ident_is_plain(ident))
		table_word(table, ident_plain_word(ident));
	else
		table_text(table, ident_text(ident, room));
}

void table_text(struct table *table, const char *text)
{
	if (text && *text)
		put(table, CELL_TEXT, text, strlen(text));
	else
		table_none(table);
}

void table_token(struct table *table, const char *token)
{
	if (token)
		put(table, CELL_TOKEN, token, strlen(token));
	else
		table_none(table);
}

void table_integer(struct table *table, int64_t value)
{
	char digits[DECIMAL_ROOM];
	put_number(table, (double)value, digits, (size_t)(integer_put(digits, value) - digits));
}

void table_optional(struct table *table, int64_t value, int64_t none)
{
	if (value == none)
		table_none(table);
	else
		table_integer(table, value);
}

void table_seconds(struct table *table, int64_t nanoseconds)
{
	char digits[DECIMAL_ROOM];
	put_number(table, (double)nanoseconds / 1e9, digits, (size_t)(seconds_put(digits, nanoseconds) - digits));
}

void table_moment(struct table *table, int64_t nanoseconds)
{
	if (nanoseconds < 0)
		table_none(table);
	else
		table_seconds(table, nanoseconds);
}

void table_real(struct table *table, double value, int decimals)
{
	if (!isfinite(value)) {
		table_none(table);
		return;
	}
	char digits[DBL_MAX_10_EXP + 40];
	size_t length = (size_t)snprintf(digits, sizeof digits, "%.*f", LESSER(decimals, 30), value);
	bool negative_zero = digits[0] == '-' && strspn(digits, "-0.") == length;
	put_number(table, value, digits + negative_zero, length - negative_zero);
}

void table_percent(struct table *table, double part, double whole)
{
	table_real(table, whole != 0 ? 100 * part / whole : NAN, 2);
}

bool table_failed(const struct table *table)
{
	return table->sink->failed;
}

int table_close(struct table *table)
{
	if (table->window && table->shape == TABLE_PAIRS && !table->column) {
		table_text(table, "rests-on");
		table_text(table, table->window);
	}
	int result = table->aligner ? aligner_close(table->aligner, table->sink) : 0;
	if (table->note && table->column_count && table->syntax == TABLE_TEXT && table->shape != TABLE_PAIRS)
		sink_print(table->sink, "# %s\n", table->note);
	if (table->syntax == TABLE_JSON && table->column_count)
		put_frame(table, table->shape == TABLE_PAIRS ? "\n}\n" : "\n]\n");
	buffer_free(&table->columns);
	buffer_free(&table->token);
	free(table);
	return result;
}

int table_write(table_function *make, struct trace *trace, struct sink *sink, enum table_syntax syntax)
{
	struct table *table = table_open(sink, syntax);
	int result = make(trace, table);
	return table_close(table) | result;
}
