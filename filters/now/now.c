/* `now`: the verdict, and then each thread's state and stack, with those that are alike as one entry. */
#include <stdlib.h>

#include "filters/model/wording.h"
#include "filters/now/phrases.h"
#include "filters/now/verdict.h"

enum {
	ENTRIES_IN_FULL = 8, /* later ones get one line each */
	COMPUTING_KINDS = 4, /* threads that compute are told apart no deeper than gives so many entries */
	FRAMES_SHOWN = 12,
	OUTER_FRAMES = 3,
	ROUTINE_COLUMNS = 40,
	HOSTS_SHOWN = 2,
};

enum rank { RANK_CULPRIT, RANK_ACTIVE, RANK_RESTING, RANK_ENDED };

struct stand_group {
	struct group_key {
		int32_t rank, fate, state, cut; /* cut: the stack is only the outer part of the threads' own */
		const struct word *call, *site;
		const struct stack_frame *stack;
	} key;
	struct buffer stands; /* of const struct stand *, by node */
};

static const struct stand *first_of(const struct stand_group *entry)
{
	return *BUFFER_ITEMS(&entry->stands, const struct stand *);
}

static enum rank rank_of(const struct job_verdict *verdict, const struct stand *stand)
{
	bool idle = stand_rests(stand) || (stand->state == STAND_UNSEEN && !stand->call.name);
	bool blamed = verdict->culprits[stand->node - verdict->stands.nodes] || stand->node->fate == FATE_DIED;
	if (blamed && (!idle || stand == node_spokesman(stand->node)))
		return RANK_CULPRIT;
	return stand->state == STAND_ENDED ? RANK_ENDED : idle ? RANK_RESTING : RANK_ACTIVE;
}

/* Samples find threads that do the same work at different lines, and in different routines below it. */
static struct group_key key_of(const struct job_verdict *verdict, const struct stand *stand, uint32_t depth)
{
	struct group_key key = {rank_of(verdict, stand), stand->node->fate, stand->state, .stack = stand->stack};
	if (stand->state == STAND_ENDED)
		return (struct group_key){key.rank, key.fate, .state = STAND_ENDED};
	if (stand->state <= STAND_SLEEPING || stand->after_call) {
		key.call = stand->call.name;
		key.site = stand->call.site;
	}
	if (stand->state != STAND_COMPUTING || depth > PATH_FRAMES_MAX)
		return key;
	while (key.stack && key.stack->depth > depth)
		key.stack = key.stack->caller;
	key.cut = true;
	key.call = key.site = NULL;
	key.stack = key.stack ? frame_below(key.stack->caller, key.stack->routine, NULL, key.stack->flags) : NULL;
	return key;
}

static size_t computing_kinds(const struct job_verdict *verdict, enum rank rank, uint32_t depth)
{
	struct map kinds = SET_OF(struct group_key);
	STANDS_EACH(&verdict->stands, stand)
	if (stand->state == STAND_COMPUTING && rank_of(verdict, stand) == rank && kinds.count <= COMPUTING_KINDS)
		map_get(&kinds, (struct group_key[]){key_of(verdict, stand, depth)});
	size_t count = kinds.count;
	map_free(&kinds);
	return count;
}

/* Past PATH_FRAMES_MAX, stacks stay whole. */
static uint32_t choose_depth(const struct job_verdict *verdict, enum rank rank)
{
	uint32_t low = 1, high = PATH_FRAMES_MAX + 1;
	while (low < high) {
		uint32_t middle = (low + high + 1) / 2;
		if (computing_kinds(verdict, rank, middle) <= COMPUTING_KINDS)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

static int by_oddness(const void *left, const void *right)
{
	const struct stand_group *a = left, *b = right;
	return ORDER(a->key.rank, b->key.rank) ?: ORDER(a->stands.length, b->stands.length) ?: ORDER(first_of(a), first_of(b));
}

static struct map list_entries(const struct job_verdict *verdict)
{
	struct map entries = MAP_OF(struct stand_group);
	uint32_t depths[] = {choose_depth(verdict, RANK_CULPRIT), choose_depth(verdict, RANK_ACTIVE)};
	STANDS_EACH(&verdict->stands, stand)
	{
		struct group_key key = key_of(verdict, stand, depths[rank_of(verdict, stand) != RANK_CULPRIT]);
		if (stand->state != STAND_ENDED || key.rank == RANK_CULPRIT ||
		    (key.fate == FATE_FINISHED && stand == stand->node->threads))
			*BUFFER_PUSH(&((struct stand_group *)map_get(&entries, &key))->stands, const struct stand *) =
				stand;
	}
	map_sort(&entries, by_oddness);
	return entries;
}

static size_t put_tidied(struct sink *sink, const char *noun, struct buffer *numbers)
{
	numbers_tidy(numbers);
	size_t count = BUFFER_COUNT(numbers, int32_t);
	if (count)
		put_numbers(sink, noun, BUFFER_ITEMS(numbers, int32_t), count);
	buffer_free(numbers);
	return count;
}

/* Hosts are named where they set the entry apart. */
static void put_hosts(struct sink *sink, const struct stand_group *entry, size_t all_hosts)
{
	struct map hosts = SET_OF(const struct word *);
	BUFFER_EACH (&entry->stands, const struct stand *, stand)
		if ((*stand)->node->host && hosts.count <= HOSTS_SHOWN)
			map_get(&hosts, &(*stand)->node->host);
	for (size_t i = 0; hosts.count <= HOSTS_SHOWN && hosts.count < all_hosts && i < hosts.count; i++) {
		sink_text(sink, i ? " and " : " on ");
		put_name(sink, BUFFER_ITEMS(&hosts.items, const struct word *)[i]);
	}
	map_free(&hosts);
}

static void put_who(struct sink *sink, const struct trace *trace, const struct stand_group *entry, size_t all_hosts)
{
	struct buffer nodes = {0}, threads = {0};
	BUFFER_EACH (&entry->stands, const struct stand *, each) {
		const struct stand *stand = *each;
		*BUFFER_PUSH(&nodes, int32_t) = stand->track->node;
		if (stand->node->of->track_count > 1 && entry->key.fate != FATE_FINISHED)
			*BUFFER_PUSH(&threads, int32_t) = stand->track->thread;
	}
	size_t node_count = put_tidied(sink, worded(trace, "node"), &nodes);
	put_hosts(sink, entry, all_hosts);
	size_t count = BUFFER_COUNT(&entry->stands, const struct stand *);
	size_t thread_count = put_tidied(sink, ", thread", &threads);
	if (thread_count && node_count * thread_count != count)
		sink_print(sink, " (%s of them)", human_count((int64_t)count).text);
}

static struct phrase ages_of(const struct stand_group *entry)
{
	int64_t least = TIME_MAX, most = 0;
	BUFFER_EACH (&entry->stands, const struct stand *, stand) {
		least = LESSER(least, stand_age(*stand));
		most = GREATER(most, stand_age(*stand));
	}
	return least >= most - most / 10 ? human_age(least)
					 : phrase_of("%s to %s", human_age(least).text, human_age(most).text);
}

/* A receive that has returned while the snapshot was made has lost its peer and tag, and looks like a wildcard. */
static void put_awaited(struct sink *sink, const struct trace *trace, const struct stand_group *entry)
{
	struct buffer nodes = {0};
	struct map sets = SET_OF(const struct node_set *);
	bool any = false, hidden = false;
	BUFFER_EACH (&entry->stands, const struct stand *, stand)
		NEEDS_EACH(*stand, need)
		{
			const int32_t *numbers;
			size_t count = need_nodes(need, &numbers);
			any |= need->state == NEED_ANY && (need->line.tag != NO_TAG || stand_age(*stand) >= LATELY);
			hidden |= need->state == NEED_ALL && need->nodes->partial;
			if (need->state == NEED_PEER || (need->state == NEED_ALL && !map_find(&sets, &need->nodes)))
				buffer_add(&nodes, numbers, count * sizeof *numbers);
			if (need->state == NEED_ALL)
				map_get(&sets, &need->nodes);
		}
	map_free(&sets);
	bool named = put_tidied(sink, worded(trace, ", waiting for node"), &nodes);
	if (any || hidden)
		sink_print(sink, "%s %s", named ? ", or" : ", waiting for",
			   any ? worded(trace, "any node") : worded(trace, "nodes that cannot be seen"));
}

static void put_state(struct sink *sink, const struct trace *trace, const struct stand_group *entry)
{
	static const struct {
		const char *before, *after;
	} wordings[] = {
		[STAND_IN_CALL] = {"in ", " for %s"},
		[STAND_POLLING] = {"polling with ", " for %s"},
		[STAND_SLEEPING] = {"sleeping in ", " for %s"},
		[STAND_COMPUTING] = {"computing", " for %s"},
		[STAND_BLOCKED] = {"blocked", " for %s"},
		[STAND_UNSEEN] = {"last seen", " %s ago"},
		[STAND_PAUSED] = {"not recorded, after MPI_Pcontrol", ""},
		[STAND_ENDED] = {"finished", ""},
	};
	const struct group_key *key = &entry->key;
	sink_print(sink, ": %s%s",
		   key->fate == FATE_STOPPED ? "stopped, "
		   : key->fate == FATE_DIED  ? "died, "
					     : "",
		   wordings[key->state].before);
	if (key->state <= STAND_SLEEPING)
		put_name(sink, key->call);
	sink_print(sink, wordings[key->state].after, ages_of(entry).text);
	if (key->call && key->state > STAND_SLEEPING) {
		sink_text(sink, ", after ");
		put_name(sink, key->call);
	}
	put_awaited(sink, trace, entry);
}

/* Without lines, a site is its routine and an offset. */
static void put_frame(struct sink *sink, const struct word *routine, const struct word *site, size_t width)
{
	sink_text(sink, "    ");
	bool repeats = site && starts_with(site->text, routine->text) && site->text[routine->length] == '+';
	size_t columns = put_name(sink, repeats ? site : routine);
	if (site && !repeats) {
		sink_print(sink, "%*s", (int)(width - LESSER(columns, width) + 2), "");
		put_name(sink, site);
	}
	sink_text(sink, "\n");
}

static void put_stack(struct sink *sink, const struct group_key *key)
{
	size_t width = 0, depth = key->stack ? key->stack->depth : 0;
	for (const struct stack_frame *frame = key->stack; frame; frame = frame->caller)
		width = frame->routine->length <= ROUTINE_COLUMNS ? GREATER(width, frame->routine->length) : width;
	if (key->call && key->site && !key->stack)
		put_frame(sink, key->call, key->site, 0);
	size_t hidden = depth > FRAMES_SHOWN + 1 ? depth - FRAMES_SHOWN : 0;
	for (const struct stack_frame *frame = key->stack; frame; frame = frame->caller)
		if (frame->depth <= OUTER_FRAMES || frame->depth > OUTER_FRAMES + hidden)
			put_frame(sink, frame->routine, frame->site, width);
		else if (frame->depth == OUTER_FRAMES + hidden)
			sink_print(sink, "    (%zu more)\n", hidden);
}

static void put_briefly(struct sink *sink, const struct group_key *key)
{
	const struct stack_frame *frame = key->stack ? frame_asking(key->stack) : NULL;
	const struct word *place = frame ? frame->site ?: frame->routine : key->site;
	if (place) {
		sink_text(sink, ", at ");
		put_name(sink, place);
	}
	sink_text(sink, "\n");
}

static size_t count_hosts(const struct stands *stands)
{
	struct map hosts = SET_OF(const struct word *);
	for (size_t i = 0; i < stands->trace->node_count; i++)
		if (stands->nodes[i].host)
			map_get(&hosts, &stands->nodes[i].host);
	size_t count = hosts.count;
	map_free(&hosts);
	return count;
}

/* A host that has not been heard from lately shows an older state than the others. */
static void put_stale(const struct stands *stands, struct sink *sink)
{
	const struct trace *trace = stands->trace;
	bool *stale = allocate(trace->node_count + 1, sizeof *stale);
	int64_t age = 0;
	for (size_t i = 0; stands->running && i < trace->node_count; i++) {
		stale[i] = stands->nodes[i].fate <= FATE_STOPPED && trace->end - trace->nodes[i].end > LONG_STILL;
		age = stale[i] ? GREATER(age, trace->end - trace->nodes[i].end) : age;
	}
	if (put_nodes(sink, " What is known of node", trace, stale))
		sink_print(sink, " is up to %s older.", human_age(age).text);
	free(stale);
}

static void put_heading(const struct job_verdict *verdict, struct sink *sink, size_t hosts)
{
	const struct trace *trace = verdict->stands.trace;
	const char *missing = trace_fact(trace, "missing-nodes");
	bool is_running = verdict->stands.running || word_of(trace_fact(trace, "state") ?: "") == word_of("running");
	const char *state = trace_fact(trace, "window")	     ? "The window ends"
			    : is_running		     ? "Running"
			    : verdict->kind == VERDICT_ENDED ? "Ended"
							     : "Killed";
	sink_print(sink, "%s at %s: %s", state, human_age(trace->end).text,
		   phrase_count((int64_t)trace->node_count, worded(trace, "node")).text);
	if (hosts > 1)
		sink_print(sink, " on %s", phrase_count((int64_t)hosts, "host").text);
	sink_text(sink, ".");
	if (missing) {
		sink_print(sink, worded(trace, " Nothing is known of node%s "), strpbrk(missing, ",-") ? "s" : "");
		put_name(sink, word_of(missing));
		sink_text(sink, ".");
	}
	put_stale(&verdict->stands, sink);
	sink_text(sink, "\n");
	if (verdict->kind == VERDICT_ENDED || (verdict->kind == VERDICT_MOVING && !verdict->stands.running))
		return;
	verdict_tell(verdict, sink);
	sink_text(sink, "\n");
}

int now_file(struct trace *trace, struct sink *sink)
{
	const struct job_verdict *verdict = verdict_of(trace);
	if (!verdict)
		return -1;
	size_t hosts = count_hosts(&verdict->stands), shown = 0;
	put_heading(verdict, sink, hosts);
	struct map entries = list_entries(verdict);
	MAP_EACH (&entries, struct stand_group, entry) {
		sink_text(sink, shown++ <= ENTRIES_IN_FULL ? "\n" : "");
		put_who(sink, trace, entry, hosts);
		put_state(sink, trace, entry);
		if (shown <= ENTRIES_IN_FULL) {
			sink_text(sink, "\n");
			put_stack(sink, &entry->key);
		} else {
			put_briefly(sink, &entry->key);
		}
		buffer_free(&entry->stands);
	}
	map_free(&entries);
	return 0;
}
