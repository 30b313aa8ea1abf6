/* Turns an address into the frames that a path shows for it: its routine, and those inlined there. */
#pragma once

#include "monitor/record/gather/sites.h"

enum code_owner { CODE_OWN, CODE_LIBRARY, CODE_RUNTIME };

struct named_frame {
	const struct word *routine, *site;
	uint32_t is_inlined, owner;
};

struct named_place {
	struct {
		struct binary_name binary;
		uintptr_t address;
		uint64_t is_program;
	} key;
	size_t first; /* of its frames, outermost first */
	int count;
	bool has_lines;
	bool is_passage;   /* it only leads on, so its time is its caller's */
	bool is_helper;	   /* a nameless routine of a runtime library, whose time is that of its caller in there */
	bool may_start_up; /* it may be what runs before main, or before a thread's function */
};

struct frame_namer {
	struct sites *sites;
	struct map places;
	struct buffer frames;
};

struct frame_namer frame_namer_open(struct sites *);
void frame_namer_close(struct frame_namer *);

/* For a byte of an instruction. The place and its frames are good until the next call. */
const struct named_place *place_in_binary(struct frame_namer *, struct binary_name, bool is_program, uintptr_t address);

static inline const struct named_frame *frames_of_place(const struct frame_namer *namer,
							const struct named_place *place)
{
	return BUFFER_ITEMS(&namer->frames, struct named_frame) + place->first;
}

struct named_frame frame_in_python(struct frame_namer *, const struct word *routine, const struct word *file, int line);
