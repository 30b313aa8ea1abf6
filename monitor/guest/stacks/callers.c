#include "monitor/guest/stacks/callers.h"

/* A call whose path is not known yet. */
struct new_call {
	uintptr_t site, frame;
	struct registers from; /* inside the function that has that frame */
	struct caller_search search;
};

static void forget_calls(struct known_calls *calls)
{
	if (calls->used)
		memset(calls->buckets, 0, sizeof calls->buckets);
	calls->used = 0;
	calls->epoch = __atomic_load_n(&images_epoch, __ATOMIC_ACQUIRE);
}

/* The first witnesses lie in the frames of this search, which a recall will not have. */
static int first_to_keep(const struct unwinder *unwinder, const struct new_call *call)
{
	const struct witness *first = unwinder->witnesses, *end = first + unwinder->witness_count;
	while (first < end && (uintptr_t)first->slot < call->frame)
		first++;
	return (int)(first - unwinder->witnesses) + call->search.witnesses_passed;
}

static void keep(struct stack_walker *walker, const struct new_call *call, struct found_path found)
{
	struct known_calls *calls = &walker->calls;
	int first = first_to_keep(&walker->unwinder, call), count = walker->unwinder.witness_count - first;
	size_t bytes = (size_t)count * sizeof(struct witness);
	size_t size = sizeof(struct known_call) + bytes + sizeof(struct witness);
	if (count < 0 || calls->used + size > sizeof calls->arena) {
		forget_calls(calls);
		return;
	}
	struct known_call *kept = (void *)(calls->arena + calls->used), **bucket = bucket_of(calls, call->search.key);
	calls->used += size;
	bool is_final = !found.under_python && found.path != PATH_REFUSED;
	*kept = (struct known_call){call->search.key, *bucket, found, is_final ? SITE_IS_PATH | found.path : 0,
				    kept->witnesses + count};
	kept->witnesses[count] = (struct witness){&kept->as_site, ~kept->as_site};
	memcpy(kept->witnesses, walker->unwinder.witnesses + first, bytes);
	*bucket = kept;
}

/* Gives the place of the site's frame in the walk, or its count. */
static int walk(struct unwinder *unwinder, const struct new_call *call)
{
	do {
		struct registers registers = call->from;
		unwind(unwinder, &registers);
	} while (unwinder->met_unknown_code && images_refresh());
	int first = 0;
	while (first < unwinder->count && unwinder->addresses[first] != call->site - 1)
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

static struct found_path learn(struct stack_walker *walker, const struct new_call *call)
{
	struct unwinder *unwinder = &walker->unwinder;
	int first = walk(unwinder, call);
	struct found_path found = {.under_python = first < unwinder->count && python.frames &&
						   python.frames(walker, walker->frames, false).count};
	if (first == unwinder->count) {
		walker->frames[0] = unwinder_frame(unwinder, call->site - 1);
		found.path = path_for_calls(walker, frame_image(walker->frames[0]) != IMAGE_UNKNOWN, false);
	} else if (found.under_python) {
		found.path = path_extend_all((struct path_asker){&walker->stream, PATHS_FOR_CALLS}, 0, walker->frames,
					     walker_keep_frames(walker, first, true));
	} else {
		found.path = path_for_calls(walker, walker_keep_frames(walker, first, false), unwinder->is_whole);
	}
	keep(walker, call, found);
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

static __attribute__((noinline)) uintptr_t without_path(struct live_track *track, uintptr_t site)
{
	if (!(site & (SITE_IS_LABEL | SITE_IS_PATH)))
		track_know_site(track, site);
	return site;
}

__attribute__((noinline)) uintptr_t site_searched(struct live_track *track, uintptr_t site, uintptr_t frame)
{
	struct stack_walker *walker = this_walker;
	if (UNLIKELY(!walker || site - 1 >= SITE_IS_PATH - 1 || !walker_enter(walker)))
		return without_path(track, site);
	if (UNLIKELY(walker->calls.epoch != __atomic_load_n(&images_epoch, __ATOMIC_RELAXED)))
		forget_calls(&walker->calls);
	struct new_call call;
	call.search = (struct caller_search){{call.site = site, call.frame = frame}, 0};
	const struct known_call *known = known_call_of(&walker->calls, &call.search);
	if (!known)
		registers_of_caller(&call.from, __builtin_frame_address(0), (uintptr_t)__builtin_dwarf_cfa());
	struct found_path found = known ? known->found : learn(walker, &call);
	uint32_t path = UNLIKELY(found.under_python) ? put_under_python(walker, found.path) : found.path;
	walker_leave(walker);
	return UNLIKELY(path == PATH_REFUSED) ? without_path(track, site) : SITE_IS_PATH | path;
}

static uintptr_t site_with_path(struct live_track *track, uintptr_t site)
{
	return site_in_frame(track, site, FRAME());
}

static void start_track(struct live_track *track)
{
	track->walker = probe.mode & MODE_SUMMARY ? NULL : this_walker;
	track->site_with_path = track->walker ? site_with_path : NULL;
}

const struct source paths_source = {"paths", .track_start = start_track};
