/* Writes one part into a trace, as a node. */
#pragma once

#include "monitor/record/translate.h"

struct gathering {
	struct run *run;
	struct writer *writer;
	struct translator translator;
	int64_t cut; /* later events are left out, and counted */
	uint64_t left_out;
	int32_t incomplete; /* how many nodes are */
};

int node_write(struct gathering *, struct part *);
