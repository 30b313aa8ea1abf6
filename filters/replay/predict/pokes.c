#include "filters/replay/predict/pokes.h"

static void put_off(struct poking *poking, const struct record *point, struct new_stretch call, struct tape_head *tape)
{
	int64_t later = GREATER(call.until - *call.since - (point->time - point->since), 0);
	poking->ahead = capped_sum(poking->ahead, later);
	*call.since += later;
	if (tape)
		tape_latest(tape)->time += later;
}

/* Any other call may need the message, so no work from after it can have been done before. */
static bool belongs_to_poking(const struct poking *poking, struct call_type type)
{
	return call_is_test(type) || type.class == CALL_OTHER || call_is_aside(type) ||
	       (type.class == CALL_RECV && poking->has_probed);
}

int64_t poking_step(struct poking *poking, const struct graph *graph, const struct step *step,
		    struct new_stretch stretch, struct tape_head *tape)
{
	const struct record *point = step->point;
	if (!(point->flags & POINT_IN_CALL)) {
		int64_t done = step_has_target(step) ? 0 : LESSER(poking->ahead, stretch.until - *stretch.since);
		poking->ahead -= done;
		return stretch.until - done;
	}
	struct call_type type = point_activity(graph, point)->type;
	if (!belongs_to_poking(poking, type))
		poking->ahead = 0;
	else if (point->flags & POINT_POKES && step_has_target(step))
		put_off(poking, point, stretch, tape);
	if (call_is_test(type) || type.class == CALL_RECV)
		poking->has_probed = type.class == CALL_PROBE && step_has_target(step);
	return stretch.until;
}
