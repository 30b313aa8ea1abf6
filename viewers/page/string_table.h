/* The texts that a piece of the page refers to by number, and the source lines of those that are sites. */
#pragma once

#include "filters/text/sink.h"
#include "monitor/base/map.h"
#include "monitor/trace/trace.h"

struct string_table {
	struct map terms;
	size_t bytes; /* at most so many will be written for the texts */
};

struct string_table string_table_empty(void);

/* None is 0. A text of thousands of bytes is cut short. */
size_t string_table_name(struct string_table *, const struct word *);
size_t string_table_site(struct string_table *, const struct word *);

/* Enters the sites of another table. */
void string_table_adopt_sites(struct string_table *, const struct string_table *other);

/* The members "words" and "sources". */
void string_table_write_words(const struct string_table *, struct sink *);
void string_table_write_sources(const struct string_table *, struct trace *, struct sink *);

void string_table_free(struct string_table *);
