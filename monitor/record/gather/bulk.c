#include "monitor/record/gather/bulk.h"

#include "monitor/trace/writer_rows.h"

enum { LINES_A_FORM_MIN = 4, LANES = 4 };

enum form_use { FORM_UNSEEN, FORM_PLAIN, FORM_WITH_RECIPE, FORM_SINGLE };

bool bulk_begin(struct bulk *bulk, struct batch *batch, int32_t thread)
{
	const struct timescale *scale = &bulk->translator->part->scale;
	size_t forms = batch->form_count, count = batch->count;
	double first = (double)(*batch->times - scale->ticks) * scale->tick,
	       reach = (double)(batch->reach - scale->ticks) * scale->tick;
	if (forms * LINES_A_FORM_MIN > count || !(scale->tick > 0) || !(reach - first < (double)ROWS_SPAN_MAX) ||
	    !((double)scale->time + first >= 0) || !((double)scale->time + reach < (double)TIME_MAX / 2))
		return false;
	bulk->batch = batch;
	bulk->thread = thread;
	bulk->unusual = forms - 1;
	bulk->has_values = bulk->has_recipes = false;
	memset(must_alloc(buffer_room(&bulk->states, forms)), FORM_UNSEEN, forms);
	must_alloc(buffer_room(&bulk->recipes, forms * sizeof(struct value_recipe)));
	must_alloc(buffer_room(&bulk->models, forms * sizeof(struct event)));
	return true;
}

static struct value_recipe *recipe_of(const struct bulk *bulk, size_t form)
{
	return &BUFFER_ITEMS(&bulk->recipes, struct value_recipe)[form];
}

static bool changes_values(const struct value_recipe *recipe)
{
	bool changes = recipe->text_mask || recipe->ticks_mask;
	for (unsigned i = 0; i < recipe->number_count; i++)
		changes |= recipe->moves[i].from != recipe->moves[i].to;
	return changes;
}

static enum form_use learn_form(struct bulk *bulk, size_t row)
{
	const struct line *line = batch_line(bulk->batch, row);
	if (!line->name || line->kind >= KINDS || line->dur == LINE_OPEN || !(ROW_KINDS & KIND_BIT(line->kind)))
		return FORM_SINGLE;
	size_t form = bulk->batch->form_of[row];
	struct event *model = &BUFFER_ITEMS(&bulk->models, struct event)[form];
	*recipe_of(bulk, form) = translation_of(bulk->translator, line)->recipe;
	*model = *translate(bulk->translator, line);
	model->thread = bulk->thread;
	if (!writer_takes_model(model))
		return FORM_SINGLE;
	bool has_recipe = changes_values(recipe_of(bulk, form));
	bulk->has_recipes |= has_recipe;
	bulk->has_values |= model->value_count > 0;
	return has_recipe ? FORM_WITH_RECIPE : FORM_PLAIN;
}

static void apply_recipes(const struct bulk *bulk, size_t from, size_t until)
{
	struct batch *batch = bulk->batch;
	for (size_t row = from; row < until; row++) {
		size_t form = batch->form_of[row];
		if (bulk->states.data[form] != FORM_WITH_RECIPE)
			continue;
		int64_t values[EVENT_VALUES];
		memcpy(values, BUFFER_ITEMS(&bulk->models, struct event)[form].values, sizeof values);
		recipe_apply(recipe_of(bulk, form), batch->values[row], bulk->translator->part->scale.tick, values);
		memcpy(batch->values[row], values, sizeof values);
	}
}

static size_t first_after(const int64_t *times, size_t low, size_t high, int64_t ticks)
{
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (times[middle] <= ticks)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t bulk_extent(struct bulk *bulk, size_t from, size_t until, int64_t ticks)
{
	until = first_after(bulk->batch->times, from, until, ticks);
	uint8_t *states = BUFFER_ITEMS(&bulk->states, uint8_t);
	const uint16_t *form_of = bulk->batch->form_of;
	for (size_t row = bulk->unusual ? from : until; row < until; row++) {
		uint8_t *state = &states[form_of[row]];
		if (LIKELY(*state == FORM_PLAIN))
			continue;
		if (*state == FORM_UNSEEN && (*state = learn_form(bulk, row)) == FORM_PLAIN && !--bulk->unusual)
			break;
		if (*state == FORM_SINGLE || (*state == FORM_WITH_RECIPE &&
					      !recipe_fits(recipe_of(bulk, form_of[row]), bulk->batch->values[row])))
			return row;
	}
	return until;
}

static void convert(struct timescale scale, const int64_t *ticks, const int64_t *lengths, size_t count, int64_t *times,
		    int64_t *durs)
{
	for (size_t i = 0; i < count; i++) {
		int64_t time = times[i] = time_of(&scale, ticks[i]);
		durs[i] = lengths[i] ? time_of(&scale, ticks[i] + lengths[i]) - time : 0;
	}
}

#ifdef __x86_64__
typedef int64_t integers __attribute__((vector_size(LANES * 8), aligned(8), may_alias));
typedef double reals __attribute__((vector_size(LANES * 8)));

/* As time_of, for times that are not negative. No earlier vectors convert between these types, and wider
 * ones slow the core down. */
static __attribute__((target("avx512dq,avx512vl"))) void convert_lanes(struct timescale scale, const int64_t *ticks,
								       const int64_t *lengths, size_t count,
								       int64_t *times, int64_t *durs)
{
	for (size_t i = 0; i < count; i += LANES) {
		integers from = *(const integers *)(ticks + i) - scale.ticks,
			 until = from + *(const integers *)(lengths + i);
		from = __builtin_convertvector(__builtin_convertvector(from, reals) * scale.tick, integers);
		until = __builtin_convertvector(__builtin_convertvector(until, reals) * scale.tick, integers);
		*(integers *)(times + i) = from + scale.time;
		*(integers *)(durs + i) = until - from;
	}
}
#endif

struct event_rows bulk_rows(struct bulk *bulk, size_t from, size_t until, int64_t *times)
{
	const struct batch *batch = bulk->batch;
	struct timescale scale = bulk->translator->part->scale;
	const int64_t *ticks = batch->times + from, *lengths = batch->durs + from;
	size_t count = until - from, done = 0;
	int64_t *durs = times + count;
	if (bulk->has_recipes)
		apply_recipes(bulk, from, until);
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
		convert_lanes(scale, ticks, lengths, done = count - count % LANES, times, durs);
#endif
	convert(scale, ticks + done, lengths + done, count - done, times + done, durs + done);
	return (struct event_rows){BUFFER_ITEMS(&bulk->models, struct event),
				   batch->form_count,
				   count,
				   batch->form_of + from,
				   times,
				   durs,
				   bulk->has_values ? batch->values + from : NULL};
}

void bulk_free(struct bulk *bulk)
{
	struct buffer *all[] = {&bulk->states, &bulk->recipes, &bulk->models};
	for (size_t i = 0; i < COUNT(all); i++)
		buffer_free(all[i]);
}
