#include "monitor/trace/trace.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/checksum.h"
#include "monitor/base/varint.h"
#include "monitor/trace/checkpoint.h"
#include "monitor/trace/index.h"
#include "monitor/trace/tracks.h"

/* A file this small has all its checksums verified as it is opened, so that even `info` knows of any damage. */
enum { VERIFIED_AT_ONCE_BYTES = 64 << 20 };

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
	else if (!version || version > FORMAT_VERSION)
		return fault("%s has format version %u, and this aimsfs reads versions up to %d", trace->name, version,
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

static void add_to_identity(struct trace *trace, const struct chunk *chunk)
{
	const uint64_t parts[] = {htole64(trace->identity), htole64(chunk->checksum), htole64((uint64_t)chunk->first),
				  htole64((uint64_t)chunk->node << 32 | chunk->thread << 1 | chunk->damaged)};
	trace->identity = checksum(parts, sizeof parts);
}

/* Leaves only chunks of events in `trace->chunks`. */
static void take_attachments(struct trace *trace)
{
	struct chunk *kept = BUFFER_ITEMS(&trace->chunks, struct chunk);
	size_t count = 0;
	BUFFER_EACH (&trace->chunks, struct chunk, chunk) {
		add_to_identity(trace, chunk);
		if (chunk->type == CHUNK_EVENTS && chunk->rows)
			kept[count++] = *chunk;
		else if (chunk->damaged)
			trace_report_chunk(trace, chunk);
		else if (chunk->type == CHUNK_ATTACHMENT)
			take_attachment(trace, chunk);
		else if (chunk->type == CHUNK_TOTALS)
			*BUFFER_PUSH(&trace->totals, struct chunk) = *chunk;
		else if (chunk->type == CHUNK_CHECKPOINT)
			*BUFFER_PUSH(&trace->checkpoints, struct chunk) = *chunk;
	}
	trace->chunks.length = count * sizeof *kept;
}

static void report_lost_index(struct trace *trace, enum index_state state)
{
	const struct node *first = trace->nodes;
	for (size_t i = 0; i < trace->node_count; i++)
		first = trace->nodes[i].end < first->end ? &trace->nodes[i] : first;
	const char *cause = state == INDEX_CUT_OFF ? "the file is cut off or its end is damaged"
						   : "the index is damaged or bytes are missing";
	if (!trace->events)
		trace_report(trace, word_format("%s, and no events survive", cause));
	else
		trace_report(trace,
			     word_format("%s; %" PRIu64
					 " events survive, on %zu node%s; node %d ends first, at %.9Lf s",
					 cause, trace->events, trace->node_count, trace->node_count == 1 ? "" : "s",
					 first->number, (long double)first->end / SECOND));
}

static void verify_checksums(struct trace *trace, bool events_too)
{
	struct buffer stored = {0};
	BUFFER_EACH (&trace->chunks, struct chunk, chunk)
		if (events_too || (chunk->type != CHUNK_EVENTS && chunk->type != CHUNK_CHECKPOINT))
			chunk->damaged = !chunk_fetch(trace->fd, chunk, &stored);
	buffer_free(&stored);
}

static int load(struct trace *trace, bool trusted, const struct buffer *entries)
{
	if (check_header(trace) < 0)
		return -1;
	enum index_state state = entries ? INDEX_SOUND : index_load(trace);
	if (entries)
		index_take(trace, entries);
	if (state == INDEX_SOUND && !trusted)
		verify_checksums(trace, trace->file_bytes <= VERIFIED_AT_ONCE_BYTES);
	take_attachments(trace);
	tracks_arrange(trace);
	if (state != INDEX_SOUND)
		report_lost_index(trace, state);
	size_t damages = BUFFER_COUNT(&trace->damage, const struct word *);
	if (damages) {
		buffer_free(&trace->totals);
		buffer_free(&trace->checkpoints);
	}
	checkpoints_arrange(trace);
	return damages && !trace->events ? fault("%s: %s", trace->name, trace_damage(trace, damages - 1)) : 0;
}

static struct trace *open_descriptor(int fd, const char *name, bool trusted, const struct buffer *entries)
{
	struct trace *trace = allocate(1, sizeof *trace);
	trace->fd = fd;
	trace->name = must_alloc(strdup(name));
	pthread_mutex_init(&trace->damage_lock, NULL);
	cache_init(&trace->memos, NO_LIMIT);
	if (load(trace, trusted, entries) == 0)
		return trace;
	trace_close(trace);
	return NULL;
}

struct trace *trace_open_fd(int fd, const char *name)
{
	return open_descriptor(fd, name, false, NULL);
}

struct trace *trace_open_scratch(int fd, const char *name)
{
	return open_descriptor(fd, name, true, NULL);
}

struct trace *trace_open_listed(int fd, const char *name, const struct buffer *entries)
{
	return open_descriptor(fd, name, true, entries);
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
	cache_free(&trace->memos);
	if (trace->lineage)
		(void)!fallocate(trace->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)trace->own_from,
				 (off_t)(trace->file_bytes - trace->own_from));
	close(trace->fd);
	pthread_mutex_destroy(&trace->damage_lock);
	buffer_free(&trace->damage);
	buffer_free(&trace->chunks);
	buffer_free(&trace->totals);
	buffer_free(&trace->checkpoints);
	buffer_free(&trace->facts);
	buffer_free(&trace->attachments);
	free(trace->nodes);
	free(trace->tracks);
	free(trace->name);
	free(trace);
}

static int by_number(const void *number, const void *node)
{
	return ORDER(*(const int32_t *)number, ((const struct node *)node)->number);
}

const struct node *trace_search_node(const struct trace *trace, int32_t number)
{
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
		size_t skip = LESSER(attachment->name->length + 1, bytes->length);
		bytes->length -= skip;
		memmove(bytes->data, bytes->data + skip, bytes->length);
		return 0;
	}
	return fault("%s does not hold %s", trace->name, name);
}
