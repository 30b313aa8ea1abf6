/* Gives each call its path.
 *
 * A walk takes some 20 ns a frame, so its result is kept with its witnesses: the words of the stack that decided it.
 * The next call from the same site and depth only compares those, in order. So it reads no word that a walk would not
 * have read, and a stale return address in the room that alloca took cannot mislead it. Where one differs, that witness
 * and the word found lead to another entry, which has the witnesses from there on. */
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

/* A call on its way in. */
struct caller_search {
	uintptr_t site, cfa;
	const uintptr_t *frame;
	struct call_key key;
	int witnesses_passed;
};

static inline struct known_call **bucket_of(struct known_calls *calls, struct call_key key)
{
	return &calls->buckets[(key.place + (key.value << 7)) * 0x9e3779b97f4a7c15 >> (64 - KNOWN_CALL_BITS)];
}

static void forget_calls(struct known_calls *calls)
{
	if (calls->used)
		memset(calls->buckets, 0, sizeof calls->buckets);
	calls->used = 0;
	calls->epoch = __atomic_load_n(&images_epoch, __ATOMIC_ACQUIRE);
}

static void keep(struct stack_walker *walker, const struct caller_search *search, struct found_path found)
{
	struct known_calls *calls = &walker->calls;
	int count = walker->unwinder.witness_count - search->witnesses_passed;
	size_t bytes = (size_t)count * sizeof(struct witness);
	size_t size = sizeof(struct known_call) + bytes + sizeof(struct witness);
	if (count < 0 || calls->used + size > sizeof calls->arena) {
		forget_calls(calls);
		return;
	}
	struct known_call *kept = (void *)(calls->arena + calls->used), **bucket = bucket_of(calls, search->key);
	calls->used += size;
	bool is_final = !found.under_python && found.path != PATH_REFUSED;
	*kept = (struct known_call){search->key, *bucket, found, is_final ? SITE_IS_PATH | found.path : 0,
				    kept->witnesses + count};
	kept->witnesses[count] = (struct witness){&kept->as_site, ~kept->as_site};
	memcpy(kept->witnesses, walker->unwinder.witnesses + search->witnesses_passed, bytes);
	*bucket = kept;
}

/* Gives the place of the site's frame in the walk, or its count. */
static int walk(struct unwinder *unwinder, const struct caller_search *search)
{
	do {
		struct registers registers;
		registers_of_caller(&registers, search->frame, search->cfa);
		unwind(unwinder, &registers);
	} while (unwinder->met_unknown_code && images_refresh());
	int first = 0;
	while (first < unwinder->count && unwinder->addresses[first] != search->site - 1)
		first++;
	return first;
}

static uint32_t path_for_calls(struct stack_walker *walker, int count, bool is_whole)
{
	uint32_t path = count ? walker_path(walker, walker->frames, count, is_whole, PATHS_FOR_CALLS) : PATH_REFUSED;
	if (path != PATH_REFUSED)
		path_mark_calls(&walker->stream, path);
	return path;
}

static __attribute__((noinline)) struct found_path learn(struct stack_walker *walker, struct caller_search search)
{
	struct unwinder *unwinder = &walker->unwinder;
	int first = walk(unwinder, &search);
	struct found_path found = {.under_python = first < unwinder->count && python.frames &&
						   python.frames(walker, walker->frames, false).count};
	if (first == unwinder->count) {
		walker->frames[0] = unwinder_frame(unwinder, search.site - 1);
		found.path = path_for_calls(walker, frame_image(walker->frames[0]) != IMAGE_UNKNOWN, false);
	} else if (found.under_python) {
		found.path = path_extend_all((struct path_asker){&walker->stream, PATHS_FOR_CALLS}, 0, walker->frames,
					     walker_keep_frames(walker, first, true));
	} else {
		found.path = path_for_calls(walker, walker_keep_frames(walker, first, false), unwinder->is_whole);
	}
	keep(walker, &search, found);
	return found;
}

static __attribute__((noinline)) uint32_t put_under_python(struct stack_walker *walker, uint32_t native)
{
	if (native == PATH_REFUSED)
		return native;
	int count = path_frames(native, walker->frames, WALK_FRAMES_MAX + 1);
	struct python_walk outer = python.frames(walker, walker->frames + count, false);
	return path_for_calls(walker, count + outer.count, outer.is_whole);
}

static inline const struct witness *first_to_differ(const struct witness *witness)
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

ALWAYS_INLINE const struct known_call *look_up(struct known_calls *calls, struct caller_search *search)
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

static __attribute__((noinline)) uintptr_t without_path(struct live_track *track, uintptr_t site)
{
	if (!(site & (SITE_IS_LABEL | SITE_IS_PATH)))
		track_know_site(track, site);
	return site;
}

static __attribute__((noinline)) uintptr_t search_path(struct live_track *track, struct stack_walker *walker,
						       uintptr_t site, uintptr_t cfa, const uintptr_t *frame)
{
	if (UNLIKELY(!walker || site - 1 >= SITE_IS_PATH - 1 || !walker_enter(walker)))
		return without_path(track, site);
	if (UNLIKELY(walker->calls.epoch != __atomic_load_n(&images_epoch, __ATOMIC_RELAXED)))
		forget_calls(&walker->calls);
	struct caller_search search = {site, cfa, frame, {site, cfa}, 0};
	const struct known_call *call = look_up(&walker->calls, &search);
	struct found_path found = UNLIKELY(!call) ? learn(walker, search) : call->found;
	uint32_t path = UNLIKELY(found.under_python) ? put_under_python(walker, found.path) : found.path;
	walker_leave(walker);
	return UNLIKELY(path == PATH_REFUSED) ? without_path(track, site) : SITE_IS_PATH | path;
}

/* What search_path does in the usual case, with no call, and so with no registers to save. 0 in any other. */
static inline uintptr_t recall_path(struct stack_walker *walker, struct caller_search search)
{
	if (UNLIKELY(!walker || !walker_enter(walker)))
		return 0;
	bool is_fresh = walker->calls.epoch == __atomic_load_n(&images_epoch, __ATOMIC_RELAXED);
	const struct known_call *call = LIKELY(is_fresh) ? look_up(&walker->calls, &search) : NULL;
	uintptr_t path = LIKELY(call) ? call->as_site : 0;
	walker_leave(walker);
	return path;
}

static uintptr_t site_with_path(struct live_track *track, uintptr_t site)
{
	uintptr_t cfa = (uintptr_t)__builtin_dwarf_cfa();
	uintptr_t path = recall_path(this_walker, (struct caller_search){.key = {site, cfa}});
	if (UNLIKELY(!path)) {
		path = search_path(track, this_walker, site, cfa, __builtin_frame_address(0));
		__asm__ volatile(""); /* no jump: the walk starts from this frame */
	}
	return path;
}

static void start_track(struct live_track *track)
{
	if (!(probe.mode & MODE_SUMMARY) && this_walker)
		track->site_with_path = site_with_path;
}

const struct source paths_source = {"paths", .track_start = start_track};
