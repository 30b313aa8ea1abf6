#include "monitor/trace/writer.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/base/output.h"
#include "monitor/base/temporary.h"
#include "monitor/trace/checkpoint.h"
#include "monitor/trace/event/overflow.h"
#include "monitor/trace/format/columns.h"
#include "monitor/trace/scan.h"
#include "monitor/trace/splice.h"
#include "monitor/trace/totals.h"
#include "monitor/trace/writer_rows.h"

enum {
	/* A jump in time decodes one chunk of every thread, so chunks are shorter where threads are many. */
	ROWS_OF_ALL_THREADS = 1 << 21,
	ROWS_A_CHUNK_MIN = 1 << 12,
	ROWS_A_CHUNK_MAX = 1 << 15,
	EVENTS_WORTH_TOTALS = 1 << 16, /* fewer are added up in a millisecond or two */
	TOTALS_BYTES_A_CHUNK = 1 << 14,
	BYTES_A_CHUNK = 1 << 20,
	/* Readers hold one chunk of every thread, so bounding what waits here bounds their memory too. */
	BYTES_WAITING_MAX = 96 << 20,
	BYTES_WAITING_A_THREAD = 5 << 10, /* on top of that, or very many threads would get chunks of a few rows */
	ROWS_BETWEEN_WEIGHINGS = 1 << 16,
	ENTRIES_A_CHUNK = 8192,
	BLOCK_BYTES = 4096, /* a hole in a file frees only whole ones */
};

struct thread_writer {
	uint64_t key;
	struct encoder encoder;
	struct tally tally;
	struct checkpoint past;
};

struct writer {
	int fd;
	char *name;
	struct output output; /* if the writer made the file */
	uint64_t offset;
	struct map threads;
	struct thread_writer *latest;
	uint64_t events, next_weighing;
	size_t rows_a_chunk;
	struct buffer index; /* of entries, as they are stored */
	struct buffer facts; /* of struct fact */
	struct buffer frame;
	struct row_scratch scratch;
	char *failure; /* the first one: nothing is written after it */
	enum fault_code failure_code;
	struct writer *trunk; /* which has the file, the index and the failure: itself, unless it is a branch */
	pthread_mutex_t lock; /* for those, and the threads */
	size_t threads_expected;
	uint64_t lineage; /* not 0 if it gives snapshots. Its threads then outlast their branches, unsealed. */
};

static int fail(struct writer *writer)
{
	if (!writer->failure) {
		writer->failure = must_alloc(strdup(fault_text()));
		writer->failure_code = fault_code();
	}
	return fault_as(writer->failure_code, "%s", writer->failure);
}

static int put(struct writer *writer, const void *bytes, size_t length)
{
	if (writer->failure)
		return fail(writer);
	if (!write_fully(writer->fd, bytes, length)) {
		fault("cannot write %s: %m", writer->name);
		return fail(writer);
	}
	writer->offset += length;
	return 0;
}

static int append(struct writer *trunk, const struct chunk *chunk, const struct buffer *frame)
{
	if (!frame) {
		fault("cannot write %s: out of memory", trunk->name);
		return fail(trunk);
	}
	if (chunk->type != CHUNK_INDEX) {
		uint8_t *entry = must_alloc(buffer_extend(&trunk->index, INDEX_ENTRY_BYTES));
		fixed_put(entry, trunk->offset, 8);
		chunk_header_put(entry + 8, chunk);
	}
	return put(trunk, frame->data, frame->length);
}

/* Writes the chunk that was framed in `writer->frame`. */
static int put_frame(struct writer *writer, const struct chunk *chunk, bool framed)
{
	pthread_mutex_lock(&writer->trunk->lock);
	int result = append(writer->trunk, chunk, framed ? &writer->frame : NULL);
	pthread_mutex_unlock(&writer->trunk->lock);
	writer->frame.length = 0;
	return result;
}

static int put_chunk(struct writer *writer, struct chunk chunk, const void *payload, size_t length)
{
	return put_frame(writer, &chunk, chunk_pack(&writer->frame, &chunk, payload, length));
}

static int seal(struct writer *writer, struct thread_writer *thread, bool puts_aside)
{
	struct chunk chunk;
	if (!thread->encoder.chunk.rows)
		return 0;
	if (put_frame(writer, &chunk, encoder_seal(&thread->encoder, &writer->frame, &chunk)) < 0)
		return -1;
	return checkpoint_seal(&thread->past, puts_aside, &writer->frame, &chunk) ? put_frame(writer, &chunk, true) : 0;
}

static int seal_all(struct writer *writer)
{
	int result = 0;
	MAP_EACH (&writer->threads, struct thread_writer, thread) {
		result |= seal(writer, thread, true);
		encoder_release(&thread->encoder);
	}
	return result;
}

static size_t bytes_waiting(const struct writer *writer)
{
	size_t bytes = 0;
	MAP_EACH (&writer->threads, struct thread_writer, thread)
		bytes += encoder_bytes(&thread->encoder);
	return bytes;
}

struct writer *writer_branch(struct writer *trunk, size_t threads)
{
	struct writer *writer = allocate(1, sizeof *writer);
	*writer = (struct writer){
		.threads = MAP_OF(struct thread_writer),
		.trunk = trunk ? trunk : writer,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.threads_expected = threads,
	};
	return writer;
}

int writer_join(struct writer *branch)
{
	struct writer *trunk = branch->trunk;
	int result = trunk->lineage ? 0 : seal_all(branch);
	pthread_mutex_lock(&trunk->lock);
	MAP_EACH (&branch->threads, struct thread_writer, thread) {
		if (!trunk->lineage) {
			checkpoint_free(&thread->past);
			thread->past.given_up = true;
		}
		*(struct thread_writer *)map_get(&trunk->threads, thread) = *thread;
	}
	trunk->latest = NULL;
	trunk->events += branch->events;
	pthread_mutex_unlock(&trunk->lock);
	map_free(&branch->threads);
	writer_abandon(branch);
	return result;
}

struct writer *writer_on(int fd, const char *name)
{
	struct writer *writer = writer_branch(NULL, 0);
	writer->fd = fd;
	writer->name = must_alloc(strdup(name));
	uint8_t header[FILE_HEADER_BYTES];
	file_header_put(header, FORMAT_VERSION);
	if (put(writer, header, sizeof header) == 0)
		return writer;
	writer_abandon(writer);
	return NULL;
}

struct writer *writer_create(const char *path)
{
	struct output output;
	if (output_open(&output, path) < 0)
		return NULL;
	struct writer *writer = writer_on(output.fd, path);
	if (writer)
		writer->output = output;
	else
		output_drop(&output);
	return writer;
}

/* A branch goes on with a thread where the trunk has left it. */
static void start_thread(struct writer *writer, struct thread_writer *thread)
{
	encoder_init(&thread->encoder, (uint32_t)(thread->key >> 32), (uint32_t)thread->key);
	thread->tally = tally_new(false);
	thread->past = checkpoint_new();
	if (writer->trunk == writer)
		return;
	pthread_mutex_lock(&writer->trunk->lock);
	const struct thread_writer *begun = map_find(&writer->trunk->threads, thread);
	if (begun)
		*thread = *begun;
	pthread_mutex_unlock(&writer->trunk->lock);
}

static __attribute__((noinline)) struct thread_writer *turn_to_thread(struct writer *writer, uint64_t key)
{
	struct thread_writer *thread = writer->latest = map_get(&writer->threads, &key);
	if (!thread->encoder.chunk.type || !writer->rows_a_chunk) {
		size_t share = ROWS_OF_ALL_THREADS / GREATER(writer->threads.count, writer->threads_expected);
		writer->rows_a_chunk = GREATER(LESSER(share, (size_t)ROWS_A_CHUNK_MAX), (size_t)ROWS_A_CHUNK_MIN);
	}
	if (!thread->encoder.chunk.type)
		start_thread(writer, thread);
	return thread;
}

static inline bool within_limits(const struct event *e)
{
	uint64_t end = (uint64_t)e->time + (e->kind == KIND_LEAVE ? 0 : (uint64_t)e->dur);
	return (uint32_t)e->node < NODES_MAX && (uint32_t)e->thread < THREADS_MAX &&
	       (uint32_t)e->peer + 1 <= NODES_MAX && e->bytes >= NONE && e->path >= 0 && e->kind < KINDS &&
	       ((uint64_t)e->time | (uint64_t)e->dur | end) < TIME_MAX;
}

static __attribute__((noinline)) int weigh(struct writer *writer)
{
	writer->next_weighing = writer->events + ROWS_BETWEEN_WEIGHINGS + writer->threads.count;
	size_t allowed = BYTES_WAITING_MAX + writer->threads.count * BYTES_WAITING_A_THREAD;
	return bytes_waiting(writer) > allowed ? seal_all(writer) : 0;
}

/* NULL with a fault if the event is earlier than its thread's latest. */
static inline struct thread_writer *thread_for(struct writer *writer, const struct event *event)
{
	uint64_t key = (uint64_t)event->node << 32 | (uint32_t)event->thread;
	struct thread_writer *thread =
		writer->latest && writer->latest->key == key ? writer->latest : turn_to_thread(writer, key);
	if (event->time >= thread->encoder.chunk.last)
		return thread;
	fault("time goes back on node %d, thread %d, from %.9f to %.9f", event->node, event->thread,
	      (double)thread->encoder.chunk.last / SECOND, (double)event->time / SECOND);
	return NULL;
}

static inline int count_events(struct writer *writer, struct thread_writer *thread, size_t count)
{
	const struct encoder *encoder = &thread->encoder;
	bool full = encoder->chunk.rows >= writer->rows_a_chunk || encoder->label_bytes > BYTES_A_CHUNK;
	if (full && seal(writer, thread, false) < 0)
		return -1;
	return (writer->events += count) < writer->next_weighing ? 0 : weigh(writer);
}

int writer_add(struct writer *writer, const struct event *event)
{
	if (!within_limits(event))
		return fault("an event of node %d has a time, size, node or thread outside the limits in aims(5)",
			     event->node);
	struct thread_writer *thread = thread_for(writer, event);
	if (!thread || tally_add(&thread->tally, event) < 0)
		return -1;
	encoder_add(&thread->encoder, event);
	checkpoint_add(&thread->past, event);
	return count_events(writer, thread, 1);
}

bool writer_takes_model(const struct event *model)
{
	return within_limits(model) && ROW_KINDS & KIND_BIT(model->kind) && !overflows(model->attrs) &&
	       tally_takes_model(model);
}

int writer_add_rows(struct writer *writer, struct event_rows rows, int64_t *reach)
{
	for (struct event_rows piece; rows.count; rows_skip(&rows, piece.count)) {
		struct thread_writer *thread = thread_for(writer, (struct event[]){row_event(&rows, 0)});
		if (!thread)
			return -1;
		struct row_sums sums;
		size_t taken = thread->encoder.chunk.rows;
		piece = rows;
		piece.count = LESSER(rows.count, taken < writer->rows_a_chunk ? writer->rows_a_chunk - taken : 1);
		piece.count = encoder_add_rows(&thread->encoder, &piece, BYTES_A_CHUNK, &writer->scratch, &sums);
		if (!piece.count)
			return fault("cannot write %s: out of memory", writer->trunk->name);
		*reach = GREATER(*reach, sums.reach);
		checkpoint_add_rows(&thread->past, &piece, &sums);
		if (tally_add_rows(&thread->tally, &piece, &sums) < 0 || count_events(writer, thread, piece.count) < 0)
			return -1;
	}
	return 0;
}

void writer_fact(struct writer *writer, const char *key, const char *format, ...)
{
	char value[WORD_MAX];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(value, sizeof value, format, arguments);
	va_end(arguments);
	struct fact fact = {word_of(key), word_of(value)};
	BUFFER_EACH (&writer->facts, struct fact, old)
		if (old->key == fact.key) {
			*old = fact;
			return;
		}
	*BUFFER_PUSH(&writer->facts, struct fact) = fact;
}

int writer_attach(struct writer *writer, const char *name, const void *bytes, size_t length)
{
	if (length > ATTACHMENT_MAX || strlen(name) > WORD_MAX)
		return fault("%s is too large to keep in a trace: the limit is %d MiB", name, ATTACHMENT_MAX >> 20);
	struct buffer payload = {0};
	buffer_add(&payload, name, strlen(name) + 1);
	buffer_add(&payload, bytes, length);
	int result = put_chunk(writer, (struct chunk){.type = CHUNK_ATTACHMENT},
			       must_alloc(payload.failed ? NULL : payload.data), payload.length);
	buffer_free(&payload);
	return result;
}

int writer_inherit(struct writer *writer, struct trace *trace)
{
	BUFFER_EACH (&trace->facts, struct fact, fact)
		writer_fact(writer, fact->key->text, "%s", fact->value ? fact->value->text : "");
	struct buffer bytes = {0};
	int result = 0;
	BUFFER_EACH (&trace->attachments, struct attachment, attachment)
		if (trace_attachment(trace, attachment->name->text, &bytes) == 0)
			result |= writer_attach(writer, attachment->name->text, bytes.data, bytes.length);
	buffer_free(&bytes);
	return result;
}

int writer_add_trace(struct writer *writer, struct trace *trace)
{
	int result = writer_inherit(writer, trace);
	struct scan *scan = scan_open(trace, (struct selection){.by_thread = true});
	for (const struct event *event; result == 0 && (event = scan_next(scan));)
		result = writer_add(writer, event);
	return scan_close(scan) | result;
}

static int put_facts(struct writer *writer)
{
	struct buffer texts = {0};
	BUFFER_EACH (&writer->facts, struct fact, fact)
		buffer_print(&texts, "%s%c%s%c", word_text(fact->key), 0, fact->value ? fact->value->text : "", 0);
	int result = texts.length ? writer_attach(writer, FACTS_NAME, texts.data, texts.length) : 0;
	buffer_free(&texts);
	return result;
}

static int by_thread(const void *a, const void *b)
{
	return ORDER(((const struct thread_writer *)a)->key, ((const struct thread_writer *)b)->key);
}

static void put_totals_chunk(struct writer *writer, struct chunk chunk, struct buffer *payload)
{
	if (payload->length)
		put_chunk(writer, chunk, must_alloc(payload->failed ? NULL : payload->data), payload->length);
	payload->length = 0;
}

/* As thread_end, among the writer's sorted threads. */
static int64_t end_of_thread(const struct writer *writer, const struct thread_writer *thread)
{
	const struct thread_writer *all = BUFFER_ITEMS(&writer->threads.items, struct thread_writer);
	uint64_t node = thread->key >> 32;
	int64_t end = thread->tally.reach;
	if (thread == all || thread[-1].key >> 32 != node)
		for (; thread < all + writer->threads.count && thread->key >> 32 == node; thread++)
			end = GREATER(end, thread->tally.reach);
	return end;
}

/* A failure shows when the index is written. */
static void put_totals(struct writer *writer)
{
	struct buffer payload = {0};
	struct chunk chunk = {.type = CHUNK_TOTALS};
	map_sort(&writer->threads, by_thread);
	MAP_EACH (&writer->threads, struct thread_writer, thread) {
		tally_finish(&thread->tally, end_of_thread(writer, thread));
		MAP_EACH (&thread->tally.totals, struct total, total) {
			chunk.node = payload.length ? chunk.node : thread->encoder.chunk.node;
			total_put(&payload, (int32_t)thread->encoder.chunk.node, total);
			if (payload.length >= TOTALS_BYTES_A_CHUNK)
				put_totals_chunk(writer, chunk, &payload);
		}
	}
	put_totals_chunk(writer, chunk, &payload);
	buffer_free(&payload);
}

int writer_end_node(struct writer *branch, uint64_t events, bool *uneven)
{
	int result = seal_all(branch);
	MAP_EACH (&branch->threads, struct thread_writer, thread)
		*uneven |= nesting_was_uneven(&thread->tally.nesting);
	if (events >= EVENTS_WORTH_TOTALS)
		put_totals(branch);
	writer_abandon(branch);
	return result;
}

int writer_add_chunk(struct writer *writer, const struct chunk *chunk, const struct buffer *stored)
{
	return append(writer, chunk, stored);
}

static int put_index(struct writer *writer)
{
	uint8_t trailer[TRAILER_BYTES];
	trailer_put(trailer, writer->offset);
	const size_t step = (size_t)ENTRIES_A_CHUNK * INDEX_ENTRY_BYTES;
	for (size_t done = 0; done < writer->index.length; done += step)
		put_chunk(writer, (struct chunk){.type = CHUNK_INDEX}, writer->index.data + done,
			  LESSER(step, writer->index.length - done));
	return put(writer, trailer, sizeof trailer);
}

/* All but the index. */
static int put_end(struct writer *writer)
{
	int result = seal_all(writer);
	MAP_EACH (&writer->threads, struct thread_writer, thread)
		if (nesting_was_uneven(&thread->tally.nesting))
			writer_fact(writer, NESTING_FACT, "uneven");
	if (writer->events >= EVENTS_WORTH_TOTALS)
		put_totals(writer);
	return result < 0 ? -1 : put_facts(writer);
}

int writer_finish(struct writer *writer)
{
	int result = put_end(writer) < 0 ? -1 : put_index(writer);
	if (result == 0 && writer->output.path) {
		result = output_keep(&writer->output);
		writer->output.path = NULL;
	}
	writer_abandon(writer);
	return result;
}

void writer_abandon(struct writer *writer)
{
	if (writer->output.path)
		output_drop(&writer->output);
	MAP_EACH (&writer->threads, struct thread_writer, thread) {
		encoder_release(&thread->encoder);
		tally_free(&thread->tally);
		checkpoint_free(&thread->past);
	}
	map_free(&writer->threads);
	buffer_free(&writer->index);
	buffer_free(&writer->facts);
	buffer_free(&writer->frame);
	row_scratch_free(&writer->scratch);
	free(writer->failure);
	free(writer->name);
	free(writer);
}

struct trace *trace_derive(const char *name, int (*fill)(struct writer *, void *), void *context)
{
	int fd = scratch_file();
	if (fd < 0)
		return NULL;
	struct writer *writer = writer_on(fd, "a temporary trace under TMPDIR");
	if (writer && fill(writer, context) < 0)
		writer_abandon(writer);
	else if (writer && writer_finish(writer) == 0)
		return trace_open_scratch(fd, name);
	close(fd);
	return NULL;
}

struct writer *writer_going_on(int fd, const char *name)
{
	static _Atomic uint64_t lineages;
	struct writer *writer = writer_on(fd, name);
	if (writer)
		writer->lineage = ++lineages;
	return writer;
}

static uint64_t seek_next_block(const struct writer *writer)
{
	uint64_t offset = (writer->offset + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
	lseek(writer->fd, (off_t)offset, SEEK_SET);
	return offset;
}

/* It writes to the same file, after the original's chunks. */
static struct writer *copy_of(const struct writer *writer)
{
	struct writer *copy = writer_branch(NULL, 0);
	copy->fd = writer->fd;
	copy->name = must_alloc(strdup(writer->name));
	copy->offset = seek_next_block(writer);
	copy->events = writer->events;
	copy->index = buffer_copy(&writer->index);
	copy->facts = buffer_copy(&writer->facts);
	copy->threads = map_copy(&writer->threads);
	MAP_EACH (&copy->threads, struct thread_writer, thread)
		*thread = (struct thread_writer){thread->key, encoder_copy(&thread->encoder),
						 tally_copy(&thread->tally), checkpoint_copy(&thread->past)};
	return copy;
}

static void count_unsettled(const struct writer *writer, struct trace *snapshot)
{
	for (struct track *track = snapshot->tracks; track < snapshot->tracks + snapshot->track_count; track++) {
		const struct thread_writer *thread =
			map_find(&writer->threads, &(uint64_t){(uint64_t)track->node << 32 | (uint32_t)track->thread});
		const struct chunk *last = &track->chunks[track->chunk_count - 1];
		track->unsettled = last->ordinal + last->rows;
		track->unsettled -= thread ? thread->encoder.chunk.ordinal + thread->encoder.chunk.rows : 0;
	}
}

struct trace *writer_snapshot(struct writer *writer, const char *name, int (*fill)(struct writer *, void *),
			      void *context)
{
	struct writer *copy = copy_of(writer);
	uint64_t start = copy->offset;
	bool written = fill(copy, context) == 0 && put_end(copy) == 0 && put(copy, NULL, 0) == 0;
	struct trace *trace =
		written ? trace_open_listed(fcntl(writer->fd, F_DUPFD_CLOEXEC, 0), name, &copy->index) : NULL;
	writer->offset = seek_next_block(copy);
	writer_abandon(copy);
	if (!trace)
		return NULL;
	trace->lineage = writer->lineage;
	trace->own_from = start;
	trace->file_bytes = writer->offset;
	count_unsettled(writer, trace);
	return trace;
}
