/* Gives each call its path.
 *
 * A walk takes some 20 ns a frame, so its result is kept with its witnesses: the words of the stack that decided it.
 * The next call from the same site and depth only compares those, in order. So it reads no word that a walk would not
 * have read, and a stale return address in the room that alloca took cannot mislead it. Where one differs, that witness
 * and the word found lead to another entry, which has the witnesses from there on. */
#pragma once

#include "monitor/guest/core/call.h"
#include "monitor/guest/stacks/images.h"
#include "monitor/guest/stacks/walker.h"

struct call_key {
	uintptr_t place, value; /* the site and the frame, or a witness and the word that differed */
};

struct found_path {
	uint32_t path; /* under Python, of the native frames alone */
	bool under_python;
};

struct known_call {
	struct call_key key;
	struct known_call *next;
	struct found_path found;
	uintptr_t as_site; /* 0 unless the path is final */
	const struct witness *end;
	struct witness witnesses[]; /* and at `end` one that never agrees, which spares the loop a test */
};

/* How far a call has come among the entries. */
struct caller_search {
	struct call_key key;
	int witnesses_passed;
};

static inline struct known_call **bucket_of(struct known_calls *calls, struct call_key key)
{
	return &calls->buckets[(uint32_t)(key.place + key.value * 8) * 0x9e3779b9U >> (32 - KNOWN_CALL_BITS)];
}

ALWAYS_INLINE const struct witness *first_to_differ(const struct witness *witness)
{
	for (;; witness += 4) {
		if (UNLIKELY(*witness[0].slot != witness[0].value))
			return witness;
		if (UNLIKELY(*witness[1].slot != witness[1].value))
			return witness + 1;
		if (UNLIKELY(*witness[2].slot != witness[2].value))
			return witness + 2;
		if (UNLIKELY(*witness[3].slot != witness[3].value))
			return witness + 3;
	}
}

ALWAYS_INLINE const struct known_call *known_call_of(struct known_calls *calls, struct caller_search *search)
{
	for (;;) {
		const struct known_call *call = *bucket_of(calls, search->key);
		while (LIKELY(call) &&
		       UNLIKELY(call->key.place != search->key.place || call->key.value != search->key.value))
			call = call->next;
		if (UNLIKELY(!call))
			return NULL;
		const struct witness *witness = first_to_differ(call->witnesses);
		if (LIKELY(witness == call->end))
			return call;
		search->witnesses_passed += (int)(witness - call->witnesses) + 1;
		search->key = (struct call_key){(uintptr_t)witness, *witness->slot};
	}
}

/* What site_in_frame gives, in any case. `frame` must be its caller's. */
uintptr_t site_searched(struct live_track *, uintptr_t site, uintptr_t frame);

/* What a track's `site_with_path` gives, for a function that inlines it and passes its own FRAME(). */
ALWAYS_INLINE uintptr_t site_in_frame(struct live_track *track, uintptr_t site, uintptr_t frame)
{
	struct stack_walker *walker = track->walker;
	uintptr_t path = 0;
	if (LIKELY(walker && walker_enter(walker))) {
		bool is_fresh = walker->calls.epoch == __atomic_load_n(&images_epoch, __ATOMIC_RELAXED);
		const struct known_call *call =
			LIKELY(is_fresh) ? known_call_of(&walker->calls, &(struct caller_search){{site, frame}, 0})
					 : NULL;
		path = LIKELY(call) ? call->as_site : 0;
		walker_leave(walker);
	}
	if (UNLIKELY(!path)) {
		path = site_searched(track, site, frame);
		__asm__ volatile(""); /* no jump: the walk goes through this frame */
	}
	return path;
}

/* As call_site, and quicker by a call, at the price of this code in its caller. */
ALWAYS_INLINE uintptr_t call_site_inline(struct live_track *track, uintptr_t site)
{
	return LIKELY(track->walker) ? site_in_frame(track, site, FRAME()) : call_site(track, site);
}
