#include "viewers/page/nest.h"

#include <string.h>

#include "monitor/trace/event/sample.h"

struct region_visits {
	const struct word *key;
	size_t times;
};

struct nest_watch nest_empty(void)
{
	return (struct nest_watch){.regions = MAP_OF(struct region_visits)};
}

void nest_free(struct nest_watch *nest)
{
	map_free(&nest->regions);
}

void nest_thread(struct nest_watch *nest)
{
	nest->in_call_until = 0;
}

void nest_open(struct nest_watch *nest, const struct span *span)
{
	if (span->nested.region) {
		((struct region_visits *)map_get(&nest->regions, &span->event.name))->times++;
		nest->open_regions++;
	} else if (span->nested.holds) {
		nest->in_call_until = GREATER(nest->in_call_until, event_end(&span->event));
	}
}

bool nest_close(struct nest_watch *nest, const struct span *span)
{
	nest->is_uneven |= span->stray || span->inner > span->time;
	if (!span->nested.region)
		return false;
	nest->open_regions--;
	return --((struct region_visits *)map_get(&nest->regions, &span->event.name))->times;
}

bool nest_counts_sample(const struct nest_watch *nest, const struct event *sample)
{
	return sample->name && sample_is_outside(sample) &&
	       !sample_is_covered(sample, nest->open_regions || sample->time < nest->in_call_until);
}

static void add_once(struct buffer *routines, const struct word *routine)
{
	BUFFER_EACH (routines, const struct word *, known)
		if (*known == routine)
			return;
	*BUFFER_PUSH(routines, const struct word *) = routine;
}

void sample_routines(const struct event *sample, struct buffer *routines)
{
	const struct word *stack = attrs_word(sample, ATTR_STACK);
	add_once(routines, sample->name);
	for (const char *at = stack ? stack->text : ""; *(at += strspn(at, ";")); at += strcspn(at, ";"))
		if (!starts_with(at, ROUTINE_CUT))
			add_once(routines, word_intern(at, strcspn(at, ";")));
}
