/* The parts of one run, as the gatherer knows them. monitor/part/part.h has their files. */
#pragma once

#include "monitor/base/paged_map.h"
#include "monitor/part/presence.h"
#include "monitor/record/gather/folders.h"
#include "monitor/trace/event/total.h"

enum usage {
	USAGE_USER,
	USAGE_SYSTEM,
	USAGE_PREEMPTED,
	USAGE_RUNQUEUE,
	USAGE_OWN_USER,
	USAGE_OWN_SYSTEM,
	USAGE_ELAPSED,
	USAGES
};

/* Ticks become the trace's time by a straight line. */
struct clock {
	uint64_t key;
	struct clock_reading first, last;
	uint64_t reference; /* the clock that `moments` compare it with */
	struct {
		int64_t own, other;
	} moments[2];		/* the first and the last */
	long double tick, rate; /* its own nanoseconds in a tick, and the trace's in one of those */
	long double start;	/* the time of the first reading */
	bool compared, placing, placed;
};

struct timescale {
	int64_t ticks, time;
	double tick;
};

static inline int64_t time_of(const struct timescale *scale, int64_t ticks)
{
	int64_t time = scale->time + (int64_t)((double)(ticks - scale->ticks) * scale->tick);
	return time < 0 ? 0 : time;
}

static inline int64_t ticks_of(const struct timescale *scale, int64_t time)
{
	return scale->ticks + (int64_t)((double)(time - scale->time) / scale->tick);
}

/* A communicator or window, as one member knows it. */
struct membership {
	struct membership_key {
		uint64_t label, part;
	} key;
	int64_t origin, parent, mark, rank, size, remote, side;
	const struct ident *name;
	size_t link, shared; /* places in the run's lists, plus one */
};

struct link {
	uint64_t part;
	int64_t label, role, key, ticks;
	int64_t time, size, remote;
	size_t partner; /* its place, plus one */
};

struct module {
	uintptr_t start, end, bias;
	const struct word *build, *path;
};

struct binary_name {
	const struct word *path, *build;
};

struct part_image {
	uint64_t key; /* its number in the part's streams */
	struct binary_name name;
};

struct label {
	uint64_t key;
	const struct ident *text;
};

struct line_count {
	uint64_t key; /* the thread */
	uint64_t lines;
};

struct pair {
	const struct word *key, *text; /* no text: `number` counts */
	int64_t number;
};

struct address {
	struct {
		uint64_t network;
		int64_t peer;
	} key;
	const struct word *program; /* of a child */
	int32_t node;		    /* plus one */
	int64_t ticks;		    /* at which a victim was killed */
};

struct part {
	uint64_t key;
	const char *folder;
	int threads, streams;
	uint64_t clock, job;			    /* the job is the same in the ranks of one world */
	int64_t rank, size;			    /* a size of 0: it is in no MPI world */
	uint64_t network;			    /* within which its addresses hold */
	struct buffer addresses, children, victims; /* of struct address: its own, and whom it started or killed */
	int64_t opened, closed, end_ticks;
	int64_t usage[2][USAGES];
	int64_t thread_cores, threads_queued; /* if the program has started any threads */
	int64_t unseen[2][2]; /* at the start and the finish: the bytes read and written that the monitor did not see */
	bool ended, finished_usage, finished_unseen;
	bool torn;				   /* its last lines are lost */
	struct buffer about, costs;		   /* of struct pair */
	uint64_t first_membership, end_membership; /* places in the run's */
	uint64_t least_comm, greatest_comm;	   /* labels: others are spared the run's lock */
	struct buffer segments;			   /* of struct listed_segment */
	struct buffer gaps;			   /* of struct period, in ticks: where a thread has only totals */
	struct map line_counts;			   /* as the threads noted them when they ended */

	int32_t node, parent, first_node; /* the last is its world's rank 0 */
	struct timescale scale;
	int64_t first_ticks, last_ticks;
	int64_t stop_ticks; /* where lines began to be left out, or INT64_MAX */
	int64_t killed;	    /* the time at which another process killed it, or 0 */
	enum life life;	    /* as another process saw it, at `life_ticks` */
	int signal;	    /* one that was to end it, at `signal_ticks`; or 0 */
	int64_t life_ticks, signal_ticks;
	uint64_t left_out;
	enum presence presence; /* gone, unless this is a snapshot of a running job */
	struct node_mark *mark; /* likewise NULL: see marks.h */
	int64_t until_ticks;	/* where that snapshot ends, or INT64_MAX */

	/* Only while it is being written. */
	struct paged_map labels; /* but for memberships */
	struct buffer modules;
	struct map images;
};

struct run {
	struct map parts, clocks;
	struct part recorder; /* what `record` itself noted */
	struct buffer links;
	struct buffer facts;	 /* of struct pair */
	struct buffer troubles;	 /* of const struct word *: sentences for the user */
	struct buffer throttled; /* likewise: the names of regions, each once */
	struct map hidden;	 /* a set of words: hosts that a reader of the running job cannot ask */
	struct buffer folders;	 /* of char * */
	bool summary, without_source;
	bool folds_polls, is_running;
	int64_t max_size;
	struct buffer gaps; /* of struct period, in order and in the trace's time: what lies in them is folded */

	int32_t node_count;    /* grows if a message leads to a process that has no part */
	struct buffer missing; /* the nodes of ranks without a part, as text */
	int32_t unwritten;     /* processes that could not even write their first notes */
	bool lost_children;    /* some process that was started has no part */
	struct map addresses;
	struct paged_map memberships, occurrences, shared, members;
	int64_t end;
};

/* Lists the parts in the folder, and in the one that its link `local` leads to. -1 with a fault. */
int run_load(struct run *, const char *folder);
void run_free(struct run *);

struct chosen_part {
	uint64_t key;
	const char *folder; /* within the run's, such as LOCAL_LINK or "." */
};

/* Likewise, but only the parts in a map whose items begin with a struct chosen_part. The key 0 is `record`. */
int run_load_chosen(struct run *, const char *folder, const struct map *chosen);

/* Before the nodes are numbered. The last part takes its place. */
void run_drop_part(struct run *, struct part *);

/* Parts are written side by side. Whoever then changes the run, or asks for sites, holds this lock, which nests.
 * run_trouble and node_of_peer take it themselves. */
void run_lock(void);
void run_unlock(void);

void words_add_once(struct buffer *words, const struct word *);

/* Keeps a sentence for `info` and standard error, once. Of thousands, only the first are kept. */
void run_trouble(struct run *, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A descriptor for one of the part's files, or -1. A negative thread gives a file of the whole process. */
int part_open(const struct part *, int thread, const char *suffix);

/* The first pass reads what concerns the whole run, the others the part's images, and its labels and modules. */
enum notes_pass { PASS_RUN, PASS_IMAGES, PASS_PART };
int notes_read(struct run *, struct part *, enum notes_pass);

/* Fills in each part's `scale`, with the first event at time 0, and the run's end. */
void clocks_align(struct run *);
void clock_add_reading(struct run *, uint64_t clock, struct clock_reading);

/* The `offset` and `drift` of a `def clock` line. */
void clock_describe(const struct run *, const struct part *, int64_t *offset, int64_t *drift);

/* Numbers the nodes, and sorts the parts by them. */
void nodes_number(struct run *);

/* The node that a line's peer stands for. */
int32_t node_of_peer(struct run *, const struct part *, int32_t peer, uint64_t comm_label);

/* comms.c. Those that serve the writing of parts take the lock themselves. */
void memberships_open(struct run *);
int memberships_status(const struct run *); /* -1 with a fault if a scratch file has failed */
void memberships_close(struct run *);

/* A part's must be added together. */
void membership_add(struct run *, struct part *, struct membership);

/* Gives a copy. False if the label is no communicator or window. */
bool membership_find(struct run *, const struct part *, uint64_t label, struct membership *);

/* Finds which memberships are of one communicator. */
void comms_unite(struct run *);
const struct ident *comm_token(struct run *, const struct membership *);
int32_t comm_foreign_peer(struct run *, const struct membership *, int32_t rank);
