/* The texts that a piece of the page refers to by number, and the source lines of those that are sites. */
#pragma once

#include "filters/sink.h"
#include "monitor/trace/map.h"
#include "monitor/trace/trace.h"

struct glossary {
	struct map terms;
	size_t bytes; /* at most so many will be written for the texts */
};

struct glossary glossary_empty(void);

/* None is 0. A name is cut short at a length that a page can show, and an event's attributes at a longer one. */
size_t glossary_name(struct glossary *, const struct word *);
size_t glossary_attrs(struct glossary *, const struct word *);
size_t glossary_site(struct glossary *, const struct word *);

/* Writes the members "words" and "sources", with no comma after them. */
void glossary_write(const struct glossary *, struct trace *, struct sink *);

void glossary_free(struct glossary *);
