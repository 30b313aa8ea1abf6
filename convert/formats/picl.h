/* Writes PICL records in time order, with no receive ending before its send has started.
 *
 * Where clocks disagree about that, the receiving node's records wait for the send, and take its time.
 */
#pragma once

#include "filters/text/sink.h"
#include "monitor/base/map.h"
#include "monitor/base/paged.h"

enum picl_type { PICL_UNUSED, PICL_RESERVED, PICL_MARK = -2, PICL_ENTRY = -3, PICL_EXIT = -4 };

struct picl_record {
	int64_t time;
	enum picl_type type;
	int32_t event, node, thread;
	uint32_t count;
	int64_t fields[3];
	uint64_t message; /* the number of the one that an entry sends or an exit receives, or 0 */
	uint64_t next;	  /* private */
};

struct picl {
	struct sink *sink;
	struct paged records;
	uint64_t count, taken;
	struct map stalled;  /* nodes that wait for a send */
	struct map messages; /* with one end written */
	int64_t now;
};

struct picl picl_on(struct sink *);

/* Adds a record no earlier than the last, and gives its number. One that is PICL_RESERVED holds up the later ones
 * until picl_fill replaces it. */
uint64_t picl_add(struct picl *, struct picl_record);
void picl_fill(struct picl *, uint64_t number, struct picl_record);

/* Writes what can be written. -1 with a fault. */
int picl_drain(struct picl *);

/* Frees the rest. -1 with a fault if no order of the records was possible, or if `result` is -1 already. */
int picl_close(struct picl *, int result);
