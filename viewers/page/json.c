#include "viewers/page/json.h"

#include <inttypes.h>
#include <string.h>

#include "filters/text/quote.h"

enum { TEXT_BYTES_MAX = 20000 };

void json_close(struct sink *sink, const char *closing)
{
	sink->held.length -= sink->held.length && sink->held.data[sink->held.length - 1] == ',';
	sink_text(sink, closing);
}

void json_text(struct sink *sink, const char *key, const char *text)
{
	sink_print(sink, "\"%s\":", key);
	quote_json(sink, text ? text : "", text ? strnlen(text, TEXT_BYTES_MAX) : 0);
	sink_text(sink, ",");
}

void json_word(struct sink *sink, const char *key, const struct word *word)
{
	json_text(sink, key, word ? word->text : NULL);
}

void json_number(struct sink *sink, const char *key, int64_t number)
{
	sink_print(sink, "\"%s\":%" PRId64 ",", key, number);
}

void json_runs(struct sink *sink, const int64_t *values, size_t count)
{
	while (count && !values[count - 1])
		count--;
	sink_text(sink, "[");
	for (size_t start = 0, end; start < count; start = end) {
		for (end = start; end < count && values[end] == values[start];)
			end++;
		sink_print(sink, end - start > 1 ? "[%" PRId64 ",%zu]," : "%" PRId64 ",", values[start], end - start);
	}
	json_close(sink, "],");
}
