/* Turns one location's records into event lines.
 *
 * A line says at its start what OTF2 says only at the end: how long a call took, what a posted receive got. So a line
 * may be held, and then it and all later ones wait until it has been filled in.
 */
#pragma once

#include "convert/otf2/ranks.h"
#include "monitor/base/paged_map.h"
#include "monitor/trace/event/nesting.h"

struct writer;

/* An open call or region. */
struct import_frame {
	struct nested nested; /* OTF2 enters and leaves calls too, so each is a region here */
	const struct word *site;
	bool is_call;
	uint64_t line;		 /* of a call; held */
	size_t completions_from; /* its part of `completions` */
};

/* What a held line waits for. */
enum awaited_record { AWAIT_REQUEST, AWAIT_COLLECTIVE, AWAIT_IO, AWAIT_TEAM_SITE, AWAIT_BARRIER, AWAIT_JOIN };

struct open_team {
	uint64_t place; /* among the known */
	int64_t round;
	const struct word *site;
	bool leads;
};

struct suspended_barrier {
	bool waits; /* else the task began outside any */
	const struct word *site;
};

/* For records_threads.c. All but the maps is the location's. */
struct import_teams {
	struct paged_map counts, known;
	struct buffer open, suspended;
	int64_t forked, wanted; /* when it forked a team that has yet to begin, or NONE; and with how many threads */
	int64_t idle_since;
	uint64_t joining;
	bool defined; /* it has its `def track` line */
};

struct lines {
	const struct definitions *all;
	const struct ranks *ranks;
	struct writer *writer;
	struct map left_out, mended; /* counts by reason, over the whole archive */
	bool failed;		     /* with a fault */

	const struct definition *location;
	int32_t node, thread;
	bool started;	 /* the location has had a record */
	bool unfinished; /* the node ends inside a call */
	bool forgetful;	 /* the tracer does not record the ends of requests */
	int64_t now;	 /* the latest record's time */
	int64_t latest;	 /* the latest line's */
	const struct word *program;

	struct paged queue;
	uint64_t count;
	struct nesting frames;
	struct buffer completions;
	struct map awaited;
	struct map frames_numbered; /* as frame_number has them, for the whole archive */
	struct map frames_defined;  /* on this location */
	struct import_teams teams;
};

void lines_init(struct lines *, const struct ranks *, struct writer *);

/* Sets the facts that count what was left out or mended, and frees the rest. */
void lines_finish(struct lines *);

void lines_leave_out(struct lines *, const char *what);

/* Each record calls this first. */
void lines_advance(struct lines *, OTF2_TimeStamp);
int64_t lines_time(const struct lines *, OTF2_TimeStamp);

/* Writes the lines that wait for nothing, and gives what a callback returns. */
OTF2_CallbackCode lines_drain(struct lines *);

/* Ends what the location left open, and writes all that remains. */
void lines_end_location(struct lines *);

/* A line at the present time, with the name and site of the innermost call or region. */
struct event lines_child(const struct lines *, enum kind);

/* Sets the line's site from a record's attributes, and all else that an archive of ours keeps there. False if they say
 * that the record stands for no line. */
bool lines_take_attributes(struct lines *, OTF2_AttributeList *, struct event *);

/* The path that a record's attributes give, or NULL. */
const struct stack_frame *attributes_path(const struct definitions *, OTF2_AttributeList *);

/* Adds a line at its own time, at the entry of the open call, or at its exit. The first two give its number. */
uint64_t lines_add(struct lines *, const struct event *);
uint64_t lines_add_start(struct lines *, struct event *);
void lines_add_completion(struct lines *, const struct event *);

/* Holds a line until lines_claim gives it back, to be changed at once; NULL if nothing waits under that id. To drop
 * it, set its kind to KINDS. */
void lines_await(struct lines *, enum awaited_record, uint64_t id, uint64_t line);
struct event *lines_claim(struct lines *, enum awaited_record, uint64_t id);

/* The line of the innermost open call, to be changed at once. NULL outside calls, and where nothing is to be guessed.
 */
struct event *lines_call(struct lines *);

/* A path's number. At its first use on a thread, this adds the lines that define it. */
int64_t lines_path(struct lines *, const struct stack_frame *);

/* `path` is that of the caller, or NULL. */
void lines_enter(struct lines *, const struct definition *region, const struct stack_frame *path, OTF2_AttributeList *);
void lines_leave(struct lines *, const struct definition *region, OTF2_AttributeList *);

void teams_init(struct import_teams *);
void teams_free(struct import_teams *);
void teams_end_location(struct lines *);

/* Hears of each region's entry and exit. True if it is a team's barrier, which needs no line of its own. */
bool teams_take_region(struct lines *, const struct definition *region, bool entering);

/* The callbacks for all records, which take a `struct lines`. The caller deletes them. */
OTF2_EvtReaderCallbacks *records_callbacks(void);
