/* Groups. Only the group server knows the members, so a collective's line takes its root from the library's own
 * question, and its size from one more, which counts as a pause. */
#include "monitor/guest/core/notes.h"
#include "monitor/guest/pvm/comms.h"

enum collective_share { ITEMS_EACH, ROOT_GETS_ALL, ROOT_GIVES_ALL };

struct pvm_collective {
	char *name;
	int64_t bytes; /* one member's */
	enum collective_share share;
	int root; /* an instance */
	bool is_root;
	uint32_t label;
	int size;
	int64_t asking; /* ticks that the size cost */
};

/* The one whose line still lacks its root. */
static struct {
	struct call *call;
	uint64_t ordinal;
	struct pvm_collective collective;
} waiting;

static int ask_size(struct pvm_collective *collective)
{
	KEEP_ERRNO;
	int64_t start = clock_ticks();
	int error = *task.error, size = REAL(gsize)(collective->name);
	*task.error = error;
	collective->asking = clock_ticks() - start;
	return size;
}

/* False if the task is no member, and the call will fail. */
static bool take_part(struct call *call, struct pvm_collective *collective)
{
	const struct pvm_group *group = group_named(collective->name);
	call_run(call);
	if (!group || group->tid != task.tid)
		return false;
	call->line->comm = collective->label = group->label;
	collective->is_root = group->instance == collective->root;
	if (collective->size < 0)
		collective->size = ask_size(collective);
	return collective->size > 0;
}

static void start_line(struct call *call, const struct pvm_collective *collective, int root_tid)
{
	int64_t each = collective->bytes, all = each * collective->size, given = each, got = 0;
	if (collective->share == ROOT_GIVES_ALL)
		given = collective->is_root ? all : 0, got = each;
	else if (collective->is_root)
		got = collective->share == ROOT_GETS_ALL ? all : each;
	struct line *line = call_starts(call, KIND_COLL, given);
	line->peer = peer_of(root_tid);
	line->comm = collective->label;
	pairs_add(&line->pairs, KEY_IN, got);
	pairs_add(&line->pairs, KEY_SIZE, collective->size);
	uint32_t variable = call_buffer(call, given ? KIND_COLL : KIND_RECV);
	if (variable && collective->bytes)
		pairs_add(&line->pairs, KEY_BUF, variable);
	call_run(call);
	if (collective->asking && call_is_detailed(call)) {
		call->track->pause_start = call->start;
		call->track->pause_ticks += collective->asking;
		track_publish(call->track);
	}
}

static bool is_waiting(const struct call *call)
{
	return call && call == waiting.call && call->ordinal == waiting.ordinal;
}

static void start_rooted(struct call *call, struct pvm_collective collective)
{
	collective.size = -1;
	if (take_part(call, &collective))
		waiting = (typeof(waiting)){call, call->ordinal, collective};
}

static void root_found(struct call *call, int tid)
{
	waiting.call = NULL;
	start_line(call, &waiting.collective, tid);
}

/* A library that was linked with -Bsymbolic asks for the root unseen. */
static int end_rooted(struct call *call, int result)
{
	if (is_waiting(call) && result >= 0) {
		KEEP_ERRNO;
		int error = *task.error;
		root_found(call, REAL(gettid)(waiting.collective.name, waiting.collective.root));
		*task.error = error;
	}
	waiting.call = NULL;
	return task_finish(call, result);
}

int pvm_gettid(char *name, int instance)
{
	struct call *call = task_enter(P_gettid);
	if (call) {
		call_run(call);
		return task_finish(call, REAL(gettid)(name, instance));
	}
	int tid = REAL(gettid)(name, instance);
	struct call *outer = task_inside(P_reduce) ?: task_inside(P_gather) ?: task_inside(P_scatter);
	if (is_waiting(outer) && instance == waiting.collective.root)
		root_found(outer, tid);
	return tid;
}

int pvm_reduce(void (*combine)(int *, void *, void *, int *, int *), void *data, int count, int type, int tag,
	       char *name, int root)
{
	struct call *call = task_enter(P_reduce);
	if (call)
		start_rooted(call, (struct pvm_collective){name, items_bytes(count, type), ITEMS_EACH, .root = root});
	int result = REAL(reduce)(combine, data, count, type, tag, name, root);
	return call ? end_rooted(call, result) : result;
}

int pvm_gather(void *into, void *data, int count, int type, int tag, char *name, int root)
{
	struct call *call = task_enter(P_gather);
	if (call)
		start_rooted(call,
			     (struct pvm_collective){name, items_bytes(count, type), ROOT_GETS_ALL, .root = root});
	int result = REAL(gather)(into, data, count, type, tag, name, root);
	return call ? end_rooted(call, result) : result;
}

int pvm_scatter(void *into, void *data, int count, int type, int tag, char *name, int root)
{
	struct call *call = task_enter(P_scatter);
	if (call)
		start_rooted(call,
			     (struct pvm_collective){name, items_bytes(count, type), ROOT_GIVES_ALL, .root = root});
	int result = REAL(scatter)(into, data, count, type, tag, name, root);
	return call ? end_rooted(call, result) : result;
}

int pvm_barrier(char *name, int count)
{
	struct call *call = task_enter(P_barrier);
	if (!call)
		return REAL(barrier)(name, count);
	struct pvm_collective barrier = {.name = name, .root = -1, .size = count};
	if (take_part(call, &barrier))
		start_line(call, &barrier, NONE);
	return task_finish(call, REAL(barrier)(name, count));
}

/* The members take its messages with ordinary receives, so it has `send` lines; see pvm_mcast. */
int pvm_bcast(char *name, int tag)
{
	struct call *call = task_enter(P_bcast);
	if (!call)
		return REAL(bcast)(name, tag);
	call_run(call);
	int result = REAL(bcast)(name, tag);
	const struct pvm_group *group = result >= 0 ? group_named(name) : NULL;
	call->line->comm = group ? group->label : 0;
	return task_finish(call, result);
}

/* It gets the lowest free instance, so the group has at least that many other members. */
int pvm_joingroup(char *name)
{
	struct call *call = task_enter(P_joingroup);
	if (!call)
		return REAL(joingroup)(name);
	call_run(call);
	int instance = REAL(joingroup)(name);
	task_return(call, instance);
	struct pvm_group *group = instance >= 0 ? group_named(name) : NULL;
	if (group) {
		group->instance = instance;
		group->tid = task.tid;
		struct line *line = call_defines(call, label_of("comm"));
		call->line->comm = line->comm = group->label;
		pairs_add(&line->pairs, KEY_RANK, instance);
		pairs_add(&line->pairs, KEY_SIZE, instance + 1);
	}
	call_finish(call);
	return instance;
}

int pvm_lvgroup(char *name)
{
	struct call *call = task_enter(P_lvgroup);
	if (!call)
		return REAL(lvgroup)(name);
	call_run(call);
	int result = REAL(lvgroup)(name);
	struct pvm_group *group = result >= 0 ? group_named(name) : NULL;
	if (group) {
		group->tid = 0;
		call->line->comm = group->label;
	}
	return task_finish(call, result);
}
