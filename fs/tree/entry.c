#include "fs/tree/entry.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fs/tree/scope.h"
#include "fs/tree/series.h"

#define ABSENT(...) (fault(__VA_ARGS__), ENTRY_ABSENT)
#define NO_SUCH_ENTRY "there is no such entry; README lists them"

const char *const syntax_suffixes[] = {[TABLE_TEXT] = "", [TABLE_CSV] = ".csv", [TABLE_JSON] = ".json"};

/* The last component of the row's path if the row stands in this folder, or NULL. */
static const char *name_within(const struct entry *folder, const struct row *row)
{
	if (row->several != (folder->trace == NONE) || (row->builtin == BUILTIN_FOLLOW && folder->depth))
		return NULL;
	const char *name = row->path;
	if (folder->row) {
		size_t length = strlen(folder->row->path);
		if (strncmp(name, folder->row->path, length) != 0 || name[length] != '/')
			return NULL;
		name += length + 1;
	}
	return strchr(name, '/') ? NULL : name;
}

static bool stands_for_node(const char *name)
{
	return strcmp(name, "N") == 0;
}

static bool stands_for_trace(const char *name)
{
	return strcmp(name, "A") == 0 || strcmp(name, "B") == 0;
}

static bool wants_argument(const struct entry *folder)
{
	return folder->row && folder->row->view;
}

/* The take_ functions adjust `entry`, a copy of its folder with the longer path. They give its type, or -1. */

static int take_view(struct entry *entry)
{
	if (++entry->depth > VIEW_DEPTH_MAX)
		return ABSENT("views stack no more than %d deep", VIEW_DEPTH_MAX);
	entry->row = NULL;
	entry->view_end = strlen(entry->path) + 1;
	return ENTRY_FOLDER;
}

static int take_argument(struct entry *entry, const char *name)
{
	if (strcmp(name, "README") == 0)
		return ENTRY_FILE;
	struct scope scope;
	if (scope_open(&scope, entry) < 0)
		return -1;
	int checked = entry->row->check(scope.place.trace, name);
	scope_close(&scope);
	if (checked < 0)
		return fault_code() == FAULT_INPUT ? ENTRY_ABSENT : -1;
	return take_view(entry);
}

/* A node has one name only: no sign, and no leading zero. */
static int take_node(struct entry *entry, const char *name)
{
	size_t digits = strspn(name, "0123456789");
	if (name[digits] || digits > 8 || (name[0] == '0' && digits > 1))
		return ABSENT("a node is a number, such as 0");
	struct scope scope;
	if (scope_open(&scope, entry) < 0)
		return -1;
	entry->node = (int32_t)strtol(name, NULL, 10);
	bool found = trace_node(scope.place.trace, entry->node);
	scope_close(&scope);
	if (found)
		return ENTRY_FOLDER;
	return ABSENT("node %s has no events here", name);
}

static int take_compared(struct entry *entry, const char *name)
{
	int *slot = entry->first == NONE ? &entry->first : &entry->second;
	*slot = namespace_find(entry->space, name);
	if (*slot != NONE)
		return ENTRY_FOLDER;
	return ABSENT("no trace is called %s", name);
}

static int take_row(struct entry *entry, const struct row *row, const char *name)
{
	const char *pattern = basename(row->path);
	entry->row = row;
	entry->subtree_start = strlen(entry->path) + 1;
	if (stands_for_node(pattern))
		return take_node(entry, name);
	if (stands_for_trace(pattern))
		return take_compared(entry, name);
	return row->view && !row->argument ? take_view(entry) : (int)row_type(row);
}

static int take_subtree(struct entry *entry)
{
	struct scope scope;
	if (scope_open(&scope, entry) < 0)
		return -1;
	fault(NO_SUCH_ENTRY);
	int type = entry->row->subtree->find(&scope.place, scope.subtree_path);
	scope_close(&scope);
	return type;
}

static int take_name(struct entry *entry, const struct entry *folder, const char *name)
{
	if (wants_argument(folder))
		return take_argument(entry, name);
	if (folder->row && folder->row->subtree)
		return take_subtree(entry);
	for (const struct row *row = rows; row < rows + row_count; row++) {
		const char *pattern = name_within(folder, row);
		if (pattern && (strcmp(pattern, name) == 0 || stands_for_node(pattern) || stands_for_trace(pattern)))
			return take_row(entry, row, name);
	}
	if (folder->row || folder->trace != NONE || (entry->trace = namespace_find(entry->space, name)) == NONE)
		return ABSENT(NO_SUCH_ENTRY);
	entry->view_start = entry->view_end = strlen(entry->path) + 1;
	return ENTRY_FOLDER;
}

char *entry_path(const struct entry *folder, const char *name)
{
	char *path;
	return must_alloc(asprintf(&path, "%s%s%s", folder->path, *folder->path ? "/" : "", name) < 0 ? NULL : path);
}

static int find(const struct entry *folder, const char *name, struct entry *entry)
{
	*entry = *folder;
	entry->path = entry_path(folder, name);
	int type = take_name(entry, folder, name);
	entry_free(entry);
	return type;
}

static int find_twin(const struct entry *folder, const char *name, struct entry *entry)
{
	const char *dot = strrchr(name, '.');
	for (enum table_syntax syntax = TABLE_CSV; dot && dot > name && syntax <= TABLE_JSON; syntax++) {
		if (strcmp(dot, syntax_suffixes[syntax]) != 0)
			continue;
		char *stem = must_alloc(strndup(name, dot - name));
		int type = find(folder, stem, entry);
		free(stem);
		entry->syntax = syntax;
		if (type == ENTRY_FILE || type == ENTRY_FOLDER)
			fault("only tables have a %s twin", dot);
		return type == ENTRY_TABLE || type < 0 ? type : ENTRY_ABSENT;
	}
	return ENTRY_ABSENT;
}

static bool is_component(const char *name)
{
	return *name && strlen(name) <= NAME_MAX && !strchr(name, '/') && strcmp(name, ".") != 0 &&
	       strcmp(name, "..") != 0;
}

int entry_step(const struct entry *folder, const char *name, struct entry *entry)
{
	*entry = (struct entry){0};
	if (folder->type != ENTRY_FOLDER)
		return ABSENT("%s is not a folder", folder->path);
	if (!is_component(name) || strlen(folder->path) + strlen(name) >= PATH_MAX)
		return ABSENT("a path has at most %d bytes, and %d between slashes", PATH_MAX, NAME_MAX);
	int type = find(folder, name, entry);
	if (type == ENTRY_ABSENT)
		type = find_twin(folder, name, entry);
	if (type > ENTRY_ABSENT) {
		entry->type = type;
		entry->path = entry_path(folder, name);
	}
	return type;
}

/* The tree has no links, so `..` may be taken out by the letter. It never leads above the root. */
static char *without_dots(const char *path)
{
	char *names = must_alloc(strdup(path)), *rest = names, *result = allocate(strlen(path) + 2, 1), *end = result;
	for (const char *name; (name = strsep(&rest, "/"));) {
		if (strcmp(name, "..") == 0)
			end = memrchr(result, '/', end - result) ?: result;
		else if (*name && strcmp(name, ".") != 0)
			end = stpcpy(stpcpy(end, "/"), name);
	}
	*end = '\0';
	free(names);
	return result;
}

int entry_walk(struct name_space *space, const char *path, struct entry *entry)
{
	*entry = (struct entry){.space = space,
				.path = must_alloc(strdup("")),
				.type = ENTRY_FOLDER,
				.trace = space->trace_count > 1 ? NONE : 0,
				.first = NONE,
				.second = NONE,
				.node = NONE};
	char *names = without_dots(path), *rest = *names ? names + 1 : NULL;
	int result = ENTRY_FOLDER;
	while (result > ENTRY_ABSENT && rest) {
		struct entry folder = *entry;
		result = entry_step(&folder, strsep(&rest, "/"), entry);
		entry_free(&folder);
	}
	free(names);
	return result;
}

void entry_free(struct entry *entry)
{
	free(entry->path);
	entry->path = NULL;
}

struct listing {
	entry_visitor *visit;
	void *context;
};

static void visit_if_sound(void *context, const char *name, enum entry_type type)
{
	const struct listing *listing = context;
	if (is_component(name))
		listing->visit(listing->context, name, type);
}

static int list_subtree(const struct entry *folder, struct listing listing)
{
	struct scope scope;
	if (!folder->row->subtree->list)
		return 0;
	if (scope_open(&scope, folder) < 0)
		return -1;
	int result = folder->row->subtree->list(&scope.place, scope.subtree_path, visit_if_sound, &listing);
	scope_close(&scope);
	return result;
}

static int list_nodes(const struct entry *folder, entry_visitor *visit, void *context)
{
	struct scope scope;
	if (scope_open(&scope, folder) < 0)
		return -1;
	for (size_t i = 0; i < scope.place.trace->node_count; i++) {
		char name[16];
		snprintf(name, sizeof name, "%d", scope.place.trace->nodes[i].number);
		visit(context, name, ENTRY_FOLDER);
	}
	scope_close(&scope);
	return 0;
}

static void list_traces(const struct entry *folder, entry_visitor *visit, void *context)
{
	for (int i = 0; i < (int)folder->space->trace_count; i++)
		if (i != folder->first)
			visit(context, folder->space->traces[i].name, ENTRY_FOLDER);
}

int entry_list(const struct entry *folder, entry_visitor *visit, void *context)
{
	if (wants_argument(folder)) {
		visit(context, "README", ENTRY_FILE);
		return 0;
	}
	if (folder->row && folder->row->subtree)
		return list_subtree(folder, (struct listing){visit, context});
	if (!folder->row && folder->trace == NONE)
		list_traces(folder, visit, context);
	for (const struct row *row = rows; row < rows + row_count; row++) {
		const char *name = name_within(folder, row);
		/* Views stack without end, and `find` must come to one. */
		if (!name || row->unlisted || (row->view && !row->argument && folder->depth))
			continue;
		/* Of a finished trace, `cp -r` would copy the events twice. */
		if (row->builtin == BUILTIN_FOLLOW && !series_began_live(folder->space->series))
			continue;
		if (stands_for_trace(name))
			list_traces(folder, visit, context);
		else if (!stands_for_node(name))
			visit(context, name, row_type(row));
		else if (list_nodes(folder, visit, context) < 0)
			return -1;
	}
	return 0;
}
