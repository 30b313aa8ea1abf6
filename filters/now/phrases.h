/* The pieces of this folder's sentences. Names from the trace get their controls in octal. */
#pragma once

#include "filters/now/stands.h"
#include "filters/text/sink.h"
#include "filters/text/units.h"

/* Gives the columns that it took. */
size_t put_name(struct sink *, const struct word *);

/* "node 2", "nodes 0-3, 8 and 9", or the first few "and 4,990 others". The numbers are ascending. */
void put_numbers(struct sink *, const char *noun, const int32_t *numbers, size_t count);

/* The same for the nodes whose places are marked, in the trace's own word for them. Gives their count. */
size_t put_nodes(struct sink *, const char *noun, const struct trace *, const bool *marked);

/* "MPI_Recv at ring.c:9", with the site at which the program itself asked for it. */
void put_call(struct sink *, const struct stand *);

/* The frame that is worth naming of those that it has long been in, or NULL. */
const struct stack_frame *stand_frame(const struct stand *);

/* "computing in converge() at hang.c:7" */
void put_doing(struct sink *, const struct stand *);

/* As human_time, but "3 min 20 s" and "2 h 5 min". */
struct phrase human_age(int64_t nanoseconds);

/* Sorts them, and drops repeats. */
void numbers_tidy(struct buffer *numbers);
