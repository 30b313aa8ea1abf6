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
