#include "filters/diagnosis/fact_writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RANGES_MAX = 100 };

void fact_begin(struct sink *sink, const char *kind)
{
	sink_print(sink, "(%s", kind);
}

void fact_end(struct sink *sink)
{
	sink_text(sink, ")\n");
}

void fact_symbol(struct sink *sink, const char *slot, const char *symbol)
{
	sink_print(sink, " (%s %s)", slot, symbol);
}

void fact_integer(struct sink *sink, const char *slot, int64_t value)
{
	sink_print(sink, " (%s %lld)", slot, (long long)value);
}

void fact_seconds(struct sink *sink, const char *slot, double nanoseconds)
{
	sink_print(sink, " (%s %.9f)", slot, nanoseconds / SECOND);
}

void fact_ratio(struct sink *sink, const char *slot, double part, double whole)
{
	sink_print(sink, " (%s %.3f)", slot, isfinite(part / whole) ? part / whole : 0);
}

void fact_word(struct sink *sink, const char *slot, const struct word *word)
{
	char *token = allocate(word ? word->length : 1, 4);
	size_t length = word ? token_escape(token, word->text, word->length, "\"") : 0;
	sink_print(sink, " (%s \"", slot);
	for (size_t i = 0; i < length; i++)
		sink_bytes(sink, token[i] == '\\' ? "\\\\" : &token[i], token[i] == '\\' ? 2 : 1);
	sink_text(sink, "\")");
	free(token);
}

void fact_nodes(struct sink *sink, const char *slot, const struct trace *trace, const bool *marked)
{
	const struct node *nodes = trace->nodes;
	sink_print(sink, " (%s \"", slot);
	for (size_t first = 0, last, ranges = 0; first < trace->node_count; first = last + 1) {
		last = first;
		if (!marked[first])
			continue;
		if (ranges == RANGES_MAX) {
			sink_text(sink, ",...");
			break;
		}
		while (last + 1 < trace->node_count && marked[last + 1] &&
		       nodes[last + 1].number == nodes[last].number + 1)
			last++;
		sink_print(sink, "%s%d", ranges++ ? "," : "", nodes[first].number);
		if (last > first)
			sink_print(sink, "-%d", nodes[last].number);
	}
	sink_text(sink, "\")");
}

const struct word *fact_read(const char *text)
{
	if (!text)
		return NULL;
	char *plain = must_alloc(strdup(text));
	const struct word *word = word_intern(plain, token_unescape(plain, plain, strlen(plain)));
	free(plain);
	return word;
}
