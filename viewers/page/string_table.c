#include "viewers/page/string_table.h"

#include <stdlib.h>
#include <string.h>

#include "filters/text/quote.h"

enum { NAME_BYTES = 240, ATTRS_BYTES = 2000, ESCAPED_BYTES = 6 };
enum { LINES_AROUND = 5, SOURCE_LINE_BYTES = 160, SOURCE_BYTES = 400000 };

struct term {
	const struct word *key;
	size_t number, length;
	bool is_site;
};

struct source_site {
	const struct word *file;
	long line;
	size_t number;
};

struct string_table string_table_empty(void)
{
	return (struct string_table){.terms = MAP_OF(struct term)};
}

static size_t cut_length(const char *text, size_t length, size_t most)
{
	if (length <= most)
		return length;
	while (most && ((unsigned char)text[most] & 0xc0) == 0x80)
		most--;
	return most;
}

static size_t enter(struct string_table *string_table, const struct word *word, size_t most, bool is_site)
{
	if (!word)
		return 0;
	struct term *term = map_get(&string_table->terms, &word);
	if (!term->number) {
		term->number = string_table->terms.count;
		term->length = cut_length(word->text, word->length, most);
		string_table->bytes += ESCAPED_BYTES * (term->length + 1);
	}
	term->is_site |= is_site;
	return term->number;
}

size_t string_table_name(struct string_table *string_table, const struct word *word)
{
	return enter(string_table, word, NAME_BYTES, false);
}

size_t string_table_attrs(struct string_table *string_table, const struct word *word)
{
	return enter(string_table, word, ATTRS_BYTES, false);
}

size_t string_table_site(struct string_table *string_table, const struct word *word)
{
	return enter(string_table, word, ATTRS_BYTES, true);
}

static int by_file_and_line(const void *left, const void *right)
{
	const struct source_site *a = left, *b = right;
	int order = word_compare(a->file, b->file);
	return order ? order : a->line != b->line ? ORDER(a->line, b->line) : ORDER(a->number, b->number);
}

static void list_sites(const struct string_table *string_table, struct buffer *sites)
{
	MAP_EACH (&string_table->terms, const struct term, term) {
		const char *text = term->key->text, *colon = term->is_site ? strrchr(text, ':') : NULL;
		char *end;
		long line = colon ? strtol(colon + 1, &end, 10) : 0;
		if (line > 0 && !*end)
			*BUFFER_PUSH(sites, struct source_site) = (struct source_site){
				word_format("source/%.*s", (int)(colon - text), text), line, term->number};
	}
	BUFFER_SORT(sites, struct source_site, by_file_and_line);
}

/* A place at the start of a line. */
struct source_reading {
	const char *at, *end;
	long line;
};

static size_t next_line(struct source_reading *reading)
{
	const char *start = reading->at, *stop = memchr(start, '\n', (size_t)(reading->end - start));
	reading->at = stop ? stop + 1 : reading->end;
	reading->line++;
	size_t length = (size_t)((stop ? stop : reading->end) - start);
	return length - (length && start[length - 1] == '\r');
}

static void write_excerpt(struct sink *sink, const struct source_site *site, struct source_reading reading)
{
	sink_print(sink, "{\"site\":%zu,\"line\":%ld,\"first\":%ld,\"text\":[", site->number, site->line, reading.line);
	for (long first = reading.line; reading.at < reading.end && reading.line - LINES_AROUND <= site->line;) {
		const char *text = reading.at;
		sink_text(sink, reading.line > first ? "," : "");
		quote_json(sink, text, cut_length(text, next_line(&reading), SOURCE_LINE_BYTES));
	}
	sink_text(sink, "]}");
}

static void write_sources(const struct string_table *string_table, struct trace *trace, struct sink *sink)
{
	struct buffer sites = {0}, source = {0};
	struct source_reading reading = {0};
	const struct word *file = NULL;
	uint64_t start = sink->drained + sink->held.length;
	list_sites(string_table, &sites);
	BUFFER_EACH (&sites, const struct source_site, site) {
		uint64_t written = sink->drained + sink->held.length - start;
		if (written > SOURCE_BYTES)
			break;
		if (site->file != file) {
			file = site->file;
			bool found = trace_attachment(trace, file->text, &source) == 0 && source.length;
			reading = found ? (struct source_reading){source.data, source.data + source.length, 1}
					: (struct source_reading){0};
		}
		while (reading.at != reading.end && reading.line < site->line - LINES_AROUND)
			next_line(&reading);
		if (reading.at == reading.end)
			continue;
		sink_text(sink, written ? "," : "");
		write_excerpt(sink, site, reading);
	}
	buffer_free(&sites);
	buffer_free(&source);
}

void string_table_write(const struct string_table *string_table, struct trace *trace, struct sink *sink)
{
	sink_text(sink, "\"words\":[\"\"");
	MAP_EACH (&string_table->terms, const struct term, term) {
		sink_text(sink, ",");
		quote_json(sink, term->key->text, term->length);
	}
	sink_text(sink, "],\"sources\":[");
	write_sources(string_table, trace, sink);
	sink_text(sink, "]");
}

void string_table_free(struct string_table *string_table)
{
	map_free(&string_table->terms);
}
