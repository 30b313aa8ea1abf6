#include "viewers/page/json_table.h"

#include <stdlib.h>
#include <string.h>

#include "viewers/page/json.h"

struct ranked_row {
	double rank;
	size_t place;
	char *text;
};

struct row_filter {
	size_t most_rows, rows;
	struct buffer member; /* how that of the ranking begins. No text can hold it, since its quotes are bare. */
	struct buffer line, kept;
};

static int by_rank(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;
	return ORDER(b->rank, a->rank) ?: ORDER(a->place, b->place);
}

static void keep_best(struct row_filter *filter)
{
	BUFFER_SORT(&filter->kept, struct ranked_row, by_rank);
	for (size_t count = BUFFER_COUNT(&filter->kept, struct ranked_row); count > filter->most_rows;) {
		free(BUFFER_ITEMS(&filter->kept, struct ranked_row)[--count].text);
		filter->kept.length -= sizeof(struct ranked_row);
	}
}

static void take_row(struct row_filter *filter, const char *text, size_t length)
{
	char *row = must_alloc(strndup(text, length - (text[length - 1] == ',')));
	const char *member = filter->member.length ? strstr(row, filter->member.data) : NULL;
	*BUFFER_PUSH(&filter->kept, struct ranked_row) =
		(struct ranked_row){member ? strtod(member + filter->member.length, NULL) : 0, filter->rows++, row};
	if (BUFFER_COUNT(&filter->kept, struct ranked_row) > 2 * filter->most_rows)
		keep_best(filter);
}

/* A table's JSON has a line for each row, and one for each of its brackets. */
static int take_lines(void *context, const char *bytes, size_t length)
{
	struct row_filter *filter = context;
	const char *end = bytes + length;
	for (const char *stop; (stop = memchr(bytes, '\n', (size_t)(end - bytes))); bytes = stop + 1) {
		buffer_add(&filter->line, bytes, (size_t)(stop - bytes));
		if (filter->line.length && *filter->line.data == '{')
			take_row(filter, filter->line.data, filter->line.length);
		filter->line.length = 0;
	}
	buffer_add(&filter->line, bytes, (size_t)(end - bytes));
	return 0;
}

static void write_rows(const char *key, struct row_filter *filter, struct sink *sink)
{
	keep_best(filter);
	sink_print(sink, "\"%s\":{\"more\":%zu,\"rows\":[", key,
		   filter->rows - BUFFER_COUNT(&filter->kept, struct ranked_row));
	BUFFER_EACH (&filter->kept, struct ranked_row, row) {
		sink_print(sink, "%s,", row->text);
		free(row->text);
	}
	json_close(sink, "]},");
}

int json_table(struct sink *sink, struct table_excerpt excerpt)
{
	struct row_filter filter = {.most_rows = excerpt.most_rows};
	struct sink lines = {.drain = take_lines, .context = &filter};
	if (excerpt.ranking)
		buffer_print(&filter.member, ",\"%s\":", excerpt.ranking);
	struct table *table = table_open(&lines, TABLE_JSON);
	int result = excerpt.fill(excerpt.subject, table);
	result |= table_close(table);
	result |= sink_close(&lines);
	write_rows(excerpt.key, &filter, sink);
	buffer_free(&filter.member);
	buffer_free(&filter.line);
	buffer_free(&filter.kept);
	return result;
}
