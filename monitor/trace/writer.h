/* Writes a trace. Memory is bounded however many events and threads there are. Failures return -1 or NULL, with a
 * fault. */
#pragma once

#include "monitor/trace/trace.h"

struct writer;

/* Writes to `path`, which appears only when the writer is finished. A file already there is then kept as
 * NAME.1.aims (or the next free number), and a line on standard error says so. Fails now if `path` cannot be written.
 */
struct writer *writer_create(const char *path);

/* Writes to an open, empty file or a pipe, which stays the caller's. `name` is for messages. */
struct writer *writer_on(int fd, const char *name);

/* Likewise in a scratch file, for a writer that is never finished, but gives snapshots. */
struct writer *writer_going_on(int fd, const char *name);

/* The trace of what it has so far, and of what `fill` adds to a copy of it. That costs by the threads and the chunks,
 * and not by the events. The snapshot may outlast the writer. */
struct trace *writer_snapshot(struct writer *, const char *name, int (*fill)(struct writer *, void *), void *context);

/* Threads may come in any order, but the events of one thread must come in time order. */
int writer_add(struct writer *, const struct event *);

/* A second writer into the same trace, for another thread of this process. `threads` is about how many the whole trace
 * has. While branches are out, nothing else is done with the trunk, and no two of them write one node. */
struct writer *writer_branch(struct writer *trunk, size_t threads);

/* Writes what the branch holds, gives its threads to the trunk, and frees it. A branch only takes writer_add. */
int writer_join(struct writer *branch);

/* Sets a line of `info`, replacing any with this key. The value is free text. */
void writer_fact(struct writer *, const char *key, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Stores bytes under a name, such as a source file. Up to ATTACHMENT_MAX of them. */
int writer_attach(struct writer *, const char *name, const void *bytes, size_t length);

/* Carries over the facts and attachments of the trace that this one derives from. */
int writer_inherit(struct writer *, struct trace *);

/* Likewise its events too. */
int writer_add_trace(struct writer *, struct trace *);

/* Each frees the writer. */
int writer_finish(struct writer *);
void writer_abandon(struct writer *);

/* The trace that `fill` writes, in a private temporary file that vanishes when the trace is closed. */
struct trace *trace_derive(const char *name, int (*fill)(struct writer *, void *), void *context);
