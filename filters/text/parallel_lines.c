#include "filters/text/parallel_lines.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "filters/text/formatter.h"
#include "monitor/base/heap.h"
#include "monitor/trace/event/overflow.h"

enum {
	WORKERS_MAX = 8,
	OPEN_MAX = 4, /* a mount may have any number of readers */
	BLOCK_BYTES = 256 << 10,
	BLOCKS = 16, /* they hold a whole chunk, or the workers of a single track would take turns */
};

/* Chunks lie in the order of their tracks, so these two order all lines of different workers. */
struct line_key {
	int64_t time;
	uint32_t chunk;
	uint32_t end; /* of the line, in its block */
};

struct line_block {
	struct buffer text, keys;
	bool is_last;
	bool ends_all; /* lines of other workers that follow its own must not be given */
};

struct worker {
	struct parallel_lines *lines;
	pthread_t thread;
	pthread_cond_t has_room;
	struct line_block blocks[BLOCKS];
	uint64_t made, taken; /* blocks, under the lock */

	/* The caller's place in the oldest block. */
	const struct line_key *key, *keys_end;
	const char *text;
	uint32_t offset;
};

struct parallel_lines {
	struct parallel_request request;
	pthread_mutex_t lock;
	pthread_cond_t has_block;
	atomic_bool is_closing;
	bool has_begun;
	size_t started;
	struct buffer waiting; /* a heap of the workers that have more */
	struct worker workers[WORKERS_MAX];
};

static atomic_int open_count;

static bool is_closing(void *lines)
{
	return ((struct parallel_lines *)lines)->is_closing;
}

/* It works on a copy, since the caller's thread reads the memory around the block. */
static struct line_block fill_block(struct line_block block, const struct parallel_request *request, struct scan *scan,
				    struct formatter *formatter)
{
	const struct chunk *chunks = BUFFER_ITEMS(&request->trace->chunks, struct chunk);
	bool ends_at_damage = request->ends_at_damage;
	block.text.length = block.keys.length = 0;
	while (block.text.length < BLOCK_BYTES) {
		const struct event *event = scan_next(scan);
		block.ends_all = ends_at_damage && scan_lost_text(scan);
		if ((block.is_last = !event || block.ends_all))
			break;
		formatter_put(formatter, &block.text, event);
		struct line_key *key = must_alloc(buffer_room(&block.keys, sizeof *key));
		*key = (struct line_key){event->time, (uint32_t)(scan_chunk(scan) - chunks),
					 (uint32_t)block.text.length};
		block.keys.length += sizeof *key;
	}
	must_alloc(buffer_room(&block.text, 0)); /* so that even an empty block has an address */
	return block;
}

/* Counts `made` more blocks, and gives the next one to fill, once there is one. NULL if the caller has gone. */
static struct line_block *hand_over(struct worker *worker, unsigned made)
{
	struct parallel_lines *lines = worker->lines;
	pthread_mutex_lock(&lines->lock);
	bool was_last = made && worker->blocks[worker->made % BLOCKS].is_last;
	worker->made += made;
	pthread_cond_signal(&lines->has_block);
	while (!was_last && worker->made - worker->taken == BLOCKS && !lines->is_closing)
		pthread_cond_wait(&worker->has_room, &lines->lock);
	pthread_mutex_unlock(&lines->lock);
	return was_last || lines->is_closing ? NULL : &worker->blocks[worker->made % BLOCKS];
}

static void *work(void *context)
{
	struct worker *worker = context;
	const struct parallel_request *request = &worker->lines->request;
	size_t share = (size_t)(worker - worker->lines->workers);
	interrupt_watch(is_closing, worker->lines);
	struct scan *scan = scan_share(request->trace, (struct selection){.node = request->node}, request->position,
				       share, request->workers);
	struct formatter *formatter = formatter_new();
	for (struct line_block *block = hand_over(worker, 0); block; block = hand_over(worker, 1))
		*block = fill_block(*block, request, scan, formatter);
	free(formatter);
	scan_close(scan);
	return NULL;
}

static bool start_workers(struct parallel_lines *lines)
{
	for (; lines->started < lines->request.workers; lines->started++) {
		struct worker *worker = &lines->workers[lines->started];
		*worker = (struct worker){lines, .has_room = PTHREAD_COND_INITIALIZER};
		if (pthread_create(&worker->thread, NULL, work, worker) != 0)
			return false;
	}
	return true;
}

struct parallel_lines *parallel_lines_open(struct parallel_request request)
{
	if (request.workers < 2)
		return NULL;
	struct parallel_lines *lines = allocate(1, sizeof *lines);
	request.workers = LESSER(request.workers, (size_t)WORKERS_MAX);
	*lines = (struct parallel_lines){request, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .started = 0};
	if (++open_count <= OPEN_MAX && start_workers(lines))
		return lines;
	parallel_lines_close(lines);
	return NULL;
}

/* Gives the oldest block back, if the caller is in one, and enters the next. */
static void take_block(struct worker *worker)
{
	struct parallel_lines *lines = worker->lines;
	pthread_mutex_lock(&lines->lock);
	worker->taken += worker->text != NULL;
	pthread_cond_signal(&worker->has_room);
	while (worker->made == worker->taken)
		pthread_cond_wait(&lines->has_block, &lines->lock);
	pthread_mutex_unlock(&lines->lock);
	const struct line_block *block = &worker->blocks[worker->taken % BLOCKS];
	worker->key = worker->keys_end = BUFFER_ITEMS(&block->keys, struct line_key);
	if (block->keys.length)
		worker->keys_end += BUFFER_COUNT(&block->keys, struct line_key);
	worker->text = block->text.data;
	worker->offset = 0;
}

/* Whether the worker has another line. */
static bool find_line(struct worker *worker)
{
	while (worker->key == worker->keys_end) {
		const struct line_block *block = &worker->blocks[worker->taken % BLOCKS];
		if (worker->text && block->is_last)
			return false;
		take_block(worker);
	}
	return true;
}

static bool has_ended_all(const struct worker *worker)
{
	return worker->blocks[worker->taken % BLOCKS].ends_all;
}

static struct heap_item item_of(const struct line_key *key, size_t worker)
{
	return (struct heap_item){key->time, (uint64_t)key->chunk * WORKERS_MAX + worker};
}

static void begin(struct parallel_lines *lines)
{
	lines->has_begun = true;
	for (size_t i = 0; i < lines->started; i++)
		if (find_line(&lines->workers[i])) {
			heap_push(&lines->waiting, item_of(lines->workers[i].key, i));
		} else if (has_ended_all(&lines->workers[i])) {
			lines->waiting.length = 0;
			return;
		}
}

/* Copies those lines of the worker's block that come before `bound`. */
static void copy_run(struct worker *worker, struct heap_item bound, struct buffer *text)
{
	const struct line_key *key = worker->key + 1;
	while (key < worker->keys_end && heap_before(item_of(key, 0), bound))
		key++;
	size_t length = key[-1].end - worker->offset;
	memcpy(must_alloc(buffer_room(text, length)), worker->text + worker->offset, length);
	text->length += length;
	worker->offset = key[-1].end;
	worker->key = key;
}

int parallel_lines_read(struct parallel_lines *lines, struct buffer *text, size_t length)
{
	struct buffer *waiting = &lines->waiting;
	if (interrupted())
		return -1;
	if (!lines->has_begun)
		begin(lines);
	while (text->length < length && waiting->length) {
		size_t first = heap_first(waiting).rank % WORKERS_MAX;
		struct worker *worker = &lines->workers[first];
		copy_run(worker, heap_second(waiting), text);
		if (find_line(worker))
			heap_replace_first(waiting, item_of(worker->key, first));
		else if (has_ended_all(worker))
			waiting->length = 0;
		else
			heap_pop(waiting);
	}
	return overflow_status() < 0 ? -1 : text->length >= length;
}

void parallel_lines_close(struct parallel_lines *lines)
{
	if (!lines)
		return;
	pthread_mutex_lock(&lines->lock);
	lines->is_closing = true;
	for (size_t i = 0; i < lines->started; i++)
		pthread_cond_signal(&lines->workers[i].has_room);
	pthread_mutex_unlock(&lines->lock);
	for (struct worker *worker = lines->workers; worker < lines->workers + lines->started; worker++) {
		pthread_join(worker->thread, NULL);
		for (struct line_block *block = worker->blocks; block < worker->blocks + BLOCKS; block++) {
			buffer_free(&block->text);
			buffer_free(&block->keys);
		}
	}
	buffer_free(&lines->waiting);
	free(lines);
	open_count--;
}
