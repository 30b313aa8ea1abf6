#include "monitor/record/launch/serving.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "monitor/part/clock.h"
#include "monitor/part/copies.h"

static struct copier copier;
static pthread_mutex_t copying = PTHREAD_MUTEX_INITIALIZER;

static void *serve(void *folder)
{
	while (!copier.stops) {
		int64_t pause = copier_pause(&copier);
		nanosleep(&(struct timespec){pause / SECOND, pause % SECOND}, NULL);
		pthread_mutex_lock(&copying);
		if (!copier.stops && copier_is_asked(&copier))
			copier_answer(&copier, folder);
		pthread_mutex_unlock(&copying);
	}
	return NULL;
}

/* Signals are for the main thread. */
void serving_start(const struct folders *folders)
{
	copier.drop = folders->drop;
	copier.clock = clock_start();
	copier.is_home = true;
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	pthread_t thread;
	if (copier_enrol(&copier, folders->local) && pthread_create(&thread, NULL, serve, folders->local) == 0)
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void serving_stop(void)
{
	copier.stops = true;
	pthread_mutex_lock(&copying);
	pthread_mutex_unlock(&copying);
}
