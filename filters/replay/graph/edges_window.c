/* Follows a node's epochs on its windows. */
#include "filters/replay/graph/builder.h"
#include "monitor/trace/event/attrs.h"

struct access {
	struct meeting_part post, complete;
};

struct window_state {
	struct window_key {
		int64_t node;
		const struct ident *name;
	} key;
	const struct ident *comm;
	struct buffer accesses;	 /* of struct access, from MPI_Win_start to MPI_Win_complete */
	struct buffer exposures; /* of struct meeting_part, from MPI_Win_post to MPI_Win_wait */
	int64_t bytes;		 /* put and got since the last synchronization */
	int32_t hops;		 /* that those take: one, or two with an answer */
};

struct lock {
	struct lock_key {
		int32_t node, target;
		const struct ident *window;
	} key;
	struct epoch epoch;
};

void windows_open(struct builder *builder)
{
	builder->windows = (struct map)MAP_OF(struct window_state);
	builder->locks = (struct map)MAP_OF(struct lock);
}

static void free_window(struct window_state *window)
{
	buffer_free(&window->accesses);
	buffer_free(&window->exposures);
}

void windows_close(struct builder *builder)
{
	MAP_EACH (&builder->windows, struct window_state, window)
		free_window(window);
	map_free(&builder->windows);
	map_free(&builder->locks);
}

static struct window_state *window_named(struct builder *builder, const struct node_reading *reading,
					 const struct ident *name)
{
	struct window_key key = {reading->node->number, name};
	return MAP_GET(&builder->windows, struct window_state, &key);
}

static void end_accesses(struct builder *builder, struct window_state *window)
{
	BUFFER_EACH (&window->accesses, struct access, access) {
		parts_send(builder, &access->post);
		parts_send(builder, &access->complete);
	}
	window->accesses.length = 0;
}

static void end_exposures(struct builder *builder, struct window_state *window)
{
	BUFFER_EACH (&window->exposures, struct meeting_part, part)
		parts_send(builder, part);
	window->exposures.length = 0;
}

void windows_finish(struct builder *builder)
{
	MAP_EACH (&builder->windows, struct window_state, window) {
		end_accesses(builder, window);
		end_exposures(builder, window);
	}
}

static void take_definition(struct builder *builder, struct node_reading *reading, const struct event *event,
			    const struct ident *name)
{
	int32_t node = event->node, peer = event->peer;
	if (event->name == word_of("window")) {
		window_named(builder, reading, name)->comm = event->comm;
	} else if (event->name == word_of("access") && peer != NONE) {
		struct access access = {parts_pair(builder, reading, WAIT_LATE_POST, name, peer, node, false),
					parts_pair(builder, reading, WAIT_EARLY_WAIT, name, node, peer, true)};
		*BUFFER_PUSH(&window_named(builder, reading, name)->accesses, struct access) = access;
	} else if (event->name == word_of("exposure") && peer != NONE) {
		struct meeting_part post = parts_pair(builder, reading, WAIT_LATE_POST, name, node, peer, true);
		post.source = source_at(builder, reading, event);
		parts_send(builder, &post);
		*BUFFER_PUSH(&window_named(builder, reading, name)->exposures, struct meeting_part) =
			parts_pair(builder, reading, WAIT_EARLY_WAIT, name, peer, node, false);
	}
}

/* To make an identifier takes longer than all else that a line needs, and the next line mostly has the same. */
const struct ident *window_in(struct builder *builder, const struct event *event)
{
	struct latest_window *latest = &builder->latest_window;
	if (event->attrs != latest->attrs || memcmp(event->values, latest->values, sizeof latest->values) != 0) {
		*latest = (struct latest_window){attrs_ident(event, ATTR_WIN), .attrs = event->attrs};
		memcpy(latest->values, event->values, sizeof latest->values);
	}
	return latest->name;
}

void windows_event(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	const struct ident *name = window_in(builder, event);
	if (event->kind == KIND_DEF) {
		take_definition(builder, reading, event, name);
		return;
	}
	struct window_state *window = window_named(builder, reading, name);
	reading->accessed = event->peer;
	window->bytes = capped_sum(window->bytes, GREATER(event->bytes, 0));
	window->hops = GREATER(window->hops, event->kind == KIND_GET ? 2 : 1);
}

static struct lock *lock_of(struct builder *builder, const struct node_reading *reading, const struct open_call *call)
{
	return map_get(&builder->locks, &(struct lock_key){reading->node->number, call->peer, call->window});
}

void windows_entry(struct builder *builder, struct node_reading *reading, struct open_call *call)
{
	struct window_state *window = window_named(builder, reading, call->window);
	if (call->type.shape != SHAPE_NONE) {
		bool known = window->comm && call->type.class != CALL_WIN_CREATE;
		parts_call(builder, reading, call, known ? window->comm : call->comm);
	} else if (call->type.class == CALL_WIN_POST) {
		end_exposures(builder, window);
	} else if (call->type.class == CALL_WIN_START) {
		end_accesses(builder, window);
	} else if (call->type.class == CALL_WIN_COMPLETE) {
		BUFFER_EACH (&window->accesses, struct access, access)
			access->complete.source = source_here(reading);
	} else if (call->type.class == CALL_WIN_UNLOCK) {
		lock_of(builder, reading, call)->epoch.unlocking = source_here(reading);
	}
}

static void send_epoch(struct builder *builder, const struct node_reading *reading, const struct open_call *call,
		       struct epoch epoch)
{
	epoch.packet = PACKET_EPOCH;
	epoch.node = reading->node->number;
	epoch.target = call->peer;
	epoch.window = hash_ident(0, call->window);
	epoch.line = call->line;
	scheduler_send(builder->scheduler, partition_home(&builder->graph->partition, epoch.window), &epoch,
		       sizeof epoch);
}

/* The call that completes transfers bears their cost. Getting a lock, or hearing that data has landed, takes a trip
 * there and back. */
static void complete_transfers(struct builder *builder, struct node_reading *reading, struct window_state *window,
			       bool passive)
{
	if (!window->hops)
		return;
	struct end end = target_here(reading);
	end_fill(builder, &end,
		 &(struct record){RECORD_TARGET, USE_TRANSFER, .peer = NONE, .bytes = window->bytes,
				  .hops = passive ? 2 : window->hops});
	window->bytes = window->hops = 0;
}

/* No line tells which MPI_Win_test succeeded, so it is the last before the next epoch. */
static void await_origins(struct builder *builder, struct node_reading *reading, struct window_state *window, bool test)
{
	BUFFER_EACH (&window->exposures, struct meeting_part, part) {
		end_fill(builder, &part->target, NULL);
		part->target = target_here(reading);
	}
	if (!test)
		end_exposures(builder, window);
}

void windows_exit(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	struct window_state *window = window_named(builder, reading, call->window);
	enum call_class class = call->type.class;
	if (class == CALL_WIN_FENCE || class == CALL_WIN_COMPLETE || class == CALL_WIN_UNLOCK ||
	    class == CALL_WIN_FLUSH)
		complete_transfers(builder, reading, window, class == CALL_WIN_UNLOCK || class == CALL_WIN_FLUSH);
	if (class == CALL_WIN_START) {
		BUFFER_EACH (&window->accesses, struct access, access)
			access->post.early = target_here(reading);
	} else if (class == CALL_WIN_COMPLETE) {
		BUFFER_EACH (&window->accesses, struct access, access)
			access->post.target = target_here(reading);
		end_accesses(builder, window);
	} else if (class == CALL_WIN_WAIT) {
		await_origins(builder, reading, window, call->type.nonblocking);
	} else if (class == CALL_WIN_LOCK) {
		lock_of(builder, reading, call)->epoch =
			(struct epoch){.exclusive = call->exclusive, .locked = target_here(reading)};
	} else if (class == CALL_WIN_UNLOCK) {
		struct lock *lock = lock_of(builder, reading, call);
		lock->epoch.unlocked = target_here(reading);
		send_epoch(builder, reading, call, lock->epoch);
		map_remove(&builder->locks, lock);
	} else if (class == CALL_WIN_FREE) {
		send_epoch(builder, reading, call, (struct epoch){.frees = true, .unlocked.time = call->exit});
		end_accesses(builder, window);
		end_exposures(builder, window);
		free_window(window);
		map_remove(&builder->windows, window);
	}
}
