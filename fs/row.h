/* The namespace is one table, and a row is a path, a help line and a function.
 *
 * The rows are in fs/rows/NAME.rows. Such a file holds #include lines for its functions, then rows with no commas
 * between them, and no other C:
 *
 *	#include "filters/comm.h"
 *	ROW_TABLE("comm/sizes", "messages by size, in powers of two", sizes_table)
 *
 * Each folder on a row's path needs a row too. A component in capitals stands for a name: N for a node, A and B for
 * traces, and any other for a view's argument. Flags may follow the function, as in `.unlisted = true`.
 */
#pragma once

#include "filters/tree.h"

#define ROW_FOLDER(path, help, ...) ROW(path, help, .folder = true, __VA_ARGS__)
#define ROW_FILE(path, help, function, ...) ROW(path, help, .file = function, __VA_ARGS__)
#define ROW_TABLE(path, help, function, ...) ROW(path, help, .table = function, __VA_ARGS__)

/* Under nodes/N/. */
#define ROW_NODE_TABLE(path, help, function, ...) ROW(path, help, .node_table = function, __VA_ARGS__)

/* For a function that needs more than a trace. With `.several = true` the entry stands beside the traces' folders in a
 * mount of several, as "scaling" and "diff/A/B/profile" do. */
#define ROW_PLACED_FILE(path, help, function, ...) ROW(path, help, .placed_file = function, __VA_ARGS__)
#define ROW_PLACED_TABLE(path, help, function, ...) ROW(path, help, .placed_table = function, __VA_ARGS__)

/* A folder that a `const struct subtree` fills. It takes `.several` too. */
#define ROW_SUBTREE(path, help, provider, ...) ROW(path, help, .subtree = &(provider), __VA_ARGS__)

/* A view with no argument, such as "corrected". It is listed at a trace's root only. */
#define ROW_VIEW(path, help, function) ROW(path, help, .view = function)

/* A view with an argument: the path "whatif" serves whatif/ARGUMENT/. `usage` is the text of whatif/README. */
#define ROW_VIEW_WITH(path, argument_name, help, function, checker, usage_text) \
	ROW(path, help, .view = function, .argument = argument_name, .check = checker, .usage = usage_text)

/* Files whose text the namespace serves in a way of its own. */
enum builtin { BUILTIN_NONE, BUILTIN_README, BUILTIN_LOG, BUILTIN_EVENTS };

struct row {
	const char *path, *help;
	bool folder, several, unlisted;
	bool live; /* it tells of errors or damage met so far, so it is made anew for each read */
	enum builtin builtin;
	file_function *file;
	table_function *table;
	node_table_function *node_table;
	placed_file_function *placed_file;
	placed_table_function *placed_table;
	const struct subtree *subtree;
	view_function *view;
	view_check *check;
	const char *argument, *usage;
};

extern const struct row rows[];
extern const size_t row_count;

enum entry_type row_type(const struct row *);
