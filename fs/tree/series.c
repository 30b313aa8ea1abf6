#include "fs/tree/series.h"

#include <stdlib.h>
#include <time.h>

#include "fs/tree/follow.h"
#include "monitor/record/live/recording.h"

enum { TRACES_MAX = 512, PATIENCE_NANOSECONDS = 50000000 };
static const int64_t AGE_MAX = SECOND;
static const int64_t IDLE_MAX = 3 * SECOND; /* it bridges the time from a look-up to its open */

struct issued_tree {
	struct name_space *space;
	size_t holders;
	int64_t used;
};

struct tree_series {
	char **paths;
	size_t count;
	struct live_recording **recordings; /* NULL for a trace that changes no more */
	struct follow **follows;
	bool began_live;
	struct log log;
	pthread_mutex_t refreshing;
	_Atomic int64_t refreshed;
	pthread_mutex_t lock;
	struct buffer trees; /* of struct issued_tree; the latest is last */
};

static struct issued_tree *tree_at(struct tree_series *series, size_t place)
{
	return &BUFFER_ITEMS(&series->trees, struct issued_tree)[place];
}

static size_t tree_count(const struct tree_series *series)
{
	return BUFFER_COUNT(&series->trees, struct issued_tree);
}

static struct name_space *take_idle(struct tree_series *series)
{
	struct name_space *idle = NULL;
	pthread_mutex_lock(&series->lock);
	for (size_t i = 0; !idle && i + 1 < tree_count(series); i++) {
		struct issued_tree *tree = tree_at(series, i);
		if (tree->holders || meter_now() - tree->used < IDLE_MAX)
			continue;
		idle = tree->space;
		memmove(tree, tree + 1, (tree_count(series) - i - 1) * sizeof *tree);
		series->trees.length -= sizeof *tree;
	}
	pthread_mutex_unlock(&series->lock);
	return idle;
}

static struct trace_origin *next_origin(struct tree_series *series, const struct name_space *before, size_t place)
{
	if (!series->recordings[place])
		return before ? origin_share(before->origins[place]) : origin_open(series->paths[place]);
	struct trace_origin *origin = origin_of(recording_snapshot(series->recordings[place]));
	if (origin)
		origin->is_last = recording_is_over(series->recordings[place]);
	return origin;
}

static int add_tree(struct tree_series *series, const struct name_space *before)
{
	struct trace_origin **origins = allocate(series->count, sizeof(struct trace_origin *));
	size_t opened = 0;
	while (opened < series->count && (origins[opened] = next_origin(series, before, opened)))
		opened++;
	struct name_space *space = namespace_make(series->paths, origins, opened);
	if (opened < series->count) {
		namespace_free(space);
		return -1;
	}
	space->series = series;
	space->number = before ? before->number + 1 : 0;
	for (size_t i = 0; i < series->count; i++) {
		if (series->recordings[i] && recording_is_over(series->recordings[i])) {
			recording_close(series->recordings[i]);
			series->recordings[i] = NULL;
		}
		space->has_successor |= series->recordings[i] != NULL;
	}
	pthread_mutex_lock(&series->lock);
	*BUFFER_PUSH(&series->trees, struct issued_tree) = (struct issued_tree){space, 0, meter_now()};
	pthread_mutex_unlock(&series->lock);
	series->refreshed = space->has_successor ? meter_now() : INT64_MAX;
	return 0;
}

struct tree_series *series_open(char *const *paths, size_t count)
{
	if (count > TRACES_MAX) {
		fault("a tree holds at most %d traces", TRACES_MAX);
		return NULL;
	}
	struct tree_series *series = allocate(1, sizeof *series);
	*series = (struct tree_series){allocate(count, sizeof(char *)),
				       count,
				       allocate(count, sizeof(struct live_recording *)),
				       allocate(count, sizeof(struct follow *)),
				       .refreshing = PTHREAD_MUTEX_INITIALIZER,
				       .lock = PTHREAD_MUTEX_INITIALIZER};
	log_init(&series->log);
	for (size_t i = 0; i < count; i++) {
		series->paths[i] = must_alloc(strdup(paths[i]));
		series->recordings[i] = recording_find(paths[i]);
		series->began_live |= series->recordings[i] != NULL;
		series->follows[i] = follow_new(series, (int)i);
	}
	if (add_tree(series, NULL) == 0)
		return series;
	series_close(series);
	return NULL;
}

void series_close(struct tree_series *series)
{
	BUFFER_EACH (&series->trees, struct issued_tree, tree)
		namespace_free(tree->space);
	for (size_t i = 0; i < series->count; i++) {
		recording_close(series->recordings[i]);
		follow_free(series->follows[i]);
		free(series->paths[i]);
	}
	log_free(&series->log);
	buffer_free(&series->trees);
	free(series->follows);
	free(series->recordings);
	free(series->paths);
	free(series);
}

static struct issued_tree *tree_numbered(struct tree_series *series, uint64_t number)
{
	BUFFER_EACH (&series->trees, struct issued_tree, tree)
		if (tree->space->number == number)
			return tree;
	return NULL;
}

static struct name_space *hold_and_unlock(struct tree_series *series, struct issued_tree *tree)
{
	struct name_space *space = tree ? tree->space : NULL;
	if (tree)
		tree->holders++;
	pthread_mutex_unlock(&series->lock);
	return space;
}

struct name_space *series_latest(struct tree_series *series)
{
	pthread_mutex_lock(&series->lock);
	return hold_and_unlock(series, tree_at(series, tree_count(series) - 1));
}

struct name_space *series_numbered(struct tree_series *series, uint64_t number)
{
	pthread_mutex_lock(&series->lock);
	return hold_and_unlock(series, tree_numbered(series, number));
}

void series_release(struct name_space *space)
{
	struct tree_series *series = space->series;
	pthread_mutex_lock(&series->lock);
	struct issued_tree *tree = tree_numbered(series, space->number);
	tree->holders--;
	tree->used = meter_now();
	pthread_mutex_unlock(&series->lock);
}

static bool is_old(const struct tree_series *series)
{
	return series->refreshed < meter_now() - AGE_MAX;
}

static int refresh(struct tree_series *series)
{
	struct name_space *before = series_latest(series);
	int result = add_tree(series, before);
	series_release(before);
	for (struct name_space *idle; (idle = take_idle(series));)
		namespace_free(idle);
	return result;
}

/* Those who come while one refreshes wait for its tree, or until their reader has gone. */
struct name_space *series_fresh(struct tree_series *series)
{
	int result = 0;
	while (result == 0 && is_old(series)) {
		if (pthread_mutex_trylock(&series->refreshing) == 0) {
			result = is_old(series) ? refresh(series) : 0;
			pthread_mutex_unlock(&series->refreshing);
			break;
		}
		nanosleep(&(struct timespec){.tv_nsec = PATIENCE_NANOSECONDS}, NULL);
		result = interrupted() ? -1 : 0;
	}
	return result < 0 ? NULL : series_latest(series);
}

struct log *series_log(struct tree_series *series)
{
	return &series->log;
}

struct follow *series_follow(struct tree_series *series, int trace)
{
	return series->follows[trace];
}

bool series_began_live(const struct tree_series *series)
{
	return series->began_live;
}

struct name_space *namespace_open(char *const *paths, size_t count)
{
	struct tree_series *series = series_open(paths, count);
	return series ? series_latest(series) : NULL;
}

void namespace_close(struct name_space *space)
{
	series_close(space->series);
}
