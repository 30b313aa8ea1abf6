/* A crew is the threads that one sets to work and then waits for. It starts them at one site, or wakes them in a pool.
 * To the passes they meet at a barrier: one that is done waits there, since its core is idle. Their starter belongs to
 * them if it does a like amount of work meanwhile. They also end apart by starting apart, so their work must explain
 * the waits. */
#include <stdlib.h>

#include "filters/replay/graph/builder.h"

enum {
	CREW_MAX = 256,
	HANDS_OUT_SHARE = 10, /* a starter that does less than this fraction of another's work only hands it out */
	HELPED_FACTOR = 2,    /* one that does so many times as much only has helpers */
};

struct crew_member {
	int64_t object;	  /* of its start, or of the sleep from which it was woken */
	int32_t thread;	  /* NONE until it starts */
	int64_t computed; /* by its thread, before its share */
	bool has_exited;
	struct barrier_member part; /* its source is the latest point at which it may have been done */
};

struct crew {
	const struct word *site; /* of the starts; NULL for a pool */
	struct crew_member starter;
	struct buffer started; /* of struct crew_member */
	size_t joined;
};

static void drop_member(struct builder *builder, const struct crew_member *member)
{
	end_fill(builder, &member->part.share, NULL);
	end_fill(builder, &member->part.source, NULL);
}

void crew_free(struct node_reading *reading)
{
	if (reading->crew)
		buffer_free(&reading->crew->started);
	free(reading->crew);
	reading->crew = NULL;
}

void crew_give_up(struct builder *builder, struct node_reading *reading)
{
	if (!reading->crew)
		return;
	drop_member(builder, &reading->crew->starter);
	BUFFER_EACH (&reading->crew->started, struct crew_member, member)
		drop_member(builder, member);
	crew_free(reading);
}

static struct crew_member *started_on(const struct crew *crew, int32_t thread)
{
	if (crew && thread != NONE)
		BUFFER_EACH (&crew->started, struct crew_member, member)
			if (member->thread == thread)
				return member;
	return NULL;
}

static bool is_starter(const struct crew *crew, int32_t thread)
{
	return crew && crew->starter.thread == thread;
}

static bool is_full(const struct crew *crew)
{
	return BUFFER_COUNT(&crew->started, struct crew_member) == CREW_MAX;
}

static struct crew_member *add_member(struct crew *crew, int64_t object)
{
	struct crew_member *member = BUFFER_PUSH(&crew->started, struct crew_member);
	*member = (struct crew_member){object, .thread = NONE};
	return member;
}

static void begin_work(struct builder *builder, struct node_reading *reading, struct crew_member *member)
{
	end_fill(builder, &member->part.share, NULL);
	member->thread = reading->point.thread;
	member->computed = reading->threads[member->thread].computed;
	member->part.share = source_here(reading);
}

static void end_work(struct builder *builder, struct node_reading *reading, struct crew_member *member)
{
	end_fill(builder, &member->part.source, NULL);
	member->part.work = reading->threads[member->thread].computed - member->computed;
	member->part.source = source_here(reading);
}

/* The current thread sets another to work. Once it has waited for them, that begins a new crew. */
static void hand_out(struct builder *builder, struct node_reading *reading, const struct word *site)
{
	const struct crew *crew = reading->crew;
	if (crew && (!is_starter(crew, reading->thread) || crew->site != site || crew->starter.part.source.blank ||
		     is_full(crew)))
		crew_give_up(builder, reading);
	if (!reading->crew)
		reading->crew = duplicate(&(struct crew){.site = site}, sizeof(struct crew));
	begin_work(builder, reading, &reading->crew->starter);
}

static void take_start(struct builder *builder, struct node_reading *reading, const struct open_call *start)
{
	if (started_on(reading->crew, start->thread)) { /* it has taken the track of one that has ended */
		crew_give_up(builder, reading);
		return;
	}
	BUFFER_EACH (&reading->crew->started, struct crew_member, member)
		if (member->object == start->among.object && member->thread == NONE) {
			begin_work(builder, reading, member);
			return;
		}
}

/* Threads that have just been started may be signalled too. */
static bool wakes_pool(const struct node_reading *reading, const struct open_call *call)
{
	const struct crew *crew = reading->crew;
	return call->type.operation == OP_WAKE && call->thread == reading->talker &&
	       (!crew || (is_starter(crew, call->thread) && (!crew->site || crew->starter.part.source.blank)));
}

static void take_own_call(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	struct crew_member *member = started_on(reading->crew, call->thread), *starter = &reading->crew->starter;
	enum call_class class = call->type.class;
	bool rests = class == CALL_THREAD_SLEEP || (!member && class == CALL_THREAD_JOIN);
	if (!rests && class != CALL_THREAD_LOCK && class != CALL_THREAD_RELEASE) {
		crew_give_up(builder, reading);
	} else if (member && class != CALL_THREAD_LOCK) {
		member->has_exited = call->type.operation == OP_THREAD_EXIT;
		end_work(builder, reading, member);
	} else if (rests && !starter->part.source.blank) {
		end_work(builder, reading, starter);
	}
}

void crew_entry(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	if (call->type.operation == OP_THREAD_CREATE) {
		hand_out(builder, reading, call->site);
		add_member(reading->crew, call->among.object);
	} else if (wakes_pool(reading, call)) {
		hand_out(builder, reading, NULL);
	} else if (reading->crew && call->type.operation == OP_THREAD_START) {
		take_start(builder, reading, call);
	} else if (is_starter(reading->crew, call->thread) || started_on(reading->crew, call->thread)) {
		take_own_call(builder, reading, call);
	}
}

static bool works_beside(const struct crew *crew, int64_t work)
{
	return crew->starter.part.work >= work / HANDS_OUT_SHARE;
}

static bool work_explains(double less_work, double waiting)
{
	return less_work >= waiting / 2;
}

/* The member that has ended its starter's wait, or NULL. What both of them wait for is a lock, and no hand-off. */
static const struct crew_member *awaited_member(const struct crew *crew, const struct open_call *wait, int32_t waker)
{
	const struct crew_member *member = is_starter(crew, wait->thread) ? started_on(crew, waker) : NULL;
	return member && member->object != wait->among.object ? member : NULL;
}

bool crew_holds_up(const struct node_reading *reading, const struct open_call *wait, int32_t waker)
{
	const struct crew *crew = reading->crew;
	const struct crew_member *member = awaited_member(crew, wait, waker);
	return member && works_beside(crew, member->part.work) &&
	       work_explains((double)(member->part.work - crew->starter.part.work),
			     (double)(member->part.source.time - crew->starter.part.source.time));
}

/* It has ended, or has gone back to its sleep. In any other, as for Python's lock, it has more to do. */
static bool is_idle(const struct node_reading *reading, const struct crew_member *member)
{
	if (member->has_exited)
		return !reading->threads[member->thread].depth;
	for (const struct open_call *call = reading->calls; call < reading->calls + reading->call_count; call++)
		if (call->thread == member->thread)
			return call->type.class == CALL_THREAD_SLEEP && call->among.object == member->object;
	return false;
}

static void add_part(struct buffer *parts, struct barrier_member part, const struct open_call *wait)
{
	part.team = part.barrier = wait->activity;
	*BUFFER_PUSH(parts, struct barrier_member) = part;
}

/* A starter that joins them needs no target, since each of its joins has one. */
static void meet(struct builder *builder, struct node_reading *reading, const struct open_call *wait, bool with_starter)
{
	struct buffer parts = {0};
	struct barrier_member own = reading->crew->starter.part;
	own.target = wait->type.class == CALL_THREAD_JOIN ? (struct end){0} : target_here(reading);
	if (!with_starter)
		member_hands_out(builder, &own);
	add_part(&parts, own, wait);
	BUFFER_EACH (&reading->crew->started, struct crew_member, member) {
		if (is_idle(reading, member)) {
			point_while_idle(builder, reading, member->thread, wait->activity);
			member->part.target = target_here(reading);
		}
		add_part(&parts, member->part, wait);
	}
	threads_link_barrier(builder, reading, &parts);
	buffer_free(&parts);
	crew_free(reading);
}

/* Of those that were started. */
struct crew_sums {
	size_t count, done;
	int64_t first, most, last; /* of their starts, their work, and their ends */
	double work, ends;
};

/* The one that wakes the starter may not have gone back to sleep yet. */
static struct crew_sums sums_of(const struct node_reading *reading, int32_t waker)
{
	struct crew_sums sums = {.first = TIME_MAX};
	BUFFER_EACH (&reading->crew->started, struct crew_member, member) {
		sums.count++;
		sums.done += member->part.source.blank && (member->thread == waker || is_idle(reading, member));
		sums.first = LESSER(sums.first, member->part.share.time);
		sums.most = GREATER(sums.most, member->part.work);
		sums.last = GREATER(sums.last, member->part.source.time);
		sums.work += (double)member->part.work;
		sums.ends += (double)member->part.source.time;
	}
	return sums;
}

/* Threads that have run one after the other, on one core or under one lock, would gain nothing by even shares. */
static bool ran_together(struct crew_sums sums)
{
	double beside_longest = sums.work - (double)sums.most, together = sums.work - (double)(sums.last - sums.first);
	return together + (double)sums.count * PROMPT_NANOSECONDS >= beside_longest / 2;
}

static bool is_uneven_crew(const struct crew *crew, struct crew_sums sums, bool with_starter)
{
	const struct barrier_member *own = with_starter ? &crew->starter.part : &(struct barrier_member){0};
	double count = (double)sums.count + with_starter;
	return sums.done == sums.count && count > 1 && ran_together(sums) && own->work / HELPED_FACTOR <= sums.most &&
	       work_explains(count * (double)GREATER(sums.most, own->work) - sums.work - (double)own->work,
			     count * (double)GREATER(sums.last, own->source.time) - sums.ends -
				     (double)own->source.time);
}

static void end_starters_wait(struct builder *builder, struct node_reading *reading, const struct open_call *wait,
			      int32_t waker)
{
	struct crew *crew = reading->crew;
	struct crew_sums sums = sums_of(reading, waker);
	bool is_own = awaited_member(crew, wait, waker), with_starter = works_beside(crew, sums.most);
	if (is_own && (wait->type.class == CALL_THREAD_JOIN ? ++crew->joined : sums.done) < sums.count)
		return;
	if (is_own && is_uneven_crew(crew, sums, with_starter))
		meet(builder, reading, wait, with_starter);
	else
		crew_give_up(builder, reading);
}

bool crew_takes_on(const struct node_reading *reading, const struct open_call *wait, int32_t waker)
{
	const struct crew *crew = reading->crew;
	return (is_starter(crew, waker) || started_on(crew, waker)) && !crew->site && !is_full(crew) &&
	       !is_starter(crew, wait->thread) && !started_on(crew, wait->thread);
}

void crew_wait_ends(struct builder *builder, struct node_reading *reading, const struct open_call *wait, int32_t waker)
{
	struct crew *crew = reading->crew;
	if (is_starter(crew, wait->thread))
		end_starters_wait(builder, reading, wait, waker);
	else if (crew_takes_on(reading, wait, waker))
		begin_work(builder, reading, add_member(crew, wait->among.object));
}
