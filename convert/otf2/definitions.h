/* An archive's global definitions. Ids may be sparse, repeated and in any order, so each kind is a map, and a
 * reference is followed only after all have been read. */
#pragma once

#include "convert/common/stacks.h"
#include "convert/otf2/library.h"
#include "monitor/base/map.h"
#include "monitor/trace/event/event.h"

enum definition_type {
	DEFINED_STRING,
	DEFINED_ATTRIBUTE,
	DEFINED_PARAMETER,
	DEFINED_HOST,
	DEFINED_PROCESS,
	DEFINED_LOCATION,
	DEFINED_REGION,
	DEFINED_GROUP,
	DEFINED_RANKS, /* a paradigm's locations by rank, under the paradigm's number */
	DEFINED_COMM,
	DEFINED_WINDOW,
	DEFINED_METRIC_MEMBER,
	DEFINED_METRIC,
	DEFINED_SOURCE,
	DEFINED_CONTEXT,
	DEFINED_PROPERTY, /* of a context, under that context's id and, above 32 bits, its name's */
	DEFINED_TIMER,
	DEFINED_FILE,
	DEFINED_HANDLE,
	DEFINITION_TYPES
};

struct definition {
	uint64_t key;
	OTF2_StringRef name;
	const struct word *word; /* the name as a trace has it */
	const struct word *site; /* of a region, a source position or a context */
	struct buffer members;	 /* of uint64_t: a group's, a paradigm's or a metric's */
	/* What it lies in or stands on: a process's host, a location's process, a communicator's group, a window's
	 * communicator, a metric instance's class, a context's caller, a handle's file. */
	uint64_t parent;
	union {
		struct {
			OTF2_LocationGroupRef creator;
			int32_t node;
		} process;
		struct {
			uint64_t records;
			int32_t node;
		} location;
		struct {
			OTF2_StringRef file;
			uint32_t line;
			OTF2_Paradigm paradigm;
			OTF2_RegionRole role;
			bool is_call;
		} code; /* a region or a source position */
		struct {
			OTF2_GroupType type;
			OTF2_Paradigm paradigm;
			bool global_ranks;
		} group;
		struct {
			bool inter, derived;
			OTF2_GroupRef other_group;
		} comm;
		struct {
			OTF2_RegionRef region;
			OTF2_SourceCodeLocationRef source;
			uint32_t flags;
			const struct stack_frame *frame; /* once it has been asked for */
		} context;
		struct {
			OTF2_Type type;
			OTF2_AttributeValue value;
		} property;
		bool accumulates; /* a metric's member */
		int64_t period;	  /* a timer's, in nanoseconds; 0 if it counts something else */
		int column;	  /* an attribute's enum line_column, or NONE */
	};
};

struct definitions {
	struct map of[DEFINITION_TYPES];
	uint64_t ticks_a_second, first_tick;
	bool own; /* see OWN_CREATOR */
};

/* False if the library fails. Call definitions_free either way. */
bool definitions_read(struct definitions *, OTF2_Reader *, bool own);
void definitions_free(struct definitions *);

/* Each gives NULL for what is not defined. */
struct definition *defined(const struct definitions *, enum definition_type, uint64_t id);
const struct word *defined_word(const struct definitions *, enum definition_type, uint64_t id);

/* A calling context as a stack, which ends at the outermost call in it. */
const struct stack_frame *defined_stack(const struct definitions *, OTF2_CallingContextRef);
