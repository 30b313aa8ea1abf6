/* A crew is the threads that one starts at one site and then joins, with nothing but work in between. To the passes
 * they meet at a barrier: one that has ended waits there, since its core is idle. Their starter belongs to them if it
 * does a like amount of work meanwhile. New threads also end apart by starting apart, so their work must explain the
 * waits. */
#include <stdlib.h>

#include "filters/replay/graph/builder.h"

enum {
	CREW_MAX = 256,
	HANDS_OUT_SHARE = 10, /* a starter that does less than this fraction of another's work only hands it out */
	HELPED_FACTOR = 2,    /* one that does so many times as much only has helpers */
};

struct crew_member {
	int64_t object;	  /* of its start, and once it has ended that of its join */
	int32_t thread;	  /* NONE until it starts */
	int64_t computed; /* by its thread, before its share */
	struct barrier_member part;
};

struct crew {
	const struct word *site;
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

static struct crew_member *member_on(struct crew *crew, int32_t thread)
{
	BUFFER_EACH (&crew->started, struct crew_member, member)
		if (member->thread == thread)
			return member;
	return crew->starter.thread == thread ? &crew->starter : NULL;
}

static struct crew_member *member_for(const struct crew *crew, int64_t object, bool ended)
{
	BUFFER_EACH (&crew->started, struct crew_member, member)
		if (member->object == object && (ended ? member->part.source.blank != NULL : member->thread == NONE))
			return member;
	return NULL;
}

static void begin_work(struct builder *builder, struct node_reading *reading, struct crew_member *member)
{
	end_fill(builder, &member->part.share, NULL);
	member->thread = reading->thread;
	member->computed = reading->threads[member->thread].computed;
	member->part.share = source_here(reading);
}

static void end_work(struct node_reading *reading, struct crew_member *member)
{
	if (member->part.source.blank)
		return;
	member->part.work = reading->threads[member->thread].computed - member->computed;
	member->part.source = source_here(reading);
}

static void take_creation(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	const struct crew *crew = reading->crew;
	if (crew && (crew->starter.thread != call->thread || crew->site != call->site ||
		     crew->starter.part.source.blank || BUFFER_COUNT(&crew->started, struct crew_member) == CREW_MAX))
		crew_give_up(builder, reading);
	if (!reading->crew)
		reading->crew = duplicate(&(struct crew){.site = call->site}, sizeof(struct crew));
	*BUFFER_PUSH(&reading->crew->started, struct crew_member) =
		(struct crew_member){call->among.object, .thread = NONE};
	begin_work(builder, reading, &reading->crew->starter);
}

void crew_entry(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	enum call_class class = call->type.class;
	if (call->type.operation == OP_THREAD_CREATE) {
		take_creation(builder, reading, call);
		return;
	}
	struct crew *crew = reading->crew;
	if (!crew)
		return;
	bool starts = call->type.operation == OP_THREAD_START;
	if (starts && member_on(crew, call->thread)) { /* it has taken the track of one that has ended */
		crew_give_up(builder, reading);
		return;
	}
	struct crew_member *member =
		starts ? member_for(crew, call->among.object, false) : member_on(crew, call->thread);
	if (!member)
		return;
	if (starts) {
		begin_work(builder, reading, member);
	} else if (member == &crew->starter ? class == CALL_THREAD_JOIN : call->type.operation == OP_THREAD_EXIT) {
		member->object = call->among.object;
		end_work(reading, member);
	} else if (class != CALL_THREAD_LOCK && class != CALL_THREAD_RELEASE) {
		crew_give_up(builder, reading);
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

static const struct crew_member *joined_by(const struct crew *crew, const struct open_call *join)
{
	return crew && join->thread == crew->starter.thread ? member_for(crew, join->among.object, true) : NULL;
}

bool crew_holds_up(const struct node_reading *reading, const struct open_call *join)
{
	const struct crew_member *member = joined_by(reading->crew, join);
	return member && works_beside(reading->crew, member->part.work) &&
	       work_explains((double)(member->part.work - reading->crew->starter.part.work),
			     (double)(member->part.source.time - reading->crew->starter.part.source.time));
}

static void add_part(struct buffer *parts, struct barrier_member part, const struct open_call *join)
{
	part.team = part.barrier = join->activity;
	*BUFFER_PUSH(parts, struct barrier_member) = part;
}

/* The starter needs no target, since each of its joins has one. */
static void meet(struct builder *builder, struct node_reading *reading, const struct open_call *join, bool with_starter)
{
	struct buffer parts = {0};
	if (with_starter)
		add_part(&parts, reading->crew->starter.part, join);
	else
		drop_member(builder, &reading->crew->starter);
	BUFFER_EACH (&reading->crew->started, struct crew_member, member) {
		point_after_end(builder, reading, member->thread, join->activity);
		member->part.target = target_here(reading);
		add_part(&parts, member->part, join);
	}
	threads_link_barrier(builder, reading, &parts);
	buffer_free(&parts);
	crew_free(reading);
}

/* Of those that were started. */
struct crew_sums {
	size_t count, ended;
	int64_t most, last; /* of their work, and of their ends */
	double work, ends;
};

static struct crew_sums sums_of(const struct node_reading *reading)
{
	struct crew_sums sums = {0};
	BUFFER_EACH (&reading->crew->started, struct crew_member, member) {
		sums.count++;
		sums.ended += member->part.source.blank && !reading->threads[member->thread].depth;
		sums.most = GREATER(sums.most, member->part.work);
		sums.last = GREATER(sums.last, member->part.source.time);
		sums.work += (double)member->part.work;
		sums.ends += (double)member->part.source.time;
	}
	return sums;
}

static bool is_uneven_crew(const struct crew *crew, struct crew_sums sums, bool with_starter)
{
	const struct barrier_member *own = with_starter ? &crew->starter.part : &(struct barrier_member){0};
	double count = (double)sums.count + with_starter;
	return sums.ended == sums.count && count > 1 && own->work / HELPED_FACTOR <= sums.most &&
	       work_explains(count * (double)GREATER(sums.most, own->work) - sums.work - (double)own->work,
			     count * (double)GREATER(sums.last, own->source.time) - sums.ends -
				     (double)own->source.time);
}

void crew_join(struct builder *builder, struct node_reading *reading, const struct open_call *join)
{
	struct crew *crew = reading->crew;
	if (!crew || join->thread != crew->starter.thread)
		return;
	bool is_own = joined_by(crew, join);
	if (is_own && ++crew->joined < BUFFER_COUNT(&crew->started, struct crew_member))
		return;
	struct crew_sums sums = sums_of(reading);
	bool with_starter = works_beside(crew, sums.most);
	if (is_own && is_uneven_crew(crew, sums, with_starter))
		meet(builder, reading, join, with_starter);
	else
		crew_give_up(builder, reading);
}
