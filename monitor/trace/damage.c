/* The list of what is wrong with a trace, and the reading that completes it. */
#include <inttypes.h>

#include "monitor/trace/event/line.h"
#include "monitor/trace/format/columns.h"
#include "monitor/trace/trace.h"

enum { DAMAGE_LINES_MAX = 1000 };

void trace_report(struct trace *trace, const struct word *line)
{
	pthread_mutex_lock(&trace->damage_lock);
	if (BUFFER_COUNT(&trace->damage, const struct word *) >= DAMAGE_LINES_MAX)
		line = word_of("there is more damage than is listed here");
	bool known = false;
	BUFFER_EACH (&trace->damage, const struct word *, old)
		known |= *old == line;
	if (!known)
		*BUFFER_PUSH(&trace->damage, const struct word *) = line;
	pthread_mutex_unlock(&trace->damage_lock);
}

void trace_report_events(struct trace *trace, const struct chunk *c, const char *state)
{
	const char *thread = c->thread ? word_format(", thread %u,", c->thread)->text : "";
	trace_report(trace, word_format("node %u%s is %s from %.9Lf s to %.9Lf s (%u event%s)", c->node, thread, state,
					(long double)c->first / SECOND, (long double)c->last / SECOND, c->rows,
					c->rows == 1 ? "" : "s"));
}

void trace_report_chunk(struct trace *trace, const struct chunk *chunk)
{
	if (chunk->type == CHUNK_EVENTS)
		trace_report_events(trace, chunk, "damaged");
	else
		trace_report(trace, word_format("the %s at byte %" PRIu64 " are damaged, which costs no events",
						chunk->type == CHUNK_TOTALS	  ? "totals"
						: chunk->type == CHUNK_CHECKPOINT ? "counts"
										  : "facts or source lines",
						chunk->offset));
}

const char *trace_damage(struct trace *trace, size_t n)
{
	pthread_mutex_lock(&trace->damage_lock);
	const struct word **lines = BUFFER_ITEMS(&trace->damage, const struct word *);
	const char *line = n < BUFFER_COUNT(&trace->damage, const struct word *) ? lines[n]->text : NULL;
	pthread_mutex_unlock(&trace->damage_lock);
	return line;
}

static bool rows_are_sound(const struct trace *trace, struct decoder *decoder, const struct chunk *chunk)
{
	if (!decoder_open(decoder, trace->fd, chunk))
		return false;
	uint64_t text_bytes = 0;
	for (const struct event *event; (event = decoder_next(decoder));)
		text_bytes += line_length(event);
	return !decoder->failed && text_bytes == chunk->text_bytes;
}

int trace_verify(struct trace *trace)
{
	struct decoder decoder = {0};
	uint64_t done = 0;
	bool stopped = false;
	BUFFER_EACH (&trace->chunks, struct chunk, chunk) {
		if ((stopped = interrupted()))
			break;
		progress_tell(done += chunk->rows, trace->events);
		if (!rows_are_sound(trace, &decoder, chunk))
			trace_report_chunk(trace, chunk);
	}
	BUFFER_EACH (&trace->checkpoints, struct chunk, chunk)
		if (!stopped && !rows_are_sound(trace, &decoder, chunk))
			trace_report_chunk(trace, chunk);
	decoder_free(&decoder);
	return stopped ? -1 : 0;
}

int damage_fault(struct trace *trace)
{
	size_t count = 0;
	while (trace_damage(trace, count))
		count++;
	if (count > 1)
		return fault("%s: %s; `aimsfs check` lists more damage; the rest is served", trace->name,
			     trace_damage(trace, 0));
	return count ? fault("%s: %s; the rest is served", trace->name, trace_damage(trace, 0)) : 0;
}
