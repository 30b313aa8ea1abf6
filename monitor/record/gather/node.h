/* Writes the parts into a trace, each as a node. */
#pragma once

#include "monitor/record/gather/callpaths.h"

struct gathering {
	struct run *run;
	struct sites *sites;
	struct call_paths *paths;
	size_t sources;		       /* that the writer has already */
	_Atomic uint64_t left_out;     /* lines that could not be written */
	_Atomic int32_t incomplete;    /* how many nodes are */
	_Atomic ptrdiff_t spare_cores; /* negative while nodes wait their turn */
};

/* Uses every core that it may. A part with a mark is written from there on. */
int nodes_write(struct gathering *, struct writer *);

/* Likewise only what has settled, which moves the marks: see marks.h. */
int nodes_settle(struct gathering *, struct writer *);

/* In gather.c: the nodes, their sources and the run's facts. The context is a struct gathering. */
int gathering_write(struct writer *, void *context);
