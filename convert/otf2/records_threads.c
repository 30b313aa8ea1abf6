/* Records of OpenMP's teams, barriers and locks, as the calls that aims-events(5) describes.
 *
 * OTF2 names a team by a communicator, which may serve many parallel regions. All members take part in each, so the
 * n-th time that they begin with it is one region. A leader is read before its pool, and leaves what it knows here. */
#include "convert/otf2/records.h"
#include "filters/model/cut.h"

enum { CONTENDED_MIN = 1000 }; /* nanoseconds. OTF2 records every lock, and a quicker one was free. */

struct team_count {
	struct team_count_key {
		int32_t node, thread;
		uint64_t comm;
	} key;
	int64_t count;
};

struct known_team {
	struct known_team_key {
		int64_t node, comm, count;
	} key;
	int64_t number, size;
	int64_t end; /* or 0 */
};

void teams_init(struct import_teams *teams)
{
	*teams = (struct import_teams){PAGED_MAP_OF(struct team_count, 0), PAGED_MAP_OF(struct known_team, 0),
				       .forked = NONE};
}

void teams_free(struct import_teams *teams)
{
	paged_map_free(&teams->counts);
	paged_map_free(&teams->known);
	buffer_free(&teams->open);
	buffer_free(&teams->suspended);
}

static struct open_team *innermost_team(const struct lines *lines)
{
	size_t count = BUFFER_COUNT(&lines->teams.open, struct open_team);
	return count ? BUFFER_ITEMS(&lines->teams.open, struct open_team) + count - 1 : NULL;
}

/* A call from then, or from the latest line, until now. */
static struct event call_since(struct lines *lines, const char *name, int64_t since, const struct word *site)
{
	since = LESSER(GREATER(since, lines->latest), lines->now);
	if (!lines->teams.defined) {
		struct event track = event_definition("track", lines->node, lines->thread, since);
		attrs_set_text(&track, ATTR_KIND, "thread");
		attrs_set_number(&track, ATTR_SYNC, 1);
		lines_add(lines, &track);
		lines->teams.defined = true;
	}
	struct event call = event_blank(KIND_CALL, lines->node, since);
	call.name = word_of(name);
	call.dur = lines->now - since;
	call.site = site;
	return call;
}

static void describe_team(struct lines *lines, struct event *call, struct open_team *team, bool meets)
{
	const struct known_team *known = paged_map_at(&lines->teams.known, team->place);
	attrs_set_number(call, ATTR_TEAM, known->number);
	if (known->size)
		attrs_set_number(call, ATTR_SIZE, known->size);
	if (meets)
		attrs_set_number(call, ATTR_ROUND, team->round++);
}

static void forked(struct lines *lines, OTF2_Paradigm model, uint32_t threads)
{
	if (model != OTF2_PARADIGM_OPENMP) {
		lines_leave_out(lines, "ThreadFork");
	} else if (!lines->all->own) {
		lines->teams.forked = lines->now;
		lines->teams.wanted = threads;
	}
}

static void team_began(struct lines *lines, OTF2_CommRef comm)
{
	struct import_teams *teams = &lines->teams;
	if (comm == OTF2_UNDEFINED_COMM) {
		lines_leave_out(lines, "ThreadTeamBegin");
		return;
	}
	struct team_count *count =
		paged_map_get(&teams->counts, &(struct team_count_key){lines->node, lines->thread, comm});
	struct known_team *known =
		paged_map_get(&teams->known, &(struct known_team_key){lines->node, comm, count->count++});
	struct open_team team = {paged_map_place(&teams->known, known), .leads = teams->forked != NONE};
	known->number = (int64_t)team.place + 1;
	known->size = team.leads ? teams->wanted : known->size;
	struct event call = team.leads ? call_since(lines, "omp_parallel", teams->forked, NULL)
				       : call_since(lines, "omp_idle", teams->idle_since ?: lines->now, NULL);
	describe_team(lines, &call, &team, false);
	lines_await(lines, AWAIT_TEAM_SITE, 0, lines_add(lines, &call));
	*BUFFER_PUSH(&teams->open, struct open_team) = team;
	teams->forked = NONE;
}

static void team_ended(struct lines *lines)
{
	struct open_team *team = innermost_team(lines);
	if (!team) {
		lines_leave_out(lines, "ThreadTeamEnd");
		return;
	}
	lines_claim(lines, AWAIT_TEAM_SITE, 0);
	struct event call = call_since(lines, "omp_join", lines->now, team->site);
	describe_team(lines, &call, team, true);
	if (team->leads) {
		lines->teams.joining = team->place;
		lines_await(lines, AWAIT_JOIN, 0, lines_add(lines, &call));
	} else {
		call.dur = GREATER(
			((struct known_team *)paged_map_at(&lines->teams.known, team->place))->end - call.time, 0);
		lines->teams.idle_since = call.time + call.dur;
		lines_add(lines, &call);
	}
	lines->teams.open.length -= sizeof *team;
}

static void joined(struct lines *lines)
{
	struct event *call = lines_claim(lines, AWAIT_JOIN, 0);
	if (call) {
		call->dur = lines->now - call->time;
		((struct known_team *)paged_map_at(&lines->teams.known, lines->teams.joining))->end = lines->now;
	} else if (!lines->all->own) {
		lines_leave_out(lines, "ThreadJoin");
	}
}

static void begin_barrier(struct lines *lines, const struct word *site)
{
	struct event call = call_since(lines, "omp_barrier", lines->now, site);
	lines_await(lines, AWAIT_BARRIER, 0, lines_add(lines, &call));
}

/* A task that runs in a barrier is work, and only the last piece of the barrier is the thread's arrival. */
static void task_crossed(struct lines *lines, bool entering)
{
	struct buffer *suspended = &lines->teams.suspended;
	struct event *piece = entering ? lines_claim(lines, AWAIT_BARRIER, 0) : NULL;
	if (piece)
		piece->dur = lines->now - piece->time;
	if (entering) {
		*BUFFER_PUSH(suspended, struct suspended_barrier) =
			(struct suspended_barrier){piece != NULL, piece ? piece->site : NULL};
	} else if (suspended->length) {
		suspended->length -= sizeof(struct suspended_barrier);
		struct suspended_barrier barrier = BUFFER_ITEMS(
			suspended, struct suspended_barrier)[BUFFER_COUNT(suspended, struct suspended_barrier)];
		if (barrier.waits)
			begin_barrier(lines, barrier.site);
	}
}

/* EZTrace gives its regions no roles. */
static bool is_barrier(const struct definition *region)
{
	return region->code.role == OTF2_REGION_ROLE_IMPLICIT_BARRIER ||
	       (region->code.role == OTF2_REGION_ROLE_BARRIER && region->code.paradigm == OTF2_PARADIGM_OPENMP) ||
	       region->word == word_of("OpenMP barrier") || region->word == word_of("OpenMP implicit barrier");
}

bool teams_take_region(struct lines *lines, const struct definition *region, bool entering)
{
	struct open_team *team = innermost_team(lines);
	if (!team)
		return false;
	struct event *call = entering ? lines_claim(lines, AWAIT_TEAM_SITE, 0) : NULL;
	if (call)
		call->site = team->site = region->site;
	if (region->code.role == OTF2_REGION_ROLE_TASK || region->code.role == OTF2_REGION_ROLE_TASK_UNTIED)
		task_crossed(lines, entering);
	if (!is_barrier(region))
		return false;
	if (entering) {
		begin_barrier(lines, region->site);
	} else if ((call = lines_claim(lines, AWAIT_BARRIER, 0))) {
		call->dur = lines->now - call->time;
		describe_team(lines, call, team, true);
	}
	return true;
}

/* The wait began with the region in which the lock is taken. */
static void lock_crossed(struct lines *lines, OTF2_Paradigm model, uint32_t lock, bool acquires)
{
	const struct import_frame *frame = nesting_innermost(&lines->frames);
	if (model != OTF2_PARADIGM_OPENMP || !innermost_team(lines) || !frame) {
		lines_leave_out(lines, acquires ? "ThreadAcquireLock" : "ThreadReleaseLock");
		return;
	}
	struct event call = acquires ? call_since(lines, "omp_set_lock", frame->nested.start, frame->site)
				     : call_since(lines, "omp_release", lines->now, frame->site);
	attrs_set_number(&call, ATTR_OBJECT, lock);
	if (!acquires || call.dur >= CONTENDED_MIN)
		lines_add(lines, &call);
}

void teams_end_location(struct lines *lines)
{
	struct import_teams *teams = &lines->teams;
	if (teams->forked != NONE)
		lines_leave_out(lines, "ThreadFork");
	lines->failed |= paged_map_status(&teams->counts) < 0 || paged_map_status(&teams->known) < 0;
	teams->open.length = teams->suspended.length = 0;
	teams->forked = NONE;
	teams->idle_since = 0;
	teams->defined = false;
}

/* NOLINTBEGIN(misc-unused-parameters) */
RECORD(ThreadFork, (OTF2_Paradigm model, uint32_t threads), forked(lines, model, threads))
RECORD(ThreadJoin, (OTF2_Paradigm model), joined(lines))
RECORD(ThreadTeamBegin, (OTF2_CommRef comm), team_began(lines, comm))
RECORD(ThreadTeamEnd, (OTF2_CommRef comm), team_ended(lines))
RECORD(ThreadAcquireLock, (OTF2_Paradigm model, uint32_t lock, uint32_t order), lock_crossed(lines, model, lock, true))
RECORD(ThreadReleaseLock, (OTF2_Paradigm model, uint32_t lock, uint32_t order), lock_crossed(lines, model, lock, false))
/* NOLINTEND(misc-unused-parameters) */

void records_of_threads(OTF2_EvtReaderCallbacks *callbacks)
{
	TAKE(ThreadFork), TAKE(ThreadJoin), TAKE(ThreadTeamBegin), TAKE(ThreadTeamEnd);
	TAKE(ThreadAcquireLock), TAKE(ThreadReleaseLock);
}
