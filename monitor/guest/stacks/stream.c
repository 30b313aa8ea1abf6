#include "monitor/guest/stacks/stream.h"

#include <locale.h>
#include <pthread.h>
#include <sys/mman.h>

#include "monitor/base/varint.h"
#include "monitor/guest/core/files.h"
#include "monitor/guest/core/probe.h"

/* The order of the stores lets the gatherer read each byte once, wherever the process dies. */
static bool flush(struct stream *stream)
{
	struct recent *recent = stream->recent;
	uint64_t length = recent->length;
	if (recent->before >= (uint64_t)probe.room ||
	    !file_append(file_named(stream->number, "stream"), recent->bytes, length))
		return false;
	__atomic_store_n(&recent->length, 0, __ATOMIC_RELEASE);
	__atomic_store_n(&recent->before, recent->before + length, __ATOMIC_RELEASE);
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
	varint_put_in_room(&out, kind);
	for (int i = 0; i < record_field_counts[kind]; i++)
		varint_put_in_room(&out, !i && record_is_timed(kind) ? difference_code((int64_t)*fields, stream->time)
								     : fields[i]);
	if (record_is_timed(kind))
		stream->time = (int64_t)*fields;
	if (text) {
		memcpy(out.data + out.length, text, fields[1]);
		out.length += fields[1];
	}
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
	stream->time = stream->track = 0;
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
