#include "filters/views/by_node.h"

int write_by_node(struct trace *trace, struct writer *writer, node_step *step, void *context)
{
	uint64_t done = 0;
	for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
		struct writer *branch = writer_branch(writer, trace->track_count);
		int result = step(node, branch, context);
		if ((result | writer_join(branch)) < 0)
			return -1;
		progress_tell(done += node->events, trace->events);
	}
	return 0;
}
