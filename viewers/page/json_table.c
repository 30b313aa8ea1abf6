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
	struct sink row; /* that is being written */
	struct buffer kept;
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

static void take_row(void *context, double rank)
{
	struct row_filter *filter = context;
	char *text = must_alloc(strndup(filter->row.held.data, filter->row.held.length));
	filter->row.held.length = 0;
	*BUFFER_PUSH(&filter->kept, struct ranked_row) = (struct ranked_row){rank, filter->rows++, text};
	if (BUFFER_COUNT(&filter->kept, struct ranked_row) > 2 * filter->most_rows)
		keep_best(filter);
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
	struct table *table = table_open_rows(&filter.row, excerpt.ranking, take_row, &filter);
	int result = excerpt.fill(excerpt.subject, table);
	result |= table_close(table);
	result |= sink_close(&filter.row);
	write_rows(excerpt.key, &filter, sink);
	buffer_free(&filter.kept);
	return result;
}
