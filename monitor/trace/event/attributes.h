/* The attributes that the monitor writes or a reader asks for. aims-events(5) says what each means. A line may also
 * have others, which readers pass on. */
#pragma once

enum attribute_type {
	VALUE_NUMBER,
	VALUE_TIME, /* nanoseconds that passed; in a part, ticks */
	VALUE_TEXT, /* in a part, a label */
	VALUE_SIDE, /* of an inter-communicator, 0 or 1; a part leaves it to the gatherer */
	VALUE_REAL, /* in a part, the bits of a double */
};

/* clang-format off */
#define ATTRIBUTES(X) \
	/* of messages and requests */ \
	X(REQ, "req", NUMBER) \
	X(SYNC, "sync", NUMBER) \
	X(PARTITIONED, "partitioned", NUMBER) \
	X(WILDCARD, "wildcard", NUMBER) \
	X(CANCELLED, "cancelled", NUMBER) \
	X(FREED, "freed", NUMBER) \
	X(TYPE, "type", TEXT) \
	X(BUF, "buf", TEXT) \
	/* of collectives, windows and files */ \
	X(IN, "in", NUMBER) \
	X(OP, "op", TEXT) \
	X(PLAN, "plan", NUMBER) \
	X(WIN, "win", TEXT) \
	X(LOCK, "lock", TEXT) \
	X(FILE, "file", TEXT) \
	/* of calls */ \
	X(ERROR, "error", NUMBER) \
	X(HANDLE, "handle", NUMBER) \
	X(LEVEL, "level", NUMBER) \
	X(UNFINISHED, "unfinished", NUMBER) \
	X(AWAITS, "awaits", NUMBER) \
	X(FIRST, "first", NUMBER) \
	X(LAST, "last", NUMBER) \
	X(CUT, "cut", NUMBER) \
	X(REPEAT, "repeat", NUMBER) \
	X(MIN, "min", TIME) \
	X(MAX, "max", TIME) \
	X(OVER, "over", TIME) \
	/* of threads */ \
	X(TEAM, "team", NUMBER) \
	X(ROUND, "round", NUMBER) \
	X(OBJECT, "object", NUMBER) \
	X(KIND, "kind", TEXT) \
	X(NAME, "name", TEXT) \
	X(CORE, "core", NUMBER) \
	X(MULTIPLE, "multiple", NUMBER) \
	X(STRANGERS, "strangers", NUMBER) \
	X(PARKED, "parked", NUMBER) \
	/* of counts and samples */ \
	X(SKIPPED, "skipped", NUMBER) \
	X(VALUE, "value", NUMBER) \
	X(STACK, "stack", TEXT) \
	X(PERIOD, "period", TIME) \
	X(FAULTS, "faults", NUMBER) \
	X(SHARED, "shared", NUMBER) \
	X(AVAILABLE, "available", NUMBER) \
	X(ALLOWED, "allowed", NUMBER) \
	/* of the definitions of paths, which also have a PARENT */ \
	X(ROUTINE, "routine", TEXT) \
	X(INLINED, "inlined", NUMBER) \
	X(CODE, "code", TEXT) \
	X(WRAPPER, "wrapper", NUMBER) \
	/* of `skip` lines; CALL is also a probe's cost */ \
	X(SEND, "send", NUMBER) \
	X(RECV, "recv", NUMBER) \
	X(COLL, "coll", NUMBER) \
	X(DEF, "def", NUMBER) \
	X(CALL, "call", NUMBER) \
	/* of gaps and their totals, which may also have a LEVEL or a REGION */ \
	X(GAP, "gap", NUMBER) \
	X(ENDS, "ends", TEXT) \
	X(TAGS, "tags", TEXT) \
	/* of definitions */ \
	X(LINE, "line", TIME) \
	X(FILE_CALL, "file-call", TIME) \
	X(REGION, "region", TIME) \
	X(REGIONS, "regions", TIME) \
	X(THROTTLED, "throttled", TIME) \
	X(PACE, "pace", TIME) \
	X(BEST_PACE, "best-pace", TIME) \
	X(RANK, "rank", NUMBER) \
	X(SIZE, "size", NUMBER) \
	X(REMOTE, "remote", NUMBER) \
	X(SIDE, "side", SIDE) \
	X(HOST, "host", TEXT) \
	X(PROGRAM, "program", TEXT) \
	X(CORES, "cores", NUMBER) \
	X(PARENT, "parent", NUMBER) \
	X(OFFSET, "offset", TIME) \
	X(DRIFT, "drift", NUMBER) \
	X(COMPLETE, "complete", TEXT) \
	X(CAUSE, "cause", TEXT) \
	X(USER, "user", TIME) \
	X(SYSTEM, "system", TIME) \
	X(OWN_USER, "own-user", TIME) \
	X(OWN_SYSTEM, "own-system", TIME) \
	X(RUNQUEUE, "runqueue", TIME) \
	X(THREADS_RUNQUEUE, "threads-runqueue", TIME) \
	X(ELAPSED, "elapsed", TIME) \
	X(PREEMPTED, "preempted", NUMBER) \
	X(REAL, "value", REAL) \
	X(TID, "tid", TEXT)
/* clang-format on */

/* The keys, for attrs.h: ATTR_REQ is "req". */
#define ATTRIBUTE_KEY(name, key, type) static const char ATTR_##name[] __attribute__((unused)) = key;
ATTRIBUTES(ATTRIBUTE_KEY)
