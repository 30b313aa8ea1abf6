#include "viewers/page/closeups.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "filters/model/summary.h"
#include "filters/tables/pending.h"
#include "viewers/page/slice.h"

enum { ALL_BYTES = 3000000, SUMMARY_BYTES = 250000 };

/* What does not fit is cut down to so many nodes, and then to one part in SHORTENING of its time, so many times. */
enum { NARROW_NODES = 64, SHORTENING = 8, SHORTENINGS_MAX = 6 };

enum closeup_subject { ABOUT_END, ABOUT_FINDING, ABOUT_STEP };

struct closeup {
	enum closeup_subject subject;
	uint64_t number; /* of the finding or the step, as it is shown */
	struct period period;
	size_t culprit; /* the index of a node that it must hold */
};

static size_t node_index(const struct trace *trace, long number)
{
	const struct node *node = number >= 0 && number < NODES_MAX ? trace_node(trace, (int32_t)number) : NULL;
	return node ? (size_t)(node - trace->nodes) : 0;
}

size_t finding_culprit(const struct trace *trace, const struct finding *finding)
{
	return finding->nodes ? node_index(trace, strtol(finding->nodes->text, NULL, 10)) : 0;
}

static int note_pending(const struct pending *pending, void *earliest)
{
	if (pending->since >= 0)
		*(int64_t *)earliest = LESSER(*(int64_t *)earliest, pending->since);
	return 0;
}

/* From a little before the first node got stuck. */
static int list_end(const struct steps *steps, const struct diagnosis *diagnosis, struct buffer *closeups)
{
	struct trace *trace = steps->trace;
	const struct summary *summary = summary_of(trace);
	int64_t stuck = trace->end;
	if (!summary || !summary->of[TOTAL_INCOMPLETE].calls || pending_each(trace, note_pending, &stuck) < 0)
		return summary && !summary->of[TOTAL_INCOMPLETE].calls ? 0 : -1;
	const struct finding *first = BUFFER_ITEMS(&diagnosis->findings, struct finding);
	double step = steps->count ? steps_sums(steps, GREATER(steps->count - 1, 1)).time
				   : (double)(trace->end - trace->start) / 1000;
	*BUFFER_PUSH(closeups, struct closeup) = (struct closeup){
		ABOUT_END, .period = {stuck - GREATER(llround(2 * step), (trace->end - stuck) / 10) - 1, trace->end},
		.culprit = diagnosis->findings.length && first->fatal ? finding_culprit(trace, first) : 0};
	return 0;
}

static void list_findings(const struct trace *trace, const struct diagnosis *diagnosis, struct buffer *closeups)
{
	for (size_t i = 0; i < LESSER(BUFFER_COUNT(&diagnosis->findings, struct finding), FINDINGS_MAX); i++) {
		const struct finding *finding = BUFFER_ITEMS(&diagnosis->findings, struct finding) + i;
		if (finding->from < finding->until)
			*BUFFER_PUSH(closeups, struct closeup) = (struct closeup){
				ABOUT_FINDING, i + 1, {finding->from, finding->until}, finding_culprit(trace, finding)};
	}
}

static void list_step(const struct steps *steps, uint64_t step, struct buffer *closeups)
{
	const struct trace *trace = steps->trace;
	struct period period = {TIME_MAX, 0};
	for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
		period.from = LESSER(period.from, steps_edge(steps, node, step - 1));
		period.until = GREATER(period.until, steps_edge(steps, node, step));
	}
	*BUFFER_PUSH(closeups, struct closeup) = (struct closeup){ABOUT_STEP, steps->skipped + step, period,
								  node_index(trace, steps_sums(steps, step).slowest)};
}

static struct frame frame_of_period(const struct trace *trace, struct period period, int64_t margin)
{
	struct frame frame = whole_frame(trace);
	frame.from = LESSER(GREATER(frame.from, period.from - margin), frame.until - 1);
	frame.until = GREATER(LESSER(frame.until - margin, period.until) + margin, frame.from + 1);
	return frame;
}

/* The end keeps its last part, and all else its first. */
static int write_shortened(struct slice_order order, const struct closeup *closeup, struct sink *sink)
{
	int result = SLICE_TOO_BIG;
	for (int i = 0; i < SHORTENINGS_MAX && result == SLICE_TOO_BIG; i++) {
		int64_t length = (order.frame.until - order.frame.from) / SHORTENING + 1;
		if (closeup->subject == ABOUT_END)
			order.frame.from = order.frame.until - length;
		else
			order.frame.until = order.frame.from + length;
		result = slice_write_events(order, sink);
	}
	return result;
}

static int write_narrowed(struct slice_order order, const struct closeup *closeup, struct sink *sink)
{
	size_t nodes = order.trace->node_count;
	int result = SLICE_TOO_BIG;
	if (nodes > NARROW_NODES) {
		size_t first = closeup->culprit - LESSER(closeup->culprit, NARROW_NODES / 2);
		order.frame = frame_of_nodes(order.trace, order.frame,
					     (struct node_range){LESSER(first, nodes - NARROW_NODES), NARROW_NODES});
		result = slice_write_events(order, sink);
	}
	return result == SLICE_TOO_BIG ? write_shortened(order, closeup, sink) : result;
}

/* With a margin if there is room. If not even its own events fit, it gets a summary and as many as do. */
static int write_slices(struct slice_order order, const struct closeup *closeup, struct sink *sink)
{
	order.frame = frame_of_period(order.trace, closeup->period, (closeup->period.until - closeup->period.from) / 2);
	int result = slice_write_events(order, sink);
	order.frame = frame_of_period(order.trace, closeup->period, 0);
	if (result == SLICE_TOO_BIG)
		result = slice_write_events(order, sink);
	if (result != SLICE_TOO_BIG)
		return result;
	struct slice_order summary = order;
	summary.bytes = LESSER(SUMMARY_BYTES, order.bytes / 2);
	order.bytes -= summary.bytes;
	if (closeup->subject != ABOUT_STEP && slice_write_summary(summary, sink) < 0)
		return -1;
	return write_narrowed(order, closeup, sink);
}

/* Each may take twice its share of what is left, so that those that matter most get most. */
static int write_closeups(struct slice_order order, const struct buffer *closeups, struct sink *sink)
{
	static const char *const subjects[] = {"end", "finding", "step"};
	size_t limit = sink->held.length + ALL_BYTES, left = BUFFER_COUNT(closeups, struct closeup);
	BUFFER_EACH (closeups, const struct closeup, closeup) {
		if (sink->held.length >= limit)
			break;
		struct frame frame = frame_of_period(order.trace, closeup->period, 0);
		order.bytes = LESSER((limit - sink->held.length) * 2 / (left + 1), ALL_BYTES / 2);
		left--;
		sink_print(sink, "{\"about\":\"%s\",\"number\":%" PRIu64 ",\"from\":%" PRId64 ",\"until\":%" PRId64 ",",
			   subjects[closeup->subject], closeup->number, frame.from, frame.until);
		sink_text(sink, "\"slices\":[");
		if (write_slices(order, closeup, sink) < 0)
			return -1;
		json_close(sink, "]},");
	}
	return 0;
}

int closeups_write(struct trace *trace, const struct diagnosis *diagnosis, struct string_table *sites,
		   struct sink *sink)
{
	const struct phases *phases = phases_of(trace);
	struct buffer closeups = {0};
	if (!phases || list_end(phases->steps, diagnosis, &closeups) < 0)
		return -1;
	list_findings(trace, diagnosis, &closeups);
	for (size_t number = phases->first; number <= phases->last; number++)
		if (phase_has_steps(phases, number))
			list_step(phases->steps, phase_typical_step(phases, number), &closeups);
	sink_text(sink, "\"closeups\":[");
	int result = write_closeups((struct slice_order){.trace = trace, .sites = sites}, &closeups, sink);
	json_close(sink, "],");
	buffer_free(&closeups);
	return result | steps_status(phases->steps);
}
