#include "fs/mount/demand.h"

#include <string.h>

#include "filters/text/meter.h"
#include "monitor/trace/event/event.h"

static const int64_t GRACE = 2 * SECOND;

void demand_add(struct demand *demand, struct path_request *request, const char *path)
{
	pthread_mutex_lock(&demand->lock);
	*request = (struct path_request){path, .has_reader = true};
	LIST_INSERT_HEAD(&demand->requests, request, all);
	pthread_mutex_unlock(&demand->lock);
}

void demand_remove(struct demand *demand, struct path_request *request)
{
	pthread_mutex_lock(&demand->lock);
	LIST_REMOVE(request, all);
	pthread_mutex_unlock(&demand->lock);
}

bool demand_lasts(struct demand *demand, struct path_request *request)
{
	int64_t now = meter_now();
	struct path_request *oldest = request;
	bool asked = false;
	pthread_mutex_lock(&demand->lock);
	for (struct path_request *other = LIST_FIRST(&demand->requests); other; other = LIST_NEXT(other, all))
		if (strcmp(other->path, request->path) == 0) {
			asked |= other->has_reader;
			oldest = other;
		}
	request->has_reader = false;
	if (asked)
		oldest->wanted_until = now + GRACE;
	bool lasts = oldest == request && now < request->wanted_until;
	pthread_mutex_unlock(&demand->lock);
	return lasts;
}
