/* The attributes that a line needs beside its record. attributes.c reads them back. */
#include <string.h>

#include "convert/otf2/emitter.h"
#include "monitor/trace/event/attrs.h"

static void add(struct emitter *emitter, const struct word *name, OTF2_Type type, OTF2_AttributeValue value)
{
	OTF2_AttributeRef id = catalog_attribute(emitter->catalog, name, type);
	/* A list holds 1,024 attributes, each once. Of a repeated key, the first counts in a trace too. */
	if (!OTF2_AttributeList_TestAttributeByID(emitter->attributes, id))
		OTF2_AttributeList_AddAttribute(emitter->attributes, id, type, value);
}

void emitter_add_number(struct emitter *emitter, const char *name, int64_t number)
{
	add(emitter, word_of(name), OTF2_TYPE_INT64, (OTF2_AttributeValue){.int64 = number});
}

static void add_string(struct emitter *emitter, const struct word *name, OTF2_StringRef string)
{
	add(emitter, name, OTF2_TYPE_STRING, (OTF2_AttributeValue){.stringRef = string});
}

void emitter_add_word(struct emitter *emitter, const char *name, const struct word *word)
{
	add_string(emitter, word_of(name), catalog_string(emitter->catalog, word));
}

static void add_site(struct emitter *emitter, const struct word *site)
{
	OTF2_SourceCodeLocationRef source = catalog_source(emitter->catalog, site);
	if (source == OTF2_UNDEFINED_SOURCE_CODE_LOCATION)
		emitter_add_word(emitter, column_attributes[COLUMN_SITE], site);
	else
		add(emitter, word_of(SITE_ATTRIBUTE), OTF2_TYPE_SOURCE_CODE_LOCATION,
		    (OTF2_AttributeValue){.sourceCodeLocationRef = source});
}

static bool is_among(const struct attr *attr, const char *const *keys)
{
	for (; *keys; keys++)
		if (strlen(*keys) == attr->key_length && memcmp(*keys, attr->key, attr->key_length) == 0)
			return true;
	return false;
}

static void add_pair(struct emitter *emitter, const struct attr *attr)
{
	char name[sizeof OWN_PREFIX + WORD_MAX];
	char *end = mempcpy(stpcpy(name, OWN_PREFIX), attr->key, attr->key_length);
	const struct word *word = word_intern(name, (size_t)(end - name));
	if (attr->token)
		add_string(emitter, word, catalog_text(emitter->catalog, attr_text(attr)));
	else
		add(emitter, word, OTF2_TYPE_INT64, (OTF2_AttributeValue){.int64 = attr->number});
}

void emitter_describe(struct emitter *emitter, const struct event *line, const struct event *read,
		      const char *const *keys)
{
	if (line->dur != read->dur)
		emitter_add_number(emitter, column_attributes[COLUMN_DUR], line->dur);
	if (line->name != read->name)
		emitter_add_word(emitter, column_attributes[COLUMN_NAME], line->name);
	if (line->peer != read->peer)
		emitter_add_number(emitter, column_attributes[COLUMN_PEER], line->peer);
	if (line->tag != read->tag)
		emitter_add_number(emitter, column_attributes[COLUMN_TAG], line->tag);
	if (line->bytes != read->bytes)
		emitter_add_number(emitter, column_attributes[COLUMN_BYTES], line->bytes);
	if (line->comm != read->comm)
		add_string(emitter, word_of(column_attributes[COLUMN_COMM]),
			   catalog_ident(emitter->catalog, line->comm));
	if (line->site != read->site)
		add_site(emitter, line->site);
	const struct stack_frame *path = line->kind == KIND_CALL ? path_of(emitter->catalog->paths, line) : NULL;
	if (path)
		add(emitter, word_of(PATH_ATTRIBUTE), OTF2_TYPE_CALLING_CONTEXT,
		    (OTF2_AttributeValue){.callingContextRef = catalog_context(emitter->catalog, path)});
	for (struct attr attr = {0}; keys && attrs_next(line, &attr);)
		if (!is_among(&attr, keys))
			add_pair(emitter, &attr);
}
