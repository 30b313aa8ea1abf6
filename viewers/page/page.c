/* index.html: the page's own markup, style and script, around a run's data. */

#include <inttypes.h>
#include <string.h>

#include "filters/replay/predict/predict.h"
#include "viewers/data/pictures.h"
#include "viewers/data/roster.h"
#include "viewers/data/state.h"
#include "viewers/page/report.h"
#include "viewers/page/slice.h"

/* rules.mk joins the files of page/ into these two. */
#define EMBED(symbol, file) \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" PAGE_FOLDER file "\"\n.byte 0\n.popsection"); \
	extern const char symbol[] __attribute__((visibility("hidden")))
EMBED(page_before_data, "before.html");
EMBED(page_after_data, "after.html");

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

/* `folder` leads from the page's view to the one that has these times. */
static int write_timing(struct trace *trace, const char *name, const char *folder, struct sink *sink)
{
	const struct map *roster = roster_of(trace);
	if (!roster)
		return -1;
	sink_print(sink, "{\"name\":\"%s\",\"folder\":\"%s\",", name, folder);
	write_tracks(trace, sink);
	write_roster(roster, sink);
	sink_text(sink, "\"slice\":");
	int result = slice_write(trace, whole_frame(trace), sink);
	sink_text(sink, "}");
	return result;
}

static int write_timings(struct trace *trace, struct sink *sink)
{
	if (trace_fact(trace, FACT_PREDICTION))
		return write_timing(trace, "predicted", "", sink);
	if (trace_fact(trace, FACT_CORRECTED))
		return write_timing(trace, "corrected", "", sink);
	struct trace *corrected = write_timing(trace, "measured", "", sink) < 0 ? NULL : corrected_trace(trace);
	if (!corrected)
		return -1;
	sink_text(sink, ",");
	int result = write_timing(corrected, "corrected", "corrected/", sink);
	trace_close(corrected);
	return result;
}

static void write_palette(struct sink *sink)
{
	sink_text(sink, "\"states\":[");
	for (int state = 0; state < STATES; state++)
		sink_print(sink, "%s{\"label\":\"%s\",\"colour\":\"%s\",\"dark\":%s}", state ? "," : "",
			   state_looks[state].label, state_looks[state].colour,
			   state_looks[state].dark ? "true" : "false");
	sink_text(sink, "],\"shades\":[");
	for (int shade = 0; shade < SHADES; shade++)
		sink_print(sink, "%s\"%s\"", shade ? "," : "", traffic_shades[shade]);
	sink_text(sink, "],");
}

int page_html(const struct place *place, struct sink *sink)
{
	struct trace *trace = place->trace;
	const struct word *program = program_name(trace);
	sink_text(sink, page_before_data);
	sink_text(sink, "{");
	json_text_member(sink, "program", program ? program->text : NULL);
	json_text_member(sink, "view", place->view);
	sink_print(sink, "\"running\":%s,",
		   strcmp(trace_fact(trace, "state") ?: "", "running") == 0 ? "true" : "false");
	write_palette(sink);
	sink_text(sink, "\"report\":");
	if (report_write(trace, sink) < 0)
		return -1;
	sink_text(sink, ",\"timings\":[");
	if (write_timings(trace, sink) < 0)
		return -1;
	sink_text(sink, "]}");
	sink_text(sink, page_after_data);
	return 0;
}
