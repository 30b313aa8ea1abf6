#include "monitor/trace/relay.h"

#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "monitor/base/fetch.h"

enum { LOADS = 6, LOAD_BYTES = 96 << 10 };

/* A load is a series of these, each followed by its arrays. */
struct relayed {
	size_t model_count, count; /* no rows: the models are single events */
	size_t valued;		   /* the count, or 0 if no row has values */
};

struct relay_thread {
	struct writer *writer;
	pthread_t id;
	sem_t full, empty;
	struct buffer loads[LOADS]; /* a ring. One without bytes ends the thread. */
	int64_t reach;
	const struct word *_Atomic failure;
	enum fault_code failure_code;

	/* The caller's alone. */
	_Alignas(CACHE_LINE) struct buffer load;
	size_t sent;
	size_t singles; /* the end of the head that the next single event can join, or 0 */
};

static void put(struct buffer *load, const void *bytes, size_t length)
{
	memcpy(must_alloc(buffer_room(load, padded(length))), bytes, length);
	load->length += padded(length);
}

static void *take(char **at, size_t length)
{
	*at += padded(length);
	return *at - padded(length);
}

static int write_relayed(struct relay_thread *thread, char **at)
{
	const struct relayed *head = take(at, sizeof *head);
	struct event_rows rows = {.model_count = head->model_count, .count = head->count};
	rows.times = take(at, rows.count * sizeof *rows.times);
	rows.durs = take(at, rows.count * sizeof *rows.durs);
	rows.models = take(at, rows.model_count * sizeof *rows.models);
	rows.model_of = take(at, rows.count * sizeof *rows.model_of);
	rows.values = head->valued ? take(at, head->valued * sizeof *rows.values) : NULL;
	if (rows.count)
		return writer_add_rows(thread->writer, rows, &thread->reach);
	for (size_t i = 0; i < rows.model_count; i++)
		if (writer_add(thread->writer, &rows.models[i]) < 0)
			return -1;
	return 0;
}

static void await(sem_t *turn)
{
	while (sem_wait(turn) < 0)
		continue;
}

static void *write_loads(void *context)
{
	struct relay_thread *thread = context;
	for (size_t next = 0;; next++) {
		await(&thread->full);
		const struct buffer *load = &thread->loads[next % LOADS];
		if (!load->length)
			return NULL;
		for (char *at = load->data, *end = at + load->length; at < end && !thread->failure;)
			if (write_relayed(thread, &at) < 0) {
				thread->failure_code = fault_code();
				thread->failure = word_of(fault_text());
			}
		sem_post(&thread->empty);
	}
}

static int status_of(const struct relay_thread *thread)
{
	return thread->failure ? fault_as(thread->failure_code, "%s", thread->failure->text) : 0;
}

static int send_load(struct relay_thread *thread)
{
	await(&thread->empty);
	struct buffer *place = &thread->loads[thread->sent++ % LOADS], spent = *place;
	*place = thread->load;
	sem_post(&thread->full);
	thread->load = spent;
	thread->load.length = thread->singles = 0;
	return status_of(thread);
}

static void free_thread(struct relay *relay)
{
	struct relay_thread *thread = relay->thread;
	for (size_t i = 0; i < LOADS; i++)
		buffer_free(&thread->loads[i]);
	buffer_free(&thread->load);
	sem_destroy(&thread->full);
	sem_destroy(&thread->empty);
	free(thread);
	relay->thread = NULL;
}

bool relay_start(struct relay *relay)
{
	struct relay_thread *thread = relay->thread = must_alloc(aligned_alloc(CACHE_LINE, sizeof *thread));
	*thread = (struct relay_thread){.writer = relay->writer};
	sem_init(&thread->full, 0, 0);
	sem_init(&thread->empty, 0, LOADS);
	if (pthread_create(&thread->id, NULL, write_loads, thread) != 0)
		free_thread(relay);
	return relay->thread;
}

int relay_add(struct relay *relay, const struct event *event)
{
	struct relay_thread *thread = relay->thread;
	if (!thread)
		return writer_add(relay->writer, event);
	if (!thread->singles) {
		put(&thread->load, &(struct relayed){0}, sizeof(struct relayed));
		thread->singles = thread->load.length;
	}
	((struct relayed *)(void *)(thread->load.data + thread->singles))[-1].model_count++;
	put(&thread->load, event, sizeof *event);
	return thread->load.length < LOAD_BYTES ? 0 : send_load(thread);
}

static int add_singly(struct relay *relay, const struct event_rows *rows, int64_t *reach)
{
	for (size_t row = 0; row < rows->count; row++) {
		struct event event = row_event(rows, row);
		*reach = GREATER(*reach, event_end(&event));
		if (relay_add(relay, &event) < 0)
			return -1;
	}
	return 0;
}

/* Whether the rows go into the load as they are. A few are not worth a copy of all the models. */
static bool loads_rows(const struct relay *relay, size_t count, size_t model_count)
{
	return relay->thread && count >= model_count;
}

int64_t *relay_times(struct relay *relay, size_t count, size_t model_count)
{
	struct buffer *room = loads_rows(relay, count, model_count) ? &relay->thread->load : &relay->times;
	char *head = must_alloc(buffer_room(room, sizeof(struct relayed) + 2 * count * sizeof(int64_t)));
	return (void *)(head + sizeof(struct relayed));
}

int relay_add_rows(struct relay *relay, struct event_rows rows, int64_t *reach)
{
	struct relay_thread *thread = relay->thread;
	if (!thread)
		return writer_add_rows(relay->writer, rows, reach);
	if (!loads_rows(relay, rows.count, rows.model_count))
		return add_singly(relay, &rows, reach);
	struct buffer *load = &thread->load;
	assert((const char *)rows.times == load->data + load->length + sizeof(struct relayed)); /* from relay_times */
	*(struct relayed *)(void *)(load->data + load->length) =
		(struct relayed){rows.model_count, rows.count, rows.values ? rows.count : 0};
	load->length += sizeof(struct relayed) + 2 * rows.count * sizeof *rows.times;
	put(load, rows.models, rows.model_count * sizeof *rows.models);
	put(load, rows.model_of, rows.count * sizeof *rows.model_of);
	if (rows.values)
		put(load, rows.values, rows.count * sizeof *rows.values);
	thread->singles = 0;
	return load->length < LOAD_BYTES ? 0 : send_load(thread);
}

int relay_stop(struct relay *relay, int64_t *reach)
{
	struct relay_thread *thread = relay->thread;
	buffer_free(&relay->times);
	if (!thread)
		return 0;
	if (thread->load.length)
		send_load(thread);
	send_load(thread);
	pthread_join(thread->id, NULL);
	*reach = GREATER(*reach, thread->reach);
	int result = status_of(thread);
	free_thread(relay);
	return result;
}
