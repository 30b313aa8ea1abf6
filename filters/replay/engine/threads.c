#include "filters/replay/engine/threads.h"

#include <assert.h>
#include <stdatomic.h>
#include <string.h>

enum { VALUES_MAX = 512 };

/* A rank that leaves one call may begin the next before the others wake, so there are two of all that a call fills. */
struct thread_group {
	pthread_mutex_t lock;
	pthread_cond_t moved_on;
	int (*work)(const struct group *, void *);
	void *context;
	int size, arrived;
	unsigned calls; /* that all have made */
	struct buffer mail[2][GROUP_THREADS_MAX];
	int64_t values[2][VALUES_MAX];
	atomic_bool broken;
	const struct word *cause;
	enum fault_code code;
};

struct thread_rank {
	struct group group;
	struct thread_group *all;
	pthread_t thread;
};

static struct thread_group *lock_group(const struct group *group)
{
	struct thread_group *all = ((const struct thread_rank *)group)->all;
	pthread_mutex_lock(&all->lock);
	return all;
}

static void break_up(struct thread_group *all)
{
	if (all->broken)
		return;
	all->cause = word_of(fault_text());
	all->code = fault_code();
	all->broken = true;
	pthread_cond_broadcast(&all->moved_on);
}

/* Waits for all ranks, with the lock held. False if the group is broken. */
static bool meet(struct thread_group *all)
{
	unsigned call = all->calls;
	if (!all->broken && ++all->arrived == all->size) {
		all->arrived = 0;
		all->calls++;
		pthread_cond_broadcast(&all->moved_on);
	}
	while (all->calls == call && !all->broken) {
		struct timespec until = interrupt_next_look();
		if (pthread_cond_timedwait(&all->moved_on, &all->lock, &until) != 0 && interrupted())
			break_up(all);
	}
	return !all->broken;
}

static void swap(const struct group *group, struct buffer *outboxes, struct buffer *inbox)
{
	struct thread_group *all = lock_group(group);
	struct buffer *mail = all->mail[all->calls % 2];
	for (int rank = 0; rank < group->size; rank++) {
		buffer_add(&mail[rank], outboxes[rank].data, all->broken ? 0 : outboxes[rank].length);
		must_alloc(mail[rank].failed ? NULL : mail);
		outboxes[rank].length = 0;
	}
	struct buffer emptied = {inbox->data, .capacity = inbox->capacity};
	inbox->length = 0;
	if (meet(all)) {
		*inbox = mail[group->rank];
		mail[group->rank] = emptied;
	}
	pthread_mutex_unlock(&all->lock);
}

static void reduce(const struct group *group, int64_t *values, int count, bool adds)
{
	assert(count <= VALUES_MAX);
	struct thread_group *all = lock_group(group);
	int64_t *joint = all->values[all->calls % 2];
	for (int i = 0; i < count && !all->broken; i++)
		joint[i] = !all->arrived ? values[i]
			   : adds	 ? capped_sum(joint[i], values[i])
					 : LESSER(joint[i], values[i]);
	if (meet(all))
		memcpy(values, joint, (size_t)count * sizeof *values);
	pthread_mutex_unlock(&all->lock);
}

static void least(const struct group *group, int64_t *values, int count)
{
	reduce(group, values, count, false);
}

static void sum(const struct group *group, int64_t *values, int count)
{
	reduce(group, values, count, true);
}

static bool is_broken(const struct group *group)
{
	return ((const struct thread_rank *)group)->all->broken;
}

static bool must_stop(void *group)
{
	return is_broken(group);
}

/* The lock is held until all threads have been started, and the size is known. */
static void take_part(struct thread_rank *rank)
{
	struct thread_group *all = lock_group(&rank->group);
	rank->group.size = all->size;
	pthread_mutex_unlock(&all->lock);
	if (all->work(&rank->group, all->context) == 0)
		return;
	break_up(lock_group(&rank->group));
	pthread_mutex_unlock(&all->lock);
}

static void *help(void *rank)
{
	interrupt_watch(must_stop, rank);
	take_part(rank);
	return NULL;
}

int group_on_threads(size_t size, int (*work)(const struct group *, void *), void *context)
{
	struct thread_group all = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, work, context, .size = 1};
	struct thread_rank ranks[GROUP_THREADS_MAX];
	for (int i = 0; i < GROUP_THREADS_MAX; i++)
		ranks[i] = (struct thread_rank){{i, .swap = swap, .least = least, .sum = sum, .is_broken = is_broken},
						.all = &all};
	pthread_mutex_lock(&all.lock);
	while ((size_t)all.size < LESSER(size, GROUP_THREADS_MAX) &&
	       pthread_create(&ranks[all.size].thread, NULL, help, &ranks[all.size]) == 0)
		all.size++;
	pthread_mutex_unlock(&all.lock);
	take_part(ranks);
	for (int i = 1; i < all.size; i++)
		pthread_join(ranks[i].thread, NULL);
	for (int i = 0; i < all.size; i++) {
		buffer_free(&all.mail[0][i]);
		buffer_free(&all.mail[1][i]);
	}
	return all.broken ? fault_as(all.code, "%s", word_text(all.cause)) : 0;
}
