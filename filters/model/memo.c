#include "filters/model/memo.h"

#include <time.h>

enum { NANOSECONDS_BETWEEN_LOOKS = 50000000 };

static struct memo_slot *memo_slot_for(struct trace *trace, const struct memo *memo)
{
	BUFFER_EACH (&trace->memo_slots, struct memo_slot, kept)
		if (kept->key == memo)
			return kept;
	struct memo_slot *kept = BUFFER_PUSH(&trace->memo_slots, struct memo_slot);
	*kept = (struct memo_slot){.key = memo, .release = memo->release};
	return kept;
}

void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += NANOSECONDS_BETWEEN_LOOKS;
	until.tv_sec += until.tv_nsec / SECOND;
	until.tv_nsec %= SECOND;
	pthread_cond_timedwait(condition, lock, &until);
}

static void *make(struct trace *trace, const struct memo *memo)
{
	void *value = memo->make(trace);
	pthread_mutex_lock(&trace->memo_slot_lock);
	struct memo_slot *kept = memo_slot_for(trace, memo);
	kept->value = value;
	kept->making = false;
	pthread_cond_broadcast(&trace->memo_slot_made);
	pthread_mutex_unlock(&trace->memo_slot_lock);
	return value;
}

void *memo_get(struct trace *trace, const struct memo *memo)
{
	do {
		pthread_mutex_lock(&trace->memo_slot_lock);
		if (memo_slot_for(trace, memo)->making)
			wait_briefly(&trace->memo_slot_made, &trace->memo_slot_lock);
		struct memo_slot *kept = memo_slot_for(trace, memo), found = *kept;
		kept->making = !kept->value;
		pthread_mutex_unlock(&trace->memo_slot_lock);
		if (!found.making)
			return found.value ? found.value : make(trace, memo);
	} while (!interrupted());
	return NULL;
}
