#include "filters/replay/graph/team_attrs.h"

#include <string.h>

#include "monitor/trace/event/attrs.h"

enum { PATTERNS_KEPT = 16 };

static const char *const keys[TEAM_KEYS] = {ATTR_TEAM, ATTR_OBJECT, ATTR_SIZE, ATTR_ROUND};

/* The key of a first pair whose value is a mark, which it moves past; else TEAM_KEYS. */
static enum team_key take_pair(const char **text)
{
	for (enum team_key key = 0; key < TEAM_KEYS; key++) {
		const char *rest = strncmp(*text, keys[key], strlen(keys[key])) == 0 ? *text + strlen(keys[key]) : "";
		if (rest[0] == '=' && rest[1] == VALUE_MARK && (!rest[2] || rest[2] == ',')) {
			*text = rest + 2 + (rest[2] == ',');
			return key;
		}
	}
	return TEAM_KEYS;
}

static struct team_attrs search(const struct word *pattern)
{
	struct team_attrs attrs = {pattern, true, {NONE, NONE, NONE, NONE}};
	const char *text = pattern ? pattern->text : "";
	for (int8_t place = 0; *text && attrs.plain; place++) {
		enum team_key key = take_pair(&text);
		if ((attrs.plain = key < TEAM_KEYS && attrs.places[key] == NONE))
			attrs.places[key] = place;
	}
	return attrs;
}

const struct team_attrs *team_attrs_of(const struct event *event)
{
	static _Thread_local struct team_attrs kept[PATTERNS_KEPT];
	struct team_attrs *attrs = &kept[event->attrs ? event->attrs->id % PATTERNS_KEPT : 0];
	if (attrs->pattern != event->attrs)
		*attrs = search(event->attrs);
	return attrs;
}

int64_t team_attr(const struct team_attrs *attrs, const struct event *event, enum team_key key)
{
	if (!attrs->plain)
		return attrs_number(event, keys[key], NONE);
	return attrs->places[key] == NONE ? NONE : event->values[attrs->places[key]];
}
