/* The slice that stands in for too many events: a picture of them, and a ledger. */
#include <inttypes.h>

#include "viewers/page/ledger.h"
#include "viewers/page/sketch.h"
#include "viewers/page/slice.h"

enum { ROWS_MAX = 128, COLUMNS_MAX = 16384 };

/* How many of the slice's bytes pay for one of each. */
enum { BYTES_A_CELL = 19, BYTES_AN_ARROW = 1000, BYTES_A_FIGURE = 20 };

static void write_marks(struct slice *slice, const char *key, enum mark_type type, const struct buffer *marks)
{
	sink_print(slice->sink, "\"%s\":[", key);
	slice->latest_mark = 0;
	BUFFER_EACH (marks, const struct mark, mark)
		if (slice->string_table.bytes < slice->bytes / 4)
			slice_mark(slice, type, mark);
	json_close(slice->sink, "],");
}

static int write_picture(struct slice *slice)
{
	size_t rows = group_count(slice->frame.tracks, group_size(slice->frame.tracks, ROWS_MAX));
	size_t columns = LESSER(COLUMNS_MAX, slice->bytes / BYTES_A_CELL / GREATER(rows, 1) + 1);
	struct frame_survey survey;
	int result = survey_states_and_unfinished(&survey, slice->trace, slice->frame, ROWS_MAX, columns);
	if (result == 0)
		result = survey_traffic(&survey, slice->trace, slice->bytes / BYTES_AN_ARROW);
	if (result == 0) {
		grid_write(&survey, slice->sink);
		for (size_t column = 0; column < columns; column++)
			survey.path[column] -= NONE;
		sink_text(slice->sink, "\"path\":");
		json_runs(slice->sink, survey.path, columns);
		write_marks(slice, "waits", MARK_WAIT, &survey.rare_waits);
		write_marks(slice, "messages", MARK_MESSAGE, &survey.arrows);
	}
	survey_free(&survey);
	return result;
}

static void write_account(struct slice *slice, const struct ledger_account *account, size_t bins)
{
	const struct account_key *key = &account->key;
	const char *kind = key->kind == KIND_DEF ? "life" : key->kind == KIND_ENTER ? "region" : kind_names[key->kind];
	size_t name = string_table_name(&slice->string_table, key->name);
	size_t site = string_table_name(&slice->string_table, key->site);
	sink_print(slice->sink, "[\"%s\",%d,%d,%zu,%zu,%zu,%d,%d,", kind, key->group,
		   key->kind == KIND_CALL ? call_state(key->name) : STATE_COMPUTING, name, site,
		   string_table_name(&slice->string_table, key->asking), key->from, key->to);
	for (size_t figure = 0; figure < LEDGER_FIGURES; figure++)
		json_runs(slice->sink, account->figures[figure], bins);
	json_close(slice->sink, "],");
}

static void write_ledger(struct slice *slice, const struct frame_ledger *ledger)
{
	struct sink *sink = slice->sink;
	sink_print(sink, "\"ledger\":{\"perGroup\":%zu,\"edges\":", ledger->nodes_per_group);
	json_runs(sink, ledger->edges, ledger->bins + 1);
	sink_text(sink, "\"accounts\":[");
	MAP_EACH (&ledger->accounts, const struct ledger_account, account)
		if (!ledger->lacks_profile || account->key.kind == KIND_SEND)
			write_account(slice, account, ledger->bins);
	json_close(sink, "]},");
	json_number(sink, "lacksProfile", ledger->lacks_profile);
}

int slice_summary(struct slice *slice)
{
	if (write_picture(slice) < 0)
		return -1;
	struct frame_ledger ledger;
	int result = frame_ledger_fill(&ledger, slice->trace, slice->frame);
	if (result == 0) {
		frame_ledger_shrink(&ledger, slice->bytes / BYTES_A_FIGURE);
		write_ledger(slice, &ledger);
	}
	frame_ledger_free(&ledger);
	return result;
}
