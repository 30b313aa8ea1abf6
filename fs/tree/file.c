#include "fs/tree/file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "filters/text/events.h"
#include "fs/tree/follow.h"
#include "fs/tree/readme.h"
#include "fs/tree/scope.h"
#include "fs/tree/series.h"
#include "fs/tree/spool.h"

enum { FOLLOW_NAP_MICROSECONDS = 200000 };
/* Any folder of such a trace is made in well under a second. */
enum { SMALL_TRACE_EVENTS = 50000, SMALL_TRACE_TEXT_BYTES = 8 << 20 };

static int fill_table(const struct row *row, const struct scope *scope, struct table *table)
{
	if (row->table)
		return row->table(scope->place.trace, table);
	if (row->node_table)
		return row->node_table(scope->place.trace, scope->node, table);
	if (row->placed_table)
		return row->placed_table(&scope->place, table);
	return row->subtree->table(&scope->place, scope->subtree_path, table);
}

static bool is_event_text(const struct entry *entry)
{
	return entry->row->builtin == BUILTIN_EVENTS && entry->syntax == TABLE_TEXT;
}

static int write_in_scope(const struct entry *entry, const struct scope *scope, struct sink *sink)
{
	const struct row *row = entry->row;
	if (is_event_text(entry))
		return node_events_file(scope->place.trace, scope->node, sink);
	if (row->file)
		return row->file(scope->place.trace, sink);
	if (row->placed_file)
		return row->placed_file(&scope->place, sink);
	if (entry->type == ENTRY_FILE)
		return row->subtree->file(&scope->place, scope->subtree_path, sink);
	struct table *table = table_open(sink, entry->syntax);
	basis_tell(table, scope->place.trace, row->basis);
	int result = fill_table(row, scope, table);
	return table_close(table) < 0 ? -1 : result;
}

static void write_log(struct name_space *space, struct sink *sink)
{
	for (size_t i = 0; i < space->trace_count; i++) {
		struct trace *trace = space->traces[i].trace;
		const char *damage;
		for (size_t n = 0; (damage = trace_damage(trace, n)); n++)
			sink_print(sink, "%s: %s\n", word_token(word_of(trace->name)), damage);
	}
	log_write(series_log(space->series), sink);
}

/* False if the file needs a trace. */
static bool write_without_trace(const struct entry *entry, struct sink *sink)
{
	if (entry->row->builtin == BUILTIN_LOG)
		write_log(entry->space, sink);
	else if (entry->row->builtin == BUILTIN_README)
		readme_write(entry->row->several, sink);
	else if (entry->row->usage)
		sink_text(sink, entry->row->usage);
	else
		return false;
	return true;
}

static struct follow *follow_of(const struct entry *entry)
{
	return entry->row && entry->row->builtin == BUILTIN_FOLLOW ? series_follow(entry->space->series, entry->trace)
								   : NULL;
}

static int write_follow(struct follow *follow, bool to_end, struct sink *sink)
{
	ssize_t got = follow_begin(follow);
	for (uint64_t offset = 0; got >= 0 && !sink->failed; offset += (uint64_t)got) {
		bool is_whole = !to_end || follow_is_whole(follow);
		char *room = sink_room(sink, SINK_ROOM_MAX);
		got = follow_read(follow, room, SINK_ROOM_MAX, offset, to_end);
		sink_advance(sink, room + GREATER(got, 0));
		if (!got && is_whole)
			break;
		if (!got) {
			sink_flush(sink);
			usleep(FOLLOW_NAP_MICROSECONDS);
		}
	}
	return got < 0 ? -1 : 0;
}

int file_write_to_end(const struct entry *entry, struct sink *sink)
{
	return follow_of(entry) ? write_follow(follow_of(entry), true, sink) : file_write(entry, sink);
}

int file_write(const struct entry *entry, struct sink *sink)
{
	if (follow_of(entry))
		return write_follow(follow_of(entry), false, sink);
	if (entry->type == ENTRY_FOLDER)
		return fault("it is a folder; `aimsfs ls` lists it");
	if (write_without_trace(entry, sink))
		return 0;
	struct scope scope;
	if (scope_open(&scope, entry) < 0)
		return -1;
	int result = write_in_scope(entry, &scope, sink);
	scope_close(&scope);
	return namespace_verify(entry->space, entry->trace) < 0 ? -1 : result;
}

bool file_is_live(const struct entry *entry)
{
	return entry->row && entry->row->live;
}

static bool is_small(struct trace *trace)
{
	return trace->events <= SMALL_TRACE_EVENTS && events_size(trace, NULL) <= SMALL_TRACE_TEXT_BYTES;
}

bool file_is_quick(const struct entry *entry)
{
	const struct row *row = entry->row;
	const struct name_space *space = entry->space;
	if (row->usage || (row->builtin && row->builtin != BUILTIN_EVENTS))
		return true;
	if (entry->trace != NONE) {
		struct trace *trace = space->traces[entry->trace].trace;
		return is_small(trace) ||
		       (!entry->depth && (is_event_text(entry) || (row->summed && trace->totals.length)));
	}
	for (size_t i = 0; i < space->trace_count; i++)
		if (!is_small(space->traces[i].trace))
			return false;
	return true;
}

/* A live file has neither a spool nor a reader. */
struct file {
	const struct entry *entry;
	struct kept *spool;

	struct scope scope;
	struct events_reader *reader;
	pthread_mutex_t reader_lock;
	uint64_t served_until;
	_Atomic bool is_at_end; /* of `follow` */
};

static int write_entry(const void *entry, struct sink *sink)
{
	return file_write(entry, sink);
}

static void *make_spool(const void *entry, struct footprint *footprint)
{
	struct spool *spool = spool_make(write_entry, entry);
	if (spool)
		*footprint = spool_footprint(spool);
	return spool;
}

static bool open_spool(struct file *file)
{
	file->spool = cache_get(&file->entry->space->spools, file->entry->path, make_spool, spool_free, file->entry);
	return file->spool;
}

static bool open_reader(struct file *file)
{
	if (scope_open(&file->scope, file->entry) < 0)
		return false;
	file->reader = events_open(file->scope.place.trace, file->scope.node);
	if (!file->reader)
		scope_close(&file->scope);
	return file->reader;
}

struct file *file_open(const struct entry *entry)
{
	if (follow_of(entry) && follow_begin(follow_of(entry)) < 0)
		return NULL;
	struct file *file = allocate(1, sizeof *file);
	*file = (struct file){.entry = entry, .reader_lock = PTHREAD_MUTEX_INITIALIZER};
	if (file_is_live(entry) || (is_event_text(entry) ? open_reader(file) : open_spool(file)))
		return file;
	free(file);
	return NULL;
}

int64_t file_measure(const struct entry *entry)
{
	if (follow_of(entry))
		return follow_size(follow_of(entry));
	struct file *file = file_open(entry);
	if (!file)
		return -1;
	int64_t size = file_size(file);
	file_close(file);
	return size;
}

/* Gives the size as of now, and copies what there is of the range. */
static int64_t sample_live(const struct file *file, char *to, size_t length, uint64_t offset)
{
	struct sink sink = {0};
	int written = file_write(file->entry, &sink);
	size_t size = sink.held.length;
	if (length && offset < size)
		memcpy(to, sink.held.data + offset, LESSER(length, size - offset));
	return sink_close(&sink) < 0 || written < 0 ? -1 : (int64_t)size;
}

int64_t file_size(struct file *file)
{
	if (follow_of(file->entry))
		return follow_size(follow_of(file->entry));
	if (file->spool)
		return (int64_t)spool_size(file->spool->value);
	if (!file->reader)
		return sample_live(file, NULL, 0, 0);
	int64_t size = events_size(file->scope.place.trace, file->scope.node);
	return namespace_verify(file->entry->space, file->entry->trace) < 0 ? -1 : size;
}

static ssize_t read_events(struct file *file, char *to, size_t length, uint64_t offset)
{
	pthread_mutex_lock(&file->reader_lock);
	ssize_t got = events_read(file->reader, to, length, offset);
	pthread_mutex_unlock(&file->reader_lock);
	return namespace_verify(file->entry->space, file->entry->trace) < 0 ? -1 : got;
}

/* It grows under a reader only once that has met its end. So `cat` ends, however fast the job goes on. */
static ssize_t read_follow(struct file *file, char *to, size_t length, uint64_t offset)
{
	ssize_t got = follow_read(follow_of(file->entry), to, length, offset, file->is_at_end);
	file->is_at_end = !got;
	return got;
}

ssize_t file_read(struct file *file, char *to, size_t length, uint64_t offset)
{
	if (file->reader)
		return read_events(file, to, length, offset);
	if (follow_of(file->entry))
		return read_follow(file, to, length, offset);
	int64_t size = file->spool ? file_size(file) : sample_live(file, to, length, offset);
	if (size < 0)
		return -1;
	length = offset < (uint64_t)size ? LESSER(length, (uint64_t)size - offset) : 0;
	return file->spool && spool_read(file->spool->value, to, length, offset) < 0 ? -1 : (ssize_t)length;
}

int file_read_last(struct file *file, char *to)
{
	*to = '\n';
	if (!file->spool)
		return 0;
	return spool_read(file->spool->value, to, 1, spool_size(file->spool->value) - 1);
}

static void serve_events(struct file *file, size_t length, uint64_t offset, file_answer *answer, void *context)
{
	const char *bytes;
	pthread_mutex_lock(&file->reader_lock);
	ssize_t got = events_peek(file->reader, &bytes, length, offset);
	got = namespace_verify(file->entry->space, file->entry->trace) < 0 ? -1 : got;
	answer(context, bytes, got);
	if (got > 0 && offset == file->served_until)
		events_peek(file->reader, &bytes, length, offset + length);
	file->served_until = offset + length;
	pthread_mutex_unlock(&file->reader_lock);
}

void file_serve(struct file *file, size_t length, uint64_t offset, file_answer *answer, void *context)
{
	if (file->reader) {
		serve_events(file, length, offset, answer, context);
		return;
	}
	char *bytes = must_alloc(malloc(length + 1));
	answer(context, bytes, file_read(file, bytes, length, offset));
	free(bytes);
}

void file_close(struct file *file)
{
	pthread_mutex_lock(&file->reader_lock);
	pthread_mutex_unlock(&file->reader_lock);
	cache_release(&file->entry->space->spools, file->spool);
	if (file->reader) {
		events_close(file->reader);
		scope_close(&file->scope);
	}
	free(file);
}
