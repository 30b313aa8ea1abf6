/* This folder says what events mean: calls, communicators, requests, and which ends make a message.
 *
 * What a call's name means. No other reader looks at names. Any thread may ask, and asking costs one load. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "monitor/trace/event/event.h"

enum call_class {
	CALL_OTHER, /* local, or unknown */
	CALL_SEND,
	CALL_RECV,
	CALL_SENDRECV,
	CALL_START, /* of persistent requests, or of their partitions */
	CALL_WAIT,
	CALL_TEST,
	CALL_PROBE,
	CALL_COLLECTIVE,
	CALL_INIT,
	CALL_FINALIZE,
	CALL_COMM, /* makes or frees a communicator, or joins or leaves a PVM group */
	CALL_SPAWN,
	CALL_ONE_SIDED,	 /* put, get, accumulate */
	CALL_WIN_CREATE, /* from here to CALL_WIN_FLUSH, a window's synchronization */
	CALL_WIN_FREE,
	CALL_WIN_FENCE,
	CALL_WIN_POST,
	CALL_WIN_START,
	CALL_WIN_COMPLETE,
	CALL_WIN_WAIT, /* MPI_Win_test too, as non-blocking */
	CALL_WIN_LOCK,
	CALL_WIN_UNLOCK,
	CALL_WIN_FLUSH,
	CALL_IO,   /* MPI-IO */
	CALL_FILE, /* the C library's calls on files */
	CALL_SLEEP,
	CALL_PACK, /* packing and unpacking */
	/* From here on, what a thread does to work with others. */
	CALL_THREAD_FORK,  /* starts a team */
	CALL_THREAD_IDLE,  /* waits in a pool for a team */
	CALL_THREAD_CLOSE, /* a team's closing barrier */
	CALL_THREAD_BARRIER,
	CALL_THREAD_TASKS, /* waits for tasks to end */
	CALL_THREAD_LOCK,
	CALL_THREAD_SLEEP,   /* waits for a signal */
	CALL_THREAD_JOIN,    /* waits for a thread to end */
	CALL_THREAD_RELEASE, /* lets another thread go, or marks the own one's start */
};

/* Who needs whose arrival. Calls of other classes have a shape too if all members make them together. */
enum call_shape {
	SHAPE_NONE,
	SHAPE_BARRIER,
	SHAPE_ONE_TO_ALL,
	SHAPE_ALL_TO_ONE,
	SHAPE_ALL_TO_ALL,
	SHAPE_SCAN,
	SHAPE_NEIGHBOUR,
};

/* What a call does, where that matters beyond its class. Non-blocking, persistent, neighbourhood and PVM forms count as
 * their plain one. */
enum call_operation {
	/* The collectives, in the order of OTF2's. */
	OP_BARRIER,
	OP_BCAST,
	OP_GATHER,
	OP_GATHERV,
	OP_SCATTER,
	OP_SCATTERV,
	OP_ALLGATHER,
	OP_ALLGATHERV,
	OP_ALLTOALL,
	OP_ALLTOALLV,
	OP_ALLTOALLW,
	OP_ALLREDUCE,
	OP_REDUCE,
	OP_REDUCE_SCATTER,
	OP_SCAN,
	OP_EXSCAN,
	OP_REDUCE_SCATTER_BLOCK,
	OP_OTHER,
	OP_ABORT,
	OP_KILL, /* ends, or signals, the task that is its peer */
	OP_HALT, /* ends all tasks */
	OP_WAIT_ONE,
	OP_PEEK,       /* a test that leaves its request to a later call */
	OP_OF_GROUP,   /* only the members of the communicator that it makes call it */
	OP_SPLIT_END,  /* of a split collective on a file */
	OP_JOINT_FILE, /* a blocking one that all who have opened the file make */
	OP_WIN_SYNC,
	OP_FLUSH_LOCAL,
	OP_COMPARE_AND_SWAP,
	OP_FETCH_AND_ACCUMULATE,
	OP_TIMED,	/* a wait that gives up after a time */
	OP_HOOK,	/* gives the library code to run inside later calls */
	OP_OWN_REQUEST, /* starts a request that has no line of its own, or cancels one */
	OP_THREAD_CREATE,
	OP_THREAD_START,
	OP_THREAD_EXIT,
	OP_THREAD_VACANT, /* between two threads that have one number */
	OP_WAKE,	  /* of a thread that sleeps */
	OP_YIELD,
};

struct call_type {
	enum call_class class : 8;
	enum call_shape shape : 8;
	enum call_operation operation : 8;
	bool nonblocking : 1; /* returns without waiting for another node: MPI_Isend, MPI_Iprobe, MPI_Test, pvm_nrecv */
	bool persistent : 1;  /* only prepares a request: MPI_Send_init, MPI_Bcast_init */
	bool synchronous : 1; /* MPI_Ssend and its kin */
	bool buffered : 1;    /* never waits for the receiver: MPI_Bsend, and PVM's sends */
	bool pvm : 1, openmp : 1;
	bool foreign : 1; /* neither MPI's nor PVM's, as in an invented or imported trace */
	bool known : 1;	  /* private: the name has been looked up */
};

/* Case does not matter, nor does the `_c` of large counts or the `f` of PVM's Fortran names. NULL is CALL_OTHER. */
struct call_type call_type_anew(const struct word *name);

static inline struct call_type call_type(const struct word *name)
{
	union {
		uint32_t bits;
		struct call_type type;
	} kept = {name ? atomic_load_explicit(&name->call_type, memory_order_relaxed) : 0};
	return LIKELY(kept.bits) ? kept.type : call_type_anew(name);
}

/* Its `kind` in the profile, such as "mpi". NULL if it is of no library that we know. */
const char *call_family(struct call_type);

static inline bool call_is_io(struct call_type type)
{
	return type.class == CALL_IO || type.class == CALL_FILE;
}

/* Such a call needs no partner. It interrupts a stretch of computing, or a run of polls, and does not end it. */
static inline bool call_is_aside(struct call_type type)
{
	return type.class == CALL_FILE || type.class == CALL_SLEEP;
}

/* It asks for a message or a request, and may return without it. */
static inline bool call_is_test(struct call_type type)
{
	if (type.class == CALL_RECV)
		return type.pvm && (type.nonblocking || type.operation == OP_TIMED);
	return type.nonblocking && (type.class == CALL_TEST || type.class == CALL_PROBE);
}

/* A program may spin on it: a test, or its like for a window. */
static inline bool call_is_poll(struct call_type type)
{
	return type.class == CALL_TEST || type.operation == OP_WIN_SYNC || (type.pvm && type.nonblocking) ||
	       (type.nonblocking && (type.class == CALL_PROBE || type.class == CALL_WIN_WAIT));
}

static inline bool call_synchronizes_window(struct call_type type)
{
	return type.class >= CALL_WIN_CREATE && type.class <= CALL_WIN_FLUSH;
}

/* Whether it may not end before MPI has run on the target of a one-sided transfer. */
static inline bool call_needs_target(struct call_type type)
{
	return type.class == CALL_ONE_SIDED || type.class == CALL_WIN_COMPLETE ||
	       (type.class >= CALL_WIN_LOCK && type.class <= CALL_WIN_FLUSH && type.operation != OP_WIN_SYNC);
}

static inline bool call_is_of_threads(struct call_type type)
{
	return type.class >= CALL_THREAD_FORK && type.class <= CALL_THREAD_RELEASE;
}

/* One in which all wait for all is an exchange by itself. */
static inline bool call_may_repeat_in_exchange(struct call_type type)
{
	return type.shape != SHAPE_ALL_TO_ALL && type.shape != SHAPE_BARRIER && !call_is_of_threads(type);
}

/* Whether the thread has nothing to do until another gives it something. */
static inline bool call_rests(struct call_type type)
{
	return type.class == CALL_THREAD_IDLE || type.class == CALL_THREAD_SLEEP || type.class == CALL_THREAD_JOIN;
}

enum { PROMPT_NANOSECONDS = 50000 }; /* a thread that does less between two calls has had no work there */

/* Whether a thread was without its core in one call of this length. No other release takes time, but for the start
 * of a thread. */
static inline bool call_lost_core(struct call_type type, int64_t length)
{
	return type.class == CALL_THREAD_RELEASE &&
	       length > (type.operation == OP_THREAD_CREATE ? 4 * PROMPT_NANOSECONDS : 0);
}

/* The collective that a `coll` line is part of. A stranger counts as all-to-all. */
enum call_operation collective_of(const struct event *);

static inline bool collective_has_root(enum call_operation operation)
{
	return (operation >= OP_BCAST && operation <= OP_SCATTERV) || operation == OP_REDUCE;
}

/* Whether members may give and get different amounts, or nothing. */
bool collective_sizes_vary(struct call_type);

/* The call of MPI or PVM that a routine on a stack stands for, or NULL. An MPI library's own name is PMPI_Send. */
const struct word *call_of_routine(const struct word *);
