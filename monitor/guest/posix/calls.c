#include "monitor/guest/posix/calls.h"

#include <inttypes.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/stack.h"

#define OPERATION_OF(name, operation) DOES_##operation,
const uint8_t posix_operations[POSIX_COUNT] = {POSIX_FUNCTIONS(OPERATION_OF)};

uint32_t posix_labels;

static bool is_ours(const struct call *call)
{
	return call->name - posix_labels < POSIX_COUNT;
}

/* A handler may have jumped out of one of our calls, or its thread been cancelled in it. */
static bool is_inside_call(struct live_track *track, const struct posix_call *posix)
{
	const struct call *outer = &track->calls[track->depth - 1];
	if (outer->frame > posix->frame && !is_ours(outer))
		return true;
	return !stack_is_safe(posix->site) || !in_recorded_process() || call_around_program(track, posix->frame);
}

struct live_track *posix_track(const struct posix_call *posix)
{
	struct live_track *track = this_track;
	if (!track || !track->run || probe.mode & MODE_PAUSED || (track->depth && is_inside_call(track, posix)) ||
	    !place_is_safe(posix->site, posix->frame))
		return NULL;
	bool flushes = track->count > LIVE_LINES - TRACK_SLACK;
	return flushes && !stack_is_safe(posix->site) ? NULL : track;
}

static struct call *open_call(struct live_track *track, const struct posix_call *posix)
{
	if (track->pause_ticks) {
		track_make_room(track);
		track_publish(track);
	}
	struct call *call = call_open(track, posix_labels + posix->function, posix->site, posix->frame);
	call->line->tag = LINE_MAY_OUTLIVE;
	if (posix->file)
		call->line->pairs = (struct pairs){{KEY_FILE}, {posix->file}};
	call_run(call);
	return call;
}

struct call *posix_enter_file(struct posix_call *posix, int fd)
{
	run_begin_weighing(this_track);
	struct live_track *track = file_known(fd) == NO_FILE ? NULL : posix_track(posix);
	if (!track || (posix_operations[posix->function] == DOES_close && !in_recorded_process()))
		return NULL;
	posix->file = file_of_descriptor(fd, posix->site);
	return posix->file == NO_FILE ? NULL : open_call(track, posix);
}

struct call *posix_enter(const struct posix_call *posix)
{
	struct live_track *track = posix_track(posix);
	bool opens = posix_operations[posix->function] == DOES_open;
	return track && (opens ? in_recorded_process() : in_recorded_memory()) ? open_call(track, posix) : NULL;
}

static void take_back(struct call *call)
{
	struct live_track *track = call->track;
	if (!call->silent && call->line != &call->spare && call->ordinal + 1 == track->ordinal + track->count)
		track->count--;
	else if (!call->silent)
		line_retract(track->thread, call->ordinal);
	track_publish(track);
	track->depth = (int)(call - track->calls);
}

/* The names of buffers are meant for the MPI call to come. */
void posix_finish(struct call *call, const struct posix_call *posix, int64_t bytes)
{
	struct live_track *track = call->track;
	struct buffer_names buffers = track->next_buffers;
	if (track != this_track || call != &track->calls[track->depth - 1])
		return;
	if (posix->file == NO_FILE)
		take_back(call);
	else
		run_take(call, posix, bytes);
	track->next_buffers = buffers;
}

void bytes_seen(bool recorded, int fd, enum file_operation operation, int64_t bytes)
{
	if (bytes && (recorded || (this_track && this_track->depth) || probe.mode & MODE_PAUSED || !is_of_file(fd)))
		count_known_bytes(operation == DOES_write, bytes);
}

static void start(void)
{
#define NAME_OF(name, ...) #name,
	static const char *const names[] = {POSIX_FUNCTIONS(NAME_OF) FILE_OPERATIONS(NAME_OF)};
	posix_labels = labels_of(names, COUNT(names));
	names_start();
	runs_start();
}

static void start_track(struct live_track *track)
{
	track->run_end = track->sleep_end = UINT64_MAX;
	track->run = calloc(1, sizeof *track->run);
}

/* The thread may have been cancelled in a call. */
static void end_track(struct live_track *track)
{
	if (track->depth && is_ours(&track->calls[track->depth - 1]))
		call_around(track, track->calls[track->depth - 1].frame);
	struct call_run *run = track->run;
	track->run_end = UINT64_MAX;
	track->run = NULL;
	free(run);
}

/* The file's own bytes are counted once it has been read. */
static void note_unseen(const char *when)
{
	char text[512] = "";
	int64_t read = known_bytes[0], written = known_bytes[1];
	const char *second = read_start("/proc/self/io", text, sizeof text) ? strstr(text, "wchar: ") : NULL;
	count_known_bytes(false, (int64_t)strlen(text));
	if (second && starts_with(text, "rchar: "))
		note("unseen-%s %" PRId64 " %" PRId64, when,
		     (int64_t)strtoll(text + strlen("rchar: "), NULL, 10) - read,
		     (int64_t)strtoll(second + strlen("wchar: "), NULL, 10) - written);
}

static void note_totals(const char *when)
{
	note_unseen(when);
	runs_note_weight();
}

const struct source posix_source = {"io",
				    HOOK_SETS(&plain_hooks, &stream_hooks),
				    .start = start,
				    .track_start = start_track,
				    .track_end = end_track,
				    .usage = note_totals};
