/* view/index.html */

#include <inttypes.h>
#include <string.h>

#include "filters/model/gaps.h"
#include "filters/model/wording.h"
#include "filters/replay/predict/predict.h"
#include "filters/tables/profile.h"
#include "viewers/data/pictures.h"
#include "viewers/data/roster.h"
#include "viewers/data/state.h"
#include "viewers/page/closeups.h"
#include "viewers/page/document.h"
#include "viewers/page/ledger.h"
#include "viewers/page/report.h"
#include "viewers/page/slice.h"

enum { PROFILE_ROWS_MAX = 4000 };

/* The run with one kind of times. */
struct page_timing {
	struct trace *trace;
	const char *name;
	const char *folder;		   /* leads from the page's view to the one that has these times */
	const struct diagnosis *diagnosis; /* of the first, which has the close-ups; else NULL */
};

static bool continues(const struct node *node, const struct node *before)
{
	bool alike = node->number == before->number + 1 && node->track_count == before->track_count;
	for (size_t i = 0; alike && i < node->track_count; i++)
		alike = node->tracks[i].thread == before->tracks[i].thread;
	return alike;
}

/* Runs of nodes with the same threads: the first, how many, and the threads. */
static void write_tracks(const struct trace *trace, struct sink *sink)
{
	sink_text(sink, "\"lanes\":[");
	for (size_t start = 0, end; start < trace->node_count; start = end) {
		const struct node *node = &trace->nodes[start];
		for (end = start + 1; end < trace->node_count && continues(&trace->nodes[end], &trace->nodes[end - 1]);)
			end++;
		sink_print(sink, "%s[%d,%zu", start ? "," : "", node->number, end - start);
		for (size_t i = 0; i < node->track_count; i++)
			sink_print(sink, ",%d", node->tracks[i].thread);
		sink_text(sink, "]");
	}
	sink_text(sink, "],");
}

static void write_roster(const struct map *roster, struct sink *sink)
{
	const int64_t *nodes = BUFFER_ITEMS(&roster->items, int64_t);
	sink_print(sink, "\"perGroup\":%zu,\"roster\":[", group_size(roster->count, MATRIX_GROUPS_MAX));
	for (size_t start = 0, end; start < roster->count; start = end) {
		for (end = start + 1; end < roster->count && nodes[end] == nodes[end - 1] + 1;)
			end++;
		sink_print(sink, "%s[%" PRId64 ",%zu]", start ? "," : "", nodes[start], end - start);
	}
	sink_text(sink, "],");
}

static void write_profile(const struct profile *profile, struct sink *sink)
{
	size_t count = LESSER(profile->count, PROFILE_ROWS_MAX);
	sink_print(sink, "\"profile\":{\"life\":%" PRId64 ",\"more\":%zu,\"rows\":[", profile->life,
		   profile->count - count);
	for (const struct profile_row *row = profile->rows; row < profile->rows + count; row++) {
		sink_text(sink, "{");
		json_word(sink, "name", row->name);
		json_number(sink, "state", row->sampled || row->region ? STATE_COMPUTING : call_state(row->name));
		json_number(sink, "calls", row->sampled ? NONE : row->calls);
		json_number(sink, "time", row->time);
		json_number(sink, "self", row->self);
		json_close(sink, "},");
	}
	json_close(sink, "]},");
}

static int write_timing(struct page_timing timing, struct string_table *sites, struct sink *sink)
{
	struct trace *trace = timing.trace;
	const struct map *roster = roster_of(trace);
	const struct profile *profile = profile_of(trace);
	if (!roster || !profile)
		return -1;
	sink_print(sink, "{\"name\":\"%s\",\"folder\":\"%s\",", timing.name, timing.folder);
	write_tracks(trace, sink);
	write_roster(roster, sink);
	write_profile(profile, sink);
	sink_text(sink, "\"slice\":");
	int result = slice_write((struct slice_order){trace, whole_frame(trace), SLICE_BYTES, sites}, sink);
	if (result == SLICE_TOO_BIG && timing.diagnosis)
		result = closeups_write(trace, timing.diagnosis, sites, sink);
	json_close(sink, "},");
	return LESSER(result, 0);
}

static int write_corrected(struct trace *trace, struct string_table *sites, struct sink *sink)
{
	struct trace *corrected = corrected_trace(trace);
	int result =
		corrected ? write_timing((struct page_timing){corrected, "corrected", "corrected/", NULL}, sites, sink)
			  : -1;
	trace_close(corrected);
	return result;
}

static int write_timings(struct trace *trace, const struct diagnosis *diagnosis, struct sink *sink)
{
	const char *replayed = trace_fact(trace, FACT_PREDICTION)  ? "predicted"
			       : trace_fact(trace, FACT_CORRECTED) ? "corrected"
								   : NULL;
	struct string_table sites = string_table_empty();
	sink_text(sink, "\"timings\":[");
	int result = write_timing((struct page_timing){trace, replayed ?: "measured", "", diagnosis}, &sites, sink);
	if (result == 0 && !replayed)
		result = write_corrected(trace, &sites, sink);
	json_close(sink, "],");
	string_table_write_sources(&sites, trace, sink);
	string_table_free(&sites);
	return result;
}

static int write_report(struct trace *trace, const struct diagnosis *diagnosis, struct sink *sink)
{
	static report_part *const parts[] = {report_findings, report_strip, report_tree, report_tables, report_memory};
	struct report report = {trace, whole_of_last_window(trace) ?: trace, diagnosis, string_table_empty(), sink};
	int result = 0;
	sink_text(sink, "\"report\":{");
	for (size_t i = 0; i < COUNT(parts) && result == 0; i++)
		result = parts[i](&report);
	string_table_write_words(&report.string_table, sink);
	string_table_write_sources(&report.string_table, trace, sink);
	json_close(sink, "},");
	string_table_free(&report.string_table);
	return result;
}

static int write_run(const struct place *place, struct sink *sink)
{
	struct trace *trace = place->trace;
	const char *failure;
	const struct diagnosis *diagnosis = diagnosis_for_page(trace, &failure);
	if (!diagnosis || write_report(trace, diagnosis, sink) < 0 || write_timings(trace, diagnosis, sink) < 0)
		return -1;
	json_word(sink, "program", program_name(trace));
	json_text(sink, "view", place->view);
	json_text(sink, "noun", node_noun(trace));
	json_text(sink, "lastWindow", whole_of_last_window(trace) ? trace_fact(trace, FACT_OF_WINDOW) : NULL);
	json_text(sink, "failure", failure);
	json_text(sink, "damage", damage_note(trace));
	sink_print(sink, "\"running\":%s,",
		   strcmp(trace_fact(trace, "state") ?: "", "running") == 0 ? "true" : "false");
	return 0;
}

int page_html(const struct place *place, struct sink *sink)
{
	return document_write(DOCUMENT_RUN, place, write_run, sink);
}
