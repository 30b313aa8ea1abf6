#include "monitor/trace/tally.h"

#include "monitor/base/decimal.h"
#include "monitor/trace/event/sample.h"
#include "monitor/trace/sequence.h"
#include "monitor/trace/writer_rows.h"

struct tally_frame {
	struct nested nested;
	size_t total;	 /* its place in the map */
	int64_t inner;	 /* the time of what lies directly inside it */
	bool is_counted; /* a region whose `enter` has told its visits */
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

static inline void count(struct total *total, const struct event *event)
{
	int64_t repeat = event->attrs ? attrs_number(event, ATTR_REPEAT, 1) : 1;
	if (repeat <= 1) {
		add(&total->calls, 1);
		widen(total, event->dur, event->dur);
		return;
	}
	int64_t mean = event->dur / repeat, min = attrs_number(event, ATTR_MIN, mean),
		max = attrs_number(event, ATTR_MAX, mean);
	add(&total->calls, repeat);
	widen(total, GREATER(min, 0), GREATER(max, 0));
}

static inline void note(struct tally *tally, enum total_type type, const struct word *name, int64_t time)
{
	struct total *total = total_for(tally, type, name, NULL);
	add(&total->calls, 1);
	add(&total->time, GREATER(time, 0));
}

static inline void note_line(struct tally *tally, enum total_type type, const struct event *line)
{
	struct total *total = total_for(tally, type, NULL, NULL);
	add(&total->calls, event_is_plain(line) ? 1 : event_repeat(line));
	add(&total->time, type == TOTAL_FLUSH ? line->dur : 0);
	add(&total->bytes, type == TOTAL_SENT ? GREATER(line->bytes, 0) : 0);
}

/* Gives a call or a region its self time, and takes its whole time out of that of what holds it. */
static inline void charge(struct tally *tally, struct total *total, int64_t time, int64_t inner)
{
	struct tally_frame *outer = nesting_innermost(&tally->nesting);
	add(&total->self, GREATER(time - inner, 0));
	if (outer)
		add(&outer->inner, time);
}

/* Recursion counts once in the inclusive time. */
static void count_visit(struct total *region, int64_t time, bool is_counted)
{
	add(&region->calls, !is_counted);
	if (!is_counted)
		widen(region, time, time);
	add(&region->time, region->open ? 0 : time);
}

static inline struct total *close_frame(struct tally *tally, const struct tally_frame *frame)
{
	struct total *total = &all_totals(tally)[frame->total];
	int64_t time = frame->nested.end - frame->nested.start;
	if (frame->nested.region) {
		total->open--;
		count_visit(total, time, frame->is_counted);
	}
	charge(tally, total, time, frame->inner);
	return total;
}

static inline void close_before(struct tally *tally, const struct event *event)
{
	for (const struct tally_frame *over; (over = nesting_end_before(&tally->nesting, event));)
		close_frame(tally, over);
}

ALWAYS_INLINE int open_frame(struct tally *tally, struct total *total, const struct event *event)
{
	close_before(tally, event);
	if (tally->nesting.frames.length == NESTING_MAX * sizeof(struct tally_frame))
		return fault("calls and regions nest deeper than the limit of %d; are `leave` lines missing?",
			     NESTING_MAX);
	add(&total->bytes, GREATER(event->bytes, 0));
	struct tally_frame *frame = NESTING_OPEN(&tally->nesting, struct tally_frame, event);
	frame->total = (size_t)(total - all_totals(tally));
	frame->inner = 0;
	frame->is_counted = event->kind == KIND_ENTER && event_repeat(event) > 1;
	if (frame->is_counted)
		count(total, event);
	return 0;
}

static int take_call(struct tally *tally, const struct event *event)
{
	if (event->attrs && attrs_number(event, ATTR_UNFINISHED, 0))
		note(tally, TOTAL_INCOMPLETE, NULL, 0);
	struct total *total = total_for(tally, TOTAL_CALL, event->name, event->site);
	add(&total->time, event->dur);
	count(total, event);
	return open_frame(tally, total, event);
}

static __attribute__((noinline)) int take_enter(struct tally *tally, const struct event *event)
{
	struct total *total = total_for(tally, TOTAL_REGION, event->name, event->site);
	total->open++;
	return open_frame(tally, total, event);
}

static struct total *take_stray(struct tally *tally, const struct event *leave)
{
	struct total *total = total_for(tally, TOTAL_REGION, leave->name, leave->site);
	count_visit(total, leave->dur, false);
	charge(tally, total, leave->dur, 0);
	return total;
}

static __attribute__((noinline)) void take_leave(struct tally *tally, const struct event *leave)
{
	close_before(tally, leave);
	const struct tally_frame *left = nesting_leave(&tally->nesting, leave);
	struct total *total = left ? close_frame(tally, left) : take_stray(tally, leave);
	add(&total->bytes, GREATER(leave->bytes, 0));
}

static __attribute__((noinline)) void take_definition(struct tally *tally, const struct event *event)
{
	const char *name = word_text(event->name);
	if (strcmp(name, "end") == 0 && attrs_word(event, ATTR_COMPLETE) == word_of("no"))
		note(tally, TOTAL_INCOMPLETE, NULL, 0);
	else if (strcmp(name, "probe") == 0)
		note(tally, TOTAL_PROBE, NULL, attrs_number(event, ATTR_CALL, 0));
	else if (strcmp(name, "node") == 0 && attrs_word(event, ATTR_HOST))
		note(tally, TOTAL_HOST, attrs_word(event, ATTR_HOST), 0);
	else if (strcmp(name, "cut") == 0)
		note(tally, TOTAL_CUT, NULL, 0);
}

static void count_frame(struct tally *tally, const struct word *routine, int64_t time)
{
	struct total *total = total_for(tally, TOTAL_SAMPLED, routine, NULL);
	add(&total->time, total->open == tally->samples ? 0 : time);
	total->open = tally->samples;
}

/* Calls and regions are timed, so what is sampled inside them counts already. */
static __attribute__((noinline)) void take_sample(struct tally *tally, const struct event *sample)
{
	close_before(tally, sample);
	if (tally->by_site || !sample_is_outside(sample) || !sample->name ||
	    sample_is_covered(sample, nesting_depth(&tally->nesting)))
		return;
	int64_t time = sample_time(sample);
	tally->samples++;
	struct total *running = total_for(tally, TOTAL_SAMPLED, sample->name, sample->site);
	add(&running->calls, event_repeat(sample));
	add(&running->self, time);
	count_frame(tally, sample->name, time);
	const struct word *stack = attrs_word(sample, ATTR_STACK);
	for (const char *at = stack ? stack->text : ""; *(at += strspn(at, ";")); at += strcspn(at, ";"))
		if (!starts_with(at, ROUTINE_CUT))
			count_frame(tally, word_intern(at, strcspn(at, ";")), time);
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
	case KIND_SAMPLE:
		take_sample(tally, event);
		break;
	case KIND_SEND:
		note_line(tally, TOTAL_SENT, event);
		break;
	case KIND_FLUSH:
		note_line(tally, TOTAL_FLUSH, event);
		break;
	case KIND_COUNT:
		if (attrs_number(event, ATTR_SKIPPED, 0) > 0)
			add(&total_for(tally, TOTAL_REGION, event->name, event->site)->calls,
			    attrs_number(event, ATTR_SKIPPED, 0));
		break;
	default:
		break;
	}
	if (event->bytes > 0)
		add(&total_for(tally, TOTAL_CALL, event->name, event->site)->bytes, event->bytes);
	return 0;
}

bool tally_takes_model(const struct event *model)
{
	return event_is_plain(model) ||
	       !(attrs_has(model, ATTR_REPEAT) || attrs_has(model, ATTR_UNFINISHED) || attrs_has(model, ATTR_GAP));
}

/* `closed` is the time of those of its calls that are over. */
static void take_sum(struct tally *tally, const struct event *model, const struct model_sum *sum, int64_t closed)
{
	int64_t bytes;
	if (__builtin_mul_overflow(GREATER(model->bytes, 0), (int64_t)sum->count, &bytes))
		bytes = INT64_MAX;
	if (model->kind == KIND_SEND || model->kind == KIND_FLUSH) {
		struct total *lines = total_for(tally, model->kind == KIND_SEND ? TOTAL_SENT : TOTAL_FLUSH, NULL, NULL);
		add(&lines->calls, sum->count);
		add(model->kind == KIND_SEND ? &lines->bytes : &lines->time,
		    model->kind == KIND_SEND ? bytes : sum->time);
	}
	if (model->kind != KIND_CALL && !bytes)
		return;
	struct total *total = total_for(tally, TOTAL_CALL, model->name, model->site);
	add(&total->bytes, bytes);
	if (model->kind != KIND_CALL)
		return;
	add(&total->calls, sum->count);
	add(&total->time, sum->time);
	widen(total, sum->min, sum->max);
	charge(tally, total, closed, 0);
}

/* Whether the calls lie side by side, directly inside what is open. `last` gets the sum that has the last one. */
static bool calls_are_flat(struct tally *tally, const struct event_rows *rows, const struct row_sums *sums,
			   const struct model_sum **last)
{
	for (const struct model_sum *sum = sums->all; sum < sums->all + sums->count; sum++) {
		if (rows->models[sum->model].kind != KIND_CALL)
			continue;
		if (!*last) {
			struct event first = row_event(rows, sum->first);
			close_before(tally, &first);
		}
		*last = *last && (*last)->last > sum->last ? *last : sum;
	}
	const struct nested *outer = nesting_innermost(&tally->nesting);
	return !sums->calls_nest && nesting_depth(&tally->nesting) < NESTING_MAX &&
	       (!outer || outer->region || outer->end > sums->reach);
}

/* The last call stays open, as what comes next may lie inside it. */
int tally_add_rows(struct tally *tally, const struct event_rows *rows, const struct row_sums *sums)
{
	const struct model_sum *last = NULL;
	if (!calls_are_flat(tally, rows, sums, &last) && last) {
		for (size_t row = 0; row < rows->count; row++)
			if (tally_add(tally, (struct event[]){row_event(rows, row)}) < 0)
				return -1;
		return 0;
	}
	tally->reach = GREATER(tally->reach, sums->reach);
	for (const struct model_sum *sum = sums->all; sum < sums->all + sums->count; sum++)
		take_sum(tally, &rows->models[sum->model], sum, sum->time - (sum == last ? rows->durs[sum->last] : 0));
	if (!last)
		return 0;
	struct event call = row_event(rows, last->last);
	call.bytes = NONE;
	return open_frame(tally, total_for(tally, TOTAL_CALL, call.name, call.site), &call);
}

void tally_finish(struct tally *tally, int64_t end)
{
	for (const struct tally_frame *frame; (frame = nesting_end(&tally->nesting, end));)
		close_frame(tally, frame);
}

struct tally tally_copy(const struct tally *tally)
{
	struct tally copy = *tally;
	copy.totals = map_copy(&tally->totals);
	copy.nesting = nesting_copy(&tally->nesting);
	return copy;
}

void tally_free(struct tally *tally)
{
	map_free(&tally->totals);
	nesting_free(&tally->nesting);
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
