#include "monitor/guest/posix/runs.h"

#include <inttypes.h>

#include "monitor/guest/core/notes.h"

/* In milliseconds. They bound how far a line may lie from the calls that it stands for. */
enum { CALL_MAX = 10, GAP_MAX = 1, GAPS_MAX = 10, RUN_MAX = 1000 };

enum { WEIGHINGS_MIN = 16, WEIGHTS_A_MILLISECOND = 200 /* a heavier one was interrupted */ };

static struct clock_reading birth;
static int64_t weight, weighings;

void runs_start(void)
{
	birth = clock_read();
}

static int64_t ticks_in(int milliseconds)
{
	static int64_t millisecond;
	if (!__atomic_load_n(&millisecond, __ATOMIC_RELAXED)) {
		struct clock_reading now = clock_read();
		double rate =
			(double)(now.ticks - birth.ticks) / (double)GREATER(now.nanoseconds - birth.nanoseconds, 1);
		__atomic_store_n(&millisecond, (int64_t)(rate * 1e6), __ATOMIC_RELAXED);
	}
	return milliseconds * millisecond;
}

/* A line has room for four pairs, so one of many failed calls leaves the file to its `io` line. */
void run_make_folded(struct run_member *member)
{
	struct line *line = member->line;
	line->pairs = (struct pairs){{KEY_REPEAT, KEY_MIN, KEY_MAX}, {1, line->dur, line->dur}};
	if (member->call.error)
		pairs_add(&line->pairs, KEY_ERROR, member->call.error);
	if (!member->call.file)
		return;
	pairs_add(&line->pairs, KEY_FILE, member->call.file);
	pairs_add(&line[1].pairs, KEY_REPEAT, 1);
}

static void lay_end_to_end(struct call_run *run, struct run_member *from)
{
	for (struct run_member *member = from + 1; member < run->members + run->count; member++) {
		struct line *line = member->line, *before = member[-1].line;
		line->time = GREATER(line->time, before->time + before->dur);
		if (member->call.file)
			line[1].time = line->time;
	}
}

static bool is_brief(const struct call *call)
{
	return call->end - call->start < ticks_in(CALL_MAX);
}

static bool continues(const struct call_run *run, const struct call *call)
{
	const struct live_track *track = call->track;
	int64_t gap = call->start - run->end;
	return track->run_end == call->ordinal && run->ordinal == track->ordinal &&
	       call->ordinal + 1 == track->ordinal + track->count && call->line != &call->spare && is_brief(call) &&
	       gap < ticks_in(GAP_MAX) && run->gaps + gap < ticks_in(GAPS_MAX) &&
	       call->end - run->start < ticks_in(RUN_MAX);
}

static struct run_member *member_like(struct call_run *run, const struct line *line, const struct posix_call *call)
{
	for (struct run_member *member = run->members; member < run->members + run->count; member++)
		if (member->line->site == line->site && member->line->name == line->name &&
		    member->call.file == call->file && member->call.error == call->error &&
		    member->call.buffered == call->buffered &&
		    (!call->buffered || (member->call.site == call->site && member->call.frame == call->frame)))
			return member;
	return NULL;
}

static void end_weighing(const struct call_run *run, int64_t start, int64_t end)
{
	int64_t ticks = clock_ticks() - end + start - run->entered;
	if (run->entered > start || ticks > ticks_in(1) / WEIGHTS_A_MILLISECOND)
		return;
	__atomic_add_fetch(&weight, ticks, __ATOMIC_RELAXED);
	__atomic_add_fetch(&weighings, 1, __ATOMIC_RELAXED);
}

void runs_note_weight(void)
{
	int64_t ticks = __atomic_exchange_n(&weight, 0, __ATOMIC_RELAXED);
	int64_t count = __atomic_exchange_n(&weighings, 0, __ATOMIC_RELAXED);
	if (count >= WEIGHINGS_MIN)
		note("cost file-call %" PRId64, ticks / count);
}

/* The call's own line goes first, so that no death can count it twice. */
static void add_to(struct call_run *run, struct run_member *member, struct call *call, int64_t bytes)
{
	struct live_track *track = call->track;
	int64_t dur = call->end - call->start, *values = member->line->pairs.values;
	__atomic_store_n(&track->live->count, --track->count, __ATOMIC_RELEASE);
	run_count(member, bytes);
	values[FOLDED_MIN] = LESSER(values[FOLDED_MIN], dur);
	values[FOLDED_MAX] = GREATER(values[FOLDED_MAX], dur);
	member->line->dur += dur;
	lay_end_to_end(run, member);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	track->depth--;
}

static void add_lines(struct call *call, const struct posix_call *posix, int64_t bytes)
{
	call->line->pairs = (struct pairs){0};
	if (posix->error && !(probe.mode & MODE_SUMMARY))
		pairs_add(&call->line->pairs, KEY_ERROR, posix->error);
	if (!posix->file)
		return;
	if (!(probe.mode & MODE_SUMMARY))
		pairs_add(&call->line->pairs, KEY_FILE, posix->file);
	call_starts(call, KIND_IO, bytes)->pairs = (struct pairs){
		{KEY_FILE, KEY_OP}, {posix->file, posix_labels + POSIX_COUNT + posix_operations[posix->function]}};
}

void run_take(struct call *call, const struct posix_call *posix, int64_t bytes)
{
	struct live_track *track = call->track;
	struct call_run *run = track->run;
	int64_t before = run->end;
	bool goes_on = continues(run, call);
	struct run_member *member = goes_on ? member_like(run, call->line, posix) : NULL;
	if (!member && !(goes_on && run->count < RUN_KINDS)) {
		run->ordinal = track->ordinal;
		run->start = run->end = call->start;
		run->gaps = run->count = 0;
	}
	run->gaps += call->start - run->end;
	run->end = call->end;
	if (member) {
		int64_t start = call->start;
		add_to(run, member, call, bytes);
		if (++run->folds % FOLDS_A_WEIGHING == 0 && run->entered > before)
			end_weighing(run, start, run->end);
		return;
	}
	bool stands_alone = call->ordinal + 1 == track->ordinal + track->count;
	add_lines(call, posix, bytes);
	bool folds = stands_alone && call->line != &call->spare && is_brief(call) && !(probe.mode & MODE_SUMMARY);
	if (folds)
		run->members[run->count++] = (struct run_member){*posix, call->line};
	track->run_end = folds ? track->ordinal + track->count : UINT64_MAX;
	track->sleep_end = stands_alone && !posix->file ? track->ordinal + track->count : UINT64_MAX;
	call_finish(call);
}
