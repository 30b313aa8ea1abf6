/* Gives each call its path.
 *
 * A walk takes some 20 ns a frame, so its result is kept with its witnesses: the words of the stack that decided it.
 * The next call from the same site and depth only compares those, in order. So it reads no word that a walk would not
 * have read, and a stale return address in the room that alloca took cannot mislead it. Where one differs, that witness
 * and the word found lead to another entry, which has the witnesses from there on. */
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
	size_t count;
	struct witness witnesses[];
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
	if (count < 0 || calls->used + sizeof(struct known_call) + bytes > sizeof calls->arena) {
		forget_calls(calls);
		return;
	}
	struct known_call *kept = (void *)(calls->arena + calls->used), **bucket = bucket_of(calls, search->key);
	calls->used += sizeof *kept + bytes;
	*kept = (struct known_call){search->key, *bucket, found, (size_t)count};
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

static inline const struct known_call *look_up(struct known_calls *calls, struct caller_search *search)
{
	for (;;) {
		const struct known_call *call = *bucket_of(calls, search->key);
		while (call && (call->key.place != search->key.place || call->key.value != search->key.value))
			call = call->next;
		if (!call)
			return NULL;
		const struct witness *witness = call->witnesses, *end = witness + call->count;
		while (witness < end && *witness->slot == witness->value)
			witness++;
		if (witness == end)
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

static uintptr_t site_with_path(struct live_track *track, uintptr_t site)
{
	struct stack_walker *walker = this_walker;
	if (UNLIKELY(!walker || site - 1 >= SITE_IS_PATH - 1 || !walker_enter(walker)))
		return without_path(track, site);
	if (UNLIKELY(walker->calls.epoch != __atomic_load_n(&images_epoch, __ATOMIC_RELAXED)))
		forget_calls(&walker->calls);
	uintptr_t cfa = (uintptr_t)__builtin_dwarf_cfa();
	struct caller_search search = {site, cfa, __builtin_frame_address(0), {site, cfa}, 0};
	const struct known_call *call = look_up(&walker->calls, &search);
	struct found_path found = UNLIKELY(!call) ? learn(walker, search) : call->found;
	uint32_t path = UNLIKELY(found.under_python) ? put_under_python(walker, found.path) : found.path;
	walker_leave(walker);
	return UNLIKELY(path == PATH_REFUSED) ? without_path(track, site) : SITE_IS_PATH | path;
}

static void start_track(struct live_track *track)
{
	if (!(probe.mode & MODE_SUMMARY) && this_walker)
		track->site_with_path = site_with_path;
}

const struct source paths_source = {"paths", .track_start = start_track};
