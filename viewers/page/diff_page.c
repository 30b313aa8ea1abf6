/* diff/A/B/index.html: two runs side by side. */
#include <inttypes.h>

#include "filters/compare/by_step.h"
#include "filters/compare/diff.h"
#include "filters/model/wording.h"
#include "viewers/data/pictures.h"
#include "viewers/page/closeups.h"
#include "viewers/page/document.h"
#include "viewers/page/json_table.h"
#include "viewers/page/report.h"
#include "viewers/page/sketch.h"

enum { ROWS_MAX = 500 };

struct compared_table {
	const char *key;
	placed_table_function *make;
	const struct place *place;
};

static int fill(const void *subject, struct table *table)
{
	const struct compared_table *wanted = subject;
	return wanted->make(wanted->place, table);
}

static void write_headlines(const struct diagnosis *diagnosis, struct sink *sink)
{
	sink_text(sink, "\"findings\":[");
	for (size_t i = 0; i < LESSER(BUFFER_COUNT(&diagnosis->findings, struct finding), FINDINGS_MAX); i++) {
		sink_text(sink, "{");
		json_word(sink, "headline", BUFFER_ITEMS(&diagnosis->findings, struct finding)[i].headline);
		json_close(sink, "},");
	}
	json_close(sink, "],");
}

/* That of the phase with steps that lasts longest. */
static int write_typical_step(const struct phases *phases, struct sink *sink)
{
	size_t longest = 0;
	double most = -1;
	for (size_t number = phases->first; number <= phases->last; number++) {
		double time = phase_start(phases, number + 1) - phase_start(phases, number);
		if (phase_has_steps(phases, number) && time > most) {
			longest = number;
			most = time;
		}
	}
	if (most < 0)
		return 0;
	uint64_t step = phase_typical_step(phases, longest);
	sink_print(sink, "\"number\":%" PRIu64 ",\"step\":", phases->steps->skipped + step);
	return sketch_steps(phases->steps, step, step, sink);
}

static int write_side(const struct named_trace *side, struct sink *sink)
{
	struct trace *trace = side->trace;
	const char *failure;
	const struct diagnosis *diagnosis = diagnosis_for_page(trace, &failure);
	const struct phases *phases = diagnosis ? phases_of(trace) : NULL;
	if (!phases)
		return -1;
	sink_text(sink, "{");
	json_text(sink, "name", side->name);
	json_word(sink, "program", program_name(trace));
	json_text(sink, "noun", node_noun(trace));
	json_number(sink, "nodes", (int64_t)trace->node_count);
	json_number(sink, "span", trace->end - trace->start);
	write_headlines(diagnosis, sink);
	sink_text(sink, "\"whole\":");
	int result = sketch_write(trace, whole_frame(trace), sink) < 0 ? -1 : write_typical_step(phases, sink);
	json_text(sink, "failure", damage_note(trace) ?: failure);
	json_close(sink, "},");
	return result;
}

static int write_summary(const struct place *place, struct sink *sink)
{
	struct sink summary = {0};
	int result = diff_summary_file(place, &summary);
	sink_bytes(&summary, "", 1);
	json_text(sink, "summary", summary.held.data);
	return sink_close(&summary) | result;
}

static int write_runs(const struct place *place, struct sink *sink)
{
	const struct compared_table tables[] = {{"steps", diff_steps_table, place},
						{"profile", diff_profile_table, place},
						{"waits", diff_waits_table, place}};
	if (write_summary(place, sink) < 0)
		return -1;
	for (const struct compared_table *table = tables; table < tables + COUNT(tables); table++)
		if (json_table(sink, (struct table_excerpt){table->key, ROWS_MAX, NULL, fill, table}) < 0)
			return -1;
	sink_text(sink, "\"sides\":[");
	int result = write_side(place->first, sink) < 0 ? -1 : write_side(place->second, sink);
	json_close(sink, "],");
	return result;
}

int diff_page_html(const struct place *place, struct sink *sink)
{
	return document_write(DOCUMENT_DIFF, place, write_runs, sink);
}
