#include "monitor/part/amends.h"

#include "monitor/base/io.h"

/* Of two for one line, the one that takes it back or lasts longer is the later. */
static int by_ordinal(const void *a, const void *b)
{
	const struct amend *x = a, *y = b;
	if (x->ordinal != y->ordinal)
		return ORDER(x->ordinal, y->ordinal);
	if (x->how != y->how || x->depth != y->depth)
		return ORDER(x->how, y->how) ?: ORDER(x->depth, y->depth);
	return x->line.name != y->line.name ? ORDER(y->line.name, x->line.name) : ORDER(x->line.dur, y->line.dur);
}

void amending_read(struct amending *amending, int fd, int thread)
{
	struct amend amend;
	for (uint64_t offset = 0; fd >= 0 && read_fully(fd, &amend, sizeof amend, offset); offset += sizeof amend)
		if (amend.thread == (uint64_t)thread)
			buffer_add(&amending->amends, &amend, sizeof amend);
	BUFFER_SORT(&amending->amends, struct amend, by_ordinal);
}

int amending_pass_on_rarely(struct amending *amending, struct line line)
{
	const struct amend *all = BUFFER_ITEMS(&amending->amends, struct amend);
	size_t count = BUFFER_COUNT(&amending->amends, struct amend);
	int result = 0;
	for (; amending->next < count && all[amending->next].ordinal <= amending->ordinal; amending->next++) {
		const struct amend *amend = &all[amending->next];
		if (amend->ordinal < amending->ordinal) /* its line is in a gap */
			continue;
		if (amend->how == AMEND_INSERT) {
			struct line inserted = amend->line;
			inserted.time = line.name ? LESSER(inserted.time, line.time) : inserted.time;
			result |= amending_visit(amending, &inserted);
		} else if (amend->how == AMEND_UNCOUNT) {
			line_uncount(&line);
		} else {
			line = amend->line;
		}
	}
	return result | amending_visit(amending, &line);
}
