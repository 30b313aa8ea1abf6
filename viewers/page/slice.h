/* One frame of a run as JSON for the page. page/model.d.ts gives its shape. */
#pragma once

#include "filters/text/sink.h"
#include "viewers/data/frame.h"
#include "viewers/data/mark_store.h"
#include "viewers/page/string_table.h"

/* With every event if that takes under SLICE_BYTES, and else with a summary of about that size at most. */
enum { SLICE_BYTES = 2500000, MATRIX_GROUPS_MAX = 64 };
int slice_write(struct trace *, struct frame, struct sink *);

/* The rest is for the files that write its parts: members of the object, each with a comma after it. */
struct slice {
	struct trace *trace;
	struct frame frame;
	struct sink *sink;
	struct string_table string_table;
	int64_t latest_mark; /* the start of the one written last; the next is relative to it */
};

/* 1 if it is too big, and then the sink holds rubbish. The sink must be one in memory. */
int slice_events(struct slice *);

int slice_totals(struct slice *);

/* One item of the lists "messages", "waits" and "legs". Set `latest_mark` to 0 before a list. */
enum mark_type { MARK_MESSAGE, MARK_WAIT, MARK_LEG };
void slice_mark(struct slice *, enum mark_type, const struct mark *);

/* Items are written with a comma after each. This replaces the last by `closing`. */
void slice_close_list(struct slice *, const char *closing);
