/* Writes facts as CLIPS reads them, one a line: (kind (slot value) ...). Any text stays one string. */
#pragma once

#include "filters/text/sink.h"
#include "monitor/trace/trace.h"

void fact_begin(struct sink *, const char *kind);
void fact_end(struct sink *);

void fact_symbol(struct sink *, const char *slot, const char *symbol);
void fact_integer(struct sink *, const char *slot, int64_t);
void fact_seconds(struct sink *, const char *slot, double nanoseconds);
void fact_ratio(struct sink *, const char *slot, double part, double whole); /* 0 if there is no such number */

/* None is the empty string. Quotes, backslashes, white space and controls are in octal, which fact_read undoes. */
void fact_word(struct sink *, const char *slot, const struct word *);

/* The nodes whose place in trace->nodes is marked, as a list for only/. Past 100 ranges it ends in ",...". */
void fact_nodes(struct sink *, const char *slot, const struct trace *, const bool *marked);

/* The word that a rule's string stands for. */
const struct word *fact_read(const char *text);
