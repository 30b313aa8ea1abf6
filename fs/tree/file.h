/* The bytes of an entry that is a file: as one stream, or at any offset. Failures give -1 or NULL, with a fault. */
#pragma once

#include <sys/types.h>

#include "fs/tree/entry.h"

/* Makes the file from start to end, and keeps nothing. */
int file_write(const struct entry *, struct sink *);

/* Likewise, but `follow` goes on until its job has ended. */
int file_write_to_end(const struct entry *, struct sink *);

/* Whether its bytes may change, so that neither they nor its size may be remembered. */
bool file_is_live(const struct entry *);

/* Whether its size can be had at once: from the index or the totals, or because the trace is small. */
bool file_is_quick(const struct entry *);

/* An open file. Several threads may read it at once. */
struct file;

/* This is where the time goes: all but `events` are made whole, to learn their size. The entry must outlast the file.
 */
struct file *file_open(const struct entry *);

int64_t file_size(struct file *);

/* The size of a file that is not open. */
int64_t file_measure(const struct entry *);

/* As pread: short only at the end. */
ssize_t file_read(struct file *, char *to, size_t length, uint64_t offset);

/* Of a file that is not empty. All but those that were made whole are lines, and so end alike. */
int file_read_last(struct file *, char *to);

/* Reads likewise, and hands over the result. Then it makes the next bytes ready, while the reader is busy with these.
 * From the answer on, another thread may call file_close, which waits. */
typedef void file_answer(void *context, const char *bytes, ssize_t length);
void file_serve(struct file *, size_t length, uint64_t offset, file_answer *, void *context);

void file_close(struct file *);
