#include "convert/common/collective.h"

#include <string.h>

#include "monitor/trace/event/attrs.h"

static const char *const stems[COLLECTIVES] = {
	"barrier",
	"bcast",
	"gather",
	"gatherv",
	"scatter",
	"scatterv",
	"allgather",
	"allgatherv",
	"alltoall",
	"alltoallv",
	"alltoallw",
	"allreduce",
	"reduce",
	"reduce_scatter",
	"scan",
	"exscan",
	"reduce_scatter_block",
};

/* The longest stem in the name decides. */
enum collective collective_of(const struct event *line)
{
	const char *name = word_text(attrs_word(line, "op") ?: line->name);
	enum collective found = COLLECTIVE_ALLTOALL;
	size_t longest = 0;
	for (enum collective collective = 0; collective < COLLECTIVES; collective++)
		if (strlen(stems[collective]) > longest && strcasestr(name, stems[collective])) {
			found = collective;
			longest = strlen(stems[collective]);
		}
	return found;
}
