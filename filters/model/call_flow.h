/* Which call follows which on one thread: the graph in which loops.h finds the steps.
 *
 * A vertex is a call with its site and path. Only calls that involve other nodes are vertices: how often a poll or a
 * local call is made says nothing of the program's loops. */
#pragma once

#include "filters/model/calls.h"
#include "filters/model/paths.h"
#include "monitor/base/map.h"
#include "monitor/trace/scan.h"

enum { FLOW_START = 0 }; /* the vertex before a thread's first call */

/* How closely a call involves other nodes. The owner of a window does not notice a mere access. */
enum contact { CONTACT_BY_FILE, CONTACT_BY_WINDOW, CONTACT_MEETS };

struct flow_vertex {
	struct flow_call {
		const struct word *name, *site;
		const struct stack_frame *path;
	} key;
	bool reduces; /* all members learn its result, as a test of convergence needs */
	bool gives;   /* it sends, or hands out */
	bool takes;   /* it receives, or collects */
	bool starts;  /* it only begins a message, and never waits */
	enum contact contact;
	uint32_t loop; /* set by loops_find: the loop of steps that it lies in, from 1; or 0 */
	/* Private: the arcs last taken from here, and the lines that took them. A loop's last call has two. */
	struct flow_exit {
		const struct word *name, *site;
		int64_t path, node;
		size_t arc;
	} exits[2];
};

struct flow_arc {
	struct flow_ends {
		uint32_t from, to;
	} key;
	int64_t count;
	double weight;	      /* the computing between the two calls, and a little of the second call */
	size_t depth;	      /* the frames that are not seen to return between them */
	size_t sampled_depth; /* the same, going by the samples between them too */
	/* Set by loops_find. The second says that the computing before the call is still the former step's. */
	bool begins_step, begins_at_call;
};

struct call_flow {
	struct trace *trace;
	const struct paths *paths;
	bool foreign; /* the vertices are the calls that are neither MPI's nor PVM's, such as parallel regions */
	/* A walk takes the lines of all the node's threads, which take turns at the calls. Paths, which begin
	 * differently on each, then tell no calls apart. */
	bool merged;
	struct map vertices, arcs;
};

struct call_flow flow_new(struct trace *, const struct paths *, bool foreign);
void flow_free(struct call_flow *);

static inline struct flow_vertex *flow_vertex(const struct call_flow *flow, size_t number)
{
	return BUFFER_ITEMS(&flow->vertices.items, struct flow_vertex) + number;
}

static inline struct flow_arc *flow_arc(const struct call_flow *flow, size_t number)
{
	return BUFFER_ITEMS(&flow->arcs.items, struct flow_arc) + number;
}

/* A moment of a thread, with the time that it has spent in calls until then. */
struct flow_moment {
	int64_t time;
	int64_t communicating, io;
};

/* Follows a thread through the graph, and adds the vertices and arcs that are new. */
struct flow_walk {
	struct call_flow *flow;
	struct scan *scan;
	struct flow_arc *arc;	   /* the one that the latest line has taken, or NULL if that is no vertex */
	struct flow_moment before; /* the end of the latest vertex, poll or parallel region before that line */
	struct flow_moment after;  /* the same, with that line */
	struct flow_moment spent;  /* the end of the latest call of any kind */
	uint32_t vertex;	   /* the latest */
	bool polling;		   /* the latest call but for sleeps is a poll */
	int64_t dozed;		   /* since then */
};

/* It gives the thread's `call` lines, and those of the KIND_BITs in `also`, each good until the next. */
static inline struct flow_walk flow_walk(struct call_flow *flow, const struct track *track, uint32_t also)
{
	const struct node *node = trace_node(flow->trace, track->node);
	struct selection lines = {flow->merged ? node : NULL, .track = flow->merged ? NULL : track,
				  .kinds = KIND_BIT(KIND_CALL) | also, .quiet = true};
	struct flow_moment start = {.time = node->start};
	return (struct flow_walk){flow, scan_open(flow->trace, lines), NULL, start, start, start, .vertex = FLOW_START};
}

/* Private, up to flow_next. */
struct flow_arc *flow_find_arc(struct call_flow *, uint32_t from, const struct event *line);

static inline bool flow_has_vertex(const struct call_flow *flow, struct call_type type)
{
	if (flow->foreign || type.foreign)
		return flow->foreign && (type.class == CALL_THREAD_FORK || (type.foreign && type.class == CALL_OTHER));
	return type.class != CALL_OTHER && type.class != CALL_PACK && !call_is_poll(type);
}

/* NULL if the line is no vertex. */
ALWAYS_INLINE struct flow_arc *flow_arc_to(struct call_flow *flow, uint32_t from, const struct event *line)
{
	const struct flow_exit *exits = flow_vertex(flow, from)->exits;
#pragma GCC unroll 2
	for (const struct flow_exit *exit = exits; exit < exits + 2; exit++)
		if (exit->site == line->site && exit->name == line->name && exit->path == line->path &&
		    exit->node == line->node)
			return flow_arc(flow, exit->arc);
	return flow_has_vertex(flow, call_type(line->name)) ? flow_find_arc(flow, from, line) : NULL;
}

ALWAYS_INLINE void flow_take_call(struct flow_walk *walk, const struct event *line)
{
	struct call_type type = call_type(line->name);
	walk->arc = flow_arc_to(walk->flow, walk->vertex, line);
	bool closes = !walk->arc && walk->flow->foreign && type.class == CALL_THREAD_CLOSE;
	if (type.foreign && !walk->arc && !closes && !call_is_io(type)) {
		walk->dozed = capped_sum(walk->dozed, type.class == CALL_SLEEP ? line->dur : 0);
		return;
	}
	bool polls = !walk->arc && call_is_poll(type);
	if (polls && walk->polling) /* a sleep between two polls is a part of their waiting */
		walk->spent.communicating += LESSER(walk->dozed, line->time - walk->spent.time);
	walk->polling = polls;
	walk->dozed = 0;
	walk->spent.time = event_end(line);
	if (call_is_io(type))
		walk->spent.io += line->dur;
	else if (!type.foreign)
		walk->spent.communicating += line->dur;
	if (walk->arc || closes || polls)
		walk->after = walk->spent;
	if (walk->arc)
		walk->vertex = walk->arc->key.to;
}

/* It is inline, so that a walk does only what its caller looks at. A call from a callback is a part of the call that
 * ran it. */
ALWAYS_INLINE const struct event *flow_next(struct flow_walk *walk)
{
	const struct event *line = scan_next(walk->scan);
	walk->arc = NULL;
	walk->before = walk->after;
	if (line && line->kind == KIND_CALL && line->name && line->time >= walk->spent.time)
		flow_take_call(walk, line);
	return line;
}

/* -1 if interrupted. */
static inline int flow_close(const struct flow_walk *walk)
{
	return scan_close(walk->scan);
}

/* Walks the thread, and counts and weighs the arcs. -1 if interrupted. */
int flow_measure(struct call_flow *, const struct track *);
