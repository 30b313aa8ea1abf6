/* One field of nodes by time bins, in the formats of AVS and IRIS Explorer. A row is worked out when it is written. */
#include <math.h>

#include "convert/common/text.h"
#include "convert/formats/formats.h"
#include "filters/model/spans.h"

enum { BINS_MAX = 100, BINS_FOR_MANY = 10, MANY_NODES = 4096 };
enum lattice_quantity { BUSY, SENT, QUANTITIES };

struct lattice_row {
	int64_t start, span; /* the trace's; the span is at least 1 */
	int bins;
	double values[QUANTITIES][BINS_MAX];
	int threads;
};

static struct lattice_row empty_row(const struct trace *trace)
{
	return (struct lattice_row){.start = trace->start,
				    .span = GREATER(trace->end - trace->start, 1),
				    .bins = trace->node_count > MANY_NODES ? BINS_FOR_MANY : BINS_MAX};
}

static int bin_of(const struct lattice_row *row, int64_t time)
{
	return (int)LESSER((__int128)(time - row->start) * row->bins / row->span, row->bins - 1);
}

static double edge_seconds(const struct lattice_row *row, int edge)
{
	return ((double)row->start + (double)row->span * edge / row->bins) / SECOND;
}

/* Adds `weight` for each whole bin between the two times, and a share of it for a part. */
static void spread(struct lattice_row *row, int64_t start, int64_t end, double weight)
{
	double scale = (double)row->bins / (double)row->span;
	double from = (double)(start - row->start) * scale, until = (double)(end - row->start) * scale;
	for (int bin = bin_of(row, start); bin < row->bins && bin < until; bin++)
		row->values[BUSY][bin] += weight * (LESSER(until, bin + 1) - GREATER(from, bin));
}

static void on_thread(void *context, const struct track *track, int64_t start, int64_t end)
{
	(void)track;
	struct lattice_row *row = context;
	if (row->threads++ == 0)
		spread(row, start, end, 1);
}

static void on_close(void *context, const struct span *span, const struct span *outer)
{
	(void)outer;
	struct lattice_row *row = context;
	if (row->threads == 1 && span->event.kind != KIND_ENTER && span->end > span->outermost)
		spread(row, span->outermost, span->end, -(double)span->time / (double)(span->end - span->start));
}

static void on_moment(void *context, const struct event *line)
{
	struct lattice_row *row = context;
	if (line->kind == KIND_SEND && line->bytes > 0)
		row->values[SENT][bin_of(row, line->time)] += (double)line->bytes;
}

static int measure(struct trace *trace, size_t node, struct lattice_row *row)
{
	*row = empty_row(trace);
	struct span_visitor visitor = {.thread = on_thread, .close = on_close, .moment = on_moment, .context = row};
	int result = spans_walk(trace, &trace->nodes[node], 0, TIME_MAX, &visitor);
	/* Rounding takes off what adding and taking away has left over. */
	for (int bin = 0; bin < row->bins; bin++)
		row->values[BUSY][bin] = round(GREATER(row->values[BUSY][bin], 0) * 1e6) / 1e6;
	return result;
}

static void put_values(struct sink *sink, const struct lattice_row *row, int bin)
{
	sink_fixed(sink, llround(row->values[BUSY][bin] * 1e6), 6);
	sink_text(sink, " ");
	sink_real(sink, row->values[SENT][bin]);
	sink_text(sink, "\n");
}

/* A uniform grid gives the places of its first and last points: the middles of those bins, and of those rows. */
static double middle_seconds(const struct lattice_row *row, int bin)
{
	return (edge_seconds(row, bin) + edge_seconds(row, bin + 1)) / 2;
}

static size_t last_row(const struct trace *trace)
{
	return GREATER(trace->node_count, 2) - 1;
}

int avs_field_file(struct trace *trace, struct sink *sink)
{
	struct lattice_row row = empty_row(trace);
	sink_print(sink,
		   "# AVS field file\n# x is seconds, y is nodes; layer 0 is the busy share, layer 1 the bytes sent\n"
		   "ndim=3\ndim1=%d\ndim2=%zu\ndim3=%d\nnspace=3\nveclen=1\ndata=float\nfield=uniform\n"
		   "min_ext=%.9f 0 0\nmax_ext=%.9f %zu 1\n\f\f",
		   row.bins, trace->node_count, QUANTITIES, middle_seconds(&row, 0), middle_seconds(&row, row.bins - 1),
		   last_row(trace));
	for (enum lattice_quantity quantity = 0; quantity < QUANTITIES; quantity++)
		for (size_t node = 0; node < trace->node_count; node++) {
			if (measure(trace, node, &row) < 0)
				return -1;
			for (int bin = 0; bin < row.bins; bin++)
				sink_bytes(sink, &(float){(float)row.values[quantity][bin]}, sizeof(float));
		}
	return 0;
}

static void put_mesh(const struct trace *trace, const struct lattice_row *row, struct sink *sink)
{
	int64_t rows = (int64_t)trace->node_count, across = row->bins + 1;
	sink_print(sink, "%zu %zu 0 %d 0\n", (size_t)((rows + 1) * across), (size_t)(rows * row->bins), QUANTITIES);
	for (int64_t y = 0; y <= rows; y++)
		for (int x = 0; x < across; x++)
			sink_print(sink, "%zu %.9f %zu 0\n", (size_t)(y * across + x + 1), edge_seconds(row, x),
				   (size_t)y);
	for (int64_t y = 0; y < rows; y++)
		for (int x = 0; x < row->bins; x++) {
			int64_t corner = y * across + x + 1;
			sink_integer(sink, y * row->bins + x + 1);
			SINK_INTEGERS(sink, trace->nodes[y].number);
			sink_text(sink, " quad");
			SINK_INTEGERS(sink, corner, corner + 1, corner + across + 1, corner + across);
			sink_text(sink, "\n");
		}
}

static int put_rows(struct trace *trace, struct sink *sink, bool numbered)
{
	struct lattice_row row;
	for (size_t node = 0; node < trace->node_count; node++) {
		if (measure(trace, node, &row) < 0)
			return -1;
		for (int bin = 0; bin < row.bins; bin++) {
			if (numbered)
				sink_print(sink, "%zu ", node * (size_t)row.bins + (size_t)bin + 1);
			put_values(sink, &row, bin);
		}
	}
	return 0;
}

int avs_cells_file(struct trace *trace, struct sink *sink)
{
	struct lattice_row row = empty_row(trace);
	put_mesh(trace, &row, sink);
	sink_text(sink, "2 1 1\nbusy, share\nsent, bytes\n");
	return put_rows(trace, sink, true);
}

int explorer_file(struct trace *trace, struct sink *sink)
{
	struct lattice_row row = empty_row(trace);
	sink_print(sink, "#!/usr/explorer/bin/explorer cxLattice plain 1.0\n2\n%d %zu\n%d\n4\n0\n1\n%.9f %.9f\n0 %zu\n",
		   row.bins, trace->node_count, QUANTITIES, middle_seconds(&row, 0), middle_seconds(&row, row.bins - 1),
		   last_row(trace));
	return put_rows(trace, sink, false);
}
