#include "fs/row.h"

/* The first reading takes in the rows' headers, which the second then skips. */
#define ROW(...)
#include "fs/all.rows"
#undef ROW

#define ROW(row_path, row_help, ...) {.path = row_path, .help = row_help, __VA_ARGS__},
const struct row rows[] = {
#include "fs/all.rows"
};
const size_t row_count = COUNT(rows);

enum entry_type row_type(const struct row *row)
{
	if (row->folder || row->subtree || row->view)
		return ENTRY_FOLDER;
	return row->table || row->node_table || row->placed_table ? ENTRY_TABLE : ENTRY_FILE;
}
