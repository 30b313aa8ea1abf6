/* `aimsfs analyze`: a group works out a trace's corrected run, and the results of both, and stores them. */
#pragma once

#include "filters/replay/engine/group.h"

enum verdict {
	ANALYZED,
	REFUSED, /* by all ranks, and one of them has said why */
	BROKEN,	 /* on this rank, with a fault. The others do not know, so the caller must end them. */
};

/* All ranks call it together. Rank 0 prints one line about the result. group_of_one shows progress on a
 * terminal. */
enum verdict analyze(const char *path, const struct group *);
