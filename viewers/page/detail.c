/* view/detail/: a slice as a script, since a page from file:// may load scripts but fetch nothing. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "viewers/data/pictures.h"
#include "viewers/page/slice.h"

/* Only one spelling of each number passes, so that a frame has one name. */
static int parse_frame(const struct trace *trace, const char *name, struct frame *frame)
{
	int64_t numbers[4];
	const char *at = name;
	for (size_t i = 0; i < COUNT(numbers); i++) {
		numbers[i] = strtoll(at, NULL, 10);
		at += strcspn(at, "-");
		at += *at == '-';
	}
	char spelled[96];
	snprintf(spelled, sizeof spelled, "%" PRId64 "-%" PRId64 "-%" PRId64 "-%" PRId64 ".js", numbers[0], numbers[1],
		 numbers[2], numbers[3]);
	int64_t tracks = (int64_t)trace->track_count;
	if (strcmp(name, spelled) != 0 || numbers[0] < 0 || numbers[0] >= numbers[1] || numbers[1] > TIME_MAX ||
	    numbers[2] < 0 || numbers[3] < 1 || numbers[3] > tracks - numbers[2])
		return fault("the page's detail is named FROM-UNTIL-ROW-ROWS.js, in nanoseconds and within %s",
			     phrase_count(tracks, "row").text);
	*frame = (struct frame){numbers[0], numbers[1], (size_t)numbers[2], (size_t)numbers[3]};
	return 0;
}

static int find_detail(const struct place *place, const char *name)
{
	struct frame frame;
	return parse_frame(place->trace, name, &frame) < 0 ? ENTRY_ABSENT : ENTRY_FILE;
}

static int write_detail(const struct place *place, const char *name, struct sink *sink)
{
	struct frame frame;
	if (parse_frame(place->trace, name, &frame) < 0)
		return -1;
	struct sink slice = {0};
	frame = frame_of_nodes(place->trace, frame, frame_nodes(place->trace, &frame));
	int result = slice_write((struct slice_order){place->trace, frame, SLICE_BYTES, NULL}, &slice);
	json_close(&slice, ");\n");
	sink_text(sink, "aimsDetail(");
	sink_bytes(sink, slice.held.data, slice.held.length);
	return sink_close(&slice) < 0 || result < 0 ? -1 : 0;
}

const struct subtree page_detail = {.find = find_detail, .file = write_detail};
