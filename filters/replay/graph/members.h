/* Where this rank's nodes stand in their communicators. A rank reads only its own nodes' definitions, and learns from
 * the others how many members each has. */
#pragma once

#include "filters/replay/engine/group.h"

struct members;

struct comm_place {
	int32_t count; /* of members, or 0 if the node is none */
	int32_t rank;  /* it only serves to order them */
	bool inter;
};

/* All ranks call it together. NULL with a fault. */
struct members *members_open(const struct partition *);

/* -1 with a fault. For a communicator that none of this rank's nodes defines, it reads the whole trace. */
int membership_of(struct members *, const struct ident *comm, int32_t node, struct comm_place *);

/* -1 with a fault if answers may have been wrong. */
int members_close(struct members *);
