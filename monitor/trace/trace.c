#include "monitor/trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/trace/checksum.h"
#include "monitor/trace/columns.h"
#include "monitor/trace/index.h"

enum { DAMAGE_LINES_MAX = 1000 };

void trace_report(struct trace *trace, const struct word *line)
{
	pthread_mutex_lock(&trace->damage_lock);
	if (BUFFER_COUNT(&trace->damage, const struct word *) >= DAMAGE_LINES_MAX)
		line = word_of("there is more damage than is listed here");
	bool known = false;
	BUFFER_EACH (&trace->damage, const struct word *, old)
		known |= *old == line;
	if (!known)
		*BUFFER_PUSH(&trace->damage, const struct word *) = line;
	pthread_mutex_unlock(&trace->damage_lock);
}

static void report_events(struct trace *trace, const struct chunk *c, const char *state)
{
	trace_report(trace, word_format("node %u is %s from %.6f s to %.6f s (%u events)", c->node, state,
					(double)c->first / SECOND, (double)c->last / SECOND, c->rows));
}

void trace_report_chunk(struct trace *trace, const struct chunk *chunk)
{
	if (chunk->type == CHUNK_EVENTS)
		report_events(trace, chunk, "damaged");
	else
		trace_report(trace,
			     word_format("the facts or source text at byte %" PRIu64 " are damaged", chunk->offset));
}

const char *trace_damage(struct trace *trace, size_t n)
{
	pthread_mutex_lock(&trace->damage_lock);
	const struct word **lines = BUFFER_ITEMS(&trace->damage, const struct word *);
	const char *line = n < BUFFER_COUNT(&trace->damage, const struct word *) ? lines[n]->text : NULL;
	pthread_mutex_unlock(&trace->damage_lock);
	return line;
}

bool trace_marked(const char *start, size_t length)
{
	/* Either magic will do, so that one damaged or missing byte does not disown the trace. */
	length = LESSER(length, (size_t)TRACE_MARKS_BYTES);
	return length && (memcmp(start, FILE_MAGIC, LESSER(length, 8u)) == 0 || memmem(start, length, CHUNK_MAGIC, 4));
}

bool trace_recognize(int fd)
{
	char start[TRACE_MARKS_BYTES];
	ssize_t length = pread(fd, start, sizeof start, 0);
	return length > 0 && trace_marked(start, (size_t)length);
}

static int check_header(struct trace *trace)
{
	struct stat status;
	if (fstat(trace->fd, &status) < 0 || !S_ISREG(status.st_mode))
		return fault("%s is not a trace: it is no ordinary file", trace->name);
	trace->file_bytes = (uint64_t)status.st_size;
	if (!trace_recognize(trace->fd))
		return fault("%s is not a trace: %s", trace->name,
			     trace->file_bytes ? "`aimsfs record` and `aimsfs pack` make them" : "it is empty");
	uint8_t stored[FILE_HEADER_BYTES] = {0}, expected[FILE_HEADER_BYTES];
	if (!read_fully(trace->fd, stored, sizeof stored, 0))
		return fault("%s: the file is cut off inside its header", trace->name);
	uint32_t version = (uint32_t)fixed_get(stored + 8, 4);
	file_header_put(expected, version);
	if (memcmp(stored, expected, sizeof stored) != 0)
		trace_report(trace, word_of("the file's header is damaged"));
	else if (version != FORMAT_VERSION)
		return fault("%s has format version %u, and this aimsfs reads version %d", trace->name, version,
			     FORMAT_VERSION);
	return 0;
}

static void take_facts(struct trace *trace, const char *at, const char *end)
{
	while (at < end) {
		const char *value = at + strnlen(at, (size_t)(end - at)) + 1;
		if (value >= end || !*at)
			return;
		size_t length = strnlen(value, (size_t)(end - value));
		*BUFFER_PUSH(&trace->facts, struct fact) = (struct fact){word_of(at), word_intern(value, length)};
		at = value + length + 1;
	}
}

static void take_attachment(struct trace *trace, const struct chunk *chunk)
{
	struct buffer payload = {0};
	const char *name_end = chunk_read(trace->fd, chunk, &payload) ? memchr(payload.data, 0, payload.length) : NULL;
	if (!name_end || name_end == payload.data)
		trace_report_chunk(trace, chunk);
	else if (strcmp(payload.data, FACTS_NAME) == 0)
		take_facts(trace, name_end + 1, payload.data + payload.length);
	else
		*BUFFER_PUSH(&trace->attachments, struct attachment) =
			(struct attachment){word_of(payload.data), *chunk};
	buffer_free(&payload);
}

/* Leaves only chunks of events in `trace->chunks`. */
static void take_attachments(struct trace *trace)
{
	struct chunk *kept = BUFFER_ITEMS(&trace->chunks, struct chunk);
	size_t count = 0;
	BUFFER_EACH (&trace->chunks, struct chunk, chunk) {
		uint8_t header[8 + CHUNK_HEADER_BYTES];
		fixed_put(header, trace->identity, 8);
		chunk_header_put(header + 8, chunk);
		trace->identity = checksum(header, sizeof header);
		if (chunk->type == CHUNK_ATTACHMENT)
			take_attachment(trace, chunk);
		else if (chunk->type == CHUNK_TOTALS)
			*BUFFER_PUSH(&trace->totals, struct chunk) = *chunk;
		else if (chunk->type == CHUNK_EVENTS && chunk->rows)
			kept[count++] = *chunk;
	}
	trace->chunks.length = count * sizeof *kept;
}

static int by_thread_then_ordinal(const void *left, const void *right)
{
	const struct chunk *a = left, *b = right;
	if (a->node != b->node)
		return ORDER(a->node, b->node);
	return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->ordinal, b->ordinal);
}

static bool same_thread(const struct chunk *a, const struct chunk *b)
{
	return a->node == b->node && a->thread == b->thread;
}

/* Each thread's chunks must follow one another: gaps are reported, and overlaps dropped. */
static void order_chunks(struct trace *trace)
{
	BUFFER_SORT(&trace->chunks, struct chunk, by_thread_then_ordinal);
	struct chunk *kept = BUFFER_ITEMS(&trace->chunks, struct chunk);
	size_t count = 0;
	BUFFER_EACH (&trace->chunks, struct chunk, chunk) {
		const struct chunk *before = count && same_thread(&kept[count - 1], chunk) ? &kept[count - 1] : NULL;
		uint64_t expected = before ? before->ordinal + before->rows : 0;
		struct chunk gap = {.node = chunk->node, .first = before ? before->last : 0, .last = chunk->first};
		if (chunk->ordinal < expected || gap.last < gap.first) {
			report_events(trace, chunk, "out of order");
			continue;
		}
		gap.rows = (uint32_t)LESSER(chunk->ordinal - expected, UINT32_MAX);
		if (gap.rows)
			report_events(trace, &gap, "missing");
		kept[count++] = *chunk;
	}
	trace->chunks.length = count * sizeof *kept;
}

static void list_strands(struct trace *trace)
{
	struct buffer strands = {0};
	struct strand *strand = NULL;
	BUFFER_EACH (&trace->chunks, struct chunk, chunk) {
		if (!strand || !same_thread(strand->chunks, chunk)) {
			strand = BUFFER_PUSH(&strands, struct strand);
			*strand = (struct strand){(int32_t)chunk->node, (int32_t)chunk->thread, chunk, 0, 0};
		}
		chunk->text_so_far = chunk->text_bytes + (strand->chunk_count++ ? chunk[-1].text_so_far : 0);
		strand->end = GREATER(strand->end, chunk->reach);
		trace->kinds |= chunk->kinds;
	}
	trace->strands = BUFFER_ITEMS(&strands, struct strand);
	trace->strand_count = BUFFER_COUNT(&strands, struct strand);
}

static void add_strand(struct node *node, const struct strand *strand)
{
	node->strand_count++;
	node->start = LESSER(node->start, strand->chunks[0].first);
	for (size_t i = 0; i < strand->chunk_count; i++) {
		node->end = GREATER(node->end, strand->chunks[i].reach);
		node->events += strand->chunks[i].rows;
		node->kinds |= strand->chunks[i].kinds;
	}
}

static void list_nodes(struct trace *trace)
{
	trace->nodes = allocate(trace->strand_count, sizeof *trace->nodes);
	for (size_t i = 0; i < trace->strand_count; i++) {
		const struct strand *strand = &trace->strands[i];
		if (i == 0 || strand[-1].node != strand->node)
			trace->nodes[trace->node_count++] = (struct node){strand->node, strand, .start = TIME_MAX};
		add_strand(&trace->nodes[trace->node_count - 1], strand);
	}
	trace->start = trace->node_count ? TIME_MAX : 0;
	for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
		trace->start = LESSER(trace->start, node->start);
		trace->end = GREATER(trace->end, node->end);
		trace->events += node->events;
	}
}

static int load(struct trace *trace)
{
	if (check_header(trace) < 0)
		return -1;
	index_load(trace);
	take_attachments(trace);
	order_chunks(trace);
	list_strands(trace);
	list_nodes(trace);
	const char *damage = trace_damage(trace, 0);
	return damage && !trace->events ? fault("%s: %s", trace->name, damage) : 0;
}

struct trace *trace_open_fd(int fd, const char *name)
{
	struct trace *trace = allocate(1, sizeof *trace);
	trace->fd = fd;
	trace->name = need(strdup(name));
	pthread_mutex_init(&trace->damage_lock, NULL);
	pthread_mutex_init(&trace->keepsake_lock, NULL);
	pthread_cond_init(&trace->keepsake_made, NULL);
	if (load(trace) == 0)
		return trace;
	trace_close(trace);
	return NULL;
}

int trace_open_fault(const char *path)
{
	int error = errno;
	const char *parts = word_format("%s.parts", path)->text;
	if (error == ENOENT && access(parts, F_OK) == 0)
		return fault("%s is not written yet; if its run is dead, `aimsfs pack -o %s %s` gathers it", path, path,
			     parts);
	return fault("cannot open %s: %s", path, strerror(error));
}

struct trace *trace_open(const char *path)
{
	/* Without O_NONBLOCK, a FIFO would hang here before it could be refused. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd >= 0)
		return trace_open_fd(fd, path);
	trace_open_fault(path);
	return NULL;
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	BUFFER_EACH (&trace->keepsakes, struct keepsake, kept)
		if (kept->value && kept->release)
			kept->release(kept->value);
	buffer_free(&trace->keepsakes);
	pthread_cond_destroy(&trace->keepsake_made);
	pthread_mutex_destroy(&trace->keepsake_lock);
	close(trace->fd);
	pthread_mutex_destroy(&trace->damage_lock);
	buffer_free(&trace->damage);
	buffer_free(&trace->chunks);
	buffer_free(&trace->totals);
	buffer_free(&trace->facts);
	buffer_free(&trace->attachments);
	free(trace->nodes);
	free(trace->strands);
	free(trace->name);
	free(trace);
}

static int by_number(const void *number, const void *node)
{
	return ORDER(*(const int32_t *)number, ((const struct node *)node)->number);
}

const struct node *trace_node(const struct trace *trace, int32_t number)
{
	if ((size_t)number < trace->node_count && trace->nodes[number].number == number)
		return &trace->nodes[number];
	return bsearch(&number, trace->nodes, trace->node_count, sizeof *trace->nodes, by_number);
}

const char *trace_fact(const struct trace *trace, const char *key)
{
	BUFFER_EACH (&trace->facts, struct fact, fact)
		if (strcmp(fact->key->text, key) == 0)
			return fact->value ? fact->value->text : "";
	return NULL;
}

int trace_attachment(struct trace *trace, const char *name, struct buffer *bytes)
{
	BUFFER_EACH (&trace->attachments, struct attachment, attachment) {
		if (strcmp(attachment->name->text, name) != 0)
			continue;
		if (!chunk_read(trace->fd, &attachment->chunk, bytes)) {
			trace_report_chunk(trace, &attachment->chunk);
			return fault("%s: %s is damaged", trace->name, name);
		}
		size_t skip = attachment->name->length + 1;
		bytes->length -= skip;
		memmove(bytes->data, bytes->data + skip, bytes->length);
		return 0;
	}
	return fault("%s does not hold %s", trace->name, name);
}

int trace_verify(struct trace *trace)
{
	struct decoder decoder = {0};
	int result = 0;
	BUFFER_EACH (&trace->chunks, struct chunk, chunk) {
		if (interrupted()) {
			result = -1;
			break;
		}
		bool opened = decoder_open(&decoder, trace->fd, chunk);
		while (decoder_next(&decoder))
			continue;
		if (!opened || decoder.failed)
			trace_report_chunk(trace, chunk);
	}
	decoder_free(&decoder);
	return result;
}
