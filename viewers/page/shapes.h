/* What many events of a slice have in common is written once, as a shape. So are the frames of their call paths. */
#pragma once

#include "filters/model/paths.h"
#include "viewers/page/string_table.h"

enum shape_flag {
	SHAPE_OPEN = 1,	     /* a region that outlasts the slice */
	SHAPE_RECURSIVE = 2, /* a region inside another of its name */
	SHAPE_COUNTED = 4,   /* a sample that has a part in the profile */
	SHAPE_HIDDEN = 8,    /* a line that only tells that its thread lives */
};

/* Where an event lies. */
struct shape_setting {
	const struct word *outer; /* the name of the span around it */
	uint32_t depth, flags;
};

struct shapes {
	struct string_table *string_table;
	const struct paths *paths;
	struct map known, frames;
	struct sink shape_list, frame_list;
};

struct shapes shapes_empty(struct string_table *, const struct paths *);
size_t shapes_number(struct shapes *, const struct event *, struct shape_setting);

/* The members "shapes" and "frames", and their size. */
void shapes_write(const struct shapes *, struct sink *);
size_t shapes_bytes(const struct shapes *);

void shapes_free(struct shapes *);
