/* A source of events, such as MPI or the regions. All but its name is optional. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct live_track;

/* What a thread is started for. */
struct thread_role {
	void *(*function)(void *);
	int place; /* among the threads that its parent starts in a row, with no call between them */
};

struct thread_birth {
	struct thread_role role;
	void *argument;
	uintptr_t site;	  /* of pthread_create */
	uintptr_t number; /* from 1 */
	int64_t ticks;
	bool is_inner; /* it was started inside a call, as MPI's own are, or by such a thread */
};

struct source {
	const char *name; /* if `record --without` lists it, the source has no hooks and is told nothing */
	const struct hook_set *const *hooks;	  /* ends with NULL; see ../hooks/hooks.h */
	void (*start)(void);			  /* the part has begun. It must not ask for a track. */
	void (*track_start)(struct live_track *); /* on each of the track's threads, before its first line */
	void (*boundary)(struct live_track *);	  /* only with MODE_COUNTERS: see track_at_boundary */
	void (*track_end)(struct live_track *);	  /* at the thread's exit, while lines can still be added */
	void (*track_close)(struct live_track *); /* after that, unless the track is passed on; see vacancy.h */
	/* On the parent, around each pthread_create since the first track. */
	void (*thread_create)(const struct thread_birth *), (*thread_created)(void);
	/* On the new thread, around its function. It may get no track. */
	void (*thread_start)(const struct thread_birth *), (*thread_end)(void);
	void (*loaded)(void);		 /* a library has been, and has not run yet */
	void (*usage)(const char *when); /* see note_usage */
	void (*forked)(void);		 /* in the child, which is silent, and may start again */
	void (*end)(void);		 /* before the last notes; twice if the part is sent away */
};

/* In ../sources.c, and for static programs in ../mpi/static/static.c. Ends with NULL. */
extern const struct source *const all_sources[];

/* Whether `record --without` lists the name, which need not be a source's. It reads the environment: keep the answer.
 */
bool recording_without(const char *name);

/* Those that are not left out, once the part has begun. Ends with NULL. */
extern const struct source *active_sources[];

#define TELL_SOURCES(function, ...) \
	for (const struct source *const *each = active_sources; *each; each++) \
	(*each)->function ? (*each)->function(__VA_ARGS__) : (void)0
