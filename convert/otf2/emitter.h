/* Writes one location's records. Each line gets the record that OTF2 has for it, if that fits, and attributes for all
 * that the record does not say. Failures go to library_error. */
#pragma once

#include "convert/otf2/catalog.h"
#include "convert/otf2/issued.h"

struct emitter {
	struct catalog *catalog;
	OTF2_EvtWriter *writer;
	OTF2_AttributeList *attributes; /* for the next record */
	struct map operations;		/* that have begun */
	struct issued issued;
	uint64_t transfers;
	struct buffer forks;		   /* of int64_t: the teams that the location leads now */
	const struct stack_frame *sampled; /* the latest sample's stack */
};

struct emitter emitter_on(struct catalog *);
void emitter_free(struct emitter *);

/* Turns to another location. */
void emitter_turn(struct emitter *, OTF2_EvtWriter *);

void emitter_step(struct emitter *, const struct export_step *);

/* Fills `attributes` with where `line` differs from what a reader makes of the record alone. `keys` are those of its
 * `attrs` that the record carries, ended by NULL; NULL for all. */
void emitter_describe(struct emitter *, const struct event *line, const struct event *read, const char *const *keys);
#define CARRIED(...) ((const char *const[]){__VA_ARGS__, NULL})

void emitter_add_number(struct emitter *, const char *name, int64_t);
void emitter_add_word(struct emitter *, const char *name, const struct word *);
