/* Each test program writes down what it means to do, in ledger.PID, and the test holds the trace against that. */
#pragma once

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define CLAIM(condition) ((condition) ? (void)0 : wrong(#condition, __LINE__))

enum { ROOM = 1 << 16 };

static int rank, size, next, previous, node;
static char out[ROOM], in[ROOM];
static FILE *ledger;

static inline void wrong(const char *claim, int line)
{
	fprintf(stderr, "rank %d, line %d: not so: %s\n", rank, line, claim);
	_exit(3);
}

static inline __attribute__((format(printf, 1, 2))) void entry(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vfprintf(ledger, format, arguments);
	va_end(arguments);
	fflush(ledger);
}

static inline void sent(int to, int tag, long bytes)
{
	entry("send %d %d %d %ld\n", node, to, tag, bytes);
}

static inline void received(int from, int tag, long bytes)
{
	entry("recv %d %d %d %ld\n", node, from, tag, bytes);
}

/* One message on round the ring. */
static inline void passed(int tag, long bytes)
{
	sent(next, tag, bytes);
	received(previous, tag, bytes);
}

/* `root` is a node, or -1. */
static inline void took_part(const char *name, int root, long given, long got)
{
	entry("coll %d MPI_%s %d %ld %ld\n", node, name, root, given, got);
}

static inline void open_ledger(MPI_Comm comm)
{
	char name[32];
	MPI_Comm_rank(comm, &rank);
	MPI_Comm_size(comm, &size);
	node = rank;
	next = (rank + 1) % size;
	previous = (rank + size - 1) % size;
	snprintf(name, sizeof name, "ledger.%d", getpid());
	ledger = fopen(name, "w");
	CLAIM(ledger);
}

static inline void barrier(MPI_Comm comm)
{
	MPI_Barrier(comm);
	took_part("Barrier", -1, 0, 0);
}

static inline void begin(void)
{
	MPI_Init(NULL, NULL);
	open_ledger(WORLD);
}

static inline void ring(int tag, int bytes)
{
	MPI_Sendrecv(out, bytes, MPI_BYTE, next, tag, in, ROOM, MPI_BYTE, previous, tag, WORLD, IGNORE);
	passed(tag, bytes);
}
