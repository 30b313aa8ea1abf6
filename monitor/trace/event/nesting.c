#include "monitor/trace/event/nesting.h"

#include <stdlib.h>

struct open_name {
	const struct word *key;
	int64_t count;
};

void nesting_count_region(struct nesting *nesting, const struct word *name, int change)
{
	struct open_name *open = map_get(nesting->names, &name);
	if (!(open->count += change))
		map_remove(nesting->names, open);
}

/* A search of the frames for each stray `leave` would take quadratic time. */
bool nesting_has_region(struct nesting *nesting, const struct word *name)
{
	if (!nesting->names) {
		nesting->names = allocate(1, sizeof *nesting->names);
		*nesting->names = (struct map)MAP_OF(struct open_name);
		for (size_t at = 0; at < nesting->frames.length; at += nesting->frame_size) {
			const struct nested *frame = (void *)(nesting->frames.data + at);
			if (frame->region)
				nesting_count_region(nesting, frame->name, 1);
		}
	}
	return map_find(nesting->names, &name);
}

struct nesting nesting_copy(const struct nesting *nesting)
{
	struct map *names = nesting->names ? duplicate((struct map[]){map_copy(nesting->names)}, sizeof *names) : NULL;
	return (struct nesting){buffer_copy(&nesting->frames), nesting->frame_size, names};
}

void nesting_free(struct nesting *nesting)
{
	if (nesting->names)
		map_free(nesting->names);
	free(nesting->names);
	buffer_free(&nesting->frames);
	*nesting = (struct nesting){0};
}
