#include "filters/now/stands.h"

#include <stdlib.h>

#include "filters/model/calls.h"
#include "filters/model/cut.h"
#include "filters/model/summary.h"
#include "filters/tables/pending.h"
#include "monitor/trace/scan.h"

#define COMMUNICATION \
	(KIND_BIT(KIND_SEND) | KIND_BIT(KIND_POST) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_DONE) | KIND_BIT(KIND_COLL) | \
	 KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | KIND_BIT(KIND_ACC))

#define SAMPLED_AT_MOST (20 * SECOND)

/* A thread that spends less than a quarter of its time in polls computes, and only looks in between. */
enum { POLLING_SHARE = 4 };

/* The end of one track. */
struct tail {
	struct stand *stand;
	const struct paths *paths;
	struct event open, latest, poll, sleep;
	int64_t progress; /* the end of the latest call that other threads or nodes had a part in */
	int64_t polls_since, polled, slept;
	bool paused;
};

bool call_polls(const struct word *name)
{
	struct call_type type = call_type(name);
	bool receives = type.pvm && type.class == CALL_RECV;
	return type.class == CALL_TEST || (receives && type.operation == OP_TIMED) ||
	       (type.nonblocking && (receives || type.class == CALL_PROBE || type.class == CALL_WIN_WAIT));
}

static bool communicates(struct call_type type)
{
	return !type.foreign && type.class != CALL_OTHER && type.class != CALL_PACK;
}

bool stand_waits(const struct stand *stand)
{
	struct call_type type = call_type(stand->call.name);
	bool blocks = communicates(type) && !type.nonblocking && type.class != CALL_IO && type.operation != OP_ABORT;
	return stand->state == STAND_POLLING || (stand->state == STAND_IN_CALL && blocks);
}

bool stand_rests(const struct stand *stand)
{
	struct call_type type = call_type(stand->call.name);
	return stand->state == STAND_ENDED || stand->parked ||
	       (stand->state == STAND_IN_CALL && call_is_of_threads(type) && type.operation != OP_TIMED);
}

/* A line of many polls lasts from the first to the last. */
static int64_t reach_of(const struct event *call)
{
	int64_t over = attrs_number(call, ATTR_OVER, 0);
	return call->time + GREATER(call->dur, LESSER(over, TIME_MAX - call->time));
}

static void advance(struct tail *tail, int64_t time, bool heard)
{
	tail->progress = GREATER(tail->progress, time);
	tail->stand->heard = heard ? GREATER(tail->stand->heard, time) : tail->stand->heard;
	tail->poll.name = NULL;
	tail->stand->polls_several = false;
	tail->polled = tail->slept = 0;
}

static void take_poll(struct tail *tail, const struct event *call)
{
	const struct event *last = &tail->poll;
	if (!last->name)
		tail->polls_since = call->time;
	tail->stand->polls_several |= last->name && (last->name != call->name || last->peer != call->peer ||
						     last->tag != call->tag || last->comm != call->comm);
	tail->poll = *call;
	tail->polled = capped_sum(tail->polled, call->dur);
}

static void take_sleep(struct tail *tail, const struct event *call)
{
	tail->sleep = *call;
	tail->slept = capped_sum(tail->slept, call->dur);
	tail->polled = capped_sum(tail->polled, tail->poll.name ? call->dur : 0);
}

/* At the end of a window, the calls that its edge has cut are open. */
static void take_call(struct tail *tail, const struct event *call)
{
	struct call_type type = call_type(call->name);
	bool open = call->attrs && (attrs_has(call, ATTR_UNFINISHED) ||
				    (event_is_cut(call) && event_end(call) == tail->stand->node->of->end));
	tail->latest = *call;
	tail->paused = paused_after(call, tail->paused);
	if (open) {
		tail->open = *call;
		tail->stand->start = event_blank(KIND_CALL, call->node, call->time);
	}
	if (call_polls(call->name))
		take_poll(tail, call);
	else if (type.class == CALL_SLEEP)
		take_sleep(tail, call);
	else if (communicates(type) || call_is_of_threads(type))
		advance(tail, open ? call->time : event_end(call), communicates(type));
}

static void take_line(struct tail *tail, const struct event *line)
{
	if (line->kind == KIND_CALL)
		take_call(tail, line);
	else if (line->kind == KIND_RECV || line->kind == KIND_DONE)
		advance(tail, line->time, true);
	else if (tail->open.name && line->time == tail->open.time && tail->stand->start.kind == KIND_CALL)
		tail->stand->start = *line;
}

/* The chunk before the last one with such lines, since a call's own line may lie there. */
static int64_t tail_start(const struct track *track)
{
	static const uint32_t wanted[] = {COMMUNICATION, KIND_BIT(KIND_CALL)};
	for (size_t k = 0; k < COUNT(wanted); k++)
		for (size_t i = track->chunk_count; i-- > 0;)
			if (track->chunks[i].kinds & wanted[k])
				return track->chunks[i ? i - 1 : 0].first;
	return track->chunks->first;
}

static struct scan *scan_tail(struct trace *trace, const struct stand *stand, uint32_t kinds, int64_t from)
{
	return scan_open(
		trace,
		(struct selection){
			.node = stand->node->of, .track = stand->track, .kinds = kinds, .from = from, .quiet = true});
}

static void enter_state(struct tail *tail, enum stand_state state, const struct event *call, int64_t since)
{
	struct stand *stand = tail->stand;
	stand->state = state;
	stand->call = *call;
	stand->since = since;
	stand->stack = stand->steady = path_of(tail->paths, call);
}

/* A pool's thread that is let go leaves its omp_idle without a team. */
static bool has_ended(const struct tail *tail)
{
	struct call_type type = call_type(tail->latest.name);
	if (tail->open.name)
		return call_type(tail->open.name).operation == OP_THREAD_VACANT;
	return type.operation == OP_THREAD_EXIT ||
	       (type.class == CALL_THREAD_IDLE && !attrs_has(&tail->latest, ATTR_TEAM));
}

static void settle(struct tail *tail)
{
	int64_t end = tail->stand->node->of->end;
	bool sleeps = call_type(tail->open.name).class == CALL_SLEEP;
	bool in_call = tail->open.name && !sleeps && !call_polls(tail->open.name);
	bool polls = tail->poll.name && end - reach_of(&tail->poll) <= (sleeps ? 2 : 1) * LATELY &&
		     tail->polled >= (end - tail->polls_since) / POLLING_SHARE;
	bool mostly_sleeps = tail->slept > (end - tail->progress) / 2 && end - event_end(&tail->sleep) <= LATELY;
	if (tail->stand->node->fate == FATE_FINISHED || has_ended(tail))
		enter_state(tail, STAND_ENDED, &tail->latest, event_end(&tail->latest));
	else if (polls && !in_call)
		enter_state(tail, STAND_POLLING, &tail->poll, tail->polls_since);
	else if ((sleeps || mostly_sleeps) && !in_call)
		enter_state(tail, STAND_SLEEPING, &tail->sleep, mostly_sleeps ? tail->progress : tail->sleep.time);
	else if (tail->open.name)
		enter_state(tail, STAND_IN_CALL, &tail->open, tail->open.time);
	else
		enter_state(tail, tail->paused ? STAND_PAUSED : STAND_COMPUTING, &tail->latest, tail->progress);
}

/* The frame of `a` down to which both are the same, whatever its line. */
static const struct stack_frame *common_frame(const struct stack_frame *a, const struct stack_frame *b)
{
	while (a && b && (a->caller != b->caller || a->routine != b->routine)) {
		uint32_t depth = GREATER(a->depth, b->depth);
		a = a->depth == depth ? a->caller : a;
		b = b->depth == depth ? b->caller : b;
	}
	return b ? a : NULL;
}

static const struct stack_frame *stack_of_sample(const struct paths *paths, const struct event *sample)
{
	const struct stack_frame *path = path_of(paths, sample);
	return path ? frame_below(path->caller, path->routine, sample->site, path->flags)
		    : frame_below(NULL, sample->name ?: word_of("(unnamed)"), sample->site, 0);
}

/* The first half of the stretch may have been spent on the way to where it stays. A stack that was cut has nothing in
 * common with the others, and is passed over. */
static int look_outside(struct trace *trace, struct tail *tail)
{
	struct stand *stand = tail->stand;
	int64_t end = stand->track->end, seen = tail->latest.name ? reach_of(&tail->latest) : stand->since;
	int64_t from = end - LESSER(GREATER(end - stand->since, 0) / 2, SAMPLED_AT_MOST);
	struct event last = {0};
	const struct stack_frame *common = NULL;
	struct scan *scan = scan_tail(trace, stand, KIND_BIT(KIND_SAMPLE), GREATER(from - LATELY, stand->since));
	for (const struct event *sample; (sample = scan_next(scan));) {
		if (attrs_has(sample, ATTR_CALL) || sample->name == word_of(ROUTINE_OFF_CPU))
			continue;
		const struct stack_frame *path = path_of(tail->paths, sample);
		common = common && sample->time > from ? common_frame(path, common) ?: common : path;
		last = *sample;
	}
	stand->after_call = tail->latest.name && (last.kind != KIND_SAMPLE || last.time < seen - LATELY);
	if (last.kind == KIND_SAMPLE && !stand->after_call)
		stand->stack = stack_of_sample(tail->paths, &last);
	stand->steady = common_frame(stand->stack, common) ?: stand->stack;
	seen = GREATER(seen, last.time);
	if (stand->node->of->end - seen > LATELY + LESSER(sample_time(&last), LATELY)) {
		stand->state = STAND_UNSEEN;
		stand->since = seen;
	}
	return scan_close(scan);
}

/* The monitor looks once a second. A thread that it found blocked soon after its last sign has been so since then. */
static void take_blockage(struct tail *tail, const struct event *blocked)
{
	struct stand *stand = tail->stand;
	stand->state = STAND_BLOCKED;
	stand->since = blocked->time - stand->since > 2 * LATELY ? blocked->time : stand->since;
	stand->stack = stand->steady = path_of(tail->paths, blocked);
	stand->after_call = false;
	stand->parked = attrs_has(blocked, ATTR_PARKED);
}

static int read_thread(struct trace *trace, struct stand *stand, const struct event *blocked)
{
	const uint32_t kinds = KIND_BIT(KIND_CALL) | KIND_BIT(KIND_SEND) | KIND_BIT(KIND_COLL) | KIND_BIT(KIND_RECV) |
			       KIND_BIT(KIND_DONE);
	struct tail tail = {stand, paths_of(trace), .progress = stand->tail = tail_start(stand->track)};
	stand->heard = NONE;
	struct scan *scan = scan_tail(trace, stand, kinds, stand->tail);
	for (const struct event *line; (line = scan_next(scan));)
		take_line(&tail, line);
	settle(&tail);
	if (scan_close(scan) < 0 || (stand->state == STAND_COMPUTING && look_outside(trace, &tail) < 0))
		return -1;
	if (stand->state == STAND_UNSEEN && blocked->name)
		take_blockage(&tail, blocked);
	return 0;
}

/* Where there are no call paths, the open regions make the stack. */
static int take_region(const struct event *line, void *context)
{
	struct node_stand *node = context;
	THREADS_EACH(node, stand)
	if (line->kind == KIND_ENTER && line->name && stand->track->thread == line->thread)
		stand->stack = stand->steady = frame_below(stand->stack, line->name, line->site, 0);
	return 0;
}

static void take_end(struct stands *stands, struct node_stand *node, const struct event *end)
{
	const struct word *cause = attrs_word(end, ATTR_CAUSE);
	bool cut_off = trace_fact(stands->trace, "window") && node->of->end == stands->trace->end;
	node->torn = cause == word_of("unknown");
	node->present = cause == word_of("running") || cause == word_of("stopped");
	stands->running |= node->present;
	if (attrs_word(end, ATTR_COMPLETE) != word_of("no"))
		node->fate = cut_off ? FATE_LIVES : FATE_FINISHED;
	else if (node->present || node->fate != FATE_DIED)
		node->fate = cause == word_of("stopped") ? FATE_STOPPED : FATE_LIVES;
}

/* `blocked` gets each thread's latest such line. */
static int read_definitions(struct stands *stands, struct node_stand *node, struct event *blocked)
{
	for (size_t i = 0; i < node->of->track_count; i++) {
		struct scan *scan = scan_tail(stands->trace, &node->threads[i], KIND_BIT(KIND_DEF), 0);
		for (const struct event *line; (line = scan_next(scan));)
			if (event_defines(line, "node")) {
				node->host = attrs_word(line, ATTR_HOST);
				node->multiple = attrs_has(line, ATTR_MULTIPLE);
				node->strangers = node->multiple && attrs_number(line, ATTR_STRANGERS, 1);
			} else if (event_defines(line, "track")) {
				node->threads[i].name = attrs_word(line, ATTR_NAME);
			} else if (event_defines(line, "blocked")) {
				blocked[i] = *line;
			} else if (event_defines(line, "end")) {
				take_end(stands, node, line);
			}
		if (scan_close(scan) < 0)
			return -1;
	}
	return 0;
}

static int read_node(struct stands *stands, struct node_stand *node)
{
	struct trace *trace = stands->trace;
	struct event *blocked = allocate(node->of->track_count, sizeof *blocked);
	int result = read_definitions(stands, node, blocked);
	bool has_stacks = false;
	node->heard = node->of->start;
	THREADS_EACH(node, stand)
	{
		result = result < 0 ? result : read_thread(trace, stand, &blocked[stand - node->threads]);
		node->heard = GREATER(node->heard, stand->heard);
		node->pvm |= call_type(stand->call.name).pvm;
		has_stacks |= stand->stack != NULL;
	}
	free(blocked);
	if (result < 0 || has_stacks || node->fate == FATE_FINISHED || !(node->of->kinds & KIND_BIT(KIND_ENTER)))
		return result;
	return scan_context(trace, node->of, node->of->end + 1, take_region, node);
}

/* A node's `def end` line has the last word. Invented traces and windows may lack it. */
static int presume_fate(struct stands *stands, struct node_stand *node, bool died)
{
	struct summary summary;
	if (summary_of_node(stands->trace, node->of, &summary) < 0)
		return -1;
	bool lives = summary.of[TOTAL_INCOMPLETE].calls || trace_fact(stands->trace, "window");
	node->fate = died ? FATE_DIED : lives ? FATE_LIVES : FATE_FINISHED;
	return 0;
}

int stands_open(struct stands *stands, struct trace *trace)
{
	*stands = (struct stands){trace, allocate(trace->node_count + 1, sizeof *stands->nodes),
				  allocate(trace->track_count + 1, sizeof *stands->threads), false};
	bool *died = paths_of(trace) ? nodes_that_died(trace) : NULL;
	int result = died ? 0 : -1;
	for (size_t i = 0; result == 0 && i < trace->node_count; i++) {
		struct node_stand *node = &stands->nodes[i];
		node->of = &trace->nodes[i];
		node->threads = &stands->threads[node->of->tracks - trace->tracks];
		THREADS_EACH(node, stand)
		*stand = (struct stand){&node->of->tracks[stand - node->threads], .node = node};
		result = presume_fate(stands, node, died[i]) < 0 ? -1 : read_node(stands, node);
	}
	for (struct node_stand *node = stands->nodes; stands->running && node < stands->nodes + trace->node_count;
	     node++)
		node->fate = node->fate == FATE_LIVES && !node->present && !node->torn ? FATE_DIED : node->fate;
	free(died);
	return result;
}

void stands_close(struct stands *stands)
{
	STANDS_EACH(stands, stand)
	buffer_free(&stand->needs);
	free(stands->nodes);
	free(stands->threads);
}

struct node_stand *stands_node(const struct stands *stands, int32_t number)
{
	const struct node *node = number == NONE ? NULL : trace_node(stands->trace, number);
	return node ? &stands->nodes[node - stands->trace->nodes] : NULL;
}
