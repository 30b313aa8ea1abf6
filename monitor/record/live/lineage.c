#include "monitor/record/live/lineage.h"

#include <math.h>
#include <unistd.h>

#include "monitor/base/temporary.h"
#include "monitor/record/gather/marks.h"
#include "monitor/record/gather/segments.h"
#include "monitor/record/live/present.h"
#include "monitor/record/live/recording.h"

/* A short run is written afresh whenever it has doubled: its clocks and its wrappers are known better by then. So is a
 * run past its limit, whose reader would otherwise keep every event. */
enum { SHORT_RUN_EVENTS = 1 << 18, BOUNDED_RUN_EVENTS = 1 << 24 };

#define STEERING_MAX 1e-3

/* What the settled events of a part rest on. */
struct lineage_node {
	uint64_t key;
	struct node_mark *mark;
	bool is_known;
	int32_t node;
	int threads;
	struct timescale scale;
	int64_t first_ticks, last_ticks;
	uint64_t comms, comms_digest;
};

struct lineage lineage_new(void)
{
	return (struct lineage){.nodes = MAP_OF(struct lineage_node)};
}

void lineage_reset(struct lineage *lineage)
{
	MAP_EACH (&lineage->nodes, struct lineage_node, node)
		node_mark_free(node->mark);
	map_free(&lineage->nodes);
	buffer_free(&lineage->gaps);
	if (lineage->writer) {
		writer_abandon(lineage->writer);
		close(lineage->fd);
	}
	*lineage = lineage_new();
}

static bool is_bounded(const struct run *run)
{
	MAP_EACH (&run->parts, struct part, part)
		BUFFER_EACH (&part->segments, struct listed_segment, segment)
			if (segment->name.end)
				return true;
	return false;
}

static bool may_go_on(const struct lineage *lineage, const struct run *run)
{
	bool has_doubled = lineage->events > 2 * lineage->first_events;
	if (lineage->is_stale || run->parts.count != lineage->nodes.count ||
	    (has_doubled &&
	     (lineage->events < SHORT_RUN_EVENTS || (lineage->events > BOUNDED_RUN_EVENTS && is_bounded(run)))))
		return false;
	MAP_EACH (&run->parts, struct part, part) {
		const struct lineage_node *node = map_find(&lineage->nodes, &part->key);
		if (!node || node->mark->is_stale)
			return false;
	}
	return true;
}

void lineage_mark(struct lineage *lineage, struct run *run)
{
	if (!may_go_on(lineage, run))
		lineage_reset(lineage);
	MAP_EACH (&run->parts, struct part, part) {
		struct lineage_node *node = map_get(&lineage->nodes, &part->key);
		part->mark = node->mark = node->mark ?: node_mark_new();
		part->first_ticks = node->mark->has_begun ? node->first_ticks : part->first_ticks;
		part->last_ticks = GREATER(part->last_ticks, node->last_ticks);
	}
}

/* Crystals drift apart, but what has settled keeps its time. So the scale bends there, to meet the new one by now. */
static struct timescale steered(const struct timescale *old, const struct timescale *fresh, int64_t bend, int64_t now)
{
	struct timescale scale = {ticks_of(old, bend), bend, old->tick};
	int64_t ahead = time_of(fresh, now) - bend;
	if (ahead < SECOND / 2 || now <= scale.ticks)
		return *old;
	scale.tick = (double)ahead / (double)(now - scale.ticks);
	scale.tick = fmin(fmax(scale.tick, fresh->tick * (1 - STEERING_MAX)), fresh->tick * (1 + STEERING_MAX));
	return scale;
}

void lineage_keep_time(const struct lineage *lineage, struct run *run)
{
	MAP_EACH (&run->parts, struct part, part) {
		const struct lineage_node *node = map_find(&lineage->nodes, &part->key);
		const struct clock *clock = map_find(&run->clocks, &part->clock);
		if (node->is_known)
			part->scale = run->clocks.count > 1
					      ? steered(&node->scale, &part->scale, lineage->horizon, clock->last.ticks)
					      : node->scale;
	}
}

/* A communicator's number depends on how many the earlier nodes have made, and it may get its name late. */
static uint64_t comms_digest(struct run *run, const struct part *part, uint64_t count)
{
	uint64_t digest = 0;
	for (uint64_t place = part->first_membership; place < part->first_membership + count; place++) {
		struct membership own = *(const struct membership *)paged_map_at(&run->memberships, place);
		digest = digest * 31 + (uintptr_t)comm_token(run, &own);
	}
	return digest;
}

/* Threads without a track are numbered after those with one. */
static bool still_fits(const struct lineage_node *node, struct run *run, const struct part *part)
{
	return node->node == part->node &&
	       (node->threads == part->threads || node->mark->stacks.threads == node->threads) &&
	       node->comms <= part->end_membership - part->first_membership &&
	       node->comms_digest == comms_digest(run, part, node->comms);
}

static bool take_parts(struct lineage *lineage, struct run *run)
{
	MAP_EACH (&run->parts, struct part, part) {
		struct lineage_node *node = map_find(&lineage->nodes, &part->key);
		if (node->is_known && !still_fits(node, run, part))
			return false;
		uint64_t comms = part->end_membership - part->first_membership;
		*node = (struct lineage_node){part->key,
					      node->mark,
					      true,
					      part->node,
					      part->threads,
					      part->scale,
					      part->first_ticks,
					      part->last_ticks,
					      comms,
					      comms_digest(run, part, comms)};
	}
	return true;
}

static bool is_stale(const struct run *run)
{
	MAP_EACH (&run->parts, struct part, part)
		if (part->mark->is_stale)
			return true;
	return false;
}

/* A process that has not been told its rank may yet get another number, unless it has long been busy without. A
 * summary's totals change for as long as it runs. */
static void set_horizons(struct lineage *lineage, struct run *run)
{
	lineage->horizon = GREATER(run->end - SETTLING_NANOSECONDS, lineage->horizon);
	MAP_EACH (&run->parts, struct part, part) {
		int64_t seen = part->until_ticks == INT64_MAX ? run->end : time_of(&part->scale, part->until_ticks);
		int64_t busy = time_of(&part->scale, part->last_ticks) - time_of(&part->scale, part->first_ticks);
		bool waits =
			run->summary || (!part_has_seat(part) && part->presence != PRESENCE_GONE && busy < 2 * SECOND);
		part->mark->horizon = waits ? INT64_MIN : ticks_of(&part->scale, seen - SETTLING_NANOSECONDS);
	}
}

static int begin(struct lineage *lineage, const struct run *run)
{
	if ((lineage->fd = scratch_file()) < 0)
		return -1;
	if (!(lineage->writer = writer_going_on(lineage->fd, "a snapshot under TMPDIR"))) {
		close(lineage->fd);
		return -1;
	}
	buffer_add(&lineage->gaps, run->gaps.data, run->gaps.length);
	return 0;
}

/* A peer without a part is given the next free number, anew in each pass. */
int lineage_settle(struct lineage *lineage, struct gathering *gathering)
{
	struct run *run = gathering->run;
	bool is_first = !lineage->writer;
	int32_t nodes = run->node_count;
	lineage->is_stale = true;
	if (!take_parts(lineage, run))
		return 1;
	stacks_survey(run, gathering->paths);
	if (!is_first && is_stale(run))
		return 1;
	if (is_first && begin(lineage, run) < 0)
		return -1;
	run->gaps.length = 0;
	buffer_add(&run->gaps, lineage->gaps.data, lineage->gaps.length);
	set_horizons(lineage, run);
	if (nodes_settle(gathering, lineage->writer) < 0 ||
	    (!run->without_source && sources_attach(gathering->sites, lineage->writer, &lineage->sources) < 0))
		return -1;
	lineage->is_stale = is_stale(run) || run->node_count > nodes;
	return !is_first && is_stale(run);
}

struct trace *lineage_snapshot(struct lineage *lineage, struct gathering *gathering, const char *name)
{
	gathering->sources = lineage->sources;
	struct trace *trace = writer_snapshot(lineage->writer, name, gathering_write, gathering);
	lineage->is_stale |= !trace || is_stale(gathering->run);
	lineage->events = trace ? trace->events : 0;
	lineage->first_events = lineage->first_events ?: lineage->events;
	return trace;
}
