/* tally/memory */
#include <math.h>

#include "filters/model/footprints.h"
#include "filters/tables/tables.h"

int memory_table(struct trace *trace, struct table *table)
{
	const struct node_memory *nodes = footprints_of(trace);
	if (!nodes)
		return -1;
	table_begin(table, TABLE_ALIGNED, "node first peak last growth routine rate");
	for (size_t i = 0; i < trace->node_count; i++) {
		const struct node_memory *memory = &nodes[i];
		const struct stack_frame *path = NULL;
		if (!memory->peak)
			continue;
		if (memory->growth &&
		    routine_touching_pages(trace, &trace->nodes[i], memory->from, memory->until, &path) < 0)
			return -1;
		table_integer(table, trace->nodes[i].number);
		table_integer(table, memory->first);
		table_integer(table, memory->peak);
		table_integer(table, memory->last);
		table_real(table, memory->growth && !memory->per_step ? NAN : memory->per_step, 0);
		table_word(table, path ? path->routine : NULL);
		table_real(table, memory->rate, 0);
	}
	return 0;
}
