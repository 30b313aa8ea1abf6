#include "xinstrument/common/survey.h"

/* A lambda shares its first line with the routine around it. A frame's name tells which is meant. */
struct surveyed_place {
	struct place_key {
		struct source_place place;
		int64_t in_lambda;
	} key;
	const struct construct *construct;
};

struct surveyed_name {
	const struct word *key;
	const struct construct *routine;
};

struct surveyed *surveyed(const struct outline_survey *survey, const struct construct *construct)
{
	return map_find(&survey->constructs, &construct);
}

const struct construct *construct_repeater(const struct construct *construct, bool *guarded)
{
	for (; construct->parent && construct->kind != CONSTRUCT_LOOP; construct = construct->parent)
		*guarded |= construct->kind == CONSTRUCT_IF;
	return construct;
}

static const struct construct *construct_at(const struct outline_survey *survey, struct source_place place,
					    bool in_lambda)
{
	const struct surveyed_place *found = map_find(&survey->places, &(struct place_key){place, in_lambda});
	found = found ?: map_find(&survey->places, &(struct place_key){place, !in_lambda});
	return found ? found->construct : NULL;
}

const struct construct *survey_construct_at(const struct outline_survey *survey, struct source_place place)
{
	return construct_at(survey, place, false);
}

static const struct construct *routine_named(const struct outline_survey *survey, const struct word *name)
{
	const struct surveyed_name *found = map_find(&survey->names, &name);
	return found ? found->routine : NULL;
}

static void name_add(struct outline_survey *survey, const struct word *name, const struct construct *routine)
{
	((struct surveyed_name *)map_get(&survey->names, &name))->routine = routine;
}

static void construct_enter(struct outline_survey *survey, const struct construct *construct)
{
	map_get(&survey->constructs, &construct);
	bool in_lambda = strstr(word_text(construct->routine->name), "lambda@");
	for (int64_t line = construct->first_line; line <= construct->last_line; line++) {
		struct place_key key = {{construct->file, line}, in_lambda};
		((struct surveyed_place *)map_get(&survey->places, &key))->construct = construct;
	}
	if (construct->parent)
		return;
	name_add(survey, construct->name, construct);
	name_add(survey, construct->key, construct);
	if (construct->is_main && construct->name != word_of("main"))
		name_add(survey, word_of("MAIN__"), construct);
}

static void site_add(struct buffer *sites, struct source_place site)
{
	BUFFER_EACH (sites, struct source_place, known)
		if (known->file == site.file && known->line == site.line)
			return;
	*BUFFER_PUSH(sites, struct source_place) = site;
}

static const struct construct *construct_of_frame(struct outline_survey *survey, const struct profile_frame *frame)
{
	const struct construct *named = routine_named(survey, frame->routine);
	if (!frame->place.file)
		return named;
	bool in_lambda = strstr(word_text(frame->routine), "operator()");
	const struct construct *found = construct_at(survey, frame->place, in_lambda);
	if (!found && named && named->file == frame->place.file)
		survey->changed_file = named->file;
	return found;
}

/* Half of a stack's time is the share of its innermost routine, and half is spread over all. */
static void frame_credit(struct outline_survey *survey, const struct profile_stack *stack, size_t index)
{
	const struct profile_frame *frame =
		BUFFER_ITEMS(&survey->profile->frames, struct profile_frame) + stack->first + index;
	const struct construct *construct = construct_of_frame(survey, frame);
	if (!construct)
		return;
	bool is_innermost = index + 1 == stack->count;
	struct surveyed *routine = surveyed(survey, construct->routine);
	routine->share += stack->seconds * (is_innermost + 1.0 / (double)stack->count) / 2;
	routine->is_blamed |= map_find(&survey->profile->blamed, &frame->routine) != NULL;
	routine->lacks_lines = !frame->place.file && (routine->lacks_lines || !routine->seconds);
	if (index)
		site_add(&routine->sites, frame[-1].place);
	if (is_innermost && frame->place.file)
		surveyed(survey, construct_repeater(construct, &(bool){false}))->own_seconds += stack->seconds;
	for (; construct; construct = construct->parent) {
		struct surveyed *around = surveyed(survey, construct);
		around->seconds += around->last_stack == stack ? 0 : stack->seconds;
		around->last_stack = stack;
	}
}

static void line_credit(struct outline_survey *survey, const struct profile_line *line)
{
	const struct construct *construct = survey_construct_at(survey, line->key);
	if (!construct)
		return;
	bool guarded = false;
	struct surveyed *repeater = surveyed(survey, construct_repeater(construct, &guarded));
	if (!guarded)
		repeater->calls = GREATER(repeater->calls, line->calls);
	surveyed(survey, construct->routine)->is_blamed |= line->is_blamed;
}

struct outline_survey outline_survey_make(const struct run_profile *profile, const struct outline *outline)
{
	struct outline_survey survey = {.profile = profile,
					.constructs = MAP_OF(struct surveyed),
					.places = MAP_OF(struct surveyed_place),
					.names = MAP_OF(struct surveyed_name)};
	OUTLINE_EACH (outline, construct)
		construct_enter(&survey, *construct);
	BUFFER_EACH (&profile->stacks, struct profile_stack, stack)
		for (size_t i = 0; i < stack->count; i++)
			frame_credit(&survey, stack, i);
	MAP_EACH (&profile->lines, struct profile_line, line)
		line_credit(&survey, line);
	return survey;
}

void outline_survey_free(struct outline_survey *survey)
{
	MAP_EACH (&survey->constructs, struct surveyed, construct)
		buffer_free(&construct->sites);
	map_free(&survey->constructs);
	map_free(&survey->places);
	map_free(&survey->names);
}
