#include "monitor/guest/stacks/stream.h"

#include <locale.h>
#include <pthread.h>
#include <sys/mman.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/probe.h"
#include "monitor/guest/core/room.h"
#include "monitor/guest/core/track.h"
#include "monitor/guest/stacks/thinning.h"

/* Writing it anew takes room for a copy of half of it. */
static void set_size(struct recent *recent, uint64_t bytes)
{
	room_take((int64_t)(bytes + bytes / 2) - (int64_t)(recent->before + recent->before / 2));
	__atomic_store_n(&recent->before, bytes, __ATOMIC_RELEASE);
}

bool stream_replace(struct stream *stream, const void *records, size_t length)
{
	struct recent *recent = stream->recent;
	uint64_t recent_length = __atomic_exchange_n(&recent->length, 0, __ATOMIC_ACQ_REL);
	if (!file_replace(file_named(stream->number, "stream"), records, length)) {
		__atomic_store_n(&recent->length, recent_length, __ATOMIC_RELEASE);
		return false;
	}
	set_size(recent, stream->thinned = length);
	return true;
}

static bool should_thin(const struct stream *stream)
{
	uint64_t bytes = stream->recent->before;
	return bytes > stream->thinned + stream->thinned / 8 && room_is_short((int64_t)(bytes + bytes / 2)) &&
	       !files_are_being_copied();
}

/* The order of the stores lets the gatherer read each byte once, wherever the process dies. */
static bool flush(struct stream *stream)
{
	struct recent *recent = stream->recent;
	uint64_t length = recent->length;
	if (should_thin(stream) && stream_thin(stream, UINT64_MAX, this_track ? this_track->boundary : 0))
		return true;
	enum written written = file_append_if_room(file_named(stream->number, "stream"), recent->bytes, length);
	if (written == NO_ROOM && stream_thin(stream, 0, 0))
		return true;
	if (written == NO_ROOM)
		TROUBLE("the disk under TMPDIR was full, so later samples and call paths are missing");
	if (written != WRITTEN)
		return false;
	__atomic_store_n(&recent->length, 0, __ATOMIC_RELEASE);
	set_size(recent, recent->before + length);
	return true;
}

/* A thread that is to be cancelled must not meet its end in our system calls. A failure is told in the C locale,
 * since a translation would be loaded with malloc. */
static bool make_room(struct stream *stream)
{
	KEEP_ERRNO;
	int state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	locale_t locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
	if (stream->recent) {
		stream->is_stopped = !flush(stream);
	} else {
		stream->number = files_new_stream();
		stream->birth = clock_read();
		stream->recent = file_map(file_named(stream->number, "recent"), sizeof *stream->recent);
		stream->is_stopped = !stream->recent;
	}
	uselocale(locale);
	pthread_setcancelstate(state, NULL);
	return !stream->is_stopped;
}

static bool put(struct stream *stream, enum record_kind kind, const uint64_t *fields, const char *text)
{
	if (stream->is_stopped ||
	    ((!stream->recent || stream->recent->length > RECENT_BYTES - RECORD_BYTES_MAX) && !make_room(stream)))
		return false;
	struct buffer out = {.data = (char *)stream->recent->bytes, .length = stream->recent->length};
	struct stream_record record = {kind, .text = text};
	memcpy(record.fields, fields, sizeof record.fields);
	record_put(&out, &record, &stream->time);
	__atomic_store_n(&stream->recent->length, out.length, __ATOMIC_RELEASE);
	return true;
}

static void introduce(struct stream *stream)
{
	if (!stream->told_thread)
		stream->told_thread = put(stream, RECORD_THREAD, (const uint64_t[RECORD_FIELDS]){stream->period}, NULL);
	if (stream->track && !stream->told_track)
		stream->told_track =
			put(stream, RECORD_TRACK, (const uint64_t[RECORD_FIELDS]){(uint64_t)stream->track - 1}, NULL);
}

bool stream_put(struct stream *stream, enum record_kind kind, const uint64_t fields[RECORD_FIELDS], const char *text)
{
	introduce(stream);
	return put(stream, kind, fields, text);
}

void stream_begin_thread(struct stream *stream, uint64_t period)
{
	stream->period = period;
	stream->track = 0;
	stream->told_thread = stream->told_track = false;
}

void stream_set_track(struct stream *stream, int thread)
{
	if (stream->track)
		stream_begin_thread(stream, stream->period);
	stream->track = thread + 1;
	if (stream->told_thread)
		introduce(stream);
}

void stream_forget(struct stream *stream)
{
	if (stream->recent)
		(void)mmap(stream->recent, sizeof *stream->recent, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	stream->is_stopped = true;
}
