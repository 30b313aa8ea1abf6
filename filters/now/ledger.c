#include "filters/now/ledger.h"

#include <stdlib.h>

#include "filters/model/calls.h"
#include "filters/model/cut.h"
#include "filters/model/gaps.h"
#include "monitor/trace/checkpoint.h"
#include "monitor/trace/scan.h"
#include "monitor/trace/totals.h"

struct offer {
	struct channel key, channel;
};

struct standing_post {
	int64_t key[2]; /* the node and the request */
	struct channel channel;
};

struct entries {
	struct entries_key {
		struct rounds rounds;
		int64_t node;
	} key;
	int64_t count;
};

struct wanted_comm {
	const struct ident *key;
	struct node_set *members;
	int64_t size;
};

static const struct ident *comm_key(const struct ident *comm)
{
	return channel_between(0, 0, 0, comm).comm;
}

/* Calls that make communicators have no `coll` line. They count together, as members may use different ones. */
static bool rounds_of_sequence(const struct sequence *sequence, struct rounds *rounds)
{
	struct call_type type = call_type(sequence->name);
	bool of_window = type.class == CALL_WIN_FENCE || type.class == CALL_WIN_FREE;
	*rounds = (struct rounds){comm_key(sequence->comm), of_window ? sequence->window : NULL,
				  type.class | type.shape << 8 | type.operation << 16 | type.nonblocking << 24,
				  sequence->variant == VARIANT_PLAN ? sequence->number : 0};
	return sequence->kind == KIND_COLL ||
	       (sequence->kind == KIND_CALL && type.shape != SHAPE_NONE && type.class != CALL_COLLECTIVE);
}

bool rounds_of(const struct event *line, struct rounds *rounds)
{
	struct sequence sequence;
	return sequence_of(line, &sequence) && rounds_of_sequence(&sequence, rounds);
}

struct job_ledger ledger_open(const struct stands *stands)
{
	return (struct job_ledger){stands,
				   MAP_OF(struct channel_count),
				   MAP_OF(struct offer),
				   MAP_OF(struct standing_post),
				   SET_OF(struct channel),
				   MAP_OF(struct wanted_comm),
				   MAP_OF(struct entries),
				   .habits = allocate(stands->trace->node_count + 1, 1)};
}

struct node_set *ledger_new_set(struct job_ledger *ledger)
{
	struct node_set *set = allocate(1, sizeof *set);
	set->number = BUFFER_COUNT(&ledger->sets, struct node_set *);
	return *BUFFER_PUSH(&ledger->sets, struct node_set *) = set;
}

void ledger_want(struct job_ledger *ledger, const struct ident *comm)
{
	struct wanted_comm *wanted = map_get(&ledger->wanted, (const struct ident *[]){comm_key(comm)});
	wanted->members = wanted->members ?: ledger_new_set(ledger);
}

/* A receive that was freed may still take a message, and so stays open. */
static void follow_post(struct job_ledger *ledger, const struct event *line)
{
	int64_t key[2] = {line->node, event_request(line)};
	struct standing_post *post = NULL;
	if (line->kind == KIND_POST)
		((struct standing_post *)map_get(&ledger->posts, key))->channel = channel_of(line, false);
	else if (key[1] != NO_REQUEST && (post = map_find(&ledger->posts, key)) && !attrs_has(line, ATTR_FREED))
		map_remove(&ledger->posts, post);
}

static void note_habit(const struct total *total, int32_t node, void *context)
{
	struct job_ledger *ledger = context;
	enum call_operation operation = total->key.type == TOTAL_CALL ? call_type(total->key.name).operation : OP_OTHER;
	if (operation == OP_HOOK || operation == OP_OWN_REQUEST)
		ledger->habits[stands_node(ledger->stands, node) - ledger->stands->nodes] |=
			operation == OP_HOOK ? HABIT_HOOKS : HABIT_REQUESTS;
}

static void count_line(const struct event *line, void *context)
{
	struct job_ledger *ledger = context;
	struct sequence sequence;
	struct entries_key key = {.node = line->node};
	if (line->kind == KIND_POST || line->kind == KIND_RECV || line->kind == KIND_DONE)
		follow_post(ledger, line);
	int64_t count = sequence_of(line, &sequence);
	if (count && (sequence.kind == KIND_SEND || sequence.kind == KIND_RECV)) {
		struct channel channel = channel_of_sequence(&sequence, line->node);
		channel_count_add(&ledger->unreceived, &channel, sequence.kind == KIND_SEND ? count : -count);
	} else if (count && rounds_of_sequence(&sequence, &key.rounds) && map_find(&ledger->wanted, &key.rounds.comm)) {
		struct entries *entries = map_get(&ledger->entered, &key);
		entries->count = capped_sum(entries->count, count);
	}
}

static void list_open_ends(struct job_ledger *ledger)
{
	struct channel wildcards[WILDCARDS_MAX];
	MAP_EACH (&ledger->unreceived, struct channel_count, sent)
		for (size_t i = sent->count > 0 ? channel_wildcards(&sent->key, wildcards) : 0; i-- > 0;)
			((struct offer *)map_get(&ledger->offers, &wildcards[i]))->channel = sent->key;
	MAP_EACH (&ledger->posts, struct standing_post, post)
		map_get(&ledger->posted, &post->channel);
	STANDS_EACH(ledger->stands, stand)
	{
		enum call_class class = call_type(stand->call.name).class;
		if (stand_waits(stand) && (class == CALL_RECV || class == CALL_SENDRECV || class == CALL_PROBE))
			map_get(&ledger->posted, (struct channel[]){channel_of(&stand->call, false)});
	}
}

static void join(struct wanted_comm *comm, const struct event *line)
{
	struct buffer *nodes = &comm->members->nodes;
	size_t count = BUFFER_COUNT(nodes, int32_t);
	if (!count || BUFFER_ITEMS(nodes, int32_t)[count - 1] != line->node)
		*BUFFER_PUSH(nodes, int32_t) = line->node;
	comm->members->inter |= attrs_has(line, ATTR_REMOTE);
	comm->size = GREATER(comm->size, LESSER(attrs_number(line, ATTR_SIZE, 0), NODES_MAX) +
						 LESSER(attrs_number(line, ATTR_REMOTE, 0), NODES_MAX));
}

/* comms_of would read every line. Without definitions all nodes may be members, and only the world surely has them. */
static int find_members(struct job_ledger *ledger)
{
	struct trace *trace = ledger->stands->trace;
	struct scan *scan =
		scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_DEF), .by_thread = true, .quiet = true});
	struct wanted_comm *comm;
	for (const struct event *line; (line = scan_next(scan));)
		if (event_defines(line, "comm") &&
		    (comm = map_find(&ledger->wanted, (const struct ident *[]){comm_key(line->comm)})))
			join(comm, line);
	MAP_EACH (&ledger->wanted, struct wanted_comm, each) {
		struct node_set *members = each->members;
		members->partial = (int64_t)BUFFER_COUNT(&members->nodes, int32_t) < each->size;
		if (members->nodes.length)
			continue;
		members->partial = each->key || trace_fact(trace, "missing-nodes") || trace_fact(trace, "only");
		for (size_t i = 0; !each->key && i < trace->node_count; i++)
			*BUFFER_PUSH(&members->nodes, int32_t) = trace->nodes[i].number;
	}
	return scan_close(scan);
}

static bool lacks_lines(struct trace *trace)
{
	static const char *const facts[] = {"left-out", "summary", "lost", "prediction"};
	bool lacks = trace_damage(trace, 0);
	for (size_t i = 0; i < COUNT(facts); i++)
		lacks |= trace_fact(trace, facts[i]) != NULL;
	return lacks;
}

int ledger_count(struct job_ledger *ledger)
{
	struct trace *trace = ledger->stands->trace;
	const struct gaps *gaps = has_gaps(trace) ? gaps_of(trace) : NULL;
	if ((has_gaps(trace) && !gaps) || checkpoints_scan(trace, TIME_MAX, count_line, ledger) < 0 ||
	    totals_each(trace, NULL, false, note_habit, ledger) < 0)
		return -1;
	ledger->lacks_lines = lacks_lines(trace) || (gaps && gaps->tagless.count);
	list_open_ends(ledger);
	return find_members(ledger);
}

const struct channel *ledger_offer(const struct job_ledger *ledger, const struct channel *wildcard)
{
	const struct offer *offer = map_find(&ledger->offers, wildcard);
	return offer ? &offer->channel : NULL;
}

bool ledger_expects(const struct job_ledger *ledger, const struct channel *channel)
{
	struct channel wildcards[WILDCARDS_MAX];
	bool found = map_find(&ledger->posted, channel);
	for (size_t i = channel_wildcards(channel, wildcards); i-- > 0;)
		found |= map_find(&ledger->posted, &wildcards[i]) != NULL;
	return found;
}

int64_t ledger_entered(const struct job_ledger *ledger, const struct rounds *rounds, int32_t node)
{
	const struct entries *entries = map_find(&ledger->entered, &(struct entries_key){*rounds, node});
	return entries ? entries->count : 0;
}

const struct node_set *ledger_members(struct job_ledger *ledger, const struct ident *comm)
{
	return ((struct wanted_comm *)map_find(&ledger->wanted, (const struct ident *[]){comm_key(comm)}))->members;
}

void ledger_close(struct job_ledger *ledger)
{
	struct map *maps[] = {&ledger->unreceived, &ledger->offers, &ledger->posts,
			      &ledger->posted,	   &ledger->wanted, &ledger->entered};
	for (size_t i = 0; i < COUNT(maps); i++)
		map_free(maps[i]);
	BUFFER_EACH (&ledger->sets, struct node_set *, set) {
		buffer_free(&(*set)->nodes);
		free(*set);
	}
	buffer_free(&ledger->sets);
	free(ledger->habits);
}
