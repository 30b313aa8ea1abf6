/* Most MPIs move a large message, or a nonblocking collective, only while its nodes are inside some call. So a node
 * that has begun one and then computes holds its partners up until its next call. For each such request this keeps a
 * blank at the call that ends the node's longest absence. It is used if a partner was indeed let go just then. */
#include "filters/replay/graph/builder.h"

enum { WATCHED_MAX = 64 }; /* requests of one node */

struct watched {
	int64_t request;
	int64_t absence;
	struct end resumed;
};

void absence_watch(struct node_reading *reading, const struct event *event)
{
	if (!event->attrs || BUFFER_COUNT(&reading->watched, struct watched) == WATCHED_MAX)
		return;
	int64_t request = request_in(event);
	if (request != NONE)
		*BUFFER_PUSH(&reading->watched, struct watched) = (struct watched){request, .absence = ABSENCE_MIN - 1};
}

void absence_end(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	int64_t absence = call->entry - reading->latest_exit;
	for (const struct open_call *other = reading->calls; absence >= ABSENCE_MIN && other < call; other++)
		absence = call_is_of_threads(other->type) ? absence : 0;
	reading->away += GREATER(absence, 0);
	bool catches_up = call->type.class == CALL_RECV && !call->type.nonblocking && reading->away >= ABSENCE_MIN;
	if (builder->notes_returns && (absence >= ABSENCE_MIN || catches_up)) {
		returns_note(builder, reading, absence < ABSENCE_MIN);
		reading->away = 0;
	}
	if (absence < ABSENCE_MIN)
		return;
	BUFFER_EACH (&reading->watched, struct watched, watched)
		if (absence > watched->absence) {
			end_fill(builder, &watched->resumed, NULL);
			*watched = (struct watched){watched->request, absence, source_here(reading)};
		}
}

struct end absence_take(struct node_reading *reading, const struct event *event)
{
	int64_t request = request_in(event);
	BUFFER_EACH (&reading->watched, struct watched, watched)
		if (watched->request == request) {
			struct end resumed = watched->resumed;
			reading->watched.length -= sizeof *watched;
			*watched = *(struct watched *)(void *)(reading->watched.data + reading->watched.length);
			return resumed;
		}
	return (struct end){0};
}
