/* Private to the making of a graph. points.c turns a node's events into points, and keeps blanks for their edges.
 * The files edges_*.c bring the ends of each dependency to one rank, which fills them in. */
#pragma once

#include <string.h>

#include "filters/model/comms.h"
#include "filters/model/match.h"
#include "filters/replay/engine/scheduler.h"
#include "filters/replay/graph/graph.h"
#include "filters/replay/graph/lookahead.h"
#include "filters/replay/graph/members.h"
#include "monitor/base/paged_map.h"
#include "monitor/trace/event/nesting.h"

/* One end of a dependency. Without a blank there is none. */
struct end {
	struct blank *blank; /* it tells the end's track; see end_track */
	int64_t time;
	/* Of a target: the start of its stretch if that lies in a call, else INT64_MAX. Of a source: the time of its
	 * track's latest target. */
	int64_t since;
};

/* The place of the track on which an end with a blank lies. */
static inline int32_t end_track(const struct end *end)
{
	return blank_track(end->blank);
}

enum {
	ABSENCE_MIN = 100000, /* nanoseconds away from MPI, that may hold another node up */
	EAGER_BYTES = 256,    /* a plain send of no more is done at once, and under Open MPI no larger one */
};

/* Whether a target that had all else from `ready` on was plainly held until a source: it ended promptly after it. */
static inline bool held_until(const struct end *target, int64_t ready, const struct end *source)
{
	return target->blank && source->blank && source->time <= target->time &&
	       ends_promptly(GREATER(ready, target->since), source->time, target->time);
}

enum packet_type {
	PACKET_FILL,
	PACKET_SEND,
	PACKET_SEND_RESUMED,
	PACKET_SEND_END,
	PACKET_PART,
	PACKET_SUMS,
	PACKET_EPOCH,
	PACKET_VISIT
};

struct fill_packet {
	enum packet_type packet;
	struct blank *blank;
	struct record record;
};

enum outsider { OUTSIDER_RETURNS, OUTSIDER_ENTERS, OUTSIDERS };

/* A node's part in a meeting: a dependency whose ends know a common key. */
struct meeting_part {
	enum packet_type packet;
	int32_t node, rank;
	int32_t members; /* the parts that make it whole */
	uint64_t key, group;
	enum use use;
	bool strict;   /* no member can leave before the sources have entered, whatever the clocks say */
	bool together; /* every member is a source and a target */
	bool blocking;
	enum algorithm { ALGORITHM_TREE, ALGORITHM_SPREAD, ALGORITHM_PAIRWISE } algorithm;
	bool targets;
	int64_t bytes;
	struct end source, target;
	struct end early; /* an earlier place at which the target may have been met */
	/* MPI's algorithm may make any member wait for any other: for the entry of one that has no source for it, or
	 * for its return to MPI after the start of a nonblocking collective. `held` is a second blank at the exit. */
	bool may_be_held;
	struct end outside[OUTSIDERS], held;
	/* Further blanks, if others may wait for just this member: at its entry, and at that of a call which completes
	 * its request after an absence. */
	struct end comes[OUTSIDERS];
};

/* What a node has begun, and will end in a later line or at the exit of its call. */
struct open_request {
	struct request_key {
		int64_t node, number;
	} key;
	struct meeting_part *part; /* of a collective, which the request owns. Without one it is a send. */
	struct begun_send {
		uint64_t ticket; /* the message's, if the receiver is on this rank */
		uint64_t id;
		int rank;
	} send;
};

struct open_call {
	const struct word *name, *site;
	const struct ident *comm, *window;
	struct call_type type;
	size_t activity;
	int32_t thread, peer;
	int64_t tag;
	int64_t entry, exit, line;
	bool unfinished, cut, exclusive;
	/* A run of fruitless tests is one call, which ends at `exit` if the last one succeeds. */
	bool polling;
	bool probing; /* the line of the last does not tell whether it has found what it looked for */
	bool vague;   /* nor do the lines tell what that is */
	int64_t polls, polled, latest_entry; /* their number, the time inside them, and the last one's entry */
	int64_t slept;			     /* between them */
	int64_t flushed;		     /* the monitor's pauses since that one */
	struct blank *spare;		     /* for a source at the entry, when other points have come since */
	uint64_t matched;		     /* the ticket of the message that a matched probe holds */
	struct buffer due;		     /* of struct open_request */
	struct among_threads {		     /* only for their calls */
		bool recorded, folded;
		int64_t object, size, round;
		struct end entered;
	} among;
};

enum {
	TEST_SITES = 4,
	POLL_GAP_MAX = 2000000, /* between two tests: a longer gap may well be work */
};

struct test_series {
	struct test_sites {
		const struct word *all[TEST_SITES];
		int count;
	} in_run, poking; /* those of the open run; and those that are known to lie in the midst of work */
	int64_t least_gaps[TEST_SITES]; /* of the latter: a shorter gap is no such work */
	const struct word *latest;	/* the site of the thread's latest call, if that was a test */
	int64_t exit, dur;		/* of that */
	int64_t wide_gaps;		/* in a row */
	bool is_sampled;		/* as computing, since then */
	bool has_worked;		/* in a long gap, and all since have been long */
};

struct thread {
	int64_t latest, latest_target; /* the times of its latest point, and of the latest with a target */
	bool begun;		       /* it has a point besides that at the node's start, and does not rest since */
	size_t region;
	struct nesting regions;
	const struct word *after;
	size_t interrupted;  /* the computing of which a piece lies before its latest sleep or call on a file, or 0 */
	size_t interrupting; /* that in which its latest sleep lies */
	struct lookahead ahead;
	struct test_series tests;
	struct end found; /* of its latest vague run of tests, for the next message that it receives */
	int depth;	  /* of open calls */
	bool communicates;
	bool dozes;		     /* it has slept since its latest call that was no test */
	int64_t computed;	     /* its time outside calls so far */
	int64_t owed;		     /* probes since its latest stretch of computing */
	int64_t paused, pause_until; /* flushes not yet in a stretch */
	struct stretch_samples {     /* the time that they stand for, since its latest point outside calls */
		int64_t on_cpu, off_cpu;
		int64_t period; /* the latest one's */
	} sampled;
};

/* A node that is being read. */
struct node_reading {
	const struct node *node;
	size_t index;		 /* of its first track */
	struct tape_head *heads; /* by thread */
	struct scan *scan;
	int64_t line;
	struct thread *threads;
	int32_t thread;		 /* that of the current event */
	int32_t last_thread;	 /* that of the event which ends the node */
	struct open_call *calls; /* in order of entry. Those past `call_count` keep their `due` memory. */
	size_t call_count, call_room;
	struct {
		int64_t time, since;
		int32_t thread;
		bool sources, entry; /* it has some; it is the entry of the last open call */
	} point;		     /* the latest */
	int64_t latest_exit;	     /* of a call that is neither between threads, nor a sleep, nor on a file */
	int32_t talker;		     /* the thread that made the latest such call, but for fruitless tests */
	int32_t other_thread;	     /* that of the latest point on another thread than the latest's */
	int64_t finalizing;	     /* the entry of MPI_Finalize or pvm_exit, or 0 */
	int64_t unseen_work;	     /* of the point that is being written, as an edge has `on_cpu` */
	struct buffer watched;	     /* edges_absence.c */
	int64_t away;		     /* in brief absences, since a return was last noted */
	int32_t accessed;	     /* the target of its latest one-sided transfer, or NONE */
	int64_t call_cost, file_call_cost, line_cost, throttled_cost;
	int64_t region_picoseconds, picoseconds_owed; /* of one probe, and what earlier ones left over */
	bool paused;				      /* by MPI_Pcontrol */
	bool synchronized;			      /* the trace says how its threads wait for each other */
	struct teamwork *teamwork;		      /* edges_thread.c */
	struct end origin;			      /* likewise: what the point that is being written follows */
	struct crew *crew;			      /* edges_crew.c */
	int64_t team_size;			      /* the largest */
	const struct ident *first_comm;
	uint64_t sends, orders; /* so far: they make the keys of edges */
};

/* For an edge within the node. */
static inline uint64_t local_key(struct node_reading *reading)
{
	return (uint64_t)reading->node->number << 40 | 1ULL << 39 | ++reading->orders;
}

/* What comes from several nodes in any order, and is taken in order of time once nothing earlier can come. */
struct timed_pile {
	struct buffer all;
	size_t left; /* its length after the latest sorting */
};

struct builder {
	struct graph *graph;
	struct tape_head *heads; /* by index */
	struct scheduler *scheduler;
	struct node_reading *readings; /* by node */
	bool failed;		       /* with a fault */
	struct matcher *matcher;
	struct members *members;
	struct map requests;
	struct map probes, remote_sends, resumptions; /* edges_message.c */
	struct paged_map series;		      /* edges_part.c */
	uint64_t parts_sent;			      /* likewise */
	struct meetings *meetings;
	struct map windows, locks; /* edges_window.c */
	struct latest_window {
		const struct ident *name;
		const struct word *attrs; /* of the line that gave it, as are the values */
		int64_t values[EVENT_VALUES];
	} latest_window;
	struct map holders; /* edges_lock.c */
	struct timed_pile epochs;
	bool notes_returns; /* edges_return.c */
	struct map returns;
	uint64_t (*latest_returns)[2]; /* their keys, by node and by whether they are brief */
	struct timed_pile visits;
	struct buffer packet;
	struct fill_packet abroad; /* the edge that is being written, if it is for another rank */
	int64_t sends, receives;
};

/* points.c */
void points_begin(struct builder *, struct node_reading *);
void points_take(struct builder *, struct node_reading *, const struct event *);
void points_end(struct builder *, struct node_reading *);
void points_free(struct node_reading *);

/* Each makes a point at the event, unless the latest will do. */
void point_for_source(struct builder *, struct node_reading *, const struct event *);
void point_for_target(struct builder *, struct node_reading *, const struct event *);

/* For a thread that has ended or sleeps, at the time of the node's latest point: it has been in that call since. */
void point_while_idle(struct builder *, struct node_reading *, int32_t thread, size_t activity);

/* polls.c */
bool gap_is_work(int64_t gap, const struct open_call *run);
bool gap_ends_run(const struct thread *, int64_t gap, const struct open_call *run);
bool run_pokes(const struct thread *, const struct open_call *run);	      /* the thread works between its tests */
void polls_carry_over(struct open_call *run, const struct open_call *before); /* once it has a further test */
void polls_take_sample(struct thread *, const struct event *);
void polls_end(struct thread *, struct open_call *run, struct call_type next); /* the run may be NULL */

/* For a call that may be NULL, or no run: what follows it shows that it has found nothing. */
static inline void run_was_in_vain(struct open_call *run)
{
	if (run && run->probing)
		run->polling = true;
}

/* Whether the test goes on with the open run. One at a new site begins a run of its own: until then the thread has not
 * waited for what that tests, and may well have worked between its other tests. */
bool polls_take_test(struct thread *, const struct event *, const struct word *site, bool in_run);

/* rests.c. The first three are of the current thread. */
bool rests_in_tests(const struct node_reading *); /* it tests and sleeps in turn, while another communicates */
bool was_dismissed(const struct node_reading *, int64_t exit); /* it ends because its node has no more for it */

/* At a sleep or a call on a file: it does little but sleep, again and again or to the end, up to its `next` call. */
bool rests_until(const struct node_reading *, const struct event *next);

/* At the end of a line of many sleeps, or of a stretch: another thread has communicated meanwhile. For a stretch, its
 * samples must show that the thread was blocked, as on a pipe. */
bool rested_in_sleeps(const struct node_reading *, const struct open_call *);
bool rested_blocked(const struct node_reading *, int32_t thread, int64_t time);
void rests_take_sample(struct stretch_samples *, const struct event *);

/* No wait: it keeps a point after one on another thread of its node. This is the source's end, but for its peer. */
static inline struct record order_edge(struct node_reading *reading, int64_t given)
{
	return (struct record){RECORD_SOURCE, .flags = EDGE_ORDERS | EDGE_DIRECT | EDGE_CERTAIN,
			       .key = local_key(reading), .given = given, .partners = 1};
}

/* Ends are made inline, in their places: one that is copied just after its members were set stalls the processor. */
static inline struct blank *reserve_here(const struct node_reading *reading)
{
	return tape_reserve(&reading->heads[reading->point.thread]);
}

/* Each keeps a blank at the latest point. */
static inline struct end source_here(struct node_reading *reading)
{
	reading->point.sources = true;
	return (struct end){reserve_here(reading), reading->point.time,
			    reading->threads[reading->point.thread].latest_target};
}

static inline struct end target_here(struct node_reading *reading)
{
	reading->threads[reading->point.thread].latest_target = reading->point.time;
	return (struct end){reserve_here(reading), reading->point.time, reading->point.since};
}

static inline struct end source_at(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	point_for_source(builder, reading, event);
	return source_here(reading);
}

static inline struct end target_at(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	point_for_target(builder, reading, event);
	return target_here(reading);
}

/* At the entry of an open call, which may be NULL. There may be no room for it. */
static inline struct end source_at_entry(struct node_reading *reading, struct open_call *call)
{
	if (!call)
		return (struct end){0};
	if (reading->point.entry && call == &reading->calls[reading->call_count - 1])
		return source_here(reading);
	struct end end = {call->spare, call->entry, reading->threads[call->thread].latest_target};
	call->spare = NULL;
	return end;
}

/* The innermost open call of the current thread that holds the moment, or NULL. */
static inline struct open_call *call_around(struct node_reading *reading, int64_t time)
{
	for (size_t i = reading->call_count; i-- > 0;)
		if (reading->calls[i].thread == reading->thread && reading->calls[i].exit >= time)
			return &reading->calls[i];
	return NULL;
}

/* The line's `req=`, or NONE. */
static inline int64_t request_in(const struct event *event)
{
	int64_t request = event_request(event);
	return request == NO_REQUEST ? NONE : request;
}

/* graph.c: what calls, and the other events, mean for edges. */
void link_event(struct builder *, struct node_reading *, const struct event *);
void link_entry(struct builder *, struct node_reading *, struct open_call *, const struct event *);
void link_before_exit(struct builder *, struct node_reading *, struct open_call *);
void link_exit(struct builder *, struct node_reading *, struct open_call *);

/* Room for a request, which is kept until the `done` line of the event's `req=`, or else until its call's exit. The
 * caller sets its `part` or its `send`. NULL if it has neither: then the caller ends it at once. */
struct open_request *request_begin(struct builder *, struct node_reading *, const struct event *);

struct pile_kind {
	size_t size, time_offset; /* of an item */
	int (*latest_first)(const void *, const void *);
	void (*take)(struct builder *, const void *);
};

/* Takes the items before `time`, now or in a later call. At TIME_MAX it takes all. */
void pile_settle(struct builder *, struct timed_pile *, const struct pile_kind *, int64_t time);

void end_send_abroad(struct builder *);

/* The place of an end that has a blank. The caller writes its edge there, or none, and then calls end_close. */
static inline struct record *end_open(struct builder *builder, const struct end *end)
{
	const struct partition *partition = &builder->graph->partition;
	size_t index = (size_t)end_track(end) - partition->first;
	if (LIKELY(index < partition->count))
		return tape_fill(&builder->heads[index], end->blank);
	builder->abroad = (struct fill_packet){PACKET_FILL, .blank = end->blank};
	return &builder->abroad.record;
}

static inline void end_close(struct builder *builder)
{
	if (builder->abroad.blank)
		end_send_abroad(builder);
}

/* Fills the end's blank, if it has one, on the rank of its track. NULL leaves the edge out. */
ALWAYS_INLINE void end_fill(struct builder *builder, const struct end *end, const struct record *record)
{
	if (!end->blank)
		return;
	struct record *place = end_open(builder, end);
	if (record)
		*place = *record;
	end_close(builder);
}

/* Whether a target's call was under way when its latest source came. */
static inline bool end_claims(const struct end *target, int64_t given)
{
	return target->since < given && given <= target->time;
}

/* Fills a target as `edge`, with its claim, and counts it in `source`, whose peer it becomes. */
ALWAYS_INLINE void target_fill(struct builder *builder, const struct end *end, const struct record *edge,
			       struct record *source)
{
	if (!end->blank)
		return;
	bool claims = end_claims(end, edge->given);
	source->claims += claims;
	if (!source->partners++ || end_track(end) != edge->peer)
		source->peer = end_track(end);
	struct record *place = end_open(builder, end);
	*place = *edge;
	place->type = RECORD_TARGET;
	place->flags = edge->flags | (claims ? EDGE_CLAIMS : 0);
	end_close(builder);
}

/* edges_message.c */
void messages_open(struct builder *);
int messages_close(struct builder *);
void messages_event(struct builder *, struct node_reading *, const struct event *);
void messages_probed(struct builder *, struct node_reading *, const struct open_call *);
void messages_end_send(struct builder *, const struct begun_send *, const struct end *);
void messages_send_held(struct builder *, uint64_t ticket, uint64_t return_key, bool brief);
void messages_receive(struct builder *, const void *packet);

/* Before messages_end_send, with what absence_take gave for the request. */
void messages_resume_send(struct builder *, const struct open_request *, struct end);

/* edges_absence.c */
void absence_watch(struct node_reading *, const struct event *); /* if that begins a request */
void absence_end(struct builder *, struct node_reading *, const struct open_call *);

/* For the line that ends a request: the entry at which its node came back to MPI, if any. The caller fills it. */
struct end absence_take(struct node_reading *, const struct event *);

/* edges_part.c */
void parts_open(struct builder *);
int parts_close(struct builder *);
void parts_coll(struct builder *, struct node_reading *, const struct event *);
void parts_skip(struct builder *, const struct event *);

/* For a call that all members of `comm` make together, and that has no `coll` line. */
void parts_call(struct builder *, struct node_reading *, struct open_call *, const struct ident *comm);

/* Likewise at the entry of one on a file, or one with a request. */
void parts_joint(struct builder *, struct node_reading *, const struct open_call *, const struct event *);

/* A part in the next of a series of meetings between two nodes. The caller adds its ends. */
struct meeting_part parts_pair(struct builder *, struct node_reading *, enum use, const struct ident *window,
			       int32_t source_node, int32_t target_node, bool sources);
void parts_spawn(struct builder *, struct node_reading *, int32_t child, struct end source, struct end target);
void parts_send(struct builder *, const struct meeting_part *);

/* meetings.c */
void meetings_open(struct builder *);
void meetings_close(struct builder *);
void meetings_add(struct builder *, const struct meeting_part *);
void meetings_release(struct builder *);
void meetings_receive(struct builder *, const void *packet);

/* Adds the edges of the meetings that never became whole. */
void meetings_finish(struct builder *);

/* edges_window.c */
void windows_open(struct builder *);
void windows_close(struct builder *);
const struct ident *window_in(struct builder *, const struct event *); /* its `win=` */
void windows_event(struct builder *, struct node_reading *, const struct event *);
void windows_entry(struct builder *, struct node_reading *, struct open_call *);
void windows_exit(struct builder *, struct node_reading *, const struct open_call *);
void windows_finish(struct builder *);

/* edges_thread.c */
struct barrier_member {
	struct end source, target, share;
	int64_t work;
	size_t team, barrier; /* activities */
	bool hands_out;	      /* it has no share, and waits for the others to do theirs */
};

static inline void member_hands_out(struct builder *builder, struct barrier_member *member)
{
	end_fill(builder, &member->share, NULL);
	member->share.blank = NULL;
	member->hands_out = true;
}

void threads_link_barrier(struct builder *, struct node_reading *, const struct buffer *members);
void threads_find_origin(struct node_reading *, const struct event *start);	     /* before its point */
void threads_follow_origin(struct builder *, struct node_reading *, int32_t thread); /* and right after it */
void threads_entry(struct builder *, struct node_reading *, struct open_call *, const struct event *);
void threads_before_exit(struct builder *, struct node_reading *, struct open_call *);
void threads_exit(struct builder *, struct node_reading *, const struct open_call *);
void threads_other_entry(struct builder *, struct node_reading *, const struct open_call *); /* not one of threads */
void threads_end(struct builder *, struct node_reading *);
void threads_free(struct node_reading *);

/* edges_crew.c */
void crew_entry(struct builder *, struct node_reading *, const struct open_call *);

/* At the exit of a sleep or a join, which the thread `waker` has ended, or NONE. They tell whether it has waited as at
 * a barrier, and whether it now becomes a member. The last comes after the wait's own edge. */
bool crew_holds_up(const struct node_reading *, const struct open_call *, int32_t waker);
bool crew_takes_on(const struct node_reading *, const struct open_call *, int32_t waker);
void crew_wait_ends(struct builder *, struct node_reading *, const struct open_call *, int32_t waker);
void crew_give_up(struct builder *, struct node_reading *);
void crew_free(struct node_reading *);

/* edges_lock.c */
struct epoch {
	enum packet_type packet;
	int32_t node;
	int32_t target; /* NONE: all */
	bool exclusive;
	bool frees; /* no lock, but the window's end */
	uint64_t window;
	int64_t line;
	struct end locked, unlocking, unlocked;
};

void locks_open(struct builder *);

/* Adds the edges of the last holders, and frees the memory. */
void locks_forget(struct builder *);

/* Adds the edges of the epochs that ended before `time`, all of which must have been received. */
void locks_settle(struct builder *, int64_t time);

/* edges_return.c */
void returns_open(struct builder *);

/* At the entry of a call that ends an absence, or with `brief` many short ones. */
void returns_note(struct builder *, struct node_reading *, bool brief);
void returns_await_target(struct builder *, struct node_reading *, const struct open_call *);
void returns_receive(struct builder *, const void *packet);
void returns_settle(struct builder *, int64_t time); /* these two as for locks */
void returns_forget(struct builder *);

/* On the receiver's rank, which later calls messages_send_held with the key of the return that held the send, or 0. */
void returns_await_receiver(struct builder *, const struct message *, const struct end *ended);

/* Gives such a key back. Unless `held` is NULL, that end gets an edge from the return. */
void returns_release(struct builder *, uint64_t key, const struct end *held, enum use);
