/* The tables of the tree that the page shows as they are. */
#include "filters/replay/step_tables.h"
#include "filters/tables/tables.h"
#include "viewers/page/json_table.h"
#include "viewers/page/report.h"

enum { ROWS_MAX = 1024 };

struct table_of_trace {
	const char *key;
	table_function *make;
	struct trace *trace;
	const char *ranking;
};

static int fill(const void *subject, struct table *table)
{
	const struct table_of_trace *wanted = subject;
	return wanted->make(wanted->trace, table);
}

int report_tables(struct report *report)
{
	bool threaded = report->totals->track_count > report->totals->node_count;
	const struct table_of_trace tables[] = {{"phases", phases_table, report->trace, NULL},
						{"files", io_table, report->totals, "time"},
						{"memory", memory_table, report->totals, "peak"},
						{"threads", threaded ? threads_table : NULL, report->totals, NULL}};
	for (const struct table_of_trace *table = tables; table < tables + COUNT(tables); table++)
		if (table->make && json_table(report->sink, (struct table_excerpt){table->key, ROWS_MAX, table->ranking,
										   fill, table}) < 0)
			return -1;
	return 0;
}
