/* What aims.h and -finstrument-functions call. */
#include "monitor/guest/link/aims.h"
#include "monitor/guest/link/monitor.h"
#include "monitor/guest/regions/stack.h"

/* A probe that a signal handler or the program's own malloc has interrupted must be left in peace. One that a handler
 * has jumped out of will never finish, and its line may be half written. */
static __attribute__((noinline)) struct regions *take_rarely(void)
{
	struct regions *regions = this_track ? this_track->regions : NULL;
	if (!regions)
		return regions_start();
	if (monitor_is_interrupted())
		return NULL;
	regions->track->count = regions->track->live->count;
	return regions;
}

ALWAYS_INLINE void hold(struct regions *regions)
{
	regions->busy = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

ALWAYS_INLINE struct regions *take(void)
{
	struct regions *regions = this_track ? this_track->regions : NULL;
	if (UNLIKELY(!regions || regions->busy) && !(regions = take_rarely()))
		return NULL;
	hold(regions);
	return regions;
}

ALWAYS_INLINE void release(struct regions *regions)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	regions->busy = false;
}

void regions_leave_to(struct regions *regions, int depth)
{
	leave_to(regions, depth);
}

/* Its place among the frames of the innermost routine, or -1. */
static int find_construct(const struct regions *regions, const struct probe_region *region)
{
	for (int i = regions->depth - 1; i >= 0 && regions->frames[i].type != FRAME_ROUTINE; i--)
		if (regions->frames[i].region == region)
			return i;
	return -1;
}

/* NULL finds any. */
ALWAYS_INLINE void leave_routine(struct regions *regions, const struct probe_region *region)
{
	int i = regions->depth - 1;
	while (i >= 0 && (regions->frames[i].type != FRAME_ROUTINE || (region && regions->frames[i].region != region)))
		i--;
	if (i >= 0)
		leave_to(regions, i);
}

/* An instrumented routine or construct that is open inside it must end first. */
static void leave_named(struct regions *regions, const struct probe_region *region)
{
	bool waits = false;
	for (int i = regions->depth - 1; i >= 0; i--) {
		struct probe_frame *frame = &regions->frames[i];
		if (frame->region == region && frame->type == FRAME_USER && !frame->leaving) {
			frame->leaving = true;
			if (!waits)
				leave_to(regions, i);
			return;
		}
		waits |= frame->type != FRAME_USER;
	}
	region_was_not_open(regions, region);
}

static struct probe_region *region_named(struct regions *regions, const char *name, int length, uintptr_t caller)
{
	if (!name)
		return &regions->hidden;
	uint64_t key = name_key(name, &length);
	regions->caller = caller;
	return region_of(regions, key, BY_NAME, name, length);
}

static __attribute__((noinline)) int probe_by_name(struct regions *regions, int which, const char *name, int length,
						   uintptr_t caller)
{
	struct probe_region *region = region_named(regions, name, length, caller);
	int scope = 0;
	regions->named = region->text;
	if (which == AIMS_PROBE_ENTER)
		scope = enter(regions, region, FRAME_USER);
	else
		leave_named(regions, region);
	regions->named = NULL;
	return scope;
}

static struct line *add_moment(struct regions *regions, enum kind kind, const struct probe_region *region,
			       uintptr_t caller)
{
	if (probe.mode & (MODE_PAUSED | MODE_SUMMARY) || !region->name || !has_room(regions))
		return &regions->track->nowhere;
	return add_line(regions->track, kind, clock_ticks(), region->name, site_known(regions, caller));
}

static __attribute__((noinline)) int probe_rarely(struct regions *regions, int which, const char *text, int length,
						  uintptr_t caller)
{
	enum region_source source = which == AIMS_PROBE_BUFFERS ? BY_BUFFERS : BY_TEXT;
	struct probe_region *region = which == AIMS_PROBE_MARK
					      ? region_named(regions, text, length, caller)
					      : region_of(regions, (uintptr_t)text, source, text, length);
	int open = which == AIMS_PROBE_CLOSE || which == AIMS_PROBE_JOIN ? find_construct(regions, region) : -1;
	if (which == AIMS_PROBE_OPEN || (which == AIMS_PROBE_JOIN && open < 0))
		return enter(regions, region, FRAME_CONSTRUCT);
	if (which == AIMS_PROBE_CLOSE && open >= 0)
		regions_leave_to(regions, open);
	else if (which == AIMS_PROBE_BUFFERS)
		regions->track->next_buffers = region->buffers;
	else if (which == AIMS_PROBE_MARK)
		add_moment(regions, KIND_MARK, region, caller);
	track_publish(regions->track);
	return 0;
}

static __attribute__((noinline)) int probe_any(int which, const char *text, int length, const void *caller)
{
	struct regions *regions = take();
	if (!regions)
		return 0;
	int scope = 0;
	if (which == AIMS_PROBE_ROUTINE)
		scope = enter(regions, region_of(regions, (uintptr_t)text, BY_TEXT, text, length), FRAME_ROUTINE);
	else if (which == AIMS_PROBE_RETURN)
		leave_routine(regions, NULL);
	else if (which == AIMS_PROBE_ENTER || which == AIMS_PROBE_LEAVE)
		scope = probe_by_name(regions, which, text, length, (uintptr_t)caller);
	else if (which >= AIMS_PROBE_MARK && which <= AIMS_PROBE_BUFFERS)
		scope = probe_rarely(regions, which, text, length, (uintptr_t)caller);
	release(regions);
	return scope;
}

/* The usual entry of a throttled region calls nothing, and so saves no registers. 0 for any other. */
ALWAYS_INLINE int enter_throttled(struct regions *regions, const char *text, enum frame_type type)
{
	const struct cached *cached = cache_slot(regions, (uintptr_t)text);
	struct probe_region *region = cached->region;
	if (cached->key != (uintptr_t)text || !region || region->treatment != COUNTED || probe.mode & MODE_PAUSED ||
	    regions->unloads != __atomic_load_n(&probe_unloads, __ATOMIC_RELAXED) ||
	    regions->depth == regions->capacity || !has_tally(regions, region))
		return 0;
	count_entry(regions, region, frame_start(regions, region, type, false), true);
	return ++regions->depth;
}

static int on_probe(int which, const char *text, int length, const void *caller)
{
	struct regions *regions = this_track ? this_track->regions : NULL;
	if (regions && !regions->busy && (which == AIMS_PROBE_ROUTINE || which == AIMS_PROBE_OPEN)) {
		hold(regions);
		int scope = enter_throttled(regions, text, which == AIMS_PROBE_OPEN ? FRAME_CONSTRUCT : FRAME_ROUTINE);
		release(regions);
		if (scope)
			return scope;
	}
	return probe_any(which, text, length, caller);
}

static __attribute__((noinline)) void unwind_any(int scope)
{
	struct regions *regions = take();
	if (!regions)
		return;
	leave_to(regions, GREATER(scope - 1, 0));
	release(regions);
}

/* Leaving a throttled region adds no line, so a signal handler can do it no harm. */
static void on_unwind(int scope)
{
	struct regions *regions = this_track ? this_track->regions : NULL;
	bool is_innermost = regions && !regions->busy && regions->depth == scope && scope > 0;
	const struct probe_frame *frame = is_innermost ? &regions->frames[scope - 1] : NULL;
	if (!frame || frame->shown || (scope > 1 && frame[-1].leaving) || has_met_beat(frame)) {
		unwind_any(scope);
		return;
	}
	if (frame->type == FRAME_ROUTINE)
		regions->track->next_buffers = frame->buffers;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	regions->depth = scope - 1;
}

/* Regions of the program's own that lie directly in the scope were entered before setjmp, as far as is known. */
static void on_land(int scope)
{
	struct regions *regions = take();
	if (!regions)
		return;
	while (scope < regions->depth && regions->frames[scope].type == FRAME_USER)
		scope++;
	regions_leave_to(regions, scope);
	release(regions);
}

static void on_count(const char *name, int length, double value, const void *caller)
{
	struct regions *regions = take();
	if (!regions)
		return;
	const struct probe_region *region = region_named(regions, name, length, (uintptr_t)caller);
	struct line *line = add_moment(regions, KIND_COUNT, region, (uintptr_t)caller);
	int64_t whole = value > -0x1p53 && value < 0x1p53 ? (int64_t)value : 0;
	bool is_whole = (double)whole == value;
	if (!is_whole)
		memcpy(&whole, &value, sizeof whole);
	line->pairs = (struct pairs){{is_whole ? KEY_VALUE : KEY_REAL}, {whole}};
	track_publish(regions->track);
	release(regions);
}

/* The part itself starts with the first probe. */
static int is_recording(void)
{
	return SETTING("FOLDER") != NULL;
}

EXPORT const struct aims_monitor AIMS_MONITOR = {is_recording, on_probe, on_unwind, on_land, on_count};

/* The C library has these two as functions that do nothing, so such a program needs no library of ours. */
EXPORT void __cyg_profile_func_enter(void *function, void *caller)
{
	(void)caller;
	struct regions *regions = take();
	if (!regions)
		return;
	enter(regions, region_of(regions, (uintptr_t)function, BY_FUNCTION, NULL, 0), FRAME_ROUTINE);
	release(regions);
}

EXPORT void __cyg_profile_func_exit(void *function, void *caller)
{
	(void)caller;
	struct regions *regions = take();
	if (!regions)
		return;
	leave_routine(regions, region_of(regions, (uintptr_t)function, BY_FUNCTION, NULL, 0));
	release(regions);
}
