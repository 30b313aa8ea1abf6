/* From an archive's locations, groups and ranks to a trace's nodes and communicators. */
#pragma once

#include "convert/otf2/definitions.h"

struct ranks {
	const struct definitions *all;
	struct buffer seats; /* each node's ranks in groups, by node */
	struct buffer uses;  /* each group's communicators, by group */
};

/* Gives each location its node, and each communicator and window its token. MPI's ranks keep their numbers. */
void ranks_assign(struct ranks *, struct definitions *);
void ranks_free(struct ranks *);

/* The communicator's token on this node. NULL if it is not defined. */
const struct ident *ranks_comm(const struct ranks *, OTF2_CommRef, int32_t node);

/* The node that `node` means by a rank in the communicator, or NONE. */
int32_t ranks_peer(const struct ranks *, OTF2_CommRef, int32_t node, uint32_t rank);

/* The node that is the n-th member of a group, or NONE. */
int32_t ranks_member(const struct ranks *, const struct definition *group, uint64_t n);

/* Gives `add` a `def comm` line, without its time, for each MPI communicator that has the node in its list. */
void ranks_define(const struct ranks *, int32_t node, void (*add)(void *, struct event *), void *context);
