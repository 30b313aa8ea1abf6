#include "monitor/trace/tally.h"

#include "monitor/trace/attrs.h"
#include "monitor/trace/decimal.h"

/* A leave looks this far down for its enter, past regions that a longjmp or an exception has left open. */
enum { UNWIND_MAX = 256, OPEN_REGION = -1 };

struct frame {
	size_t total; /* its place in the map */
	int64_t start, end;
	int64_t inner; /* the time of what lies directly inside a region */
};

struct tally tally_new(bool by_site)
{
	return (struct tally){.totals = MAP_OF(struct total), .by_site = by_site};
}

static struct total *all_totals(const struct tally *tally)
{
	return BUFFER_ITEMS(&tally->totals.items, struct total);
}

static __attribute__((noinline)) struct total *look_up(struct tally *tally, struct total_key key,
						       const struct word *site)
{
	size_t known = tally->totals.count;
	struct total *total = map_get(&tally->totals, &key);
	if (tally->totals.count > known)
		*total = (struct total){key, site, .min = NONE, .max = NONE};
	return total;
}

static inline struct total *total_for(struct tally *tally, enum total_type type, const struct word *name,
				      const struct word *site)
{
	const struct word *place = tally->by_site ? site : NULL;
	uint8_t *hint =
		&tally->hints[((name ? name->id : 32 + type) + (place ? 7 * place->id : 0)) % COUNT(tally->hints)];
	struct total *total = *hint < tally->totals.count ? &all_totals(tally)[*hint] : NULL;
	if (total && total->key.name == name && total->key.type == type && total->key.site == place)
		return total;
	total = look_up(tally, (struct total_key){type, name, place}, site);
	*hint = (uint8_t)(total - all_totals(tally));
	return total;
}

static void widen(struct total *total, int64_t min, int64_t max)
{
	total->min = total->max == NONE ? min : LESSER(total->min, min);
	total->max = GREATER(total->max, max);
}

static void add(int64_t *sum, int64_t more)
{
	*sum = capped_sum(*sum, more);
}

/* Counts a call or a leave, and says whether it stands for several. */
static inline bool count(struct total *total, const struct event *event)
{
	int64_t repeat = event->attrs ? attrs_number(event, "repeat", 1) : 1;
	if (repeat <= 1) {
		add(&total->calls, 1);
		widen(total, event->dur, event->dur);
		return false;
	}
	int64_t mean = event->dur / repeat, min = attrs_number(event, "min", mean),
		max = attrs_number(event, "max", mean);
	add(&total->calls, repeat);
	widen(total, GREATER(min, 0), GREATER(max, 0));
	return true;
}

static inline void note(struct tally *tally, enum total_type type, const struct word *name, int64_t time, int64_t bytes)
{
	struct total *total = total_for(tally, type, name, NULL);
	add(&total->calls, 1);
	add(&total->time, GREATER(time, 0));
	add(&total->bytes, GREATER(bytes, 0));
}

static struct frame *top(const struct tally *tally)
{
	return tally->frames.length ? (struct frame *)(tally->frames.data + tally->frames.length) - 1 : NULL;
}

static void pop(struct tally *tally)
{
	tally->frames.length -= sizeof(struct frame);
}

static inline int push(struct tally *tally, const struct total *total, int64_t start, int64_t end)
{
	if (BUFFER_COUNT(&tally->frames, struct frame) == NESTING_MAX)
		return fault("calls and regions nest deeper than the limit of %d; are `leave` lines missing?",
			     NESTING_MAX);
	*(struct frame *)need(buffer_room(&tally->frames, sizeof(struct frame))) =
		(struct frame){(size_t)(total - all_totals(tally)), start, end, 0};
	tally->frames.length += sizeof(struct frame);
	return 0;
}

/* Takes the time from `start` to `end` out of the self time of what holds it. A call that ends sooner holds nothing. */
static inline void charge(struct tally *tally, int64_t start, int64_t end)
{
	struct frame *outer;
	while ((outer = top(tally)) && outer->end != OPEN_REGION && (outer->end < end || outer->end <= start))
		pop(tally);
	if (!outer)
		return;
	if (outer->end == OPEN_REGION) {
		add(&outer->inner, end - start);
		return;
	}
	int64_t share = LESSER(end - start, outer->end - outer->start - outer->inner);
	outer->inner += share;
	all_totals(tally)[outer->total].self -= share;
	if (outer->end == end)
		pop(tally);
}

static int take_call(struct tally *tally, const struct event *event)
{
	if (event->attrs && attrs_number(event, "unfinished", 0))
		note(tally, TOTAL_INCOMPLETE, NULL, 0, 0);
	struct total *total = total_for(tally, TOTAL_CALL, event->name, event->site);
	add(&total->time, event->dur);
	add(&total->self, event->dur);
	add(&total->bytes, GREATER(event->bytes, 0));
	bool folded = count(total, event);
	charge(tally, event->time, event_end(event));
	return folded ? 0 : push(tally, total, event->time, event_end(event));
}

static __attribute__((noinline)) int take_enter(struct tally *tally, const struct event *event)
{
	charge(tally, event->time, event->time);
	struct total *total = total_for(tally, TOTAL_REGION, event->name, event->site);
	total->open++;
	add(&total->bytes, GREATER(event->bytes, 0));
	return push(tally, total, event->time, OPEN_REGION);
}

/* Recursion counts once in the inclusive time. */
static void end_region(struct tally *tally, struct total *total, const struct event *leave, int64_t inner)
{
	count(total, leave);
	add(&total->time, total->open ? 0 : leave->dur);
	add(&total->self, GREATER(leave->dur - inner, 0));
	add(&total->bytes, GREATER(leave->bytes, 0));
	charge(tally, leave->time - leave->dur, leave->time);
}

/* A leave with no duration takes it from its enter. */
static void end_top(struct tally *tally, struct event leave)
{
	struct frame frame = *top(tally);
	pop(tally);
	if (frame.end != OPEN_REGION)
		return;
	struct total *total = &all_totals(tally)[frame.total];
	total->open--;
	leave.dur = leave.dur ? leave.dur : leave.time - frame.start;
	end_region(tally, total, &leave, frame.inner);
}

static void end_down_to(struct tally *tally, size_t depth, int64_t time)
{
	while (BUFFER_COUNT(&tally->frames, struct frame) > depth)
		end_top(tally, event_blank(KIND_LEAVE, 0, time));
}

static __attribute__((noinline)) void take_leave(struct tally *tally, const struct event *event)
{
	const struct frame *frames = BUFFER_ITEMS(&tally->frames, struct frame);
	size_t depth = BUFFER_COUNT(&tally->frames, struct frame);
	for (size_t i = depth; i-- > 0 && depth - i <= UNWIND_MAX;)
		if (frames[i].end == OPEN_REGION && all_totals(tally)[frames[i].total].key.name == event->name) {
			end_down_to(tally, i + 1, event->time);
			end_top(tally, *event);
			return;
		}
	end_region(tally, total_for(tally, TOTAL_REGION, event->name, event->site), event, 0);
}

static __attribute__((noinline)) void take_definition(struct tally *tally, const struct event *event)
{
	const char *name = word_text(event->name);
	if (strcmp(name, "end") == 0 && attrs_word(event, "complete") == word_of("no"))
		note(tally, TOTAL_INCOMPLETE, NULL, 0, 0);
	else if (strcmp(name, "probe") == 0)
		note(tally, TOTAL_PROBE, NULL, attrs_number(event, "call", 0), 0);
	else if (strcmp(name, "node") == 0 && attrs_word(event, "host"))
		note(tally, TOTAL_HOST, attrs_word(event, "host"), 0, 0);
	else if (strcmp(name, "cut") == 0)
		note(tally, TOTAL_CUT, NULL, 0, 0);
}

int tally_add(struct tally *tally, const struct event *event)
{
	tally->reach = GREATER(tally->reach, event_end(event));
	switch (event->kind) {
	case KIND_CALL:
		return take_call(tally, event);
	case KIND_ENTER:
		return take_enter(tally, event);
	case KIND_LEAVE:
		take_leave(tally, event);
		return 0;
	case KIND_DEF:
		take_definition(tally, event);
		return 0;
	case KIND_SEND:
		note(tally, TOTAL_SENT, NULL, 0, event->bytes);
		break;
	case KIND_FLUSH:
		note(tally, TOTAL_FLUSH, NULL, event->dur, 0);
		break;
	case KIND_COUNT:
		if (attrs_number(event, "skipped", 0) > 0)
			add(&total_for(tally, TOTAL_REGION, event->name, event->site)->calls,
			    attrs_number(event, "skipped", 0));
		break;
	default:
		break;
	}
	if (event->bytes > 0)
		add(&total_for(tally, TOTAL_CALL, event->name, event->site)->bytes, event->bytes);
	return 0;
}

void tally_finish(struct tally *tally)
{
	end_down_to(tally, 0, tally->reach);
}

void tally_free(struct tally *tally)
{
	map_free(&tally->totals);
	buffer_free(&tally->frames);
}

void total_merge(struct total *sum, const struct total *part)
{
	if (!sum->calls)
		sum->min = sum->max = NONE;
	sum->site = sum->site ? sum->site : part->site;
	add(&sum->calls, part->calls);
	add(&sum->time, part->time);
	add(&sum->self, part->self);
	add(&sum->bytes, part->bytes);
	if (part->max != NONE)
		widen(sum, part->min, part->max);
}
