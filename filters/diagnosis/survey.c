#include "filters/diagnosis/survey.h"

#include <math.h>
#include <stdlib.h>

#include "filters/diagnosis/hot_lines.h"
#include "filters/diagnosis/lengths.h"
#include "filters/model/calls.h"
#include "filters/model/cut.h"
#include "filters/model/memo.h"
#include "filters/model/probes.h"
#include "filters/replay/analysis/works.h"
#include "filters/replay/engine/group.h"
#include "monitor/base/decimal.h"
#include "monitor/trace/scan.h"

enum { PARTNER_SHARE = 20, WORKER_SHARE = 10, RECENT_CODE_BITS = 9 };

struct peer {
	int64_t key;
	int64_t sends, receives, turns;
	int64_t first; /* the time of the first message */
	bool first_in, latest_in;
};

/* Threads are bound to the same cores or to different ones, so a set's first core stands for it. */
struct core_set {
	int64_t key, cores;
};

/* The walk over one node. */
struct survey_walk {
	struct survey *survey;
	struct node_survey *node;
	struct map codes, peers, core_sets;
	uint32_t recent[1 << RECENT_CODE_BITS];		   /* places in `codes`, plus one, to be tried before the map */
	int64_t call_cost, file_call_cost, throttled_cost; /* as `def probe` has them */
	double region_cost;
	bool initialized, has_usage;
	int32_t thread;
	int64_t free_since;	      /* the exit of the thread's latest call */
	const struct word *after;     /* that call's site */
	int64_t in_files;	      /* since then */
	struct nap nap;		      /* the longest since then */
	int64_t slept;		      /* in all of those */
	int64_t displaced;	      /* in that call, if it lost its core there */
	int64_t worked, parked;	      /* by that thread, so far: outside calls, and on conditions and semaphores */
	int64_t on_cpu;		      /* likewise, by its samples outside calls */
	struct buffer threads_on_cpu; /* of int64_t: the same for the threads before it */
	const struct paths *paths;
	bool sampled;
	struct map lengths;		   /* if so */
	const struct word *made_at, *site; /* of the latest call: its line's site, and that outside wrappers */
	const struct word *name;
	size_t entry;	   /* its place in `codes`, plus one */
	struct peer *peer; /* of the latest message */
};

int64_t node_index(const struct trace *trace, int64_t number)
{
	const struct node *node = number >= 0 && number < NODES_MAX ? trace_node(trace, number) : NULL;
	return node ? node - trace->nodes : NONE;
}

int64_t spent_waiting(const int64_t *spent)
{
	int64_t sum = 0;
	for (enum use use = 0; use < USES; use++)
		sum = capped_sum(sum, use_is_wait(use) ? spent[use] : 0);
	return sum;
}

int64_t spent_running(const int64_t *spent)
{
	int64_t sum = 0;
	for (enum use use = 0; use < USES; use++)
		sum = capped_sum(sum, use == USE_SETUP || use == USE_PAUSED ? 0 : spent[use]);
	return sum;
}

double crowded_time(const struct node_survey *survey, const struct node *node)
{
	return survey->crowding.lost * (double)GREATER((survey->finalizing ?: node->end) - survey->begun, 0);
}

static int length_class(double nanoseconds)
{
	return LESSER(ilogb(fmax(nanoseconds / BRIEF_NANOSECONDS, 1)), LENGTH_CLASSES - 1);
}

int64_t stretches_of_length(const struct code_survey *code, double nanoseconds)
{
	return code->at_least[length_class(nanoseconds)];
}

static inline struct code_survey *code_entry(struct survey_walk *walk, const struct word *name, const struct word *site,
					     const struct word *after)
{
	uint32_t *recent = &walk->recent[words_place(name ?: after, site, !name, RECENT_CODE_BITS)];
	struct code_survey *known = *recent ? BUFFER_ITEMS(&walk->codes.items, struct code_survey) + *recent - 1 : NULL;
	if (known && known->key.name == name && known->key.site == site && known->key.after == after)
		return known;
	known = map_get(&walk->codes, &(struct code){name, site, after});
	*recent = (uint32_t)(known - BUFFER_ITEMS(&walk->codes.items, struct code_survey)) + 1;
	return known;
}

ALWAYS_INLINE struct code_survey *take_stretch(struct survey_walk *walk, struct code code, int64_t from, int64_t length)
{
	struct code_survey *stretches = code_entry(walk, code.name, code.site, code.after);
	if (walk->nap.time >= from && walk->nap.length > stretches->nap.length)
		stretches->nap = walk->nap;
	stretches->count++;
	stretches->brief += length < BRIEF_NANOSECONDS;
	for (int k = length < BRIEF_NANOSECONDS ? -1 : length_class(length); k >= 0; k--)
		stretches->at_least[k]++;
	walk->survey->pieces += !code.name && length >= PIECE_NANOSECONDS;
	if (walk->sampled && length >= BRIEF_NANOSECONDS)
		lengths_add(map_get(&walk->lengths, &stretches->key), length);
	stretches->sum += length;
	stretches->squares += (double)length * length;
	return stretches;
}

static struct code_survey *call_entry(struct survey_walk *walk, const struct event *event)
{
	if (event->site == walk->made_at && event->name == walk->name && walk->entry)
		return BUFFER_ITEMS(&walk->codes.items, struct code_survey) + walk->entry - 1;
	const struct word *site = event->site == walk->made_at ? walk->site : event->site;
	return code_entry(walk, event->name, site, NULL);
}

static bool ends_tasks(const struct event *call)
{
	return call_type(call->name).operation == (call->peer == NONE ? OP_HALT : OP_KILL);
}

/* Polls are folded in any trace, but these only in a summary. */
static bool is_total(struct call_type type, int64_t repeat)
{
	return repeat > 1 && (type.class == CALL_SEND || type.class == CALL_SENDRECV || type.class == CALL_COLLECTIVE ||
			      type.class == CALL_ONE_SIDED || type.class == CALL_WAIT);
}

/* It does not end a stretch of computing. Only a node that hangs in a call on a file is last seen in one. */
static void take_aside(struct survey_walk *walk, const struct event *call, bool unfinished)
{
	bool sleeps = call_type(call->name).class == CALL_SLEEP;
	walk->slept = capped_sum(walk->slept, sleeps ? call->dur : 0);
	if (sleeps && call->dur > walk->nap.length)
		walk->nap = (struct nap){{call->name, .site = walk->site}, call->time, call->dur};
	if (!sleeps && call->time >= walk->free_since)
		walk->in_files = capped_sum(walk->in_files, call->dur);
	if (!sleeps && unfinished && !walk->node->in_call) {
		walk->node->last_call = *call;
		walk->node->in_call = true;
	}
	walk->node->stopped |= unfinished;
}

/* The computing that a call ends, with its sleeps. */
ALWAYS_INLINE void end_stretch(struct survey_walk *walk, const struct event *call, struct call_type type,
			       bool unfinished)
{
	struct node_survey *node = walk->node;
	if (type.class == CALL_THREAD_SLEEP && !walk->nap.length) /* the replay tells whether it was one */
		walk->nap = (struct nap){{call->name, .site = walk->site}, call->time, call->dur};
	if (type.class == CALL_THREAD_SLEEP && !unfinished)
		walk->parked = capped_sum(walk->parked, call->dur);
	if (call->time >= walk->free_since) {
		int64_t length = GREATER(call->time - walk->free_since - walk->in_files, 0);
		take_stretch(walk, (struct code){.site = walk->site, .after = walk->after}, walk->free_since, length)
			->may_have_gaps |= call_may_repeat_in_exchange(type);
		walk->worked += length;
		node->crowding.displaced =
			capped_sum(node->crowding.displaced, length >= PROMPT_NANOSECONDS ? walk->displaced : 0);
	}
	walk->displaced = call_lost_core(type, call->dur) ? call->dur : 0;
	walk->in_files = walk->nap.length = walk->slept = 0;
	if (event_end(call) >= walk->free_since) {
		walk->free_since = event_end(call);
		walk->after = walk->site;
	}
}

static void take_call(struct survey_walk *walk, const struct event *call)
{
	struct node_survey *node = walk->node;
	struct call_type type = call_type(call->name);
	bool unfinished = attrs_has(call, ATTR_UNFINISHED);
	int64_t repeat = attrs_number(call, ATTR_REPEAT, 1);
	walk->made_at = call->site;
	walk->site = site_outside_wrappers(walk->paths, call);
	walk->name = call->name;
	struct code_survey *calls = code_entry(walk, call->name, walk->site, NULL);
	walk->entry = (size_t)(calls - BUFFER_ITEMS(&walk->codes.items, struct code_survey)) + 1;
	calls->path = calls->count ? calls->path : path_of(walk->paths, call);
	calls->count = capped_sum(calls->count, repeat);
	walk->survey->monitoring += (double)(call->dur || !call_is_aside(type) ? repeat : 1) *
				    (type.class == CALL_FILE ? walk->file_call_cost : walk->call_cost);
	if (call_is_aside(type)) {
		take_aside(walk, call, unfinished);
		return;
	}
	walk->survey->totals |= is_total(type, repeat);
	if (UNLIKELY(walk->slept) && walk->site == walk->after && call_is_poll(type))
		calls->dozed = capped_sum(calls->dozed, walk->slept);
	end_stretch(walk, call, type, unfinished);
	if (type.class == CALL_INIT && !walk->initialized)
		node->begun = event_end(call);
	walk->initialized |= type.class == CALL_INIT;
	walk->survey->pvm |= type.pvm;
	if (type.pvm && ends_tasks(call))
		*BUFFER_PUSH(&walk->survey->endings, struct event) = *call;
	if (type.class == CALL_THREAD_FORK) {
		node->team_size = GREATER(node->team_size, attrs_number(call, ATTR_SIZE, 0));
		node->regions = capped_sum(node->regions, GREATER(repeat, 1));
	}
	node->finalizing = type.class == CALL_FINALIZE ? call->time : node->finalizing;
	node->finalized |= type.class == CALL_FINALIZE && !unfinished;
	if (call_is_of_threads(type)) { /* it says nothing of where the node stands */
		walk->survey->created =
			capped_sum(walk->survey->created, type.operation == OP_THREAD_CREATE ? repeat : 0);
		walk->survey->started += type.operation == OP_THREAD_START;
		return;
	}
	if (unfinished > node->in_call || (unfinished == node->in_call && call->time >= node->last_call.time)) {
		node->last_call = *call;
		node->in_call = unfinished;
	}
	node->stopped |= unfinished;
}

/* In a collective with a root, some only get data, and the root may have everybody's. */
static int64_t own_bytes(const struct event *event)
{
	int64_t in = event->kind == KIND_COLL ? attrs_number(event, ATTR_IN, 0) : 0, out = GREATER(event->bytes, 0);
	return in > 0 && (in < out || !out) ? in : out;
}

static void take_transfer(struct survey_walk *walk, const struct event *event)
{
	struct code_survey *call = call_entry(walk, event);
	call->bytes = capped_sum(call->bytes, own_bytes(event));
	call->receives += event->kind == KIND_RECV;
	call->sends += event->kind != KIND_RECV && event->kind != KIND_COLL && event->kind != KIND_IO;
	walk->survey->collectives += event->kind == KIND_COLL;
}

static void take_message(struct survey_walk *walk, const struct event *event)
{
	struct node_survey *node = walk->node;
	bool in = event->kind == KIND_RECV;
	if (event->peer == NONE || event->peer == event->node)
		return;
	if (in && (node->first_recv == NONE || event->time < node->first_recv))
		node->first_recv = event->time;
	if (!in)
		node->last_send = GREATER(node->last_send, event->time);
	node->sends += !in;
	if (!walk->peer || walk->peer->key != event->peer)
		walk->peer = map_get(&walk->peers, &(int64_t){event->peer});
	struct peer *peer = walk->peer;
	if (peer->sends + peer->receives == 0)
		*peer = (struct peer){.key = peer->key, .first = event->time, .first_in = in, .latest_in = in};
	peer->turns += peer->latest_in != in;
	peer->latest_in = in;
	peer->sends += !in;
	peer->receives += in;
}

/* Other jobs make threads queue too. But while more of its own are ready than it has cores, each moment on a core costs
 * so much queueing by itself. */
static void take_crowding(struct crowding *crowding, const struct event *end, double running)
{
	double elapsed = (double)attrs_number(end, ATTR_ELAPSED, 0);
	double queued =
		(double)attrs_number(end, ATTR_RUNQUEUE, 0) + (double)attrs_number(end, ATTR_THREADS_RUNQUEUE, 0);
	crowding->cores = GREATER(attrs_number(end, ATTR_CORES, 0), 0);
	if (crowding->cores && elapsed > 0)
		crowding->lost =
			fmax((running + queued) / elapsed / (double)crowding->cores - 1, 0) * running / elapsed;
}

/* If the trace has only the process's sums, what passes one thread's life is the others', and may be system time. */
static void take_usage(struct survey_walk *walk, const struct event *end)
{
	struct node_survey *node = walk->node;
	int64_t user = attrs_number(end, ATTR_USER, 0), system = attrs_number(end, ATTR_SYSTEM, 0);
	int64_t all = capped_sum(GREATER(user, 0), GREATER(system, 0));
	int64_t excess = node->stopped ? 0 : GREATER(all - (end->time - node->begun), 0);
	walk->has_usage = attrs_has(end, ATTR_USER);
	node->user = GREATER(attrs_number(end, ATTR_OWN_USER, user), 0);
	node->system = GREATER(attrs_number(end, ATTR_OWN_SYSTEM, GREATER(system, 0) - excess), 0);
	node->other_threads = GREATER(all - capped_sum(node->user, node->system), 0);
	node->ready = attrs_number(end, ATTR_RUNQUEUE, 0);
	take_crowding(&node->crowding, end, (double)all);
	walk->survey->threads_queued =
		capped_sum(walk->survey->threads_queued, GREATER(attrs_number(end, ATTR_THREADS_RUNQUEUE, 0), 0));
}

static void take_definition(struct survey_walk *walk, const struct event *event)
{
	struct node_survey *node = walk->node;
	walk->survey->cut |= event_defines_cut(event);
	if (event_defines(event, "node")) {
		node->host = attrs_word(event, ATTR_HOST);
		node->cores = attrs_number(event, ATTR_CORES, 0);
	} else if (event_defines(event, "probe")) {
		node->pace = GREATER(attrs_number(event, ATTR_PACE, 0), 0);
		node->best_pace = GREATER(attrs_number(event, ATTR_BEST_PACE, node->pace), 0);
		walk->call_cost = attrs_number(event, ATTR_CALL, 0);
		walk->file_call_cost = file_call_cost(event);
		walk->region_cost = (double)region_picoseconds(event) / 1000;
		walk->throttled_cost = attrs_number(event, ATTR_THROTTLED, 0);
	} else if (event_defines(event, "track")) {
		walk->survey->threaded |= attrs_has(event, ATTR_SYNC);
	} else if (event_defines(event, "affinity")) {
		struct core_set *set = map_get(&walk->core_sets, &(int64_t){attrs_number(event, ATTR_CORE, 0)});
		int64_t more =
			GREATER(LESSER(attrs_number(event, ATTR_CORES, 0), THREADS_MAX), set->cores) - set->cores;
		set->cores += more;
		node->team_cores += more;
	} else if (event_defines(event, "end")) {
		node->stopped |= attrs_word(event, ATTR_COMPLETE) == word_of("no");
		take_usage(walk, event);
	}
}

static void take_faults(struct survey *survey, const struct stack_frame *frame, const struct event *sample)
{
	struct faulting_routine *routine = map_get(&survey->faulting, &frame->routine);
	routine->path = routine->path ?: frame;
	routine->time = capped_sum(routine->time, sample_time(sample));
	routine->faults = capped_sum(routine->faults, GREATER(attrs_number(sample, ATTR_FAULTS, 0), 0));
}

static void take_sample(struct survey_walk *walk, const struct event *sample)
{
	walk->survey->sampled = capped_sum(walk->survey->sampled, sample_time(sample));
	if (sample->name == word_of(ROUTINE_OFF_CPU)) {
		walk->node->off_cpu = capped_sum(walk->node->off_cpu, sample->thread ? 0 : sample_time(sample));
		walk->node->crowding.off_cpu = capped_sum(walk->node->crowding.off_cpu, sample_time(sample));
	} else {
		walk->on_cpu = capped_sum(walk->on_cpu, sample_time(sample));
	}
	const struct stack_frame *path = path_of(walk->paths, sample);
	hot_lines_add(&walk->survey->lines, path, sample, walk->after);
	if (path && attrs_has(sample, ATTR_FAULTS))
		take_faults(walk->survey, frame_at_work(path), sample);
}

static void take_other(struct survey_walk *walk, const struct event *event)
{
	if (event->kind == KIND_LEAVE)
		take_stretch(walk, (struct code){.name = event->name}, event->time - event->dur, event->dur);
	if (event->kind == KIND_ENTER || event->kind == KIND_LEAVE)
		walk->survey->monitoring += walk->region_cost;
	if (event->kind == KIND_COUNT) {
		walk->survey->monitoring += (double)throttled_time(event, walk->throttled_cost);
		walk->survey->throttled |= attrs_has(event, ATTR_SKIPPED);
	}
	if (event->kind == KIND_FLUSH && event->time == walk->node->begun)
		walk->node->begun = walk->free_since = event_end(event);
	else if (event->kind == KIND_FLUSH)
		walk->survey->monitoring += event->dur;
	if (event->kind == KIND_SAMPLE && sample_is_outside(event))
		take_sample(walk, event);
	if (event->kind == KIND_DEF)
		take_definition(walk, event);
}

/* One that only hands out the work, or that is woken for odd jobs, is meant to wait. */
static void end_thread(struct survey_walk *walk)
{
	if (walk->worked > walk->parked / WORKER_SHARE)
		walk->node->parked = capped_sum(walk->node->parked, walk->parked);
	*BUFFER_PUSH(&walk->threads_on_cpu, int64_t) = walk->on_cpu;
	walk->worked = walk->parked = walk->on_cpu = 0;
}

static void count_workers(struct survey_walk *walk)
{
	int64_t most = 0;
	BUFFER_EACH (&walk->threads_on_cpu, int64_t, time)
		most = GREATER(most, *time);
	BUFFER_EACH (&walk->threads_on_cpu, int64_t, time)
		walk->node->workers += *time > most / WORKER_SHARE;
	buffer_free(&walk->threads_on_cpu);
}

static void take(struct survey_walk *walk, const struct event *event)
{
	const uint32_t transfers = KIND_BIT(KIND_SEND) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_COLL) |
				   KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | KIND_BIT(KIND_ACC) | KIND_BIT(KIND_IO);
	if (event->thread != walk->thread) {
		end_thread(walk);
		walk->thread = event->thread;
		walk->free_since = event->time;
		walk->after = NULL;
		walk->in_files = walk->nap.length = walk->displaced = 0;
	}
	if (event->kind == KIND_CALL) {
		take_call(walk, event);
	} else if (KIND_BIT(event->kind) & transfers) {
		take_transfer(walk, event);
		if (event->kind == KIND_SEND || event->kind == KIND_RECV)
			take_message(walk, event);
	} else if (event->kind > KIND_IO) {
		take_other(walk, event);
	}
}

/* Of one node's. In a loop that polls, the brief stretches are the time itself. */
static int64_t gaps_in(const struct code_survey *code)
{
	if (!code->may_have_gaps || !code_has_one_site(code->key))
		return 0;
	int64_t others = stretches_of_length(code, code->sum / (double)code->count / GAP_SHARE);
	return code->sum * code->sum < 1.5 * code->squares * (double)others ? code->count - others : 0;
}

static void add_codes(struct survey_walk *walk)
{
	MAP_EACH (&walk->codes, struct code_survey, own) {
		struct code_survey *all = map_get(&walk->survey->codes, &own->key);
		all->count = capped_sum(all->count, own->count);
		all->path = all->path ?: own->path;
		all->nap = own->nap.length > all->nap.length ? own->nap : all->nap;
		int64_t gaps = gaps_in(own);
		all->brief += gaps ? 0 : own->brief;
		all->sum += own->sum;
		all->squares += own->squares;
		all->scatter +=
			own->count ? GREATER(0, own->squares - own->sum * own->sum / (double)(own->count - gaps)) : 0;
		all->dozed = capped_sum(all->dozed, own->dozed);
		all->sends += own->sends;
		all->receives += own->receives;
		all->bytes = capped_sum(all->bytes, own->bytes);
		for (int k = 0; k < LENGTH_CLASSES; k++)
			all->at_least[k] = GREATER(all->at_least[k], own->at_least[k]);
	}
}

static void add_steady_shares(struct survey_walk *walk, int32_t node)
{
	MAP_EACH (&walk->lengths, struct lengths, lengths) {
		const struct code_survey *code = map_find(&walk->codes, &lengths->key);
		((struct steady_share *)map_get(&walk->survey->steady, &(struct steady_key){node, lengths->key}))
			->share = lengths_steady_share(lengths, code->brief, code->sum, gaps_in(code));
	}
	map_free(&walk->lengths);
}

static void add_partners(struct survey_walk *walk, const struct trace *trace, int32_t number)
{
	struct topology *graph = &walk->survey->graph;
	const struct peer *first = NULL;
	int64_t most = 0, partners = 0;
	MAP_EACH (&walk->peers, struct peer, peer)
		most = GREATER(most, peer->sends + peer->receives);
	MAP_EACH (&walk->peers, struct peer, peer) {
		if ((peer->sends + peer->receives) * PARTNER_SHARE < most)
			continue;
		partners++;
		graph->two_way += peer->sends && peer->receives;
		graph->messages += peer->sends + peer->receives - 1;
		graph->turns += peer->turns;
		if (!first || peer->first < first->first)
			first = peer;
	}
	bool follows = first && first->first_in;
	walk->node->feeder = follows ? first->key : NONE;
	walk->node->partners = partners;
	graph->talkers += partners > 0;
	graph->links += partners;
	graph->followers += follows;
	graph->forks += partners - follows >= 2;
	graph->leaves += partners == 1;
	if (partners == 1 && first->key != number && node_index(trace, first->key) != NONE)
		walk->survey->nodes[node_index(trace, first->key)].leaves++;
	if (partners > graph->degree) {
		graph->degree = partners;
		graph->hub = number;
	}
}

/* A slow worker gets next to none of the tasks, and still belongs to its master. */
static void find_star(struct survey *survey, const struct trace *trace)
{
	struct topology *graph = &survey->graph;
	for (size_t i = 0; graph->talkers >= 3 && i < trace->node_count; i++)
		if (survey->nodes[i].leaves == graph->talkers - 1) {
			graph->degree = graph->leaves = graph->talkers - 1;
			graph->hub = trace->nodes[i].number;
		}
}

static int survey_node(struct survey *survey, struct trace *trace, const struct node *node)
{
	struct survey_walk walk = {.survey = survey,
				   .node = &survey->nodes[node - trace->nodes],
				   .codes = MAP_OF(struct code_survey),
				   .peers = MAP_OF(struct peer),
				   .lengths = MAP_OF(struct lengths),
				   .sampled = trace->kinds & KIND_BIT(KIND_SAMPLE),
				   .core_sets = MAP_OF(struct core_set),
				   .thread = NONE,
				   .paths = paths_of(trace)};
	walk.node->begun = node->start;
	walk.node->first_recv = walk.node->last_send = NONE;
	struct scan *scan = scan_open(trace, (struct selection){.node = node, .by_thread = true, .quiet = true});
	for (const struct event *event; (event = scan_next(scan));)
		take(&walk, event);
	end_thread(&walk);
	count_workers(&walk);
	walk.node->exited = walk.node->stopped && walk.has_usage && !walk.node->finalized &&
			    call_type(walk.node->last_call.name).class != CALL_FINALIZE;
	walk.node->partial =
		walk.node->exited ||
		(survey->cut && (!walk.initialized || (walk.node->crowding.cores && !walk.node->finalized)));
	add_codes(&walk);
	add_steady_shares(&walk, node->number);
	add_partners(&walk, trace, node->number);
	map_free(&walk.codes);
	map_free(&walk.peers);
	map_free(&walk.core_sets);
	return scan_close(scan);
}

/* A node's use of the cores covers its whole life, which lasted at least as long as the busiest node's use. A part of
 * that life is taken to have its share of the queueing. Its system time stays unknown. */
static void share_out_usage(struct survey *survey, const struct trace *trace)
{
	struct node_survey *end = survey->nodes + trace->node_count;
	double life = 1;
	for (const struct node_survey *node = survey->nodes; node < end; node++)
		life = GREATER(life, (double)node->user + node->system + node->ready);
	for (struct node_survey *node = survey->nodes; node < end; node++) {
		if (!(node->partial |= node->spent[USE_PAUSED] != 0))
			continue;
		double running = spent_running(node->spent);
		node->ready = (int64_t)(running * (node->ready / GREATER(life, running + node->spent[USE_PAUSED])));
		node->user = node->system = 0;
	}
}

/* A signal takes a moment to arrive. A task that was still there a second later has survived it. */
static void find_dismissed(struct survey *survey, const struct trace *trace)
{
	const struct event *halt = NULL;
	BUFFER_EACH (&survey->endings, struct event, call) {
		int64_t index = node_index(trace, call->peer);
		if (call->peer == NONE)
			halt = call;
		else if (index != NONE && survey->nodes[index].stopped &&
			 trace->nodes[index].end - event_end(call) < SECOND)
			survey->nodes[index].dismissed = call;
	}
	for (struct node_survey *node = survey->nodes; node < survey->nodes + trace->node_count; node++)
		if (node->stopped && !node->dismissed)
			node->dismissed = halt;
}

static void release(void *memory)
{
	struct survey *survey = memory;
	map_free(&survey->codes);
	map_free(&survey->lines);
	map_free(&survey->faulting);
	map_free(&survey->steady);
	buffer_free(&survey->endings);
	free(survey->nodes);
	free(survey);
}

static void *read_events(struct trace *trace)
{
	if (!paths_of(trace))
		return NULL;
	struct survey *survey = allocate(1, sizeof *survey);
	*survey = (struct survey){.nodes = allocate(trace->node_count + 1, sizeof *survey->nodes),
				  .node_count = trace->node_count,
				  .codes = MAP_OF(struct code_survey),
				  .lines = hot_lines_new(),
				  .faulting = MAP_OF(struct faulting_routine),
				  .steady = MAP_OF(struct steady_share),
				  .graph.hub = NONE,
				  .totals = trace_fact(trace, "summary")};
	for (size_t i = 0; i < trace->node_count; i++) {
		if (survey_node(survey, trace, &trace->nodes[i]) < 0) {
			release(survey);
			return NULL;
		}
		progress_of_nodes(trace, i + 1, trace->node_count);
	}
	find_dismissed(survey, trace);
	find_star(survey, trace);
	return survey;
}

static REMEMBERED(struct survey, survey_of_events, read_events, release)

	int survey_begin(struct trace *trace)
{
	return survey_of_events(trace) ? 0 : -1;
}

/* Completes that survey in place, which cannot fail once it has begun. */
static void *add_spending(struct trace *trace)
{
	const struct costs *spending = spending_of(trace);
	struct survey *survey = spending && sampled_works_of(trace) ? survey_of_events(trace) : NULL;
	if (!survey)
		return NULL;
	COSTS_EACH (spending, row) {
		if (row->key.use == WAIT_THREAD_SLEEP) /* such a thread seldom has a core to lose */
			continue;
		int64_t *own = &survey->nodes[node_index(trace, row->key.node)].spent[row->key.use];
		*own = capped_sum(*own, row->time);
		survey->spent[row->key.use] = capped_sum(survey->spent[row->key.use], row->time);
		survey->slept = capped_sum(survey->slept, row->slept);
		survey->late_sends += row->key.use == WAIT_LATE_SENDER ? row->count : 0;
		if (use_is_wait(row->key.use))
			survey->longest_wait = GREATER(survey->longest_wait, row->worst.time);
	}
	share_out_usage(survey, trace);
	return survey;
}

REMEMBERED(const struct survey, survey_of, add_spending, NULL)
