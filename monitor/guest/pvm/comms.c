#include "monitor/guest/pvm/comms.h"

#include <inttypes.h>
#include <pvmproto.h>

#include "monitor/guest/core/notes.h"

/* Contexts are kept as groups that nobody joins. */
static struct pvm_group *known_as(uint64_t key, const char *name)
{
	static struct map known = MAP_OF(struct pvm_group);
	static uint64_t part;
	KEEP_ERRNO;
	if (part != probe.part)
		map_free(&known);
	part = probe.part;
	struct pvm_group *group = map_try(&known, &key);
	if (!group) {
		note_no_memory();
	} else if (!group->label) {
		group->label = labels_new(1);
		note("comm %" PRIu32 " %d 0 %" PRIu64 " 0 0 0 0", group->label, ORIGIN_NETWORK, key);
		label_define(group->label, name);
	}
	return group;
}

bool context_is_system(int context)
{
	return context >= SYSCTX_LAST && context <= SYSCTX_FIRST;
}

static uint32_t find_context(int context)
{
	if (context == PvmBaseContext)
		return label_of("world");
	if (context == -1 || context_is_system(context))
		return 0;
	char name[sizeof "context-2147483648"];
	snprintf(name, sizeof name, "context%d", context);
	const struct pvm_group *group = known_as((uint32_t)context, name);
	return group ? group->label : 0;
}

uint32_t context_label(int context)
{
	static struct {
		uint64_t part;
		int context;
		uint32_t label;
	} latest;
	if (UNLIKELY(latest.context != context || latest.part != probe.part))
		latest = (typeof(latest)){probe.part, context, find_context(context)};
	return latest.label;
}

/* A spawned task takes its parent's context as it enrols. */
int context_now(void)
{
	const char *inherited = UNLIKELY(*task.own_tid == -1) ? getenv("PVMCTX") : NULL;
	return inherited ? (int)strtol(inherited, NULL, 0) : *task.context;
}

struct pvm_group *group_named(const char *name)
{
	return name && *name ? known_as(hash_text(0, name), name) : NULL;
}
