/* The log holds the lines to come, for all threads. Receives stand in the order of their posting: an open one is its
 * `post` line, and turns into a count of one when it ends. Counts are merged, but receives never across an open post.
 */
#include "monitor/guest/core/skipped.h"

#include <pthread.h>

#include "monitor/guest/core/notes.h"

enum { LINES_BETWEEN_MERGES = 256, LINES_MAX = 1 << 14 };

struct skipped_post {
	int64_t key; /* its request */
	size_t place;
};

struct merged {
	struct merged_key {
		uint64_t posts_before;
		int32_t peer, tag;
		uint32_t name, comm;
		struct pairs pairs;
	} key;
	size_t place;
};

static struct skip_log {
	pthread_mutex_t lock;
	struct buffer lines;
	struct map posts;
	size_t merged; /* lines after the latest merge */
} log_of_pause = {PTHREAD_MUTEX_INITIALIZER, .posts = MAP_OF(struct skipped_post)};

void skipped_forget(void)
{
	log_of_pause = (struct skip_log){PTHREAD_MUTEX_INITIALIZER, .posts = MAP_OF(struct skipped_post)};
}

static struct line count_of_one(const struct line *line, enum key kind, int64_t time)
{
	bool is_message = kind == KEY_SEND || kind == KEY_RECV;
	struct line skip = {0};
	line_start(&skip, KIND_SKIP, time, is_message ? LABEL_MESSAGES : line->name, 0);
	skip.peer = is_message || kind == KEY_DEF ? line->peer : NONE;
	skip.tag = is_message ? line->tag : LINE_NO_TAG;
	skip.comm = line->comm;
	pairs_add(&skip.pairs, kind, 1);
	pairs_add_sequence(&skip.pairs, &line->pairs);
	return skip;
}

static void append(struct skip_log *log, struct line line)
{
	struct skipped_post *post =
		line.kind == KIND_POST ? map_try(&log->posts, &(int64_t){line_request(&line)}) : NULL;
	struct line *room = buffer_extend(&log->lines, sizeof line);
	if (room)
		*room = line;
	else
		note_no_memory();
	if (post && room)
		post->place = BUFFER_COUNT(&log->lines, struct line) - 1;
	else if (post)
		map_remove(&log->posts, post);
}

/* Where a count like this one is, or else `place`, which it is about to get. */
static size_t place_of(struct map *merged, const struct line *line, uint64_t posts_before, size_t place)
{
	struct merged_key key = {line->pairs.keys[0] == KEY_RECV ? posts_before : 0,
				 line->peer,
				 line->tag,
				 line->name,
				 line->comm,
				 line->pairs};
	key.pairs.values[0] = 0;
	size_t known = merged->count;
	struct merged *like = map_try(merged, &key);
	if (like && merged->count > known)
		like->place = place;
	return like ? like->place : place;
}

static void merge(struct skip_log *log)
{
	struct map merged = MAP_OF(struct merged);
	struct line *lines = BUFFER_ITEMS(&log->lines, struct line);
	size_t kept = 0, posts = 0;
	BUFFER_EACH (&log->lines, struct line, line) {
		if (!line->name)
			continue;
		struct skipped_post *post =
			line->kind == KIND_POST ? map_find(&log->posts, &(int64_t){line_request(line)}) : NULL;
		if (post)
			post->place = kept;
		posts += line->kind == KIND_POST;
		size_t place = line->kind == KIND_POST ? kept : place_of(&merged, line, posts, kept);
		if (place == kept)
			lines[kept++] = *line;
		else
			lines[place].pairs.values[0] += line->pairs.values[0];
	}
	log->lines.length = (log->merged = kept) * sizeof *lines;
	map_free(&merged);
}

static void write_lines(struct skip_log *log, struct live_track *track)
{
	merge(log);
	BUFFER_EACH (&log->lines, struct line, line)
		*track_line(track, KIND_SKIP, 0, 0, 0) = *line;
	log->lines.length = log->merged = 0;
	map_free(&log->posts);
}

static void take_end(struct skip_log *log, struct live_track *track, const struct line *end)
{
	struct skipped_post *post = map_find(&log->posts, &(int64_t){line_request(end)});
	if (!post) {
		*track_line(track, KIND_DONE, 0, 0, 0) = line_of_unseen_end(end);
		return;
	}
	struct line *line = &BUFFER_ITEMS(&log->lines, struct line)[post->place];
	if (end->kind == KIND_RECV)
		*line = count_of_one(end, KEY_RECV, line->time);
	else if (end->pairs.keys[1] != KEY_FREED) /* that one may still take a message, and so stays a post */
		line->name = 0;
	map_remove(&log->posts, post);
}

static void take_line(struct skip_log *log, struct live_track *track, const struct line *line)
{
	static const enum key counted[KINDS] = {[KIND_SEND] = KEY_SEND,
						[KIND_RECV] = KEY_RECV,
						[KIND_COLL] = KEY_COLL,
						[KIND_CALL] = KEY_CALL,
						[KIND_DEF] = KEY_DEF};
	if (line->kind == KIND_POST)
		append(log, *line);
	else if (line_request(line) && (line->kind == KIND_RECV || line->kind == KIND_DONE))
		take_end(log, track, line);
	else if (counted[line->kind])
		append(log, count_of_one(line, counted[line->kind], line->time));
}

static void take_unkept(struct skip_log *log, struct live_track *track, size_t from)
{
	for (size_t at = from; at < track->unkept.length; at += sizeof(struct line))
		take_line(log, track, (const struct line *)(track->unkept.data + at));
	track->unkept.length = from;
}

/* A call on a communicator that has no other lines may be one that all members make together, such as a fence.
 * Another thread may have ended the pause while this one was in its call. */
void skipped_take(struct call *call)
{
	struct skip_log *log = &log_of_pause;
	struct live_track *track = call->track;
	bool has_lines = track->unkept.length > call->first_unkept;
	if (probe.mode & MODE_SUMMARY || !(has_lines || (call->line->comm && !call->fruitless)))
		return;
	KEEP_ERRNO;
	pthread_mutex_lock(&log->lock);
	if (has_lines)
		take_unkept(log, track, call->first_unkept);
	else
		take_line(log, track, call->line);
	if (BUFFER_COUNT(&log->lines, struct line) >= 2 * log->merged + LINES_BETWEEN_MERGES)
		merge(log);
	if (log->merged > LINES_MAX || !(probe.mode & MODE_PAUSED))
		write_lines(log, track);
	pthread_mutex_unlock(&log->lock);
}

void skipped_resume(struct live_track *track)
{
	KEEP_ERRNO;
	pthread_mutex_lock(&log_of_pause.lock);
	write_lines(&log_of_pause, track);
	__atomic_and_fetch(&probe.mode, ~MODE_PAUSED, __ATOMIC_RELAXED);
	pthread_mutex_unlock(&log_of_pause.lock);
}

/* A signal handler may have called exit while this thread had the lock. */
void skipped_end(void)
{
	if (!(probe.mode & MODE_PAUSED) || !this_track || pthread_mutex_trylock(&log_of_pause.lock) != 0)
		return;
	take_unkept(&log_of_pause, this_track, 0);
	write_lines(&log_of_pause, this_track);
	track_publish(this_track);
	pthread_mutex_unlock(&log_of_pause.lock);
}
