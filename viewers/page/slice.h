/* One frame of a run as JSON for the page. script/model.d.ts gives its shape. */
#pragma once

#include "viewers/data/frame.h"
#include "viewers/data/mark_store.h"
#include "viewers/page/json.h"
#include "viewers/page/string_table.h"

enum { SLICE_BYTES = 2500000 };

struct slice_order {
	struct trace *trace;
	struct frame frame;
	size_t bytes;		    /* about the most that it may take */
	struct string_table *sites; /* gets those that it names. If NULL, the slice holds their source itself. */
};

/* Each writes one item, or gives -1 with a fault. Events that do not fit give SLICE_TOO_BIG, and nothing is written.
 * slice_write then writes the summary, and gives the same. */
enum { SLICE_TOO_BIG = 1 };
int slice_write_events(struct slice_order, struct sink *);
int slice_write_summary(struct slice_order, struct sink *);
int slice_write(struct slice_order, struct sink *);

/* The rest is for the files that write its members. */
struct slice {
	struct trace *trace;
	struct frame frame;
	size_t bytes;
	struct sink *sink;
	struct string_table string_table;
	int64_t latest_mark; /* the start of the one written last; the next is relative to it */
};

int slice_events(struct slice *);
int slice_summary(struct slice *);

/* One item of the lists "messages", "waits" and "legs". Set `latest_mark` to 0 before a list. */
enum mark_type { MARK_MESSAGE, MARK_WAIT, MARK_LEG };
void slice_mark(struct slice *, enum mark_type, const struct mark *);
