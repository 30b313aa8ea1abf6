#include "filters/views/basis.h"

#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/model/step_numbers.h"
#include "filters/model/summary.h"
#include "filters/views/views.h"
#include "monitor/trace/writer.h"

struct window_traces {
	pthread_mutex_t lock;
	size_t count;
	struct trace *traces[]; /* NULL until asked for */
};

struct window_cutting {
	struct trace *whole;
	struct period period;
};

static void *make(struct trace *trace)
{
	const struct gaps *gaps = gaps_of(trace);
	if (!gaps)
		return NULL;
	size_t count = BUFFER_COUNT(&gaps->windows, struct period);
	struct window_traces *windows = allocate(1, sizeof *windows + count * sizeof(struct trace *));
	pthread_mutex_init(&windows->lock, NULL);
	windows->count = count;
	return windows;
}

static void release(void *memory)
{
	struct window_traces *windows = memory;
	for (size_t i = 0; i < windows->count; i++)
		trace_close(windows->traces[i]);
	free(windows);
}

static REMEMBERED(struct window_traces, window_traces_of, make, release);

static int cut(struct writer *writer, void *context)
{
	const struct window_cutting *cutting = context;
	struct phrase name = window_name(cutting->whole, cutting->period);
	struct window window = {cutting->period.from, cutting->period.until, NULL};
	if (window_cut(cutting->whole, window, name.text, writer, NULL, NULL) < 0)
		return -1;
	writer_fact(writer, FACT_OF_WINDOW, "%s", name.text);
	summary_note_loss(writer, cutting->whole);
	return 0;
}

static struct trace *derive(struct trace *whole, size_t place, bool is_last, struct trace *last)
{
	struct window_cutting cutting = {whole, BUFFER_ITEMS(&gaps_of(whole)->windows, struct period)[place]};
	struct trace *window = trace_derive(whole->name, cut, &cutting);
	if (window && steps_number(window, whole, last) < 0) {
		trace_close(window);
		return NULL;
	}
	if (window && is_last)
		last_window_adopt(window, whole);
	return window;
}

struct trace *window_trace(struct trace *trace, size_t place)
{
	struct window_traces *windows = window_traces_of(trace);
	if (!windows)
		return NULL;
	bool is_last = place + 1 == windows->count;
	struct trace *last = place && !is_last ? window_trace(trace, windows->count - 1) : NULL;
	if (place && !is_last && !last)
		return NULL;
	pthread_mutex_lock(&windows->lock);
	if (!windows->traces[place])
		windows->traces[place] = derive(trace, place, is_last, last);
	struct trace *window = windows->traces[place];
	pthread_mutex_unlock(&windows->lock);
	return window;
}

struct trace *basis_trace(struct trace *trace, enum basis basis)
{
	if (basis != BASIS_WINDOW || !has_gaps(trace))
		return trace;
	const struct window_traces *windows = window_traces_of(trace);
	return windows ? window_trace(trace, windows->count - 1) : NULL;
}

void basis_tell(struct table *table, struct trace *trace, enum basis basis)
{
	if (trace && basis != BASIS_OWN)
		table_rests_on(table, basis_note(trace), trace_fact(trace, FACT_OF_WINDOW));
}
