#include "monitor/record/gather/translate.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/hash.h"
#include "monitor/trace/event/pattern.h"

static const struct key_row {
	const char *name;
	enum attribute_type type;
} keys[FIRST_LABEL] = {
#define KEY_ROW(name, key, type) [KEY_##name] = {key, VALUE_##type},
	ATTRIBUTES(KEY_ROW)};

static const struct ident *ident_of_label(const struct translator *translator, uint64_t label)
{
	if (!label)
		return NULL;
	const struct label *defined = paged_map_find(&translator->part->labels, &label);
	if (defined)
		return defined->text;
	struct membership own;
	return membership_find(translator->run, translator->part, label, &own) ? comm_token(translator->run, &own)
									       : NULL;
}

static const struct word *word_of_label(const struct translator *translator, uint64_t label)
{
	return ident_word(ident_of_label(translator, label));
}

static void add_escaped(struct buffer *pattern, const char *text)
{
	size_t length = strlen(text);
	char *room = must_alloc(buffer_room(pattern, 4 * length));
	pattern->length += token_escape(room, text, length, ",=");
}

/* The fewest digits that give the number back. */
static const char *text_of_real(int64_t bits, char room[IDENT_ROOM])
{
	double real;
	memcpy(&real, &bits, sizeof real);
	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++)
		if (snprintf(room, IDENT_ROOM, "%.*g", digits, real) && strtod(room, NULL) == real)
			break;
	return room;
}

static const struct word *word_of_site(const struct translator *translator, uintptr_t site)
{
	if (!(site & SITE_IS_LABEL))
		return site_of(translator->sites, translator->part, site);
	const struct word *place = word_of_label(translator, site & ~SITE_IS_LABEL);
	const char *colon = place ? strrchr(place->text, ':') : NULL;
	if (!colon || colon == place->text)
		return place;
	const struct word *path = word_intern(place->text, (size_t)(colon - place->text));
	return word_format("%s%s", word_text(source_named(translator->sites, path->text)), colon);
}

static void place_event(const struct translator *translator, uintptr_t site, struct event *event)
{
	if (site & SITE_IS_PATH) {
		struct placed_path placed = path_of_call(translator->stacks, site & ~SITE_IS_PATH);
		event->site = placed.site;
		event->path = event->kind == KIND_CALL || event->kind == KIND_DEF ? placed.number : 0;
		return;
	}
	run_lock();
	event->site = word_of_site(translator, site);
	run_unlock();
}

static const char *text_of_value(const struct translator *translator, const struct line *line, enum attribute_type type,
				 int64_t value, char room[IDENT_ROOM])
{
	if (type == VALUE_REAL)
		return text_of_real(value, room);
	if (type == VALUE_TEXT) {
		const struct ident *ident = ident_of_label(translator, (uint64_t)value);
		return ident ? ident_text(ident, room) : NULL;
	}
	struct membership comm;
	return !membership_find(translator->run, translator->part, line->comm, &comm) ? NULL : comm.side ? "1" : "0";
}

/* Its numbers may have the event's values that the later pairs do not need. */
static void add_text(const struct line *line, unsigned at, const char *text, struct event *event,
		     struct buffer *pattern)
{
	unsigned spare = EVENT_VALUES - event->value_count;
	while (++at < EVENT_VALUES && line->pairs.keys[at])
		spare--;
	size_t start = pattern->length;
	add_escaped(pattern, text);
	char *token = pattern->data + start;
	const char *end = pattern_make(token, token, pattern->length - start, spare, event->values + event->value_count,
				       &event->value_count);
	pattern->length = (size_t)(end - pattern->data);
}

static void add_pair(const struct translator *translator, const struct line *line, unsigned at,
		     struct translation *translation, struct buffer *pattern)
{
	unsigned key = line->pairs.keys[at];
	struct key_row row =
		key < FIRST_LABEL ? keys[key] : (struct key_row){word_text(word_of_label(translator, key)), 0};
	char room[IDENT_ROOM];
	const char *text = NULL;
	if (row.type >= VALUE_TEXT) {
		translation->recipe.text_mask |= 1U << at;
		translation->recipe.texts[at] = line->pairs.values[at];
		text = text_of_value(translator, line, row.type, line->pairs.values[at], room);
	}
	if (!row.name || (row.type >= VALUE_TEXT && !text))
		return;
	buffer_add(pattern, ",", pattern->length > 0);
	add_escaped(pattern, row.name);
	buffer_add(pattern, "=", 1);
	if (text) {
		add_text(line, at, text, &translation->event, pattern);
		return;
	}
	buffer_add(pattern, &(char){VALUE_MARK}, 1);
	translation->recipe.ticks_mask |= (unsigned)(row.type == VALUE_TIME) << at;
	translation->recipe.moves[translation->recipe.number_count].from = (uint8_t)at;
	translation->recipe.moves[translation->recipe.number_count++].to = (uint8_t)translation->event.value_count++;
}

static __attribute__((noinline)) void learn_numbers(struct translator *translator, const struct line *line,
						    struct translation *translation)
{
	struct event *event = &translation->event;
	memcpy(translation->numbers, LINE_NUMBERS(line), LINE_NUMBER_BYTES);
	event->tag = line->tag == LINE_NO_TAG ? NO_TAG : line->tag;
	event->bytes = line->bytes;
	event->peer = line->peer < 0 ? NONE : node_of_peer(translator->run, translator->part, line->peer, line->comm);
}

static __attribute__((noinline)) void learn(struct translator *translator, const struct line *line,
					    struct translation *translation)
{
	*translation = (struct translation){
		.open = line->dur == LINE_OPEN,
		.event = event_blank((enum kind)line->kind, translator->part->node, 0),
	};
	memcpy(translation->labels, LINE_LABELS(line), LINE_LABEL_BYTES);
	struct buffer pattern = {0};
	for (unsigned at = 0; at < EVENT_VALUES && line->pairs.keys[at]; at++)
		add_pair(translator, line, at, translation, &pattern);
	if (translation->open)
		buffer_print(&pattern, "%sunfinished=1", pattern.length ? "," : "");
	struct event *event = &translation->event;
	event->name = line->name == LABEL_MESSAGES ? word_of("messages") : word_of_label(translator, line->name);
	event->comm = ident_of_label(translator, line->comm);
	event->attrs = word_intern(pattern.data, pattern.length);
	buffer_free(&pattern);
	place_event(translator, line->site, event);
	learn_numbers(translator, line, translation);
}

static bool fits(const struct translation *translation, const struct line *line)
{
	return memcmp(translation->labels, LINE_LABELS(line), LINE_LABEL_BYTES) == 0 &&
	       translation->open == (line->dur == LINE_OPEN) && recipe_fits(&translation->recipe, line->pairs.values);
}

struct translation *translation_of(struct translator *translator, const struct line *line)
{
	uint64_t words[LINE_LABEL_BYTES / 8];
	memcpy(words, LINE_LABELS(line), sizeof words);
	uint64_t hash = (words[0] << 16) + words[1] + (words[2] << 12) + words[3] * 5;
	struct translation *translation = &translator->cache[hash_place(hash, TRANSLATION_BITS)];
	if (!fits(translation, line))
		learn(translator, line, translation);
	else if (memcmp(translation->numbers, LINE_NUMBERS(line), LINE_NUMBER_BYTES) != 0)
		learn_numbers(translator, line, translation);
	return translation;
}

struct event *translate(struct translator *translator, const struct line *line)
{
	struct translation *translation = translation_of(translator, line);
	const struct timescale *scale = &translator->part->scale;
	struct event *event = &translation->event;
	recipe_apply(&translation->recipe, line->pairs.values, scale->tick, event->values);
	event->time = time_of(scale, line->time);
	event->dur = line->dur > 0 ? time_of(scale, line->time + line->dur) - event->time : 0;
	return event;
}
