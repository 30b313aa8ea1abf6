#include "viewers/page/shapes.h"

#include "viewers/data/state.h"
#include "viewers/page/json.h"
#include "viewers/page/nest.h"

struct shape {
	struct shape_key {
		const struct word *name, *site, *attrs;
		const struct ident *comm;
		const struct stack_frame *path;
		struct shape_setting setting;
		uint64_t kind;
	} key;
	size_t number;
};

struct numbered_frame {
	const struct stack_frame *key;
	size_t number;
};

struct shapes shapes_empty(struct string_table *string_table, const struct paths *paths)
{
	return (struct shapes){string_table, paths, MAP_OF(struct shape), .frames = MAP_OF(struct numbered_frame)};
}

/* From 1. A frame comes after its caller's. */
static size_t frame_number(struct shapes *shapes, const struct stack_frame *frame)
{
	const struct numbered_frame *known = frame ? map_find(&shapes->frames, &frame) : NULL;
	if (known || !frame)
		return known ? known->number : 0;
	size_t caller = frame_number(shapes, frame->caller);
	size_t routine = string_table_name(shapes->string_table, frame->routine);
	sink_print(&shapes->frame_list, "[%zu,%zu,%zu],", caller, routine,
		   string_table_site(shapes->string_table, frame->site));
	struct numbered_frame *added = map_get(&shapes->frames, &frame);
	return added->number = shapes->frames.count;
}

static void list_word(struct shapes *shapes, const struct word *word, bool is_site)
{
	sink_print(&shapes->shape_list, "%zu,",
		   (is_site ? string_table_site : string_table_name)(shapes->string_table, word));
}

static void list_routines(struct shapes *shapes, const struct event *sample)
{
	struct buffer routines = {0};
	sample_routines(sample, &routines);
	BUFFER_EACH (&routines, const struct word *, routine)
		list_word(shapes, *routine, false);
	buffer_free(&routines);
}

static void list_shape(struct shapes *shapes, const struct shape_key *key, const struct event *event)
{
	sink_print(&shapes->shape_list, "[\"%s\",%d,%u,%u,%zu,",
		   key->kind == KIND_ENTER ? "region" : kind_names[key->kind], event_state(event), key->setting.depth,
		   key->setting.flags, frame_number(shapes, key->path));
	list_word(shapes, key->name, false);
	list_word(shapes, ident_word(key->comm), false);
	list_word(shapes, key->site, true);
	list_word(shapes, key->kind == KIND_CALL ? site_outside_wrappers(shapes->paths, event) : key->site, true);
	list_word(shapes, key->kind == KIND_SAMPLE ? NULL : key->attrs, false);
	list_word(shapes, key->setting.outer, false);
	if (key->setting.flags & SHAPE_COUNTED)
		list_routines(shapes, event);
	json_close(&shapes->shape_list, "],");
}

size_t shapes_number(struct shapes *shapes, const struct event *event, struct shape_setting setting)
{
	struct shape_key key = {.setting = setting, .kind = event->kind};
	if (!(setting.flags & SHAPE_HIDDEN))
		key = (struct shape_key){
			event->name, event->site, attrs_pattern(event), event->comm, path_of(shapes->paths, event),
			setting,     event->kind};
	size_t known = shapes->known.count;
	struct shape *shape = map_get(&shapes->known, &key);
	if (shapes->known.count > known) {
		shape->number = known;
		list_shape(shapes, &key, event);
	}
	return shape->number;
}

static void write_list(const char *key, const struct sink *list, struct sink *sink)
{
	sink_print(sink, "\"%s\":[", key);
	if (list->held.length)
		sink_bytes(sink, list->held.data, list->held.length);
	json_close(sink, "],");
}

void shapes_write(const struct shapes *shapes, struct sink *sink)
{
	write_list("shapes", &shapes->shape_list, sink);
	write_list("frames", &shapes->frame_list, sink);
}

size_t shapes_bytes(const struct shapes *shapes)
{
	return shapes->shape_list.held.length + shapes->frame_list.held.length;
}

void shapes_free(struct shapes *shapes)
{
	map_free(&shapes->known);
	map_free(&shapes->frames);
	buffer_free(&shapes->shape_list.held);
	buffer_free(&shapes->frame_list.held);
}
