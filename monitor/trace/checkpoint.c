/* Making checkpoints. */
#include "monitor/trace/checkpoint.h"

#include <stdlib.h>

#include "monitor/trace/event/attrs.h"
#include "monitor/trace/format/columns.h"
#include "monitor/trace/writer_rows.h"

enum {
	ENTRIES_MAX = 8192,
	ENTRIES_AT_REST = 256, /* of a thread that the writer has put aside */
	/* So many of the thread's rows pay for one entry, and for a chunk's header and its place in the index. */
	ROWS_AN_ENTRY = 64,
	ROWS_A_CLOSED_ENTRY = 16,
	ROWS_A_HEADER = 2048,
	LABEL_BYTES_MAX = CHUNK_BYTES_MAX / 4,
	RECENT_POSTS = 128,
};

#define REQUEST_KINDS (KIND_BIT(KIND_POST) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_DONE))

struct count {
	struct sequence key;
	int64_t count, time; /* the time and the ordinal are those of its latest line */
	uint64_t ordinal;
};

struct checkpoint_row {
	int64_t key; /* the request */
	uint64_t ordinal;
	struct event event;
};

struct checkpoint checkpoint_new(void)
{
	return (struct checkpoint){.counts = MAP_OF(struct count), .posts = MAP_OF(struct checkpoint_row)};
}

struct checkpoint checkpoint_copy(const struct checkpoint *past)
{
	struct checkpoint copy = *past;
	copy.counts = map_copy(&past->counts);
	copy.posts = map_copy(&past->posts);
	copy.kept = buffer_copy(&past->kept);
	return copy;
}

void checkpoint_free(struct checkpoint *past)
{
	map_free(&past->counts);
	map_free(&past->posts);
	buffer_free(&past->kept);
}

static inline bool same_sequence(const struct sequence *a, const struct sequence *b)
{
	return a->name == b->name && a->kind == b->kind && a->peer == b->peer && a->tag == b->tag &&
	       a->comm == b->comm && a->window == b->window && a->variant == b->variant && a->number == b->number;
}

/* The event is the last of so many alike, and has the ordinal `past->rows`. */
static inline void count_lines(struct checkpoint *past, const struct event *event, int64_t lines)
{
	struct sequence sequence;
	int64_t more = sequence_of(event, &sequence) * lines;
	if (!more)
		return;
	uint64_t hash = sequence.name ? sequence.name->id : (uint64_t)sequence.peer * 7 + (uint64_t)sequence.tag;
	uint8_t *hint = &past->hints[(hash * 3 + sequence.kind) % COUNT(past->hints)];
	struct count *all = BUFFER_ITEMS(&past->counts.items, struct count);
	struct count *count = *hint < past->counts.count ? &all[*hint] : NULL;
	if (!count || !same_sequence(&count->key, &sequence)) {
		count = map_get(&past->counts, &sequence);
		*hint = (uint8_t)(count - BUFFER_ITEMS(&past->counts.items, struct count));
	}
	count->count = LESSER(count->count, TIME_MAX - more) + more;
	count->time = GREATER(count->time, event->time);
	count->ordinal = GREATER(count->ordinal, past->rows);
}

/* Whether the line is to be counted. An end is kept as it is if its post lies on another thread or before the latest
 * closing, or if it is no `recv` yet may have taken a message. A `done` with nothing but its request is no receive's.
 */
static inline bool follow_request(struct checkpoint *past, const struct event *event)
{
	int64_t request = event_request(event);
	if (request == NO_REQUEST)
		return true;
	if (event->kind == KIND_POST) {
		*(struct checkpoint_row *)map_get(&past->posts, &request) =
			(struct checkpoint_row){request, past->rows, *event};
		past->latest_send = NO_REQUEST;
		return false;
	}
	struct checkpoint_row *post = map_find(&past->posts, &request);
	bool received = event->kind == KIND_RECV;
	bool settled = post ? received || attrs_has(event, ATTR_CANCELLED)
			    : !received && (event_is_plain(event) || request == past->latest_send);
	if (post && !settled)
		*BUFFER_PUSH(&past->kept, struct checkpoint_row) = *post;
	if (post)
		map_remove(&past->posts, post);
	if (!settled)
		*BUFFER_PUSH(&past->kept, struct checkpoint_row) = (struct checkpoint_row){request, past->rows, *event};
	return settled && received;
}

void checkpoint_add(struct checkpoint *past, const struct event *event)
{
	if (past->given_up)
		return;
	past->rows++;
	int64_t sent = event->kind == KIND_SEND ? event_request(event) : NO_REQUEST;
	past->latest_send = sent == NO_REQUEST ? past->latest_send : sent;
	if (!event->attrs || !(REQUEST_KINDS & KIND_BIT(event->kind)) || follow_request(past, event))
		count_lines(past, event, 1);
}

/* The rows of one model. Those of a usual request, with no other attribute, are followed without being made events. */
struct model_count {
	enum { AS_SUM, AS_EVENT, AS_REQUEST } way;
	uint32_t kind, count, last;
};

/* Most posts are ended soon after, and so never reach the checkpoint's. */
struct row_counting {
	struct checkpoint *past;
	const struct event_rows *rows;
	uint64_t before;
	uint32_t posts[RECENT_POSTS]; /* by request: a row, plus one */
};

static struct model_count way_to_count(const struct event *model, const struct model_sum *sum)
{
	bool has_request = (REQUEST_KINDS | KIND_BIT(KIND_SEND)) & KIND_BIT(model->kind) && model->attrs &&
			   attrs_has(model, ATTR_REQ);
	if (!has_request && sequence_ignores_values(model))
		return (struct model_count){AS_SUM, model->kind, sum->count, sum->last};
	return (struct model_count){event_is_plain(model) ? AS_REQUEST : AS_EVENT, .kind = model->kind};
}

static void keep_post(struct row_counting *counting, uint32_t *slot)
{
	if (!*slot)
		return;
	struct event post = row_event(counting->rows, *slot - 1);
	*(struct checkpoint_row *)map_get(&counting->past->posts, post.values) =
		(struct checkpoint_row){post.values[0], counting->before + *slot, post};
	*slot = 0;
}

static __attribute__((noinline)) void add_as_event(struct row_counting *counting, size_t row)
{
	struct event event = row_event(counting->rows, row);
	keep_post(counting, &counting->posts[(uint64_t)event_request(&event) % RECENT_POSTS]);
	counting->past->rows = counting->before + row;
	checkpoint_add(counting->past, &event);
}

/* False if it takes more than that. */
static inline bool add_as_request(struct row_counting *counting, const struct event_rows *rows, size_t row,
				  struct model_count *model)
{
	struct checkpoint *past = counting->past;
	int64_t request = rows->values[row][0];
	uint32_t *slot = &counting->posts[(uint64_t)request % RECENT_POSTS];
	if (request == NO_REQUEST)
		return false;
	if (model->kind == KIND_SEND) {
		past->latest_send = request;
	} else if (model->kind == KIND_RECV) {
		if (!*slot || rows->values[*slot - 1][0] != request)
			return false;
		*slot = 0;
	} else if (*slot || (past->posts.count && map_find(&past->posts, &request))) {
		return false;
	} else if (model->kind == KIND_POST) {
		*slot = (uint32_t)row + 1;
		past->latest_send = NO_REQUEST;
	}
	model->count++;
	model->last = (uint32_t)row;
	return true;
}

static void follow_rows(struct row_counting *counting, struct model_count *models)
{
	const struct event_rows rows = *counting->rows;
	for (size_t row = 0; row < rows.count; row++) {
		struct model_count *model = &models[rows.model_of[row]];
		if (model->way != AS_SUM &&
		    UNLIKELY(model->way == AS_EVENT || !add_as_request(counting, &rows, row, model)))
			add_as_event(counting, row);
	}
	for (size_t i = 0; i < RECENT_POSTS; i++)
		keep_post(counting, &counting->posts[i]);
}

void checkpoint_add_rows(struct checkpoint *past, const struct event_rows *rows, const struct row_sums *sums)
{
	if (past->given_up)
		return;
	struct row_counting counting = {past, rows, .before = past->rows};
	struct model_count *models = must_alloc(malloc(rows->model_count * sizeof *models));
	bool all_sums = true;
	for (const struct model_sum *sum = sums->all; sum < sums->all + sums->count; sum++)
		all_sums &= (models[sum->model] = way_to_count(&rows->models[sum->model], sum)).way == AS_SUM;
	if (!all_sums)
		follow_rows(&counting, models);
	for (const struct model_sum *sum = sums->all; sum < sums->all + sums->count; sum++) {
		const struct model_count *model = &models[sum->model];
		past->rows = counting.before + model->last + 1;
		if (model->count)
			count_lines(past, (struct event[]){row_event(rows, model->last)}, model->count);
	}
	past->rows = counting.before + rows->count;
	free(models);
}

static int by_ordinal(const void *a, const void *b)
{
	return ORDER(((const struct checkpoint_row *)a)->ordinal, ((const struct checkpoint_row *)b)->ordinal);
}

static bool encode(const struct checkpoint *past, bool closes, struct buffer *frame, struct chunk *chunk)
{
	struct buffer rows = {0};
	BUFFER_EACH (&past->kept, struct checkpoint_row, row)
		*BUFFER_PUSH(&rows, struct checkpoint_row) = *row;
	MAP_EACH (&past->posts, struct checkpoint_row, row)
		*BUFFER_PUSH(&rows, struct checkpoint_row) = *row;
	MAP_EACH (&past->counts, struct count, count)
		*BUFFER_PUSH(&rows, struct checkpoint_row) = (struct checkpoint_row){
			0, count->ordinal, skip_line(&count->key, 0, count->time, count->count)};
	BUFFER_SORT(&rows, struct checkpoint_row, by_ordinal);
	struct encoder encoder;
	encoder_init(&encoder, chunk->node, chunk->thread);
	encoder.chunk.type = CHUNK_CHECKPOINT;
	encoder.chunk.ordinal = past->rows;
	encoder.chunk.depth = closes;
	BUFFER_EACH (&rows, struct checkpoint_row, row)
		encoder_add(&encoder, &row->event);
	bool sealed = encoder.label_bytes < LABEL_BYTES_MAX && encoder_seal(&encoder, frame, chunk);
	encoder_release(&encoder);
	buffer_free(&rows);
	return sealed;
}

/* A thread that gives up has no later checkpoints, and is counted from its last one. */
bool checkpoint_seal(struct checkpoint *past, bool shrink, struct buffer *frame, struct chunk *chunk)
{
	uint64_t entries = past->counts.count + past->posts.count + BUFFER_COUNT(&past->kept, struct checkpoint_row);
	bool closes = entries > (shrink ? ENTRIES_AT_REST : ENTRIES_MAX);
	if (!entries || (!closes && past->rows - past->written < ROWS_A_HEADER + entries * ROWS_AN_ENTRY))
		return false;
	bool pays = !closes || entries > ENTRIES_MAX || past->rows - past->closed >= entries * ROWS_A_CLOSED_ENTRY;
	past->given_up = !pays || !encode(past, closes, frame, chunk);
	past->written = past->rows;
	past->closed = closes ? past->rows : past->closed;
	if (closes || past->given_up)
		checkpoint_free(past);
	return !past->given_up;
}
