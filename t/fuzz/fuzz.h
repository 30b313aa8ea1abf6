/* What the targets of `make fuzz` share. Each other C file here is one target. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "fs/tree/row.h"
#include "monitor/base/checksum.h"
#include "monitor/trace/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* A descriptor of a file in memory that holds the bytes. */
static inline int file_of(const void *bytes, size_t length)
{
	int fd = memfd_create("input", 0);
	if (!write_fully(fd, bytes, length))
		abort();
	return fd;
}

static inline int discard(void *context, const char *bytes, size_t length)
{
	(void)context, (void)bytes, (void)length;
	return 0;
}

/* Makes a few files of the tree, which the input picks. They may fail, but no worse. */
static inline void make_some_files(struct trace *trace, const uint8_t *bytes, size_t length)
{
	uint64_t choice = checksum(bytes, length);
	for (int i = 0; i < 4; i++, choice /= row_count) {
		const struct row *row = &rows[choice % row_count];
		struct sink sink = {.drain = discard};
		struct table *table = table_open(&sink, length % (TABLE_JSON + 1));
		if (row->table)
			row->table(trace, table);
		else if (row->file)
			row->file(trace, &sink);
		else if (row->node_table && trace->node_count)
			row->node_table(trace, trace->nodes, table);
		table_close(table);
		sink_close(&sink);
	}
}
