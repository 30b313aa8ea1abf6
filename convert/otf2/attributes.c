/* What a record's attributes add to its line. */
#include <string.h>

#include "convert/otf2/lines.h"
#include "monitor/trace/event/attrs.h"

static void set_column(struct event *line, enum line_column column, int64_t number, const struct word *word)
{
	switch (column) {
	case COLUMN_DUR:
		line->dur = number;
		break;
	case COLUMN_NAME:
		line->name = word;
		break;
	case COLUMN_PEER:
		line->peer = (int32_t)number;
		break;
	case COLUMN_TAG:
		line->tag = number;
		break;
	case COLUMN_BYTES:
		line->bytes = number;
		break;
	case COLUMN_COMM:
		line->comm = ident_of_word(word);
		break;
	case COLUMN_SITE:
		line->site = word;
		break;
	case COLUMN_IMPLIED:
		break;
	}
}

/* The key of `attrs` that the attribute stands for, or NULL. */
static const char *key_of(const struct definition *attribute)
{
	const struct word *name = attribute->word;
	if (!name || !starts_with(name->text, OWN_PREFIX) || strpbrk(name->text, ",="))
		return NULL;
	return name->text + strlen(OWN_PREFIX);
}

static bool take_own(const struct definitions *all, const struct definition *attribute, OTF2_Type type,
		     OTF2_AttributeValue value, struct event *line)
{
	const struct word *word = type == OTF2_TYPE_STRING ? defined_word(all, DEFINED_STRING, value.stringRef) : NULL;
	int64_t number = type == OTF2_TYPE_INT64 ? value.int64 : 0;
	const char *key = key_of(attribute);
	if (attribute->column != NONE)
		set_column(line, attribute->column, number, word);
	else if (key && type == OTF2_TYPE_INT64)
		attrs_set_number(line, key, number);
	else if (key)
		attrs_set_word(line, key, word);
	return key;
}

bool lines_take_attributes(struct lines *lines, OTF2_AttributeList *list, struct event *line)
{
	bool real = true;
	uint32_t count = list ? OTF2_AttributeList_GetNumberOfElements(list) : 0;
	for (uint32_t i = 0; i < count; i++) {
		OTF2_AttributeRef id;
		OTF2_Type type;
		OTF2_AttributeValue value;
		if (OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &value) != OTF2_SUCCESS)
			break;
		const struct definition *attribute = defined(lines->all, DEFINED_ATTRIBUTE, id), *source = NULL;
		if (type == OTF2_TYPE_SOURCE_CODE_LOCATION)
			source = defined(lines->all, DEFINED_SOURCE, value.sourceCodeLocationRef);
		if (source)
			line->site = source->site;
		else if (attribute && take_own(lines->all, attribute, type, value, line))
			real &= attribute->column != COLUMN_IMPLIED;
		else if (type != OTF2_TYPE_CALLING_CONTEXT || !line->path)
			lines_leave_out(lines, "attributes");
	}
	return real;
}

const struct stack_frame *attributes_path(const struct definitions *all, OTF2_AttributeList *list)
{
	OTF2_AttributeRef id;
	OTF2_Type type;
	OTF2_AttributeValue value;
	for (uint32_t i = 0, count = list ? OTF2_AttributeList_GetNumberOfElements(list) : 0; i < count; i++)
		if (OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &value) == OTF2_SUCCESS &&
		    type == OTF2_TYPE_CALLING_CONTEXT)
			return defined_stack(all, value.callingContextRef);
	return NULL;
}
