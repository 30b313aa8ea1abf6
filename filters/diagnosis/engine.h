/* The rule engine. Only engine.c knows CLIPS, whose names clash with the trace's. Any thread may call. */
#pragma once

#include "monitor/base/buffer.h"
#include "monitor/base/word.h"

/* A fact that stands when the rules have run. */
struct conclusion;

/* A slot's text as the rules left it, or NULL if it is empty or no text. */
const char *conclusion_text(const struct conclusion *, const char *slot);

/* A slot's number, or 0. */
double conclusion_number(const struct conclusion *, const char *slot);

struct consultation {
	const char *own_rules; /* a file, or a folder of .clp files, to load after the installed ones; or NULL */
	const char *facts;     /* one a line */
	/* Gets each fact that stands at the end, oldest first, with the name of its template. */
	void (*conclude)(void *context, const char *kind, const struct conclusion *);
	void *context;
	const char *noun;      /* what the rules' (worded TEXT) puts for "node" */
	struct buffer printed; /* gets what the rules print; the caller frees it */
	struct engine *engine; /* between engine_load and engine_close */
};

/* -1 with a fault if this build has no engine. */
int engine_check(void);

/* False if it is sure that no rule reads a slot of this name. It needs no loading. */
bool engine_may_read(const struct consultation *, const char *slot);

/* Loads the rules, which needs no facts yet. -1 with a fault. It must be closed in any case. */
int engine_load(struct consultation *);
void engine_close(struct consultation *);

/* -1 with a fault if a rule fails. */
int engine_consult(struct consultation *);
