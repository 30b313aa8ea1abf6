#include "filters/model/memo.h"

#include <malloc.h>

struct memo_call {
	struct trace *trace;
	const struct memo *memo;
};

static void *make(const void *context, struct footprint *footprint)
{
	(void)footprint;
	const struct memo_call *call = context;
	void *value = call->memo->make(call->trace);
	/* A pass frees small blocks for each track, which the large tables of the next cannot use. */
	if (call->trace->track_count > WIDE_TRACKS)
		malloc_trim(0);
	return value;
}

/* A trace's cache has no limit, so a value outlasts its release. */
void *memo_get(struct trace *trace, const struct memo *memo)
{
	char key[DECIMAL_ROOM];
	*integer_put(key, (intptr_t)memo) = 0;
	struct kept *kept = cache_get(&trace->memos, key, make, memo->release, &(struct memo_call){trace, memo});
	cache_release(&trace->memos, kept);
	return kept ? kept->value : NULL;
}
