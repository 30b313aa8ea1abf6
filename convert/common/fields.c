#include "convert/common/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool fields_next(const struct event *line, struct named_value *field)
{
	static const char *const keys[] = {"peer", "tag", "bytes", "comm", "site"};
	enum { NUMBERS = 3 };
	const int64_t numbers[] = {line->peer, line->tag, line->bytes}, absent[] = {NONE, NO_TAG, NONE};
	while (field->column < sizeof keys / sizeof *keys) {
		unsigned column = field->column++;
		field->key = keys[column];
		field->key_length = strlen(field->key);
		field->is_number = column < NUMBERS;
		field->number = field->is_number ? numbers[column] : 0;
		if (field->is_number ? field->number == absent[column] : column == NUMBERS ? !line->comm : !line->site)
			continue;
		static _Thread_local char room[IDENT_ROOM];
		field->text = column == NUMBERS ? ident_text(line->comm, room) : word_text(line->site);
		return true;
	}
	struct attr *attr = &field->attr;
	if (!attrs_next(line, attr))
		return false;
	field->key = attr->key;
	field->key_length = attr->key_length;
	field->is_number = !attr->token;
	field->number = attr->number;
	field->text = attr->token ? attr_text(attr) : NULL;
	return true;
}

/* A value's token ends at a comma or a NUL, so strtod stays inside the word. */
static bool number_of(const struct attr *attr, double *value)
{
	char *end = NULL;
	*value = attr->token ? strtod(attr->token, &end) : (double)attr->number;
	return !attr->token || (attr->token_length && end == attr->token + attr->token_length && isfinite(*value));
}

bool series_next(const struct event *line, struct attr *attr, const struct word **name, double *value)
{
	bool counters = line->name && strcmp(line->name->text, "counters") == 0;
	while (line->kind == KIND_COUNT && attrs_next(line, attr)) {
		const struct word *key = word_of_token(attr->key, attr->key_length);
		*name = counters ? key : line->name;
		if (*name && key && (counters || strcmp(key->text, "value") == 0) && number_of(attr, value))
			return true;
	}
	return false;
}
