#include "viewers/page/string_table.h"

#include <stdlib.h>
#include <string.h>

#include "filters/text/quote.h"
#include "viewers/page/json.h"

enum { TERM_BYTES = 2000, ESCAPED_BYTES = 6, QUOTED_BYTES = 3 };
enum { LINES_AROUND = 5, SOURCE_LINE_BYTES = 160, SOURCE_BYTES = 400000 };

struct term {
	const struct word *key;
	size_t number, length;
	bool is_site;
};

struct source_site {
	const struct word *file, *site;
	long line;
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

static size_t most_written(const char *text, size_t length)
{
	size_t bytes = QUOTED_BYTES;
	for (const char *at = text; at < text + length; at++)
		bytes += *at < ' ' || *at > '~' || strchr("\"\\<", *at) ? ESCAPED_BYTES : 1;
	return bytes;
}

static size_t enter(struct string_table *string_table, const struct word *word, bool is_site)
{
	if (!word)
		return 0;
	struct term *term = map_get(&string_table->terms, &word);
	if (!term->number) {
		term->number = string_table->terms.count;
		term->length = cut_length(word->text, word->length, TERM_BYTES);
		string_table->bytes += most_written(word->text, term->length);
	}
	term->is_site |= is_site;
	return term->number;
}

size_t string_table_name(struct string_table *string_table, const struct word *word)
{
	return enter(string_table, word, false);
}

size_t string_table_site(struct string_table *string_table, const struct word *word)
{
	return enter(string_table, word, true);
}

void string_table_adopt_sites(struct string_table *string_table, const struct string_table *other)
{
	MAP_EACH (&other->terms, const struct term, term)
		if (term->is_site)
			enter(string_table, term->key, true);
}

static int by_file_and_line(const void *left, const void *right)
{
	const struct source_site *a = left, *b = right;
	int order = word_compare(a->file, b->file);
	return order ? order : a->line != b->line ? ORDER(a->line, b->line) : word_compare(a->site, b->site);
}

static void list_sites(const struct string_table *string_table, struct buffer *sites)
{
	MAP_EACH (&string_table->terms, const struct term, term) {
		const char *text = term->key->text, *colon = term->is_site ? strrchr(text, ':') : NULL;
		char *end;
		long line = colon ? strtol(colon + 1, &end, 10) : 0;
		if (line > 0 && !*end)
			*BUFFER_PUSH(sites, struct source_site) = (struct source_site){
				word_format("source/%.*s", (int)(colon - text), text), term->key, line};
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
	sink_text(sink, "{");
	json_word(sink, "site", site->site);
	sink_print(sink, "\"line\":%ld,\"first\":%ld,\"text\":[", site->line, reading.line);
	for (long first = reading.line; reading.at < reading.end && reading.line - LINES_AROUND <= site->line;) {
		const char *text = reading.at;
		sink_text(sink, reading.line > first ? "," : "");
		quote_json(sink, text, cut_length(text, next_line(&reading), SOURCE_LINE_BYTES));
	}
	sink_text(sink, "]},");
}

void string_table_write_sources(const struct string_table *string_table, struct trace *trace, struct sink *sink)
{
	struct buffer sites = {0}, source = {0};
	struct source_reading reading = {0};
	const struct word *file = NULL;
	size_t start = sink->held.length;
	list_sites(string_table, &sites);
	sink_text(sink, "\"sources\":[");
	BUFFER_EACH (&sites, const struct source_site, site) {
		if (sink->held.length - start > SOURCE_BYTES)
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
		write_excerpt(sink, site, reading);
	}
	json_close(sink, "],");
	buffer_free(&sites);
	buffer_free(&source);
}

void string_table_write_words(const struct string_table *string_table, struct sink *sink)
{
	sink_text(sink, "\"words\":[\"\"");
	MAP_EACH (&string_table->terms, const struct term, term) {
		sink_text(sink, ",");
		quote_json(sink, term->key->text, term->length);
	}
	sink_text(sink, "],");
}

void string_table_free(struct string_table *string_table)
{
	map_free(&string_table->terms);
}
