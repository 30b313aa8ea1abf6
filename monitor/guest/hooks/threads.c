/* Tells the sources of each thread that the program starts once it is being recorded. */
#include <pthread.h>

#include "monitor/guest/core/track.h"
#include "monitor/guest/hooks/hooks.h"

/* A longer row of threads starts from the first place again, since each place keeps a track with its file. */
enum { PLACES = 64 };

static int (*real_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
static PER_THREAD bool is_inner;

/* Of the latest thread that this one has started. */
static PER_THREAD struct {
	int place;
	int64_t boundary; /* of this thread's track, just after */
} latest = {.boundary = NONE};

static int64_t own_boundary(void)
{
	return this_track ? this_track->boundary : 0;
}

static void end_thread(void *unused)
{
	(void)unused;
	KEEP_ERRNO;
	AT_OWN_WORK;
	if (!probe_is_silent())
		TELL_SOURCES(thread_end);
}

static struct thread_birth begin_thread(struct thread_birth *given)
{
	KEEP_ERRNO;
	AT_OWN_WORK;
	struct thread_birth birth = *given;
	free(given);
	is_inner = birth.is_inner;
	this_role = birth.role;
	TELL_SOURCES(thread_start, &birth);
	return birth;
}

static void *run_thread(void *context)
{
	struct thread_birth birth = begin_thread(context);
	void *result;
	pthread_cleanup_push(end_thread, NULL);
	result = birth.role.function(birth.argument);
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
	latest.place = latest.boundary == own_boundary() ? (latest.place + 1) % PLACES : 0;
	*birth = (struct thread_birth){{function, latest.place},
				       argument,
				       site,
				       __atomic_add_fetch(&births, 1, __ATOMIC_RELAXED),
				       clock_ticks(),
				       is_inner || (this_track && this_track->depth)};
	TELL_SOURCES(thread_create, birth);
	return birth;
}

static void end_creation(struct thread_birth *failed)
{
	KEEP_ERRNO;
	free(failed);
	TELL_SOURCES(thread_created);
	latest.boundary = own_boundary();
}

static int on_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
	struct thread_birth *birth = birth_make(function, argument, CALLER());
	if (!birth)
		return real_create(thread, attributes, function, argument);
	int error = real_create(thread, attributes, run_thread, birth);
	end_creation(error ? birth : NULL);
	return error;
}

const struct hook_set thread_start_hooks = {
	HOOK_EXPORTS_LATE, libc_marks, &(const struct hook){"pthread_create", on_create, (void **)&real_create}, 1};
