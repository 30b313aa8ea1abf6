/* Tells the sources of each thread that the program starts once it is being recorded. */
#include <pthread.h>

#include "monitor/guest/core/track.h"
#include "monitor/guest/hooks/hooks.h"

static int (*real_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
static PER_THREAD bool is_inner;

static void end_thread(void *unused)
{
	(void)unused;
	KEEP_ERRNO;
	if (!probe_is_silent())
		TELL_SOURCES(thread_end);
}

static struct thread_birth begin_thread(struct thread_birth *given)
{
	KEEP_ERRNO;
	struct thread_birth birth = *given;
	free(given);
	is_inner = birth.is_inner;
	TELL_SOURCES(thread_start, &birth);
	return birth;
}

static void *run_thread(void *context)
{
	struct thread_birth birth = begin_thread(context);
	void *result;
	pthread_cleanup_push(end_thread, NULL);
	result = birth.function(birth.argument);
	pthread_cleanup_pop(true);
	return result;
}

static struct thread_birth *birth_make(void *(*function)(void *), void *argument, uintptr_t site)
{
	static uintptr_t births;
	KEEP_ERRNO;
	struct thread_birth *birth = probe_is_silent() ? NULL : malloc(sizeof *birth);
	if (!birth)
		return NULL;
	*birth = (struct thread_birth){function, argument, site, __atomic_add_fetch(&births, 1, __ATOMIC_RELAXED),
				       is_inner || (this_track && this_track->depth)};
	TELL_SOURCES(thread_create, birth);
	return birth;
}

static int on_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
	struct thread_birth *birth = birth_make(function, argument, CALLER());
	if (!birth)
		return real_create(thread, attributes, function, argument);
	int error = real_create(thread, attributes, run_thread, birth);
	if (error)
		free(birth);
	return error;
}

const struct hook_set thread_start_hooks = {
	HOOK_EXPORTS_LATE, libc_marks, &(const struct hook){"pthread_create", on_create, (void **)&real_create}, 1};
