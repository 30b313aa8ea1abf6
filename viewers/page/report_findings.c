/* The diagnosis, with where each finding's work is and the run that its fix would give; and the efficiency. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "filters/replay/analysis/analysis.h"
#include "filters/replay/predict/predict.h"
#include "filters/text/quote.h"
#include "viewers/page/closeups.h"
#include "viewers/page/hot_lines.h"
#include "viewers/page/report.h"
#include "viewers/page/sketch.h"

enum { COMPARED_STEPS_MAX = 8 };

const struct diagnosis *diagnosis_for_page(struct trace *trace, const char **failure)
{
	static const struct diagnosis none;
	const struct diagnosis *diagnosis = diagnosis_of(trace);
	*failure = diagnosis ? NULL : word_of(fault_text())->text;
	return diagnosis || HAVE_CLIPS ? diagnosis : &none;
}

static void write_sentences(struct sink *sink, const char *key, const struct buffer *sentences)
{
	sink_print(sink, "\"%s\":[", key);
	for (size_t i = 0; i < LESSER(BUFFER_COUNT(sentences, const struct word *), FINDINGS_MAX); i++) {
		const char *text = word_text(BUFFER_ITEMS(sentences, const struct word *)[i]);
		quote_json(sink, text, strlen(text));
		sink_text(sink, ",");
	}
	json_close(sink, "],");
}

/* The same steps in both runs: those in the finding's window. */
static int write_compared_steps(struct trace *trace, struct trace *predicted, const struct finding *finding,
				struct sink *sink)
{
	const struct steps *before = steps_of(trace), *after = steps_of(predicted);
	if (!before || !after)
		return -1;
	if (!before->count || before->count != after->count || finding->from >= finding->until)
		return 0;
	const struct node *node = &trace->nodes[finding_culprit(trace, finding)];
	uint64_t first = GREATER(steps_at(before, node, finding->from), 1);
	uint64_t last = LESSER(steps_at(before, node, finding->until), before->count);
	if (first > last)
		return 0;
	last = LESSER(last, first + COMPARED_STEPS_MAX - 1);
	sink_print(sink, "\"first\":%" PRIu64 ",\"last\":%" PRIu64 ",\"steps\":[", before->skipped + first,
		   before->skipped + last);
	int result = sketch_steps(before, first, last, sink) < 0 ? -1 : sketch_steps(after, first, last, sink);
	json_close(sink, "],");
	return result;
}

static int write_prediction(struct trace *trace, const struct finding *finding, struct sink *sink)
{
	struct trace *predicted = whatif_trace(trace, finding->whatif->text);
	if (!predicted)
		return -1;
	sink_text(sink, "\"prediction\":{");
	json_word(sink, "settings", finding->whatif);
	sink_text(sink, "\"whole\":");
	int result = sketch_write(predicted, whole_frame(predicted), sink);
	if (result == 0)
		result = write_compared_steps(trace, predicted, finding, sink);
	json_close(sink, "},");
	trace_close(predicted);
	return result;
}

/* If the finding blames the computing before its site: the site of the call after which that begins. */
static const struct word *start_of_work(const struct trace *trace, const struct costs *causes,
					const struct finding *finding)
{
	COSTS_EACH (causes, row)
		if (finding->site && row->key.code.site == finding->site &&
		    row->key.node == trace->nodes[finding_culprit(trace, finding)].number)
			return use_is_work(row->key.use) && !row->key.code.name ? row->key.code.after : NULL;
	return NULL;
}

static int write_sites(struct report *report, const struct finding *finding)
{
	const struct costs *causes = causes_of(report->trace);
	const struct hot_lines *hot = hot_lines_of(report->totals);
	if (!causes || !hot)
		return -1;
	const struct word *sites[] = {finding->site, hottest_site(hot, finding->routine),
				      start_of_work(report->trace, causes, finding)};
	static const char *const keys[] = {"site", "hottest", "after"};
	for (size_t i = 0; i < COUNT(sites); i++) {
		json_word(report->sink, keys[i], sites[i]);
		string_table_site(&report->string_table, sites[i]);
	}
	return 0;
}

static int write_finding(struct report *report, const struct finding *finding)
{
	struct sink *sink = report->sink;
	const struct word *texts[] = {finding->cause,	finding->headline, finding->detail,  finding->advice,
				      finding->outlook, finding->nodes,	   finding->routine, finding->phase};
	static const char *const keys[] = {"cause",   "headline", "detail",  "advice",
					   "outlook", "nodes",	  "routine", "phase"};
	sink_text(sink, "{");
	for (size_t i = 0; i < COUNT(texts); i++)
		json_word(sink, keys[i], texts[i]);
	json_number(sink, "fatal", finding->fatal);
	json_number(sink, "gain", finding->gain);
	json_number(sink, "from", finding->from);
	json_number(sink, "until", finding->until);
	int result = write_sites(report, finding);
	if (result == 0 && finding->whatif)
		result = write_prediction(report->trace, finding, sink);
	json_close(sink, "},");
	return result;
}

static void write_efficiency(struct sink *sink, const struct efficiency *efficiency)
{
	const double figures[] = {efficiency->parallel, efficiency->load_balance, efficiency->communication,
				  efficiency->serialization, efficiency->transfer};
	sink_text(sink, "\"efficiency\":[");
	for (size_t i = 0; i < COUNT(figures); i++)
		sink_print(sink, isfinite(figures[i]) ? "%.9f," : "null,", figures[i]);
	json_close(sink, "],");
}

int report_findings(struct report *report)
{
	const struct diagnosis *diagnosis = report->diagnosis;
	const struct efficiency *efficiency = efficiency_of(report->trace);
	struct sink *sink = report->sink;
	bool predicts = false;
	if (!efficiency)
		return -1;
	write_efficiency(sink, efficiency);
	write_sentences(sink, "preface", &diagnosis->preface);
	write_sentences(sink, "notes", &diagnosis->notes);
	sink_text(sink, "\"findings\":[");
	for (size_t i = 0; i < LESSER(BUFFER_COUNT(&diagnosis->findings, struct finding), FINDINGS_MAX); i++) {
		const struct finding *finding = BUFFER_ITEMS(&diagnosis->findings, struct finding) + i;
		if (write_finding(report, finding) < 0)
			return -1;
		predicts |= finding->whatif != NULL;
	}
	json_close(sink, predicts ? "],\"measured\":" : "],");
	return predicts ? sketch_write(report->trace, whole_frame(report->trace), sink) : 0;
}
