/* What the replay keeps of a track: its points in time order, each followed by its edges to other points.
 *
 * A point is a moment at which a thread changes what it does: it enters or leaves a call or a region. The time since
 * the thread's previous point is the point's stretch. An edge is one end of a dependency: the point of a target could
 * not come before the points of the sources that have the same key. A point's targets come before its sources.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum record_type { RECORD_VOID, RECORD_POINT, RECORD_TARGET, RECORD_SOURCE, RECORD_SHARE, RECORD_TYPES };

enum point_flag {
	POINT_IN_CALL = 1,     /* the stretch lies in a call */
	POINT_INITIALIZED = 2, /* the exit of MPI_Init */
	POINT_FINALIZING = 4,  /* the entry of MPI_Finalize or pvm_exit */
	/* Of the pieces into which sleeps and calls on files cut the computing between two other calls. */
	POINT_GOES_ON = 8,  /* it is not the last */
	POINT_RESUMES = 16, /* nor the first */
	POINT_FOLLOWS = 32, /* the stretch ends when another track says so, as a rest does, whatever was done in it */
	POINT_POKES = 64,   /* the exit of a test in the midst of work, which would not have waited for what it found */
};

enum edge_flag {
	EDGE_DIRECT = 1 << 0, /* between two tracks, each of which has the other as `peer` */
	EDGE_CLAIMS = 1 << 1, /* of a target: its call was under way when the latest source came */
	/* In a scan, the edge with the next key includes this one. */
	EDGE_HAS_NEXT = 1 << 2,
	EDGE_HAS_PREVIOUS = 1 << 3,
	EDGE_TOGETHER = 1 << 4, /* all members of `group` wait for all */
	EDGE_EVERYONE = 1 << 5, /* and they are all the nodes, in a blocking call */
	/* On all edges of a message. */
	EDGE_HELD = 1 << 6,	   /* the send had not ended when the receive was posted */
	EDGE_SYNCHRONOUS = 1 << 7, /* the program asked for that */
	EDGE_STALLED = 1 << 8,	   /* the send lasted long, and ended promptly after the post */
	EDGE_POSTED = 1 << 9,	   /* the send's end has an edge from the post */
	EDGE_PROBE = 1 << 10,	   /* only on the target of a probe, which finds a message and leaves it */
	EDGE_CERTAIN = 1 << 11,	   /* of a meeting: it holds whatever the clocks say, as a message does */
	/* What an edge is to the passes. One that is none of these is a plain dependency, such as a barrier. */
	EDGE_DATA = 1 << 12,	  /* it carries data, from a send's start to the receive's end */
	EDGE_HANDSHAKE = 1 << 13, /* from a receive's post to the send's end; it holds only with EDGE_HELD */
	EDGE_STARTS = 1 << 14,	  /* it starts the target's track */
	EDGE_ORDERS =
		1 << 15, /* no wait: it keeps two points of a node in order, and a resting track at its distance */
};

/* How many times as long a stretch has become: all of it, and on top of that the routine which is evened out. */
struct sample_pace {
	float all, balanced;
};

enum { RECORD_WORDS = 8 };

struct record {
	uint8_t type;
	/* Of an edge: the kind of wait; USE_SETUP for a spawn; USE_TRANSFER for one-sided data, which has no source. */
	uint8_t use;
	uint16_t flags;
	int32_t peer; /* of a target: the track of the latest source, by its place in the trace */
	union {
		struct { /* a point */
			int64_t time, since;
			int64_t activity; /* what the stretch was spent on */
			union {
				int64_t overhead;	 /* the monitor's part of the stretch */
				struct sample_pace pace; /* once a replay has changed its costs */
			};
			int64_t line;	  /* counts the node's events, up to the one that made the point */
			int64_t call;	  /* at an exit, the same count for the call's line; else 0 */
			int64_t measured; /* `time` in the trace, once a replay has changed that */
		};
		struct { /* an edge */
			uint64_t key;
			int64_t given; /* the time of the latest source */
			union {
				int64_t begun;	  /* for a message: when the side that needs had posted, or sent */
				int64_t key_step; /* otherwise: from `key` to that of the latest source */
			};
			union {
				int64_t bytes;	/* that pass in turn */
				int64_t on_cpu; /* of an order that ends a pool's thread: its samples' time */
			};
			int32_t partners; /* the edges of the other type with this key */
			int32_t hops;	  /* latencies that pass in turn */
			union {
				/* Of a source: the targets with EDGE_CLAIMS whose latest source it is. */
				int64_t claims;
				/* Of a target: it only ended promptly after its source, perhaps by chance. */
				int64_t presumed;
			};
			uint64_t group; /* stands for the communicator or window */
		};
		/* No edge, though it lies among the sources: the computing from here to the track's next barrier. */
		struct {
			int64_t work, mean;    /* the track's, and that of all who meet there */
			int64_t team, barrier; /* activities */
		} share;
	};
};

_Static_assert(sizeof(struct record) == RECORD_WORDS * sizeof(int64_t), "tapes code a record word by word");

/* Chooses the records that a reader gets. It is asked once for many that are alike, and cannot see their times, keys or
 * lines. A message's size is only an upper bound. One that refuses any point must refuse all edges. */
struct sieve {
	bool (*keeps)(const void *context, const struct record *form);
	const void *context;
};

/* A point and its edges. */
struct step {
	const struct record *point, *end;
};

static inline bool step_has_edges(const struct step *step)
{
	return step->end > step->point + 1;
}

static inline bool step_has_target(const struct step *step)
{
	return step_has_edges(step) && step->point[1].type == RECORD_TARGET;
}

#define STEP_EACH(step, edge) for (const struct record *edge = (step)->point + 1; edge < (step)->end; edge++)
