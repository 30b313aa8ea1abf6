/* A diagnosis as sentences, and as a table. */
#include "filters/diagnosis/diagnosis.h"
#include "monitor/base/decimal.h"
#include "monitor/trace/event/event.h"

enum { INDENT = 3 };

/* Such as "time/0.40-0.52", or NULL if it has no window. */
static const struct word *finding_view(const struct finding *finding)
{
	char from[DECIMAL_ROOM], until[DECIMAL_ROOM];
	if (finding->until <= finding->from)
		return NULL;
	char *from_end = seconds_put(from, finding->from), *until_end = seconds_put(until, finding->until);
	while (from_end[-1] == '0' && until_end[-1] == '0' && from_end[-2] != '.')
		from_end--, until_end--;
	return word_format("time/%.*s-%.*s", (int)(from_end - from), from, (int)(until_end - until), until);
}

static void print_part(struct sink *sink, const char *label, const struct word *text)
{
	if (text)
		sink_print(sink, "%*s%s%s\n", INDENT, "", label, text->text);
}

static void print_finding(struct sink *sink, size_t number, const struct finding *finding)
{
	const struct word *view = finding_view(finding);
	sink_print(sink, "%zu. %s\n", number, finding->headline->text);
	print_part(sink, "", finding->detail);
	print_part(sink, "Try: ", finding->advice);
	print_part(sink, "Gain: ", finding->outlook);
	print_part(sink, "See: ", view ? word_format("%s/view/timeline.svg", view->text) : NULL);
}

/* A sentence is never folded, so that grep finds each phrase; the terminal wraps it. */
void diagnosis_print(const struct diagnosis *diagnosis, struct sink *sink)
{
	size_t count = BUFFER_COUNT(&diagnosis->findings, struct finding);
	BUFFER_EACH (&diagnosis->preface, const struct word *, text)
		sink_print(sink, "%s\n\n", (*text)->text);
	for (size_t i = 0; i < count; i++) {
		const struct finding *finding = &BUFFER_ITEMS(&diagnosis->findings, struct finding)[i];
		bool in_full = i < FINDINGS_IN_FULL || finding->timeless;
		if (in_full)
			print_finding(sink, i + 1, finding);
		else
			sink_print(sink, "%zu. %s\n", i + 1, finding->headline->text);
		if (in_full || i + 1 == count)
			sink_text(sink, "\n");
	}
	BUFFER_EACH (&diagnosis->notes, const struct word *, text)
		sink_print(sink, "%s\n", (*text)->text);
}

void diagnosis_tabulate(const struct diagnosis *diagnosis, struct table *table)
{
	static const char columns[] = "cause percent time nodes site gain whatif view routine phase gain-low gain-high";
	table_begin(table, TABLE_ALIGNED,
		    word_format("%s%s", columns, diagnosis->has_windows ? " rests-on" : "")->text);
	BUFFER_EACH (&diagnosis->findings, struct finding, finding) {
		table_word(table, finding->cause);
		table_real(table, finding->percent, 2);
		table_seconds(table, finding->time);
		table_word(table, finding->nodes);
		table_word(table, finding->site);
		table_moment(table, finding->gain);
		table_word(table, finding->whatif);
		table_word(table, finding_view(finding));
		table_word(table, finding->routine);
		table_word(table, finding->phase);
		table_moment(table, finding->gain_low);
		table_moment(table, finding->gain_high);
		if (diagnosis->has_windows)
			table_word(table, finding->window);
	}
}

int diagnosis_file(struct trace *trace, struct sink *sink)
{
	const struct diagnosis *diagnosis = diagnosis_of(trace);
	if (diagnosis)
		diagnosis_print(diagnosis, sink);
	return diagnosis ? 0 : -1;
}

int findings_table(struct trace *trace, struct table *table)
{
	const struct diagnosis *diagnosis = diagnosis_of(trace);
	if (diagnosis)
		diagnosis_tabulate(diagnosis, table);
	return diagnosis ? 0 : -1;
}
