#include "filters/memo.h"

#include <time.h>

enum { NANOSECONDS_BETWEEN_LOOKS = 50000000 };

static struct keepsake *keepsake_for(struct trace *trace, const struct memo *memo)
{
	BUFFER_EACH (&trace->keepsakes, struct keepsake, kept)
		if (kept->key == memo)
			return kept;
	struct keepsake *kept = BUFFER_PUSH(&trace->keepsakes, struct keepsake);
	*kept = (struct keepsake){.key = memo, .release = memo->release};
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
	pthread_mutex_lock(&trace->keepsake_lock);
	struct keepsake *kept = keepsake_for(trace, memo);
	kept->value = value;
	kept->making = false;
	pthread_cond_broadcast(&trace->keepsake_made);
	pthread_mutex_unlock(&trace->keepsake_lock);
	return value;
}

void *memo_get(struct trace *trace, const struct memo *memo)
{
	do {
		pthread_mutex_lock(&trace->keepsake_lock);
		if (keepsake_for(trace, memo)->making)
			wait_briefly(&trace->keepsake_made, &trace->keepsake_lock);
		struct keepsake *kept = keepsake_for(trace, memo), found = *kept;
		kept->making = !kept->value;
		pthread_mutex_unlock(&trace->keepsake_lock);
		if (!found.making)
			return found.value ? found.value : make(trace, memo);
	} while (!interrupted());
	return NULL;
}
