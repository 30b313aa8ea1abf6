#include "filters/model/footprints.h"

#include <stdlib.h>

#include "filters/model/memo.h"
#include "monitor/trace/event/sample.h"

/* The first quarter is left out, since a program fills its arrays in its first steps. */
enum { QUARTERS = 4, LEAST_GROWTH_BYTES = 4 << 20, LEAST_GROWTH_SHARE = 50, SAMPLES_MIN = 3 };

bool is_memory_reading(const struct event *line)
{
	return line->kind == KIND_COUNT && line->name && strcmp(line->name->text, COUNT_RESIDENT) == 0;
}

static int64_t bytes_in(const struct event *line, const char *key)
{
	return GREATER(attrs_number(line, key, 0), 0);
}

/* The unshared size at the edges of the quarters, and its least within each. */
struct quarters {
	int64_t edges[QUARTERS + 1];
	double at_edge[QUARTERS + 1], least[QUARTERS];
	size_t passed; /* edges */
	double size;
};

static struct quarters quarters_of(const struct steps *steps, const struct node *node)
{
	struct quarters quarters = {0};
	for (uint64_t i = 0; i <= QUARTERS; i++)
		quarters.edges[i] = steps->count >= QUARTERS
					    ? steps_edge(steps, node, steps->count * i / QUARTERS)
					    : node->start + (node->end - node->start) / QUARTERS * (int64_t)i;
	return quarters;
}

static void pass_until(struct quarters *quarters, int64_t time)
{
	for (; quarters->passed <= QUARTERS && quarters->edges[quarters->passed] < time; quarters->passed++) {
		quarters->at_edge[quarters->passed] = quarters->size;
		if (quarters->passed < QUARTERS)
			quarters->least[quarters->passed] = quarters->size;
	}
}

static void take_reading(struct node_memory *memory, struct quarters *quarters, const struct event *line)
{
	memory->last = bytes_in(line, ATTR_VALUE);
	memory->shared = LESSER(bytes_in(line, ATTR_SHARED), memory->last);
	memory->changed = line->time;
	memory->first = memory->first ?: memory->last;
	memory->peak = GREATER(memory->peak, memory->last);
	memory->available = memory->available ?: bytes_in(line, ATTR_AVAILABLE);
	memory->allowed = memory->allowed ?: bytes_in(line, ATTR_ALLOWED);
	pass_until(quarters, line->time);
	quarters->size = (double)(memory->last - memory->shared);
	if (quarters->passed && quarters->passed <= QUARTERS)
		quarters->least[quarters->passed - 1] = LESSER(quarters->least[quarters->passed - 1], quarters->size);
}

/* Each quarter must add its part, and keep it: memory that is taken and given back is no growth. */
static double steady_growth(const struct quarters *quarters)
{
	double before = quarters->at_edge[1], growth = quarters->at_edge[QUARTERS] - before;
	if (before <= 0 || growth < LEAST_GROWTH_BYTES || growth < before / LEAST_GROWTH_SHARE)
		return 0;
	for (size_t i = 1; i < QUARTERS; i++)
		if (quarters->at_edge[i + 1] - quarters->at_edge[i] < growth / 10 ||
		    (i > 1 && quarters->least[i] - quarters->least[i - 1] < growth / 10))
			return 0;
	return growth;
}

static int measure(const struct steps *steps, const struct node *node, struct node_memory *memory)
{
	struct quarters quarters = quarters_of(steps, node);
	struct scan *scan = scan_open(steps->trace, (struct selection){node, KIND_BIT(KIND_COUNT), .quiet = true,
								       .wants = is_memory_reading});
	for (const struct event *line; (line = scan_next(scan));)
		take_reading(memory, &quarters, line);
	pass_until(&quarters, INT64_MAX);
	memory->from = quarters.edges[1];
	memory->until = quarters.edges[QUARTERS];
	memory->growth = memory->until > memory->from ? steady_growth(&quarters) : 0;
	memory->rate = memory->growth ? memory->growth * SECOND / (double)(memory->until - memory->from) : 0;
	uint64_t later_steps = steps->count - steps->count / QUARTERS;
	memory->per_step = steps->count >= QUARTERS ? memory->growth / (double)later_steps : 0;
	return scan_close(scan);
}

static void *make(struct trace *trace)
{
	const struct steps *steps = steps_of(trace);
	struct node_memory *nodes = steps ? allocate(trace->node_count + 1, sizeof *nodes) : NULL;
	for (size_t i = 0; nodes && i < trace->node_count; i++)
		if (trace->nodes[i].kinds & KIND_BIT(KIND_COUNT) && measure(steps, &trace->nodes[i], &nodes[i]) < 0) {
			free(nodes);
			return NULL;
		}
	return nodes;
}

REMEMBERED(const struct node_memory, footprints_of, make, free)

struct toucher {
	const struct word *key;
	const struct stack_frame *path;
	double samples, caught, faults; /* all, those with faults, and their sum */
};

/* A routine that merely runs after the faults is caught now and then. The one that makes them mostly is. */
static double evidence(const struct toucher *toucher)
{
	return toucher->faults * toucher->caught / toucher->samples;
}

static const struct stack_frame *touching_frame(const struct paths *paths, const struct event *sample)
{
	const struct stack_frame *path = path_of(paths, sample);
	if (attrs_has(sample, ATTR_CALL))
		return sample->name ? frame_below(path, sample->name, NULL, FRAME_LIBRARY) : NULL;
	return frame_without(path, FRAME_RUNTIME);
}

static const struct stack_frame *main_toucher(const struct map *touchers)
{
	const struct toucher *most = NULL;
	double all = 0;
	MAP_EACH (touchers, struct toucher, toucher) {
		all += evidence(toucher);
		most = most && evidence(most) >= evidence(toucher) ? most : toucher;
	}
	return most && most->caught >= SAMPLES_MIN && evidence(most) > 0.6 * all ? most->path : NULL;
}

int routine_touching_pages(struct trace *trace, const struct node *node, int64_t from, int64_t until,
			   const struct stack_frame **path)
{
	const struct paths *paths = paths_of(trace);
	if (!paths)
		return -1;
	struct map touchers = MAP_OF(struct toucher);
	struct scan *scan =
		scan_open(trace, (struct selection){node, KIND_BIT(KIND_SAMPLE), from, until, .quiet = true});
	for (const struct event *line; (line = scan_next(scan));) {
		const struct stack_frame *frame = touching_frame(paths, line);
		struct toucher *toucher = frame ? map_get(&touchers, &frame->routine) : NULL;
		double faults = (double)GREATER(attrs_number(line, ATTR_FAULTS, 0), 0);
		if (toucher)
			*toucher = (struct toucher){frame->routine, faults > 0 ? frame : toucher->path,
						    toucher->samples + 1, toucher->caught + (faults > 0),
						    toucher->faults + faults};
	}
	*path = main_toucher(&touchers);
	map_free(&touchers);
	return scan_close(scan);
}
