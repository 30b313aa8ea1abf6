#include "monitor/record/gather/samples.h"

#include <string.h>

#include "monitor/trace/event/attrs.h"

enum { STACK_BYTES_MAX = WORD_MAX / 8 }; /* with room for escapes; a longer stack loses its outer frames */

void samples_close(struct samples *samples)
{
	if (samples->file)
		fclose(samples->file);
	samples->file = NULL;
}

static void advance(struct samples *samples)
{
	struct sample *next = &samples->next;
	if (samples->file &&
	    (fread(next, offsetof(struct sample, frames), 1, samples->file) != 1 || next->depth - 1 >= SAMPLE_FRAMES ||
	     fread(next->frames, sizeof *next->frames, next->depth, samples->file) != next->depth))
		samples_close(samples);
}

void samples_open(struct samples *samples, struct sites *sites, const struct part *part, int thread)
{
	int fd = part_open(part, thread, "samples");
	samples->file = fd < 0 ? NULL : must_alloc(fdopen(fd, "r"));
	samples->sites = sites;
	samples->part = part;
	advance(samples);
}

/* Code without a symbol counts for its object, or each instruction would be a function of its own. */
static const struct word *name_of_frame(const struct samples *samples, size_t frame)
{
	const struct word *name = function_of(samples->sites, samples->part, samples->next.frames[frame] - (frame > 0));
	const char *offset = strstr(name->text, "+0x");
	return offset ? word_intern(name->text, (size_t)(offset - name->text)) : name;
}

static const struct word *stack_of(const struct samples *samples)
{
	const struct word *names[SAMPLE_FRAMES];
	size_t count = 0, length = 0;
	for (size_t frame = 0; frame < samples->next.depth && length < STACK_BYTES_MAX; frame++) {
		if (frame && is_in_monitor(samples->part, samples->next.frames[frame]))
			continue;
		names[count] = name_of_frame(samples, frame);
		length += names[count++]->length + 1;
	}
	struct buffer text = {0};
	while (count--)
		buffer_print(&text, "%s%s", names[count]->text, count ? ";" : "");
	const struct word *stack = word_of(text.data);
	buffer_free(&text);
	return stack;
}

bool samples_next(struct samples *samples, int64_t ticks, struct event *event)
{
	const struct sample *sample = &samples->next;
	if (!samples->file || sample->time >= ticks)
		return false;
	*event = event_blank(KIND_SAMPLE, 0, time_of(&samples->part->scale, sample->time));
	run_lock();
	event->name = name_of_frame(samples, 0);
	event->site = site_of(samples->sites, samples->part, sample->frames[0] + 1);
	const struct word *stack = stack_of(samples);
	run_unlock();
	attrs_set_word(event, ATTR_STACK, stack);
	attrs_set_number(event, ATTR_PERIOD, sample->period);
	advance(samples);
	return true;
}
