#include "filters/model/step_edges.h"

#include "filters/model/loops.h"
#include "monitor/trace/event/attrs.h"

enum { COLLECTIVES_KEPT = 4096 };
enum { THREADS_TRIED = 4, CALLS_PAST_A_NEIGHBOUR = 3 /* which takes a send and a receive */ };

static const uint32_t sign_kinds[SIGNS] = {
	[SIGN_MARKS] = KIND_BIT(KIND_MARK), [SIGN_REGIONS] = KIND_BIT(KIND_ENTER) | KIND_BIT(KIND_LEAVE)};

/* A thread besides the first is tried only if it has such lines. */
static const uint32_t further_kinds[SIGNS] = {
	[SIGN_MARKS] = KIND_BIT(KIND_MARK),
	[SIGN_CALLS] = TALK_KINDS | KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | KIND_BIT(KIND_ACC),
};

struct edge_walk {
	struct flow_walk walk;
	struct paged *moments;
	struct node_edges *edges;
	struct flow_moment end; /* of the latest step, as far as it is known */
	int64_t lead_in;	/* the computing with which the second step begins */
	int64_t lead_out;	/* that with which the step before the latest ends, after the vertex `tail` */
	uint32_t tail;
	struct flow_moment first_call;
	uint32_t loop;		       /* of the latest step */
	uint64_t reductions, messages; /* the calls of each kind in the steps */
};

static struct flow_moment *edge_at(struct paged *moments, const struct node_edges *edges, uint64_t edge)
{
	return paged_at(moments, edges->first + edge);
}

/* At a time that is no earlier than the latest call's entry. */
static struct flow_moment moment_at(const struct flow_walk *walk, const struct flow_moment *earlier, int64_t time)
{
	struct flow_moment moment = walk->spent;
	int64_t ahead = GREATER(moment.time - time, 0);
	moment.communicating = GREATER(moment.communicating - ahead, earlier->communicating);
	moment.io = GREATER(moment.io - ahead, earlier->io);
	moment.time = time;
	return moment;
}

static void begin_step(struct edge_walk *at, struct flow_moment edge)
{
	*edge_at(at->moments, at->edges, at->edges->steps++) = at->end = edge;
}

static inline struct site_life *note_site(struct node_edges *edges, const struct flow_walk *walk,
					  const struct event *line)
{
	uint32_t vertex = walk->vertex;
	while (BUFFER_COUNT(&edges->sites, struct site_life) <= vertex)
		BUFFER_PUSH(&edges->sites, struct site_life)->first = NONE;
	struct site_life *life = BUFFER_ITEMS(&edges->sites, struct site_life) + vertex;
	if (life->first == NONE)
		*life = (struct site_life){site_outside_wrappers(walk->flow->paths, line), .first = line->time};
	life->last = line->time;
	return life;
}

/* The last step gets as much of the computing that follows the loop as the one before had in that place. */
static void extend_last_step(struct edge_walk *at, const struct event *line)
{
	const struct flow_walk *walk = &at->walk;
	if (walk->arc->key.from == at->tail && at->end.time == walk->before.time)
		at->end = moment_at(walk, &walk->before, LESSER(line->time, capped_sum(at->end.time, at->lead_out)));
}

/* A step mostly begins as the last call of the one before returns. */
static void follow_loop(struct edge_walk *at, const struct event *line)
{
	const struct flow_walk *walk = &at->walk;
	const struct flow_vertex *call = flow_vertex(walk->flow, walk->vertex);
	uint32_t loop = call->loop;
	if (walk->arc && walk->arc->begins_step) {
		struct flow_moment edge =
			walk->arc->begins_at_call ? moment_at(walk, &walk->before, line->time) : walk->before;
		if (at->edges->steps == 0)
			at->first_call = moment_at(walk, &walk->before, line->time);
		if (at->edges->steps == 1)
			at->lead_in = line->time - edge.time;
		if (at->loop && at->loop != loop)
			*BUFFER_PUSH(&at->edges->loops, int64_t) = edge.time;
		at->loop = loop;
		at->lead_out = edge.time - walk->before.time;
		at->tail = walk->arc->key.from;
		begin_step(at, edge);
	}
	if (walk->arc && !loop && at->lead_out)
		extend_last_step(at, line);
	if (!at->edges->steps || !loop)
		return;
	at->end = walk->after;
	at->reductions += call->reduces;
	at->messages += !call->reduces && (call->gives || call->takes);
}

/* A turn with both messages and a reduction is a step however little it computes, and no pass over one neighbour. */
static bool turns_are_whole(const struct edge_walk *at)
{
	return 2 * LESSER(at->reductions, at->messages) > at->edges->steps;
}

/* The computing before the first call may be set-up as well. The first step gets as much of it as the second has. */
static void trim_first_step(struct edge_walk *at)
{
	struct flow_moment *first = edge_at(at->moments, at->edges, 0);
	if (at->first_call.time - at->lead_in > first->time) {
		*first = at->first_call;
		first->time -= at->lead_in;
	}
}

/* After the last mark, the step lasts as long as it repeats calls of earlier steps. */
static void follow_names(struct edge_walk *at, const struct event *line, const struct site_life *life, bool marks)
{
	struct node_edges *edges = at->edges;
	if (line->kind == KIND_CALL) {
		if (marks && life && edges->steps && life->first < edge_at(at->moments, edges, edges->steps - 1)->time)
			at->end = at->walk.after;
		return;
	}
	if (!line->name || strcmp(line->name->text, STEP_NAME) != 0)
		return;
	struct flow_moment now = moment_at(&at->walk, &at->end, line->time);
	if (marks && !edges->steps && (edges->numbered = attrs_number(line, ATTR_VALUE, 0) > 0))
		edges->skipped = (uint64_t)(attrs_number(line, ATTR_VALUE, 0) - 1) % TIME_MAX;
	if (line->kind == KIND_LEAVE)
		at->end = now;
	else
		begin_step(at, now);
}

static void close_steps(struct edge_walk *at, const struct node *node, enum step_sign sign)
{
	struct node_edges *edges = at->edges;
	if (!edges->steps)
		return;
	if (edges->numbered)
		at->end = moment_at(&at->walk, &at->end, node->end);
	if (sign >= SIGN_CALLS)
		trim_first_step(at);
	else if (!edges->numbered && at->end.time == edge_at(at->moments, edges, edges->steps - 1)->time)
		edges->steps--;
	*edge_at(at->moments, edges, edges->steps) = at->end;
	if (sign == SIGN_CALLS && !turns_are_whole(at))
		edges_join_turns(at->moments, edges, at->messages < CALLS_PAST_A_NEIGHBOUR * edges->steps);
	if (edges->steps < (edges->numbered ? 1 : sign >= SIGN_CALLS ? STEPS_MIN : 2))
		edges->steps = 0;
}

static struct flow_walk start(struct step_finder *finder, const struct track *track, uint32_t kinds,
			      struct node_edges *edges)
{
	edges->track = track;
	edges->merged = finder->flow.merged;
	edges->numbered = edges->copied = false;
	edges->steps = edges->skipped = edges->sites.length = edges->loops.length = 0;
	return flow_walk(&finder->flow, track, kinds);
}

int edges_apply(struct step_finder *finder, const struct track *track, struct node_edges *edges)
{
	struct edge_walk at = {start(finder, track, sign_kinds[finder->sign], edges), finder->moments, .edges = edges};
	for (const struct event *line; (line = flow_next(&at.walk));) {
		const struct site_life *life = at.walk.arc ? note_site(edges, &at.walk, line) : NULL;
		if (finder->sign >= SIGN_CALLS)
			follow_loop(&at, line);
		else
			follow_names(&at, line, life, finder->sign == SIGN_MARKS);
	}
	close_steps(&at, trace_node(finder->flow.trace, track->node), finder->sign);
	return flow_close(&at.walk);
}

struct collective_caller {
	struct {
		const struct ident *comm;
		const struct word *site;
	} key;
	int32_t thread;
	bool is_known;
};

/* Two threads that make one collective on one communicator cannot do so at once. That is usual for `omp single`. */
static bool threads_take_turns(struct trace *trace, const struct node *node)
{
	size_t callers = 0;
	for (const struct track *track = node->tracks; track < node->tracks + node->track_count; track++)
		callers += (track->kinds & KIND_BIT(KIND_COLL)) != 0;
	if (callers < 2)
		return false;
	struct map seen = MAP_OF(struct collective_caller);
	struct scan *scan = scan_open(trace, (struct selection){node, KIND_BIT(KIND_COLL), .quiet = true});
	bool shared = false;
	for (const struct event *line; !shared && seen.count < COLLECTIVES_KEPT && (line = scan_next(scan));) {
		struct collective_caller sought = {{line->comm, line->site}, line->thread, true};
		struct collective_caller *caller = map_get(&seen, &sought.key);
		shared = caller->is_known && caller->thread != line->thread;
		*caller = sought;
	}
	scan_close(scan);
	map_free(&seen);
	return shared;
}

static int try_sign(struct step_finder *finder, enum step_sign sign, const struct track *track,
		    struct node_edges *edges)
{
	struct call_flow *flow = &finder->flow;
	flow_free(flow);
	*flow = flow_new(flow->trace, flow->paths, sign == SIGN_FOREIGN_CALLS);
	flow->merged = sign == SIGN_CALLS && !track->thread &&
		       threads_take_turns(flow->trace, trace_node(flow->trace, track->node));
	finder->sign = sign;
	int loops = sign >= SIGN_CALLS ? loops_find(flow, track) : 1;
	return loops > 0 ? edges_apply(finder, track, edges) : loops;
}

/* Whether a further thread, not the first, has such lines long after these steps. They are then only some of them. */
static bool is_relieved(struct step_finder *finder, const struct node *node, uint32_t kinds,
			const struct node_edges *edges)
{
	int64_t begin = edge_at(finder->moments, edges, 0)->time;
	int64_t end = edge_at(finder->moments, edges, edges->steps)->time;
	struct selection later = {.kinds = kinds, .from = capped_sum(end, end - begin), .quiet = true};
	bool found = false;
	for (later.track = node->tracks + 1; later.track < node->tracks + node->track_count && !found; later.track++) {
		if (later.track == edges->track || !(later.track->kinds & kinds))
			continue;
		struct scan *scan = scan_open(finder->flow.trace, later);
		found = scan_next(scan);
		scan_close(scan);
	}
	return found;
}

/* The first thread, and then others that have such lines. */
static int try_threads(struct step_finder *finder, enum step_sign sign, const struct node *node, uint32_t kinds,
		       struct node_edges *edges)
{
	const struct track *track = node->tracks, *end = track + node->track_count;
	for (int tried = 0; track < end && tried < THREADS_TRIED && !edges->steps; track++) {
		if (tried && !(track->kinds & kinds))
			continue;
		if (try_sign(finder, sign, track, edges) < 0)
			return -1;
		if (tried++ && edges->steps && is_relieved(finder, node, kinds, edges))
			edges->steps = 0;
	}
	return 0;
}

int edges_learn(struct step_finder *finder, const struct node *node, struct node_edges *edges)
{
	edges->track = node->tracks;
	edges->steps = 0;
	for (enum step_sign sign = 0; sign < SIGNS; sign++)
		if (node->kinds & (sign_kinds[sign] ?: KIND_BIT(KIND_CALL)) &&
		    try_threads(finder, sign, node, further_kinds[sign], edges) < 0)
			return -1;
	return 0;
}

/* Outside its life a node computes nothing, so that time counts as if it were in calls. */
static struct flow_moment copied_moment(const struct flow_walk *walk, const struct node *node,
					const struct flow_moment *earlier, int64_t time)
{
	struct flow_moment moment = moment_at(walk, earlier, time);
	moment.communicating += LESSER(time - node->start, 0) + GREATER(time - node->end, 0);
	return moment;
}

int edges_copy(struct step_finder *finder, const struct track *track, const struct node_edges *from,
	       struct node_edges *edges)
{
	const struct node *node = trace_node(finder->flow.trace, track->node);
	struct flow_walk walk = start(finder, track, 0, edges), passed = walk;
	struct flow_moment earlier = walk.spent;
	const struct event *line = flow_next(&walk);
	for (uint64_t edge = 0; edge <= from->steps; edge++) {
		int64_t time = ((const struct flow_moment *)paged_read(finder->moments, from->first + edge))->time;
		for (; line && line->time < time; line = flow_next(&walk)) {
			if (walk.arc)
				note_site(edges, &walk, line);
			earlier = passed.spent;
			passed = walk;
		}
		*edge_at(finder->moments, edges, edge) = copied_moment(&passed, node, &earlier, time);
	}
	edges->steps = from->steps;
	edges->copied = true;
	return flow_close(&walk);
}
