#include "filters/replay/predict/derive.h"

#include <inttypes.h>
#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/replay/analysis/store.h"
#include "filters/text/units.h"
#include "monitor/trace/splice.h"

static void seconds_fact(struct writer *writer, const char *key, int64_t time)
{
	char text[DECIMAL_ROOM];
	writer_fact(writer, key, "%.*s", (int)(seconds_put(text, time) - text), text);
}

static int write_timing(const struct graph *graph, int retimed, struct timing *timing, bool unmonitored,
			struct writer *writer)
{
	int result = retimed < 0 || writer_inherit(writer, graph->partition.trace) < 0
			     ? -1
			     : rewrite_events(graph, timing, unmonitored, writer);
	tapes_close(timing->tapes);
	return result;
}

int write_repaired(const struct graph *graph, struct writer *writer)
{
	struct timing timing;
	if (write_timing(graph, retime_clocks(graph, &timing), &timing, false, writer) < 0)
		return -1;
	writer_fact(writer, "clocks-repaired", "%" PRId64 " messages and collectives went back in time",
		    graph->coverage.backward);
	if (timing.given_up)
		writer_fact(writer, "clocks-not-repaired", "%" PRId64 " form cycles, which no clocks could explain",
			    timing.given_up);
	return 0;
}

int write_corrected(const struct graph *measured, const struct graph *causal, const struct model *model,
		    struct writer *writer)
{
	struct timing timing = {.settings.unmonitored = true, .keeps = true};
	int retimed = retime_costs(causal, model, &timing, 1, NULL);
	if (write_timing(causal, retimed, &timing, true, writer) < 0)
		return -1;
	const struct trace *trace = causal->partition.trace;
	writer_fact(writer, FACT_CORRECTED, "yes");
	seconds_fact(writer, "removed", trace->end - trace->start - (timing.end - timing.start));
	seconds_fact(writer, "removed-probes", measured->probe_time);
	seconds_fact(writer, "removed-flushes", measured->flush_time);
	return 0;
}

static int fill_repaired(struct writer *writer, void *trace)
{
	return write_repaired(graph_of(trace), writer);
}

static void *repair(struct trace *trace)
{
	return trace_derive(trace->name, fill_repaired, trace);
}

static void close_trace(void *trace)
{
	trace_close(trace);
}

struct trace *causal_trace_of(struct trace *trace)
{
	static const struct memo memo = {repair, close_trace};
	const struct graph *graph = graph_of(trace);
	if (!graph)
		return NULL;
	return graph->coverage.backward ? memo_get(trace, &memo) : trace;
}

/* NULL unless `aimsfs analyze` has left one, and it is whole. */
static struct trace *stored_corrected(const struct trace *trace)
{
	char *path = store_path(trace, STORED_CORRECTED);
	struct trace *stored = path ? trace_open(path) : NULL;
	free(path);
	if (stored && (trace_verify(stored) < 0 || trace_damage(stored, 0))) {
		trace_close(stored);
		return NULL;
	}
	return stored;
}

/* Chunk for chunk, so that the copy has the same identity, and the results that were stored with it are found. */
static int copy_stored(const struct trace *stored, struct writer *writer)
{
	struct trace_piece piece;
	int result = piece_of(&piece, stored);
	piece_trim(&piece, true, false);
	result = result < 0 ? -1 : writer_add_piece(writer, &piece);
	piece_close(&piece);
	BUFFER_EACH (&stored->facts, struct fact, fact)
		writer_fact(writer, fact->key->text, "%s", fact->value ? fact->value->text : "");
	return result;
}

int corrected_view(struct trace *trace, const char *argument, struct writer *writer)
{
	(void)argument;
	struct trace *stored = stored_corrected(trace);
	if (stored) {
		int result = copy_stored(stored, writer);
		trace_close(stored);
		return result;
	}
	const struct model *model = model_of(trace);
	return model ? write_corrected(graph_of(trace), graph_of(causal_trace_of(trace)), model, writer) : -1;
}

static void describe_basis(struct writer *writer, struct trace *trace, const struct coverage *coverage)
{
	const struct model *model = model_of(trace);
	double per_byte = link_per_byte(trace, model);
	writer_fact(
		writer, "rests-on",
		"a replay of the recorded messages, without contention; fitted latency %s, bandwidth %s%s, overhead %s",
		model->knows_latency ? human_time(model->latency).text : "unknown",
		model->knows_bandwidth ? human_bytes(SECOND / per_byte).text : "unknown",
		model->knows_bandwidth ? " a second" : "",
		model->knows_overhead ? human_time(model->overhead).text : "unknown");
	int64_t lone =
		coverage->lone_sends + coverage->lone_receives + coverage->lone_collectives + coverage->unfinished;
	if (lone)
		writer_fact(writer, "not-replayed",
			    "%" PRId64 " unmatched messages, partial collectives and unfinished calls", lone);
}

int whatif_view(struct trace *trace, const char *settings, struct writer *writer)
{
	struct timing timing;
	if (predict_timing(trace, settings, &timing) < 0) {
		tapes_close(timing.tapes);
		return -1;
	}
	const struct graph *graph = graph_of(causal_trace_of(trace));
	if (write_timing(graph, 0, &timing, false, writer) < 0)
		return -1;
	const char *earlier = trace_fact(trace, FACT_PREDICTION);
	writer_fact(writer, FACT_PREDICTION, "%s%s%s", earlier ? earlier : "", earlier ? " then " : "", settings);
	if (!earlier)
		seconds_fact(writer, "measured-span", graph->partition.trace->end - graph->partition.trace->start);
	describe_basis(writer, trace, &graph->coverage);
	if (timing.given_up)
		writer_fact(writer, "deadlocks", "%" PRId64 " times the run would hang; a call was let go on each time",
			    timing.given_up);
	return 0;
}

int whatif_check(struct trace *trace, const char *settings)
{
	return settings_parse(trace, settings, &(struct settings){0});
}

struct order {
	view_function *view;
	struct trace *trace;
	const char *argument;
};

static int fill_view(struct writer *writer, void *context)
{
	const struct order *order = context;
	return order->view(order->trace, order->argument, writer);
}

struct trace *corrected_trace(struct trace *trace)
{
	return trace_derive(trace->name, fill_view, &(struct order){corrected_view, trace, NULL});
}

struct trace *whatif_trace(struct trace *trace, const char *settings)
{
	return trace_derive(trace->name, fill_view, &(struct order){whatif_view, trace, settings});
}
