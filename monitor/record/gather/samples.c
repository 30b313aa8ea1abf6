#include "monitor/record/gather/samples.h"

#include "monitor/trace/event/attrs.h"
#include "monitor/trace/event/sample.h"

enum { PREPARED_MAX = 1 << 16 };

/* Setting attributes interns them, so each event is made once. */
struct prepared_sample {
	struct sample_key {
		uint64_t path, call;
		const struct word *site;
		int64_t period;
	} key;
	struct event event;
};

struct sample_sum {
	struct {
		struct sample_key sample; /* without its period */
		uint64_t in_region;
	} key;
	int64_t count, period;
};

void samples_open(struct samples *samples, struct translator *translator)
{
	*samples = (struct samples){INT64_MAX, translator, .prepared = MAP_OF(struct prepared_sample),
				    .sums = MAP_OF(struct sample_sum)};
}

void samples_close(struct samples *samples)
{
	stream_reader_close(samples->reader);
	map_free(&samples->prepared);
	map_free(&samples->sums);
}

static bool open_stretch(struct samples *samples)
{
	const struct part_stacks *stacks = samples->translator->stacks;
	const struct stream_stretch *next = BUFFER_ITEMS(&stacks->stretches, struct stream_stretch);
	stream_reader_close(samples->reader);
	samples->reader = NULL;
	if (samples->stretch == BUFFER_COUNT(&stacks->stretches, struct stream_stretch) ||
	    (next += samples->stretch)->thread != samples->thread)
		return false;
	samples->stretch++;
	const struct sample_mark *after = &samples->after;
	bool is_begun = next->stream == after->stream && next->offset < after->offset;
	samples->reader =
		stream_reader_open(stacks->part, next->stream, is_begun ? after->offset : next->offset, next->end);
	samples->reader->time = after->time;
	samples->stream = next->stream;
	return true;
}

static bool read_timed(struct samples *samples)
{
	struct stream_record *record = &samples->record;
	samples->repeat = samples->in_region = false;
	samples->mark = samples->after;
	do {
		while (!samples->reader || !stream_reader_next(samples->reader, record))
			if (!open_stretch(samples))
				return false;
		if (record->kind == RECORD_THREAD)
			samples->period = record->fields[0];
		if (record->kind == RECORD_FAULTS)
			samples->faults = record->fields[0];
		if (record->kind == RECORD_REPEAT)
			samples->repeat = record->fields[0] % TIME_MAX;
		samples->in_region |= record->kind == RECORD_IN_REGION;
	} while (!record_is_timed(record->kind) || !record->fields[1]);
	samples->after = (struct sample_mark){samples->stream, samples->reader->offset, samples->reader->time,
					      samples->period, 0};
	samples->piece = 0;
	samples->pieces = samples->repeat ? 1 : record_samples(record);
	return true;
}

/* Time off the processor is spread evenly over its interval. */
static void advance(struct samples *samples)
{
	const struct stream_record *record = &samples->record;
	if (++samples->piece >= samples->pieces && !read_timed(samples)) {
		samples->next_ticks = INT64_MAX;
		return;
	}
	samples->mark.piece = samples->piece;
	uint64_t step = record->kind == RECORD_IDLE ? record->fields[2] / samples->pieces : 0;
	samples->next_ticks = (int64_t)((record->fields[0] + step * samples->piece + step / 2) % INT64_MAX);
}

static bool ends_before(const struct stream_stretch *stretch, int32_t thread, const struct sample_mark *mark)
{
	return (ORDER(stretch->thread, thread) ?: ORDER(stretch->stream, mark->stream) ?: ORDER(stretch->end, mark->offset + 1)) < 0;
}

void samples_begin_thread(struct samples *samples, int32_t thread, struct sample_mark from)
{
	const struct buffer *stretches = &samples->translator->stacks->stretches;
	while (samples->stretch < BUFFER_COUNT(stretches, struct stream_stretch) &&
	       ends_before(&BUFFER_ITEMS(stretches, struct stream_stretch)[samples->stretch], thread, &from))
		samples->stretch++;
	stream_reader_close(samples->reader);
	samples->reader = NULL;
	samples->thread = thread;
	samples->period = from.period;
	samples->after = from;
	samples->after.piece = samples->pieces = samples->faults = 0;
	for (uint64_t piece = 0; piece <= from.piece; piece++)
		advance(samples);
}

static struct sample_key key_inside_call(struct samples *samples)
{
	const uint64_t *fields = samples->record.fields;
	struct line line = {
		.bytes = NONE, .peer = NONE, .tag = LINE_NO_TAG, .name = (uint32_t)fields[2], .kind = KIND_CALL};
	line.site = (fields[3] ? SITE_IS_PATH : 0) | fields[4];
	const struct event *call = translate(samples->translator, &line);
	return (struct sample_key){call->name ? (uint64_t)call->path : 0, (uintptr_t)call->name, call->site, 0};
}

static struct sample_key key_of(struct samples *samples)
{
	const struct stream_record *record = &samples->record;
	const struct part_stacks *stacks = samples->translator->stacks;
	struct sample_key key = {.path = stacks->idle_path};
	if (record->kind == RECORD_INSIDE) {
		key = key_inside_call(samples);
	} else if (record->kind == RECORD_SAMPLE) {
		struct placed_path placed = path_of_sample(stacks, record);
		key = (struct sample_key){.path = placed.number, .site = placed.site};
	}
	uint64_t periods = record->fields[1] / samples->pieces + (samples->piece < record->fields[1] % samples->pieces);
	key.period = nanoseconds_of(periods, samples->period);
	return key;
}

static struct event prepare(const struct part_stacks *stacks, struct sample_key key)
{
	struct event event = event_blank(KIND_SAMPLE, stacks->part->node, 0);
	const struct word *call = (const struct word *)key.call;
	run_lock();
	const struct word *stack = key.path ? call_path_stack(stacks->paths, (uint32_t)key.path) : NULL;
	event.name = call ?: call_path_at(stacks->paths, key.path)->key.frame.routine;
	run_unlock();
	event.site = key.site;
	event.path = (int64_t)key.path;
	attrs_set_word(&event, ATTR_STACK, call && stack ? word_format("%s;%s", stack->text, call->text) : call ?: stack);
	attrs_set_number(&event, ATTR_PERIOD, key.period);
	if (call)
		attrs_set_number(&event, ATTR_CALL, 1);
	return event;
}

static struct event memory_reading(const struct samples *samples)
{
	static const char *const keys[] = {ATTR_VALUE, ATTR_SHARED, ATTR_AVAILABLE, ATTR_ALLOWED};
	struct event event = event_blank(KIND_COUNT, samples->translator->part->node, 0);
	event.name = word_of(COUNT_RESIDENT);
	for (size_t i = 0; i < COUNT(keys); i++)
		if (samples->record.fields[i + 1])
			attrs_set_number(&event, keys[i], (int64_t)(samples->record.fields[i + 1] % TIME_MAX));
	return event;
}

static bool sample_event(struct samples *samples, struct event *event)
{
	struct sample_key key = key_of(samples);
	uint64_t faults = samples->faults;
	samples->faults = 0;
	if (!key.path && !key.call)
		return false;
	if (samples->prepared.count == PREPARED_MAX)
		map_free(&samples->prepared);
	struct prepared_sample *prepared = map_get(&samples->prepared, &key);
	if (!prepared->event.name)
		prepared->event = prepare(samples->translator->stacks, key);
	*event = prepared->event;
	if (faults)
		attrs_set_number(event, ATTR_FAULTS, (int64_t)(faults % TIME_MAX));
	return true;
}

bool samples_fold(struct samples *samples)
{
	if (samples->record.kind == RECORD_MEMORY)
		return false;
	struct sample_sum more = {{key_of(samples), samples->in_region}, (int64_t)GREATER(samples->repeat, 1), 0};
	more.period = more.key.sample.period;
	more.key.sample.period = 0;
	if (more.key.sample.path || more.key.sample.call) {
		struct sample_sum *sum = map_get(&samples->sums, &more.key);
		sum->count = capped_sum(sum->count, more.count);
		sum->period = capped_sum(sum->period, more.period);
	}
	samples->faults = 0;
	advance(samples);
	return true;
}

int samples_put_sums(struct samples *samples, int (*put)(struct event *, void *), void *context)
{
	int result = 0;
	MAP_EACH (&samples->sums, struct sample_sum, sum) {
		struct event event = prepare(samples->translator->stacks, sum->key.sample);
		attrs_set_number(&event, ATTR_PERIOD, sum->period);
		if (sum->key.in_region)
			attrs_set_number(&event, ATTR_REGION, 1);
		attrs_set_number(&event, ATTR_REPEAT, sum->count);
		attrs_set_number(&event, ATTR_GAP, 1);
		result = result < 0 ? result : put(&event, context);
	}
	map_free(&samples->sums);
	return result;
}

bool samples_take(struct samples *samples, struct event *event)
{
	bool taken = true;
	if (samples->record.kind == RECORD_MEMORY)
		*event = memory_reading(samples);
	else
		taken = sample_event(samples, event);
	event->thread = samples->thread;
	event->time = time_of(&samples->translator->part->scale, samples->next_ticks);
	advance(samples);
	return taken;
}
