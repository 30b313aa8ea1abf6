#include "monitor/record/nesting.h"

/* How many open regions lie inside the one that is left; -1 if that is not open. */
static int64_t regions_inside(const struct buffer *open, const struct event *leave)
{
	const struct event *enters = BUFFER_ITEMS(open, struct event);
	int64_t count = (int64_t)BUFFER_COUNT(open, struct event);
	for (int64_t inside = 0; inside < count; inside++)
		if (enters[count - 1 - inside].name == leave->name)
			return inside;
	return -1;
}

bool nesting_is_skipped(const struct buffer *open, const struct event *leave)
{
	return leave->kind == KIND_LEAVE && regions_inside(open, leave) > 0;
}

bool nesting_close(struct buffer *open, int64_t time, struct event *leave)
{
	if (!open->length)
		return false;
	open->length -= sizeof *leave;
	*leave = BUFFER_ITEMS(open, struct event)[BUFFER_COUNT(open, struct event)];
	leave->kind = KIND_LEAVE;
	leave->dur = time - leave->time;
	leave->time = time;
	return true;
}

bool nesting_follow(struct buffer *open, struct event *event)
{
	if (event->kind == KIND_ENTER)
		*BUFFER_PUSH(open, struct event) = *event;
	return event->kind != KIND_LEAVE ||
	       (regions_inside(open, event) == 0 && nesting_close(open, event->time, event));
}
