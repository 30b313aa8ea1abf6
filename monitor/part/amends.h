/* Applies a thread's amends to its lines, as these are read in order. */
#pragma once

#include "monitor/base/buffer.h"
#include "monitor/part/part.h"

typedef int line_visitor(const struct line *, void *context);

struct amending {
	line_visitor *visit;
	void *context;
	uint64_t ordinal;     /* of the next line. It may be moved on. */
	struct buffer amends; /* in order */
	size_t next;
};

/* Reads those of one thread from the part's file, which may be -1. */
void amending_read(struct amending *, int fd, int thread);

int amending_pass_on_rarely(struct amending *, struct line);

static inline int amending_visit(const struct amending *amending, const struct line *line)
{
	return line->name && line->kind < KINDS ? amending->visit(line, amending->context) : 0;
}

/* How many of the next lines no amend touches. */
static inline uint64_t amending_untouched(const struct amending *amending)
{
	if (amending->next == BUFFER_COUNT(&amending->amends, struct amend))
		return UINT64_MAX;
	uint64_t due = BUFFER_ITEMS(&amending->amends, struct amend)[amending->next].ordinal;
	return due - LESSER(due, amending->ordinal);
}

/* Visits the line as it has come to be, unless it was taken back, and any that were put before it. */
static inline int amending_pass_on(struct amending *amending, const struct line *line)
{
	int result = amending_untouched(amending) ? amending_visit(amending, line)
						  : amending_pass_on_rarely(amending, *line);
	amending->ordinal++;
	return result;
}
