/* Follows a node's epochs on its windows. */
#include "filters/replay/linker.h"
#include "monitor/trace/attrs.h"

struct access {
	struct part post, complete;
};

struct window {
	struct window_key {
		int64_t node;
		const struct ident *name;
	} key;
	const struct ident *comm;
	struct buffer accesses;	 /* of struct access, from MPI_Win_start to MPI_Win_complete */
	struct buffer exposures; /* of struct part, from MPI_Win_post to MPI_Win_wait */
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

void windows_open(struct linker *linker)
{
	linker->windows = (struct map)MAP_OF(struct window);
	linker->locks = (struct map)MAP_OF(struct lock);
}

static void free_window(struct window *window)
{
	buffer_free(&window->accesses);
	buffer_free(&window->exposures);
}

void windows_close(struct linker *linker)
{
	MAP_EACH (&linker->windows, struct window, window)
		free_window(window);
	map_free(&linker->windows);
	map_free(&linker->locks);
}

static struct window *window_named(struct linker *linker, const struct reading *reading, const struct ident *name)
{
	return map_get(&linker->windows, &(struct window_key){reading->node->number, name});
}

static void end_accesses(struct linker *linker, struct window *window)
{
	BUFFER_EACH (&window->accesses, struct access, access) {
		parts_send(linker, &access->post);
		parts_send(linker, &access->complete);
	}
	window->accesses.length = 0;
}

static void end_exposures(struct linker *linker, struct window *window)
{
	BUFFER_EACH (&window->exposures, struct part, part)
		parts_send(linker, part);
	window->exposures.length = 0;
}

void windows_finish(struct linker *linker)
{
	MAP_EACH (&linker->windows, struct window, window) {
		end_accesses(linker, window);
		end_exposures(linker, window);
	}
}

static void take_definition(struct linker *linker, struct reading *reading, const struct event *event,
			    const struct ident *name)
{
	int32_t node = event->node, peer = event->peer;
	if (event->name == word_of("window")) {
		window_named(linker, reading, name)->comm = event->comm;
	} else if (event->name == word_of("access") && peer != NONE) {
		struct access access = {parts_pair(linker, reading, WAIT_LATE_POST, name, peer, node, false),
					parts_pair(linker, reading, WAIT_EARLY_WAIT, name, node, peer, true)};
		*BUFFER_PUSH(&window_named(linker, reading, name)->accesses, struct access) = access;
	} else if (event->name == word_of("exposure") && peer != NONE) {
		struct part post = parts_pair(linker, reading, WAIT_LATE_POST, name, node, peer, true);
		post.give = give_at(linker, reading, event);
		parts_send(linker, &post);
		*BUFFER_PUSH(&window_named(linker, reading, name)->exposures, struct part) =
			parts_pair(linker, reading, WAIT_EARLY_WAIT, name, peer, node, false);
	}
}

void windows_event(struct linker *linker, struct reading *reading, const struct event *event)
{
	const struct ident *name = attrs_ident(event, "win");
	if (event->kind == KIND_DEF) {
		take_definition(linker, reading, event, name);
		return;
	}
	struct window *window = window_named(linker, reading, name);
	window->bytes = capped_sum(window->bytes, GREATER(event->bytes, 0));
	window->hops = GREATER(window->hops, event->kind == KIND_GET ? 2 : 1);
}

static struct lock *lock_of(struct linker *linker, const struct reading *reading, const struct open_call *call)
{
	return map_get(&linker->locks, &(struct lock_key){reading->node->number, call->peer, call->window});
}

void windows_entry(struct linker *linker, struct reading *reading, struct open_call *call)
{
	struct window *window = window_named(linker, reading, call->window);
	if (call->type.shape != SHAPE_NONE) {
		bool known = window->comm && call->type.class != CALL_WIN_CREATE;
		parts_call(linker, reading, call, known ? window->comm : call->comm);
	} else if (call->type.class == CALL_WIN_POST) {
		end_exposures(linker, window);
	} else if (call->type.class == CALL_WIN_START) {
		end_accesses(linker, window);
	} else if (call->type.class == CALL_WIN_COMPLETE) {
		BUFFER_EACH (&window->accesses, struct access, access)
			access->complete.give = give_here(linker, reading);
	} else if (call->type.class == CALL_WIN_UNLOCK) {
		lock_of(linker, reading, call)->epoch.unlocking = give_here(linker, reading);
	}
}

static void send_epoch(struct linker *linker, const struct reading *reading, const struct open_call *call,
		       struct epoch epoch)
{
	epoch.letter = LETTER_EPOCH;
	epoch.node = reading->node->number;
	epoch.target = call->peer;
	epoch.window = hash_ident(0, call->window);
	epoch.line = call->line;
	rota_send(linker->rota, share_home(&linker->graph->share, epoch.window), &epoch, sizeof epoch);
}

/* The call that completes transfers bears their cost. Getting a lock, or hearing that data has landed, takes a trip
 * there and back. */
static void complete_transfers(struct linker *linker, struct reading *reading, struct window *window, bool passive)
{
	if (!window->hops)
		return;
	struct end end = need_here(linker, reading);
	end_fill(linker, reading->node->number, &end,
		 &(struct record){RECORD_NEED, USE_TRANSFER, .peer = NONE, .bytes = window->bytes,
				  .hops = passive ? 2 : window->hops});
	window->bytes = window->hops = 0;
}

/* No line tells which MPI_Win_test succeeded, so it is the last before the next epoch. */
static void await_origins(struct linker *linker, struct reading *reading, struct window *window, bool test)
{
	BUFFER_EACH (&window->exposures, struct part, part) {
		end_fill(linker, part->node, &part->need, NULL);
		part->need = need_here(linker, reading);
	}
	if (!test)
		end_exposures(linker, window);
}

void windows_exit(struct linker *linker, struct reading *reading, const struct open_call *call)
{
	struct window *window = window_named(linker, reading, call->window);
	enum call_class class = call->type.class;
	if (class == CALL_WIN_FENCE || class == CALL_WIN_COMPLETE || class == CALL_WIN_UNLOCK ||
	    class == CALL_WIN_FLUSH)
		complete_transfers(linker, reading, window, class == CALL_WIN_UNLOCK || class == CALL_WIN_FLUSH);
	if (class == CALL_WIN_START) {
		BUFFER_EACH (&window->accesses, struct access, access)
			access->post.early = need_here(linker, reading);
	} else if (class == CALL_WIN_COMPLETE) {
		BUFFER_EACH (&window->accesses, struct access, access)
			access->post.need = need_here(linker, reading);
		end_accesses(linker, window);
	} else if (class == CALL_WIN_WAIT) {
		await_origins(linker, reading, window, call->type.nonblocking);
	} else if (class == CALL_WIN_LOCK) {
		lock_of(linker, reading, call)->epoch =
			(struct epoch){.exclusive = call->exclusive, .locked = need_here(linker, reading)};
	} else if (class == CALL_WIN_UNLOCK) {
		struct lock *lock = lock_of(linker, reading, call);
		lock->epoch.unlocked = need_here(linker, reading);
		send_epoch(linker, reading, call, lock->epoch);
		map_remove(&linker->locks, lock);
	} else if (class == CALL_WIN_FREE) {
		send_epoch(linker, reading, call, (struct epoch){.frees = true, .unlocked.time = call->exit});
		end_accesses(linker, window);
		end_exposures(linker, window);
		free_window(window);
		map_remove(&linker->windows, window);
	}
}
