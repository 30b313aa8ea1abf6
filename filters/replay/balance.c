#include "filters/replay/balance.h"

#include <stdlib.h>

/* No node leaves a phase before all have finished its work, so two are enough to keep. */
enum { PHASES_KEPT = 2 };

struct load {
	struct cursor ahead;
	bool shares;
	uint64_t phase;
	int64_t work[PHASES_KEPT];
	int64_t done, given; /* in this phase: of its own work, and of its even share */
};

struct balance {
	const struct graph *graph;
	bool *spread; /* by activity */
	struct load *loads;
	size_t sharers;
	uint64_t phases_weighed;
	int64_t mean[PHASES_KEPT];
};

static bool ends_phase(const struct step *step)
{
	STEP_EACH (step, tie)
		if (tie->type == RECORD_NEED && tie->flags & TIE_EVERYONE)
			return true;
	return false;
}

static int64_t work_in(const struct balance *balance, const struct step *step)
{
	return balance->spread[step->point->activity] ? step->point->time - step->point->since : 0;
}

static void weigh_phase(struct balance *balance)
{
	size_t phase = balance->phases_weighed++ % PHASES_KEPT;
	__int128 total = 0;
	for (struct load *load = balance->loads; load < balance->loads + balance->graph->share.count; load++) {
		load->work[phase] = 0;
		for (struct step step; cursor_next(&load->ahead, &step);) {
			load->work[phase] = capped_sum(load->work[phase], work_in(balance, &step));
			if (ends_phase(&step))
				break;
		}
		total += load->work[phase];
	}
	balance->mean[phase] = (int64_t)(total / GREATER(balance->sharers, 1));
}

int64_t balance_step(struct balance *balance, size_t index, const struct step *step, int64_t stretch)
{
	struct load *load = &balance->loads[index];
	if (load->phase == balance->phases_weighed)
		weigh_phase(balance);
	int64_t work = load->work[load->phase % PHASES_KEPT], mean = balance->mean[load->phase % PHASES_KEPT];
	int64_t before = load->given;
	if (work && balance->spread[step->point->activity]) {
		load->done = LESSER(capped_sum(load->done, stretch), work);
		load->given = time_share(mean, load->done, work);
		stretch = GREATER(load->given - before, 0);
	} else if (!work && load->shares && point_activity(balance->graph, step->point)->key.use == USE_COMPUTING) {
		/* A node that had none of the work takes its share at the first chance. */
		load->given = mean;
		stretch = capped_sum(stretch, GREATER(mean - before, 0));
	}
	if (ends_phase(step)) {
		load->phase++;
		load->done = load->given = 0;
	}
	return stretch;
}

static int find_sharer(struct balance *balance, size_t index)
{
	struct cursor cursor = cursor_open(balance->graph->tapes, index, FORWARD);
	for (struct step step; !balance->loads[index].shares && cursor_next(&cursor, &step);)
		balance->loads[index].shares = balance->spread[step.point->activity];
	balance->sharers += balance->loads[index].shares;
	return cursor_close(&cursor);
}

/* The nodes that ever do the work share it, so that a master gets none. If there is but one, all do. */
struct balance *balance_open(const struct graph *graph, const struct word *name)
{
	const struct activities *activities = &graph->activities;
	struct balance *balance = allocate(1, sizeof *balance);
	*balance = (struct balance){graph, allocate(activities->all.count, sizeof(bool)),
				    .loads = allocate(graph->share.count, sizeof *balance->loads)};
	for (size_t i = 0; i < activities->all.count; i++)
		balance->spread[i] = name ? activity_computes_in(activities, i, name)
					  : activity_at(activities, i)->key.use == USE_COMPUTING;
	for (size_t i = 0; i < graph->share.count; i++) {
		balance->loads[i].ahead = cursor_open(graph->tapes, i, FORWARD);
		if (find_sharer(balance, i) < 0) {
			balance_close(balance);
			return NULL;
		}
	}
	if (balance->sharers == 1)
		for (balance->sharers = 0; balance->sharers < graph->share.count; balance->sharers++)
			balance->loads[balance->sharers].shares = true;
	return balance;
}

int balance_close(struct balance *balance)
{
	int result = 0;
	for (size_t i = 0; i < balance->graph->share.count; i++)
		result |= cursor_close(&balance->loads[i].ahead);
	free(balance->loads);
	free(balance->spread);
	free(balance);
	return result;
}
