#include "filters/model/summary.h"

#include <stdlib.h>
#include <string.h>

#include "filters/model/memo.h"
#include "monitor/trace/totals.h"
#include "monitor/trace/writer.h"

struct summing {
	struct summary *summary;
	struct map hosts;
};

static void add_total(const struct total *total, int32_t node, void *context)
{
	(void)node;
	struct summing *summing = context;
	total_merge(&summing->summary->of[total->key.type], total);
	if (total->key.type == TOTAL_HOST)
		map_get(&summing->hosts, &total->key.name);
}

int summary_of_node(struct trace *trace, const struct node *node, struct summary *summary)
{
	*summary = (struct summary){0};
	struct summing summing = {summary, SET_OF(const struct word *)};
	int result = totals_each(trace, node, false, add_total, &summing);
	summary->hosts = summing.hosts.count;
	map_free(&summing.hosts);
	return result;
}

static void *make_summary(struct trace *trace)
{
	struct summary *summary = allocate(1, sizeof *summary);
	if (summary_of_node(trace, NULL, summary) == 0)
		return summary;
	free(summary);
	return NULL;
}

REMEMBERED(const struct summary, summary_of, make_summary, free)

void summary_note_loss(struct writer *writer, struct trace *from)
{
	if (!trace_damage(from, 0))
		return;
	writer_fact(writer, "complete", "no");
	writer_fact(writer, "lost", "%s%s", trace_damage(from, 0), trace_damage(from, 1) ? "; and more" : "");
}

bool summary_complete(struct trace *trace, const struct summary *summary)
{
	const char *stated = trace_fact(trace, "complete");
	return !summary->of[TOTAL_INCOMPLETE].calls && !trace_damage(trace, 0) &&
	       !(stated && strcmp(stated, "no") == 0);
}
