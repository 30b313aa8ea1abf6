#include "filters/tables/handles.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "filters/model/calls.h"
#include "filters/model/cut.h"
#include "filters/model/memo.h"
#include "filters/tables/tables.h"
#include "monitor/trace/scan.h"
#include "monitor/trace/sequence.h"

/* A program that leaks has no end of them. Past so many on a node we forget which are open, but not how many. */
enum { OPEN_MAX = 1 << 15, STARTED_REQUEST = HANDLE_CLASSES };

const char *const handle_kind_names[HANDLE_CLASSES] = {"communicator", "type", "request", "window", "file"};

/* Communicators and windows are made by their `def` lines, and requests that start at once by their `req=`. */
static const struct handle_call {
	const char *patterns;
	enum handle_class kind;
	bool frees;
	const char *key; /* the attribute that tells which; NULL for the line's communicator */
} handle_calls[] = {
	{"MPI_Comm_@(free|disconnect)", CLASS_COMM, true, NULL},
	{"MPI_Win_free", CLASS_WINDOW, true, ATTR_WIN},
	{"MPI_File_open", CLASS_FILE, false, ATTR_HANDLE},
	{"MPI_File_close", CLASS_FILE, true, ATTR_HANDLE},
	{"MPI_Type_free", CLASS_TYPE, true, ATTR_HANDLE},
	{"MPI_Type_@(contiguous|dup|?(create_)@(?(h)vector|?(h)indexed?(_block)|struct|subarray|darray|resized))?(_c)",
	 CLASS_TYPE, false, ATTR_HANDLE},
	{"MPI_Request_free", CLASS_REQUEST, true, ATTR_HANDLE},
	{"MPI_!(Session)_init?(_c)", CLASS_REQUEST, false, ATTR_HANDLE},
};

struct known_name {
	const struct word *key;
	const struct handle_call *call;
};

struct open_handle {
	struct handle_id {
		uint64_t kind, id;
	} key;
	size_t maker;
	int64_t time;
};

struct maker {
	struct handle_site_key key;
	int64_t made, freed;
	bool keeps;
	int64_t first, last; /* of those that it keeps, or that cannot be followed */
};

/* Of one node. */
struct ledger {
	struct map names, makers, open;
	struct event call; /* the latest that can make a communicator or a window */
	bool forgot, unsure[HANDLE_CLASSES];
};

static const struct handle_call *handle_call_of(struct ledger *ledger, const struct word *name)
{
	struct known_name *known = MAP_FIND(&ledger->names, struct known_name, &name);
	if (known)
		return known->call;
	known = map_get(&ledger->names, &name);
	for (size_t i = 0; i < COUNT(handle_calls) && !known->call; i++)
		if (fnmatch(handle_calls[i].patterns, word_text(name), FNM_EXTMATCH) == 0)
			known->call = &handle_calls[i];
	return known->call;
}

static enum handle_class kind_shown(struct handle_id key)
{
	return key.kind == STARTED_REQUEST ? CLASS_REQUEST : (enum handle_class)key.kind;
}

static void note_kept(struct maker *maker, int64_t time)
{
	maker->first = maker->keeps ? LESSER(maker->first, time) : time;
	maker->last = GREATER(maker->last, time);
	maker->keeps = true;
}

static void forget_open(struct ledger *ledger)
{
	MAP_EACH (&ledger->open, struct open_handle, open)
		note_kept(BUFFER_ITEMS(&ledger->makers.items, struct maker) + open->maker, open->time);
	map_free(&ledger->open);
}

static void note_made(struct ledger *ledger, struct handle_id key, const struct event *call, int64_t count)
{
	struct handle_site_key site = {kind_shown(key), call->name, call->site};
	struct maker *maker = MAP_GET(&ledger->makers, struct maker, &site);
	struct maker *makers = BUFFER_ITEMS(&ledger->makers.items, struct maker);
	maker->made = capped_sum(maker->made, count);
	if (ledger->open.count == OPEN_MAX) {
		forget_open(ledger);
		ledger->forgot = true;
	}
	if (!key.id || count > 1)
		note_kept(maker, call->time);
	if (!key.id)
		return;
	size_t known = ledger->open.count;
	struct open_handle *open = MAP_GET(&ledger->open, struct open_handle, &key);
	if (ledger->open.count == known)
		note_kept(&makers[open->maker], open->time);
	*open = (struct open_handle){key, (size_t)(maker - makers), call->time};
}

/* One that we do not know was made before the trace begins, or by a call that we do not count. */
static void note_freed(struct ledger *ledger, struct handle_id key)
{
	struct open_handle *open = MAP_FIND(&ledger->open, struct open_handle, &key);
	if (open) {
		BUFFER_ITEMS(&ledger->makers.items, struct maker)[open->maker].freed++;
		MAP_REMOVE(&ledger->open, open);
	}
	ledger->unsure[kind_shown(key)] |= !open && (!key.id || ledger->forgot);
}

static uint64_t id_in(const struct event *line, const char *key)
{
	if (key && strcmp(key, ATTR_HANDLE) == 0)
		return (uint64_t)attrs_number(line, key, 0);
	return key ? (uintptr_t)attrs_ident(line, key) : (uintptr_t)line->comm;
}

static bool moves_data(struct call_type type)
{
	return type.class > CALL_OTHER && type.class <= CALL_COLLECTIVE && !type.persistent;
}

static bool concerns_handles(const struct event *form)
{
	struct call_type type = call_type(form->name);
	if (form->kind == KIND_CALL && form->name)
		return !type.foreign && !type.pvm && !moves_data(type);
	if (form->kind == KIND_DEF)
		return event_defines(form, "comm") || event_defines(form, "window");
	return form->kind <= KIND_IO && attrs_has(form, ATTR_REQ);
}

static void take_call(struct ledger *ledger, const struct event *line)
{
	struct call_type type = call_type(line->name);
	ledger->call.name = NULL;
	if (type.class == CALL_COMM || type.class == CALL_WIN_CREATE)
		ledger->call = *line;
	const struct handle_call *call = handle_call_of(ledger, line->name);
	if (!call || attrs_has(line, ATTR_ERROR))
		return;
	struct handle_id key = {call->kind, id_in(line, call->key)};
	if (call->frees)
		note_freed(ledger, key);
	else
		note_made(ledger, key, line, GREATER(attrs_number(line, ATTR_REPEAT, 1), 1));
}

static void take_definition(struct ledger *ledger, const struct event *line)
{
	if (!ledger->call.name || line->time != event_end(&ledger->call))
		return;
	if (event_defines(line, "comm") && line->comm != ledger->call.comm)
		note_made(ledger, (struct handle_id){CLASS_COMM, id_in(line, NULL)}, &ledger->call, 1);
	if (event_defines(line, "window"))
		note_made(ledger, (struct handle_id){CLASS_WINDOW, id_in(line, ATTR_WIN)}, &ledger->call, 1);
}

/* Each start of a persistent request has a number too, but makes nothing. */
static void take_transfer(struct ledger *ledger, const struct event *line)
{
	int64_t request = event_request(line);
	struct handle_id key = {STARTED_REQUEST, (uint64_t)request + 1};
	if (request == NO_REQUEST)
		return;
	if (line->kind == KIND_RECV || line->kind == KIND_DONE)
		note_freed(ledger, key);
	else if (call_type(line->name).class != CALL_START)
		note_made(ledger, key, line, 1);
}

static void add_node(struct map *sites, const struct ledger *ledger, const struct node *node)
{
	MAP_EACH (&ledger->makers, struct maker, maker) {
		struct handle_site *site = map_get(sites, &maker->key);
		site->made = capped_sum(site->made, maker->made);
		site->freed += maker->freed;
		site->nodes++;
		if (maker->made == maker->freed)
			continue;
		site->unsure |= ledger->unsure[maker->key.kind];
		*BUFFER_PUSH(&site->leaks, struct handle_leak) =
			(struct handle_leak){node, maker->made - maker->freed, maker->first, maker->last};
	}
}

static int read_node(struct trace *trace, const struct node *node, struct map *sites)
{
	struct ledger ledger = {MAP_OF(struct known_name), MAP_OF(struct maker), .open = MAP_OF(struct open_handle)};
	struct scan *scan = scan_open(trace, (struct selection){node, .quiet = true, .wants = concerns_handles});
	for (const struct event *line; (line = scan_next(scan));) {
		if (line->kind == KIND_CALL && line->name)
			take_call(&ledger, line);
		else if (line->kind == KIND_DEF)
			take_definition(&ledger, line);
		else
			take_transfer(&ledger, line);
	}
	forget_open(&ledger);
	add_node(sites, &ledger, node);
	map_free(&ledger.names);
	map_free(&ledger.makers);
	return scan_close(scan);
}

static int by_kept(const void *left, const void *right)
{
	const struct handle_site *a = left, *b = right;
	int order = ORDER(b->made - b->freed, a->made - a->freed) ?: ORDER(a->key.kind, b->key.kind);
	return order ?: word_compare(a->key.site, b->key.site) ?: word_compare(a->key.name, b->key.name);
}

static void release(void *sites)
{
	MAP_EACH ((struct map *)sites, struct handle_site, site)
		buffer_free(&site->leaks);
	map_free(sites);
	free(sites);
}

static void *make(struct trace *trace)
{
	struct map *sites = duplicate(&(struct map)MAP_OF(struct handle_site), sizeof *sites);
	for (size_t i = 0; i < trace->node_count; i++)
		if (read_node(trace, &trace->nodes[i], sites) < 0) {
			release(sites);
			return NULL;
		}
	map_sort(sites, by_kept);
	return sites;
}

REMEMBERED(const struct map, handle_sites_of, make, release)

int handles_table(struct trace *trace, struct table *table)
{
	const struct map *sites = handle_sites_of(trace);
	if (!sites)
		return -1;
	table_begin(table, TABLE_ALIGNED, "kind site made freed nodes name");
	MAP_EACH (sites, struct handle_site, site) {
		table_text(table, handle_kind_names[site->key.kind]);
		table_word(table, site->key.site);
		table_integer(table, site->made);
		table_optional(table, site->unsure ? NONE : site->freed, NONE);
		table_integer(table, site->nodes);
		table_word(table, site->key.name);
	}
	return 0;
}
