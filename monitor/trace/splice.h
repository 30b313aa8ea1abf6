/* Several threads or processes write one trace, each a piece with a run of its nodes. The pieces' chunks are then
 * copied whole. A node that is written through a branch of its own has the same chunks in whichever piece it lies, so
 * the trace's bytes do not depend on how the nodes were shared out. Failures give -1 with a fault. */
#pragma once

#include "monitor/trace/writer.h"

/* writer.c: as writer_join, for a branch that has one whole node. Nodes must come in order, and all in this way.
 * `events` is about how many the whole trace has. Sets `*uneven` if the trace needs NESTING_FACT. */
int writer_end_node(struct writer *branch, uint64_t events, bool *uneven);

/* writer.c: adds a chunk as it lay in another file. */
int writer_add_chunk(struct writer *, const struct chunk *, const struct buffer *stored);

/* Zeroed is empty. */
struct trace_piece {
	int fd;
	bool owns_fd;
	struct buffer chunks; /* of struct chunk, in the order of the file */
};

/* What `fill` writes, in a scratch file; or the chunks of a whole trace. Each must be closed in any case. */
int piece_make(struct trace_piece *, int (*fill)(struct writer *, void *), void *context);
int piece_of(struct trace_piece *, const struct trace *);
void piece_close(struct trace_piece *);

/* For a piece with facts, which are its last chunk: leaves out the attachments before its nodes, or the facts. */
void piece_trim(struct trace_piece *, bool keeps_attachments, bool keeps_facts);

int writer_add_piece(struct writer *, const struct trace_piece *);

/* For a file that all write at once: its header, each one's piece, each one's index, and its trailer. */
uint64_t piece_bytes(const struct trace_piece *);
int piece_write(const struct trace_piece *, int fd, const char *name, uint64_t offset);

/* Appends the chunks of the index for a piece at that offset. */
void piece_index(const struct trace_piece *, uint64_t offset, struct buffer *index);

/* Writes to a file that other hosts write other parts of. */
int shared_write(int fd, const char *name, const void *bytes, size_t length, uint64_t offset);
