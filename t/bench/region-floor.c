/* The least that a tool can add to a parallel region. Preload it. With -DCLOCKS=0 it only stands in the way: it wraps
 * libgomp's entry point and the region's body, and gives libomp callbacks that are empty. With -DCLOCKS=1 each thread
 * also reads the clock and stores it where a wait begins or ends, which any tool must that times the waits. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <time.h>

#ifndef CLOCKS
#define CLOCKS 0
#endif

static __thread volatile uint64_t stamp __attribute__((tls_model("initial-exec")));

static inline void read_clock(void)
{
	if (!CLOCKS)
		return;
#ifdef __x86_64__
	stamp = __builtin_ia32_rdtsc();
#else
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	stamp = (uint64_t)now.tv_nsec;
#endif
}

typedef void outlined(void *);

/* It is written only when it changes, so that it stays in each thread's cache. */
static _Alignas(64) outlined *latest_body;

static void run_share(void *data)
{
	read_clock();
	latest_body(data);
	read_clock();
}

void GOMP_parallel(outlined *body, void *data, unsigned threads, unsigned flags)
{
	static typeof(GOMP_parallel) *real;
	if (!real)
		real = dlsym(RTLD_NEXT, "GOMP_parallel");
	if (latest_body != body)
		latest_body = body;
	read_clock();
	real(run_share, data, threads, flags);
	read_clock();
}

enum { ON_PARALLEL_BEGIN = 3, ON_PARALLEL_END = 4, ON_IMPLICIT_TASK = 7, ON_SYNC_REGION_WAIT = 16, SCOPE_BEGIN = 1 };

static void implicit_task(int endpoint)
{
	if (endpoint == SCOPE_BEGIN)
		read_clock();
}

static void sync_region_wait(int kind, int endpoint)
{
	(void)kind;
	implicit_task(endpoint);
}

static int initialize(void *(*lookup)(const char *))
{
	int (*set_callback)(int, void *) = lookup("ompt_set_callback");
	set_callback(ON_PARALLEL_BEGIN, read_clock);
	set_callback(ON_PARALLEL_END, read_clock);
	set_callback(ON_IMPLICIT_TASK, implicit_task);
	set_callback(ON_SYNC_REGION_WAIT, sync_region_wait);
	return 1;
}

static void finalize(void)
{
}

void *ompt_start_tool(void)
{
	static void *tool[3] = {initialize, finalize};
	return tool;
}
