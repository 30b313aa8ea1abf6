#include "filters/now/phrases.h"

#include <inttypes.h>

#include "filters/model/wording.h"
#include "monitor/base/routine.h"

enum { RANGES_SHOWN = 6, MINUTE = 60 };

size_t put_name(struct sink *sink, const struct word *name)
{
	size_t columns = 0;
	for (const char *at = word_text(name); *at; at++) {
		bool is_control = (unsigned char)*at < ' ' || *at == '\177';
		sink_print(sink, is_control ? "\\%03o" : "%c", *at);
		columns += is_control ? 4 : (*at & 0xc0) != 0x80;
	}
	return columns;
}

/* Two in a row are no range. */
static size_t range_length(const int32_t *numbers, size_t count)
{
	size_t length = 1;
	while (length < count && numbers[length] - *numbers == (int64_t)length)
		length++;
	return length == 2 ? 1 : length;
}

void put_numbers(struct sink *sink, const char *noun, const int32_t *numbers, size_t count)
{
	sink_print(sink, "%s%s ", noun, count > 1 ? "s" : "");
	for (size_t at = 0, ranges = 0, length; at < count; at += length, ranges++) {
		length = range_length(numbers + at, count - at);
		if (ranges == RANGES_SHOWN - 1 && at + length < count) {
			sink_print(sink, " and %s others", human_count((int64_t)(count - at)).text);
			return;
		}
		sink_print(sink, "%s%d", !at ? "" : at + length == count ? " and " : ", ", numbers[at]);
		if (length > 1)
			sink_print(sink, "-%d", numbers[at + length - 1]);
	}
}

size_t put_nodes(struct sink *sink, const char *noun, const struct trace *trace, const bool *marked)
{
	struct buffer numbers = {0};
	for (size_t i = 0; i < trace->node_count; i++)
		if (marked[i])
			*BUFFER_PUSH(&numbers, int32_t) = trace->nodes[i].number;
	size_t count = BUFFER_COUNT(&numbers, int32_t);
	if (count)
		put_numbers(sink, worded(trace, noun), BUFFER_ITEMS(&numbers, int32_t), count);
	buffer_free(&numbers);
	return count;
}

static void put_site(struct sink *sink, const struct word *site)
{
	if (!site)
		return;
	sink_text(sink, " at ");
	put_name(sink, site);
}

void put_call(struct sink *sink, const struct stand *stand)
{
	const struct stack_frame *asking = stand->call.path ? frame_asking(stand->stack) : NULL;
	put_name(sink, stand->call.name);
	put_site(sink, asking && asking->site ? asking->site : stand->call.site);
}

const struct stack_frame *stand_frame(const struct stand *stand)
{
	const struct stack_frame *own = frame_without(stand->steady, FRAME_LIBRARY);
	bool has_lines = own && site_is_line(own->site);
	const struct stack_frame *frame = has_lines ? own : frame_without(stand->steady, FRAME_RUNTIME) ?: stand->steady;
	return frame && frame->routine != word_of(ROUTINE_CUT) ? frame : NULL;
}

static void put_routine(struct sink *sink, const char *before, const struct stack_frame *frame, bool with_site)
{
	if (!frame)
		return;
	sink_text(sink, before);
	put_name(sink, frame->routine);
	sink_text(sink, brackets_after(frame->routine->text));
	put_site(sink, with_site ? frame->site : NULL);
}

void put_doing(struct sink *sink, const struct stand *stand)
{
	static const char *const verbs[] = {
		[STAND_IN_CALL] = "in ",	 [STAND_POLLING] = "polling with ", [STAND_SLEEPING] = "sleeping in ",
		[STAND_COMPUTING] = "computing", [STAND_BLOCKED] = "blocked",	    [STAND_UNSEEN] = "last seen",
		[STAND_PAUSED] = "not recorded", [STAND_ENDED] = "ended",
	};
	sink_text(sink, verbs[stand->state]);
	if (stand->state <= STAND_SLEEPING) {
		put_call(sink, stand);
		put_routine(sink, ", from ", stand_frame(stand), false);
	} else if (stand->after_call) {
		sink_text(sink, " after ");
		put_call(sink, stand);
	} else {
		put_routine(sink, " in ", stand_frame(stand), true);
	}
}

struct phrase human_age(int64_t nanoseconds)
{
	int64_t seconds = nanoseconds / SECOND, minutes = seconds / MINUTE;
	if (minutes >= 2 * MINUTE)
		return phrase_of("%" PRId64 " h %" PRId64 " min", minutes / MINUTE, minutes % MINUTE);
	return minutes >= 2 ? phrase_of("%" PRId64 " min %" PRId64 " s", minutes, seconds % MINUTE)
			    : human_time((double)nanoseconds);
}

static int ascending(const void *a, const void *b)
{
	return ORDER(*(const int32_t *)a, *(const int32_t *)b);
}

void numbers_tidy(struct buffer *numbers)
{
	BUFFER_SORT(numbers, int32_t, ascending);
	int32_t *all = BUFFER_ITEMS(numbers, int32_t);
	size_t kept = 0;
	for (size_t i = 0; i < BUFFER_COUNT(numbers, int32_t); i++)
		if (!kept || all[kept - 1] != all[i])
			all[kept++] = all[i];
	numbers->length = kept * sizeof *all;
}
