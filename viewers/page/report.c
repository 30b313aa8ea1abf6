#include "viewers/page/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "filters/diagnosis/diagnosis.h"
#include "filters/replay/analysis/analysis.h"
#include "filters/replay/predict/predict.h"
#include "filters/text/quote.h"
#include "viewers/data/frame.h"
#include "viewers/page/string_table.h"

enum { TEXT_BYTES_MAX = 2000, FINDINGS_MAX = 20 };

static void write_text(struct sink *sink, const char *text)
{
	quote_json(sink, text ? text : "", text ? strnlen(text, TEXT_BYTES_MAX) : 0);
}

void json_text_member(struct sink *sink, const char *key, const char *text)
{
	sink_print(sink, "\"%s\":", key);
	write_text(sink, text);
	sink_text(sink, ",");
}

static void write_word(struct sink *sink, const char *key, const struct word *word)
{
	json_text_member(sink, key, word ? word->text : NULL);
}

static void write_sentences(struct sink *sink, const char *key, const struct buffer *sentences)
{
	sink_print(sink, "\"%s\":[", key);
	for (size_t i = 0; i < LESSER(BUFFER_COUNT(sentences, const struct word *), FINDINGS_MAX); i++) {
		sink_text(sink, i ? "," : "");
		write_text(sink, word_text(BUFFER_ITEMS(sentences, const struct word *)[i]));
	}
	sink_text(sink, "],");
}

static void write_diagnosis(struct sink *sink, const struct diagnosis *diagnosis, struct string_table *string_table)
{
	write_sentences(sink, "preface", &diagnosis->preface);
	write_sentences(sink, "notes", &diagnosis->notes);
	sink_text(sink, "\"findings\":[");
	for (size_t i = 0; i < LESSER(BUFFER_COUNT(&diagnosis->findings, struct finding), FINDINGS_MAX); i++) {
		const struct finding *finding = BUFFER_ITEMS(&diagnosis->findings, struct finding) + i;
		sink_text(sink, i ? ",{" : "{");
		write_word(sink, "headline", finding->headline);
		write_word(sink, "detail", finding->detail);
		write_word(sink, "advice", finding->advice);
		write_word(sink, "outlook", finding->outlook);
		write_word(sink, "nodes", finding->nodes);
		sink_print(sink, "\"site\":%zu,\"from\":%" PRId64 ",\"until\":%" PRId64 "}",
			   string_table_site(string_table, finding->site), finding->from, finding->until);
	}
	sink_text(sink, "],");
}

static void write_efficiency(struct sink *sink, const struct efficiency *efficiency)
{
	const double figures[] = {efficiency->parallel, efficiency->load_balance, efficiency->communication,
				  efficiency->serialization, efficiency->transfer};
	sink_text(sink, "\"efficiency\":[");
	for (size_t i = 0; i < COUNT(figures); i++) {
		sink_text(sink, i ? "," : "");
		sink_print(sink, isfinite(figures[i]) ? "%.4f" : "null", figures[i]);
	}
	sink_text(sink, "],");
}

int report_write(struct trace *trace, struct sink *sink)
{
	const struct efficiency *efficiency = efficiency_of(trace);
	if (!efficiency)
		return -1;
	const struct diagnosis *diagnosis = diagnosis_of(trace);
	if (!diagnosis && HAVE_CLIPS)
		return -1;
	struct string_table string_table = string_table_empty();
	sink_text(sink, "{");
	json_text_member(sink, "failure", diagnosis ? NULL : fault_text());
	json_text_member(sink, "damage", damage_note(trace));
	write_diagnosis(sink, diagnosis ? diagnosis : &(struct diagnosis){0}, &string_table);
	write_efficiency(sink, efficiency);
	string_table_write(&string_table, trace, sink);
	sink_text(sink, "}");
	string_table_free(&string_table);
	return 0;
}
