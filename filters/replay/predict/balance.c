#include "filters/replay/predict/balance.h"

#include <assert.h>
#include <stdlib.h>

#include "filters/model/steps.h"
#include "filters/replay/analysis/counterparts.h"
#include "filters/replay/predict/spread.h"
#include "monitor/base/paged.h"

/* Portions are kept from the fastest node's step to the slowest's, which at worst is a whole phase. A longer phase has
 * its steps taken several at a time. */
enum { PORTIONS_MAX = 1 << 23 };
enum {
	IRREGULAR_SHARE = 8
};			  /* of the run's steps, in which a node does its main work more or less often than before */
enum { LEAD_FACTOR = 2 }; /* a later track takes the lead if it does so many times as much of the work */
enum { UNSEEN_FACTOR = 8 };
enum { IDLE_SHARE = 8 }; /* of a stretch of the work: another node that spends less of it in a call is not idle */

/* A node's part in one step, or in a piece of one. */
struct portion {
	int64_t work;
	int64_t points; /* that the replay has yet to pass */
	bool has_place; /* it passes the place at which the costliest work is done */
};

/* A node's phase is cut after each stretch of its main work. */
struct phase_piece {
	struct portion portion;
	union {
		int64_t since; /* of that stretch */
		uint64_t step; /* of the run, once that is known */
	};
};

struct balanced_step {
	int64_t mean;
	size_t unfinished; /* portions with points */
	struct balanced_step *next;
	struct portion portions[];
};

struct load {
	int32_t node;
	size_t lead; /* the index of the track that it goes by */
	bool shares, main_repeats, knows_waits;
	const struct word *main_work;
	const struct word *place;   /* the work at which it takes its share, if it never has any; else NULL */
	struct cursor ahead;	    /* of the replay, by a phase */
	struct step_cursor *in_run; /* likewise, once a phase has needed it */
	int64_t mains;		    /* in the section that is being weighed: stretches of the main work */
	uint64_t piece, section_end, pieces_end; /* from the first that is in no step yet */
	struct balanced_step *step;		 /* the replay's; NULL past the node's end */
	int64_t done, given;			 /* in it: of its own work, and of its even share */
	struct scaling {
		int64_t mean, work, until;
	} left; /* of the step before, which the node's other tracks may still be in */
};

struct track_work {
	bool known;
	double spread, all;
	uint64_t phase_ends; /* the sum of their keys */
};

struct balance {
	const struct graph *graph;
	struct spread_work spread;
	const struct word **works;    /* by activity: a word that is the same for the same work on all nodes */
	const struct word *costliest; /* of those that are spread */
	struct instance longest;      /* of the costliest code that is spread */
	struct load *loads;	      /* by node */
	struct load **load_of;	      /* by track */
	struct track_work *of_track;  /* likewise */
	double *awaited;	      /* likewise: see time_awaited */
	size_t sharers;
	bool one_step;	     /* the whole run is */
	struct paged pieces; /* of struct phase_piece: the phase of each node */
	/* A section is the phase or, if counting cannot divide that, so many of the run's steps in it. */
	uint64_t section_steps;
	bool more_sections;
	int64_t rounds;				 /* of the loop in the section that is being weighed */
	int64_t steps, steps_weighed, steps_max; /* into which that is divided */
	struct balanced_step *oldest, *newest;
	bool failed; /* with a fault */
};

#define SHARERS_EACH(balance, load) \
	for (struct load *load = (balance)->loads; load < (balance)->loads + (balance)->graph->partition.node_count; \
	     load++) \
		if (load->shares)

static bool is_point_or_weighed(const void *context, const struct record *form)
{
	(void)context;
	return form->type == RECORD_POINT || (form->type == RECORD_TARGET && is_weighed(form));
}

static const struct sieve weighed_steps = {is_point_or_weighed, NULL};

static struct cursor open_lead(const struct balance *balance, const struct load *load)
{
	return cursor_open(balance->graph->tapes, load->lead, FORWARD, &weighed_steps);
}

/* The target with which the step ends a phase, or NULL. */
static const struct record *phase_end(const struct step *step)
{
	STEP_EACH (step, edge)
		if (edge->flags & EDGE_EVERYONE)
			return edge;
	return NULL;
}

static bool is_place_of_work(const struct balance *balance, const struct load *load, const struct record *point)
{
	return balance->works[point->activity] == (load->place ?: balance->costliest) &&
	       point_activity(balance->graph, point)->key.use == USE_COMPUTING;
}

static bool is_main(const struct balance *balance, const struct load *load, const struct record *point)
{
	if (point->flags & POINT_GOES_ON)
		return false;
	return load->place ? is_place_of_work(balance, load, point)
			   : spread_has(&balance->spread, (size_t)point->activity) &&
				     balance->works[point->activity] == load->main_work;
}

static bool talks(const struct balance *balance, size_t index)
{
	return track_at(&balance->graph->partition, index)->kinds & TALK_KINDS;
}

/* The target by which the step has waited for a thread that only computes, or NULL. */
static inline const struct record *delegation(const struct balance *balance, const struct step *step)
{
	STEP_EACH (step, edge)
		if (edge->type == RECORD_TARGET && edge->use == WAIT_THREAD_SLEEP && edge->flags & EDGE_CLAIMS &&
		    !talks(balance, (size_t)edge->peer))
			return edge;
	return NULL;
}

static struct track_work work_of_track(struct balance *balance, size_t index)
{
	struct track_work *work = &balance->of_track[index];
	if (work->known)
		return *work;
	struct cursor cursor = cursor_open(balance->graph->tapes, index, FORWARD, &weighed_steps);
	for (struct step step; cursor_next(&cursor, &step);) {
		const struct record *ending = phase_end(&step);
		work->phase_ends += ending ? ending->key : 0;
		if (use_is_work(point_activity(balance->graph, step.point)->key.use)) {
			work->spread +=
				(double)spread_time(&balance->spread, balance->load_of[index]->node, step.point);
			work->all += (double)(step.point->time - step.point->since);
		}
	}
	balance->failed |= cursor_close(&cursor) < 0;
	work->known = true;
	return *work;
}

/* How long its node's lead waits for such a thread in all. One reading of the lead serves all of them. */
static double time_awaited(struct balance *balance, size_t index)
{
	struct load *load = balance->load_of[index];
	if (load->knows_waits)
		return balance->awaited[index];
	struct cursor cursor = open_lead(balance, load);
	const struct record *helper;
	for (struct step step; cursor_next(&cursor, &step);)
		if ((helper = delegation(balance, &step)))
			balance->awaited[helper->peer] += (double)(helper->given - step.point->since);
	balance->failed |= cursor_close(&cursor) < 0;
	load->knows_waits = true;
	return balance->awaited[index];
}

/* The work that such a thread has done in its place, while the step waited. The thread may also take time that nobody
 * waits for, as when the waiter has taken its core. */
static inline int64_t delegated_in(struct balance *balance, const struct step *step)
{
	const struct record *helper = delegation(balance, step);
	if (!helper)
		return 0;
	double awaited = time_awaited(balance, (size_t)helper->peer);
	struct track_work work = work_of_track(balance, (size_t)helper->peer);
	double around = LESSER(work.all, GREATER(awaited, work.spread));
	return (int64_t)((double)(helper->given - step->point->since) * work.spread / GREATER(around, 1));
}

static int64_t common_divisor(int64_t a, int64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

static void add_piece(struct balance *balance, struct load *load, struct portion portion, int64_t since)
{
	*(struct phase_piece *)paged_at(&balance->pieces, load->pieces_end++) =
		(struct phase_piece){portion, .since = since};
}

static const struct phase_piece *piece_at(struct balance *balance, uint64_t number)
{
	return paged_read(&balance->pieces, number);
}

static void read_phase(struct balance *balance, struct load *load, uint64_t first_piece)
{
	struct portion piece = {0};
	bool ended = false;
	load->piece = load->pieces_end = first_piece;
	for (struct step step; !ended && cursor_next(&load->ahead, &step);
	     ended = phase_end(&step) && !balance->one_step) {
		if (step.point->flags & POINT_IN_CALL && !step_has_edges(&step))
			continue;
		int64_t work = spread_time(&balance->spread, load->node, step.point) + delegated_in(balance, &step);
		piece.work = capped_sum(piece.work, work);
		piece.has_place |= is_place_of_work(balance, load, step.point);
		piece.points++;
		if (is_main(balance, load, step.point)) {
			add_piece(balance, load, piece, step.point->since);
			piece = (struct portion){0};
		}
	}
	load->mains = (int64_t)(load->pieces_end - first_piece);
	add_piece(balance, load, piece, 0);
	cursor_rest(&load->ahead);
}

static int64_t count_rounds(const struct balance *balance)
{
	int64_t rounds = 0;
	SHARERS_EACH (balance, load)
		rounds = common_divisor(balance->one_step ? 1 : GREATER(load->mains, 1), rounds);
	return rounds;
}

/* Of the run's steps in which a node does its main work. */
struct regularity {
	int64_t steps, changes; /* the latter do it more or less often than the one before */
};

/* Gives the pieces their steps. The phase's first step and its last may not be whole. */
static struct regularity number_pieces(struct balance *balance, struct load *load, const struct steps *run)
{
	const struct node *node = &balance->graph->partition.nodes[load - balance->loads];
	struct regularity seen = {0};
	int64_t count = 0, before = 0;
	bool own = steps_are_own(run, node);
	load->in_run = load->in_run ?: allocate(1, sizeof *load->in_run);
	for (uint64_t number = load->piece, latest = UINT64_MAX; number + 1 < load->pieces_end; number++, count++) {
		struct phase_piece *piece = paged_at(&balance->pieces, number);
		if ((piece->step = steps_follow(run, load->in_run, node, piece->since)) == latest)
			continue;
		seen.changes += ++seen.steps > 3 && own && count != before;
		latest = piece->step;
		before = count;
		count = 0;
	}
	return seen;
}

/* The number of the run's steps in the phase, if counting would not find them; else 0. */
static int64_t uncounted_steps(struct balance *balance)
{
	SHARERS_EACH (balance, load)
		if (load->mains < 2 || balance->one_step)
			return 0;
	const struct steps *run = steps_of(balance->graph->partition.trace);
	balance->failed |= !run;
	if (!run || !run->count)
		return 0;
	int64_t steps = INT64_MAX;
	bool irregular = false;
	SHARERS_EACH (balance, load) {
		struct regularity own = number_pieces(balance, load, run);
		steps = LESSER(steps, own.steps);
		irregular |= own.changes * IRREGULAR_SHARE > own.steps;
	}
	return irregular || 2 * count_rounds(balance) <= steps ? steps : 0;
}

static void begin_phase(struct balance *balance)
{
	uint64_t pieces = 0;
	SHARERS_EACH (balance, load) {
		read_phase(balance, load, pieces);
		pieces = load->pieces_end;
	}
	int64_t most = GREATER(PORTIONS_MAX / (int64_t)balance->graph->partition.node_count, 1);
	int64_t steps = uncounted_steps(balance);
	balance->section_steps = (uint64_t)((steps + most - 1) / most);
	balance->steps_max = GREATER(most / GREATER(steps, 1), 1);
}

/* Every node gets some of its main work. False if that would leave one with none for the next section. */
static bool cut_at_step(struct balance *balance)
{
	uint64_t first = 0;
	SHARERS_EACH (balance, load)
		first = GREATER(first, piece_at(balance, load->piece)->step);
	SHARERS_EACH (balance, load) {
		load->section_end = load->piece;
		while (piece_at(balance, load->section_end)->step < first + balance->section_steps)
			if (++load->section_end + 1 == load->pieces_end)
				return false;
	}
	return true;
}

static void begin_section(struct balance *balance)
{
	if (!balance->more_sections)
		begin_phase(balance);
	balance->more_sections = balance->section_steps && cut_at_step(balance);
	SHARERS_EACH (balance, load) {
		load->section_end = balance->more_sections ? load->section_end : load->pieces_end;
		load->mains = (int64_t)(load->section_end - load->piece) - !balance->more_sections;
	}
	balance->rounds = count_rounds(balance);
	/* Within one of the run's steps, a divisor of counts that differ is mostly chance. */
	SHARERS_EACH (balance, load)
		balance->rounds = balance->section_steps && load->mains != balance->rounds ? 1 : balance->rounds;
	balance->steps = LESSER(balance->rounds, balance->steps_max);
	balance->steps_weighed = 0;
}

/* A step ends with a stretch of the main work, and the last one with the section. */
static struct portion weigh_portion(struct balance *balance, struct load *load)
{
	int64_t rounds = time_share(balance->rounds, balance->steps_weighed + 1, balance->steps) -
			 time_share(balance->rounds, balance->steps_weighed, balance->steps);
	bool last = balance->steps_weighed + 1 == balance->steps;
	uint64_t end = last ? load->section_end : load->piece + (uint64_t)(load->mains / balance->rounds * rounds);
	struct portion portion = {0};
	for (; load->piece < end; load->piece++) {
		const struct portion *piece = &piece_at(balance, load->piece)->portion;
		portion = (struct portion){capped_sum(portion.work, piece->work), portion.points + piece->points,
					   portion.has_place || piece->has_place};
	}
	return portion;
}

static struct balanced_step *new_step(const struct balance *balance)
{
	return allocate(1,
			sizeof(struct balanced_step) + balance->graph->partition.node_count * sizeof(struct portion));
}

static void weigh_step(struct balance *balance)
{
	if (balance->steps_weighed == balance->steps)
		begin_section(balance);
	struct balanced_step *step = balance->newest = balance->newest->next = new_step(balance);
	__int128 total = 0;
	SHARERS_EACH (balance, load) {
		struct portion portion = step->portions[load - balance->loads] = weigh_portion(balance, load);
		total += portion.work;
		step->unfinished += portion.points > 0;
	}
	step->mean = (int64_t)(total / balance->sharers);
	balance->steps_weighed++;
}

/* Moves a node on from a step that it has finished, and frees those that all have left. */
static void leave_step(struct balance *balance, struct load *load)
{
	if (!load->step->next)
		weigh_step(balance);
	load->step->unfinished--;
	load->step = load->step->next->portions[load - balance->loads].points ? load->step->next : NULL;
	load->done = load->given = 0;
	while (!balance->oldest->unfinished && balance->oldest != balance->newest) {
		struct balanced_step *next = balance->oldest->next;
		free(balance->oldest);
		balance->oldest = next;
	}
}

/* A lead that seems to have next to none of the work, while another track has it, has waited for that one unseen. */
static int64_t work_beside(const struct balance *balance, const struct load *load, const struct record *point,
			   int64_t work)
{
	struct scaling by = load->left;
	if (load->step && point->since >= by.until)
		by = (struct scaling){load->step->mean, .work = load->step->portions[load - balance->loads].work};
	bool tells = by.work && by.work >= LESSER(work, by.mean) / UNSEEN_FACTOR;
	return tells ? (int64_t)LESSER((__int128)work * by.mean / by.work, TIME_MAX) : work;
}

/* A node that had none of the work takes its share where the others do theirs, since before an exchange it would hold
 * them up. If it never comes there, it takes the first chance. */
static bool takes_share(const struct balance *balance, const struct load *load, const struct portion *portion,
			const struct record *point)
{
	return portion->has_place ? is_place_of_work(balance, load, point)
				  : point_activity(balance->graph, point)->key.use == USE_COMPUTING;
}

/* What the stretch's part of the work becomes. */
static int64_t even_work(struct balance *balance, struct load *load, const struct record *point, int64_t work)
{
	struct portion *portion = &load->step->portions[load - balance->loads];
	assert(portion->points > 0);
	int64_t before = load->given;
	load->done = LESSER(capped_sum(load->done, work), portion->work);
	if (portion->work && work)
		load->given = time_share(load->step->mean, load->done, portion->work);
	else if (!portion->work && takes_share(balance, load, portion, point))
		load->given = load->step->mean;
	work = GREATER(load->given - before, 0);
	if (--portion->points == 0) {
		load->left = (struct scaling){load->step->mean, portion->work, point->time};
		leave_step(balance, load);
	}
	return work;
}

struct evening balance_point(struct balance *balance, size_t index, const struct step *step)
{
	const struct record *point = step->point;
	struct load *load = balance->load_of[index];
	int64_t work = spread_time(&balance->spread, load->node, point), even = work;
	if (index != load->lead)
		even = work_beside(balance, load, point, work);
	else if (load->step)
		even = even_work(balance, load, point, work + delegated_in(balance, step));
	return (struct evening){work, point->flags & POINT_IN_CALL ? work : even, balance->spread.named.routine};
}

/* The first thread may only start the one that does the program's work. If threads take turns at the collectives, the
 * leads do not meet in the same ones, so their steps cannot be set side by side. */
static void find_leads(struct balance *balance)
{
	const struct partition *partition = &balance->graph->partition;
	bool several = false;
	for (size_t index = 0; index < partition->count; index++) {
		struct load *load = balance->load_of[index];
		if (index == load->lead || !talks(balance, index))
			continue;
		several = true;
		if (work_of_track(balance, index).spread > LEAD_FACTOR * work_of_track(balance, load->lead).spread)
			load->lead = index;
	}
	for (size_t i = 1; several && i < partition->node_count; i++)
		balance->one_step |= work_of_track(balance, balance->loads[i].lead).phase_ends !=
				     work_of_track(balance, balance->loads->lead).phase_ends;
}

/* A node without the work has its place before the call in which it spends most of the work's longest stretch. */
static int find_sharer(struct balance *balance, struct load *load)
{
	struct cursor cursor = open_lead(balance, load);
	const struct word *before = NULL, *place = NULL;
	int64_t most = (balance->longest.until - balance->longest.from) / IDLE_SHARE;
	for (struct step step; !load->shares && cursor_next(&cursor, &step);) {
		const struct record *point = step.point;
		int64_t overlap =
			LESSER(point->time, balance->longest.until) - GREATER(point->since, balance->longest.from);
		load->shares = spread_has(&balance->spread, (size_t)point->activity) || delegated_in(balance, &step);
		if (point_activity(balance->graph, point)->key.use == USE_COMPUTING)
			before = balance->works[point->activity];
		overlap = point->flags & POINT_IN_CALL ? overlap : 0;
		place = overlap > most ? before : place;
		most = GREATER(most, overlap);
	}
	load->place = load->shares ? NULL : place;
	balance->sharers += load->shares;
	return cursor_close(&cursor);
}

/* The nodes that ever do the work share it, so that a master gets none. If there is but one, all do. */
static int find_sharers(struct balance *balance)
{
	size_t count = balance->graph->partition.node_count;
	find_leads(balance);
	for (size_t i = 0; i < count; i++)
		if (find_sharer(balance, &balance->loads[i]) < 0)
			return -1;
	if (balance->sharers <= 1)
		for (balance->sharers = 0; balance->sharers < count; balance->sharers++)
			balance->loads[balance->sharers].shares = true;
	return 0;
}

static const struct word *work_of(const struct map *counterparts, struct code code)
{
	return code.name ?: work_site(counterparts, code) ?: word_of("computing");
}

/* A node's main work is the costliest of all, if it has that, and else its own costliest. A node with next to
 * no work may spend most on some set-up, so what it repeats goes first. */
static int find_main_works(struct balance *balance)
{
	const struct graph *graph = balance->graph;
	const struct map *counterparts = counterparts_of(graph->partition.trace);
	if (!counterparts)
		return -1;
	struct map spread = {.key_size = sizeof(struct word *), .item_size = sizeof(struct word *)};
	struct map codes = SET_OF(struct code);
	for (size_t i = 0; i < graph->activities.all.count; i++) {
		balance->works[i] = work_of(counterparts, activity_at(&graph->activities, i)->key.code);
		if (spread_has(&balance->spread, i)) {
			map_get(&spread, &balance->works[i]);
			map_get(&codes, &activity_at(&graph->activities, i)->key.code);
		}
	}
	COSTS_EACH (spending_of(graph->partition.trace), row) {
		const struct word *work = work_of(counterparts, row->key.code);
		struct load *load = balance->load_of[first_index(&graph->partition, row->key.node)];
		if (row->key.use != USE_COMPUTING || !map_find(&spread, &work))
			continue;
		if (!balance->longest.time && map_find(&codes, &row->key.code))
			balance->longest = row->worst;
		const struct word *costliest = balance->costliest = balance->costliest ?: work;
		bool repeats = row->count > 1;
		if (work == costliest || !load->main_work ||
		    (load->main_work != costliest && repeats > load->main_repeats)) {
			load->main_work = work;
			load->main_repeats = repeats;
		}
	}
	map_free(&spread);
	map_free(&codes);
	return 0;
}

static void open_loads(struct balance *balance)
{
	const struct partition *partition = &balance->graph->partition;
	balance->loads = allocate(partition->node_count, sizeof *balance->loads);
	balance->load_of = allocate(partition->count, sizeof *balance->load_of);
	for (size_t i = 0, index = 0; i < partition->node_count; i++) {
		balance->loads[i] = (struct load){partition->nodes[i].number, .lead = index};
		for (size_t k = 0; k < partition->nodes[i].track_count; k++)
			balance->load_of[index++] = &balance->loads[i];
	}
}

struct balance *balance_open(const struct graph *graph, const struct balanced_work *works, size_t count)
{
	struct balance *balance = allocate(1, sizeof *balance);
	*balance = (struct balance){graph, .works = allocate(graph->activities.all.count, sizeof(struct word *)),
				    .of_track = allocate(graph->partition.count, sizeof(struct track_work)),
				    .awaited = allocate(graph->partition.count, sizeof(double)),
				    .pieces = PAGED_OF(struct phase_piece)};
	open_loads(balance);
	if (spread_open(&balance->spread, graph, works, count) < 0 || find_main_works(balance) < 0 ||
	    find_sharers(balance) < 0) {
		balance_close(balance);
		return NULL;
	}
	balance->oldest = balance->newest = new_step(balance);
	balance->oldest->unfinished = balance->sharers;
	SHARERS_EACH (balance, load) {
		load->ahead = open_lead(balance, load);
		load->step = balance->oldest;
	}
	SHARERS_EACH (balance, load)
		leave_step(balance, load);
	return balance;
}

int balance_close(struct balance *balance)
{
	int result = balance->failed ? -1 : paged_status(&balance->pieces);
	paged_free(&balance->pieces);
	for (size_t i = 0; i < balance->graph->partition.node_count; i++) {
		result |= cursor_close(&balance->loads[i].ahead);
		free(balance->loads[i].in_run);
	}
	for (struct balanced_step *step = balance->oldest, *next; step; step = next) {
		next = step->next;
		free(step);
	}
	free(balance->loads);
	free(balance->load_of);
	free(balance->of_track);
	free(balance->awaited);
	free(balance->works);
	spread_close(&balance->spread);
	free(balance);
	return result;
}
